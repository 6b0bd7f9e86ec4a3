"""The surprise statistics of whole sequences, computed once and cached."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...core.cache import Arrays
from ...stimuli.rsvp.sequences import RsvpSequence
from ...stimuli.rsvp.sets import MASKING_COLUMNS, SECOND_MASKING_COLUMNS
from ...stimuli.rsvp.timing import FIXATION_FRAMES_AFTER
from ..frame_statistics import map_statistics
from .masking import FEATURES, Stream
from .streams import map_streams


def sequence_statistics(sequences: Sequence[RsvpSequence]) -> list[Arrays]:
    """Return each sequence's statistics, for its pictures and the two frames that follow.

    `surprise` is [frame, feature, statistic] and `contrast` is [frame, statistic], in the order of
    `masking.FEATURES` and `frame_statistics.STATISTICS`. `combined` is the combined maps, as float16.
    """
    key = "statistics and maps"
    return map_streams(_statistics, sequences, "Surprise", key).results


def _statistics(_: RsvpSequence, stream: Stream) -> Arrays:
    # From frame -1, so that the first picture's offset is from the fixation screen.
    span = range(len(stream)), -1, len(stream) + FIXATION_FRAMES_AFTER - 1
    maps = stream.maps(*span)
    return {
        "surprise": map_statistics(np.stack([maps[name] for name in FEATURES], axis=1))[1:],
        "contrast": stream.contrast_statistics(*span)[1:],
        "combined": maps["combined"][1:].astype(np.float16),
    }


def masking_table(sequences: Sequence[RsvpSequence]) -> pd.DataFrame:
    """Return `MASKING_COLUMNS` for each sequence, and the second target's if there are any.

    They are NaN where a sequence has neither that target nor its decoy.
    """
    scored = map_streams(_masking, sequences, "Scoring", "masking")
    table = pd.DataFrame(scored.stacked("masking"), columns=[*MASKING_COLUMNS, *SECOND_MASKING_COLUMNS])
    return table if any(each.second_focus_position for each in sequences) else table[list(MASKING_COLUMNS)]


def _masking(sequence: RsvpSequence, stream: Stream) -> Arrays:
    masking = np.full((2, len(MASKING_COLUMNS)), np.nan)
    if sequence.focus_position:
        for row, sides in enumerate(stream.sides_of_targets(range(len(stream)), sequence.focus_indices)):
            masking[row] = sides.mean, *sides
    return {"masking": masking.ravel()}
