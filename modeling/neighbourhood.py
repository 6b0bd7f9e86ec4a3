"""The ring of cells around each cell, against which spatial surprise is measured."""

from functools import lru_cache

import numpy as np

from . import filters
from .beliefs import BACKGROUND
from .compiled import kernel
from .filters import Filter, Shape, filter_image, scratch_for


def neighbourhood_weights(shape: Shape, wide_sigma_fraction: float, narrow_sigma_cells: float) -> np.ndarray:
    """Return the difference of Gaussians, clipped at zero, for offsets of up to a whole map each way."""
    y, x = np.ogrid[-shape[0] : shape[0] + 1, -shape[1] : shape[1] + 1]
    half_square = (x**2 + y**2) / 2
    wide = np.exp(-half_square / (wide_sigma_fraction * max(shape)) ** 2)
    weights = np.maximum(wide - 1.5 * np.exp(-half_square / narrow_sigma_cells**2), 0)
    return np.where(weights > 0.01 * weights.max(), weights, 0)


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
def _separable_terms(shape: Shape, *sigmas: float) -> tuple[list[Filter], np.ndarray]:
    """Split the weights into separable terms (five, by default), and return one over each cell's total."""
    weights = neighbourhood_weights(shape, *sigmas)
    columns, strengths, rows = np.linalg.svd(weights, full_matrices=False)
    pairs = [
        (
            filters.band_matrix(shape[0], columns[:, term] * strengths[term]),
            filters.band_matrix(shape[1], rows[term]),
        )
        for term in np.flatnonzero(strengths > 1e-7 * strengths[0])
    ]
    totals = sum(
        (np.outer(along_y.sum(axis=1), along_x.sum(axis=1)) for along_y, along_x in pairs), np.zeros(shape)
    )
    scales = np.divide(1, totals, out=np.zeros(shape), where=totals > 0.005 * weights.max())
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
