"""Classes of difficulty, agreement between observers, and the reliability of hit rates.

The functions take `answers`: a sequence in each row, an observer in each column, 1 for a hit, 0 for a
miss, and NaN where that observer gave no answer.
"""

import math
from typing import Any

import numpy as np
import pandas as pd

from ...modeling.rsvp.predictors.scores import PAPER_OBSERVERS, reliability

CLASSES = ("hard", "intermediate", "easy")
_SPLITS = 200
_MOST_BINS = 16


def answer_matrix(trials: pd.DataFrame) -> pd.DataFrame:
    """Return `answers` from answered trials with a target: each observer's first answer to each sequence."""
    first = trials.drop_duplicates(["subject", "sequence"]).astype({"response": float})
    return first.pivot(index="sequence", columns="subject", values="response")


def difficulty_classes(answers: pd.DataFrame) -> pd.DataFrame:
    """Return each sequence's observers, hits and class: hard up to 1 hit in 8, easy from 7 in 8."""
    observers, hits = answers.count(axis=1), answers.sum(axis=1).astype(int)
    hard, easy = PAPER_OBSERVERS * hits <= observers, PAPER_OBSERVERS * (observers - hits) <= observers
    classes = {
        "observers": observers,
        "hits": hits,
        "hit_rate": hits / observers,
        "class": np.select([hard, easy], ["hard", "easy"], "intermediate"),
    }
    return pd.DataFrame(classes).reset_index()


def hit_distribution(answers: np.ndarray) -> pd.DataFrame:
    """Count sequences by hit rate, beside what independent observers with the same rates would give."""
    seen = ~np.isnan(answers)
    observers = seen.sum(axis=1)
    chances = np.zeros((len(answers), observers.max() + 1))  # [sequence, number of hits]
    chances[:, 0] = 1
    for saw, rate in zip(seen.T, np.nanmean(answers, axis=0), strict=True):
        chances[saw] = (1 - rate) * chances[saw] + rate * np.roll(chances[saw], 1, axis=1)
    steps = int(np.median(observers))
    steps = steps if steps <= _MOST_BINS else PAPER_OBSERVERS
    bins = np.rint(steps * np.minimum(np.arange(chances.shape[1]) / observers[:, None], 1)).astype(int)
    observed = bins[np.arange(len(answers)), np.nansum(answers, axis=1).astype(int)]
    return pd.DataFrame(
        {
            "hit_rate": np.arange(steps + 1) / steps,
            "sequences": np.bincount(observed, minlength=steps + 1),
            "if_independent": np.bincount(bins.ravel(), chances.ravel(), steps + 1),
        }
    )


def pairwise_agreement(answers: np.ndarray) -> dict[str, Any]:
    """Compare how often two observers give the same answer with what their own hit rates alone would give."""
    seen = ~np.isnan(answers)
    pairs = _over_pairs(seen)
    if not pairs:
        return {"reason": "no sequence with a target was answered by two observers"}
    rates = np.nanmean(answers, axis=0) * seen
    hits = np.nan_to_num(answers)
    observed = (_over_pairs(hits) + _over_pairs(seen - hits)) / pairs
    expected = (_over_pairs(rates) + _over_pairs(seen - rates)) / pairs
    null_variance = _over_pairs(rates * (1 - rates))
    if null_variance < 1e-9:
        return {"reason": "the observers' answers do not vary between sequences"}
    z = _over_pairs(hits - rates) / math.sqrt(null_variance)
    return {
        "observed": observed,
        "if_independent": expected,
        "kappa": (observed - expected) / (1 - expected),
        "z": z,
        "p": math.erfc(abs(z) / math.sqrt(2)),
    }


def _over_pairs(values: np.ndarray) -> float:
    """Sum the products of every two observers' values within each sequence."""
    values = values.astype(float)
    return float((values.sum(axis=1) ** 2 - (values**2).sum(axis=1)).sum() / 2)


def hit_rate_reliability(answers: np.ndarray, rng: np.random.Generator) -> dict[str, Any]:
    """Return the split-half reliability of hit rates, over random halves of the observers, and the noise ceiling."""
    seen, hits = (~np.isnan(answers)).astype(float), np.nan_to_num(answers)
    half = np.array([rng.permutation(answers.shape[1]) % 2 for _ in range(_SPLITS)], dtype=float).T
    counts, sums = [seen @ half, seen @ (1 - half)], [hits @ half, hits @ (1 - half)]
    correlations = []
    for split, both in enumerate(((counts[0] > 0) & (counts[1] > 0)).T):
        rates = np.array([sums[side][both, split] / counts[side][both, split] for side in (0, 1)])
        if both.sum() >= 3 and np.ptp(rates, axis=1).all():
            correlations.append(np.corrcoef(rates)[0, 1])
    if not correlations:
        return {"reason": "it needs three sequences that differ in hits, each answered by two observers"}
    split_half = float(np.mean(correlations))
    true_share = reliability(hits.sum(axis=1), seen.sum(axis=1))
    return {
        "split_half_r": split_half,
        "spearman_brown": 2 * max(split_half, 0) / (1 + max(split_half, 0)),
        "noise_ceiling_r": math.sqrt(true_share or 0),
    }
