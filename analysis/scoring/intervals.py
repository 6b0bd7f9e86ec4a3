"""Standard errors and intervals that respect observers and stimuli.

Saccades of one person, or on one clip, are alike, so resampling single saccades overstates what is known.
Each bootstrap here draws observers and stimuli afresh, independently (Owen 2007, "The pigeonhole bootstrap").
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

N_BOOTSTRAPS = 1000

_WEIGHTS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Estimate:
    """Ratios of sums over some saccades, one for each column of the values, with their bootstraps."""

    value: np.ndarray
    replicates: np.ndarray  # [bootstrap, column]; NaN where a draw held none of the saccades
    saccade_se: np.ndarray  # if saccades were independent, as the paper takes them to be
    degrees_of_freedom: float
    n: int

    @property
    def se(self) -> np.ndarray:
        """The bootstrap's standard error, or `saccade_se` if that is larger, as with one observer on one clip."""
        spread = pd.DataFrame(self.replicates).std().to_numpy()
        return np.where(np.isnan(self.saccade_se), np.nan, np.fmax(spread, self.saccade_se))

    @property
    def interval(self) -> tuple[np.ndarray, np.ndarray]:
        """The ends of the 95% interval, which Student's t widens where observers or stimuli are few."""
        margin = stdtrit(self.degrees_of_freedom, 0.975) * self.se
        return self.value - margin, self.value + margin

    @property
    def p(self) -> np.ndarray:
        """The two-sided p value against 0."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return 2 * stdtr(self.degrees_of_freedom, -np.abs(self.value / self.se))

    def __sub__(self, other: "Estimate") -> "Estimate":
        """Contrast two separate sets of saccades from one `Bootstrap`. Shared observers cancel out."""
        return Estimate(
            self.value - other.value,
            self.replicates - other.replicates,
            np.hypot(self.saccade_se, other.saccade_se),
            float(np.minimum(self.degrees_of_freedom, other.degrees_of_freedom)),
            self.n + other.n,
        )


class Bootstrap:
    """One set of draws of observers and stimuli, shared by every estimate from a table of saccades."""

    def __init__(self, observers: pd.Series, stimuli: pd.Series, seed: int = 0) -> None:
        generator = np.random.default_rng(seed)
        self._observers = pd.factorize(observers, sort=True)[0]
        self._stimuli = pd.factorize(stimuli, sort=True)[0]
        self._observer_draws, self._stimulus_draws = (
            generator.multinomial(count, np.full(count, 1 / count), N_BOOTSTRAPS).T.astype(np.float32)
            for count in (self._observers.max() + 1, self._stimuli.max() + 1)
        )

    def estimate(
        self, values: np.ndarray, weights: np.ndarray | None = None, which: np.ndarray | None = None
    ) -> Estimate:
        """Return the sum of `values` [saccade, column] over the sum of `weights`: by default, their mean.

        `which` is a mask of the saccades to use. With none, the estimate is NaN.
        """
        chosen = slice(None) if which is None else which
        values = values[chosen]
        weights = np.ones(len(values)) if weights is None else weights[chosen]
        observers, stimuli = self._observers[chosen], self._stimuli[chosen]
        n = len(values)
        with np.errstate(invalid="ignore", divide="ignore"):
            scale = weights.sum() or np.nan
            value = values.sum(axis=0) / scale
            residuals = values - weights[:, None] * value
            saccade_se = np.sqrt((residuals**2).sum(axis=0) * n / (n - 1 or np.nan)) / scale
            sums = self._resampled_sums(np.column_stack([residuals, weights]), observers, stimuli)
            replicates = value + sums[:, :-1] / sums[:, -1:]
        counts = [count for count in (len(np.unique(observers)), len(np.unique(stimuli)), n) if count > 1]
        return Estimate(value, replicates, saccade_se, min(counts, default=np.nan) - 1, n)

    def _resampled_sums(self, columns: np.ndarray, observers: np.ndarray, stimuli: np.ndarray) -> np.ndarray:
        """Return the sum of each column in each bootstrap, [bootstrap, column].

        Saccades are first summed within each pair of observer and stimulus, so that the cost of the draws
        does not grow with the number of saccades.
        """
        n_stimuli = len(self._stimulus_draws)
        pairs, pair_of = np.unique(observers * n_stimuli + stimuli, return_inverse=True)
        totals = np.column_stack([np.bincount(pair_of, column, len(pairs)) for column in columns.T])
        sums = np.zeros((N_BOOTSTRAPS, columns.shape[1]))
        step = _WEIGHTS_AT_ONCE // N_BOOTSTRAPS
        for first in range(0, len(pairs), step):
            observer, stimulus = np.divmod(pairs[first : first + step], n_stimuli)
            draws = self._observer_draws[observer] * self._stimulus_draws[stimulus]
            sums += draws.T @ totals[first : first + step]
        return sums
