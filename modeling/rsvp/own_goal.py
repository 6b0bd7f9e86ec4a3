"""Reordering to an objective of the user's own."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

from ...core.errors import InputError
from ...stimuli.rsvp.sequences import RsvpSequence
from .candidates import Candidates, Rating
from .masking import Stream
from .search import Order

SetObjective = Callable[[RsvpSequence, Stream, Order], float]


@dataclass(frozen=True)
class OwnGoal:
    """As high a value of `objective` as can be had."""

    objective: SetObjective
    condition: str = "reordered"

    def explore(self, candidates: Candidates) -> None:
        """Search one sequence's orders. Any picture may matter, also those long after the target."""

        def rate(order: Order) -> Rating:
            value = self.objective(candidates.sequence, candidates.stream, order)
            if not isinstance(value, Real) or not math.isfinite(value):
                raise InputError(
                    f"The objective must return a finite number, but gave {value!r:.60} for sequence "
                    f"{candidates.sequence.name!r}."
                )
            return Rating(True, float(value))

        candidates.search(rate, frames_after=len(candidates.stream))
