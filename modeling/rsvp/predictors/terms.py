"""The default predictor's candidate terms, made from what surrounds the target.

A measure is a weighted sum of frames (such as flankers minus target) in one statistic of one feature's surprise,
or else one input of one neighbour. A term is a standardised measure, a nonlinear transform or soft threshold of one,
or the product of two. Predictors store terms by name and measures in this order, so add to both, but change neither.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from ..masking import FEATURES
from .neighbours import NEIGHBOUR_INPUTS, NEIGHBOUR_LAGS

REACH = 5  # frames on either side of the target: the paper's 250 ms
WINDOW_STATISTICS = ("mean", "std", "max", "offset_cells")

_LIMIT_Z = 4  # z scores are clipped here, so that the model does not extrapolate
_STRONGER_FLANKER = "stronger flanker minus target"
# The weight of each frame in a comparison, counted from the target.
_COMPARISONS: dict[str, dict[int, float]] = {
    "masking": {-1: 0.5, 0: -1, 1: 0.5},
    "target": {0: 1},
    "flankers": {-1: 0.5, 1: 0.5},
    "frame -1": {-1: 1},
    "frame +1": {1: 1},
    "frame -1 minus target": {-1: 1, 0: -1},
    "frame +1 minus target": {0: -1, 1: 1},
    **{f"frame {lag:+}": {lag: 1} for lag in (-5, -4, -3, -2, 2, 3, 4, 5)},
    **{
        f"frames {first:+} to {last:+}": dict.fromkeys(range(first, last + 1), 1 / (last - first + 1))
        for first, last in ((-5, -4), (-4, -3), (-3, -2), (-2, -1), (-5, -2), (1, 2), (2, 5))
    },
    _STRONGER_FLANKER: {-1: 0.5, 0: -1, 1: 0.5},  # `measures` adds half the flankers' difference
}
_FRAME_WEIGHTS = np.array(
    [[frames.get(lag, 0) for lag in range(-REACH, REACH + 1)] for frames in _COMPARISONS.values()], np.float32
)
_NONLINEAR_COMPARISONS = ("masking", "target", "flankers", _STRONGER_FLANKER)
_TRANSFORMS = {
    "above average": lambda z: 1.7 * np.maximum(z, 0),  # the factors bring each standard deviation near 1
    "below average": lambda z: 1.7 * np.minimum(z, 0),
    "squared": lambda z: 0.7 * z * z,
    "either way": lambda z: 1.7 * np.abs(z),
    "saturating": lambda z: 1.6 * np.tanh(z),
}
_THRESHOLDS = {
    f"step at {edge:+g} SD": lambda z, edge=edge: np.tanh(4 * (z - edge))
    for edge in np.arange(-1, 1.1, 0.25).tolist()
}
_SHAPES = _TRANSFORMS | _THRESHOLDS

Measure = tuple[str, str, str]  # comparison, feature, statistic; or else frame, "picture's", input
SURPRISE_MEASURES: tuple[Measure, ...] = tuple(product(_COMPARISONS, FEATURES, WINDOW_STATISTICS))
NEIGHBOUR_MEASURES: tuple[Measure, ...] = tuple(
    (f"frame {lag:+}", "picture's", name) for lag in NEIGHBOUR_LAGS for name in NEIGHBOUR_INPUTS
)
MEASURES: list[Measure] = [*SURPRISE_MEASURES, *NEIGHBOUR_MEASURES]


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
            for lag in _COMPARISONS[comparison]
            for back in range(2 if statistic == "offset_cells" else 1)
        }


def _surprise_terms() -> list[Term]:
    terms = []
    for measure in SURPRISE_MEASURES:
        comparison, _, statistic = measure
        shapes = (
            {"mean": _SHAPES, "std": _TRANSFORMS}.get(statistic, ())
            if comparison in _NONLINEAR_COMPARISONS
            else ()
        )
        terms += [Term((measure,), shape) for shape in ("straight", *shapes)]
    pairs = list(combinations([("masking", feature, "mean") for feature in FEATURES], 2))
    for feature in FEATURES:
        pairs.append((("frame -1", feature, "mean"), ("frame +1", feature, "mean")))
        pairs += [
            (("masking", feature, "mean"), ("target", feature, each)) for each in ("std", "offset_cells")
        ]
    return terms + [Term(pair, "product") for pair in pairs]


PAPER_TERM = Term((("masking", "combined", "mean"),))
NEIGHBOUR_TERMS = tuple(
    Term((measure,), shape) for measure in NEIGHBOUR_MEASURES for shape in ("straight", "squared")
)
# The mean surprise of each single frame, in each feature.
FRAME_TERMS = tuple(
    Term((measure,))
    for measure in SURPRISE_MEASURES
    if len(_COMPARISONS[measure[0]]) == 1 and measure[2] == "mean"
)
TERMS = (*NEIGHBOUR_TERMS, *_surprise_terms())


def measures(windows: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Return [..., one of `MEASURES`], given [..., frame, feature, statistic] and [..., neighbour, input]."""
    frames = windows.reshape(*windows.shape[:-2], -1).astype(np.float32)
    compared = _FRAME_WEIGHTS @ frames
    # The last comparison takes the stronger flanker, which is the flankers' mean plus half their difference.
    compared[..., -1, :] += np.abs(frames[..., REACH - 1, :] - frames[..., REACH + 1, :]) / 2
    return np.concatenate([each.reshape(*each.shape[:-2], -1) for each in (compared, neighbours)], axis=-1)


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
        index: dict[Measure, int] = {measure: place for place, measure in enumerate(MEASURES)}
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
