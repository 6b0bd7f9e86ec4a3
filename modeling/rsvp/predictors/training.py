"""Training the default predictor, and cross-validating it to decide which of its parts to keep."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np

from ....core.progress import track
from ....core.workers import parallel_map, worker_count
from .binomial import evidence, family_offsets, hit_rate
from .fitting import SCOPES, Examples, Fit, fit_scopes, signal_log_odds
from .model import HitRateModel
from .scores import held_out_scores, log_loss

FOLDS = 10
HELD_OUT_RATIO = 4  # the likelihood ratio on held-out answers that a part of the model needs to be kept
BAYES_FACTOR = 3  # also needed for skill: among thousands of terms, one can fit every fold by luck

_BASE, _PICTURES, _WHOLE = range(len(SCOPES))
_ORDER_LIMIT_SDS = 3  # in standard deviations of the effect of order among shuffles
_SEQUENCES_IN_MEMORY = 5000  # over all the folds being fitted at once

Model = TypeVar("Model")


@dataclass(frozen=True)
class Training(Generic[Model]):
    """The result of training.

    `model` has only the parts that held-out data supports, and `whole_model` has them all. `held_out` has each
    sequence's prediction by a fit that never saw its target, or NaN.
    """

    model: Model
    whole_model: Model
    has_skill: bool
    order_matters: bool
    validation: dict[str, Any]
    held_out: np.ndarray


def split_by_target(targets: np.ndarray, parts: int, rng: np.random.Generator) -> np.ndarray:
    """Deal targets at random into parts, and return each sequence's part."""
    distinct, index = np.unique(targets, return_inverse=True)
    return rng.permutation(len(distinct))[index] % parts


def train_model(examples: Examples, *, seed: int = 0) -> Training[HitRateModel]:
    """Fit the base rate, the pictures, and pictures with order. Keep the fullest that held-out data supports."""
    counts = examples.counts
    final, parts = _cross_validate(examples, seed)
    likelihoods, spreads = np.array([evidence(each.sum(axis=0), counts) for each in parts]).T
    gains = likelihoods - likelihoods[_BASE]
    pictures, _, covariates = parts[_WHOLE]
    order_gain = likelihoods[_WHOLE] - evidence(pictures + covariates, counts)[0]
    rates = hit_rate(parts[:, :2].sum(axis=1))  # pictures and order, without the covariates
    losses = [log_loss(each, counts.hits, counts.trials) for each in rates]

    chosen = _WHOLE if order_gain > math.log(HELD_OUT_RATIO) else _PICTURES
    signal = signal_log_odds(examples, final[_BASE])
    predicts = gains.max() > math.log(HELD_OUT_RATIO) and losses[chosen] < losses[_BASE]
    has_skill = bool(predicts and signal > math.log(BAYES_FACTOR))
    validation = held_out_scores(rates[chosen], rates[_BASE], counts.hits, counts.trials)
    validation |= {"order_log_likelihood_gain": order_gain, "log_bayes_factor": signal}
    validation["scopes"] = [
        {"scope": scope, "log_loss": loss, "log_likelihood_gain": gain}
        for scope, loss, gain in zip(SCOPES, losses, gains, strict=True)
    ]
    whole = _with_uncertainty(final[_WHOLE], examples, spreads[_WHOLE], order_gain)
    if has_skill:
        model = _with_uncertainty(final[chosen], examples, spreads[chosen], order_gain)
    else:
        model = replace(final[_BASE].model, spread=spreads[_BASE])
    return Training(model, whole, has_skill, has_skill and chosen == _WHOLE, validation, rates[chosen])


def _cross_validate(examples: Examples, seed: int) -> tuple[list[Fit], np.ndarray]:
    """Return each scope's fit to all the data, and the held-out log odds as [scope, part, sequence].

    A sequence's log odds come from the fold that never saw its target. The parts are those of `Fit.parts`.
    """
    folds = split_by_target(examples.targets, FOLDS, np.random.default_rng(seed))
    training_rows = [folds != fold for fold in range(FOLDS + 1)]  # the last leaves nothing out
    workers = max(1, min(worker_count(), _SEQUENCES_IN_MEMORY // len(folds)))
    fits = parallel_map(partial(fit_scopes, examples), training_rows, workers=workers)
    *fold_fits, final = track(fits, "Cross-validating", len(training_rows))
    parts = np.array([[scope.parts for scope in fold] for fold in fold_fits])
    return final, np.take_along_axis(parts, folds[None, None, None], axis=0)[0]


def _with_uncertainty(fitted: Fit, examples: Examples, spread: float, order_gain: float) -> HitRateModel:
    """Return the fitted model with its `order_limit`, `order_error`, `spread` and `offsets` filled in."""
    model, counts = fitted.model, examples.counts
    pictures, order = model.parts(examples.inputs)
    shuffled_sd = math.sqrt(model.order_score(examples.inputs.shuffled).var(axis=1, ddof=1).mean())
    order_z = math.sqrt(max(2 * order_gain, 1))  # a gain in log likelihood is half a squared z score
    offsets = np.column_stack(family_offsets(pictures + order + fitted.parts[2], counts, spread))
    families = examples.inputs.families[np.unique(counts.family, return_index=True)[1]]
    return replace(
        model,
        order_limit=max(_ORDER_LIMIT_SDS * shuffled_sd, float(np.quantile(np.abs(order), 0.95))),
        order_error=1 / order_z,
        spread=spread,
        offsets=dict(zip(families.tolist(), map(tuple, offsets.tolist()), strict=True)),
    )
