"""Scoring predicted hit rates: the 2009 paper's Eqs 1-10, and log loss and correlation, where errors cannot cancel."""

import math
from typing import Any

import numpy as np

from .binomial import SUREST, Counts

PAPER_OBSERVERS = 8

_RESAMPLES = 400


def difficulty_rank(hit_rate: np.ndarray) -> np.ndarray:
    """Return the paper's rank: how many of eight observers find the target, as an integer (Eq 1)."""
    return np.floor(PAPER_OBSERVERS * np.clip(hit_rate, 0, 1) + 0.5).astype(int)


def confusion_matrix(predicted: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Count sequences by [predicted rank, observed rank] (Fig 8)."""
    counts = np.zeros((PAPER_OBSERVERS + 1,) * 2, dtype=int)
    np.add.at(counts, (difficulty_rank(predicted), difficulty_rank(observed)), 1)
    return counts


def paper_score(predicted: np.ndarray, observed: np.ndarray) -> float:
    """Return 1 - E (Eqs 2-7), the paper's share of trials predicted correctly.

    Expected hits are summed within each observed rank before they are compared, so errors cancel.
    """
    surplus = difficulty_rank(predicted) / PAPER_OBSERVERS - observed
    return float(1 - np.abs(np.bincount(difficulty_rank(observed), surplus)).sum() / len(observed))


def paper_baselines(observed: np.ndarray, mean_hit_rate: float) -> dict[str, float]:
    """Score the paper's two baselines.

    The naive one guesses all ranks equally often, which averages one half. The Bayes one always guesses the
    mean hit rate.
    """
    return {
        "naive": paper_score(np.full(len(observed), 0.5), observed),
        "bayes": paper_score(np.full(len(observed), mean_hit_rate), observed),
    }


def paper_gain(score: float, naive: float, bayes: float) -> float | None:
    """Return the gain over the Bayes guess (Eqs 8-10), or None where that is no better than the naive one."""
    return (score - naive) / (bayes - naive) if bayes > naive + 1e-9 else None


def log_loss(predicted: np.ndarray, hits: np.ndarray, trials: np.ndarray) -> float:
    """Return the mean negative log likelihood of a trial, in nats."""
    chance = np.clip(predicted, SUREST, 1 - SUREST)
    return float(-(hits * np.log(chance) + (trials - hits) * np.log1p(-chance)).sum() / trials.sum())


def reliability(hits: np.ndarray, trials: np.ndarray) -> float | None:
    """Return the share of the variance of observed hit rates that is not sampling noise, or None."""
    rates, repeated = hits / trials, trials > 1
    if repeated.sum() < 3 or not np.ptp(rates):
        return None
    trial_variance = np.mean((rates * (1 - rates) * trials)[repeated] / (trials[repeated] - 1))
    return float(max(0, 1 - trial_variance * np.mean(1 / trials) / rates.var(ddof=1)))


def _levelled(predicted: np.ndarray, base_rate: np.ndarray) -> np.ndarray:
    """Give all folds one base rate. Leaving out easy targets lowers it, which would look like a reversed prediction."""
    return predicted - base_rate + base_rate.mean()


def held_out_scores(
    predicted: np.ndarray, base_rate: np.ndarray, hits: np.ndarray, trials: np.ndarray
) -> dict[str, Any]:
    """Score held-out predictions. `base_rate` is, for each, the hit rate of the data that trained it."""
    observed, levelled = hits / trials, _levelled(predicted, base_rate)
    score = paper_score(levelled, observed)
    baselines = paper_baselines(observed, float(base_rate.mean()))
    true_share = reliability(hits, trials)
    varies = np.ptp(levelled) > 1e-4 and np.ptp(observed) > 0
    scores = {
        "sequences": len(hits),
        "log_loss": log_loss(predicted, hits, trials),
        "base_rate_log_loss": log_loss(base_rate, hits, trials),
        "correlation": float(np.corrcoef(levelled, observed)[0, 1]) if varies else None,
        "noise_ceiling_r": None if true_share is None else math.sqrt(true_share),
        "paper_score": score,
        "naive_score": baselines["naive"],
        "bayes_score": baselines["bayes"],
        "gain_over_bayes": paper_gain(score, **baselines),
    }
    reasons = {
        "correlation": "the predicted or the observed hit rates do not vary",
        "noise_ceiling_r": "too few sequences were answered twice, or all have one hit rate",
        "gain_over_bayes": "the Bayes guess is no better than the naive one",
    }
    return scores | {"undefined": {name: why for name, why in reasons.items() if scores[name] is None}}


def with_gain_intervals(
    scores: dict[str, Any], predicted: np.ndarray, base_rate: np.ndarray, counts: Counts, seed: int
) -> dict[str, Any]:
    """Add to `held_out_scores` how far the paper's score is above the Bayes guess's, with 95% intervals.

    The intervals come from resampling targets. Eq 10 divides by the Bayes guess's lead over the naive one, so
    it is withheld unless that lead is clearly above 0.
    """
    observed, n_targets = counts.hits / counts.trials, counts.target.max() + 1
    in_rank = np.eye(PAPER_OBSERVERS + 1)[difficulty_rank(observed)]
    draws = np.random.default_rng(seed).multinomial(n_targets, np.full(n_targets, 1 / n_targets), _RESAMPLES)

    def resampled_scores(guess: np.ndarray) -> np.ndarray:
        surplus = counts.by_target(in_rank * (difficulty_rank(guess) / PAPER_OBSERVERS - observed)[:, None])
        return 1 - np.abs(draws @ surplus).sum(axis=1) / (draws @ np.bincount(counts.target))

    ours, naive, bayes = map(
        resampled_scores, (_levelled(predicted, base_rate), np.array(0.5), np.array(base_rate.mean()))
    )
    scores = scores | {"lead_over_bayes_interval": np.quantile(ours - bayes, (0.025, 0.975))}
    is_ahead = bayes > naive + 1e-9
    if scores["gain_over_bayes"] is not None and is_ahead.mean() > 0.975:
        gains = (ours - naive)[is_ahead] / (bayes - naive)[is_ahead]
        return scores | {"gain_over_bayes_interval": np.quantile(gains, (0.025, 0.975))}
    reason = "it divides by the Bayes guess's lead over the naive one, which is not clearly above 0"
    return scores | {"gain_over_bayes": None, "undefined": scores["undefined"] | {"gain_over_bayes": reason}}
