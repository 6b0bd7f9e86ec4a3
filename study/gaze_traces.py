"""One eye's gaze as arrays, and how much of it was lost."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

_LEAP_PX = 100
_FARTHEST_PX = 1e7  # beyond this a number stands for "missing"


@dataclass(frozen=True)
class Trace:
    """One eye's samples, in time order; positions are NaN where lost."""

    eye: str
    time_ms: np.ndarray
    x_px: np.ndarray
    y_px: np.ndarray

    @cached_property
    def valid(self) -> np.ndarray:
        """Which samples have a position.

        SMI and other trackers write (0, 0) for a lost sample. Zeros count as lost unless gaze mostly reaches
        them in small steps, as it would if they were real positions.
        """
        zero = (self.x_px == 0) & (self.y_px == 0)
        edges = np.flatnonzero(zero[1:] != zero[:-1])
        beside = edges + zero[edges]  # the sample that is not zero, at each end of a run of zeros
        leaps_px = np.hypot(self.x_px[beside], self.y_px[beside])
        zeros_are_lost = (leaps_px > _LEAP_PX).sum() >= (leaps_px <= _LEAP_PX).sum()
        return (
            (np.abs(self.x_px) < _FARTHEST_PX) & (np.abs(self.y_px) < _FARTHEST_PX) & ~(zero & zeros_are_lost)
        )

    @cached_property
    def period_ms(self) -> float:
        """The time between samples, from stamps that may be rounded, jittered or paused; NaN if unknown."""
        span = min(4, len(self.time_ms) - 1)  # over several samples, since rounded stamps repeat
        if span < 1:
            return np.nan
        stride = 1 + len(self.time_ms) // 100_000
        intervals = (self.time_ms[span::stride] - self.time_ms[:-span:stride]) / span
        return float(intervals[intervals <= 1.2 * np.median(intervals)].mean()) or np.nan

    def between(self, start_ms: float, end_ms: float) -> "Trace":
        """Return the samples from `start_ms` up to, but without, `end_ms`."""
        rows = slice(*np.searchsorted(self.time_ms, [start_ms, end_ms]))
        return Trace(self.eye, self.time_ms[rows], self.x_px[rows], self.y_px[rows])


def eye_traces(samples: pd.DataFrame) -> list[Trace]:
    """Split one person's samples table by eye, with the best tracked eye first."""
    columns = [samples[name].to_numpy(float) for name in ("time_ms", "x_px", "y_px")]
    eyes = samples["eye"].astype("category") if "eye" in samples else pd.Series("unknown", samples.index)
    masks = {str(eye): (eyes == eye).to_numpy() for eye in eyes.unique()}
    traces = [
        Trace(eye, *(column if len(masks) == 1 else column[mask] for column in columns))
        for eye, mask in masks.items()
    ]
    return sorted(traces, key=lambda trace: (-trace.valid.sum(), trace.eye))


def better_eye(
    traces: Sequence[Trace], span_ms: tuple[float, float] | None = None, rate_hz: float | None = None
) -> tuple[Trace, float]:
    """Return the eye with most valid samples, and the share of its samples that have no position.

    Within a trial's `span_ms`, samples that never arrived count as lost too. The expected number of samples
    comes from the tracker's `rate_hz` or, if that is unknown, from the time stamps.
    """
    parts = [trace.between(*span_ms) for trace in traces] if span_ms else traces
    trace = max(parts, key=lambda part: part.valid.sum(), default=Trace("", *np.empty((3, 0))))
    expected = len(trace.time_ms)
    if rate_hz:
        period_ms = 1000 / rate_hz
    elif traces:
        period_ms = traces[0].period_ms
    else:
        period_ms = np.nan
    if span_ms and period_ms > 0:
        expected = max(expected, int((span_ms[1] - span_ms[0]) / period_ms) - 1)
    return trace, lost_share(trace.valid.sum(), expected)


def lost_share(n_valid: int, n_expected: int) -> float:
    """Return gaze loss: the share of the expected samples that have no position."""
    return float(1 - n_valid / max(n_expected, 1))
