"""Binomial regression on far more columns than rows, by averaging over which few of them matter.

The weights are a sum of single effects (Wang, Sarkar, Carbonetto & Stephens, 2020) and of ridge blocks. They
are posterior means, so a search for a high or low prediction is not misled by columns that fitted by luck.
Trials of one family are correlated, as in generalised estimating equations.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy import float32 as f32
from scipy.special import expit

from .binomial import Counts, hit_rate, hit_rate_log_odds
from .scores import SUREST

_EFFECT_CHANCES = (0.7, 0.5, 0.3, 0.2, 0.1)  # that each single effect is there at all
_EFFECT_VARIANCES = np.array([0.2, 0.5, 1.2], f32)[:, None] ** 2  # in log odds for a standard deviation
_DENSE_VARIANCES = np.array([0, 0.01, 0.03, 0.1, 0.3, 1])  # of what a ridge block adds to the log odds
_DENSE_LOG_PRIOR = np.log([0.5, 0.1, 0.1, 0.1, 0.1, 0.1])
_ORDERING_SHARE = 0.1  # of a family's unexplained variance that differs between its orderings
_REWEIGHTINGS, _SWEEPS = 5, 3


@dataclass(frozen=True)
class Design:
    """The columns of a regression, each in a row of its array.

    Attributes
    ----------
    controls, control_sd
        Columns that are always in, with their weights' prior spread. The first is all ones.
    candidates, priors
        Columns of which a few matter, with the chance that an effect is in each.
    blocks
        Groups of candidates that may all matter a little.
    """

    controls: np.ndarray
    control_sd: np.ndarray
    candidates: np.ndarray
    priors: np.ndarray
    blocks: Sequence[np.ndarray] = ()


def fit(design: Design, counts: Counts) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights of the controls and of the candidates."""
    centre = design.candidates.mean(axis=1, keepdims=True)
    candidates = design.candidates - centre
    controls = np.zeros(len(design.controls))
    controls[0] = hit_rate_log_odds(counts.hits.sum() / counts.trials.sum())
    parts = np.zeros((len(_EFFECT_CHANCES) + len(design.blocks), len(candidates)), f32)
    for step in range(_REWEIGHTINGS):
        log_odds = controls @ design.controls + parts.sum(axis=0) @ candidates
        working, whiten = _linearised(log_odds, counts)
        target, fixed, columns = whiten(working[None])[0], whiten(design.controls), whiten(candidates)
        # The controls are integrated out, so that no candidate takes credit for what they explain.
        solver = np.linalg.solve(fixed @ fixed.T + np.diag(design.control_sd**-2.0), fixed).astype(f32)
        if len(candidates):
            _improve(
                parts, design, columns, columns - (columns @ solver.T) @ fixed, target, with_blocks=step > 0
            )
        controls = solver @ (target - parts.sum(axis=0) @ columns)
    weights = parts.sum(axis=0, dtype=float)
    return np.append(controls[0] - weights @ centre[:, 0], controls[1:]), weights


def _linearised(
    log_odds: np.ndarray, counts: Counts
) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
    """Return the working response, and a function that makes the noise in columns independent, of variance 1."""
    rate, observed = hit_rate(log_odds), counts.hits / counts.trials
    slope = np.maximum((1 - 2 * SUREST) * expit(log_odds) * expit(-log_odds), 1e-3)
    variance = rate * (1 - rate)
    excess = (counts.trials * (observed - rate) ** 2 - variance).sum()
    correlation = np.clip((excess + 0.3) / ((variance * (counts.trials - 1)).sum() + 1), 0, 0.95)
    precision = 1 / ((1 - correlation) / counts.trials + _ORDERING_SHARE * correlation)
    total = counts.by_family(precision)[counts.family]
    shared = 1 - (1 + (1 - _ORDERING_SHARE) * correlation * total) ** -0.5
    scale, root = (slope * np.sqrt(precision / variance)).astype(f32), np.sqrt(precision).astype(f32)
    pull = (shared * root / total).astype(f32)

    def whiten(columns: np.ndarray) -> np.ndarray:
        if counts.family.max() + 1 == len(root):  # one ordering each
            return columns.astype(f32, copy=False) * (scale * (1 - pull * root))
        scaled = columns.astype(f32, copy=False) * scale
        return scaled - pull * counts.by_family((scaled * root).T)[counts.family].T

    return log_odds + (observed - rate) / slope, whiten


def _improve(
    parts: np.ndarray,
    design: Design,
    columns: np.ndarray,
    adjusted: np.ndarray,
    target: np.ndarray,
    *,
    with_blocks: bool,
) -> None:
    """Refit each part of the weights in turn to what the others leave. `adjusted` is less the controls."""
    information = np.einsum("ij,ij->i", adjusted, columns)
    posterior_variance = 1 / (1 / _EFFECT_VARIANCES + information)
    log_prior = np.log(
        design.priors / len(_EFFECT_VARIANCES) * np.sqrt(posterior_variance / _EFFECT_VARIANCES), dtype=f32
    )
    spectra = [np.linalg.eigh(adjusted[block] @ columns[block].T) for block in design.blocks if with_blocks]
    fitted = parts @ columns
    for _ in range(_SWEEPS):
        for index, chance in enumerate(_EFFECT_CHANCES):
            scores = adjusted @ (target - fitted.sum(axis=0) + fitted[index])
            parts[index] = _single_effect(scores, posterior_variance, log_prior, chance)
            fitted[index] = parts[index] @ columns
        for index, (block, spectrum) in enumerate(
            zip(design.blocks, spectra, strict=False), len(_EFFECT_CHANCES)
        ):
            scores = adjusted[block] @ (target - fitted.sum(axis=0) + fitted[index])
            parts[index, block] = _dense_effect(scores, *spectrum)
            fitted[index] = parts[index, block] @ columns[block]


def _single_effect(
    scores: np.ndarray, variance: np.ndarray, log_prior: np.ndarray, chance: float
) -> np.ndarray:
    """Return the posterior mean of weights of which at most one is not zero."""
    log_odds = log_prior + variance * (scores * scores / 2) + f32(np.log(chance / (1 - chance)))
    top = max(float(log_odds.max()), 0)
    odds = np.exp(np.maximum(log_odds - top, -40))  # smaller numbers are slow, and change nothing
    return (odds * variance).sum(axis=0) * scores / (odds.sum() + f32(np.exp(-top)))


def _dense_effect(scores: np.ndarray, strengths: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """Return ridge weights, averaged over the strength of the ridge."""
    along, prior = scores @ axes, _DENSE_VARIANCES[:, None] / len(scores)
    variance = prior / (1 + prior * np.maximum(strengths, 0))
    log_odds = (
        _DENSE_LOG_PRIOR + (variance * along**2 - np.log1p(prior * np.maximum(strengths, 0))).sum(axis=1) / 2
    )
    odds = np.exp(log_odds - log_odds.max())
    return axes @ (odds @ variance * along / odds.sum())
