"""Reordering to a masking: as easy or as hard as can be, or a chosen value."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...core.arguments import argument
from ...core.cache import Arrays
from ...core.errors import InputError
from ...stimuli.rsvp.sequences import RsvpSequence
from .masking import Stream
from .search import search_order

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
        focus = sequence.focus_index
        masking = partial(stream.masking, index=focus)
        found = search_order(masking, len(stream), focus, self.value, tolerance=MASKING_TOLERANCE, seed=seed)
        if math.isinf(self.value):
            # Hard needs positive masking (the paper's M shape), and easy negative (its W shape).
            reached = found.after * self.value > 0
        else:
            reached = abs(found.after - self.value) <= MASKING_TOLERANCE
        columns = {"masking_before": found.before, "masking_after": found.after, "out_of_reach": not reached}
        return {name: np.array(value) for name, value in {"order": found.order, **columns}.items()}


GOALS = {"easy": MaskingGoal(-math.inf), "hard": MaskingGoal(math.inf)}


def masking_goal(to: str | None, masking: float | None) -> MaskingGoal:
    """Return the goal for a value of `masking` if there is one, or else for `to`, which is easy or hard."""
    if masking is not None:
        if not math.isfinite(masking):
            raise InputError(f"{argument('masking')} must be a number, not {masking}.")
        return MaskingGoal(float(masking))
    if to not in GOALS:
        raise InputError(f"{argument('to')} must be easy or hard, not {to!r}.")
    return GOALS[to]
