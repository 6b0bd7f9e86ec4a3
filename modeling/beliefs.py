"""Bayesian surprise in Gamma beliefs about each cell of a feature map, at several time scales.

A belief's rate parameter starts at its fixed point and never moves, so only its mean has to be stored. Each
stage (time scale) is then an exponential moving average of the stage before. Averaging over a neighbourhood is
linear too, so it is done once, on the input, and the result passes through the same cascade of stages.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from .features.compiled import inlined, kernel

BACKGROUND = 5  # added to every feature value, to keep the Gamma shapes large enough for Stirling's series

_STAGES_IN_A_PRODUCT = 6  # the product of more can overflow float32
_BITS_PER_NAT = f32(1 / math.log(2))
_SQRT_HALF_BITS = int(f32(math.sqrt(0.5)).view(np.int32))
_LOG_SERIES = tuple(
    np.polynomial.Chebyshev.interpolate(lambda f: (np.log1p(f) - f) / f**2, 5, [0.5**0.5 - 1, 2**0.5 - 1])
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
    c0, c1, c2, c3, c4, c5 = _LOG_SERIES
    square = f * f
    series = (c0 + c1 * f) + square * ((c2 + c3 * f) + square * (c4 + c5 * f))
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

    `kept` is the prior's rate divided by the posterior's. With Stirling's series the divergence can be written in
    terms of the ratio of the two means. That needs only one logarithm, and no large terms cancel in float32.
    """
    inverse = f32(1) / shape
    ratio = kept + (kept * value) * inverse
    new_share = value / (shape + value)
    series = inverse * (f32(1 / 12) - f32(1 / 180) * (inverse * inverse))
    rest = shape * (ratio - f32(1)) + (new_share * (new_share * series - f32(0.5)) - f32(0.5) * log_kept)
    return rest - (shape - f32(0.5)) * _log(ratio)


def settled_beliefs(maps: int, stages: int, cells: int) -> np.ndarray:
    """Return beliefs that have only ever seen blank maps: [map, stage, 2 x cells].

    The last axis holds the mean of each cell, and then that of each cell's neighbourhood.
    """
    return np.full((maps, stages, 2 * cells), BACKGROUND, f32)


@kernel
def observe(
    before: np.ndarray,
    inputs: np.ndarray,
    order: np.ndarray,
    is_scored: np.ndarray,
    learning: Learning,
    idle_leaf: int,
    surprise: np.ndarray,
    keep: bool,
) -> None:
    """Show frames to the beliefs, and add up the surprise of some of them, leaf by leaf.

    Parameters
    ----------
    before
        The beliefs, as from `settled_beliefs`. With `keep` they are updated; else they stay as they are.
    inputs
        [picture, own or neighbourhood mean, map, cell], with the background added.
    order, is_scored
        The picture to show in each frame, and whether its surprise is wanted. Other frames cost little.
    idle_leaf
        A leaf that skips the first frame, or -1 for none. Flicker does, since it needs a frame before.
    surprise
        Zeros, [frame, leaf, cell], for the frames that are scored.
    """
    maps, stages, both = before.shape
    rows, uptake = np.cumsum(is_scored) - 1, f32(1) - learning.forgetting
    beliefs = np.empty((stages, both), f32)
    rising = np.empty(both, f32)  # the input of each stage in turn
    scratch, cells = np.zeros((3, both // 2), f32), np.uint64(both // 2)
    # Plain indexing throughout: at these sizes, making a view costs as much as the loop over it.
    for which in range(maps):
        leaf = which * surprise.shape[1] // maps
        for stage in range(stages):
            for cell in range(both):
                beliefs[stage, cell] = before[which, stage, cell]
        for frame in range(1 if leaf == idle_leaf else 0, len(order)):
            picture, scored = order[frame], is_scored[frame]
            for cell in range(cells):
                rising[cell] = inputs[picture, 0, which, cell]
                rising[cells + cell] = inputs[picture, 1, which, cell]
            for stage in range(stages):
                if scored:
                    _multiply_by_surprise(rising, beliefs, stage, learning, scratch)
                for cell in range(both):
                    mean = beliefs[stage, cell]
                    beliefs[stage, cell] = rising[cell] = mean + uptake * (rising[cell] - mean)
            if scored:
                _add_root(scratch, 3 * stages, surprise[rows[frame], leaf])
        for stage in range(stages if keep else 0):
            for cell in range(both):
                before[which, stage, cell] = beliefs[stage, cell]


@inlined
def _multiply_by_surprise(
    rising: np.ndarray, beliefs: np.ndarray, stage: int, learning: Learning, scratch: np.ndarray
) -> None:
    """Multiply the running product, in `scratch[0]`, by one stage's weighted sum of surprise, in bits.

    With many stages, the logarithm of the product of the first ones is put aside in `scratch[2]`.
    """
    cells = np.uint64(scratch.shape[1])
    if stage == _STAGES_IN_A_PRODUCT:
        for cell in range(cells):
            scratch[2, cell], scratch[0, cell] = _log(max(scratch[0, cell], f32(1e-37))), f32(1)
    forgetting, spatial_forgetting, temporal_weight, spatial_weight = learning

    rate, log_kept = forgetting / (f32(1) - forgetting), _log(forgetting)
    for cell in range(cells):
        nats = gamma_surprise(rate * beliefs[stage, cell], rising[cell], forgetting, log_kept)
        scratch[1, cell] = (temporal_weight * _BITS_PER_NAT) * nats

    rate = spatial_forgetting / (f32(1) - forgetting)
    kept = rate / (rate + f32(1))
    log_kept = _log(kept)
    for cell in range(cells):
        nats = gamma_surprise(rate * rising[cells + cell], rising[cell], kept, log_kept)
        bits = scratch[1, cell] + (spatial_weight * _BITS_PER_NAT) * nats
        scratch[0, cell] = bits * scratch[0, cell] if stage else bits


@inlined
def _add_root(scratch: np.ndarray, degree: int, total: np.ndarray) -> None:
    """Add a root of the running product to `total`."""
    for cell in range(len(total)):
        scratch[1, cell] = (_log(max(scratch[0, cell], f32(1e-37))) + scratch[2, cell]) * f32(1 / degree)
    for cell in range(len(total)):
        total[cell] += _exp(scratch[1, cell])
