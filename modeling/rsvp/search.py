"""The search for the ordering of a sequence that best meets any objective."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ...core.argument_types import checks_types
from ...core.arguments import as_tuple
from ...core.errors import InputError
from ...core.positions import as_index

EVALUATIONS = 500

_SHARE_FOR_FLANKERS = 0.4  # of the evaluations

Order = tuple[int, ...]
Objective = Callable[[Order], float]


@dataclass(frozen=True)
class Ordering:
    """The best order found, as indices into the pictures, and the objective's value before and after."""

    order: Order
    before: float
    after: float
    evaluations: int


@checks_types
def search_order(
    objective: Objective,
    length: int,
    focus: int | Sequence[int],
    goal: float,
    *,
    tolerance: float = 0,
    frames_after: int = 1,
    keep: Sequence[int] = (),
    evaluations: int = EVALUATIONS,
    seed: int = 0,
) -> Ordering:
    """Search for the order of a sequence's pictures that brings any objective nearest to a goal.

    The flankers matter most, and which earlier pictures suit them depends on which they are. So the search
    first tries promising flankers, each with the earlier pictures ranked to suit. It then gives each place in
    turn the best picture that a swap can bring. When no swap helps, it makes a few random swaps and goes on.

    Parameters
    ----------
    objective
        A function from an order, which lists the pictures' indices as shown, to a number.
    length
        How many pictures there are.
    focus
        The index, from 0, of the picture that stays in place: a sequence's `focus_index`. For two targets, give its
        `focus_indices`.
    goal
        The value wanted; `math.inf` maximises and `-math.inf` minimises.
    tolerance
        The search stops at the first order that comes this close to the goal.
    frames_after
        How many pictures after the last focus the objective depends on.
    keep
        The indices of any other pictures that must stay in place.
    evaluations
        The most times that the objective is called.
    seed
        The same seed gives the same order.

    Returns
    -------
    Ordering

    Examples
    --------
    >>> import numpy as np
    >>> from surpriselab import modeling, stimuli
    >>> sequence = stimuli.read_set("sample.csv")[0]
    >>> stream, focus = modeling.load_stream(sequence), sequence.focus_index
    >>> found = modeling.search_order(lambda order: stream.masking(order, focus), len(stream), focus, np.inf)
    >>> found.after > found.before
    True
    """
    foci = as_tuple(focus)
    if not foci or not all(0 <= as_index(each, "focus") < length for each in foci):
        raise InputError(f"focus is an index from 0 to {length - 1}, not {focus}.")
    # Later pictures cannot affect the objective, so orders that differ only there count as one.
    seen_length = min(length, max(foci) + frames_after + 1)
    movable = sorted(set(range(length)) - {*foci, *as_tuple(keep)})
    places = [place for place in movable if place < seen_length]
    places.sort(key=lambda place: min(abs(place - each) for each in foci))
    trials = _TriedOrders(objective, goal, tolerance, seen_length, evaluations)
    rng = np.random.default_rng(seed)
    original = tuple(range(length))
    with suppress(_FinishedError):
        trials.cost(original)
        free = movable
        for done, each in enumerate(foci, start=1):
            if {each - 2, each - 1, each + 1} <= set(places) & set(free):
                _try_flankers(trials, each, free, int(_SHARE_FOR_FLANKERS * evaluations * done / len(foci)))
                # What suits one target is left alone for the next.
                free = [place for place in free if place > each + 1]
        order = trials.best
        # A short sequence runs out of new orders before the evaluations are used up, so the rounds are limited too.
        for _ in range(evaluations if places else 0):
            _descend(order, places, movable, trials.cost)
            order = trials.best
            for place in places[: rng.integers(2, 7)]:
                order = _swapped(order, place, movable[rng.integers(len(movable))])
    values = trials.values
    return Ordering(
        trials.best, values[original[:seen_length]], values[trials.best[:seen_length]], len(values)
    )


def _try_flankers(trials: "_TriedOrders", focus: int, movable: list[int], evaluations: int) -> None:
    """Try each picture as the flanker before the focus, the most promising first, and fit the rest to it."""
    before, after = focus - 1, focus + 1
    others = [place for place in movable if place != before]
    start = _ranked_swaps(trials.best, after, movable, trials.cost)[0]
    for order in _ranked_swaps(start, before, movable, trials.cost):
        if len(trials.values) >= evaluations:
            return
        order = _rank_history(order, focus, [place for place in others if place != after], trials.cost)
        _ranked_swaps(order, after, others, trials.cost)


def _rank_history(order: Order, focus: int, free: list[int], cost: Objective) -> Order:
    """Try each free picture two places before the focus, then line them up backwards from there, best first."""
    swaps = _ranked_swaps(order, focus - 2, free, cost)
    ranked = list(order)
    for place, swap in zip(
        sorted(free, key=lambda place: (place > focus, abs(place - focus))), swaps, strict=True
    ):
        ranked[place] = swap[focus - 2]
    return min(swaps[0], tuple(ranked), key=cost)


def _ranked_swaps(order: Order, place: int, others: list[int], cost: Objective) -> list[Order]:
    """Return the orders that swapping `place` with each of `others` gives, best first; a tie keeps `order`."""
    return sorted(
        (_swapped(order, place, other) for other in others), key=lambda swap: (cost(swap), swap != order)
    )


def _descend(order: Order, places: list[int], movable: list[int], cost: Objective) -> None:
    """Give each place in turn its best swap, until none helps. `cost` keeps track of the best order."""
    settled = None
    while order != settled:
        settled = order
        for place in places:
            order = _ranked_swaps(order, place, movable, cost)[0]


def _swapped(order: Order, first: int, second: int) -> Order:
    swapped = list(order)
    swapped[first], swapped[second] = order[second], order[first]
    return tuple(swapped)


class _FinishedError(Exception):
    """The goal is met, or the evaluations are used up."""


class _TriedOrders:
    """The orders tried so far, each evaluated once, and the best of them."""

    def __init__(
        self, objective: Objective, goal: float, tolerance: float, seen_length: int, limit: int
    ) -> None:
        self._objective, self._goal, self._tolerance = objective, goal, tolerance
        self._seen_length, self._limit = seen_length, limit
        self._least_cost = np.inf
        self.values: dict[Order, float] = {}
        self.best: Order = ()

    def cost(self, order: Order) -> float:
        """Return how badly an order misses the goal. Raises `_FinishedError` to end the search."""
        seen = order[: self._seen_length]
        if seen not in self.values:
            self.values[seen] = self._objective(order)
        value, goal = self.values[seen], self._goal
        if abs(goal) < np.inf:
            cost = abs(value - goal)
        elif goal > 0:
            cost = -value
        else:
            cost = value
        if cost < self._least_cost or not self.best:
            self.best, self._least_cost = order, cost
        if abs(value - goal) <= self._tolerance or len(self.values) >= self._limit:
            raise _FinishedError
        return cost
