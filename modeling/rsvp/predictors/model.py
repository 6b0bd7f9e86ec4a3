"""The default predictor: the log odds of a hit are an effect of the pictures plus an effect of their order.

A term's mean over shuffles is credited to the pictures, and its difference from that mean to the order. Where
the order was drawn at random, that difference is randomised too, so no property of the pictures can confound
it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ....stimuli.rsvp.timing import Timing
from .binomial import SUREST, hit_rate, hit_rate_log_odds, steepening
from .inputs import Inputs, Surroundings
from .terms import Scaling, Term, TermValues, measures

_Z_95 = 1.96
_SEQUENCES_AT_ONCE = 1000  # limits the memory that terms take


@dataclass(frozen=True)
class HitRateModel:
    """The fitted weights, and the uncertainty of their predictions.

    Attributes
    ----------
    picture_weights, order_weights
        For each of `terms`, the weight of its mean over shuffles, and of its difference from that mean.
    flanker_effects
        For each picture that was often a flanker, by its ID: what it adds before the target, and after it.
    timing_effects
        What each timing adds, if it was trained on several.
    order_limit
        How far order moved the log odds in the training data. Reordering does not extrapolate beyond this.
    order_error
        The standard error of the effect of order, as a fraction of that effect.
    spread
        The standard deviation, in log odds, of the targets' offsets from their held-out predictions.
    offsets
        The posterior mean and variance of that offset, for the families and the targets in the training data.
    """

    intercept: float
    terms: tuple[Term, ...]
    measure_scaling: Scaling
    picture_weights: np.ndarray
    order_weights: np.ndarray
    property_scaling: Scaling
    property_weights: np.ndarray
    flanker_effects: Mapping[int, tuple[float, float]] = field(default_factory=dict)
    timing_effects: Mapping[Timing, float] = field(default_factory=dict)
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
        lags = {0}.union(*used, (-1, 1) if self.flanker_effects else ())
        return min(lags), max(lags)

    def scaled(self, intercept: float, slope: float) -> "HitRateModel":
        """Return the model whose log odds are `intercept`, plus `slope` times those of this one."""
        return replace(
            self,
            intercept=intercept + slope * self.intercept,
            picture_weights=slope * self.picture_weights,
            order_weights=slope * self.order_weights,
            property_weights=slope * self.property_weights,
            timing_effects={timing: slope * effect for timing, effect in self.timing_effects.items()},
            flanker_effects={
                key: (slope * before, slope * after)
                for key, (before, after) in self.flanker_effects.items()
                if slope
            },
        )

    def order_score(self, orders: Surroundings) -> np.ndarray:
        """Return what order adds to the log odds, up to a constant for each family."""
        return self._weighted(orders)[..., 1]

    def _weighted(self, orders: Surroundings) -> np.ndarray:
        """Return [..., 2]: the terms summed with the picture weights, and with the order weights."""
        values = self._term_values(self.measure_scaling(measures(orders.windows, orders.neighbours))).T
        sums = values @ np.column_stack([self.picture_weights, self.order_weights])
        if self.flanker_effects:
            effects = [
                self.flanker_effects.get(before, (0, 0))[0] + self.flanker_effects.get(after, (0, 0))[1]
                for before, after in orders.flankers.reshape(-1, 2).tolist()
            ]
            sums += np.reshape(effects, (*sums.shape[:-1], 1))
        return sums

    def scores(self, inputs: Inputs) -> tuple[np.ndarray, np.ndarray]:
        """Return the log odds that the pictures give in an average order, and the `order_score` of each order."""
        starts = range(0, len(inputs), _SEQUENCES_AT_ONCE)
        sums = np.concatenate(
            [self._weighted(inputs.orders.part(slice(at, at + _SEQUENCES_AT_ONCE))) for at in starts]
        )
        pictures = self.intercept + sums[:, 1:, 0].mean(axis=1)
        if self.timing_effects:
            nearest = [Timing(*row).match_in(self.timing_effects) for row in inputs.timings.tolist()]
            pictures += [self.timing_effects[timing] if timing else np.nan for timing in nearest]
        return pictures + self.property_scaling(inputs.properties) @ self.property_weights, sums[..., 1]

    def parts(self, inputs: Inputs) -> tuple[np.ndarray, np.ndarray]:
        """Return the log odds that the pictures give in an average order, and what this order adds."""
        pictures, by_order = self.scores(inputs)
        return pictures, by_order[:, 0] - by_order[:, 1:].mean(axis=1)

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
        pictures, by_order = self.scores(inputs)
        return np.clip(log_odds - pictures, -self.order_limit, self.order_limit) + by_order[:, 1:].mean(
            axis=1
        )

    def _offsets(self, inputs: Inputs) -> np.ndarray:
        """Return the mean and variance of each sequence's offset: its family's, its target's, or the prior's."""
        keys = zip(inputs.families.tolist(), inputs.targets.tolist(), strict=True)
        prior = 0, self.spread**2
        return np.array(
            [self.offsets.get(family, self.offsets.get(target, prior)) for family, target in keys]
        ).T
