"""From a folder of targets and a folder of distractors to a set and its practice set."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ...core.files import PathLike
from ...core.partials import staging_folder
from ..folders import Listing
from ..pictures.reading import list_pictures, picture_sizes
from .categories import photo_categories, taking_turns
from .design import Deck, Targets, design_sequences, split_decoys
from .design_notes import design_notes, reuse_notes
from .made_set import MadeSet
from .picture_pool import PicturePool, default_size, leave_out_copies, safe_name
from .sequences import RsvpSequence
from .set_request import SECOND_TARGETS, SetRequest
from .sets import RsvpSet, table_of
from .target_choice import PictureScorer, TargetChoice

PRACTICE_TARGETS = 5


@contextmanager
def new_set(request: SetRequest, picture_folder: Path, score: PictureScorer) -> Iterator[MadeSet]:
    """Yield a new set. Its pictures appear in `picture_folder` only if the block succeeds."""
    listings = {role: _photos(folder, picture_folder) for role, folder in request.folders.items()}
    sizes = [size for listing in listings.values() for size in picture_sizes(listing).values()]
    leave_out_copies(listings.values())
    for role in request.n_needed(request.n_sequences):
        _check_enough_targets(request, listings, role, len(listings[role].in_use()))
    picture_folder.parent.mkdir(parents=True, exist_ok=True)
    with staging_folder(picture_folder.parent) as staging:
        pool = PicturePool(staging, picture_folder, request.size_px or default_size(sizes))
        made = _design_set(request, listings, TargetChoice(pool, score))
        yield made
        pool.publish(_pictures_in([*made, *(made.practice or ())]))


def _design_set(request: SetRequest, listings: Mapping[str, Listing], choice: TargetChoice) -> MadeSet:
    rng, design = np.random.default_rng(request.seed), request.design
    photos = {role: _shuffled(listing.in_use(), rng) for role, listing in listings.items()}
    targets, spare = _prepare_targets(request, listings, photos, choice, rng)
    n_absent = request.n_sequences - len(targets.first)
    n_decoys = n_absent + (request.n_sequences - len(targets.second) if design.lags else 0)
    decoys, fillers = split_decoys(
        _prepare_distractors(request, listings, photos, choice), n_decoys, design.length
    )
    deck, prefix = Deck(fillers, rng), safe_name(request.name) or "set"
    sequences = design_sequences(prefix, design, targets, decoys, n_absent, deck, rng)
    n_spare_absent = min(
        len(spare.first), math.ceil(len(spare.first) * (1 - design.present) / design.present)
    )
    practice = design_sequences(f"{prefix}_practice", design, spare, [], n_spare_absent, deck, rng)
    used = _pictures_in([*sequences, *practice])
    if request.check_distractors:
        choice.check_distractors(used & {*decoys, *fillers})

    notes = [
        *design_notes(design, targets),
        *reuse_notes(sequences, set(fillers), n_decoys - len(decoys)),
        *(note for role, listing in listings.items() for note in listing.notes(f" among the {role}")),
        *choice.notes,
    ]
    settings = request.settings(choice.pool.size_px)
    if practice:
        practice_set = RsvpSet(sequences=tuple(practice), table=table_of(practice), settings=settings)
    else:
        practice_set = None
        notes.append(
            f"No practice set: it needs targets beyond the set's {len(targets.first) + len(targets.second)}."
        )
    photos = {picture.name: choice.pool.sources[picture] for picture in sorted(used)}
    return MadeSet(
        sequences=tuple(sequences),
        table=table_of(sequences),
        settings=settings,
        facts={"notes": notes, **_unused_files(listings), "photos": photos, **choice.facts},
        practice=practice_set,
        size_px=choice.pool.size_px,
        notes=notes,
    )


def _shuffled(paths: Sequence[Path], rng: np.random.Generator) -> list[Path]:
    return [paths[index] for index in rng.permutation(len(paths))]


def _prepare_targets(
    request: SetRequest,
    listings: Mapping[str, Listing],
    photos: Mapping[str, list[Path]],
    choice: TargetChoice,
    rng: np.random.Generator,
) -> tuple[Targets, Targets]:
    """Prepare the set's targets, and a few more for practice."""
    design, needed = request.design, request.n_needed(request.n_sequences)
    n_first, n_second = design.n_targets(request.n_sequences)
    prepared: dict[str, list[Path]] = {}
    categories: dict[Path, str] = {}
    for role, count in needed.items():
        subfolders = photo_categories(listings[role])
        chooses_among_all = role == "targets" and request.difficulty not in (None, "balanced")
        n_spare = PRACTICE_TARGETS * (2 if design.lags and len(needed) == 1 else 1)
        n_wanted = len(photos[role]) if chooses_among_all else count + n_spare
        taken = choice.pool.take(
            listings[role], taking_turns(photos[role], subfolders), n_wanted, role.capitalize()
        )
        _check_enough_targets(request, listings, role, len(taken))
        categories |= {
            one: subfolders[choice.pool.photos[one]] for one in taken if choice.pool.photos[one] in subfolders
        }
        prepared[role] = taken
    firsts = prepared["targets"]
    if request.difficulty:
        firsts = choice.choose(firsts, n_first, request.difficulty)
    chosen, spare = firsts[:n_first], firsts[n_first:]
    seconds = prepared.get(SECOND_TARGETS, spare)
    chosen_seconds, spare_seconds = seconds[:n_second], seconds[n_second:]
    if design.lags and SECOND_TARGETS not in prepared:
        spare, spare_seconds = spare_seconds[::2], spare_seconds[1::2]
    spare = spare[:PRACTICE_TARGETS]
    spare_seconds = spare_seconds[: math.ceil(len(spare) * design.second_present)]
    if categories:  # they have taken turns so far, and would stay in step with the lags and positions
        chosen, chosen_seconds = (
            chosen if request.difficulty else _shuffled(chosen, rng),
            _shuffled(chosen_seconds, rng),
        )
    return Targets(chosen, chosen_seconds, categories), Targets(spare, spare_seconds, categories)


