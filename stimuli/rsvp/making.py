"""From a folder of targets and a folder of distractors to a set and its practice set."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import numpy as np

from ...core.arguments import argument
from ...core.errors import InputError
from ...core.files import PathLike, name_of
from ...core.partials import staging_folder
from ..folders import Listing
from ..pictures.reading import Size, list_pictures, picture_sizes
from ..rsvp_sets import LIMIT_SEQUENCES
from .design import Deck, Difficulty, design_sequences, split_decoys
from .made_set import MadeSet
from .picture_pool import PicturePool, default_size, leave_out_copies, safe_name
from .sequences import RsvpSequence
from .sets import RsvpSet, table_of
from .target_choice import PictureScorer, TargetChoice
from .timing import SEQUENCE_LENGTH

PRACTICE_TARGETS = 5
SIDE_RANGE_PX = (32, 4096)
_HEAVY_REUSE = 100  # showings of one distractor


@dataclass(frozen=True)
class SetRequest:
    """What `make_rsvp_set` was asked for. `name` starts the name of each sequence."""

    targets: PathLike
    distractors: PathLike
    n_sequences: int
    name: str
    size_px: Size | None
    seed: int
    difficulty: Difficulty | None
    check_distractors: bool

    def __post_init__(self) -> None:
        _check_request(self.n_sequences, self.size_px, self.difficulty)
        if Path(self.targets).resolve() == Path(self.distractors).resolve():
            raise InputError(
                f"{self.targets}: given as both {argument('targets')} and {argument('distractors')}. Give two folders."
            )

    @property
    def n_present(self) -> int:
        """How many sequences get a target."""
        return self.n_sequences // 2

    @property
    def n_absent(self) -> int:
        """How many get none."""
        return self.n_sequences - self.n_present

    def settings(self, size_px: Size) -> dict[str, Any]:
        """Return what the set's record says of the request."""
        folders = {"targets": name_of(self.targets), "distractors": name_of(self.distractors)}
        return folders | {
            "n": self.n_sequences,
            "size_px": size_px,
            "seed": self.seed,
            "difficulty": self.difficulty,
        }


@contextmanager
def new_set(request: SetRequest, picture_folder: Path, score: PictureScorer) -> Iterator[MadeSet]:
    """Yield a new set. Its pictures appear in `picture_folder` only if the block succeeds."""
    listings = {
        "targets": _photos(request.targets, picture_folder),
        "distractors": _photos(request.distractors, picture_folder),
    }
    sizes = [size for listing in listings.values() for size in picture_sizes(listing).values()]
    leave_out_copies(listings.values())
    _check_enough(listings, "targets", len(listings["targets"].in_use()), request.n_present)
    picture_folder.parent.mkdir(parents=True, exist_ok=True)
    with staging_folder(picture_folder.parent) as staging:
        pool = PicturePool(staging, picture_folder, request.size_px or default_size(sizes))
        made = _design_set(request, listings, TargetChoice(pool, score))
        yield made
        pool.publish(_pictures_in([*made, *(made.practice or ())]))


def _design_set(request: SetRequest, listings: Mapping[str, Listing], choice: TargetChoice) -> MadeSet:
    rng, n_present, n_absent = np.random.default_rng(request.seed), request.n_present, request.n_absent
    animals, others = _prepare_pictures(request, listings, choice, rng)
    decoys, fillers = split_decoys(others, n_absent)
    deck, prefix, spare = Deck(fillers, rng), safe_name(request.name) or "set", animals[n_present:]
    sequences = design_sequences(prefix, animals[:n_present], decoys, n_absent, deck, rng)
    practice = design_sequences(f"{prefix}_practice", spare, [], len(spare), deck, rng)
    used = _pictures_in([*sequences, *practice])
    if request.check_distractors:
        choice.check_distractors(used - set(animals))

    notes = [
        *_reuse_notes(sequences, set(fillers), n_absent - len(decoys)),
        *(note for role, listing in listings.items() for note in listing.notes(f" among the {role}")),
        *choice.notes,
    ]
    settings = request.settings(choice.pool.size_px)
    if practice:
        practice_set = RsvpSet(sequences=tuple(practice), table=table_of(practice), settings=settings)
    else:
        practice_set = None
        notes.append(f"No practice set: it needs targets beyond the set's {n_present}.")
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


