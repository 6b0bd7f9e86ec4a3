"""What the default predictor may use: named terms made from the surprise around the target.

A measure compares frames, in one statistic of one feature. A term is a shape of a standardised measure, or
the product of two. Each has a prior weight, highest for what the 2009 paper found to matter.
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

_LIMIT_Z = 4  # nothing is known of values further out than this
_STRONGER = "stronger flanker minus target"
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
    _STRONGER: (0.08, {-1: 0.5, 0: -1, 1: 0.5}),  # plus half the flankers' difference
}
_FRAME_WEIGHTS = np.array(
    [[frames.get(lag, 0) for lag in range(-REACH, REACH + 1)] for _, frames in _COMPARISONS.values()],
    np.float32,
)
_FEATURE_PRIORS = {name: 0.3 if name == "combined" else 0.1 for name in FEATURES}
_STATISTIC_PRIORS = {"mean": 0.55, "std": 0.2, "max": 0.125, "offset_cells": 0.125}
_BENT_COMPARISONS = ("masking", "target", "flankers", _STRONGER)
_BENDS = {
    "above average": lambda z: 1.7 * np.maximum(z, 0),  # the factors give each shape a spread near 1
    "below average": lambda z: 1.7 * np.minimum(z, 0),
    "squared": lambda z: 0.7 * z * z,
    "either way": lambda z: 1.7 * np.abs(z),
    "saturating": lambda z: 1.6 * np.tanh(z),
}
_STEPS = {
    f"step at {edge:+g} SD": lambda z, edge=edge: np.tanh(4 * (z - edge)) for edge in np.arange(-1, 1.1, 0.25)
}
_SHAPES = _BENDS | _STEPS
_BEND_PRIOR, _STEP_PRIOR = 0.1, 0.02  # as shares of the straight term's
_PRODUCT_PRIOR = 0.002

Measure = tuple[str, str, str]  # comparison, feature, statistic
MEASURES: tuple[Measure, ...] = tuple(product(_COMPARISONS, FEATURES, WINDOW_STATISTICS))


@dataclass(frozen=True)
class Term:
    """A shape of one measure, or the product of two."""

    measures: tuple[Measure, ...]
    shape: str = "straight"

    @property
    def name(self) -> str:
        """How the term is shown to people, and stored."""
        text = " x ".join(f"{what} ({feature} {statistic})" for what, feature, statistic in self.measures)
        return f"{text}, {self.shape}" if self.shape in _SHAPES else text

    @property
    def lags(self) -> set[int]:
        """The frames that it needs, counted from the target. An offset needs the frame before, too."""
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
        if comparison in _BENT_COMPARISONS and statistic in ("mean", "std"):
            priors |= {Term((measure,), shape): _BEND_PRIOR * prior for shape in _BENDS}
        if comparison in _BENT_COMPARISONS and statistic == "mean":
            priors |= {Term((measure,), shape): _STEP_PRIOR * prior for shape in _STEPS}
    pairs = list(combinations([("masking", feature, "mean") for feature in FEATURES], 2))
    pairs += [(("frame -1", feature, "mean"), ("frame +1", feature, "mean")) for feature in FEATURES]
    pairs += [(("masking", feature, "mean"), ("target", feature, "std")) for feature in FEATURES]
    pairs += [(("masking", feature, "mean"), ("target", feature, "offset_cells")) for feature in FEATURES]
    priors |= {Term(pair, "product"): _PRODUCT_PRIOR for pair in pairs}
    total = math.fsum(priors.values())
    return {term: prior / total for term, prior in priors.items()}


def dense_groups(terms: Sequence[Term]) -> list[np.ndarray]:
    """Return the groups of terms that may all matter a little: those near the target, and every single frame."""
    straight = [(index, *term.measures[0]) for index, term in enumerate(terms) if term.shape == "straight"]
    frames = [name for name, (_, weights) in _COMPARISONS.items() if len(weights) == 1]
    return [
        np.array(
            [
                index
                for index, name, _, statistic in straight
                if name in names and statistic in ("mean", "std")
            ]
        )
        for names in (("frame -1", "target", "frame +1", "masking"), frames)
    ]


def measures(windows: np.ndarray) -> np.ndarray:
    """Turn windows, [..., frame around the target, feature, statistic], into [..., one of `MEASURES`]."""
    frames = windows.reshape(*windows.shape[:-2], -1).astype(np.float32)
    compared = _FRAME_WEIGHTS @ frames
    compared[..., -1, :] += np.abs(frames[..., REACH - 1, :] - frames[..., REACH + 1, :]) / 2
    return compared.reshape(*compared.shape[:-2], -1)


@dataclass(frozen=True)
class Scaling:
    """Standard scores by the training data's mean and spread. What did not vary there is always 0."""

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
    """Computes some terms from standardised measures, a shape at a time."""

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
