"""Measuring the screen's refresh rate. PsychoPy's own estimate is not used: it assumes 60 Hz when it fails."""

from collections.abc import Callable, Iterable

import numpy as np

from .errors import CannotRun

PILOT_HZ = 60.0  # the pace of a pilot on a screen without vertical sync

_PLAUSIBLE_HZ = (23, 550)
_JITTER_LIMIT_MS, _MAX_LATE_SHARE = 1.5, 0.03
_RATE_TOLERANCE, _DURATION_TOLERANCE_MS = 0.01, 0.5
_MEASURING_S = 2
_TRY_A_PILOT = "To try things out regardless, switch Builder from Run to Pilot; that data is not analysed."


class Refresh:
    """A measured screen. `flip` flips the window and returns the time, and `wait` waits for some seconds."""

    def __init__(self, flip: Callable[[], float], wait: Callable[[float], object]) -> None:
        self._flip, self._wait = flip, wait
        self.rate_hz, self._problem = PILOT_HZ, ""
        period_s = float(np.median(self._intervals_s(np.zeros(50))[20:]))  # the first flips are erratic
        self.has_vsync = self._is_synchronised(period_s)
        if self.has_vsync:
            self._measure(period_s)
        else:
            self._problem = (
                f"There is no vertical sync (vsync): flips came at {1 / period_s:.0f} Hz, not with the refresh. "
                "Turn it on, and variable refresh off, in the graphics driver. Do not use a remote screen."
            )

    def count(self, duration_ms: float) -> int:
        """Return the whole number of refreshes that comes closest to a duration. Only no time at all gets none."""
        return max(1, round(duration_ms * self.rate_hz / 1000)) if duration_ms else 0

    def require(self, durations_ms: Iterable[float]) -> None:
        """Refuse a screen that is unsteady, or on which a picture or a blank cannot last as long as it should."""
        if self._problem:
            raise CannotRun(f"{self._problem} {_TRY_A_PILOT}")
        for duration_ms in sorted(set(durations_ms)):
            count = self.count(duration_ms)
            shown_ms = 1000 * count / self.rate_hz
            if abs(shown_ms - duration_ms) > max(_RATE_TOLERANCE * shown_ms, _DURATION_TOLERANCE_MS):
                raise CannotRun(
                    f"This screen cannot show anything for {duration_ms:.4g} ms: {count} refreshes at "
                    f"{self.rate_hz:.1f} Hz last {shown_ms:.1f} ms. Set the display to a multiple of "
                    f"{1000 / duration_ms:.4g} Hz, or export again with durations that are multiples of "
                    f"{1000 / self.rate_hz:.2f} ms: rate_hz = {1000 / shown_ms:.2f} in study.toml gives "
                    f"{shown_ms:.1f} ms. {_TRY_A_PILOT}"
                )

    def _intervals_s(self, delays_s: np.ndarray) -> np.ndarray:
        """Return the time from flip to flip, with a wait before each."""
        flips_s = [self._flip()]
        for delay_s in delays_s:
            if delay_s:
                self._wait(delay_s)
            flips_s.append(self._flip())
        return np.diff(flips_s)

    def _is_synchronised(self, period_s: float) -> bool:
        """Ask for flips between refreshes, and see whether they wait for the next one.

        A steady flip rate would not prove it, since slow drawing gives a steady rate too.
        """
        if not _PLAUSIBLE_HZ[0] < 1 / period_s < _PLAUSIBLE_HZ[1]:
            return False
        delays_refreshes = np.linspace(0.3, 0.7, 40) + np.arange(40) % 2
        refreshes = self._intervals_s(delays_refreshes * period_s) / period_s
        return bool(np.mean(np.abs(refreshes - np.rint(refreshes)) < 0.2) >= 0.8)

    def _measure(self, period_s: float) -> None:
        intervals_s = self._intervals_s(np.zeros(round(_MEASURING_S / period_s)))
        on_time = np.abs(intervals_s / np.sort(intervals_s)[(len(intervals_s) - 1) // 2] - 1) < 0.5
        self.rate_hz, jitter_ms = float(1 / intervals_s[on_time].mean()), 1000 * intervals_s[on_time].std()
        if jitter_ms > _JITTER_LIMIT_MS or (~on_time).mean() > _MAX_LATE_SHARE:
            self._problem = (
                f"The refresh is unsteady: jitter {jitter_ms:.2f} ms, {(~on_time).sum()} of {len(on_time)} flips "
                "late. Close other programs, and turn off power saving, screen mirroring and variable refresh."
            )
