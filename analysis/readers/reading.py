"""What a format's reader hands over: a recording in the file's own coordinates, and what is known of them."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from .recording import Recording


class Origin(NamedTuple):
    """Where a file's (0, 0) lies, as shares of the screen from its top left, and which way its axes run."""

    x_share: float
    y_share: float
    x_sign: int  # 1 is to the right
    y_sign: int  # 1 is downwards


TOP_LEFT = Origin(0, 0, 1, 1)
CENTRE = Origin(0.5, 0.5, 1, -1)  # y points up, as in PsychoPy
BOTTOM_LEFT = Origin(0, 1, 1, -1)


def origin_named(name: str) -> Origin | None:
    """Return the origin that words such as "top left" or "center" describe, in any order.

    An axis runs from its edge into the screen. From the centre, x runs right, and y up unless "down" is said.
    """
    words = set(re.findall("[a-z]+", name.lower()))
    if not words or not words <= {"top", "bottom", "left", "right", "centre", "center", "down"}:
        return None
    if {"top", "bottom"} <= words or {"left", "right"} <= words:
        return None
    x_share = y_share = 0.5
    if "left" in words:
        x_share = 0
    elif "right" in words:
        x_share = 1
    if "top" in words:
        y_share = 0
    elif "bottom" in words:
        y_share = 1
    return Origin(
        x_share=x_share,
        y_share=y_share,
        x_sign=-1 if "right" in words else 1,
        y_sign=1 if words & {"top", "down"} else -1,
    )


@dataclass(frozen=True)
class Reading:
    """A recording whose positions are still as the file gives them.

    Attributes
    ----------
    origin, units
        As the format or the file states them, or None. The units are those of `coordinates.UNITS`, or
        `normalised` (`norm` from the centre, else `fraction`), or `m`, `cm` or `mm`.
    x_heading
        The name of the column that holds x, for messages.
    from_tracker
        The tracker's own software set the origin and units, so odd gaze is more likely poor than misread.
    screen_m
        The screen's width and height in metres.
    guessed_time_unit
        The unit of the time stamps, if it had to be guessed from the steps between them.
    separate_marks
        The messages and events came from another file, which may count time in another way.
    converted
        `gaze convert` wrote this table, after checking its positions.
    """

    recording: Recording
    origin: Origin | None = None
    units: str | None = None
    x_heading: str = "x"
    from_tracker: bool = False
    screen_m: tuple[float, float] | None = None
    guessed_time_unit: str | None = None
    separate_marks: bool = False
    converted: bool = False


def tracker_reading(recording: Recording, units: str = "pix", origin: Origin = TOP_LEFT) -> Reading:
    """Return the reading of a format whose maker fixed its origin and units."""
    return Reading(recording, origin, units, from_tracker=True)
