"""Some samples from all over a recording: enough to judge its gaze by, however long it is."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

_MOST_SAMPLES = 20_000
_FEWEST_FOR_NOISE = 10


class Excerpt(NamedTuple):
    """Valid positions as [sample, axis], and how the eye moved on from each.

    `steps` is the movement over the next two rows of the table, and `next_steps` that over the two after
    those. Both are NaN where unknown.
    """

    positions: np.ndarray
    steps: np.ndarray
    next_steps: np.ndarray

    def extent(self) -> float:
        """Return how far from 0 the gaze reaches: the 90th percentile, so that outliers do not count."""
        return float(np.quantile(np.abs(self.positions), 0.9)) if len(self.positions) else 0.0

    def known_steps(self) -> np.ndarray:
        """Return the steps that are not NaN."""
        return self.steps[np.isfinite(self.steps[:, 0])]

    def is_noisy(self) -> bool:
        """Tell whether gaze jitters, as a tracker's does. A mouse or a simulation rests, or moves smoothly."""
        agreement = (self.steps * self.next_steps).sum(axis=1)
        agreement = agreement[np.isfinite(agreement)]
        if len(agreement) < _FEWEST_FOR_NOISE:
            return False
        return bool(self.known_steps().any(axis=1).mean() > 0.5 and (agreement < 0).mean() > 0.1)


def excerpt_of(samples: pd.DataFrame, without: Collection[tuple[float, float]] = ()) -> Excerpt:
    """Take evenly spread samples, leaving out those that are lost or at one of the positions `without`."""
    stride = len(samples) // _MOST_SAMPLES | 1  # odd, since two eyes take turns
    rows = np.arange(0, len(samples), stride)
    x, y, eyes = samples["x_px"].to_numpy(), samples["y_px"].to_numpy(), samples["eye"].cat.codes.to_numpy()

    def positions(rows_later: int) -> np.ndarray:
        at = np.minimum(rows + rows_later, len(samples) - 1)
        points = np.column_stack([x[at], y[at]])
        points[(eyes[at] != eyes[rows]) | (at != rows + rows_later)] = np.nan
        for left_out in without:
            points[(points[:, 0] == left_out[0]) & (points[:, 1] == left_out[1])] = np.nan
        return points

    first, second, third = map(positions, (0, 2, 4))  # two rows on is the same eye, with one eye or two
    valid = np.isfinite(first[:, 0])
    return Excerpt(first[valid], (second - first)[valid], (third - second)[valid])
