"""The default predictor: the log odds of a hit are an effect of the pictures plus an effect of their order.

A term's mean over shuffles is credited to the pictures, and its difference from that mean to the order. Where
the order was drawn at random, that difference is randomised too, so no property of the pictures can confound
it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from .binomial import hit_rate, hit_rate_log_odds, steepening
from .inputs import Inputs
from .scores import SUREST
from .terms import Scaling, Term, TermValues, measures

_Z_95 = 1.96


@dataclass(frozen=True)
class HitRateModel:
    """The fitted weights, and the uncertainty of their predictions.

    Attributes
    ----------
    picture_weights, order_weights
        For each of `terms`, the weight of its mean over shuffles, and of its difference from that mean.
    order_limit
        How far order moved the log odds in the training data. Reordering does not extrapolate beyond this.
    order_error
        The standard error of the effect of order, as a fraction of that effect.
    spread
        The standard deviation, in log odds, of the families' offsets from their held-out predictions.
    offsets
        The posterior mean and variance of that offset, for each family in the training data.
    """

    intercept: float
    terms: tuple[Term, ...]
    measure_scaling: Scaling
    picture_weights: np.ndarray
    order_weights: np.ndarray
    property_scaling: Scaling
    property_weights: np.ndarray
    order_limit: float = 0
    order_error: float = 0
    spread: float = 0
    offsets: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    @cached_property
    def _term_values(self) -> TermValues:
        return TermValues(self.terms)

    @property
    def lags(self) -> tuple[int, int]:
        """The first and last frame, counted from the target, that `order_score` depends on."""
        used = [term.lags for term, weight in zip(self.terms, self.order_weights, strict=True) if weight]
        lags = {0}.union(*used)
        return min(lags), max(lags)

    def order_score(self, windows: np.ndarray) -> np.ndarray:
        """Return what order adds to the log odds, up to a constant for each family."""
        return self._weighted(self.order_weights, windows)

    def _weighted(self, weights: np.ndarray, windows: np.ndarray) -> np.ndarray:
        return self._term_values(self.measure_scaling(measures(windows))).T @ weights

    def parts(self, inputs: Inputs) -> tuple[np.ndarray, np.ndarray]:
        """Return the log odds that the pictures give in an average order, and what this order adds."""
        pictures = self.intercept + self._weighted(self.picture_weights, inputs.shuffled).mean(axis=1)
        pictures += self.property_scaling(inputs.properties) @ self.property_weights
        return pictures, self.order_score(inputs.windows) - self.order_score(inputs.shuffled).mean(axis=1)

    def predict(self, inputs: Inputs) -> dict[str, np.ndarray]:
        """Return `hit_rate`, its 95% interval, and `hit_rate_any_order`, the rate for an average order."""
        pictures, order = self.parts(inputs)
        offset, variance = self._offsets(inputs)
        scale = steepening(self.spread**2)
        conditional = scale * (pictures + order) + offset
        marginal = conditional / steepening(variance)
        margin = _Z_95 * np.sqrt(variance + (scale * order * self.order_error) ** 2)
        return {
            "hit_rate": hit_rate(marginal),
            "hit_rate_low": hit_rate(np.minimum(conditional - margin, marginal)) - SUREST,
            "hit_rate_high": hit_rate(np.maximum(conditional + margin, marginal)) + SUREST,
            "hit_rate_any_order": hit_rate((conditional - scale * order) / steepening(variance)),
        }

    def order_needed(self, inputs: Inputs, goal: float) -> np.ndarray:
        """Return the `order_score` that brings each sequence to a hit rate, or as near as `order_limit` allows."""
        offset, variance = self._offsets(inputs)
        log_odds = (hit_rate_log_odds(goal) * steepening(variance) - offset) / steepening(self.spread**2)
        shift = np.clip(log_odds - self.parts(inputs)[0], -self.order_limit, self.order_limit)
        return shift + self.order_score(inputs.shuffled).mean(axis=1)

    def _offsets(self, inputs: Inputs) -> np.ndarray:
        """Return the mean and variance of each sequence's offset. An unseen family gets the prior."""
        return np.array([self.offsets.get(family, (0, self.spread**2)) for family in inputs.families]).T
