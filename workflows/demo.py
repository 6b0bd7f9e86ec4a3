"""`demo`: the whole loop on bundled photos, with simulated observers and no download."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ..core.argument_types import checks_types
from ..core.arguments import wording
from ..core.errors import InputError
from ..core.files import PathLike, read_json, write_json
from ..core.results import provenance
from ..core.source_code import code_checksum
from ..core.workers import parallel_map, using_workers
from ..stimuli.demo.photos import write_demo_photos
from ..stimuli.demo.videos import SCENES, VIDEO_RATE_HZ, VIDEO_SIZE_PX, write_scene
from ..stimuli.rsvp.sets import RsvpSet
from ..study.folder import create_study, is_study
from ..study.rsvp.observers import ObserverModel
from ..study.sessions import read_sessions
from .mtv_make import make_mtv_clips
from .mtv_report import report_mtv
from .mtv_simulate import simulate_mtv_sessions
from .rsvp_make import make_rsvp_set
from .rsvp_reorder import reorder_rsvp_set
from .rsvp_report import report_rsvp
from .rsvp_score import score_rsvp_set
from .rsvp_show import show_rsvp_sets
from .rsvp_simulate import simulate_rsvp_sessions
from .rsvp_train import train_rsvp_predictor

_N_OBSERVERS = 5

# Small pictures and observers who are much affected by masking: a real study needs more of everything.
_N_SEQUENCES, _N_SAMPLE = 120, 8
_SIZE_PX = (192, 128)
_OBSERVERS = ObserverModel(target_sd=0.5, masking_effect=1.2)
_HIT_RATES = (0.4, 0.75)


@checks_types
def run_demo(
    folder: PathLike = "surpriselab-demo",
    *,
    workers: int | None = None,
    say: Callable[[str], object] | None = None,
) -> list[str]:
    """Run the whole loop on bundled photos, with simulated observers and no download.

    Parameters
    ----------
    folder
        Where to write everything: a new or empty folder, or that of an earlier demo.
    workers
        How many cores to use; all by default.
    say
        A function, such as `print`, that is given each line as soon as its step is done.

    Returns
    -------
    list of str
        A line on each thing that was made.

    Examples
    --------
    >>> from surpriselab import workflows
    >>> workflows.run_demo(".")[-1]
    'Open the report in a browser: report.html'
    """
    lines = []
    with using_workers(workers):
        for line in _steps(Path(folder)):
            lines.append(line)
            if say:
                say(line)
    return lines


def _steps(folder: Path) -> Iterator[str]:
    marker = folder / "demo.json"
    if folder.exists() and any(folder.iterdir()) and not marker.exists():
        raise InputError(
            f"{folder}: is not empty. Give the demo a new folder with "
            f"{wording(python='`folder`', command_line='-o')}."
        )
    record = provenance("demo", {}) | {"code": code_checksum()}
    if marker.exists() and read_json(marker) != record:
        yield f"What another version's demo made is now in {_set_aside(folder)}"
    write_json(marker, record)

    animals, others = write_demo_photos(folder / "photos", _N_SEQUENCES // 2 + 5, 180)
    yield f"Crops of open photos: {folder / 'photos'}"
    made = make_rsvp_set(animals, others, _N_SEQUENCES, folder / "set.csv", size_px=_SIZE_PX)
    yield f"An RSVP set of {_N_SEQUENCES} sequences: {made.path}"
    score_rsvp_set(made, folder / "scores.csv")
    yield f"Their masking: {folder / 'scores.csv'}"
    yield from _easy_and_hard(folder, made[[each.target is not None for each in made]][:_N_SAMPLE])
    yield from run_mtv_demo(folder)
    yield from _loop(folder, folder / "set.csv")


def _set_aside(folder: Path) -> Path:
    """Move what a folder holds into a new subfolder. Another version may make other sets under the same names."""
    names = (folder / f"earlier-{number}" for number in itertools.count(1))
    earlier = next(path for path in names if not path.exists())
    contents = [path for path in folder.iterdir() if not path.name.startswith("earlier-")]
    earlier.mkdir()
    for path in contents:
        path.rename(earlier / path.name)
    return earlier


def _easy_and_hard(folder: Path, sample: RsvpSet) -> Iterator[str]:
    sets = [folder / "sample.csv"]
    sample.write(sets[0])
    for goal in ("easy", "hard"):
        sets.append(folder / f"{goal}.csv")
        reorder_rsvp_set(sets[0], sets[-1], to=goal)
        yield f"{len(sample)} of them made {goal}: {sets[-1]}"
    show_rsvp_sets(sets, folder / "sequence.png", sequence=sample[0].name)
    yield f"One sequence in all three orders: {folder / 'sequence.png'}"
    show_rsvp_sets(sets, folder / "average.png")
    yield f"Average surprise around the target: {folder / 'average.png'}"


def _loop(folder: Path, original: Path) -> Iterator[str]:
    study, retest, predictor = folder / "study", folder / "retest", folder / "predictor.json"
    yield _simulate(study, [original], 12)
    trained = train_rsvp_predictor(study, predictor, report=False)
    yield f"A predictor trained on their answers: {predictor}\n  {trained.predictor.verdict}"
    sets = [original]
    for rate in _HIT_RATES:
        sets.append(folder / f"hit_rate_{100 * rate:.0f}.csv")
        reorder_rsvp_set(original, sets[-1], hit_rate=rate, predictor=predictor)
        yield f"The set reordered towards {rate:.0%} hits: {sets[-1]}"
    yield _simulate(retest, sets, 18)
    numbers = report_rsvp(retest, folder / "report.html", predictor=predictor)
    yield f"  {numbers['retest']['summary']}"
    yield f"Open the report in a browser: {folder / 'report.html'}"


def _simulate(study: Path, sets: list[Path], observers: int) -> str:
    """Fill a study with simulated observers. A second run of the demo keeps those of the first."""
    if not is_study(study):
        create_study(study)
    missing = observers - len(read_sessions(study, "rsvp"))
    if missing > 0:
        simulate_rsvp_sessions(sets, missing, study=study, model=_OBSERVERS)
    return f"{observers} SIMULATED observers of {', '.join(path.name for path in sets)}: {study}"


def run_mtv_demo(folder: PathLike) -> Iterator[str]:
    """Make a small simulated MTV study in `folder`, yielding a line on each thing made."""
    folder = Path(folder)
    videos, clips, study = folder / "videos", folder / "clips", folder / "mtv_study"
    list(parallel_map(partial(write_scene, videos), SCENES))
    yield f"{len(SCENES)} short videos, animated from open photos: {videos}"
    make_mtv_clips(videos, clips, size_px=VIDEO_SIZE_PX, rate_hz=VIDEO_RATE_HZ)
    yield f"MTV-style clips and their continuous controls: {clips}"
    if not is_study(study):
        create_study(study, width_cm=53, distance_cm=80)
    if not read_sessions(study, "mtv"):  # a second run would add observers
        simulate_mtv_sessions(clips, _N_OBSERVERS, study=study, condition="all")
    yield f"A study with {_N_OBSERVERS} simulated eyes: {study}"
    report = report_mtv(study, folder / "mtv_report.html")
    yield f"Its report, with a viewer: {report.path}"
