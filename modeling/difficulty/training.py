"""Fitting the default predictor, and finding out on held-out targets how much of it to believe."""

import math
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from ...study.parallel import parallel_map
from .binomial import Counts, evidence, family_offsets, hit_rate
from .inputs import PROPERTY_PRIORS, Inputs
from .model import HitRateModel
from .regression import Design, fit
from .scores import held_out_scores, log_loss
from .terms import Scaling, TermValues, measures, term_priors

FOLDS = 10
CONVINCING_RATIO = 5  # how much likelier a part of the model must make the held-out answers

SCOPES = ("base rate", "pictures", "pictures and order")

# The prior chance that an effect lies in a term as shown, in its two halves, or in a property.
_AS_SHOWN, _ORDER_ONLY, _PICTURES_ONLY, _PROPERTY = 0.55, 0.1, 0.1, 0.25
_RECOGNISABILITY_PRIOR = 30
_NEGLIGIBLE = 0.003  # of the largest weight
_TRUSTED_SDS = 3
_CONTROL_SD = 0.7


@dataclass(frozen=True)
class Examples:
    """Sequences with a target, and what observers made of them.

    Attributes
    ----------
    targets
        Numbers the target pictures. All sequences with one target fall on the same side of every split.
    is_shuffle
        Whether the order was drawn at random.
    circumstances
        [sequence, column]: who saw it and whether they had seen its target before, 0 for a typical first view.
    """

    inputs: Inputs
    counts: Counts
    targets: np.ndarray
    is_shuffle: np.ndarray
    circumstances: np.ndarray


@dataclass(frozen=True)
class Training:
    """The model that held-out data supports, the whole one whether supported or not, and the evidence."""

    model: HitRateModel
    whole_model: HitRateModel
    has_skill: bool
    order_matters: bool
    validation: dict[str, Any]
    held_out: np.ndarray


def split_by_target(targets: np.ndarray, parts: int, rng: np.random.Generator) -> np.ndarray:
    """Deal targets at random into parts, and return each sequence's part."""
    distinct, index = np.unique(targets, return_inverse=True)
    return rng.permutation(len(distinct))[index] % parts


def train_model(examples: Examples, *, seed: int = 0, workers: int | None = None) -> Training:
    """Fit the base rate, the pictures, and pictures with order; keep the fullest that earns its place."""
    counts = examples.counts
    folds = split_by_target(examples.targets, FOLDS, np.random.default_rng(seed))
    orderings = measures(np.concatenate([examples.inputs.windows[:, None], examples.inputs.shuffled], axis=1))
    training_rows = [folds != fold for fold in range(folds.max() + 1)] + [np.ones(len(folds), bool)]
    *fold_fits, final = parallel_map(
        partial(_fit_scopes, examples, orderings), training_rows, workers=workers
    )
    # [scope, pictures or order or circumstances, sequence], each from the fit that never saw its target
    parts = np.array([[found.parts for found in fits] for fits in fold_fits])
    parts = np.take_along_axis(parts, folds[None, None, None], axis=0)[0]
    likelihoods, spreads = zip(*(evidence(each.sum(axis=0), counts) for each in parts), strict=True)
    rates = hit_rate(parts[:, :2].sum(axis=1))
    losses = [log_loss(each, counts.hits, counts.trials) for each in rates]
    order_gain = likelihoods[2] - evidence(parts[2, 0] + parts[2, 2], counts)[0]
    chosen = _supported(likelihoods, order_gain, losses)
    models = [
        _with_uncertainty(found.model, examples, spread, order_gain, known=index > 0)
        for index, (found, spread) in enumerate(zip(final, spreads, strict=True))
    ]
    scored = chosen or 2  # without skill, show how the attempt fared
    validation = held_out_scores(rates[scored], rates[0], counts.hits, counts.trials) | {
        "folds": len(fold_fits),
        "order_log_likelihood_gain": order_gain,
        "scopes": [
            {"scope": scope, "log_loss": loss, "log_likelihood_gain": likelihood - likelihoods[0]}
            for scope, loss, likelihood in zip(SCOPES, losses, likelihoods, strict=True)
        ],
    }
    return Training(models[chosen], models[2], chosen > 0, chosen == 2, validation, rates[scored])


def _supported(likelihoods: tuple[float, ...], order_gain: float, losses: list[float]) -> int:
    base, pictures, whole = likelihoods
    needed = math.log(CONVINCING_RATIO)
    if order_gain > needed and losses[2] < losses[0]:
        return 2
    return int(max(pictures, whole) - base > needed and pictures > base and losses[1] < losses[0])


@dataclass(frozen=True)
class _Fit:
    model: HitRateModel
    parts: np.ndarray  # the log odds from pictures, order and circumstances, for every sequence


