"""The likelihood of hit counts: binomial, with a normal random effect for each family.

A family is one set of pictures, in whatever order. Families differ in ways that no predictor captures, so each
has a random offset in log odds, whose standard deviation is `spread`. Predicted log odds are marginal: they
describe the average over these offsets, and so are calibrated for a family that nobody has seen yet.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, logsumexp

from .scores import SUREST

# Averaging a logistic curve over normal noise of variance v divides its slope by sqrt(1 + 0.346 v).
_FLATTENING = 0.346
# The spreads that `evidence` tries.
_SPREADS = np.arange(0, 4.01, 0.125)
# A grid for integrating over a family's offset, in standard deviations, and its normal weights.
_NODES = np.linspace(-4, 4, 41)
_LOG_WEIGHTS = -(_NODES**2) / 2 - logsumexp(-(_NODES**2) / 2)


@dataclass(frozen=True)
class Counts:
    """Each sequence's hits and trials. `family` numbers the groups of sequences that share an offset."""

    hits: np.ndarray
    trials: np.ndarray
    family: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Counts":
        return Counts(
            self.hits[rows], self.trials[rows], np.unique(self.family[rows], return_inverse=True)[1]
        )

    def by_family(self, values: np.ndarray) -> np.ndarray:
        """Sum `values`, [sequence, ...], within each family."""
        order = np.argsort(self.family, kind="stable")
        starts = np.flatnonzero(np.diff(self.family[order], prepend=-1))
        return np.add.reduceat(values[order], starts)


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
    """Return the joint log probability of each family's hits and each offset on the grid: [family, node]."""
    rates = hit_rate(steepening(spread**2) * log_odds[:, None] + spread * _NODES)
    misses = counts.trials - counts.hits
    each = counts.hits[:, None] * np.log(rates) + misses[:, None] * np.log1p(-rates)
    return counts.by_family(each) + _LOG_WEIGHTS


def evidence(log_odds: np.ndarray, counts: Counts) -> tuple[float, float]:
    """Return the log likelihood of predictions at the spread that fits best, and that spread.

    The families' offsets are integrated out.
    """
    by_family = [logsumexp(_log_joint(log_odds, counts, each), axis=1) for each in _SPREADS.tolist()]
    likelihoods = np.array(by_family).sum(axis=1)
    # With one answer per family the data say nothing about the spread. A weak prior then picks 1.5, which is
    # like the paper's data.
    best = int(np.argmax(likelihoods - 0.5 * (_SPREADS - 1.5) ** 2))
    return float(likelihoods[best]), float(_SPREADS[best])


def family_offsets(log_odds: np.ndarray, counts: Counts, spread: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the posterior mean and variance of each family's offset from its predicted log odds."""
    joint = _log_joint(log_odds, counts, spread)
    posterior = np.exp(joint - logsumexp(joint, axis=1, keepdims=True))
    mean = posterior @ (spread * _NODES)
    return mean, np.maximum(posterior @ (spread * _NODES) ** 2 - mean**2, 0)
