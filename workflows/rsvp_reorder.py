"""`rsvp reorder`: the same pictures and target positions, in the order that best meets a goal."""

import hashlib
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from ..core.cache import Arrays
from ..core.errors import InputError
from ..core.files import PathLike, checksum, name_of
from ..core.tables import write_table
from ..modeling.rsvp.masking import Stream
from ..modeling.rsvp.predictors.predictor import Predictor
from ..modeling.rsvp.search import search_order
from ..stimuli.rsvp.sets import SET_KIND, RsvpSequence, check_set_output, read_set, set_table
from .hit_rate_goal import HIT_RATE_COLUMNS, HitRateGoal, HitRateTask
from .hit_rates import focus_index, predictor_settings
from .streams import map_streams, picture_keys

MASKING_TOLERANCE = 0.0005


@dataclass(frozen=True)
class MaskingGoal:
    """The masking wanted. Infinity asks for as much as can be had, minus infinity for as little."""

    value: float

    @property
    def condition(self) -> str:
        """The name of the condition that meets this goal."""
        return {math.inf: "made_hard", -math.inf: "made_easy"}.get(self.value, f"masking_{self.value:g}")

    def search(self, seed: int, sequence: RsvpSequence, stream: Stream) -> Arrays:
        """Return the best `order` for one sequence, and the columns that describe it."""
        focus = focus_index(sequence)
        masking = partial(stream.masking, index=focus)
        found = search_order(masking, len(stream), focus, self.value, tolerance=MASKING_TOLERANCE, seed=seed)
        if math.isinf(self.value):
            reached = found.after * self.value > 0  # hard is the paper's M, easy its W
        else:
            reached = abs(found.after - self.value) <= MASKING_TOLERANCE
        columns = {"masking_before": found.before, "masking_after": found.after, "out_of_reach": not reached}
        return {name: np.array(value) for name, value in {"order": found.order, **columns}.items()}


GOALS = {"easy": MaskingGoal(-math.inf), "hard": MaskingGoal(math.inf)}


@dataclass(frozen=True)
class ReorderedSet:
    """The new sequences, with a row of `outcomes` for each. `n_resumed` were done by an earlier run."""

    sequences: list[RsvpSequence]
    outcomes: pd.DataFrame
    n_resumed: int
    predictor: Predictor | None = None


def reorder_rsvp_set(
    set_path: PathLike,
    output: PathLike,
    *,
    to: Literal["easy", "hard"] | None = None,
    masking: float | None = None,
    hit_rate: float | None = None,
    predictor: PathLike | None = None,
    trust_predictor: bool = False,
    seed: int = 0,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> ReorderedSet:
    """Reorder each sequence of a set toward one goal, and write the new set. An interrupted run resumes.

    Parameters
    ----------
    to
        Make masking as low (`"easy"`) or as high (`"hard"`) as the pictures allow.
    masking
        Bring every sequence to this masking, which also equates the set.
    hit_rate, predictor
        Bring every sequence to this hit rate, from 0 to 1, as the predictor sees it.
    trust_predictor
        Use all that the predictor fitted, even what held-out data did not support.
    overwrite
        Replace a different set of the same name.
    """
    if sum(given is not None for given in (to, masking, hit_rate)) != 1:
        raise InputError("give exactly one goal: --to easy, --to hard, --masking X, or --hit-rate R.")
    if (hit_rate is None) != (predictor is None):
        raise InputError("--hit-rate and --predictor go together. Make a predictor with `rsvp train`.")
    original = read_set(set_path)
    if Path(output).exists() and Path(output).samefile(set_path):
        raise InputError(f"{output}: this is the set being reordered. Give the new set another name.")
    check_set_output(output, overwrite=overwrite)
    sequences = with_decoys(original.sequences)
    task = None
    if hit_rate is not None and predictor is not None:
        task = HitRateTask(
            sequences, hit_rate, predictor, trust=trust_predictor, workers=workers, scheduler=scheduler
        )
    goal = task.goal if task else _masking_goal(to, masking)
    result = reorder_sequences(sequences, goal, seed=seed, workers=workers, scheduler=scheduler)
    if task:
        result = replace(
            result, outcomes=task.promises(result.sequences).join(result.outcomes), predictor=task.predictor
        )
    kept = original.extra_columns.drop(columns=[*result.outcomes, *HIT_RATE_COLUMNS], errors="ignore")
    table = set_table(result.sequences, output, pd.concat([result.outcomes, kept], axis=1))
    check_set_output(output, table, overwrite=overwrite)
    settings = {
        "set": name_of(set_path),
        "set_sha256": checksum(set_path),
        "goal": goal.condition,
        "seed": seed,
    }
    write_table(table, output, SET_KIND, settings | predictor_settings(predictor))
    return result


def reorder_sequences(
    sequences: Sequence[RsvpSequence],
    goal: MaskingGoal | HitRateGoal,
    *,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
) -> ReorderedSet:
    """Return the sequences reordered toward a goal, around their targets or decoys."""
    sequences = with_decoys(sequences)
    search, key = partial(goal.search, seed), ("reordering", goal, seed)
    found = map_streams(search, sequences, "Reordering", key, workers=workers, scheduler=scheduler)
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


def _masking_goal(to: str | None, masking: float | None) -> MaskingGoal:
    if masking is not None:
        if not math.isfinite(masking):
            raise InputError(f"--masking must be a number, not {masking}.")
        return MaskingGoal(float(masking))
    if to not in GOALS:
        raise InputError(f"--to must be easy or hard, not {to!r}.")
    return GOALS[to]


def with_decoys(sequences: Sequence[RsvpSequence]) -> list[RsvpSequence]:
    """Give a sequence with neither target nor decoy a decoy, at the positions that the set's targets have."""
    positions = [sequence.target_position for sequence in sequences if sequence.target_position]
    drawn = itertools.cycle(positions or [len(sequences[0].pictures) // 2 + 1])
    return [one if one.focus_position else replace(one, decoy_position=next(drawn)) for one in sequences]
