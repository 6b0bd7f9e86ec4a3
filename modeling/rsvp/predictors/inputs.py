"""The predictors' inputs: what surrounds a sequence's target, and properties of its pictures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....stimuli.rsvp.timing import FIXATION_FRAMES_AFTER
from ...beliefs import BACKGROUND
from ...features.front_end import LEVEL_PAIRS
from ...frame_statistics import STATISTICS
from ...surprise_model import PRESETS
from ..masking import PictureFeatures, Stream, once_per_picture
from .neighbours import NEIGHBOUR_LAGS, neighbour_inputs
from .terms import REACH, WINDOW_STATISTICS

SHUFFLES = 4
PAPER_STATISTICS = ("mean", "std", "offset_cells")
NO_PICTURE = 0  # the ID of a place beyond the ends of a sequence

_LEAVES = PRESETS["rsvp"].front_end.leaves
_WINDOW_COLUMNS = [STATISTICS.index(name) for name in WINDOW_STATISTICS]
_PAPER_COLUMNS = [STATISTICS.index(name) for name in PAPER_STATISTICS]
# What no reordering changes.
PROPERTIES = (
    "target position",
    "target position from the middle",
    "target luminance",
    "target RMS contrast",
    "target RMS contrast over luminance",
    "target local contrast",
    "target local variance",
    *(f"target {leaf} {statistic}" for statistic in ("mean", "std") for leaf in _LEAVES),
    "distractors' local contrast",
    *(f"distractors' {leaf} mean" for leaf in _LEAVES),
)
RECOGNISABILITY = "target recognisability"


class Surroundings(NamedTuple):
    """What surrounds the target in one order, or in many: further axes come first.

    Attributes
    ----------
    windows
        Surprise: [frame, feature, statistic].
    neighbours
        The nearest pictures: [one of `NEIGHBOUR_LAGS`, one of `NEIGHBOUR_INPUTS`].
    flankers
        The `picture_id` of the picture before the target, and of the one after it.
    """

    windows: np.ndarray
    neighbours: np.ndarray
    flankers: np.ndarray

    def part(self, which: slice | np.ndarray) -> "Surroundings":
        """Return some entries of the first axis."""
        return Surroundings(*(each[which] for each in self))


@dataclass(frozen=True)
class Inputs:
    """The default predictor's inputs, a sequence in each row.

    Attributes
    ----------
    orders
        [sequence, order]: first the order shown, and then a few shuffles of the distractors. All orderings of a
        sequence get the same shuffles.
    properties
        `PROPERTIES`, and then, if it is used, the target's recognisability.
    families, targets
        A key that all orderings of the same pictures share, and the target's checksum.
    timings
        Each sequence's `picture_ms` and `blank_ms`.
    """

    orders: Surroundings
    properties: np.ndarray
    families: np.ndarray
    targets: np.ndarray
    timings: np.ndarray

    def __len__(self) -> int:
        return len(self.families)

    def __getitem__(self, rows: slice | np.ndarray) -> "Inputs":
        return Inputs(
            self.orders.part(rows),
            self.properties[rows],
            self.families[rows],
            self.targets[rows],
            self.timings[rows],
        )


def picture_id(checksum: str) -> int:
    """Return a number that stands for a picture's content, and is exact in JSON."""
    return int(checksum[:13], 16)


class Surveyor:
    """Finds the `Surroundings` of one sequence's first target, in any order."""

    def __init__(self, stream: Stream, foci: Sequence[int]) -> None:
        self._stream, self._foci, focus = stream, foci, foci[0]
        inputs = neighbour_inputs(stream.pictures, focus)
        # A last row stands for places beyond the ends. It is an average distractor, so that it has no effect.
        self._inputs = np.vstack([inputs, (inputs.sum(axis=0) - inputs[focus]) / (len(stream) - 1)])
        self._ids = np.array([*map(picture_id, stream.checksums), NO_PICTURE])

    def around(self, orders: Sequence[Sequence[int]], first: int = -REACH, last: int = REACH) -> Surroundings:
        """Describe some orders, along the first axis.

        To save time, surprise is only computed from lag `first` to lag `last`. Other lags, and those beyond the
        fixation screens, repeat the nearest computed frame.
        """
        focus, length = self._foci[0], len(self._stream)
        first, last = max(focus + first, -1), min(focus + last, length + FIXATION_FRAMES_AFTER - 1)
        frames = [min(max(focus + lag, first), last) - first for lag in range(-REACH, REACH + 1)]
        windows = self._stream.statistics_of_orders(orders, first, last)[:, frames][..., _WINDOW_COLUMNS]
        neighbours, flankers = (
            np.array(
                [
                    [order[focus + lag] if 0 <= focus + lag < length else -1 for lag in lags]
                    for order in orders
                ]
            )
            for lags in (NEIGHBOUR_LAGS, (-1, 1))
        )
        return Surroundings(windows.astype(np.float32), self._inputs[neighbours], self._ids[flankers])

    def with_shuffles(self, n_shuffles: int, seed: int) -> Surroundings:
        """Describe the order shown, and then some shuffles. Any ordering of these pictures gives the same ones."""
        shuffles = self._stream.shuffles(self._foci, n_shuffles, seed=seed)
        return self.around([range(len(self._stream)), *shuffles])


def picture_properties(stream: Stream, focus: int) -> np.ndarray:
    """Return a sequence's `PROPERTIES`."""
    energies = np.array([_energies(picture) for picture in stream.pictures])
    mean, spread = stream.pictures[focus].levels
    position = [focus, abs(focus - (len(stream) - 1) / 2)]
    distractors = (energies.sum(axis=0) - energies[focus]) / (len(stream) - 1)
    leaf_means = distractors[2 : 2 + len(_LEAVES)]
    return np.concatenate(
        [position, [mean, spread, spread / (mean + 1)], energies[focus], distractors[:1], leaf_means]
    )


@once_per_picture
def _energies(picture: PictureFeatures) -> np.ndarray:
    """Return a picture's local contrast and variance, then the mean of each feature's map, then each one's spread."""
    leaves = picture.inputs[0].reshape(len(_LEAVES), len(LEVEL_PAIRS), -1).mean(axis=1) - BACKGROUND
    contrast = [np.sqrt(picture.variance).mean(), picture.variance.mean()]
    return np.concatenate([contrast, leaves.mean(axis=1), leaves.std(axis=1)], dtype=float)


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