@cache
def _dictionary() -> tuple[TermValues, np.ndarray, np.ndarray]:
    """Return all the terms, their priors, and which of them may all matter a little."""
    terms = list(term_priors())
    near = [
        term.shape == "straight"
        and comparison in ("frame -1", "target", "frame +1", "masking")
        and statistic in ("mean", "std")
        for term in terms
        for comparison, _, statistic in term.measures[:1]
    ]
    return TermValues(terms), np.array(list(term_priors().values())), np.flatnonzero(near)


def _fit_scopes(examples: Examples, orderings: np.ndarray, rows: np.ndarray) -> list[_Fit]:
    """Fit each of `SCOPES` to some rows. `orderings` is [sequence, as shown and then shuffled, measure]."""
    term_values, term_prior, near = _dictionary()
    scaling = Scaling.of(orderings[rows, 1:].reshape(-1, orderings.shape[-1]))
    values = term_values(scaling(orderings).swapaxes(0, 1))
    # A random order counts as one more shuffle. The mean's sampling error is then unrelated to the departure
    # from it, and an effect of the pictures cannot leak into the order's weights.
    shown = values[:, 0]
    usual = np.where(examples.is_shuffle, values.mean(axis=1), values[:, 1:].mean(axis=1))
    property_scaling = Scaling.of(examples.inputs.properties[rows])
    properties = property_scaling(examples.inputs.properties).T.astype(np.float32)
    property_prior = np.array([*PROPERTY_PRIORS.values(), _RECOGNISABILITY_PRIOR][: len(properties)])
    controls = np.vstack([np.ones(len(rows)), examples.circumstances.T])
    control_sd = np.array([10, *[_CONTROL_SD] * (len(controls) - 1)])

    edges = len(properties) + len(shown) * np.arange(4)
    candidates = np.vstack([properties, usual, shown, shown - usual])[:, rows]
    property_prior = _PROPERTY * property_prior / property_prior.sum()
    priors = [
        np.zeros(0),
        np.concatenate([property_prior, (1 - _PROPERTY) * term_prior]),
        np.concatenate(
            [property_prior, *(share * term_prior for share in (_PICTURES_ONLY, _AS_SHOWN, _ORDER_ONLY))]
        ),
    ]
    blocks = [[], *([np.arange(edges[0]), start + near] for start in edges[:2])]
    fits = []
    for prior, block in zip(priors, blocks, strict=True):
        design = Design(controls[:, rows], control_sd, candidates[: len(prior)], prior, block)
        control_weights, weights = fit(design, examples.counts[rows])
        of_properties, of_usual, of_shown, of_order = np.split(
            np.pad(weights, (0, edges[3] - len(prior))), edges[:3]
        )
        of_pictures, of_order = _pruned(np.array([of_usual + of_shown, of_order + of_shown]))
        # What the pruned terms gave on average stays in the intercept.
        intercept = control_weights[0] + (of_usual + of_shown - of_pictures) @ usual[:, rows].mean(axis=1)
        kept = np.flatnonzero((of_pictures != 0) | (of_order != 0))
        terms = list(term_priors())
        model = HitRateModel(
            float(intercept),
            tuple(terms[index] for index in kept),
            scaling,
            of_pictures[kept],
            of_order[kept],
            property_scaling,
            of_properties,
        )
        parts = [
            intercept + of_properties @ properties + of_pictures[kept] @ usual[kept],
            of_order[kept] @ (shown[kept] - usual[kept]),
            control_weights[1:] @ controls[1:],
        ]
        fits.append(_Fit(model, np.array(parts)))
    return fits


def _pruned(weights: np.ndarray) -> np.ndarray:
    return np.where(np.abs(weights).max(axis=0) > _NEGLIGIBLE * np.abs(weights).max(), weights, 0)


def _with_uncertainty(
    model: HitRateModel, examples: Examples, spread: float, order_gain: float, *, known: bool
) -> HitRateModel:
    pictures, order = model.parts(examples.inputs)
    shuffled_sd = math.sqrt(model.order_score(examples.inputs.shuffled).var(axis=1, ddof=1).mean())
    model = replace(
        model,
        spread=spread,
        order_limit=max(_TRUSTED_SDS * shuffled_sd, float(np.quantile(np.abs(order), 0.95))),
        order_error=1
        / math.sqrt(max(2 * order_gain, 1)),  # a gain in log likelihood is half a squared z score
    )
    if not known:
        return model
    mean, variance = family_offsets(pictures + order, examples.counts, spread)
    families = examples.inputs.families[np.unique(examples.counts.family, return_index=True)[1]]
    return replace(
        model,
        offsets=dict(zip(families.tolist(), zip(mean.tolist(), variance.tolist(), strict=True), strict=True)),
    )
