"""Bayesian binomial regression on far more columns than rows, of which only a few are expected to matter.

The weights are a sum of single effects (SuSiE: Wang, Sarkar, Carbonetto & Stephens, 2020) and of ridge
regressions on blocks of columns. They are posterior means, which shrinks columns that fitted by luck, so a
search for a high or low prediction is not misled by them.

The fit is iteratively reweighted least squares. Trials of one family are treated as correlated, as in
generalised estimating equations.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy import float32 as f32
from scipy.special import expit, logit, softmax

from .binomial import Counts, hit_rate, hit_rate_log_odds
from .scores import SUREST

_EFFECT_CHANCES = (0.7, 0.5, 0.3, 0.2, 0.1)  # the prior probability that each single effect exists
# The prior sizes of a single effect, in log odds per standard deviation of its column.
_EFFECT_VARIANCES = np.array([0.2, 0.5, 1.2], f32)[:, None] ** 2
# The variances that a ridge block may add to the log odds, and the prior probability of each.
_RIDGE_VARIANCES = np.array([0, 0.03, 0.1, 0.3, 1, 3])
_RIDGE_LOG_PRIOR = np.log([0.5, 0.1, 0.1, 0.1, 0.1, 0.1])
_ORDERING_SHARE = 0.1  # the share of a family's unexplained variance that differs between its orderings
_REWEIGHTINGS, _SWEEPS = 5, 3


@dataclass(frozen=True)
class Design:
    """The design matrix and its priors. It is stored transposed: [column, sequence].

    Attributes
    ----------
    controls, control_sd
        Columns that are always included, and the prior standard deviation of their weights. The first is the
        intercept.
    candidates, priors
        Columns of which only a few matter, and for each the prior probability that a single effect lies in it.
    blocks
        The indices of groups of candidates that may all matter a little. Each group gets a ridge regression.
    """

    controls: np.ndarray
    control_sd: np.ndarray
    candidates: np.ndarray
    priors: np.ndarray
    blocks: Sequence[np.ndarray] = ()


def fit(design: Design, counts: Counts) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights of the controls and of the candidates."""
    centre = design.candidates.mean(axis=1)
    design = replace(design, candidates=design.candidates - centre[:, None])
    controls = np.zeros(len(design.controls))
    controls[0] = hit_rate_log_odds(counts.hits.sum() / counts.trials.sum())
    parts = np.zeros((len(_EFFECT_CHANCES) + len(design.blocks), len(centre)), f32)
    for step in range(_REWEIGHTINGS):
        problem = _LeastSquares(
            design, counts, controls @ design.controls + parts.sum(axis=0) @ design.candidates
        )
        if len(centre):
            # The first step fits only single effects. A ridge would smear them over correlated columns.
            problem.improve(parts, with_blocks=step > 0)
        controls = problem.control_weights(parts.sum(axis=0))
    weights = parts.sum(axis=0, dtype=float)
    return np.append(controls[0] - weights @ centre, controls[1:]), weights


def log_bayes_factor(design: Design, counts: Counts, null_log_odds: np.ndarray) -> float:
    """Return the log Bayes factor for "one candidate or one block matters" against "none does".

    It averages over all candidates, so unlike the best fit it allows for how many were tried.
    """
    return _LeastSquares(design, counts, null_log_odds).log_bayes_factor()


def _linearised(
    log_odds: np.ndarray, counts: Counts
) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
    """Return the working response of reweighted least squares, and a function that whitens columns.

    After whitening, the noise of the sequences is independent and has variance 1.
    """
    rate, observed = hit_rate(log_odds), counts.hits / counts.trials
    slope = np.maximum((1 - 2 * SUREST) * expit(log_odds) * expit(-log_odds), 1e-3)
    variance = rate * (1 - rate)
    # Variance beyond the binomial gives the correlation between trials, by the method of moments.
    excess = (counts.trials * (observed - rate) ** 2 - variance).sum()
    correlation = np.clip((excess + 0.3) / ((variance * (counts.trials - 1)).sum() + 1), 0, 0.95)
    precision = 1 / ((1 - correlation) / counts.trials + _ORDERING_SHARE * correlation)
    total = counts.by_family(precision)[counts.family]
    shared = 1 - (1 + (1 - _ORDERING_SHARE) * correlation * total) ** -0.5
    scale, root = (slope * np.sqrt(precision / variance)).astype(f32), np.sqrt(precision).astype(f32)
    pull = (shared * root / total).astype(f32)

    def whiten(columns: np.ndarray) -> np.ndarray:
        if counts.family.max() + 1 == len(root):  # every family has just one ordering
            return columns.astype(f32, copy=False) * (scale * (1 - pull * root))
        scaled = columns.astype(f32, copy=False) * scale
        return scaled - pull * counts.by_family((scaled * root).T)[counts.family].T

    return log_odds + (observed - rate) / slope, whiten


