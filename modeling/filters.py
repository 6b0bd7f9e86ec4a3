"""Separable linear filters, each a pair of band matrices: `filtered = rows @ image @ columns.T`.

Blurring with the toolkit's edge rule, halving and fading are all matrices along one axis, so any chain of
them is multiplied out once per picture size and then costs one pass.
"""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np

from .compiled import TILE, kernel, tile_product

BINOMIAL_5 = np.array([1, 4, 6, 4, 1]) / 16
BINOMIAL_9 = np.array([1, 8, 28, 56, 70, 56, 28, 8, 1]) / 256

Shape = tuple[int, int]


def band_matrix(length: int, taps: np.ndarray) -> np.ndarray:
    """Return the matrix that applies symmetric `taps`, dropping those that fall outside."""
    offsets = np.abs(np.subtract.outer(np.arange(length), np.arange(length)))
    return np.pad(taps[len(taps) // 2 :], (0, length))[offsets]


def blur_matrix(length: int, taps: np.ndarray) -> np.ndarray:
    """Return a blur with the edge rule: the taps that remain are scaled up to the sum of all."""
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
    """A filter laid out for the kernel. The spans give, tile by tile, where the weights are not zero."""

    vertical: np.ndarray
    vertical_spans: np.ndarray
    horizontal: np.ndarray  # transposed, and padded to whole tiles
    horizontal_spans: np.ndarray
    width: int


def from_matrices(vertical: np.ndarray, horizontal: np.ndarray) -> Filter:
    """Return the filter with these [output, input] matrices along y and x."""
    padded = np.pad(horizontal, ((0, -len(horizontal) % TILE), (0, 0)))
    return Filter(
        np.ascontiguousarray(vertical, np.float32),
        _spans(vertical),
        np.ascontiguousarray(padded.T, np.float32),
        _spans(horizontal),
        len(horizontal),
    )


def separable(shape: Shape, matrix: Callable[[int], np.ndarray]) -> Filter:
    """Return the filter that applies `matrix(length)` along both axes of an image of this shape."""
    return from_matrices(matrix(shape[0]), matrix(shape[1]))


def _spans(matrix: np.ndarray) -> np.ndarray:
    used = np.logical_or.reduceat(matrix != 0, np.arange(0, len(matrix), TILE))
    return np.stack([used.argmax(axis=1), used.shape[1] - used[:, ::-1].argmax(axis=1)], axis=1)


def filtered(images: np.ndarray, linear: Filter, out: np.ndarray | None = None) -> np.ndarray:
    """Filter contiguous float32 images, [..., y, x], into `out` or a new array."""
    if out is None:
        out = np.empty((*images.shape[:-2], len(linear.vertical), linear.width), np.float32)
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
    return np.empty((linear.vertical.shape[1], linear.horizontal.shape[1]), np.float32)


@kernel
def filter_image(image: np.ndarray, linear: Filter, scratch: np.ndarray, out: np.ndarray) -> None:
    """Filter one image, for use inside other kernels. `out` may be `image`."""
    vertical, vertical_spans, horizontal, horizontal_spans, width = linear
    for row in range(0, len(image), TILE):
        for tile in range(len(horizontal_spans)):
            first, stop = horizontal_spans[tile, 0], horizontal_spans[tile, 1]
            tile_product(image, horizontal, scratch, row, tile * TILE, first, stop)
    for tile in range(len(vertical_spans)):
        first, stop = vertical_spans[tile, 0], vertical_spans[tile, 1]
        for column in range(0, width, TILE):
            tile_product(vertical, scratch, out, tile * TILE, column, first, stop)
