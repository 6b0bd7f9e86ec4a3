"""Reordering a set: the same pictures and target positions, in the order that best meets a goal."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...core.arguments import argument, as_tuple, wording
from ...core.cache import Arrays
from ...core.errors import InputError
from ...core.labels import label_key
from ...core.notebook import marked
from ...stimuli.rsvp.design import with_decoys
from ...stimuli.rsvp.sequences import RsvpSequence
from ...stimuli.rsvp.sets import HIT_RATE_COLUMNS, RsvpSet, table_of
from ...stimuli.rsvp_sets import default_picture_ms
from .appearance import APPEARANCE
from .audit import Audit, audit_of
from .candidates import Candidates, Goal
from .hit_rate_goal import HitRateTask
from .masking import Stream
from .masking_goal import masking_goal
from .matching import Matcher, balanced_choice
from .own_goal import OwnGoal, SetObjective
from .predictors.predictor import Predictor, PredictorSource
from .statistics import masking_table
from .streams import map_streams, picture_keys


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ReorderedSet(RsvpSet):
    """The set that `reorder_rsvp_set` returns.

    Attributes
    ----------
    outcomes
        A row for each sequence: its masking before and after, `out_of_reach`, and any promised hit rates.
    audit
        What else the reordering changed.
    n_resumed
        How many of the sequences an earlier run had already reordered.
    predictor
        The predictor that guided it, if one did.
    """

    outcomes: pd.DataFrame
    audit: Audit
    n_resumed: int
    predictor: Predictor | None

    def _summary(self) -> str:
        before, after = self.outcomes[["masking_before", "masking_after"]].mean()
        summary = (
            f"{super()._summary()}. Mean masking went from {before:+.4f} to {after:+.4f}; "
            f"{self.outcomes['out_of_reach'].sum()} out of reach"
        )
        summary = marked(summary, simulated=bool(self.predictor and self.predictor.simulated))
        return "\n".join([f"{summary}.", *self.audit.lines()])


class Reordering(NamedTuple):
    """Reordered sequences, with the `outcomes`, `audit` and `n_resumed` of a `ReorderedSet`."""

    sequences: tuple[RsvpSequence, ...]
    outcomes: pd.DataFrame
    audit: Audit
    n_resumed: int


@dataclass(frozen=True, kw_only=True)
class GoalRequest:
    """The goal that `reorder_rsvp_set` was given."""

    to: str | None
    masking: float | None
    hit_rate: float | None
    predictor: PredictorSource | None
    trust_predictor: bool
    objective: SetObjective | None
    side: str | None
    match: Sequence[str]
    condition: str | None

    def __post_init__(self) -> None:
        if sum(given is not None for given in (self.to, self.masking, self.hit_rate, self.objective)) != 1:
            goals = f"{argument('to', 'easy')}, {argument('to', 'hard')}, {argument('masking')}"
            own = wording(python=", `objective`", command_line="")
            raise InputError(f"give exactly one goal: {goals}{own} or {argument('hit_rate')}.")
        if (self.hit_rate is None) != (self.predictor is None):
            raise InputError(
                f"{argument('hit_rate')} and {argument('predictor')} go together. Make a predictor with `rsvp train`."
            )
        if self.side and self.to is None and self.masking is None:
            raise InputError(f"{argument('side')} goes with {argument('to')} or {argument('masking')}.")
        if self.objective and self.matched:
            raise InputError(
                f"{argument('match')} cannot weigh an objective of your own. Let the objective use stream.appearance."
            )
        if self.condition is not None and label_key(self.condition) in ("", "original"):
            raise InputError(f"Give the new orders a {argument('condition')} other than {self.condition!r}.")

    @property
    def matched(self) -> tuple[str, ...]:
        """The properties to match, each once and in alphabetical order."""
        names = {label_key(name) for names in as_tuple(self.match) for name in names.split(",")} - {""}
        if unknown := sorted(names - set(APPEARANCE)):
            raise InputError(f"{argument('match')} takes contrast, luminance or both; not {unknown[0]!r}.")
        return tuple(sorted(names))


def reorder_set(original: RsvpSet, request: GoalRequest, seed: int) -> ReorderedSet:
    """Reorder every sequence of a set. Its extra columns are kept, except those from an earlier reordering."""
    sequences, match, task = with_decoys(original.sequences), request.matched, None
    if request.side and any(sequence.lag for sequence in sequences):
        raise InputError(
            f"{original.label}: has second targets, and {argument('side')} works on one target only: at short lags, "
            "two targets share their flankers. Leave it out."
        )
    if request.hit_rate is not None and request.predictor is not None:
        task = HitRateTask(
            sequences,
            request.hit_rate,
            request.predictor,
            trust=request.trust_predictor,
            default_ms=default_picture_ms([original]),
        )
        goal: Goal = task.goal
    elif request.objective:
        goal = OwnGoal(request.objective)
    else:
        goal = masking_goal(request.to, request.masking, request.side)
    condition = request.condition or "_".join([goal.condition, *(f"same_{name}" for name in match)])
    found = reorder_sequences(sequences, goal, condition, match=match, seed=seed)
    outcomes = found.outcomes
    settings = original.origin | {"goal": goal.condition, "match": list(match), "seed": seed}
    if task:
        outcomes = task.promises(found.sequences).join(outcomes.drop(columns="out_of_reach"))
        settings |= task.predictor.origin
    kept = original.extra_columns.drop(columns=[*outcomes, *HIT_RATE_COLUMNS], errors="ignore")
    return ReorderedSet(
        sequences=found.sequences,
        table=table_of(found.sequences, pd.concat([outcomes, kept], axis=1)),
        settings=settings,
        facts={"audit": found.audit.record()},
        outcomes=outcomes,
        audit=found.audit,
        n_resumed=found.n_resumed,
        predictor=task and task.predictor,
    )


def reorder_sequences(
    sequences: Sequence[RsvpSequence], goal: Goal, condition: str, *, match: Sequence[str] = (), seed: int = 0
) -> Reordering:
    """Return sequences of one length reordered toward a goal, around their targets or decoys."""
    sequences = with_decoys(sequences)
    # Nothing identifies what a user's function computes, so its results are not cached.
    key = None if isinstance(goal, OwnGoal) else ("reordering", goal, match, seed)
    found = map_streams(partial(_shortlist, goal, match, seed), sequences, "Reordering", key)
    choices = _matched_choices(sequences, found.results, match) if match else [0] * len(sequences)
    orders, reached = (
        np.array([shortlist[name][choice] for shortlist, choice in zip(found.results, choices, strict=True)])
        for name in ("orders", "reached")
    )
    keys, foci = picture_keys(sequences), [sequence.focus_indices for sequence in sequences]
    reordered = tuple(map(partial(_in_order, condition), sequences, keys, orders.tolist()))
    outcomes = (
        masking_table(sequences).add_suffix("_before").join(masking_table(reordered).add_suffix("_after"))
    )
    audit = audit_of(found.stacked("appearance"), orders, foci, keys)
    return Reordering(reordered, outcomes.assign(out_of_reach=~reached), audit, found.n_resumed)


def _shortlist(goal: Goal, match: Sequence[str], seed: int, sequence: RsvpSequence, stream: Stream) -> Arrays:
    candidates = Candidates(sequence, stream, match, seed)
    goal.explore(candidates)
    return candidates.shortlist()


def _matched_choices(
    sequences: Sequence[RsvpSequence], shortlists: Sequence[Arrays], match: Sequence[str]
) -> list[int]:
    """Choose from each shortlist. Sequences with two targets, one and none are each balanced by themselves."""
    choices = {}
    kinds = [(one.target is None, one.second_target is None, len(one.focus_indices)) for one in sequences]
    for kind in set(kinds):
        rows = [row for row, its_kind in enumerate(kinds) if its_kind == kind]
        departures = [
            Matcher(shortlists[row]["appearance"], sequences[row].focus_indices, match).departures(
                shortlists[row]["orders"]
            )
            for row in rows
        ]
        choices |= zip(
            rows, balanced_choice([shortlists[row]["merit"] for row in rows], departures), strict=True
        )
    return [choices[row] for row in range(len(sequences))]


def _in_order(condition: str, sequence: RsvpSequence, keys: Sequence[str], order: list[int]) -> RsvpSequence:
    # The suffix keeps apart the orderings that other seeds or settings give for the same goal.
    shown = repr((sequence.name, [keys[index] for index in order]))
    name = f"{sequence.source}_{condition}_{hashlib.sha256(shown.encode()).hexdigest()[:6]}"
    pictures = tuple(sequence.pictures[index] for index in order)
    return replace(sequence, name=name, pictures=pictures, condition=condition)