class _LeastSquares:
    """The regression linearised at some log odds: a least-squares problem whose noise has variance 1."""

    def __init__(self, design: Design, counts: Counts, log_odds: np.ndarray) -> None:
        working, whiten = _linearised(log_odds, counts)
        self._target, self._columns, controls = (
            whiten(working[None])[0],
            whiten(design.candidates),
            whiten(design.controls),
        )
        self._blocks = design.blocks
        # The controls are integrated out, so that no candidate takes credit for what they explain.
        self._solver = np.linalg.solve(
            controls @ controls.T + np.diag(design.control_sd**-2.0), controls
        ).astype(f32)
        self._adjusted = self._columns - np.dot(self._columns @ self._solver.T, controls)
        self._variance = 1 / (1 / _EFFECT_VARIANCES + np.vecdot(self._adjusted, self._columns))
        widths = np.sqrt(self._variance / _EFFECT_VARIANCES)
        self._log_prior = np.log(design.priors / len(_EFFECT_VARIANCES) * widths, dtype=f32)

    def control_weights(self, weights: np.ndarray) -> np.ndarray:
        return self._solver @ (self._target - weights @ self._columns)

    def improve(self, parts: np.ndarray, *, with_blocks: bool) -> None:
        """Refit each single effect and each block in turn to the residual of the others. Changes `parts`."""
        ridges = self._ridges() if with_blocks else []
        fitted = parts @ self._columns
        for _ in range(_SWEEPS):
            for index, chance in enumerate(_EFFECT_CHANCES):
                parts[index] = self._single_effect(self._target - fitted.sum(axis=0) + fitted[index], chance)
                fitted[index] = parts[index] @ self._columns
            for index, ridge in enumerate(ridges, len(_EFFECT_CHANCES)):
                parts[index, ridge.block] = ridge.weights(self._target - fitted.sum(axis=0) + fitted[index])
                fitted[index] = parts[index, ridge.block] @ self._columns[ridge.block]

    def log_bayes_factor(self) -> float:
        single = (self._log_prior + self._variance * (self._adjusted @ self._target) ** 2 / 2).ravel()
        dense = [ridge.log_odds(self._target) - np.log(len(self._blocks)) for ridge in self._ridges()]
        return float(np.logaddexp.reduce(np.hstack([single, *dense])) - np.log(2))

    def _ridges(self) -> list["_Ridge"]:
        return [_Ridge(block, self._adjusted[block], self._columns[block]) for block in self._blocks]

    def _single_effect(self, residual: np.ndarray, chance: float) -> np.ndarray:
        """Return the posterior mean of the weights, given that at most one of them is not zero."""
        scores = self._adjusted @ residual
        log_odds = self._log_prior + self._variance * (scores * scores / 2) + f32(logit(chance))
        top = max(float(log_odds.max()), 0)
        odds = np.exp(np.maximum(log_odds - top, -40))  # smaller numbers are slow, and change nothing
        return (odds * self._variance).sum(axis=0) * scores / (odds.sum() + f32(np.exp(-top)))


class _Ridge:
    """Ridge regression on a block of columns, averaged over the strength of the ridge."""

    def __init__(self, block: np.ndarray, adjusted: np.ndarray, columns: np.ndarray) -> None:
        self.block = block
        eigenvalues, self._axes = np.linalg.eigh(adjusted @ columns.T)
        self._rotated = self._axes.T @ adjusted
        prior = _RIDGE_VARIANCES[:, None] / len(block)
        self._shrinkage = 1 + prior * np.maximum(eigenvalues, 0)
        self._variance = prior / self._shrinkage

    def log_odds(self, residual: np.ndarray) -> np.ndarray:
        fit_minus_penalty = self._variance * (self._rotated @ residual) ** 2 - np.log(self._shrinkage)
        return _RIDGE_LOG_PRIOR + fit_minus_penalty.sum(axis=1) / 2

    def weights(self, residual: np.ndarray) -> np.ndarray:
        return self._axes @ (softmax(self.log_odds(residual)) @ self._variance * (self._rotated @ residual))
