"""Matching, telling apart, listing and sorting names.

As people type them, `patient`, `Patient` and `patient ` are one name. Conversely, two different things that
share a name each need one of their own.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable

import pandas as pd

from .tables import column_key

_MAX_LISTED = 40


def label_key(label: str) -> str:
    """Return the form in which names are compared: whatever their capitals, spaces or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def one_spelling(labels: pd.Series, notes: list[str]) -> pd.Series:
    """Give each name its commonest spelling. Add a note for each that had several."""
    spellings: dict[str, list[str]] = {}
    for label in labels.value_counts(sort=False).sort_values(ascending=False, kind="stable").index:
        spellings.setdefault(label_key(label), []).append(label)
    chosen = {}
    for first, *others in spellings.values():
        if others:
            chosen |= dict.fromkeys(others, first)
            listed = ", ".join(map(repr, others))
            notes.append(f"In the column {labels.name}, {listed} was taken to be {first!r}.")
    return labels.replace(chosen) if chosen else labels


def own_names(headings: Iterable[str], ours: Iterable[str], origin: str) -> dict[str, str]:
    """Map each of a user's column headings to a name that does not clash with our own columns.

    A heading that matches one of `ours` gets `origin` as a prefix: `trial` becomes `set_trial`, for example.
    """
    names = {heading: heading for heading in headings}
    our_keys = set(map(column_key, ours))
    taken = our_keys | set(map(column_key, names))
    for heading in [heading for heading in names if column_key(heading) in our_keys]:
        while column_key(names[heading]) in taken:
            names[heading] = f"{origin}_{names[heading]}"
        taken.add(column_key(names[heading]))
    return names


def version_names(versions: Iterable[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """Give each (name, checksum) pair a unique name. Versions after the first are `numbered`."""
    counts: Counter[str] = Counter()
    return {version: numbered(version[0], counts) for version in versions}


def numbered(name: str, counts: Counter[str]) -> str:
    """Return `name` the first time, and then `name (version 2)` and so on. `counts` keeps the tally."""
    counts[name] += 1
    return name if counts[name] == 1 else f"{name} (version {counts[name]})"


def listed(names: Iterable[str]) -> str:
    """Join the distinct names with commas. A very long list is cut short with "and N more"."""
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - _MAX_LISTED:,} more" if len(distinct) > _MAX_LISTED else ""
    return ", ".join(distinct[:_MAX_LISTED]) + more


def spans(numbers: Iterable[int]) -> str:
    """List whole numbers in order, with runs shortened, as in `1-3, 8`."""
    ordered = sorted(set(numbers))
    starts = [number for number in ordered if number - 1 not in ordered]
    ends = [number for number in ordered if number + 1 not in ordered]
    return ", ".join(
        f"{start}-{end}" if end > start else str(start) for start, end in zip(starts, ends, strict=True)
    )
