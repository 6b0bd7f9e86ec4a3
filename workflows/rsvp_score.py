"""`rsvp score`: the masking of each sequence, and the surprise statistics behind it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..modeling.masking import FRAMES_AFTER, Stream
from ..stimuli.rsvp_sets import RsvpSequence, read_set
from ..study.cache import Arrays
from ..study.files import PathLike, checksum
from ..study.results import check_output
from ..study.tables import write_table
from .streams import map_streams

SCORES_KIND = "RSVP scores"


def score_rsvp_set(
    set_path: PathLike,
    output: PathLike | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Return a row for each sequence of a set, with its masking; with `output`, also write it there.

    Masking is measured at the target or, without one, at the decoy. It is missing where there is neither.
    """
    if output is not None:
        check_output(output, SCORES_KIND)
    sequences = read_set(set_path).sequences
    scores = pd.DataFrame(
        {
            "sequence": [sequence.name for sequence in sequences],
            "masking": sequence_masking(sequences, workers=workers, scheduler=scheduler),
            "target_present": [sequence.target_position is not None for sequence in sequences],
            "source_sequence": [sequence.source for sequence in sequences],
            "condition": [sequence.condition for sequence in sequences],
        }
    )
    if output is not None:
        write_table(scores, output, SCORES_KIND, {"set": str(set_path), "set_sha256": checksum(set_path)})
    return scores


def sequence_masking(
    sequences: Sequence[RsvpSequence], *, workers: int | None = None, scheduler: str | None = None
) -> np.ndarray:
    """Return each sequence's masking, NaN where it has neither target nor decoy."""
    scored = map_streams(_masking, sequences, "Scoring", "masking", workers=workers, scheduler=scheduler)
    return scored.stacked("masking")


def sequence_statistics(
    sequences: Sequence[RsvpSequence], *, workers: int | None = None, scheduler: str | None = None
) -> list[Arrays]:
    """Return each sequence's statistics, for its pictures and the two frames that follow.

    `surprise` is [frame, feature, statistic] and `contrast` is [frame, statistic], in the order of
    `masking.FEATURES` and `frame_statistics.STATISTICS`.
    """
    return map_streams(
        _statistics, sequences, "Surprise", "statistics", workers=workers, scheduler=scheduler
    ).results


def _masking(sequence: RsvpSequence, stream: Stream) -> Arrays:
    position = sequence.focus_position
    return {"masking": np.array(stream.masking(range(len(stream)), position - 1) if position else np.nan)}


def _statistics(_: RsvpSequence, stream: Stream) -> Arrays:
    # From frame -1, so that the first picture's offset is from the fixation screen.
    span = range(len(stream)), -1, len(stream) + FRAMES_AFTER - 1
    return {"surprise": stream.statistics(*span)[1:], "contrast": stream.contrast_statistics(*span)[1:]}
