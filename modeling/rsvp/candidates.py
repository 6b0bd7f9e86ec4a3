"""The orders of one sequence that a reordering has tried, and how each was rated."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

import numpy as np

from ...core.cache import Arrays
from ...stimuli.rsvp.sequences import RsvpSequence
from .masking import Stream
from .matching import Matcher
from .search import Order, search_order

# More than the values of two orders differ by, so that an order which reaches its goal beats all that do not.
_WORTH_OF_REACHING = 16


class Rating(NamedTuple):
    """How good an order is.

    Attributes
    ----------
    reached
        Whether it meets the goal.
    value
        Which of two orders to prefer, if both meet the goal or neither does; higher is better. One unit is about
        what a random shuffle changes.
    detour
        How much the search should avoid this order, beyond its value. It steers the search toward the goal.
    """

    reached: bool
    value: float
    detour: float = 0

    @property
    def merit(self) -> float:
        """What the final choice among orders goes by."""
        return self.value + _WORTH_OF_REACHING * self.reached


class Candidates:
    """Searches one sequence's orders for a goal, and remembers each order that was tried."""

    def __init__(self, sequence: RsvpSequence, stream: Stream, match: Sequence[str], seed: int) -> None:
        self.sequence, self.stream, self.foci = sequence, stream, sequence.focus_indices
        self._matcher = Matcher(stream.appearance, self.foci, match) if match else None
        self._seed = seed
        self._ratings: dict[Order, Rating] = {}

    @property
    def reached(self) -> bool:
        """Whether any order so far meets the goal."""
        return any(rating.reached for rating in self._ratings.values())

    @property
    def least_detour(self) -> float:
        """How near the search has come to the goal."""
        return min(rating.detour for rating in self._ratings.values())

    def search(
        self,
        rate: Callable[[Order], Rating],
        *,
        until_reached: bool = False,
        first_only: bool = False,
        **options: Any,
    ) -> None:
        """Try orders. `options` are those of `search_order`.

        With `until_reached`, the first order that meets the goal ends the search. Matching goes on regardless,
        since it needs orders to choose from. With `first_only`, a second target stays in place but is not worked on.
        """
        foci = self.foci[:1] if first_only else self.foci
        options["keep"] = [*self.foci, *options.get("keep", ())]

        def objective(order: Order) -> float:
            rating = self._ratings[order] = rate(order)
            if self._matcher:
                return rating.merit - rating.detour - self._matcher.oddness(order)
            if until_reached and rating.reached:
                raise _ReachedError
            return rating.merit - rating.detour

        with suppress(_ReachedError):
            search_order(objective, len(self.stream), foci, math.inf, seed=self._seed, **options)

    def shortlist(self) -> Arrays:
        """Return the `orders` to choose from, with the `merit` of each and whether it `reached` the goal.

        That is only the best order, unless the set is to be matched.
        """
        orders = list(self._ratings)
        if not self._matcher:
            orders = [max(orders, key=lambda order: self._ratings[order][:2])]
        return {
            "orders": np.array(orders, np.int8),
            "merit": np.array([self._ratings[order].merit for order in orders]),
            "reached": np.array([self._ratings[order].reached for order in orders]),
            "appearance": np.asarray(self.stream.appearance),
        }


class Goal(Protocol):
    """What a reordering seeks."""

    @property
    def condition(self) -> str:
        """The name of the condition that meets this goal."""
        ...

    def explore(self, candidates: Candidates) -> None:
        """Search one sequence's orders."""


class _ReachedError(Exception):
    """An order meets the goal."""
