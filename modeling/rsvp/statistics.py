"""The surprise statistics of whole sequences, computed once and cached."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...core.cache import Arrays
from ...stimuli.rsvp.sequences import RsvpSequence
from ...stimuli.rsvp.sets import MASKING_COLUMNS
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


def sequence_masking(sequences: Sequence[RsvpSequence]) -> np.ndarray:
    """Return each sequence's masking, NaN where it has neither target nor decoy."""
    return masking_table(sequences)["masking"].to_numpy()


def masking_table(sequences: Sequence[RsvpSequence]) -> pd.DataFrame:
    """Return `MASKING_COLUMNS` for each sequence, NaN where it has neither target nor decoy."""
    scored = map_streams(_masking, sequences, "Scoring", "masking")
    return pd.DataFrame(scored.stacked("masking"), columns=list(MASKING_COLUMNS))


def _masking(sequence: RsvpSequence, stream: Stream) -> Arrays:
    if sequence.focus_position is None:
        return {"masking": np.full(len(MASKING_COLUMNS), np.nan)}
    sides = stream.sides(range(len(stream)), sequence.focus_index)
    return {"masking": np.array([sides.mean, *sides])}
