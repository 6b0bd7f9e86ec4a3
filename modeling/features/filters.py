"""Separable linear filters, each a pair of band matrices: `filtered = rows @ image @ columns.T`.

Blurring with the toolkit's edge rule, halving and fading are all matrices along one axis, so any chain of
them is multiplied out once per picture size and then costs one pass.
"""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np

from .compiled import kernel, tile_product

BINOMIAL_5 = np.array([1, 4, 6, 4, 1]) / 16
BINOMIAL_9 = np.array([1, 8, 28, 56, 70, 56, 28, 8, 1]) / 256

Shape = tuple[int, int]

# The vertical pass uses tiles of few rows, so that little work goes on the band matrix's zeros. In the horizontal
# pass a tile is as wide as one vector of the processor.
_ROWS_DOWN, _LANES = 4, 8
_DOWN_24, _DOWN_16, _DOWN_1 = (
    tile_product(_ROWS_DOWN, *width) for width in ((3, _LANES), (2, _LANES), (1, 1))
)
_ACROSS_8, _ACROSS_1 = tile_product(8, 1, _LANES), tile_product(8, 1, 1)


def band_matrix(length: int, taps: np.ndarray) -> np.ndarray:
    """Return the matrix that applies symmetric `taps`, dropping those that fall outside."""
    offsets = np.abs(np.subtract.outer(np.arange(length), np.arange(length)))
    return np.pad(taps[len(taps) // 2 :], (0, length))[offsets]


def blur_matrix(length: int, taps: np.ndarray) -> np.ndarray:
    """Return a blur with the toolkit's edge rule: taps outside are dropped and the rest renormalised."""
    matrix = band_matrix(length, taps)
    return matrix * (taps.sum() / matrix.sum(axis=1, keepdims=True))


def halving_matrix(length: int, taps: np.ndarray, times: int) -> np.ndarray:
    """Return `times` rounds of blurring and keeping every other sample; an odd last sample is lost."""
    steps = []
    for _ in range(times):
        steps.append(blur_matrix(length, taps)[: max(1, length - 1) : 2])
        length = len(steps[-1])
    # einsum stays off BLAS, whose idle threads would spin on beside our kernels.
    return reduce(lambda a, b: np.einsum("ij,jk", a, b), reversed(steps), np.eye(length))


def fade_weights(length: int, shape: Shape, margin: int) -> np.ndarray:
    """Return the factors, along one axis of `shape`, that fade `margin` samples toward each edge."""
    margin = min(margin, min(shape) // 2)
    from_edge = np.minimum(np.arange(length), np.arange(length)[::-1])
    return np.minimum(1, (from_edge + 1) / (margin + 1))


class Filter(NamedTuple):
    """A filter laid out for the kernel.

    Each row of a `*_tiles` array describes a tile: its first output, and the start and stop of the inputs it
    uses.
    """

    vertical: np.ndarray
    vertical_tiles: np.ndarray
    horizontal: np.ndarray  # transposed
    horizontal_tiles: np.ndarray


def from_matrices(vertical: np.ndarray, horizontal: np.ndarray) -> Filter:
    """Return the filter with these [output, input] matrices along y and x."""
    return Filter(
        np.ascontiguousarray(vertical, np.float32),
        _tiles(vertical, _ROWS_DOWN),
        np.ascontiguousarray(horizontal.T, np.float32),
        _tiles(horizontal, _LANES if len(horizontal) >= _LANES else 1),
    )


def separable(shape: Shape, matrix: Callable[[int], np.ndarray]) -> Filter:
    """Return the filter that applies `matrix(length)` along both axes of an image of this shape."""
    return from_matrices(matrix(shape[0]), matrix(shape[1]))


def _tiles(matrix: np.ndarray, size: int) -> np.ndarray:
    """Cover a matrix's outputs with tiles; the last overlaps the one before it rather than overhang."""
    starts = np.minimum(np.arange(0, len(matrix), size), max(0, len(matrix) - size))
    used = np.array([matrix[start : start + size].any(axis=0) for start in starts])
    return np.stack([starts, used.argmax(axis=1), used.shape[1] - used[:, ::-1].argmax(axis=1)], axis=1)


def filtered(images: np.ndarray, linear: Filter, out: np.ndarray | None = None) -> np.ndarray:
    """Filter contiguous float32 images, [..., y, x], into `out` or a new array."""
    if out is None:
        out = np.empty((*images.shape[:-2], len(linear.vertical), linear.horizontal.shape[1]), np.float32)
    _filter_stack(as_stack(images), linear, as_stack(out))
    return out


def as_stack(images: np.ndarray) -> np.ndarray:
    """View contiguous images, [..., y, x], as [image, y, x]."""
    return images.reshape(-1, *images.shape[-2:])


@kernel
def _filter_stack(images: np.ndarray, linear: Filter, out: np.ndarray) -> None:
    scratch = scratch_for(linear)
    for index in range(len(images)):
        filter_image(images[index], linear, scratch, out[index])


@kernel
def scratch_for(linear: Filter) -> np.ndarray:
    """Return room for an image between the filter's two passes."""
    return np.empty((len(linear.vertical), len(linear.horizontal)), np.float32)


@kernel
def filter_image(image: np.ndarray, linear: Filter, scratch: np.ndarray, out: np.ndarray) -> None:
    """Filter one image, for use inside other kernels. `out` may be `image`."""
    vertical, vertical_tiles, horizontal, horizontal_tiles = linear
    width = image.shape[1]
    for tile in range(len(vertical_tiles)):
        row, first, stop = vertical_tiles[tile, 0], vertical_tiles[tile, 1], vertical_tiles[tile, 2]
        column = 0
        while column < width:
            if width < 16:
                _DOWN_1(vertical, image, scratch, row, column, first, stop)
                column += 1
            elif width - column >= 24 and width - column != 32:
                _DOWN_24(vertical, image, scratch, row, column, first, stop)
                column += 24
            else:
                _DOWN_16(vertical, image, scratch, row, min(column, width - 16), first, stop)
                column += 16
    for row in range(0, len(scratch), 8):
        for tile in range(len(horizontal_tiles)):
            column, first, stop = (
                horizontal_tiles[tile, 0],
                horizontal_tiles[tile, 1],
                horizontal_tiles[tile, 2],
            )
            if out.shape[1] >= _LANES:
                _ACROSS_8(scratch, horizontal, out, row, column, first, stop)
            else:
                _ACROSS_1(scratch, horizontal, out, row, column, first, stop)
