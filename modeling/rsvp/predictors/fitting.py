"""From examples to a `HitRateModel`: the columns of its regression, and their priors."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from .binomial import Counts
from .inputs import PROPERTY_PRIORS, Inputs
from .model import HitRateModel
from .regression import Design, fit, log_bayes_factor
from .terms import Scaling, Term, TermValues, dense_groups, measures, term_priors

SCOPES = ("base rate", "pictures", "pictures and order")

# The prior chance that an effect lies in a property, in a term as shown, or in one of a term's two halves.
_PROPERTY, _AS_SHOWN, _PICTURES_ONLY, _ORDER_ONLY = 0.25, 0.55, 0.1, 0.1
_RECOGNISABILITY_PRIOR = 30
_INTERCEPT_SD, _COVARIATE_SD = 10, 0.7
_NEGLIGIBLE_WEIGHT = 0.004


@dataclass(frozen=True)
class Examples:
    """Sequences with a target, and what observers made of them.

    Attributes
    ----------
    targets
        Numbers the target pictures. All sequences with one target fall on the same side of every split.
    is_shuffle
        Whether the order was drawn at random.
    covariates
        [sequence, column]: who saw it and whether they knew its target; 0 for a typical first view.
    """

    inputs: Inputs
    counts: Counts
    targets: np.ndarray
    is_shuffle: np.ndarray
    covariates: np.ndarray


@dataclass(frozen=True)
class Fit:
    """A model, and for every example the log odds from its pictures, its order and its covariates."""

    model: HitRateModel
    parts: np.ndarray


def fit_scopes(examples: Examples, rows: np.ndarray) -> list[Fit]:
    """Fit each of `SCOPES` to the examples where `rows` is true. Nothing is learned from the others."""
    columns = _Columns(examples, rows)
    return [columns.fitted(*fit(design, examples.counts[rows])) for design in columns.designs()]


def signal_log_odds(examples: Examples, base: Fit) -> float:
    """Return the log Bayes factor for anything at all mattering, against the fit of the base rate."""
    whole = _Columns(examples, np.ones(len(examples.targets), bool)).designs()[-1]
    return log_bayes_factor(whole, examples.counts, base.parts.sum(axis=0))


@cache
def _dictionary() -> tuple[list[Term], TermValues, np.ndarray]:
    terms = list(term_priors())
    return terms, TermValues(terms), np.array(list(term_priors().values()))


class _Columns:
    """Properties, and each term's usual value, value as shown, and their difference: [column, sequence]."""

    def __init__(self, examples: Examples, rows: np.ndarray) -> None:
        inputs, self._rows = examples.inputs, rows
        self._terms, term_values, self._term_priors = _dictionary()
        orderings = measures(np.concatenate([inputs.windows[:, None], inputs.shuffled], axis=1))
        self._measure_scaling = Scaling.of(orderings[rows, 1:].reshape(-1, orderings.shape[-1]))
        self._property_scaling = Scaling.of(inputs.properties[rows])
        values = term_values(self._measure_scaling(orderings))
        self._shown = values[:, 0].copy()
        # A random order counts as one more shuffle. The mean's sampling error is then unrelated to the
        # departure from it, and an effect of the pictures cannot leak into the order's weights.
        self._usual = np.where(examples.is_shuffle, values.mean(axis=1), values[:, 1:].mean(axis=1))
        self._properties = self._property_scaling(inputs.properties).T.astype(np.float32)
        self._controls = np.vstack([np.ones(len(rows)), examples.covariates.T])
        self._starts = len(self._properties) + len(self._terms) * np.arange(4)

    def designs(self) -> list[Design]:
        """Return the design of each scope. Each has the first columns of the next."""
        candidates = np.vstack([self._properties, self._usual, self._shown, self._shown - self._usual])
        candidates = np.compress(self._rows, candidates, axis=1)
        controls = self._controls[:, self._rows]
        control_sd = np.array([_INTERCEPT_SD, *[_COVARIATE_SD] * (len(controls) - 1)])
        of_properties = np.array([*PROPERTY_PRIORS.values(), _RECOGNISABILITY_PRIOR][: self._starts[0]])
        groups = dense_groups(self._terms)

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
        """Gather a design's weights into those of pictures and of order, and drop the negligible terms."""
        padded = np.pad(weights, (0, self._starts[3] - len(weights)))
        of_properties, of_usual, of_shown, of_difference = np.split(padded, self._starts[:3])
        of_pictures, of_order = of_usual + of_shown, of_difference + of_shown
        kept = np.maximum(np.abs(of_pictures), np.abs(of_order)) > _NEGLIGIBLE_WEIGHT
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
