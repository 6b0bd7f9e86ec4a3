"""Training the default predictor, and cross-validating it to decide which of its parts to keep."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, stdtrit
from sklearn.linear_model import LogisticRegression

from ....core.progress import track
from ....core.workers import parallel_map
from .binomial import SUREST, Counts, evidence, hit_rate, hit_rate_log_odds, steepening, target_offsets
from .fitting import BASE_RATE, PICTURES, SCOPES, WHOLE, WITHOUT_SURPRISE, Examples, Regression, usual_value
from .held_out import FOLDS, HELD_OUT_RATIO, Training, split_by_target
from .model import HitRateModel
from .scores import held_out_scores, log_loss, with_gain_intervals

_ORDER_LIMIT_SDS = 3  # in standard deviations of the effect of order among shuffles
_UNPENALISED = 10  # a factor on a column that keeps the penalty off its weight
_COVARIATE_VARIANCE = 0.5  # the prior for an observer's effect, or that of a repeated view, in log odds


def train_model(examples: Examples, *, seed: int = 0) -> Training[HitRateModel]:
    """Fit each of `SCOPES`, and keep the fullest that held-out data supports."""
    counts, regression = examples.counts, Regression(examples)
    folds = split_by_target(counts.target, FOLDS, np.random.default_rng(seed))
    training_rows = [folds != fold for fold in range(FOLDS + 1)]  # the last leaves nothing out
    models = list(track(parallel_map(regression.fit, training_rows), "Cross-validating", len(training_rows)))
    fits = list(parallel_map(partial(_calibrated, examples, folds), zip(*models, strict=True)))

    def squared_errors(log_odds: np.ndarray) -> np.ndarray:
        return regression.whiten(counts.hits / counts.trials - hit_rate(log_odds)) ** 2

    noise = squared_errors(fits[WHOLE].held_out.sum(axis=0)).mean() + 1e-3

    def misfit(log_odds: np.ndarray) -> np.ndarray:
        """Return each target's negative log likelihood, up to a constant, as if the noise were normal."""
        return counts.by_target(squared_errors(log_odds) / (2 * noise))

    misfits = [misfit(fit.held_out.sum(axis=0)) for fit in fits]
    gains = [float(np.sum(misfits[BASE_RATE] - each)) for each in misfits]
    pictures, _, covariates = fits[WHOLE].held_out
    order_gain = float(np.sum(misfit(pictures + covariates) - misfits[WHOLE]))
    rates = [hit_rate(fit.over_observers * fit.held_out[:2].sum(axis=0)) for fit in fits]
    losses = [log_loss(each, counts.hits, counts.trials) for each in rates]

    chosen = WHOLE if order_gain > math.log(HELD_OUT_RATIO) else PICTURES
    has_skill = gains[chosen] > math.log(HELD_OUT_RATIO) and losses[chosen] < losses[BASE_RATE]
    validation = held_out_scores(rates[chosen], rates[BASE_RATE], counts.hits, counts.trials)
    validation = with_gain_intervals(validation, rates[chosen], rates[BASE_RATE], counts, seed)
    validation["order_log_likelihood_gain"] = order_gain
    validation["surprise_gain"] = _total_with_interval(misfits[WITHOUT_SURPRISE] - misfits[WHOLE])
    validation["scopes"] = [
        {"scope": scope, "log_loss": loss, "log_likelihood_gain": gain}
        for scope, loss, gain in zip(SCOPES, losses, gains, strict=True)
    ]
    whole = _with_uncertainty(fits[WHOLE], examples, order_gain)
    if not has_skill:
        base = fits[BASE_RATE]
        model = replace(
            base.model.scaled(0, base.over_observers), spread=evidence(base.held_out.sum(axis=0), counts)[1]
        )
    else:
        model = whole if chosen == WHOLE else _with_uncertainty(fits[PICTURES], examples, order_gain)
    return Training(model, whole, has_skill, has_skill and chosen == WHOLE, validation, rates[chosen])


class _Fit(NamedTuple):
    """A model of all the data. `held_out` is [3, sequence]: the log odds due to pictures, order and covariates."""

    model: HitRateModel
    held_out: np.ndarray

    @property
    def over_observers(self) -> float:
        """The factor from the log odds of the average observer to those of the group's mean hit rate."""
        return 1 / steepening(self.held_out[2].var()).item()


