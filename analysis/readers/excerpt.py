"""Some samples from all over a recording: enough to judge its gaze by, however long it is."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

_MOST_SAMPLES = 20_000


class Excerpt(NamedTuple):
    """Valid positions as [sample, axis], and the step from each to a sample of that eye just after it, or NaN."""

    positions: np.ndarray
    steps: np.ndarray

    def extent(self) -> float:
        """Return how far from 0 the gaze reaches, without its wildest tenth."""
        return float(np.quantile(np.abs(self.positions), 0.9)) if len(self.positions) else 0.0

    def known_steps(self) -> np.ndarray:
        """Return the steps that are not NaN."""
        return self.steps[np.isfinite(self.steps[:, 0])]


def excerpt_of(samples: pd.DataFrame, without: Collection[tuple[float, float]] = ()) -> Excerpt:
    """Take evenly spread samples, leaving out those that are lost or at one of the positions `without`."""
    stride = len(samples) // _MOST_SAMPLES | 1  # odd, since two eyes take turns
    rows = np.arange(0, len(samples), stride)
    later = np.minimum(
        rows + 2, len(samples) - 1
    )  # two rows on is the same eye, whether there are one or two
    x, y, eyes = samples["x_px"].to_numpy(), samples["y_px"].to_numpy(), samples["eye"].cat.codes.to_numpy()
    positions, following = (np.column_stack([x[at], y[at]]) for at in (rows, later))
    for points in (positions, following):
        for position in without:
            points[(points[:, 0] == position[0]) & (points[:, 1] == position[1])] = np.nan
    following[(eyes[rows] != eyes[later]) | (rows == later)] = np.nan
    valid = np.isfinite(positions[:, 0])
    return Excerpt(positions[valid], (following - positions)[valid])
