"""Fitting the weights: which cell a saccade chose, among that cell and others drawn at random.

With uniformly drawn rivals, this conditional logit estimates the weights of the softmax over the whole map
(McFadden's sampling of alternatives), in a tenth of the memory.
"""

import numpy as np

_RIDGE = 0.04  # per unit of squared weight, against the mean log likelihood
_CHOICES_IN_MEMORY = 5_000_000
_TOLERANCE = 1e-4
_MOST_STEPS = 100
_CHUNK = 256


def rival_count(n_saccades: int) -> int:
    """Return how many rival cells each saccade gets, so that large studies stay within memory."""
    return int(np.clip(_CHOICES_IN_MEMORY // n_saccades, 15, 191))


def choices(terms: np.ndarray, landings: np.ndarray, n_rivals: int, rng: np.random.Generator) -> np.ndarray:
    """Return the rivals' terms less the landing cell's: [saccade, rival, term].

    `terms` is [saccade, term, y, x], and `landings` holds flat cell numbers.
    """
    cells = terms.reshape(*terms.shape[:2], -1)
    saccades = np.arange(len(cells))[:, None]
    rivals = rng.integers(cells.shape[2], size=(len(cells), n_rivals))
    return cells[saccades, :, rivals] - cells[saccades, :, landings[:, None]]


def fit_weights(rivals: np.ndarray, importance: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
    """Return the weights that best explain `choices`, each saccade counting by its `importance`.

    The problem is strictly convex, so `start` changes only how long Newton's method takes.
    """
    importance = (importance / importance.sum()).astype(np.float32)
    weights = np.zeros(rivals.shape[2]) if start is None else start
    loss, step = _loss_and_step(rivals, importance, weights)
    for _ in range(_MOST_STEPS):
        if np.abs(step).max() < _TOLERANCE:
            break
        new_loss, new_step = _loss_and_step(rivals, importance, weights + step)
        if new_loss <= loss + 1e-6:
            weights, loss, step = weights + step, new_loss, new_step
        else:
            step = step / 2
    return weights + step


def _loss_and_step(
    rivals: np.ndarray, importance: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    loss, gradient = _RIDGE * weights @ weights / 2, _RIDGE * weights
    curvature = _RIDGE * np.eye(len(weights))
    for first in range(0, len(rivals), _CHUNK):
        terms, share = rivals[first : first + _CHUNK], importance[first : first + _CHUNK]
        logs = terms @ weights.astype(np.float32)
        top = logs.max(axis=1, keepdims=True, initial=0)  # the landing's own log odds are 0
        odds = np.exp(np.maximum(logs - top, -40))
        total = odds.sum(axis=1, keepdims=True) + np.exp(-top)
        chances = odds / total
        expected = (chances[:, None] @ terms)[:, 0]
        flat = terms.reshape(-1, len(weights))
        loss += float(share @ (top + np.log(total))[:, 0])
        gradient += share @ expected
        weighted = flat * (chances * share[:, None]).reshape(-1, 1)
        curvature += weighted.T @ flat - (expected.T * share) @ expected
    return float(loss), -np.linalg.solve(curvature, gradient)