def _prepare_distractors(
    request: SetRequest,
    listings: Mapping[str, Listing],
    photos: Mapping[str, list[Path]],
    choice: TargetChoice,
) -> list[Path]:
    listing, length = listings["distractors"], request.design.length
    n_places = (request.n_sequences + 2 * PRACTICE_TARGETS) * length
    distractors = choice.pool.take(listing, photos["distractors"], n_places, "Distractors")
    if len(distractors) < length:
        raise listing.refusal(
            f"{len(distractors)} usable distractors, but {length} are needed.", "Add photos."
        )
    return distractors


def _pictures_in(sequences: Sequence[RsvpSequence]) -> set[Path]:
    return {picture for sequence in sequences for picture in sequence.pictures}


def _photos(folder: PathLike, picture_folder: Path) -> Listing:
    """List a folder's photos, without those that an earlier run prepared inside it."""
    root = Path(folder).resolve()
    listing = list_pictures(folder, recursive=True)
    listing.files = [
        path for path in listing.files if root / path.parent.relative_to(folder) != picture_folder
    ]
    return listing


def _check_enough_targets(
    request: SetRequest, listings: Mapping[str, Listing], role: str, found: int
) -> None:
    needed = request.n_needed(request.n_sequences)[role]
    if found < needed:
        most = found * request.n_sequences // needed
        while request.n_needed(most)[role] > found:
            most -= 1
        cure = f"Add photos, or ask for at most {most} sequences." if most > 1 else "Add photos."
        raise listings[role].refusal(f"{found} usable {role}, but {needed} are needed.", cure)


def _unused_files(listings: Mapping[str, Listing]) -> dict[str, list[dict[str, Any]]]:
    """Join the folders' facts for the record, and say which `folder` each file lies in."""
    joined = defaultdict(list)
    for role, listing in listings.items():
        for name, entries in listing.facts().items():
            joined[name] += [{"folder": role, **entry} for entry in entries]
    return joined
