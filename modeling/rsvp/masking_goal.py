"""Reordering to a masking: as easy or as hard as can be, or a chosen value."""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from ...core.arguments import argument
from ...core.errors import InputError
from .candidates import Candidates, Rating
from .masking import Sides
from .search import EVALUATIONS, Order

MASKING_TOLERANCE = 0.0005
SIDE_TOLERANCE = 0.001  # for each of two sides, or for the side that is held

_SHUFFLES_FOR_UNIT = 10
_PUSH = 2  # how strongly the search is pushed toward a true M or W
_NEAR_MISS = 0.5  # how far the weaker side may be from that shape, in the units of a `Rating`
_HOLD_PENALTY = 4  # for each unit by which the held side strays
_NOT_HELD = 10**6  # no order that fails to hold the other side is ever chosen


@dataclass(frozen=True)
class MaskingGoal:
    """The masking wanted. Infinity asks for as much as can be had, minus infinity for as little.

    With a `side`, forward or backward, only that side is changed. The other keeps its picture and its masking.
    """

    value: float
    side: str | None = None

    @property
    def condition(self) -> str:
        """The name of the condition that meets this goal."""
        name = {math.inf: "made_hard", -math.inf: "made_easy"}.get(self.value, f"masking_{self.value:g}")
        return f"{name}_{self.side}" if self.side else name

    def explore(self, candidates: Candidates) -> None:
        """Search one sequence's orders."""
        stream, foci, is_level = candidates.stream, candidates.foci, math.isfinite(self.value)

        @cache
        def sides_of(order: Order) -> list[Sides]:
            return stream.sides_of_targets(order, foci)

        # The size of masking depends on the pictures, and above all on their size.
        shuffled = [sides_of(order)[0].mean for order in stream.shuffles(foci, _SHUFFLES_FOR_UNIT, seed=0)]
        unit = max(statistics.stdev(shuffled), MASKING_TOLERANCE)
        if self.side:
            (original,) = sides_of(tuple(range(len(stream))))
            candidates.search(
                lambda order: self._one_side(sides_of(order)[0], original, unit),
                until_reached=is_level,
                keep=[foci[0] + 1 if self.side == "forward" else foci[0] - 1],
            )
        elif is_level:
            # Two values are harder to hit than one, and most searches end early.
            candidates.search(
                lambda order: self._level(sides_of(order), unit),
                until_reached=True,
                evaluations=3 * EVALUATIONS,
            )
        else:
            self._seek_extreme(candidates, lambda order: self._extreme(sides_of(order), unit))

    def _seek_extreme(self, candidates: Candidates, rate: Callable[[Order], Rating]) -> None:
        """Seek the shape. After a near miss try harder, and failing that seek the most extreme of any order."""

        def search(push: float, evaluations: int = EVALUATIONS) -> None:
            def pushed(order: Order) -> Rating:
                rating = rate(order)
                return rating._replace(detour=push * rating.detour)

            candidates.search(pushed, evaluations=evaluations)

        search(_PUSH)
        if not candidates.reached and candidates.least_detour < _PUSH * _NEAR_MISS:
            search(10 * _PUSH, 2 * EVALUATIONS)
        if not candidates.reached:
            search(0)

    def _extreme(self, targets: list[Sides], unit: float) -> Rating:
        """Hard needs each target below its flankers (the paper's M shape), and easy above them (its W shape)."""
        factor = math.copysign(1 / unit, self.value)
        weakest = [min(factor * side for side in sides.known) for sides in targets]
        shortfall = sum(max(-side, 0) for side in weakest)
        return Rating(min(weakest) > 0, factor * statistics.fmean(sides.mean for sides in targets), shortfall)

    def _level(self, targets: list[Sides], unit: float) -> Rating:
        """One target must have the value on both sides. Two each need it as their mean: order cannot set four."""
        errors = [sides.mean - self.value for sides in targets]
        reached = max(map(abs, errors)) <= MASKING_TOLERANCE
        if len(targets) == 1:
            errors = [side - self.value for side in targets[0]]
            reached = reached and max(map(abs, errors)) <= SIDE_TOLERANCE
        return Rating(reached, -math.hypot(*errors) / unit)

    def _one_side(self, sides: Sides, original: Sides, unit: float) -> Rating:
        if self.side == "forward":
            masking, strayed = sides.forward, abs(sides.backward - original.backward)
        else:
            masking, strayed = sides.backward, abs(sides.forward - original.forward)
        if math.isfinite(self.value):
            value, reached = -abs(masking - self.value), abs(masking - self.value) <= MASKING_TOLERANCE
        else:
            value = math.copysign(1, self.value) * masking
            reached = value > 0
        if strayed <= SIDE_TOLERANCE:
            return Rating(reached, value / unit)
        # The search may pass through such orders, so its detour gives back most of what their value loses.
        return Rating(False, value / unit - _NOT_HELD, _HOLD_PENALTY * strayed / unit - _NOT_HELD)


GOALS = {"easy": MaskingGoal(-math.inf), "hard": MaskingGoal(math.inf)}


def masking_goal(to: str | None, masking: float | None, side: str | None) -> MaskingGoal:
    """Return the goal for a value of `masking` if there is one, or else for `to`, which is easy or hard."""
    if side not in (None, *Sides._fields):
        raise InputError(f"{argument('side')} must be forward or backward, not {side!r}.")
    if masking is not None:
        if not math.isfinite(masking):
            raise InputError(f"{argument('masking')} must be a number, not {masking}.")
        return MaskingGoal(float(masking), side)
    if to not in GOALS:
        raise InputError(f"{argument('to')} must be easy or hard, not {to!r}.")
    return MaskingGoal(GOALS[to].value, side)
