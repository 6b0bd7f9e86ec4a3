"""Means and differences of yes/no answers, with observers and sequences as crossed random factors.

The estimate is by least squares. Its variance has two parts, as in multi-reader studies (Obuchowski and
Rockette; Hillis): the variation between observers, and the variation between sequences in excess of trial
noise. The observers' part has Bell and McCaffrey's degrees of freedom, since labs run few observers.

`sources` labels each trial with its original sequence, so that all orderings of a sequence count as one.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

CONFIDENCE = 0.95
_ZERO = 1e-7


@dataclass(frozen=True)
class Estimate:
    """A value with its standard error and degrees of freedom."""

    value: float
    se: float
    df: float

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval."""
        margin = self.se * float(special.stdtrit(self.df, (1 + CONFIDENCE) / 2))
        return self.value - margin, self.value + margin

    @property
    def p(self) -> float:
        """The two-sided p value against zero."""
        return float(2 * special.stdtr(self.df, -abs(self.value) / self.se))


def crossed_mean(answers: np.ndarray, observers: np.ndarray, sources: np.ndarray) -> Estimate | None:
    """Estimate a mean; None if there is one observer or one source, or if nothing varies."""
    return _estimate(answers, np.ones(len(answers)), _Factor(observers), _Factor(sources), None)


def crossed_difference(
    answers: np.ndarray,
    treated: np.ndarray,
    observers: np.ndarray,
    sources: np.ndarray,
    controls: list[np.ndarray],
    *,
    within_sources: bool = True,
) -> Estimate | None:
    """Estimate the effect of `treated` within sources, and within the levels of each factor in `controls`.

    Returns None where the design confounds it with those, or leaves nothing to estimate its error from. Without
    `within_sources`, each source may have one condition only, and their differences count as error.
    """
    by_source = _Factor(sources)
    removed = _Projection(
        by_source if within_sources else _Factor(np.zeros_like(sources)),
        [_Factor(labels) for labels in controls],
    )
    return _estimate(
        removed.residual(answers), removed.residual(treated), _Factor(observers), by_source, removed
    )


class _Factor:
    """A categorical variable. It does the work of a design matrix's indicator columns without building them."""

    def __init__(self, labels: np.ndarray) -> None:
        _, self.codes, self.counts = np.unique(labels, return_inverse=True, return_counts=True)
        self.size = len(self.counts)

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.codes, values, self.size)

    def crossed(self, other: "_Factor", values: np.ndarray | None = None) -> np.ndarray:
        cells = np.bincount(self.codes * other.size + other.codes, values, self.size * other.size)
        return cells.reshape(self.size, other.size)


class _Projection:
    """Regresses out one factor with many levels (by subtracting its means), and then factors with few levels."""

    def __init__(self, many: _Factor, few: list[_Factor]) -> None:
        self._many, self._few = many, few
        self._few_by_many = np.vstack([factor.crossed(many) for factor in few]) / np.sqrt(many.counts)
        products = np.block([[left.crossed(right) for right in few] for left in few])
        values, vectors = np.linalg.eigh(products - self._few_by_many @ self._few_by_many.T)
        self._whitening = vectors[:, values > _ZERO] / np.sqrt(values[values > _ZERO])
        self.rank = many.size + self._whitening.shape[1]

    def _demeaned(self, values: np.ndarray) -> np.ndarray:
        return values - (self._many.sums(values) / self._many.counts)[self._many.codes]

    def residual(self, values: np.ndarray) -> np.ndarray:
        values = self._demeaned(values.astype(float))
        effects = self._whitening @ (
            np.hstack([factor.sums(values) for factor in self._few]) @ self._whitening
        )
        each = np.split(effects, np.cumsum([factor.size for factor in self._few[:-1]], dtype=int))
        return values - self._demeaned(
            np.sum([own[factor.codes] for factor, own in zip(self._few, each, strict=True)], axis=0)
        )

    def explained(self, groups: _Factor, values: np.ndarray) -> np.ndarray:
        """Return the products of what is removed from each group's share of `values`: [group, group]."""
        by_many = groups.crossed(self._many, values) / np.sqrt(self._many.counts)
        by_few = np.hstack([groups.crossed(factor, values) for factor in self._few])
        by_few = (by_few - by_many @ self._few_by_many.T) @ self._whitening
        return by_many @ by_many.T + by_few @ by_few.T


def _estimate(
    answers: np.ndarray, term: np.ndarray, observers: _Factor, sources: _Factor, removed: _Projection | None
) -> Estimate | None:
    information, residual_df = float(term @ term), len(term) - 1 - (removed.rank if removed else 0)
    source_count = int((sources.sums(term**2) > _ZERO).sum())
    if residual_df < 1 or source_count < 2:
        return None
    value = float(term @ answers) / information
    errors, weights = answers - value * term, observers.sums(term**2)
    # The covariance that independent trials would give the observers' sums, after the fit.
    null = np.diag(weights) - np.outer(weights, weights) / information
    null -= removed.explained(observers, term) if removed else 0
    if np.trace(null) < _ZERO * information:
        return None
    noise = information * float(errors @ errors) / residual_df
    observer_part = float(np.sum(observers.sums(term * errors) ** 2) * information / np.trace(null))
    source_part = float(np.sum(sources.sums(term * errors) ** 2)) * source_count / (source_count - 1)
    source_excess = max(0.0, source_part - noise)
    if observer_part + source_excess < _ZERO:
        return None
    observer_df = float(np.trace(null) ** 2 / np.sum(null**2))
    # Satterthwaite's formula. An observers' part that is small by chance must not raise the degrees of freedom.
    least = max(observer_part, noise)
    df = (least + source_excess) ** 2 / (least**2 / observer_df + source_excess**2 / (source_count - 1))
    return Estimate(value, math.sqrt(observer_part + source_excess) / information, df)
