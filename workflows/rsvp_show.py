"""`rsvp show`: a picture of one sequence in its orderings, or of whole sets around their targets."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ..analysis.reports.figures import figure_bytes
from ..analysis.reports.rsvp.sequence_figures import ShownOrdering, average_course_figure, orderings_figure
from ..core.arguments import argument
from ..core.errors import InputError
from ..core.files import PathLike, name_of
from ..core.results import check_output, result_file
from ..core.workers import using_workers
from ..modeling.frame_statistics import STATISTICS
from ..modeling.rsvp.masking import FEATURES, FRAME_MS
from ..modeling.rsvp.masking_goal import GOALS
from ..modeling.rsvp.reordering import reorder_sequences
from ..modeling.rsvp.statistics import sequence_statistics
from ..modeling.rsvp.streams import load_stream
from ..stimuli.pictures.reading import picture_size, read_picture
from ..stimuli.rsvp.design import with_decoys
from ..stimuli.rsvp.sets import RsvpSequence, read_sets
from ..study.folder import open_study

FIGURE_KIND = "RSVP figure"

_FORMATS = ("png", "svg", "pdf")
_THUMBNAIL_WIDTH_PX = 128
_FRAMES_EACH_SIDE = 5


def show_rsvp_sets(
    set_paths: Sequence[PathLike],
    output: PathLike,
    *,
    sequence: str | None = None,
    workers: int | None = None,
) -> Figure:
    """Draw surprise in RSVP sets, as a .png, .svg or .pdf file.

    With `sequence`, draw the film strip, maps and time course of each ordering of it in the sets; if they
    hold only one, its easy and hard orderings are found. Without, draw each condition's average around the
    target.
    """
    with using_workers(workers):
        image_format = Path(output).suffix.lower().lstrip(".")
        if image_format not in _FORMATS:
            raise InputError(f"{output}: a figure's name must end in .png, .svg or .pdf.")
        check_output(output, FIGURE_KIND)
        sequences = [one for rsvp_set in read_sets(set_paths) for one in rsvp_set.sequences]
        if sequence is None:
            figure = average_course_figure(_courses(sequences), _picture_ms(set_paths))
        else:
            figure = orderings_figure(
                [_shown(one) for one in _orderings(with_decoys(sequences), sequence)], _picture_ms(set_paths)
            )
        with result_file(
            output, FIGURE_KIND, {"sets": list(map(name_of, set_paths)), "sequence": sequence}
        ) as partial:
            partial.write_bytes(figure_bytes(figure, image_format))
        return figure


def _picture_ms(set_paths: Sequence[PathLike]) -> float:
    """Return how long a picture lasts in the study at hand, or without one, in the paper."""
    try:
        return 1000 / open_study(holding=set_paths).settings.rsvp.rate_hz
    except InputError:
        return FRAME_MS


def _orderings(sequences: list[RsvpSequence], name: str) -> list[RsvpSequence]:
    source = next((one.source for one in sequences if name in (one.name, one.source)), None)
    if source is None:
        raise InputError(f"no sequence {name!r} in these sets. Their names look like {sequences[0].name!r}.")
    found = [one for one in sequences if one.source == source]
    if len(found) == 1:
        goals = [goal for goal in GOALS.values() if goal.condition != found[0].condition]
        found += [reorder_sequences(found[:1], goal).sequences[0] for goal in goals]
    return found


def _shown(sequence: RsvpSequence) -> ShownOrdering:
    stream, position = load_stream(sequence), sequence.focus_position or 1
    width, height = picture_size(sequence.pictures[0])
    thumbnail = _THUMBNAIL_WIDTH_PX, max(1, round(_THUMBNAIL_WIDTH_PX * height / width))
    order = range(len(stream))
    return ShownOrdering(
        sequence.name,
        sequence.condition,
        np.stack([read_picture(path, thumbnail) for path in sequence.pictures]),
        stream.maps(order, 0, len(stream) - 1)["combined"],
        stream.masking(order, position - 1),
        position,
        has_target=sequence.target_position is not None,
    )


def _courses(sequences: list[RsvpSequence]) -> dict[str, np.ndarray]:
    present = [one for one in sequences if one.target_position]
    if not present:
        raise InputError(
            f"these sets hold no sequence with a target to average around. Name one with {argument('sequence')}."
        )
    courses: dict[str, list[np.ndarray]] = {}
    for one, statistics in zip(present, sequence_statistics(present), strict=True):
        means = statistics["surprise"][:, FEATURES.index("combined"), STATISTICS.index("mean")]
        padded = np.pad(means, _FRAMES_EACH_SIDE, constant_values=np.nan)
        courses.setdefault(one.condition, []).append(
            padded[(one.target_position or 1) - 1 :][: 2 * _FRAMES_EACH_SIDE + 1]
        )
    return {condition: np.array(rows) for condition, rows in courses.items()}
