"""Regression on far more columns than rows: a few columns may matter much, and some groups a little.

The lasso finds the few, and a Bayesian ridge shrinks each group as far as the data ask. Columns are stored as
rows, [column, sequence], and the noise of the sequences must be independent and of one size.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import BayesianRidge, Lasso

# How many standard errors a column needs to enter the lasso.
ENTRY_Z = 3.5  # about the most that chance gives any of a thousand related columns
NONLINEAR_Z = 3.8  # a little more, so that a straight line is preferred where it does as well
PLANNED_Z = 2  # for a column that was named in advance

_GROUP_Z = 3  # a group enters if it explains this many standard errors more than noise would
_EASING_Z = 8  # an effect of this many standard errors has its penalty halved
_SCREENED = 150  # the lasso chooses among the columns that correlate most with what is unexplained
_ROUNDS, _ROUNDS_BEFORE_PLANNED = 5, 2

# From the fitted values of all sequences to what they leave unexplained in those that are being fitted.
Residual = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Design:
    """Candidate columns, and how each may enter.

    Attributes
    ----------
    columns, lengths
        [column, sequence], and the length of each.
    entry_z
        What each column needs to enter by itself; infinity keeps it out.
    groups
        The indices of columns that may enter together. Those of one group must have like units.
    """

    columns: np.ndarray
    lengths: np.ndarray
    entry_z: np.ndarray
    groups: Sequence[np.ndarray]


def fitted_weights(design: Design, residual_of: Residual, rows: np.ndarray) -> np.ndarray:
    """Return a weight for each column, fitted to the sequences where `rows` is true."""
    weights = _lasso_weights(design, residual_of, rows)
    for group in design.groups:
        weights[group] += _group_weights(_columns(design, group, rows), residual_of(_fitted(design, weights)))
    return weights


def _lasso_weights(design: Design, residual_of: Residual, rows: np.ndarray) -> np.ndarray:
    """Return the weights of an adaptive lasso.

    Each round measures the noise anew, which sets the penalty, and eases that penalty for columns that proved
    strong. So a strong effect is hardly shrunk, and one that may be luck is.
    """
    lengths, weights = design.lengths * np.sqrt(rows.mean()), np.zeros(len(design.columns))
    residual = np.zeros(len(rows), np.float32)
    for done in range(_ROUNDS):
        # A planned column gets its lower bar only once the others have had their turn. Else it would crowd them out.
        entry_z = np.maximum(design.entry_z, ENTRY_Z) if done < _ROUNDS_BEFORE_PLANNED else design.entry_z
        fitted = _fitted(design, weights)
        residual[rows] = residual_of(fitted)
        noise = np.sqrt(np.mean(residual[rows] ** 2, dtype=float))
        promise = np.abs(design.columns @ residual) / (lengths * entry_z)
        if not weights.any() and promise.max() <= noise:
            continue
        screened = np.argsort(-promise, kind="stable")[:_SCREENED]
        tried = np.union1d(np.flatnonzero(weights), screened[promise[screened] > 0])
        strength_z = np.abs(weights[tried]) * lengths[tried] / noise
        scale = (1 + strength_z / _EASING_Z) / (entry_z[tried] * lengths[tried])
        lasso = Lasso(
            noise / rows.sum(), fit_intercept=False, precompute=True, copy_X=False, tol=1e-3, max_iter=10_000
        )
        lasso.fit(_columns(design, tried, rows) * scale.astype(np.float32), (fitted + residual)[rows])
        weights[tried] = lasso.coef_ * scale
    return weights


def _columns(design: Design, which: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return some columns the usual way round: [sequence, column]."""
    return np.compress(rows, design.columns[which], axis=1).T


def _fitted(design: Design, weights: np.ndarray) -> np.ndarray:
    used = np.flatnonzero(weights)
    return weights[used] @ design.columns[used]


def _group_weights(columns: np.ndarray, response: np.ndarray) -> np.ndarray:
    """Return the weights of a group of columns, or zeros if together they show no sign of mattering."""
    columns = columns.astype(float)
    products, noise = columns.T @ columns, np.mean(response**2)
    excess = np.sum((response @ columns) ** 2) - noise * np.trace(products)
    if excess <= _GROUP_Z * noise * np.sqrt(2 * np.sum(products**2)):
        return np.zeros(columns.shape[1])
    return BayesianRidge(fit_intercept=False).fit(columns, response).coef_
