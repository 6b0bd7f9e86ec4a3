"""The categories of targets: the subfolders that their photos are in."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...core.labels import listed
from ..folders import Listing


def photo_categories(listing: Listing) -> dict[Path, str]:
    """Return the topmost subfolder of each photo that lies in one. With under two subfolders, there are none."""
    names = {photo: listing.name(photo) for photo in listing.in_use()}
    categories = {photo: name.partition("/")[0] for photo, name in names.items() if "/" in name}
    return categories if len(set(categories.values())) > 1 else {}


def taking_turns(photos: Sequence[Path], categories: Mapping[Path, str]) -> list[Path]:
    """Order photos so that the categories take turns. Any number from the front then holds them as evenly as can be."""
    counts: Counter[str | None] = Counter()
    turns = {}
    for photo in photos:
        turns[photo] = counts[categories.get(photo)]
        counts[categories.get(photo)] += 1
    return sorted(photos, key=turns.__getitem__)


def category_notes(role: str, targets: Sequence[Path], categories: Mapping[Path, str]) -> list[str]:
    """Say how many targets each category has, if there are categories."""
    counts = Counter(categories.get(target, "outside any subfolder") for target in targets)
    if not any(target in categories for target in targets):
        return []
    return [
        f"Categories of the {role}: {listed(f'{name} {count}' for name, count in sorted(counts.items()))}."
    ]
