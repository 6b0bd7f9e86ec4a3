"""Measuring a screen's refresh rate. PsychoPy's own estimate is not used: it assumes 60 Hz when it fails."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

RATE_TOLERANCE = 0.01  # accepts 59.94 Hz as 60 Hz, but not 144 Hz for 50 ms pictures, which is 2.8% off
PILOT_HZ = 60.0  # the pace of a pilot on a screen without vertical sync
UNSTEADY_CURE = "Close other programs, and turn off power saving, screen mirroring and variable refresh."

_PLAUSIBLE_HZ = (23, 550)
_JITTER_LIMIT_MS = 1.5
_MAX_LATE_SHARE = 0.03

Intervals = Callable[[np.ndarray], np.ndarray]  # from the waits before some flips to the times between them


class NoVsync(Exception):
    """Flips do not wait for the screen. The message says what to change."""


class RefreshRate(NamedTuple):
    """What was measured of a screen with vertical sync. `faults` gives the jitter and the late flips, in words."""

    rate_hz: float
    is_steady: bool
    faults: str


def measure_refresh(
    flip: Callable[[], float], wait: Callable[[float], object], duration_s: float
) -> RefreshRate:
    """Measure a screen, or raise `NoVsync`. `flip` flips the window and returns the time; `wait` takes seconds."""

    def intervals_s(delays_s: np.ndarray) -> np.ndarray:
        flips_s = [flip()]
        for delay_s in delays_s:
            if delay_s:
                wait(delay_s)
            flips_s.append(flip())
        return np.diff(flips_s)

    period_s = float(np.median(intervals_s(np.zeros(50))[20:]))  # the first flips are erratic
    if not _is_synchronised(intervals_s, period_s):
        raise NoVsync(
            f"There is no vertical sync (vsync): flips came at {1 / period_s:.0f} Hz, not with the refresh. "
            "Turn it on, and variable refresh off, in the graphics driver. Do not use a remote screen."
        )
    measured_s = intervals_s(np.zeros(round(duration_s / period_s)))
    on_time = np.abs(measured_s / np.sort(measured_s)[(len(measured_s) - 1) // 2] - 1) < 0.5
    jitter_ms = 1000 * measured_s[on_time].std()
    return RefreshRate(
        float(1 / measured_s[on_time].mean()),
        not (jitter_ms > _JITTER_LIMIT_MS or (~on_time).mean() > _MAX_LATE_SHARE),
        f"jitter {jitter_ms:.2f} ms, {(~on_time).sum()} of {len(on_time)} flips late.",
    )


def _is_synchronised(intervals_s: Intervals, period_s: float) -> bool:
    """Ask for flips between refreshes, and see whether they wait for the next one.

    A steady flip rate would not prove it, since slow drawing gives a steady rate too.
    """
    if not _PLAUSIBLE_HZ[0] < 1 / period_s < _PLAUSIBLE_HZ[1]:
        return False
    delays_refreshes = np.linspace(0.3, 0.7, 40) + np.arange(40) % 2
    refreshes = intervals_s(delays_refreshes * period_s) / period_s
    return bool(np.mean(np.abs(refreshes - np.rint(refreshes)) < 0.2) >= 0.8)
