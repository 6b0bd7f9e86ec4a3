"""Reordering to a chosen hit rate: the goal of the search, and the hit rates predicted for its results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ...core.arguments import argument
from ...core.errors import InputError
from ...stimuli.rsvp.orderings import family_key
from ...stimuli.rsvp.sequences import RsvpSequence
from ...stimuli.rsvp.sets import HIT_RATE_COLUMNS, PROMISED_TIMING
from ...stimuli.rsvp.timing import Timing
from .candidates import Candidates, Rating
from .hit_rates import predictor_for, sequence_inputs
from .predictors.inputs import Inputs, Surveyor
from .predictors.model import HitRateModel
from .predictors.predictor import Predictor, PredictorSource
from .search import Order

HIT_RATE_TOLERANCE = 0.015

_SEARCH_TOLERANCE = 0.025  # in log odds, which is under one percentage point of hit rate
_UNIT = 0.5  # about what a shuffle does to the log odds
_EVALUATIONS = 250  # enough for the dozen places nearest the target; a longer search rarely helps


@dataclass(frozen=True)
class HitRateGoal:
    """A hit rate, and the order score `needed` for it, by family and timing. Its repr is part of the cache key."""

    hit_rate: float
    predictor_sha256: str
    trusted: bool
    default_ms: float  # how long a picture lasts if its sequence does not say
    model: HitRateModel = field(repr=False)
    needed: Mapping[tuple[str, Timing], float] = field(repr=False)

    @property
    def condition(self) -> str:
        """The name of the condition that meets this goal."""
        return f"hit_rate_{self.hit_rate:g}"

    def explore(self, candidates: Candidates) -> None:
        """Search one sequence's orders."""
        stream, sequence = candidates.stream, candidates.sequence
        surveyor, (first, last) = Surveyor(stream, candidates.foci), self.model.lags
        needed = self.needed[
            family_key(stream.checksums, *candidates.foci), sequence.timed(self.default_ms).timing
        ]

        def rate(order: Order) -> Rating:
            miss = abs(self.model.order_score(surveyor.around([order], first, last)).item() - needed)
            return Rating(miss <= _SEARCH_TOLERANCE, -miss / _UNIT)

        candidates.search(
            rate, until_reached=True, first_only=True, frames_after=last, evaluations=_EVALUATIONS
        )


class HitRateTask:
    """Sets up the `goal` for some sequences, and predicts the hit rates of their reorderings.

    Every sequence must have a target or a decoy. Pictures last `default_ms` in those that do not say.
    """

    def __init__(
        self,
        sequences: Sequence[RsvpSequence],
        hit_rate: float,
        predictor: PredictorSource,
        *,
        trust: bool,
        default_ms: float,
    ) -> None:
        if not 0 < hit_rate < 1:
            raise InputError(
                f"{argument('hit_rate')} must lie between 0 and 1, such as 0.4 for 40%; not {hit_rate:g}."
            )
        self.predictor = predictor_for(predictor, sequences, trust=trust)
        self._default_ms = default_ms
        self.predictor.require_timings(sequence.timed(default_ms).timing for sequence in sequences)
        self._model = model = _reordering_model(self.predictor, trust)
        inputs = self._inputs(sequences)
        self._before = model.predict(inputs)["hit_rate"]
        keys = zip(inputs.families.tolist(), map(Timing._make, inputs.timings.tolist()), strict=True)
        needed = dict(zip(keys, model.order_needed(inputs, hit_rate).tolist(), strict=True))
        self.goal = HitRateGoal(
            hit_rate,
            self.predictor.origin["predictor_sha256"],
            trust,
            default_ms,
            replace(model, offsets={}),
            needed,
        )

    def _inputs(self, sequences: Sequence[RsvpSequence]) -> Inputs:
        timed = [sequence.timed(self._default_ms) for sequence in sequences]
        return sequence_inputs(timed, self.predictor.recognition_model)

    def promises(self, reordered: Sequence[RsvpSequence]) -> pd.DataFrame:
        """Return `HIT_RATE_COLUMNS` and `out_of_reach`. A sequence without a target has no hit rate."""
        rates = pd.DataFrame(self._model.predict(self._inputs(reordered))).assign(
            hit_rate_before=self._before
        )
        rates[PROMISED_TIMING] = [sequence.picture_ms or self._default_ms for sequence in reordered]
        missed = (rates["hit_rate"] - self.goal.hit_rate).abs() > HIT_RATE_TOLERANCE
        rates.loc[[sequence.target_position is None for sequence in reordered]] = np.nan
        rates = rates.round(4).assign(predictor_simulated=self.predictor.simulated)
        return rates[list(HIT_RATE_COLUMNS)].assign(out_of_reach=missed)


def _reordering_model(predictor: Predictor, trust: bool) -> HitRateModel:
    """Return the predictor's model, refusing one that cannot guide a reordering."""
    if not isinstance(predictor.model, HitRateModel):
        raise InputError(
            f"{predictor.label}: the paper's network does not tell pictures from order, so it cannot guide "
            f"a reordering. Train without {argument('network')}."
        )
    if not predictor.has_skill and not trust:
        raise InputError(
            f"{predictor.label}: this predictor has no skill: it does not reliably beat the base rate on "
            f"held-out data. Train it on more data, use {argument('to')} or {argument('masking')}, or add "
            f"{argument('trust_predictor', True)} to use it anyway."
        )
    return predictor.model
