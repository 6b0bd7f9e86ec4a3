"""The default predictor's regression: its columns, and the model that its weights stand for."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ....stimuli.rsvp.timing import Timing
from .binomial import Counts, Whitening, hit_rate, hit_rate_log_odds, steepening
from .inputs import NO_PICTURE, Inputs
from .model import HitRateModel
from .regression import ENTRY_Z, NONLINEAR_Z, PLANNED_Z, Design, fitted_weights
from .terms import FRAME_TERMS, NEIGHBOUR_TERMS, PAPER_TERM, TERMS, Scaling, TermValues, measures

# What a fit may use.
SCOPES = ("base rate", "pictures", "pictures and order, without surprise", "pictures and order")
BASE_RATE, PICTURES, WITHOUT_SURPRISE, WHOLE = range(len(SCOPES))

_LEAST_FLANKER_SHOWINGS = 30  # a picture gets effects of its own if it was a flanker in this many sequences
_MOST_FLANKERS = 200
_SCALED_FROM = 4000  # sequences that set the mean and spread of each measure
_AT_ONCE = 500  # sequences or columns; it limits memory


@dataclass(frozen=True)
class Examples:
    """The training data: sequences with a target, and how often observers found it.

    Attributes
    ----------
    is_shuffle
        Whether the order was drawn at random.
    covariates
        [sequence, column]: which observers saw it, and how many of its trials were repeated views. All are 0
        for a first view by the usual mix of observers.
    """

    inputs: Inputs
    counts: Counts
    is_shuffle: np.ndarray
    covariates: np.ndarray

    @cached_property
    def timing_columns(self) -> dict[Timing, np.ndarray]:
        """For each timing, whether each sequence has it. Empty if they all have the same."""
        timings = self.inputs.timings
        columns = {Timing(*row): (timings == row).all(axis=1) for row in np.unique(timings, axis=0).tolist()}
        return columns if len(columns) > 1 else {}


class _Runs(NamedTuple):
    """The indices of each kind of column."""

    properties: np.ndarray
    usual: np.ndarray  # each term's mean over shuffles
    shown: np.ndarray  # its value in the order shown
    flankers: np.ndarray  # whether a picture came just before the target, and whether just after it


class Regression:
    """The columns of some examples, ready to be fitted to any of their rows."""

    def __init__(self, examples: Examples) -> None:
        self._examples, inputs, counts = examples, examples.inputs, examples.counts
        sample = inputs.orders.part(slice(None, None, 1 + len(inputs) // _SCALED_FROM))
        shuffled = measures(sample.windows[:, 1:], sample.neighbours[:, 1:])
        self._measure_scaling = Scaling.of(shuffled.reshape(-1, shuffled.shape[-1]))
        self._property_scaling = Scaling.of(inputs.properties)
        self._flankers = _recurring_flankers(inputs)
        sizes = [inputs.properties.shape[1], len(TERMS), len(TERMS), 2 * len(self._flankers)]
        self._runs = _Runs(*np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1]))

        self.whiten = Whitening(counts)
        self._controls = self.whiten(
            np.vstack([np.ones(len(inputs)), examples.covariates.T, *examples.timing_columns.values()])
        )
        self._columns = self._raw_columns(sum(sizes))
        self._means = self._columns.mean(axis=1, dtype=float)
        # What observers, repeated views and timing could explain is taken out, so that no term gets credit for it.
        basis = _orthonormal(self._controls).astype(np.float32)
        for start in range(0, len(self._columns), _AT_ONCE):
            whitened = self.whiten(self._columns[start : start + _AT_ONCE])
            self._columns[start : start + _AT_ONCE] = whitened - (whitened @ basis.T) @ basis
        lengths = np.sqrt(np.vecdot(self._columns, self._columns), dtype=float)
        self._lengths = np.where(lengths > 1e-3 * np.sqrt(len(inputs)), lengths, np.inf)

    def _raw_columns(self, count: int) -> np.ndarray:
        inputs, runs, term_values = self._examples.inputs, self._runs, TermValues(TERMS)
        columns = np.empty((count, len(inputs)), np.float32)
        columns[runs.properties] = self._property_scaling(inputs.properties).T
        for start in range(0, len(inputs), _AT_ONCE):
            rows = slice(start, start + _AT_ONCE)
            orders = inputs.orders.part(rows)
            values = term_values(self._measure_scaling(measures(orders.windows, orders.neighbours)))
            columns[runs.shown, rows] = values[:, 0]
            columns[runs.usual, rows] = usual_value(values.swapaxes(1, 2), self._examples.is_shuffle[rows])
        is_there = np.equal(inputs.orders.flankers[:, 0].T, self._flankers[:, None, None])
        columns[runs.flankers] = is_there.reshape(-1, len(inputs))
        return columns

    def fit(self, rows: np.ndarray) -> list[HitRateModel]:
        """Fit each of `SCOPES` to the answers where `rows` is true. The models' log odds average 0."""
        counts, basis = self._examples.counts, _orthonormal(self._controls[:, rows])
        base_rate = counts.hits[rows].sum() / counts.trials[rows].sum()

        def residual_of(fitted: np.ndarray) -> np.ndarray:
            """Return the errors in hit rate, in the units of log odds, as logistic regression does at each step."""
            log_odds = self.whiten.undo(fitted)
            rates = hit_rate(log_odds + hit_rate_log_odds(base_rate) * steepening(log_odds.var()))
            errors = self.whiten(counts.hits / counts.trials - rates)[rows]
            return (errors - (basis @ errors) @ basis) / np.mean(rates * (1 - rates))

        return [
            self._model(fitted_weights(self._design(scope), residual_of, rows))
            for scope in range(len(SCOPES))
        ]

    def _design(self, scope: int) -> Design:
        runs, entry_z = self._runs, np.full(len(self._columns), np.inf)
        neighbours, frames = (
            np.array([_TERM_INDEX[term] for term in terms]) for terms in (NEIGHBOUR_TERMS, FRAME_TERMS)
        )
        groups = {
            BASE_RATE: [],
            PICTURES: [runs.properties],
            WITHOUT_SURPRISE: [runs.shown[neighbours], runs.flankers, runs.properties],
            WHOLE: [runs.shown[neighbours], runs.flankers, runs.properties, runs.shown[frames]],
        }[scope]
        singles = {
            BASE_RATE: [],
            PICTURES: [runs.properties, runs.usual],
            WITHOUT_SURPRISE: [runs.properties, runs.usual[neighbours], runs.shown[neighbours]],
            WHOLE: [runs.properties, runs.usual, runs.shown],
        }[scope]
        for indices in singles:
            entry_z[indices] = ENTRY_Z
        for run in (runs.usual, runs.shown):
            entry_z[run[_IS_NONLINEAR]] += NONLINEAR_Z - ENTRY_Z
        if scope in (PICTURES, WHOLE):
            entry_z[(runs.shown if scope == WHOLE else runs.usual)[_TERM_INDEX[PAPER_TERM]]] = PLANNED_Z
        return Design(self._columns, self._lengths, entry_z, [group for group in groups if len(group)])

    def _model(self, weights: np.ndarray) -> HitRateModel:
        """Turn the columns' weights into a picture weight and an order weight for each term that has any."""
        of_properties, of_usual, of_shown, of_flankers = (weights[run] for run in self._runs)
        kept = (of_usual != 0) | (of_shown != 0)
        effects = zip(self._flankers.tolist(), of_flankers.reshape(-1, 2).tolist(), strict=True)
        return HitRateModel(
            intercept=-float(weights @ self._means),
            terms=tuple(TERMS[index] for index in np.flatnonzero(kept)),
            measure_scaling=self._measure_scaling,
            picture_weights=(of_usual + of_shown)[kept],
            order_weights=of_shown[kept],
            property_scaling=self._property_scaling,
            property_weights=of_properties,
            flanker_effects={picture: tuple(pair) for picture, pair in effects if any(pair)},
        )


_TERM_INDEX = {term: index for index, term in enumerate(TERMS)}
_IS_NONLINEAR = np.array([term.shape != "straight" for term in TERMS])


def usual_value(values: np.ndarray, is_shuffle: np.ndarray) -> np.ndarray:
    """Average [..., sequence, order] over the random orders.

    If the order shown was itself random, it joins the shuffles. The mean's sampling error is then uncorrelated with
    the difference from it, so an effect of the pictures cannot pass for one of order.
    """
    return np.where(is_shuffle, values.mean(axis=-1), values[..., 1:].mean(axis=-1))


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    """Return orthonormal rows that span the same space as these, which need not be independent."""
    sizes, directions = np.linalg.eigh(columns @ columns.T)
    kept = sizes > 1e-9 * sizes[-1]
    return (directions[:, kept] / np.sqrt(sizes[kept])).T @ columns


def _recurring_flankers(inputs: Inputs) -> np.ndarray:
    showings = Counter(inputs.orders.flankers[:, 0].ravel().tolist())
    del showings[NO_PICTURE]
    often = [
        picture for picture, count in showings.most_common(_MOST_FLANKERS) if count >= _LEAST_FLANKER_SHOWINGS
    ]
    return np.array(often, np.int64)
