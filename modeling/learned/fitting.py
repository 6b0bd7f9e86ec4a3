"""Fitting the weights: which cell a saccade chose, among that cell and control cells drawn at random.

With uniformly drawn controls, this conditional logit estimates the weights of the softmax over the whole map
(McFadden's sampling of alternatives), in a tenth of the memory.
"""

from functools import lru_cache

import numpy as np
from scipy.optimize import minimize

_RIDGE = 0.04  # per unit of squared weight, against the mean log likelihood
_CHOICES_IN_MEMORY = 5_000_000
# The weights are stored to four decimals. A refit is only scored, so it can stop a step sooner.
_GRADIENT_TOLERANCE, _REFIT_TOLERANCE = 1e-5, 1e-4
_CHUNK_SACCADES = 256


def control_count(n_saccades: int) -> int:
    """Return how many control cells each saccade gets, so that large studies stay within memory."""
    return int(np.clip(_CHOICES_IN_MEMORY // n_saccades, 15, 191))


def choices(terms: np.ndarray, landings: np.ndarray, n_controls: int, rng: np.random.Generator) -> np.ndarray:
    """Return the control cells' terms minus the landing cell's: [saccade, control, term].

    `terms` is [saccade, term, y, x], and `landings` holds indices into the flattened map.
    """
    cells = terms.reshape(*terms.shape[:2], -1)
    saccades = np.arange(len(cells))[:, None]
    controls = rng.integers(cells.shape[2], size=(len(cells), n_controls))
    return cells[saccades, :, controls] - cells[saccades, :, landings[:, None]]


def fit_weights(controls: np.ndarray, importance: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
    """Return the weights that best explain `choices`, each saccade counting by its `importance`.

    The problem is strictly convex, so `start` changes only how long the fit takes.
    """
    importance = (importance / importance.sum()).astype(np.float32)

    # One pass over the data gives the loss, gradient and Hessian, but SciPy asks for the Hessian separately.
    @lru_cache(maxsize=1)
    def evaluated(*weights: float) -> tuple[float, np.ndarray, np.ndarray]:
        return _loss_gradient_hessian(controls, importance, np.array(weights))

    return minimize(
        lambda weights: evaluated(*weights)[:2],
        np.zeros(controls.shape[2]) if start is None else start,
        method="trust-exact",
        jac=True,
        hess=lambda weights: evaluated(*weights)[2],
        options={"gtol": _GRADIENT_TOLERANCE if start is None else _REFIT_TOLERANCE},
    ).x


def _loss_gradient_hessian(
    controls: np.ndarray, importance: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    loss, gradient = _RIDGE * weights @ weights / 2, _RIDGE * weights
    hessian = _RIDGE * np.eye(len(weights))
    for first in range(0, len(controls), _CHUNK_SACCADES):
        terms, share = controls[first : first + _CHUNK_SACCADES], importance[first : first + _CHUNK_SACCADES]
        logs = terms @ weights.astype(np.float32)
        top = logs.max(axis=1, keepdims=True, initial=0)  # the landing's own log odds are 0
        odds = np.exp(np.maximum(logs - top, -40))
        total = odds.sum(axis=1, keepdims=True) + np.exp(-top)
        chances = odds / total
        expected = (chances[:, None] @ terms)[:, 0]
        flat = terms.reshape(-1, len(weights))
        loss += float(share @ (top + np.log(total, dtype=float))[:, 0])
        gradient += share @ expected
        weighted = flat * (chances * share[:, None]).reshape(-1, 1)
        hessian += weighted.T @ flat - (expected.T * share) @ expected
    return float(loss), gradient, hessian
