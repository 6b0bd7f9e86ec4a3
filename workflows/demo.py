"""`demo`: the product at work on bundled photos, with no download."""

from collections.abc import Iterator
from pathlib import Path

from ..stimuli.demo_photos import write_demo_photos
from ..study.errors import InputError
from ..study.files import PathLike, write_json
from ..study.results import provenance
from .rsvp_make import make_rsvp_set
from .rsvp_reorder import reorder_rsvp_set
from .rsvp_score import score_rsvp_set
from .rsvp_show import show_rsvp_sets

_N_SEQUENCES = 20


def run_demo(folder: PathLike, *, workers: int | None = None) -> Iterator[str]:
    """Run the demo in a new folder, yielding a line on each thing made."""
    folder = Path(folder)
    marker = folder / "demo.json"
    if folder.exists() and any(folder.iterdir()) and not marker.exists():
        raise InputError(f"{folder}: is not empty. Give the demo a new folder with -o.")
    write_json(marker, provenance("demo", {}))

    animals, others = write_demo_photos(folder / "photos", _N_SEQUENCES // 2 + 5, 120)
    yield f"Crops of open photos: {folder / 'photos'}"
    made = make_rsvp_set(animals, others, _N_SEQUENCES, folder / "set.csv", workers=workers)
    yield f"An RSVP set of {_N_SEQUENCES} sequences: {made.path}"
    score_rsvp_set(made.path, folder / "scores.csv", workers=workers)
    yield f"Their masking: {folder / 'scores.csv'}"
    sets = [made.path]
    for goal in ("easy", "hard"):
        sets.append(folder / f"{goal}.csv")
        reorder_rsvp_set(made.path, sets[-1], to=goal, workers=workers)
        yield f"The same sequences made {goal}: {sets[-1]}"
    example = next(sequence.name for sequence in made.sequences if sequence.target_position)
    show_rsvp_sets(sets, folder / "sequence.png", sequence=example)
    yield f"One sequence in all three orders: {folder / 'sequence.png'}"
    show_rsvp_sets(sets, folder / "average.png", workers=workers)
    yield f"Average surprise around the target: {folder / 'average.png'}"
