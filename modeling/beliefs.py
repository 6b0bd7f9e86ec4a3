"""Bayesian surprise in Gamma beliefs about each cell of a feature map, at several time scales.

A belief's rate starts at its fixed point and never moves, so a belief is just its mean, and each stage is an
exponential average of the stage before. The neighbourhood mean is linear too: at every stage it is the same
cascade, run on the neighbourhood mean of the input.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from .compiled import inlined, kernel

BACKGROUND = 5  # added to every feature value, which keeps every shape large enough for Stirling's series

_SQRT_HALF_BITS = int(f32(math.sqrt(0.5)).view(np.int32))
_LOG_SERIES = tuple(
    np.polynomial.Chebyshev.interpolate(lambda f: (np.log1p(f) - f) / f**2, 6, [0.5**0.5 - 1, 2**0.5 - 1])
    .convert(kind=np.polynomial.Polynomial)
    .coef.astype(f32)
)


class Learning(NamedTuple):
    """The constants of the model, as the kernel takes them."""

    forgetting: f32
    spatial_forgetting: f32
    temporal_weight: f32
    spatial_weight: f32


@inlined
def _log(value: f32) -> f32:
    """Return the natural logarithm, in arithmetic that vectorises; the C library's does not."""
    bits = f32(value).view(np.int32)
    exponent = np.int32(np.int32(bits - _SQRT_HALF_BITS) >> 23)
    f = np.int32(bits - (exponent << 23)).view(f32) - f32(1)
    c0, c1, c2, c3, c4, c5, c6 = _LOG_SERIES
    square = f * f
    series = (c0 + c1 * f) + square * ((c2 + c3 * f) + square * (c4 + c5 * f + c6 * square))
    return f + square * series + f32(exponent) * f32(math.log(2))


@inlined
def _exp(value: f32) -> f32:
    """Return the exponential of a value between about -8 and 8."""
    x = value * f32(1 / 16)
    y = x * (
        f32(1)
        + x * (f32(1 / 2) + x * (f32(1 / 6) + x * (f32(1 / 24) + x * (f32(1 / 120) + x * f32(1 / 720)))))
    )
    for _ in range(4):
        y *= y + f32(2)  # squares 1 + y
    return y + f32(1)


@inlined
def gamma_surprise(shape: f32, value: f32, kept: f32, log_kept: f32) -> f32:
    """Return KL(posterior || prior), in nats, when `value` updates a Gamma prior of this `shape` (2 or more).

    `kept` is the prior's rate over the posterior's. With Stirling's series the terms gather around the ratio
    of the two means, so that one logarithm suffices and nothing large cancels in float32.
    """
    posterior = shape + value
    inverse = f32(1) / (shape * posterior)
    inverse_shape = posterior * inverse
    ratio = kept * posterior * inverse_shape
    new_share = value * shape * inverse
    log_ratio = _log(ratio)
    series = f32(1 / 12) - inverse_shape * inverse_shape * (
        f32(1 / 60) - new_share * (f32(1 / 45) - new_share * f32(1 / 120))
    )
    return (
        shape * ((ratio - f32(1)) - log_ratio)
        + f32(0.5) * (log_ratio - log_kept - new_share)
        + new_share * new_share * inverse_shape * series
    )


def settled_beliefs(maps: int, stages: int, cells: int) -> np.ndarray:
    """Return beliefs that have only ever seen blank maps: [map, stage, own or neighbourhood mean, cell]."""
    return np.full((maps, stages, 2, cells), BACKGROUND, f32)


@kernel
def observe(
    before: np.ndarray,
    inputs: np.ndarray,
    order: np.ndarray,
    learning: Learning,
    idle_leaf: int,
    surprise: np.ndarray,
    keep: bool,
) -> None:
    """Show frames to the beliefs, and add up the surprise of the last frames, leaf by leaf.

    Parameters
    ----------
    before
        The beliefs, as from `settled_beliefs`. With `keep` they are updated; else they stay as they are.
    inputs
        [picture, own or neighbourhood mean, map, cell], with the background added.
    order
        The pictures to show.
    idle_leaf
        A leaf that has no output for the first frame, or -1.
    surprise
        Zeros, [frame, leaf, cell], for as many of the last frames as wanted. Earlier frames cost little.
    """
    maps, stages, _, cells = before.shape
    first_scored = len(order) - len(surprise)
    beliefs, products = np.empty((stages + 1, 2, cells), f32), np.empty(cells, f32)
    for which in range(maps):
        leaf = which * surprise.shape[1] // maps
        _copy(before[which].ravel(), beliefs[1:].ravel())
        for frame in range(1 if leaf == idle_leaf else 0, len(order)):
            _copy(inputs[order[frame], 0, which], beliefs[0, 0])
            _copy(inputs[order[frame], 1, which], beliefs[0, 1])
            if frame >= first_scored:
                products[:] = 1
            for stage in range(stages):
                if frame >= first_scored:
                    _multiply_by_surprise(
                        beliefs[stage, 0], beliefs[stage, 1], beliefs[stage + 1, 0], learning, products
                    )
                _follow(beliefs[stage].ravel(), beliefs[stage + 1].ravel(), f32(1) - learning.forgetting)
            if frame >= first_scored:
                _add_root(products, f32(1 / (3 * stages)), surprise[frame - first_scored, leaf])
        if keep:
            _copy(beliefs[1:].ravel(), before[which].ravel())


@inlined
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for index in range(len(source)):  # Numba's slice assignment is several times slower
        target[index] = source[index]


@inlined
def _follow(values: np.ndarray, means: np.ndarray, rate: f32) -> None:
    for index in range(len(values)):
        means[index] += rate * (values[index] - means[index])


@kernel
def _multiply_by_surprise(
    values: np.ndarray, around: np.ndarray, means: np.ndarray, learning: Learning, products: np.ndarray
) -> None:
    """Multiply `products` by one stage's weighted sum of temporal and spatial surprise, in bits."""
    temporal_rate = learning.forgetting / (f32(1) - learning.forgetting)
    spatial_rate = learning.spatial_forgetting / (f32(1) - learning.forgetting)
    temporal_kept, spatial_kept = learning.forgetting, spatial_rate / (spatial_rate + f32(1))
    temporal_log, spatial_log = _log(temporal_kept), _log(spatial_kept)
    temporal_weight = learning.temporal_weight * f32(1 / math.log(2))
    spatial_weight = learning.spatial_weight * f32(1 / math.log(2))
    for cell in range(len(values)):
        temporal = gamma_surprise(temporal_rate * means[cell], values[cell], temporal_kept, temporal_log)
        spatial = gamma_surprise(spatial_rate * around[cell], values[cell], spatial_kept, spatial_log)
        products[cell] *= temporal_weight * temporal + spatial_weight * spatial


@inlined
def _add_root(products: np.ndarray, exponent: f32, total: np.ndarray) -> None:
    for cell in range(len(products)):
        total[cell] += _exp(exponent * _log(max(products[cell], f32(1e-37))))
