"""The unit of a column of time stamps."""

import re

import numpy as np

from ...core.errors import InputError
from .columns import letters
from .recording import observer_spans
from .rows import Rows

MS_PER_UNIT = {"s": 1e3, "ms": 1.0, "us": 1e-3, "ns": 1e-6}
UNIT_PATTERN = "(?:s|ms|us|ns|(?:milli|micro|nano|m|u|n)?sec(?:ond)?s?)"

_STAMPS_FOR_STEP = 100_000
_SHORTEST_STEP_MS, _LONGEST_STEP_MS = 0.2, 200  # a thousandfold range, so only one unit can fit


def unit_named(name: str) -> str | None:
    """Return the key in `MS_PER_UNIT` for a unit's letters, such as `msec` or `microseconds`."""
    if not re.fullmatch(UNIT_PATTERN, name):
        return None
    if name.startswith("micro"):
        return "us"
    return "s" if name[0] == "s" else f"{name[0]}s"


def usual_step(stamps: np.ndarray) -> float:
    """Return the median step between the different time stamps at a recording's start; NaN if there is none."""
    first = stamps[:_STAMPS_FOR_STEP]
    steps = np.diff(np.unique(first[np.isfinite(first)]))
    return float(np.median(steps)) if len(steps) else np.nan


def to_milliseconds(rows: Rows, key: str, usual_unit: str | None = None) -> str | None:
    """Convert a column of time stamps to milliseconds, in place.

    The unit is the one that ends the column's name, or else the format's `usual_unit`. Failing both, it is
    guessed as the one that gives an eye tracker's sampling rate. Returns the unit if it was guessed, else
    None.
    """
    ending = re.fullmatch(f".*?(?:timestamp|time|t)({UNIT_PATTERN})", letters(key))
    is_plural = re.search("(timestamp|time|t)s$", key)
    stated = unit_named(ending[1]) if ending and not is_plural else usual_unit
    unit = stated or _unit_by_steps(rows, key)
    if unit != "ms":
        stamps = rows.numbers[key]
        stamps *= MS_PER_UNIT[unit]
        stamps.round(6, out=stamps)
    return None if stated else unit


def _unit_by_steps(rows: Rows, key: str) -> str:
    if len(rows) < 2:
        return "ms"
    spans = observer_spans(rows.observers).values()
    step = usual_step(max((rows.numbers[key][span] for span in spans), key=len))
    for unit, ms in MS_PER_UNIT.items():
        if _SHORTEST_STEP_MS <= step * ms < _LONGEST_STEP_MS:
            return unit
    raise InputError(
        f"{rows.header.path}: the unit of '{key}' is unclear. Name the column time_ms or time_s."
    )
