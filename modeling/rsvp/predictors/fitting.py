"""Fitting a `HitRateModel`: building the regression's columns and priors, and reading off its weights."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from .binomial import Counts
from .inputs import PROPERTY_PRIORS, Inputs
from .model import HitRateModel
from .regression import Design, fit, log_bayes_factor
from .terms import Scaling, Term, TermValues, measures, ridge_blocks, term_priors

# Three nested models, from the simplest to the fullest.
SCOPES = ("base rate", "pictures", "pictures and order")

# The prior probability that an effect lies in a property of the pictures, in a term's value as shown, in its mean
# over shuffles (pictures only), or in the difference between those two (order only).
_PROPERTY, _AS_SHOWN, _PICTURES_ONLY, _ORDER_ONLY = 0.25, 0.55, 0.1, 0.1
_RECOGNISABILITY_PRIOR = 30
_INTERCEPT_SD, _COVARIATE_SD = 10, 0.7
_NEGLIGIBLE_WEIGHT = 0.004


@dataclass(frozen=True)
class Examples:
    """The training data: sequences with a target, and how often observers found it.

    Attributes
    ----------
    targets
        A number for each sequence's target picture. Cross-validation keeps sequences with one target together.
    is_shuffle
        Whether the order was drawn at random.
    covariates
        [sequence, column]: which observers saw it, and how many of its trials were repeated views. All are 0
        for a first view by the usual mix of observers.
    """

    inputs: Inputs
    counts: Counts
    targets: np.ndarray
    is_shuffle: np.ndarray
    covariates: np.ndarray


@dataclass(frozen=True)
class Fit:
    """A fitted model. `parts` is [3, sequence]: the log odds due to pictures, to order and to covariates."""

    model: HitRateModel
    parts: np.ndarray


def fit_scopes(examples: Examples, rows: np.ndarray) -> list[Fit]:
    """Fit each of `SCOPES` to the examples where `rows` is true. The other examples are only predicted."""
    columns = _Columns(examples, rows)
    return [columns.fitted(*fit(design, examples.counts[rows])) for design in columns.designs()]


def signal_log_odds(examples: Examples, base: Fit) -> float:
    """Return the log Bayes factor for some property or term having an effect, against the base rate alone."""
    whole = _Columns(examples, np.ones(len(examples.targets), bool)).designs()[-1]
    return log_bayes_factor(whole, examples.counts, base.parts.sum(axis=0))


@cache
def _all_terms() -> tuple[list[Term], TermValues, np.ndarray]:
    """Return every term, the function that computes their values, and their prior weights."""
    terms = list(term_priors())
    return terms, TermValues(terms), np.array(list(term_priors().values()))


class _Columns:
    """The candidate columns of the regression, each stored as a row: [column, sequence].

    They come in four runs: the pictures' properties, each term's mean over shuffles (its usual value), its
    value as shown, and the difference between those two.
    """

    def __init__(self, examples: Examples, rows: np.ndarray) -> None:
        inputs, self._rows = examples.inputs, rows
        self._terms, term_values, self._term_priors = _all_terms()
        orderings = measures(np.concatenate([inputs.windows[:, None], inputs.shuffled], axis=1))
        self._measure_scaling = Scaling.of(orderings[rows, 1:].reshape(-1, orderings.shape[-1]))
        self._property_scaling = Scaling.of(inputs.properties[rows])
        values = term_values(self._measure_scaling(orderings))
        self._shown = values[:, 0].copy()
        # If the order shown was itself random, it joins the shuffles in the mean. The mean's sampling error is then
        # uncorrelated with the difference from it, so an effect of the pictures cannot pass for one of order.
        self._usual = np.where(examples.is_shuffle, values.mean(axis=1), values[:, 1:].mean(axis=1))
        self._properties = self._property_scaling(inputs.properties).T.astype(np.float32)
        self._controls = np.vstack([np.ones(len(rows)), examples.covariates.T])
        # Where the usual values, the shown values and the differences start, and where the last of them ends.
        self._starts = len(self._properties) + len(self._terms) * np.arange(4)

    def designs(self) -> list[Design]:
        """Return a design for each of `SCOPES`. Each one's columns are the first columns of the next."""
        candidates = np.vstack([self._properties, self._usual, self._shown, self._shown - self._usual])
        candidates = np.compress(self._rows, candidates, axis=1)
        controls = self._controls[:, self._rows]
        control_sd = np.array([_INTERCEPT_SD, *[_COVARIATE_SD] * (len(controls) - 1)])
        of_properties = np.array([*PROPERTY_PRIORS.values(), _RECOGNISABILITY_PRIOR][: self._starts[0]])
        groups = ridge_blocks(self._terms)

        def design(shares: list[float], dense_start: int) -> Design:
            of_terms = np.outer(shares, self._term_priors).ravel()
            priors = np.append(_PROPERTY * of_properties / of_properties.sum(), of_terms)
            blocks = [np.arange(self._starts[0]), *(dense_start + group for group in groups)]
            return Design(controls, control_sd, candidates[: len(priors)], priors, blocks)

        return [
            Design(controls, control_sd, candidates[:0], np.zeros(0)),
            design([1 - _PROPERTY], self._starts[0]),
            design([_PICTURES_ONLY, _AS_SHOWN, _ORDER_ONLY], self._starts[1]),
        ]

    def fitted(self, control_weights: np.ndarray, weights: np.ndarray) -> Fit:
        """Turn a design's weights into a picture weight and an order weight per term; drop negligible terms."""
        padded = np.pad(weights, (0, self._starts[3] - len(weights)))
        of_properties, of_usual, of_shown, of_difference = np.split(padded, self._starts[:3])
        of_pictures, of_order = of_usual + of_shown, of_difference + of_shown
        kept = np.maximum(np.abs(of_pictures), np.abs(of_order)) > _NEGLIGIBLE_WEIGHT
        # The mean contribution of the dropped terms moves into the intercept.
        intercept = control_weights[0] + (of_pictures * ~kept) @ self._usual[:, self._rows].mean(axis=1)
        model = HitRateModel(
            intercept=float(intercept),
            terms=tuple(self._terms[index] for index in np.flatnonzero(kept)),
            measure_scaling=self._measure_scaling,
            picture_weights=of_pictures[kept],
            order_weights=of_order[kept],
            property_scaling=self._property_scaling,
            property_weights=of_properties,
        )
        parts = [
            intercept + of_properties @ self._properties + model.picture_weights @ self._usual[kept],
            model.order_weights @ (self._shown[kept] - self._usual[kept]),
            control_weights[1:] @ self._controls[1:],
        ]
        return Fit(model, np.array(parts))
