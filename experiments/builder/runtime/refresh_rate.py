"""How `rsvp run` measures the screen. An export gets a copy of that module in place of this one."""

from ...display.refresh_rate import PILOT_HZ, RATE_TOLERANCE, UNSTEADY_CURE, NoVsync, measure_refresh

__all__ = ["PILOT_HZ", "RATE_TOLERANCE", "UNSTEADY_CURE", "NoVsync", "measure_refresh"]
