"""`rsvp make`: from a folder of targets and a folder of distractors to a set and its practice set."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ..core.argument_types import checks_types
from ..core.arguments import as_tuple
from ..core.files import PathLike
from ..core.workers import using_workers
from ..modeling.recognition.download import DEFAULT_MODEL
from ..modeling.recognition.scores import score_pictures
from ..stimuli.pictures.reading import Size
from ..stimuli.rsvp.design import Difficulty
from ..stimuli.rsvp.made_set import MadeSet
from ..stimuli.rsvp.making import new_set
from ..stimuli.rsvp.set_files import check_set_output
from ..stimuli.rsvp.set_pictures import picture_folder_of
from ..stimuli.rsvp.set_request import SetRequest
from ..stimuli.rsvp.stream_design import StreamDesign
from ..stimuli.rsvp.timing import SEQUENCE_LENGTH


@checks_types
def make_rsvp_set(
    targets: PathLike,
    distractors: PathLike,
    n_sequences: int,
    output: PathLike | None = None,
    *,
    length: int = SEQUENCE_LENGTH,
    positions: Sequence[int] = (),
    present: float = 0.5,
    picture_ms: Sequence[float] = (),
    blank_ms: float = 0,
    lags: Sequence[int] = (),
    second_targets: PathLike | None = None,
    second_present: float | None = None,
    name: str | None = None,
    size_px: Size | None = None,
    seed: int = 0,
    difficulty: Difficulty | None = None,
    check_distractors: bool = False,
    recognition_model: PathLike | None = None,
    overwrite: bool = False,
    workers: int | None = None,
) -> MadeSet:
    """Make a set of sequences, and a practice set. By default each has 20 pictures, and half have one target.

    Parameters
    ----------
    targets, distractors
        Folders of photos, with their subfolders. Files that cannot be used are left out and reported. The subfolders
        of the targets are their categories.
    n_sequences
        How many sequences to make.
    output
        The set's CSV file. The prepared pictures go in a folder beside it. Without it they wait in the cache, until
        the set is written or used in a study.
    length
        How many pictures each sequence has.
    positions
        Every position, from 1, that the target may have, such as `range(6, 16)`; by default the middle half.
    present
        The share of sequences that have a target.
    picture_ms, blank_ms
        How long each picture stays, and the blank screen after it. Several durations are mixed, one for each
        sequence. Without either, the study's `rate_hz` decides.
    lags
        Add a second target, each of these numbers of pictures after the first, such as `range(1, 9)`.
    second_targets
        A folder of photos for the second target; by default that of the first.
    second_present
        The share of the sequences with a target that have a second one; by default the same as `present`.
    name
        What the sequences' names start with: by default the name of `output`, or `set`.
    size_px
        The pictures' width and height in pixels; by default 384x256, or 256x384 if most photos are upright.
    seed
        The same seed and photos give the same set.
    difficulty
        Spread the targets' recognisability evenly over positions (`balanced`), after choosing the `easy`,
        `medium` or `hard` ones. This and `check_distractors` need the `recognition` extra.
    check_distractors
        Point out the distractors that seem to hold an animal.
    recognition_model
        A folder with a copy of the network, which otherwise comes from Hugging Face.
    overwrite
        Replace a different set of the same name.
    workers
        How many cores to use; all by default.

    Returns
    -------
    MadeSet
        An `RsvpSet`, with its `practice` set and `notes`.

    Examples
    --------
    >>> from surpriselab import workflows
    >>> made = workflows.make_rsvp_set("photos/animals", "photos/others", 10, size_px=(96, 64))
    >>> len(made), len(made[0].pictures)
    (10, 20)
    >>> made.write("mine.csv").practice_path.name
    'mine_practice.csv'
    """
    name = name or ("set" if output is None else Path(output).stem)
    design = StreamDesign.of(
        length=length,
        positions=as_tuple(positions),
        present=present,
        picture_ms=as_tuple(picture_ms),
        blank_ms=blank_ms,
        lags=as_tuple(lags),
        second_present=second_present,
    )
    request = SetRequest(
        targets,
        distractors,
        n_sequences,
        name,
        size_px,
        seed,
        difficulty,
        check_distractors,
        design,
        second_targets,
    )
    score = partial(score_pictures, model=recognition_model or DEFAULT_MODEL)
    if output is not None:
        check_set_output(output, overwrite=overwrite)
    with using_workers(workers), new_set(request, picture_folder_of(output), score) as made:
        if output is not None:
            made.check_output(output, overwrite=overwrite)
    return made if output is None else made.write(output, overwrite=overwrite)
