"""What a model is measured against: the centre of the picture, other observers, and other stimuli."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...stimuli.pictures.reading import CELL_PX
from .landings import Extent
from .metrics import APERTURE_DEG, PAPER_RADIUS_CELLS

CENTRE, OTHERS = "centre", "other_observers"
OTHERS_WINDOW_MS = 250  # either side of the landing: about one fixation


def centre_map(shape: tuple[int, int]) -> np.ndarray:
    """Return a central Gaussian whose sigma is a quarter of each side."""
    y, x = ((np.arange(side) - (side - 1) / 2) / (side / 4) for side in shape)
    return np.exp(-(y[:, None] ** 2 + x**2) / 2).astype(np.float32)


def shuffled_negatives(saccades: pd.DataFrame, extents: Mapping[str, Extent]) -> dict[str, np.ndarray]:
    """Count, in each stimulus's cells, the landings on all other stimuli, at the same relative places."""
    everywhere, negatives = {}, {}
    for name, own in saccades.groupby("stimulus"):
        extent = extents[str(name)]
        if extent.model_size_px not in everywhere:
            everywhere[extent.model_size_px] = _cell_counts(saccades, extent)
        negatives[name] = everywhere[extent.model_size_px] - _cell_counts(own, extent)
    return negatives


def _cell_counts(places: pd.DataFrame, extent: Extent) -> np.ndarray:
    counts = np.bincount(_flat_cells(places, extent), minlength=np.prod(extent.map_shape))
    return counts.reshape(extent.map_shape).astype(np.float32)


def _flat_cells(places: pd.DataFrame, extent: Extent) -> np.ndarray:
    rows, columns = extent.cells(places["x_share"].to_numpy(), places["y_share"].to_numpy())
    return rows * extent.map_shape[1] + columns


class OthersGaze:
    """Maps of where everyone but one observer looked at a stimulus, from its rows of `Landings.fixations`."""

    def __init__(self, fixations: pd.DataFrame, extent: Extent, sigma_cells: float) -> None:
        self._observers, self._names = pd.factorize(fixations["observer"])
        self._cells = _flat_cells(fixations, extent)
        self._start_ms, self._end_ms = fixations["start_ms"].to_numpy(), fixations["end_ms"].to_numpy()
        self._extent = extent
        self._blur_y, self._blur_x = (_blur_matrix(side, sigma_cells) for side in extent.map_shape)

    def maps(self, observers: np.ndarray, landing_ms: np.ndarray) -> np.ndarray:
        """Return a blurred map of the other observers' gaze for each saccade.

        On video, it is their dwell time within `OTHERS_WINDOW_MS` of the landing. On a still, it counts their
        fixations.
        """
        own = self._names.get_indexer(pd.Index(observers))
        n_cells = int(np.prod(self._extent.map_shape))
        if self._extent.duration_ms is None:
            distinct, index = np.unique(own, return_inverse=True)
            counts = [np.bincount(self._cells[self._observers != one], minlength=n_cells) for one in distinct]
            return self._blurred(np.array(counts))[index]
        since_ms, until_ms = landing_ms - OTHERS_WINDOW_MS, landing_ms + OTHERS_WINDOW_MS
        near = np.flatnonzero((self._end_ms > since_ms.min()) & (self._start_ms < until_ms.max()))
        dwell_ms = np.minimum(self._end_ms[near], until_ms[:, None])
        dwell_ms -= np.maximum(self._start_ms[near], since_ms[:, None])
        saccade, fixation = np.nonzero((dwell_ms > 0) & (self._observers[near] != own[:, None]))
        places = saccade * n_cells + self._cells[near[fixation]]
        return self._blurred(np.bincount(places, dwell_ms[saccade, fixation], len(own) * n_cells))

    def _blurred(self, counts: np.ndarray) -> np.ndarray:
        return self._blur_y @ counts.astype(np.float32).reshape(-1, *self._extent.map_shape) @ self._blur_x


def _blur_matrix(side: int, sigma_cells: float) -> np.ndarray:
    distance = np.subtract.outer(np.arange(side), np.arange(side)) / sigma_cells
    # Cut off before products of two weights become denormal floats, which are slow.
    return np.where(np.abs(distance) < 8, np.exp(-(distance**2) / 2), 0).astype(np.float32)


def aperture_cells(saccades: pd.DataFrame, extent: Extent) -> np.ndarray:
    """Return the aperture's radius for each saccade: 3.15 degrees if known, else the paper's mask."""
    cells_per_px = extent.model_size_px[0] / extent.size_px[0] / CELL_PX
    return (APERTURE_DEG * cells_per_px * saccades["px_per_deg"]).fillna(PAPER_RADIUS_CELLS).to_numpy()


def others_gaze(fixations: pd.DataFrame, saccades: pd.DataFrame, extent: Extent) -> OthersGaze:
    """Return the ceiling for a stimulus, blurred with a sigma of one degree.

    If the pixels per degree are unknown, the radius of the paper's mask is taken to be `APERTURE_DEG`.
    """
    return OthersGaze(fixations, extent, float(np.median(aperture_cells(saccades, extent))) / APERTURE_DEG)
