"""The saccades of a person, who may have been tracked in both eyes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...core.argument_types import checks_types
from ...core.arguments import argument
from ...core.errors import InputError
from ...study.gaze_traces import Trace, eye_traces
from ..readers.recording import SACCADE_COLUMNS
from .detection import SaccadeSettings, Scale, detect_saccades
from .trials import LONGEST_GAP_MS, TRACKED_COLUMNS, overlaps

_SHORTEST_PERIOD_MS = 0.05  # 20 kHz, which is far faster than any eye tracker
_ROWS_TO_CHECK = 2000


@checks_types
def find_saccades(
    samples: pd.DataFrame, px_per_deg: Scale, eye: str = "best", settings: SaccadeSettings | None = None
) -> pd.DataFrame:
    """Find the saccades of one person, who may have been tracked in both eyes.

    Parameters
    ----------
    samples
        `time_ms`, `x_px`, `y_px` and perhaps `eye`, as in a `Recording`.
    px_per_deg
        Pixels in a degree: one value, or a horizontal and a vertical one.
    eye
        `best` gives each saccade once: from the better tracked eye, or from the other where that one was
        lost. `left` and `right` use one eye; `both` gives a row for each eye.
    settings
        The detector's thresholds, in place of the validated defaults.

    Returns
    -------
    DataFrame
        The columns of `detect_saccades`, and the `eye` in which each saccade was measured.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from surpriselab import analysis
    >>> gaze = pd.DataFrame({"time_ms": np.arange(0, 1000, 2.0), "y_px": 400.0})
    >>> gaze["x_px"] = np.interp(gaze["time_ms"], [500, 540], [300, 700])  # one saccade, of 400 px
    >>> analysis.find_saccades(gaze, px_per_deg=40)["amplitude_deg"].round().tolist()
    [10.0]
    """
    _check_samples(samples)
    return trace_saccades(chosen_traces(samples, eye), px_per_deg, once=eye != "both", settings=settings)


def _check_samples(samples: pd.DataFrame) -> None:
    """Refuse a table in which the detector would find nothing, or the wrong saccades, without complaint."""
    cure = "`workflows.extract_saccades` reads other tables, and those of several people."
    for name in ("time_ms", "x_px", "y_px"):
        if name not in samples or samples[name].dtype.kind not in "iuf":
            raise InputError(f"samples needs a column {name} of plain numbers. {cure}")
    if "observer" in samples and samples["observer"].nunique() > 1:
        raise InputError(f"samples holds more than one observer. {cure}")
    if any(trace.period_ms < _SHORTEST_PERIOD_MS for trace in eye_traces(samples.head(_ROWS_TO_CHECK))):
        raise InputError("samples has time_ms in seconds, it seems. Multiply it by 1000.")


def chosen_traces(samples: pd.DataFrame, eye: str) -> list[Trace]:
    """Return the traces that `eye` asks for, the best tracked first."""
    traces = eye_traces(samples)
    chosen = [trace for trace in traces if eye in ("best", "both", trace.eye)]
    if traces and not chosen:
        recorded = ", ".join(trace.eye for trace in traces)
        raise InputError(
            f"{argument('eye', eye)}: the recording has no such eye. Choose best, both, or from: {recorded}."
        )
    return chosen


def trace_saccades(
    traces: Sequence[Trace], px_per_deg: Scale, *, once: bool = True, settings: SaccadeSettings | None = None
) -> pd.DataFrame:
    """Detect saccades in each eye's trace.

    With `once`, a saccade is listed only once: later traces are used only where the first eye was lost.
    """
    found = []
    for trace in traces:
        if once and found and traces[0].valid.all() and np.array_equal(trace.time_ms, traces[0].time_ms):
            break
        saccades = detect_saccades(trace.time_ms, trace.x_px, trace.y_px, px_per_deg, settings).assign(
            eye=trace.eye
        )
        if once and found:
            saccades = saccades[_is_lost(traces[0], saccades) & ~overlaps(saccades, pd.concat(found))]
        found.append(saccades)
    if not found:
        return pd.DataFrame(columns=list(SACCADE_COLUMNS), dtype=float).assign(eye="")
    return pd.concat(found).sort_values("onset_ms", kind="stable", ignore_index=True)


def _is_lost(trace: Trace, saccades: pd.DataFrame) -> np.ndarray:
    """Tell during which saccades `trace` has fewer than half of its samples."""
    time_ms = trace.time_ms[trace.valid]
    start_ms, end_ms = saccades["onset_ms"].to_numpy(), saccades["offset_ms"].to_numpy()
    count = np.searchsorted(time_ms, end_ms + trace.period_ms) - np.searchsorted(
        time_ms, start_ms - trace.period_ms
    )
    return ~(count >= 1 + (end_ms - start_ms) / trace.period_ms / 2)


def with_tracked_spans(saccades: pd.DataFrame, traces: Sequence[Trace]) -> pd.DataFrame:
    """Add `TRACKED_COLUMNS`: the start and end of the unbroken stretch of gaze that holds each saccade.

    A stretch is unbroken for as long as either eye is tracked.
    """
    if not traces:
        return saccades
    # Each eye's times are in order already, and a stable sort merges such runs quickly.
    time_ms = np.sort(np.concatenate([trace.time_ms[trace.valid] for trace in traces]), kind="stable")
    breaks = np.flatnonzero(np.diff(time_ms) > max(LONGEST_GAP_MS, 2.5 * traces[0].period_ms))
    firsts_ms, lasts_ms = (
        np.append(time_ms[:1], time_ms[breaks + 1]),
        np.append(time_ms[breaks], time_ms[-1:]),
    )
    stretch = np.maximum(np.searchsorted(firsts_ms, saccades["onset_ms"], side="right") - 1, 0)
    return saccades.assign(**dict(zip(TRACKED_COLUMNS, (firsts_ms[stretch], lasts_ms[stretch]), strict=True)))


def marked_saccades(events: pd.DataFrame, px_per_deg: Scale | None, eye: str) -> pd.DataFrame:
    """Return the saccades that the tracker marked, less those that it puts around each blink."""
    saccades = events[events["kind"] == "saccade"].dropna(subset=list(SACCADE_COLUMNS[:6]))
    blinks = events[events["kind"] == "blink"]
    found = []
    for name in saccades["eye"].value_counts().index:
        rows = saccades[saccades["eye"] == name]
        rows = rows[~overlaps(rows, blinks[blinks["eye"] == name])]
        if eye in ("best", "both", name):
            found.append(rows[~overlaps(rows, pd.concat(found))] if found and eye == "best" else rows)
    table = pd.concat(found or [saccades.head(0)])[[*SACCADE_COLUMNS, "eye"]]
    if px_per_deg is not None:
        shift_px = table[["end_x_px", "end_y_px"]].to_numpy() - table[["start_x_px", "start_y_px"]].to_numpy()
        amplitude_deg = np.hypot(*(shift_px / px_per_deg).T)
        table["peak_deg_per_s"] *= amplitude_deg / table["amplitude_deg"].where(table["amplitude_deg"] > 0)
        table["amplitude_deg"] = amplitude_deg
    return table.sort_values("onset_ms", kind="stable", ignore_index=True)
