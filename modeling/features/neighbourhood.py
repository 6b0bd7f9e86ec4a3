"""The ring of cells around each cell, against which spatial surprise is measured."""

from functools import lru_cache

import numpy as np

from ..beliefs import BACKGROUND
from . import filters
from .compiled import kernel
from .filters import Filter, Shape, filter_image, scratch_for

_NEGLIGIBLE = 1e-6  # taps below this are dropped, which keeps the narrow terms narrow
_LEAST_TOTAL = 1e-3


def with_neighbourhoods(
    features: np.ndarray, wide_sigma_fraction: float, narrow_sigma_cells: float
) -> np.ndarray:
    """Turn feature maps, [frame, ..., y, x], into the beliefs' input: [frame, own or neighbourhood, map, cell]."""
    shape = features.shape[-2:]
    features = features.reshape(len(features), -1, *shape)
    terms, scales = _separable_terms(shape, wide_sigma_fraction, narrow_sigma_cells)
    inputs = np.zeros((len(features), 2, features.shape[1], scales.size), np.float32)
    for term in terms:
        _add_filtered(features, term, inputs)
    _finish(features.reshape(len(features), -1, scales.size), scales, inputs)
    return inputs


@lru_cache(maxsize=8)
def _separable_terms(
    shape: Shape, wide_sigma_fraction: float, narrow_sigma_cells: float
) -> tuple[list[Filter], np.ndarray]:
    """Split the neighbourhood's weights into separable filters. Return those, and 1 / each cell's total weight.

    The weights are a difference of Gaussians, clipped at zero. Each Gaussian is separable. Clipping changes
    only a small patch, and the singular vectors of that change give the remaining filters.
    """

    def gaussian(gain: float, sigma: float) -> tuple[np.ndarray, np.ndarray]:
        along_y, along_x = (np.exp(-0.5 * (np.arange(-length, length + 1) / sigma) ** 2) for length in shape)
        return gain * along_y, along_x

    taps = [gaussian(1, wide_sigma_fraction * max(shape)), gaussian(-1.5, narrow_sigma_cells)]
    difference = np.outer(*taps[0]) + np.outer(*taps[1])
    peak = max(difference.max(), 0)
    columns, singular_values, rows = np.linalg.svd(
        np.where(difference > 0.01 * peak, 0, -difference), full_matrices=False
    )
    taps += [
        (columns[:, term] * singular_values[term], rows[term])
        for term in np.flatnonzero(singular_values > _NEGLIGIBLE)
    ]
    pairs = [
        [
            filters.band_matrix(length, np.where(np.abs(axis) > _NEGLIGIBLE, axis, 0))
            for length, axis in zip(shape, term, strict=True)
        ]
        for term in taps
    ]
    totals = sum(
        (np.outer(along_y.sum(axis=1), along_x.sum(axis=1)) for along_y, along_x in pairs), np.zeros(shape)
    )
    scales = np.divide(1, totals, out=np.zeros(shape), where=totals > _LEAST_TOTAL)
    return [filters.from_matrices(*pair) for pair in pairs], scales.astype(np.float32).ravel()


@kernel
def _add_filtered(features: np.ndarray, term: Filter, inputs: np.ndarray) -> None:
    scratch, part = scratch_for(term), np.empty_like(features[0, 0])
    cells = part.ravel()
    for frame in range(features.shape[0]):
        for which in range(features.shape[1]):
            filter_image(features[frame, which], term, scratch, part)
            total = inputs[frame, 1, which]
            for cell in range(len(cells)):
                total[cell] += cells[cell]


@kernel
def _finish(features: np.ndarray, scales: np.ndarray, inputs: np.ndarray) -> None:
    for frame in range(features.shape[0]):
        for which in range(features.shape[1]):
            values, own, around = features[frame, which], inputs[frame, 0, which], inputs[frame, 1, which]
            for cell in range(len(scales)):
                value, mean = values[cell], max(around[cell] * scales[cell], np.float32(0))
                own[cell] = value + np.float32(BACKGROUND)
                # On a tiny map the ring can miss the map altogether; such a cell is its own neighbourhood.
                around[cell] = (mean if scales[cell] > 0 else value) + np.float32(BACKGROUND)
