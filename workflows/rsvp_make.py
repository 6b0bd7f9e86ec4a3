"""`rsvp make`: from a folder of targets and a folder of distractors to a set and its practice set."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import numpy as np

from ..core.arguments import argument
from ..core.errors import InputError
from ..core.files import PathLike, name_of
from ..core.partials import staging_folder
from ..core.results import sidecar
from ..core.tables import write_table
from ..core.workers import using_workers
from ..modeling.recognition.target_choice import TargetChoice
from ..stimuli.folders import Listing
from ..stimuli.pictures.reading import Size, list_pictures, picture_sizes
from ..stimuli.rsvp.design import Deck, Difficulty, design_sequences, split_decoys
from ..stimuli.rsvp.picture_pool import PicturePool, default_size, leave_out_copies, safe_name
from ..stimuli.rsvp.sets import (
    LIMIT_SEQUENCES,
    SEQUENCE_LENGTH,
    SET_KIND,
    RsvpSequence,
    check_set_output,
    practice_path,
    set_table,
)

PRACTICE_TARGETS = 5
SIDE_RANGE_PX = (32, 4096)

_HEAVY_REUSE = 100


@dataclass(frozen=True)
class MadeSet:
    """What `make_rsvp_set` wrote. `notes` tell of reuse and of photos that were left out."""

    path: Path
    practice_path: Path | None
    picture_folder: Path
    size_px: Size
    sequences: list[RsvpSequence]
    notes: list[str]


def make_rsvp_set(
    targets: PathLike,
    distractors: PathLike,
    n_sequences: int,
    output: PathLike,
    *,
    size_px: Size | None = None,
    seed: int = 0,
    difficulty: Difficulty | None = None,
    check_distractors: bool = False,
    recognition_model: PathLike | None = None,
    overwrite: bool = False,
    workers: int | None = None,
) -> MadeSet:
    """Make a set of sequences of 20 pictures, half of them with one target, and a practice set.

    Parameters
    ----------
    targets, distractors
        Folders of photos, with their subfolders. Files that cannot be used are left out and reported.
    output
        The set's CSV file. The prepared pictures go in a folder beside it.
    size_px
        The pictures' width and height; by default 384x256, or 256x384 for a mostly upright pool.
    difficulty
        Spread the targets' recognisability evenly over positions (`balanced`), after choosing the `easy`,
        `medium` or `hard` ones. This and `check_distractors` need the `recognition` extra.
    check_distractors
        Point out the distractors that seem to hold an animal.
    recognition_model
        A folder with a copy of the network, which otherwise comes from Hugging Face.
    overwrite
        Replace a different set of the same name.
    """
    with using_workers(workers):
        output = Path(output)
        _check_request(n_sequences, size_px, difficulty)
        check_set_output(output, overwrite=overwrite)
        if Path(targets).resolve() == Path(distractors).resolve():
            raise InputError(
                f"{targets}: given as both {argument('targets')} and {argument('distractors')}. Give two folders."
            )
        picture_folder = output.resolve().with_name(f"{output.stem}_pictures")
        listings = {
            "targets": _photos(targets, picture_folder),
            "distractors": _photos(distractors, picture_folder),
        }
        sizes = [size for listing in listings.values() for size in picture_sizes(listing).values()]
        leave_out_copies(listings.values())
        n_present, n_absent = n_sequences // 2, n_sequences - n_sequences // 2
        _check_enough(listings, "targets", len(listings["targets"].in_use()), n_present)
        size_px = size_px or default_size(sizes)
        rng = np.random.default_rng(seed)

        output.parent.mkdir(parents=True, exist_ok=True)
        with staging_folder(output.parent) as staging:
            pool = PicturePool(staging, picture_folder, size_px)
            groups = [listing.in_use() for listing in listings.values()]
            photos = [[group[index] for index in rng.permutation(len(group))] for group in groups]
            choice, wanted = TargetChoice(pool, recognition_model), n_present + PRACTICE_TARGETS
            n_prepared = wanted if difficulty in (None, "balanced") else len(photos[0])
            animals = pool.take(listings["targets"], photos[0], n_prepared, "Targets")
            _check_enough(listings, "targets", len(animals), n_present)
            if difficulty:
                animals = choice.choose(animals, n_present, difficulty)[:wanted]
            n_prepared = (n_sequences + 2 * PRACTICE_TARGETS) * SEQUENCE_LENGTH
            others = pool.take(listings["distractors"], photos[1], n_prepared, "Distractors")
            _check_enough(listings, "distractors", len(others), SEQUENCE_LENGTH)

            decoys, fillers = split_decoys(others, n_absent)
            deck, prefix, spare = Deck(fillers, rng), safe_name(output.stem) or "set", animals[n_present:]
            sequences = design_sequences(prefix, animals[:n_present], decoys, n_absent, deck, rng)
            practice = design_sequences(f"{prefix}_practice", spare, [], len(spare), deck, rng)
            tables = {output: set_table(sequences, output)}
            if practice:
                tables = {practice_path(output): set_table(practice, output), **tables}
            for path, table in reversed(tables.items()):  # the set itself first
                check_set_output(path, table, overwrite=overwrite)

            used = {picture for sequence in (*sequences, *practice) for picture in sequence.pictures}
            if check_distractors:
                choice.check_distractors(used - set(animals))
            pool.publish(used)
        if not practice:
            _remove_stale_practice(practice_path(output))

        notes = [
            *_reuse_notes(sequences, set(fillers), n_absent - len(decoys)),
            *(note for role, listing in listings.items() for note in listing.notes(f" among the {role}")),
            *choice.notes,
        ]
        if not practice:
            notes.append(f"No practice set: it needs targets beyond the set's {n_present}.")
        settings = {
            "targets": name_of(targets),
            "distractors": name_of(distractors),
            "n": n_sequences,
            "size_px": size_px,
            "seed": seed,
            "difficulty": difficulty,
        }
        sources = {picture.name: pool.sources[picture] for picture in sorted(used)}
        for path, table in tables.items():
            facts = {"notes": notes, **_unused_files(listings), "photos": sources, **choice.facts}
            write_table(table, path, SET_KIND, settings, **(facts if path == output else {}))
        return MadeSet(
            output, practice_path(output) if practice else None, picture_folder, size_px, sequences, notes
        )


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
        cure = (
            f"Add photos, or ask for at most {2 * found} sequences."
            if role == "targets" and found
            else "Add photos."
        )
        raise listings[role].refusal(f"{found} usable {role}, but {needed} are needed.", cure)


def _remove_stale_practice(path: Path) -> None:
    """Delete the practice set of a set that was replaced: it could show targets of the new one."""
    if sidecar(path).exists():
        path.unlink(missing_ok=True)
        sidecar(path).unlink()


def _reuse_notes(sequences: Sequence[RsvpSequence], fillers: set[Path], n_shared_decoys: int) -> list[str]:
    uses = Counter(picture for sequence in sequences for picture in sequence.pictures if picture in fillers)
    least, most = min(uses.values()), max(uses.values())
    times = "once" if most == 1 else f"{most} times" if least == most else f"{least} or {most} times"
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
