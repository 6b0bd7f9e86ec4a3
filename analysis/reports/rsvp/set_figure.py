"""The figure of one sequence in its orderings, or of whole sets around their targets."""

import numpy as np
from matplotlib.figure import Figure

from ....core.arguments import argument
from ....core.errors import InputError
from ....modeling.frame_statistics import STATISTICS
from ....modeling.rsvp.masking import FEATURES
from ....modeling.rsvp.masking_goal import GOALS
from ....modeling.rsvp.reordering import reorder_sequences
from ....modeling.rsvp.statistics import sequence_statistics
from ....modeling.rsvp.streams import load_stream
from ....stimuli.pictures.reading import picture_size, read_picture
from ....stimuli.rsvp.design import with_decoys
from ....stimuli.rsvp.sequences import RsvpSequence
from .sequence_figures import ShownOrdering, average_course_figure, orderings_figure

_THUMBNAIL_WIDTH_PX = 128
_FRAMES_EACH_SIDE = 5


def set_figure(sequences: list[RsvpSequence], name: str | None) -> Figure:
    """Draw the orderings of the sequence `name` or, for None, each condition's average around the target."""
    if name is None:
        return average_course_figure(_courses(sequences), _common_soa_ms(sequences))
    orderings = _orderings(with_decoys(sequences), name)
    return orderings_figure([_shown(one) for one in orderings], _common_soa_ms(orderings))


def _common_soa_ms(sequences: list[RsvpSequence]) -> float | None:
    """Return the time from one picture to the next, if it is the same in all these sequences."""
    first, *others = {sequence.timing.soa_ms for sequence in sequences}
    return None if others else first


def _orderings(sequences: list[RsvpSequence], name: str) -> list[RsvpSequence]:
    """Return the family of the sequence `name`. If the sets hold only one ordering of it, make the others."""
    source = next((one.source for one in sequences if name in (one.name, one.source)), None)
    if source is None:
        raise InputError(f"no sequence {name!r} in these sets. Their names look like {sequences[0].name!r}.")
    found = [one for one in sequences if one.source == source]
    if len(found) == 1:
        goals = [goal for goal in GOALS.values() if goal.condition != found[0].condition]
        found += [reorder_sequences(found[:1], goal, goal.condition).sequences[0] for goal in goals]
    return found


def _shown(sequence: RsvpSequence) -> ShownOrdering:
    stream, foci = load_stream(sequence), sequence.focus_indices
    width, height = picture_size(sequence.pictures[0])
    thumbnail = _THUMBNAIL_WIDTH_PX, max(1, round(_THUMBNAIL_WIDTH_PX * height / width))
    order = range(len(stream))
    return ShownOrdering(
        sequence.name,
        sequence.condition,
        np.stack([read_picture(path, thumbnail) for path in sequence.pictures]),
        stream.maps(order, 0, len(stream) - 1)["combined"],
        [sides.mean for sides in stream.sides_of_targets(order, foci)],
        [focus + 1 for focus in foci],
        [
            "target" if sequence.target else "decoy",
            "second target" if sequence.second_target else "second decoy",
        ],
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
        courses.setdefault(one.condition, []).append(padded[one.focus_index :][: 2 * _FRAMES_EACH_SIDE + 1])
    return {condition: np.array(rows) for condition, rows in courses.items()}
