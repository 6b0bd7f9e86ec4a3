"""How good a stretch of gaze is: its rate, noise and data loss."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ...study.gaze_traces import Trace, better_eye

EXCERPT_MS = 4000.0
_LOSS_BINS = 120


@dataclass(frozen=True)
class Excerpt:
    """A few seconds of gaze, with the saccades found in them, on the tracker's clock."""

    label: str
    trace: Trace
    saccades: pd.DataFrame
    px_per_deg: tuple[float, float]
    lost_share: float


@dataclass
class Quality:
    """Collects the quality of each trial: a row of measures, and its data loss over time.

    It also keeps the few seconds with the least and with the most data loss, for the quality figure.
    """

    rows: list[dict[str, Any]] = field(default_factory=list)
    loss_courses: list[np.ndarray] = field(default_factory=list)
    best: Excerpt | None = None
    worst: Excerpt | None = None

    @property
    def lost_share(self) -> float:
        """The share of all the time in which gaze was lost."""
        shares, weights = ([row[name] for row in self.rows] for name in ("lost_share", "duration_ms"))
        return float(np.average(shares, weights=weights))

    def add(
        self,
        names: dict[str, Any],
        traces: Sequence[Trace],
        saccades: pd.DataFrame,
        px_per_deg: tuple[float, float],
        span_ms: tuple[float, float] | None = None,
        rate_hz: float | None = None,
    ) -> None:
        """Add a trial, or a whole recording, as seen in its best tracked eye.

        `names` are the columns that identify it. `span_ms` and `rate_hz` are passed to `better_eye`.
        """
        period_ms = traces[0].period_ms if traces else np.nan
        trace, lost = better_eye(traces, span_ms, rate_hz)
        start_ms, end_ms = span_ms or (trace.time_ms[0], trace.time_ms[-1] + np.nan_to_num(period_ms, nan=1))
        self.rows.append(
            names
            | {"duration_ms": end_ms - start_ms, "rate_hz": 1000 / period_ms, "lost_share": lost}
            | {"noise_deg": _noise_deg(trace, px_per_deg), "saccades": len(saccades)}
        )
        self.loss_courses.append(_loss_course(trace, start_ms, end_ms, pauses_are_lost=span_ms is not None))
        if trace.valid.any():
            self._keep_excerpts(", ".join(map(str, list(names.values())[:2])), trace, saccades, px_per_deg)

    def _keep_excerpts(
        self, label: str, trace: Trace, saccades: pd.DataFrame, px_per_deg: tuple[float, float]
    ) -> None:
        window = ((trace.time_ms - trace.time_ms[0]) // EXCERPT_MS).astype(int)
        starts = np.flatnonzero(np.diff(window, prepend=-1))
        counts, valid = np.diff(starts, append=len(window)), np.add.reduceat(trace.valid, starts, dtype=int)
        usable = (counts >= counts.max() / 2) & (valid > 0)
        starts_ms, lost_shares = trace.time_ms[starts[usable]], 1 - valid[usable] / counts[usable]
        for start_ms, lost in zip(starts_ms.tolist(), lost_shares.tolist(), strict=True):
            better = self.best is None or lost < self.best.lost_share
            worse = self.worst is None or lost >= self.worst.lost_share
            if better or worse:
                part = trace.between(start_ms, start_ms + EXCERPT_MS)
                excerpt = Excerpt(label, part, saccades, px_per_deg, lost)
                if better:
                    self.best = excerpt
                if worse:
                    self.worst = excerpt


def _noise_deg(trace: Trace, px_per_deg: tuple[float, float]) -> float:
    """Return the median distance between successive samples. Saccades are too rare to affect a median."""
    stride = 1 + len(trace.time_ms) // 100_000
    steps = np.hypot(
        *(
            (axis[1::stride] - axis[:-1:stride]) / scale
            for axis, scale in zip((trace.x_px, trace.y_px), px_per_deg, strict=True)
        )
    )
    steps = steps[np.isfinite(steps)]
    return float(np.median(steps)) if len(steps) else np.nan


def _loss_course(trace: Trace, start_ms: float, end_ms: float, *, pauses_are_lost: bool) -> np.ndarray:
    """Split the time into `_LOSS_BINS` equal bins, and return the share of lost samples in each."""
    edges_ms = np.linspace(start_ms, end_ms, _LOSS_BINS + 1)
    counts, valid = (
        np.diff(np.searchsorted(times, edges_ms)) for times in (trace.time_ms, trace.time_ms[trace.valid])
    )
    course = np.where(counts > 0, 1 - valid / np.maximum(counts, 1), np.nan)
    if pauses_are_lost and not edges_ms[1] - edges_ms[0] < 2 * trace.period_ms:
        course[counts == 0] = 1
    return course
