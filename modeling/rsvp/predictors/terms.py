"""The default predictor's candidate terms, made from the surprise around the target.

A measure is a weighted sum of frames (such as flankers minus target) in one statistic of one feature. A term is
a standardised measure, a nonlinear transform or soft threshold of one, or the product of two. Each term has a
prior weight, which is highest for what the 2009 paper found to matter.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, product

import numpy as np

from ..masking import FEATURES

REACH = 5  # frames on either side of the target: the paper's 250 ms
WINDOW_STATISTICS = ("mean", "std", "max", "offset_cells")

_LIMIT_Z = 4  # z scores are clipped here, so that the model does not extrapolate
_STRONGER_FLANKER = "stronger flanker minus target"
# Each comparison's prior weight, and the weight of each frame in it, counted from the target.
_COMPARISONS: dict[str, tuple[float, dict[int, float]]] = {
    "masking": (0.36, {-1: 0.5, 0: -1, 1: 0.5}),
    "target": (0.14, {0: 1}),
    "flankers": (0.08, {-1: 0.5, 1: 0.5}),
    "frame -1": (0.06, {-1: 1}),
    "frame +1": (0.06, {1: 1}),
    "frame -1 minus target": (0.04, {-1: 1, 0: -1}),
    "frame +1 minus target": (0.04, {0: -1, 1: 1}),
    **{f"frame {lag:+}": (0.015, {lag: 1}) for lag in (-5, -4, -3, -2, 2, 3, 4, 5)},
    **{
        f"frames {first:+} to {last:+}": (
            0.012,
            dict.fromkeys(range(first, last + 1), 1 / (last - first + 1)),
        )
        for first, last in ((-5, -4), (-4, -3), (-3, -2), (-2, -1), (-5, -2), (1, 2), (2, 5))
    },
    _STRONGER_FLANKER: (0.08, {-1: 0.5, 0: -1, 1: 0.5}),  # `measures` adds half the flankers' difference
}
_FRAME_WEIGHTS = np.array(
    [[frames.get(lag, 0) for lag in range(-REACH, REACH + 1)] for _, frames in _COMPARISONS.values()],
    np.float32,
)
_FEATURE_PRIORS = {name: 0.3 if name == "combined" else 0.1 for name in FEATURES}
_STATISTIC_PRIORS = {"mean": 0.55, "std": 0.2, "max": 0.125, "offset_cells": 0.125}
_NONLINEAR_COMPARISONS = ("masking", "target", "flankers", _STRONGER_FLANKER)
_TRANSFORMS = {
    "above average": lambda z: 1.7 * np.maximum(z, 0),  # the factors bring each standard deviation near 1
    "below average": lambda z: 1.7 * np.minimum(z, 0),
    "squared": lambda z: 0.7 * z * z,
    "either way": lambda z: 1.7 * np.abs(z),
    "saturating": lambda z: 1.6 * np.tanh(z),
}
_THRESHOLDS = {
    f"step at {edge:+g} SD": lambda z, edge=edge: np.tanh(4 * (z - edge)) for edge in np.arange(-1, 1.1, 0.25)
}
_SHAPES = _TRANSFORMS | _THRESHOLDS
_TRANSFORM_PRIOR, _THRESHOLD_PRIOR = 0.1, 0.02  # as fractions of the linear term's prior
_PRODUCT_PRIOR = 0.002

Measure = tuple[str, str, str]  # comparison, feature, statistic
MEASURES: tuple[Measure, ...] = tuple(product(_COMPARISONS, FEATURES, WINDOW_STATISTICS))


@dataclass(frozen=True)
class Term:
    """One measure, linear ("straight") or transformed as `shape` says, or the product of two measures."""

    measures: tuple[Measure, ...]
    shape: str = "straight"

    @property
    def name(self) -> str:
        """How the term is shown to people, and stored."""
        text = " x ".join(f"{what} ({feature} {statistic})" for what, feature, statistic in self.measures)
        return f"{text}, {self.shape}" if self.shape in _SHAPES else text

    @property
    def lags(self) -> set[int]:
        """The frames that it needs, counted from the target. `offset_cells` also needs the frame before."""
        return {
            max(lag - back, -REACH)
            for comparison, _, statistic in self.measures
            for lag in _COMPARISONS[comparison][1]
            for back in range(2 if statistic == "offset_cells" else 1)
        }


@cache
def term_priors() -> dict[Term, float]:
    """Return every term, with prior weights that add up to 1."""
    priors = {}
    for measure in MEASURES:
        comparison, feature, statistic = measure
        prior = _COMPARISONS[comparison][0] * _FEATURE_PRIORS[feature] * _STATISTIC_PRIORS[statistic]
        priors[Term((measure,))] = prior
        if comparison in _NONLINEAR_COMPARISONS and statistic in ("mean", "std"):
            priors |= {Term((measure,), shape): _TRANSFORM_PRIOR * prior for shape in _TRANSFORMS}
        if comparison in _NONLINEAR_COMPARISONS and statistic == "mean":
            priors |= {Term((measure,), shape): _THRESHOLD_PRIOR * prior for shape in _THRESHOLDS}
    pairs = list(combinations([("masking", feature, "mean") for feature in FEATURES], 2))
    pairs += [(("frame -1", feature, "mean"), ("frame +1", feature, "mean")) for feature in FEATURES]
    pairs += [(("masking", feature, "mean"), ("target", feature, "std")) for feature in FEATURES]
    pairs += [(("masking", feature, "mean"), ("target", feature, "offset_cells")) for feature in FEATURES]
    priors |= {Term(pair, "product"): _PRODUCT_PRIOR for pair in pairs}
    total = math.fsum(priors.values())
    return {term: prior / total for term, prior in priors.items()}


def ridge_blocks(terms: Sequence[Term]) -> list[np.ndarray]:
    """Return the indices of the two groups of linear terms that may all matter a little.

    One is the target, its flankers and their masking; the other is every single frame.
    """
    linear = [(index, *term.measures[0]) for index, term in enumerate(terms) if term.shape == "straight"]
    usable = [(index, name) for index, name, _, statistic in linear if statistic in ("mean", "std")]
    near_target = ["frame -1", "target", "frame +1", "masking"]
    single_frames = [name for name, (_, weights) in _COMPARISONS.items() if len(weights) == 1]
    return [
        np.array([index for index, name in usable if name in names]) for names in (near_target, single_frames)
    ]


def measures(windows: np.ndarray) -> np.ndarray:
    """Turn windows, [..., frame around the target, feature, statistic], into [..., one of `MEASURES`]."""
    frames = windows.reshape(*windows.shape[:-2], -1).astype(np.float32)
    compared = _FRAME_WEIGHTS @ frames
    # The last comparison takes the stronger flanker, which is the flankers' mean plus half their difference.
    compared[..., -1, :] += np.abs(frames[..., REACH - 1, :] - frames[..., REACH + 1, :]) / 2
    return compared.reshape(*compared.shape[:-2], -1)


@dataclass(frozen=True)
class Scaling:
    """Z scores by the training data's mean and standard deviation. A column that was constant there gives 0."""

    mean: np.ndarray
    inverse_spread: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> "Scaling":
        """Measure the columns of `values`."""
        mean, spread = values.mean(axis=0, dtype=float), values.std(axis=0, dtype=float)
        inverse = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-6 * np.abs(mean) + 1e-20)
        return cls(mean.astype(np.float32), inverse.astype(np.float32))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.clip((values - self.mean) * self.inverse_spread, -_LIMIT_Z, _LIMIT_Z)


class TermValues:
    """Computes the values of some terms from standardised measures. Terms of one shape are computed together."""

    def __init__(self, terms: Sequence[Term]) -> None:
        index = {measure: place for place, measure in enumerate(MEASURES)}
        self._count = len(terms)
        self._shapes = []
        for shape in sorted({term.shape for term in terms}):
            places = [place for place, term in enumerate(terms) if term.shape == shape]
            inputs = np.array([[index[measure] for measure in terms[place].measures] for place in places])
            self._shapes.append((shape, np.array(places), inputs.T))

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        """Turn [..., measure] into [term, ...], with the other axes reversed too."""
        scores = np.ascontiguousarray(scores.T)
        values = np.empty((self._count, *scores.shape[1:]), np.float32)
        for shape, places, inputs in self._shapes:
            joint = scores[inputs[0]] * scores[inputs[1]] if shape == "product" else scores[inputs[0]]
            values[places] = _SHAPES[shape](joint) if shape in _SHAPES else joint
        return np.clip(values, -1.5 * _LIMIT_Z, 1.5 * _LIMIT_Z, out=values)
