"""Hit counts: binomial, with a normal random effect for each target.

Targets differ in ways that no predictor captures, so each has a random offset in log odds, whose standard deviation
is `spread`. Predicted log odds are marginal: they describe the average over these offsets, and so are calibrated
for a target that nobody has seen yet.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit, logit, logsumexp

SUREST = 0.02  # no prediction comes nearer than this to 0 or 1, since observers lapse and guess

# Averaging a logistic curve over normal noise of variance v divides its slope by sqrt(1 + 0.346 v).
_FLATTENING = 0.346
_ORDERING_SHARE = 0.1  # the share of a target's unexplained variance that differs between its sequences
_MOST_SPREAD = 4
# A grid for integrating over a target's offset, in standard deviations, and its normal weights.
_NODES = np.linspace(-4, 4, 41)
_LOG_WEIGHTS = -(_NODES**2) / 2 - logsumexp(-(_NODES**2) / 2)


@dataclass(frozen=True)
class Counts:
    """Each sequence's hits and trials. `target` numbers their target pictures, from 0 and without gaps."""

    hits: np.ndarray
    trials: np.ndarray
    target: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Counts":
        return Counts(
            self.hits[rows], self.trials[rows], np.unique(self.target[rows], return_inverse=True)[1]
        )

    def by_target(self, values: np.ndarray) -> np.ndarray:
        """Sum `values`, [sequence, ...], over the sequences of each target."""
        return self._membership @ values

    @cached_property
    def _membership(self) -> sparse.csr_array:
        return sparse.csr_array(
            (np.ones(len(self.target), np.float32), (self.target, np.arange(len(self.target))))
        )


class Whitening:
    """Transforms [..., sequence] so that the noise in observed hit rates becomes independent, with variance 1.

    A sequence with more answers counts for more, and those with one target share part of their noise. This is
    generalised least squares.
    """

    def __init__(self, counts: Counts) -> None:
        hits, trials = counts.by_target(counts.hits), counts.by_target(counts.trials)
        rate = (hits.sum() + 0.5) / (trials.sum() + 1)
        variance = rate * (1 - rate)
        # The correlation between two answers to one target, by the method of moments.
        products = (hits - trials * rate) ** 2 - hits * (1 - rate) ** 2 - (trials - hits) * rate**2
        correlation = np.clip(products.sum() / variance / max(np.sum(trials * (trials - 1)), 1), 0, 0.95)
        precision = 1 / ((1 - correlation) / counts.trials + _ORDERING_SHARE * correlation)
        total = counts.by_target(precision)[counts.target]
        shared = 1 - (1 + (1 - _ORDERING_SHARE) * correlation * total) ** -0.5
        self._counts, self._scale = counts, np.sqrt(precision / variance).astype(np.float32)
        self._pull = (shared * precision / total).astype(np.float32)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        common = self._counts.by_target((values * self._pull).T)[self._counts.target].T
        return (values - common) * self._scale

    def undo(self, whitened: np.ndarray) -> np.ndarray:
        """Invert the transform, for one value a sequence."""
        counts, values = self._counts, whitened / self._scale
        return (
            values
            + (counts.by_target(values * self._pull) / (1 - counts.by_target(self._pull)))[counts.target]
        )


def hit_rate(log_odds: np.ndarray) -> np.ndarray:
    """Return the hit rate for log odds: a logistic curve that stays `SUREST` away from 0 and 1."""
    return SUREST + (1 - 2 * SUREST) * expit(log_odds)


def hit_rate_log_odds(rate: float | np.ndarray) -> np.ndarray:
    """Invert `hit_rate`."""
    return logit(np.clip((rate - SUREST) / (1 - 2 * SUREST), 1e-3, 1 - 1e-3))


def steepening(variance: float | np.ndarray) -> np.ndarray:
    """Return the factor that turns marginal log odds into conditional ones, for offsets of this variance."""
    return np.sqrt(1 + _FLATTENING * variance)


def _log_joint(log_odds: np.ndarray, counts: Counts, spread: float) -> np.ndarray:
    """Return the joint log probability of each target's hits and each offset on the grid: [target, node]."""
    rates = hit_rate(steepening(spread**2) * log_odds[:, None] + spread * _NODES)
    misses = counts.trials - counts.hits
    each = counts.hits[:, None] * np.log(rates) + misses[:, None] * np.log1p(-rates)
    return counts.by_target(each) + _LOG_WEIGHTS


def evidence(log_odds: np.ndarray, counts: Counts) -> tuple[float, float]:
    """Return the log likelihood of predictions at the spread that fits best, and that spread.

    The targets' offsets are integrated out.
    """
    from scipy.optimize import minimize_scalar  # slow to load, and only training needs it

    def likelihood(spread: float) -> float:
        return float(np.logaddexp.reduce(_log_joint(log_odds, counts, spread), axis=1).sum())

    # With one answer for each target, the data say nothing about the spread. A weak prior then picks 1.5, which is
    # like the paper's data.
    best: Any = minimize_scalar(
        lambda spread: 0.5 * (spread - 1.5) ** 2 - likelihood(spread),
        bounds=(0, _MOST_SPREAD),
        options={"xatol": 0.01},
    )
    return likelihood(best.x), round(float(best.x), 2)


def target_offsets(log_odds: np.ndarray, counts: Counts, spread: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the posterior mean and variance of each target's offset from its predicted log odds."""
    joint = _log_joint(log_odds, counts, spread)
    posterior = np.exp(joint - logsumexp(joint, axis=1, keepdims=True))
    mean = posterior @ (spread * _NODES)
    return mean, np.maximum(posterior @ (spread * _NODES) ** 2 - mean**2, 0)
