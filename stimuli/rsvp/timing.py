"""The timing of an RSVP stream, as the task shows it and as the model and the reports take it."""

from collections.abc import Iterable
from typing import NamedTuple

from ...study.rsvp.rates import are_alike

PAPER_RATE_HZ = 20
PAPER_PICTURE_MS = 1000 / PAPER_RATE_HZ
SEQUENCE_LENGTH = 20
FIXATION_BEFORE_MS = 500
# After the last picture, the fixation screen stays for as long as this many pictures.
FIXATION_FRAMES_AFTER = 2
# What a picture or a blank may last. The lower limit also catches durations that were given in seconds.
DURATION_RANGE_MS = (2, 5000)
# After a first target's onset: when a second one falls into the attentional blink, and when that is over.
BLINK_MS, BLINK_OVER_MS = (150, 400), 500


class Timing(NamedTuple):
    """How long each picture of a stream stays, and how long the blank screen after each."""

    picture_ms: float = PAPER_PICTURE_MS
    blank_ms: float = 0.0

    @property
    def soa_ms(self) -> float:
        """The time from one picture's onset to the next one's: the stimulus onset asynchrony."""
        return self.picture_ms + self.blank_ms

    @property
    def rate_hz(self) -> float:
        """Pictures a second."""
        return round(1000 / self.soa_ms, 6)

    def match_in(self, timings: Iterable["Timing"]) -> "Timing | None":
        """Return the nearest of some timings, if it is the same as this one but for a screen's rounding."""
        alike = [other for other in timings if all(map(are_alike, self, other))]
        return min(alike, key=lambda other: abs(other.soa_ms - self.soa_ms), default=None)

    def __str__(self) -> str:
        return f"{self.picture_ms:.4g} ms" + (f" + {self.blank_ms:.4g} ms blank" if self.blank_ms else "")


def pictures_ms(rate_hz: float) -> float:
    """Return how long a picture lasts in a stream without blanks."""
    return 1000 / rate_hz


def merged_timings(timings: Iterable[Timing]) -> dict[Timing, Timing]:
    """Map each timing to the first of those that differ from it only by a screen's rounding."""
    merged: dict[Timing, Timing] = {}
    for timing in dict.fromkeys(timings):
        merged[timing] = timing.match_in(merged.values()) or timing
    return merged


def is_duration(duration_ms: float) -> bool:
    """Tell whether a picture or a blank can last this long."""
    return DURATION_RANGE_MS[0] <= duration_ms <= DURATION_RANGE_MS[1]
