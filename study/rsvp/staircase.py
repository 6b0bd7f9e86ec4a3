"""Holding a person at one hit rate, by choosing among prepared orders of each sequence.

The rule is Kaernbach's weighted up-down staircase (1991). It comes to rest where its moves up and down cancel, which
is at the hit rate that is held.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.arguments import argument
from ...core.errors import InputError
from ..record_formats import Entry
from .fingerprints import trial_fingerprint
from .trial_columns import ANALYSED_VERDICTS

N_STEPS = 15  # the first is the easiest


@dataclass(frozen=True)
class Ladder:
    """Orders of each sequence, from easy to hard.

    Attributes
    ----------
    levels
        The masking that each step aims at. It is the same for all sequences.
    start
        The step, from 1, that is most like the orders that were given.
    orders, masking
        For each sequence, by name: its order at each step, [step, place], and the masking that this has.
    """

    levels: np.ndarray
    start: int
    orders: Mapping[str, np.ndarray]
    masking: Mapping[str, np.ndarray]

    def record(self, sequence: str) -> Entry:
        """Return what a session's plan stores of one sequence. An order is text, so that it takes one line."""
        orders = [" ".join(map(str, order)) for order in self.orders[sequence].tolist()]
        return {"orders": orders, "masking": self.masking[sequence].round(6).tolist()}


def check_hold(hit_rate: float | None) -> None:
    """Refuse a hit rate that no staircase can hold."""
    if hit_rate is not None and not 0 < hit_rate < 1:
        raise InputError(
            f"{argument('hold')} takes a hit rate between 0 and 1, such as 0.7; not {hit_rate:g}."
        )


def move(hit_rate: float, is_hit: Any) -> Any:
    """Return how many steps a trial, or each of an array, moves the staircase: up after a hit, down after a miss."""
    return is_hit - hit_rate


def step_name(sequence: str, step: int) -> str:
    """Name a sequence's order at one step of the ladder."""
    return f"{sequence}_step{step:02}"


def without_step(name: str) -> str:
    """Undo `step_name`."""
    return re.sub("_step[0-9]{2}$", "", name)


class Staircases:
    """Where a session stands on its ladder. Each timing has a staircase of its own, so that each is held.

    It is rebuilt from the trials that were `shown`, so a resumed session goes on exactly where it stopped.
    """

    def __init__(self, plan: Entry, shown: Iterable[Entry] = ()) -> None:
        self._plan = plan
        self._steps: dict[tuple[object, ...], float] = {}
        for trial in shown:
            self.update(trial)

    def choose(self, trial: Entry) -> Entry:
        """Return the fields that turn a planned trial into its order at the present step; none if it has no ladder."""
        if "ladder" not in trial:
            return {}
        step = self._steps.get(_timing(trial), float(self._plan["hold"]["start"]))
        index = round(step) - 1
        pictures = [trial["pictures"][int(place)] for place in trial["ladder"]["orders"][index].split()]
        checksums = [self._plan["pictures"][picture]["sha256"] for picture in pictures]
        return {
            "sequence": step_name(trial["sequence"], index + 1),
            "pictures": pictures,
            "fingerprint": trial_fingerprint(trial, checksums),
            "ladder_step": step,
            "ladder_masking": trial["ladder"]["masking"][index],
        }

    def update(self, trial: Entry) -> None:
        """Move after a trial, if it had a target, an answer and sound timing."""
        is_scored = (
            trial["target_position"] and "response" in trial and trial.get("timing") in ANALYSED_VERDICTS
        )
        if is_scored and "ladder_step" in trial:
            step = trial["ladder_step"] + move(self._plan["hold"]["hit_rate"], trial["response"])
            self._steps[_timing(trial)] = round(min(max(step, 1.0), float(N_STEPS)), 6)


def _timing(trial: Entry) -> tuple[object, ...]:
    return trial.get("picture_ms"), trial.get("blank_ms")
