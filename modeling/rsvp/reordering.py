"""Reordering a set: the same pictures and target positions, in the order that best meets a goal."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import pandas as pd

from ...core.arguments import argument
from ...core.errors import InputError
from ...core.notebook import marked
from ...stimuli.rsvp.design import with_decoys
from ...stimuli.rsvp.sequences import RsvpSequence
from ...stimuli.rsvp.sets import HIT_RATE_COLUMNS, RsvpSet, table_of
from .hit_rate_goal import HitRateGoal, HitRateTask
from .masking_goal import MaskingGoal, masking_goal
from .predictors.predictor import Predictor, PredictorSource
from .streams import map_streams, picture_keys


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ReorderedSet(RsvpSet):
    """The set that `reorder_rsvp_set` returns.

    Attributes
    ----------
    outcomes
        A row for each sequence: `masking_before`, `masking_after`, `out_of_reach`, and any promised hit rates.
    n_resumed
        How many of the sequences an earlier run had already reordered.
    predictor
        The predictor that guided it, if one did.
    """

    outcomes: pd.DataFrame
    n_resumed: int
    predictor: Predictor | None

    def _summary(self) -> str:
        before, after = self.outcomes[["masking_before", "masking_after"]].mean()
        summary = (
            f"{super()._summary()}. Mean masking went from {before:+.4f} to {after:+.4f}; "
            f"{self.outcomes['out_of_reach'].sum()} out of reach"
        )
        return marked(summary, simulated=bool(self.predictor and self.predictor.simulated))


class Reordering(NamedTuple):
    """Reordered sequences, with the `outcomes` and `n_resumed` of a `ReorderedSet`."""

    sequences: tuple[RsvpSequence, ...]
    outcomes: pd.DataFrame
    n_resumed: int


@dataclass(frozen=True)
class GoalRequest:
    """The goal that `reorder_rsvp_set` was given."""

    to: str | None
    masking: float | None
    hit_rate: float | None
    predictor: PredictorSource | None
    trust_predictor: bool

    def __post_init__(self) -> None:
        if sum(given is not None for given in (self.to, self.masking, self.hit_rate)) != 1:
            raise InputError(
                f"give exactly one goal: {argument('to', 'easy')}, {argument('to', 'hard')}, "
                f"{argument('masking')} or {argument('hit_rate')}."
            )
        if (self.hit_rate is None) != (self.predictor is None):
            raise InputError(
                f"{argument('hit_rate')} and {argument('predictor')} go together. Make a predictor with `rsvp train`."
            )


def reorder_set(original: RsvpSet, request: GoalRequest, seed: int) -> ReorderedSet:
    """Reorder every sequence of a set. Its extra columns are kept, except those from an earlier reordering."""
    sequences, predictor = with_decoys(original.sequences), None
    if request.hit_rate is None or request.predictor is None:
        goal = masking_goal(request.to, request.masking)
        reordered, outcomes, n_resumed = reorder_sequences(sequences, goal, seed=seed)
    else:
        task = HitRateTask(sequences, request.hit_rate, request.predictor, trust=request.trust_predictor)
        goal, predictor = task.goal, task.predictor
        reordered, outcomes, n_resumed = reorder_sequences(sequences, goal, seed=seed)
        outcomes = task.promises(reordered).join(outcomes)
    kept = original.extra_columns.drop(columns=[*outcomes, *HIT_RATE_COLUMNS], errors="ignore")
    settings = (
        original.origin | {"goal": goal.condition, "seed": seed} | (predictor.origin if predictor else {})
    )
    return ReorderedSet(
        sequences=reordered,
        table=table_of(reordered, pd.concat([outcomes, kept], axis=1)),
        settings=settings,
        outcomes=outcomes,
        n_resumed=n_resumed,
        predictor=predictor,
    )


def reorder_sequences(
    sequences: Sequence[RsvpSequence],
    goal: MaskingGoal | HitRateGoal,
    *,
    seed: int = 0,
) -> Reordering:
    """Return the sequences reordered toward a goal, around their targets or decoys."""
    sequences = with_decoys(sequences)
    search, key = partial(goal.search, seed), ("reordering", goal, seed)
    found = map_streams(search, sequences, "Reordering", key)
    reordered = []
    for sequence, keys, result in zip(sequences, picture_keys(sequences), found.results, strict=True):
        order = result["order"].tolist()
        # The suffix keeps apart the orderings that other seeds or settings give for the same goal.
        shown = repr((sequence.name, [keys[index] for index in order]))
        suffix = hashlib.sha256(shown.encode()).hexdigest()[:6]
        name = f"{sequence.source}_{goal.condition}_{suffix}"
        pictures = tuple(sequence.pictures[index] for index in order)
        reordered.append(replace(sequence, name=name, pictures=pictures, condition=goal.condition))
    outcomes = pd.DataFrame({name: found.stacked(name) for name in found.results[0] if name != "order"})
    return Reordering(tuple(reordered), outcomes, found.n_resumed)
