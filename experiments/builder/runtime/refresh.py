"""The screen's refresh rate, and whether it can give the durations that are asked for."""

from collections.abc import Callable, Iterable

from .errors import CannotRun
from .refresh_rate import PILOT_HZ, RATE_TOLERANCE, UNSTEADY_CURE, NoVsync, measure_refresh

_DURATION_TOLERANCE_MS = 0.5
_MEASURING_S = 2
_TRY_A_PILOT = "To try things out regardless, switch Builder from Run to Pilot; that data is not analysed."


class Refresh:
    """A measured screen. `flip` flips the window and returns the time, and `wait` waits for some seconds."""

    def __init__(self, flip: Callable[[], float], wait: Callable[[float], object]) -> None:
        try:
            measured = measure_refresh(flip, wait, _MEASURING_S)
        except NoVsync as problem:
            self.has_vsync, self.rate_hz, self._problem = False, PILOT_HZ, str(problem)
        else:
            self.has_vsync, self.rate_hz = True, measured.rate_hz
            self._problem = (
                "" if measured.is_steady else f"The refresh is unsteady: {measured.faults} {UNSTEADY_CURE}"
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
            if abs(shown_ms - duration_ms) > max(RATE_TOLERANCE * shown_ms, _DURATION_TOLERANCE_MS):
                raise CannotRun(
                    f"This screen cannot show anything for {duration_ms:.4g} ms: {count} refreshes at "
                    f"{self.rate_hz:.1f} Hz last {shown_ms:.1f} ms. Set the display to a multiple of "
                    f"{1000 / duration_ms:.4g} Hz, or export again with durations that are multiples of "
                    f"{1000 / self.rate_hz:.2f} ms: rate_hz = {1000 / shown_ms:.2f} in study.toml gives "
                    f"{shown_ms:.1f} ms. {_TRY_A_PILOT}"
                )