def _prepare_pictures(
    request: SetRequest, listings: Mapping[str, Listing], choice: TargetChoice, rng: np.random.Generator
) -> tuple[list[Path], list[Path]]:
    """Prepare the targets, with a few more for practice, and the distractors. Both come in random order."""
    targets, distractors = (
        [photos[index] for index in rng.permutation(len(photos))]
        for photos in map(Listing.in_use, listings.values())
    )
    n_wanted = request.n_present + PRACTICE_TARGETS
    chooses_among_all = request.difficulty not in (None, "balanced")
    animals = choice.pool.take(
        listings["targets"], targets, len(targets) if chooses_among_all else n_wanted, "Targets"
    )
    _check_enough(listings, "targets", len(animals), request.n_present)
    if request.difficulty:
        animals = choice.choose(animals, request.n_present, request.difficulty)[:n_wanted]
    n_places = (request.n_sequences + 2 * PRACTICE_TARGETS) * SEQUENCE_LENGTH
    others = choice.pool.take(listings["distractors"], distractors, n_places, "Distractors")
    _check_enough(listings, "distractors", len(others), SEQUENCE_LENGTH)
    return animals, others


def _pictures_in(sequences: Sequence[RsvpSequence]) -> set[Path]:
    return {picture for sequence in sequences for picture in sequence.pictures}


def _check_request(n_sequences: int, size_px: Size | None, difficulty: Difficulty | None) -> None:
    if difficulty not in (None, *get_args(Difficulty)):
        raise InputError(f"difficulty must be one of {', '.join(get_args(Difficulty))}; not {difficulty!r}.")
    if not 2 <= n_sequences <= LIMIT_SEQUENCES:
        raise InputError(f"the number of sequences must be from 2 to {LIMIT_SEQUENCES:,}, not {n_sequences}.")
    least, greatest = SIDE_RANGE_PX
    if size_px and not least <= min(size_px) <= max(size_px) <= greatest:
        raise InputError(
            f"each side must be {least} to {greatest} px; the size is {size_px[0]}x{size_px[1]}."
        )


def _photos(folder: PathLike, picture_folder: Path) -> Listing:
    """List a folder's photos, without those that an earlier run prepared inside it."""
    root = Path(folder).resolve()
    listing = list_pictures(folder, recursive=True)
    listing.files = [
        path for path in listing.files if root / path.parent.relative_to(folder) != picture_folder
    ]
    return listing


def _check_enough(listings: Mapping[str, Listing], role: str, found: int, needed: int) -> None:
    if found < needed:
        cure = "Add photos."
        if role == "targets" and found:
            cure = f"Add photos, or ask for at most {2 * found} sequences."
        raise listings[role].refusal(f"{found} usable {role}, but {needed} are needed.", cure)


def _reuse_notes(sequences: Sequence[RsvpSequence], fillers: set[Path], n_shared_decoys: int) -> list[str]:
    uses = Counter(picture for sequence in sequences for picture in sequence.pictures if picture in fillers)
    least, most = min(uses.values()), max(uses.values())
    if most == 1:
        times = "once"
    elif least == most:
        times = f"{most} times"
    else:
        times = f"{least} or {most} times"
    notes = [f"Reuse: {len(uses)} distractors are shown {times} each; every target is shown once."]
    if most > _HEAVY_REUSE:
        notes.append("People may learn distractors that come this often. More distractor photos would help.")
    if n_shared_decoys:
        notes.append(
            f"Too few distractors to give {n_shared_decoys} of the sequences without a target a decoy that is "
            "shown only once, so a new picture hints at a target. More distractor photos would help."
        )
    return notes


def _unused_files(listings: Mapping[str, Listing]) -> dict[str, list[dict[str, Any]]]:
    """Join the two folders' facts for the record, and say which `folder` each file lies in."""
    joined = defaultdict(list)
    for role, listing in listings.items():
        for name, entries in listing.facts().items():
            joined[name] += [{"folder": role, **entry} for entry in entries]
    return joined
