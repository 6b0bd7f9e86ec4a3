"""Reordering to a hit rate: what to search for, and what can be promised of the result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ...core.arguments import argument
from ...core.cache import Arrays
from ...core.errors import InputError
from ...core.files import PathLike, existing_file
from ...core.snapshot import Snapshot, current_checksum
from ...stimuli.rsvp.sets import RsvpSequence
from .hit_rates import family_key, focus_index, predictor_for, sequence_inputs
from .masking import Stream
from .predictors.inputs import window
from .predictors.model import HitRateModel
from .predictors.predictor import Predictor
from .search import search_order

HIT_RATE_TOLERANCE = 0.015
HIT_RATE_COLUMNS = ("hit_rate", "hit_rate_low", "hit_rate_high", "hit_rate_before", "predictor_simulated")

_SEARCH_TOLERANCE = 0.025  # in log odds: under a point
_EVALUATIONS = 250  # enough for the dozen places nearest the target; more rarely reaches a goal


@dataclass(frozen=True)
class HitRateGoal:
    """A hit rate, and the order score that would give it to each family. Its repr keys the cache."""

    hit_rate: float
    predictor_sha256: str
    trusted: bool
    model: HitRateModel = field(repr=False)
    needed: Mapping[str, float] = field(repr=False)

    @property
    def condition(self) -> str:
        """The name of the condition that meets this goal."""
        return f"hit_rate_{self.hit_rate:g}"

    def search(self, seed: int, sequence: RsvpSequence, stream: Stream) -> Arrays:
        """Return the `order` nearest to the goal, and the masking before and after."""
        focus, (first, last) = focus_index(sequence), self.model.lags
        found = search_order(
            lambda order: float(self.model.order_score(window(stream, order, focus, first, last))),
            len(stream),
            focus,
            self.needed[family_key([current_checksum(path) for path in sequence.pictures], focus)],
            tolerance=_SEARCH_TOLERANCE,
            frames_after=last,
            evaluations=_EVALUATIONS,
            seed=seed,
        )
        return {
            "order": np.array(found.order),
            "masking_before": np.array(stream.masking(range(len(stream)), focus)),
            "masking_after": np.array(stream.masking(found.order, focus)),
        }


class HitRateTask:
    """The goal for some sequences, each with a target or a decoy, and the promises for their reorderings."""

    def __init__(
        self,
        sequences: Sequence[RsvpSequence],
        hit_rate: float,
        predictor_path: PathLike,
        *,
        trust: bool,
    ) -> None:
        if not 0 < hit_rate < 1:
            raise InputError(
                f"{argument('hit_rate')} must lie between 0 and 1, such as 0.4 for 40%; not {hit_rate:g}."
            )
        snapshot = Snapshot([existing_file(predictor_path)])
        self.predictor = predictor_for(predictor_path, sequences, trust=trust)
        snapshot.check()
        self._model = model = _reordering_model(self.predictor, predictor_path, trust)
        self._inputs = lambda these: sequence_inputs(these, self.predictor.recognition_model)
        inputs = self._inputs(sequences)
        self._before = model.predict(inputs)["hit_rate"]
        needed = dict(
            zip(inputs.families.tolist(), model.order_needed(inputs, hit_rate).tolist(), strict=True)
        )
        self.goal = HitRateGoal(hit_rate, snapshot.checksums[0], trust, replace(model, offsets={}), needed)

    def promises(self, reordered: Sequence[RsvpSequence]) -> pd.DataFrame:
        """Return `HIT_RATE_COLUMNS` and `out_of_reach`. A sequence without a target has no hit rate."""
        rates = pd.DataFrame(self._model.predict(self._inputs(reordered))).assign(
            hit_rate_before=self._before
        )
        missed = (rates["hit_rate"] - self.goal.hit_rate).abs() > HIT_RATE_TOLERANCE
        rates.loc[[sequence.target_position is None for sequence in reordered]] = np.nan
        rates = rates.round(4).assign(predictor_simulated=self.predictor.simulated)
        return rates[list(HIT_RATE_COLUMNS)].assign(out_of_reach=missed)


def _reordering_model(predictor: Predictor, path: PathLike, trust: bool) -> HitRateModel:
    if not isinstance(predictor.model, HitRateModel):
        raise InputError(
            f"{path}: the paper's network does not tell pictures from order, so it cannot guide a reordering. "
            f"Train without {argument('network')}."
        )
    if not predictor.has_skill and not trust:
        raise InputError(
            f"{path}: this predictor has no skill: it does not reliably beat the base rate on held-out data. "
            f"Train it on more data, use {argument('to')} or {argument('masking')}, or add "
            f"{argument('trust_predictor', True)} to use it anyway."
        )
    return predictor.model