def _calibrated(examples: Examples, folds: np.ndarray, models: Sequence[HitRateModel]) -> _Fit:
    """Turn one scope's models, one for each fold and a last for all the data, into log odds.

    The scale comes from a logistic regression on held-out scores, so that luck in the fit does not inflate it.
    """
    scores = np.zeros((2, len(folds)))
    for fold in np.unique(folds):
        pictures, by_order = models[fold].scores(examples.inputs[folds == fold])
        order = by_order[:, 0] - usual_value(by_order, examples.is_shuffle[folds == fold])
        own = pictures + by_order[:, 0] - by_order[:, 1:].mean(axis=1)
        scores[:, folds == fold] = own - order, order
    score, counts = scores.sum(axis=0), examples.counts
    is_timing = np.reshape(list(examples.timing_columns.values()), (-1, len(folds))).T
    intercept, slope, weights = _logistic(
        counts, score, np.hstack([examples.covariates, _UNPENALISED * is_timing])
    )
    of_covariates, of_timings = np.split(weights, [examples.covariates.shape[1]])
    of_timings = _UNPENALISED * of_timings
    covariate, by_timing = examples.covariates @ of_covariates, is_timing @ of_timings
    # The covariates go into each fold as one column, which is quicker and treats all scopes alike.
    controls = _UNPENALISED * (covariate + by_timing)[:, None]
    held_out = np.zeros((3, len(folds)))
    for fold in np.unique(folds):
        rows = folds == fold
        own_intercept, own_slope, _ = _logistic(counts[~rows], score[~rows], controls[~rows])
        held_out[:2, rows] = own_intercept + own_slope * scores[0, rows], own_slope * scores[1, rows]
    held_out[0] += by_timing  # every scope gets it, so that knowing the rate counts as no skill
    held_out[2] = covariate
    timing_effects = dict(zip(examples.timing_columns, of_timings.tolist(), strict=True))
    return _Fit(replace(models[-1].scaled(intercept, slope), timing_effects=timing_effects), held_out)


def _logistic(counts: Counts, score: np.ndarray, covariates: np.ndarray) -> tuple[float, float, np.ndarray]:
    """Return the intercept, the score's slope (never below 0) and the covariates' weights, for `hit_rate`."""
    # Half a hit and half a miss at the origin keep the fit finite if nobody ever misses, or nobody hits.
    columns = np.vstack(
        [np.column_stack([_UNPENALISED * score, covariates]), np.zeros(1 + covariates.shape[1])]
    )
    weights = np.concatenate([counts.hits, [0.5], counts.trials - counts.hits, [0.5]])
    is_miss, rows = np.divmod(np.flatnonzero(weights), len(columns))
    found = LogisticRegression(solver="newton-cholesky")
    # Weighing the data by the prior's variance is the same as dividing the penalty by it.
    found.fit(columns[rows], is_miss == 0, _COVARIATE_VARIANCE * weights[weights > 0])
    slopes = np.ravel(found.coef_) / (1 - 2 * SUREST)
    if slopes[0] < 0:
        return _logistic(counts, np.zeros_like(score), covariates)
    return hit_rate_log_odds(expit(found.intercept_)).item(), _UNPENALISED * float(slopes[0]), slopes[1:]


def _total_with_interval(by_target: np.ndarray) -> dict[str, float]:
    """Return a sum over targets, with a 95% interval that treats them as a sample."""
    margin = stdtrit(len(by_target) - 1, 0.975) * by_target.std(ddof=1) * math.sqrt(len(by_target))
    return {"total": by_target.sum(), "low": by_target.sum() - margin, "high": by_target.sum() + margin}


def _with_uncertainty(fit: _Fit, examples: Examples, order_gain: float) -> HitRateModel:
    """Return the fitted model with its `order_limit`, `order_error`, `spread` and `offsets` filled in."""
    model, inputs, counts = fit.model, examples.inputs, examples.counts
    pictures, by_order = model.scores(inputs)
    order = by_order[:, 0] - by_order[:, 1:].mean(axis=1)
    random_orders = by_order[:, 1:] if by_order.shape[1] > 2 else by_order[examples.is_shuffle]
    shuffled_sd = math.sqrt(random_orders.var(axis=1, ddof=1).sum() / max(len(random_orders), 1))
    order_z = math.sqrt(max(2 * order_gain, 1))  # a gain in log likelihood is half a squared z score
    spread = evidence(fit.held_out.sum(axis=0), counts)[1]
    means, variances = target_offsets(pictures + order + fit.held_out[2], counts, spread)
    factor, offsets = fit.over_observers, {}
    by_target = pd.DataFrame({"target": inputs.targets, "family": inputs.families}).groupby(counts.target)
    for own, mean, variance in zip((own for _, own in by_target), factor * means, variances, strict=True):
        # Among other distractors a target keeps its offset, but that is as uncertain as a new target's.
        offsets[own["target"].iloc[0]] = mean, spread**2
        if own["family"].nunique() == 1:
            offsets[own["family"].iloc[0]] = mean, variance
    return replace(
        model.scaled(0, factor),
        order_limit=factor * max(_ORDER_LIMIT_SDS * shuffled_sd, float(np.quantile(np.abs(order), 0.95))),
        order_error=1 / order_z,
        spread=spread,
        offsets=offsets,
    )
