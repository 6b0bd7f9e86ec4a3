"""Means and differences of yes/no answers, where observers and sequences are both samples.

The estimate is least squares. Its variance adds the variation between observers to whatever the variation
between sequences has beyond trial noise, as in multi-reader studies (Obuchowski and Rockette; Hillis). The
observers' part has Bell and McCaffrey's degrees of freedom, since labs run few of them.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

CONFIDENCE = 0.95
_ZERO = 1e-8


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
    ones = np.ones(len(answers))
    return _estimate(answers, ones, observers, sources, _Projection(None, []))


def crossed_difference(
    answers: np.ndarray,
    treated: np.ndarray,
    observers: np.ndarray,
    sources: np.ndarray,
    controls: list[np.ndarray],
) -> Estimate | None:
    """Estimate the effect of `treated` within sources, and within the levels of each factor in `controls`.

    Returns None where the design confounds it with those, or leaves nothing to estimate its error from.
    """
    projection = _Projection(_indicators(sources), [_indicators(factor) for factor in controls])
    return _estimate(answers, treated.astype(float), observers, sources, projection)


def _indicators(labels: np.ndarray, values: np.ndarray | None = None) -> sparse.csr_array:
    codes = np.unique(labels, return_inverse=True)[1]
    return sparse.csr_array(
        (np.ones(len(codes)) if values is None else values, (np.arange(len(codes)), codes))
    )


class _Projection:
    """Removes the means of a factor with many levels, and then of factors with few."""

    def __init__(self, many: sparse.csr_array | None, few: list[sparse.csr_array]) -> None:
        self._many = None if many is None else many @ sparse.diags_array(many.sum(axis=0) ** -0.5)
        self._few = sparse.csr_array(sparse.hstack(few)) if few else None
        self.rank = 0 if many is None else len(many.sum(axis=0))
        if self._few is not None:
            values, vectors = np.linalg.eigh(self._within(self._few, self._few))
            self._whitening = vectors[:, values > _ZERO] / np.sqrt(values[values > _ZERO])
            self.rank += self._whitening.shape[1]

    def _within(self, left: sparse.csr_array, right: sparse.csr_array) -> np.ndarray:
        products = (left.T @ right).toarray()
        if self._many is None:
            return products
        return products - ((left.T @ self._many) @ (self._many.T @ right)).toarray()

    def _demeaned(self, values: np.ndarray) -> np.ndarray:
        return values if self._many is None else values - self._many @ (self._many.T @ values)

    def residual(self, values: np.ndarray) -> np.ndarray:
        values = self._demeaned(values)
        if self._few is None:
            return values
        effects = self._whitening @ (self._whitening.T @ (self._few.T @ values))
        return values - self._demeaned(self._few @ effects)

    def residual_products(self, columns: sparse.csr_array) -> np.ndarray:
        products = self._within(columns, columns)
        if self._few is None:
            return products
        shared = self._whitening.T @ self._within(self._few, columns)
        return products - shared.T @ shared


def _estimate(
    answers: np.ndarray, term: np.ndarray, observers: np.ndarray, sources: np.ndarray, removed: _Projection
) -> Estimate | None:
    term, answers = removed.residual(term), removed.residual(answers.astype(float))
    information, residual_df = float(term @ term), len(term) - removed.rank - 1
    if information < _ZERO or residual_df < 1:
        return None
    value = float(term @ answers) / information
    errors = answers - value * term
    by_observer, by_source = _indicators(observers, term), _indicators(sources, term)
    weights = by_observer.T @ term
    # The covariance that independent trials would give the observers' sums, after the fit.
    null = removed.residual_products(by_observer) - np.outer(weights, weights) / information
    source_count = int((by_source.T @ term > _ZERO).sum())
    if np.trace(null) < _ZERO or source_count < 2:
        return None
    observer_part = float(np.sum((by_observer.T @ errors) ** 2) * information / np.trace(null))
    source_part = float(np.sum((by_source.T @ errors) ** 2)) * source_count / (source_count - 1)
    noise = information * float(errors @ errors) / residual_df
    variance = observer_part + max(0.0, source_part - noise)
    if variance < _ZERO:
        return None
    observer_df = float(np.trace(null) ** 2 / np.sum(null**2))
    uncertainty = max(observer_part, noise) ** 2 / observer_df
    uncertainty += max(0.0, source_part - noise) ** 2 / (source_count - 1)
    df = (max(observer_part, noise) + max(0.0, source_part - noise)) ** 2 / uncertainty
    return Estimate(value, math.sqrt(variance) / information, df)
