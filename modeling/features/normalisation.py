"""The operator N, which favours maps with a few strong peaks: Itti & Koch's Fancy and Maxnorm."""

from functools import lru_cache

import numpy as np
from numpy import float32 as f32

from . import filters
from .compiled import kernel
from .filters import Filter, Shape, as_stack, filter_image, scratch_for

# A blank picture leaves rounding noise in its feature maps, which must not be stretched into peaks.
_FLAT_RANGE = 5e-4


def fancy(
    maps: np.ndarray, top: float | None = None, *, iterations: int = 5, strength: float = 1
) -> np.ndarray:
    """Let each of the contiguous float32 `maps`, [..., y, x], compete within itself, in place.

    With `top`, each map is first stretched to span 0 to `top`.
    """
    _prepare(as_stack(maps), f32(top or 0))
    compete(as_stack(maps), *competition_filters(maps.shape[-2:], strength), iterations)
    return maps


def maxnorm(maps: np.ndarray, top: float) -> np.ndarray:
    """Stretch each map to span 0 to `top`, and weight it by how far its peak stands above the others, in place."""
    _prepare(as_stack(maps), f32(top))
    inner = maps[..., 1:-1, 1:-1]
    neighbours = (maps[..., :-2, 1:-1], maps[..., 2:, 1:-1], maps[..., 1:-1, :-2], maps[..., 1:-1, 2:])
    peaks = (inner >= top / 10) & (inner >= np.maximum.reduce(neighbours))
    count = peaks.sum(axis=(-2, -1), keepdims=True)
    mean = np.sum(inner, axis=(-2, -1), keepdims=True, where=peaks, dtype=float) / np.maximum(count, 1)
    maps *= np.select([count > 1, count == 1], [(top - mean) ** 2, top**2], 1)
    return maps


@lru_cache(maxsize=16)
def competition_filters(shape: Shape, strength: float) -> tuple[Filter, Filter]:
    """Return the narrow excitation and the broad inhibition for maps of this shape."""

    def gaussian(sigma_fraction: float, gain: float) -> Filter:
        sigma = sigma_fraction * max(shape)
        reach, cap = int(sigma * np.sqrt(2 * np.log(100))), min(shape) // 2 - 1
        reach = min(reach, cap) if cap > 0 else reach
        taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2) / (sigma * np.sqrt(2 * np.pi))
        return filters.separable(shape, lambda length: filters.blur_matrix(length, strength * gain * taps))

    return gaussian(0.02, 0.5), gaussian(0.25, 1.5)


@kernel
def _extremes(cells: np.ndarray) -> tuple[f32, f32]:
    """Return the least and greatest cell, with negative ones counted as 0.

    Floats that are not negative sort like their bits read as integers, and integer comparisons vectorise.
    """
    bits = cells.view(np.int32)
    least = greatest = bits[0]
    for index in range(len(bits)):
        least, greatest = min(least, bits[index]), max(greatest, bits[index])
    return np.int32(max(least, 0)).view(f32), np.int32(max(greatest, 0)).view(f32)


@kernel
def _prepare(maps: np.ndarray, top: f32) -> None:
    """Set negative cells to zero and, unless `top` is zero, stretch each map to span 0 to `top`."""
    for which in range(len(maps)):
        cells = maps[which].ravel()
        least, scale = f32(0), f32(1)
        if top > 0:
            least, greatest = _extremes(cells)
            scale = top / (greatest - least) if greatest - least > _FLAT_RANGE else f32(0)
        for index in range(len(cells)):
            cells[index] = max(cells[index] - least, f32(0)) * scale


@kernel
def compete(maps: np.ndarray, excitation: Filter, inhibition: Filter, iterations: int) -> None:
    """Run Fancy's iterations on each of the `maps`, [map, y, x], which have no negative cell."""
    scratch, excited, inhibited = scratch_for(excitation), np.empty_like(maps[0]), np.empty_like(maps[0])
    gain, loss = excited.ravel(), inhibited.ravel()
    for which in range(len(maps)):
        image = maps[which]
        cells = image.ravel()
        for _ in range(iterations):
            peak = _extremes(cells)[1]
            if peak == 0:
                break
            filter_image(image, excitation, scratch, excited)
            filter_image(image, inhibition, scratch, inhibited)
            for index in range(len(cells)):
                cells[index] = max(cells[index] + gain[index] - loss[index] - f32(0.02) * peak, f32(0))
