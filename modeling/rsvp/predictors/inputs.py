"""The predictors' inputs: surprise around a sequence's target, and properties of its pictures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....stimuli.rsvp.timing import FIXATION_FRAMES_AFTER
from ...beliefs import BACKGROUND
from ...features.front_end import LEVEL_PAIRS
from ...frame_statistics import STATISTICS
from ...surprise_model import PRESETS
from ..masking import Stream
from .terms import REACH, WINDOW_STATISTICS

SHUFFLES = 4
PAPER_STATISTICS = ("mean", "std", "offset_cells")

_LEAVES = PRESETS["rsvp"].front_end.leaves
_WINDOW_COLUMNS = [STATISTICS.index(name) for name in WINDOW_STATISTICS]
_PAPER_COLUMNS = [STATISTICS.index(name) for name in PAPER_STATISTICS]
# The properties that no reordering changes, with their prior weights.
PROPERTY_PRIORS = {
    "target position": 2,
    "target position from the middle": 1,
    "target luminance": 2,
    "target RMS contrast": 4,
    "target RMS contrast over luminance": 1,
    "target local contrast": 4,
    "target local variance": 2,
    **{f"target {leaf} {statistic}": 0.5 for statistic in ("mean", "std") for leaf in _LEAVES},
    "distractors' local contrast": 0.5,
    **{f"distractors' {leaf} mean": 0.1 for leaf in _LEAVES},
}
RECOGNISABILITY = "target recognisability"


@dataclass(frozen=True)
class Inputs:
    """The default predictor's inputs, a sequence in each row.

    Attributes
    ----------
    windows
        Surprise around the target as shown: [sequence, frame, feature, statistic].
    shuffled
        The same for a few random orders of the distractors: [sequence, shuffle, ...]. All orderings of a
        sequence get the same shuffles.
    properties
        Those of `PROPERTY_PRIORS`, and then, if it is used, the target's recognisability.
    families
        A key that all orderings of the same pictures share.
    """

    windows: np.ndarray
    shuffled: np.ndarray
    properties: np.ndarray
    families: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Inputs":
        return Inputs(self.windows[rows], self.shuffled[rows], self.properties[rows], self.families[rows])


def window(
    stream: Stream, order: Sequence[int], focus: int, first: int = -REACH, last: int = REACH
) -> np.ndarray:
    """Return the surprise statistics of the `REACH` frames on either side of frame `focus`, and of that frame.

    To save time, only lags `first` to `last` are computed. Other lags, and those beyond the fixation screens,
    repeat the nearest computed frame.
    """
    first, last = max(focus + first, -1), min(focus + last, len(stream) + FIXATION_FRAMES_AFTER - 1)
    frames = np.clip(np.arange(focus - REACH, focus + REACH + 1), first, last) - first
    return stream.statistics(order, first, last)[..., _WINDOW_COLUMNS][frames].astype(np.float32)


def shuffled_windows(stream: Stream, focus: int, picture_keys: Sequence[str], seed: int) -> np.ndarray:
    """Return the `window` of each shuffle. Any ordering of the same pictures gives the same shuffles."""
    others = sorted(set(range(len(stream))) - {focus}, key=lambda index: picture_keys[index])
    rng = np.random.default_rng(seed)
    orders = [np.insert(rng.permutation(others), focus, focus).tolist() for _ in range(SHUFFLES)]
    return np.array([window(stream, order, focus) for order in orders])


def picture_properties(stream: Stream, focus: int, target_pixels: np.ndarray) -> np.ndarray:
    """Return the properties that `PROPERTY_PRIORS` names, in that order."""
    maps = np.array([picture.inputs[0] for picture in stream.pictures])
    leaves = maps.reshape(len(stream), len(_LEAVES), len(LEVEL_PAIRS), -1).mean(axis=2) - BACKGROUND
    contrast = np.array([np.sqrt(picture.variance).mean() for picture in stream.pictures])
    luminance = target_pixels.reshape(-1, 3) @ np.full(3, 1 / 3, np.float32)
    mean, spread = float(luminance.mean()), float(luminance.std())
    position = [focus, abs(focus - (len(stream) - 1) / 2)]
    target = [mean, spread, spread / (mean + 1), contrast[focus], stream.pictures[focus].variance.mean()]
    others = np.delete(np.column_stack([contrast, leaves.mean(axis=2)]), focus, axis=0).mean(
        axis=0, dtype=float
    )
    return np.concatenate([position, target, leaves[focus].mean(axis=1), leaves[focus].std(axis=1), others])


def around_target(statistics: np.ndarray, position: int) -> np.ndarray:
    """Cut the target's frame and `REACH` on either side from a sequence's statistics, with NaN beyond its ends."""
    frames = np.arange(position - 1 - REACH, position + REACH)
    cut = statistics[np.clip(frames, 0, len(statistics) - 1)][..., _PAPER_COLUMNS]
    cut[(frames < 0) | (frames >= len(statistics))] = np.nan
    return cut


def network_inputs(statistics: Sequence[np.ndarray], position: int | None) -> np.ndarray:
    """Return the inputs of the paper's network from a sequence's statistics of surprise, of contrast, or of both.

    Without `position` they cover every frame: for surprise, 22 frames x 8 features x 3 statistics = 528 inputs.
    With the target's `position` they cover only the frames around it, and frames beyond the ends of the
    sequence get the mean of the others.
    """
    parts = [
        each[..., _PAPER_COLUMNS] if position is None else around_target(each, position)
        for each in statistics
    ]
    return np.concatenate(
        [np.where(np.isnan(part), np.nanmean(part, axis=0), part).ravel() for part in parts]
    )
