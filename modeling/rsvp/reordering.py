"""Reordering a set: the same pictures and target positions, in the order that best meets a goal."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from ...stimuli.rsvp.design import with_decoys
from ...stimuli.rsvp.sets import RsvpSequence
from .hit_rate_goal import HitRateGoal
from .masking_goal import MaskingGoal
from .predictors.predictor import Predictor
from .streams import map_streams, picture_keys


@dataclass(frozen=True)
class ReorderedSet:
    """The new sequences, with a row of `outcomes` for each. `n_resumed` were done by an earlier run."""

    sequences: list[RsvpSequence]
    outcomes: pd.DataFrame
    n_resumed: int
    predictor: Predictor | None = None


def reorder_sequences(
    sequences: Sequence[RsvpSequence],
    goal: MaskingGoal | HitRateGoal,
    *,
    seed: int = 0,
) -> ReorderedSet:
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
    return ReorderedSet(reordered, outcomes, found.n_resumed)
