"""Reordering to a masking: as easy or as hard as can be, or a chosen value."""

import math
from dataclasses import dataclass
from functools import cache

from ...core.arguments import argument
from ...core.errors import InputError
from .candidates import Candidates, Rating
from .masking import Sides
from .search import EVALUATIONS, Order

MASKING_TOLERANCE = 0.0005
SIDE_TOLERANCE = 0.001  # for each of two sides, or for the side that is held

_UNIT = 0.01  # about the standard deviation of masking over shuffles of photos
_SHAPE_DETOUR = 2  # how strongly the search is pushed toward a true M or W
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
        focus, is_level = candidates.focus, math.isfinite(self.value)

        @cache
        def sides_of(order: Order) -> Sides:
            return candidates.stream.sides(order, focus)

        if self.side:
            original = sides_of(tuple(range(len(candidates.stream))))
            held_place = focus + 1 if self.side == "forward" else focus - 1
            candidates.search(
                lambda order: self._one_side(sides_of(order), original),
                until_reached=is_level,
                keep=[held_place],
            )
        elif is_level:
            # Two values are harder to hit than one, and most searches end early.
            candidates.search(
                lambda order: self._level(sides_of(order)), until_reached=True, evaluations=3 * EVALUATIONS
            )
        else:
            candidates.search(lambda order: self._extreme(sides_of(order)))
            if not candidates.reached:
                candidates.search(lambda order: self._extreme(sides_of(order))._replace(detour=0))

    def _extreme(self, sides: Sides) -> Rating:
        """Hard needs the target below both flankers (the paper's M shape), and easy above both (its W shape)."""
        sign = math.copysign(1 / _UNIT, self.value)
        weaker = min(sign * sides.forward, sign * sides.backward)
        return Rating(weaker > 0, sign * sides.mean, _SHAPE_DETOUR * max(-weaker, 0))

    def _level(self, sides: Sides) -> Rating:
        forward, backward = sides.forward - self.value, sides.backward - self.value
        reached = (
            abs(sides.mean - self.value) <= MASKING_TOLERANCE
            and max(abs(forward), abs(backward)) <= SIDE_TOLERANCE
        )
        return Rating(reached, -math.hypot(forward, backward) / _UNIT)

    def _one_side(self, sides: Sides, original: Sides) -> Rating:
        other = "backward" if self.side == "forward" else "forward"
        masking, strayed = (
            getattr(sides, str(self.side)),
            abs(getattr(sides, other) - getattr(original, other)),
        )
        if math.isfinite(self.value):
            value, reached = -abs(masking - self.value), abs(masking - self.value) <= MASKING_TOLERANCE
        else:
            value = math.copysign(1, self.value) * masking
            reached = value > 0
        if strayed <= SIDE_TOLERANCE:
            return Rating(reached, value / _UNIT)
        # The search may pass through such orders, so its detour gives back most of what their value loses.
        return Rating(False, value / _UNIT - _NOT_HELD, _HOLD_PENALTY * strayed / _UNIT - _NOT_HELD)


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
