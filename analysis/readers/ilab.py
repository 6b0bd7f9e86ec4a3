"""iLab's .e-ceyeS and .eyeS files: the format of Carmi & Itti's public data (CRCNS eye-1)."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...core.files import decode_text, existing_file
from .cutoff import CUT_NOTE, cut_line
from .reading import Reading, tracker_reading
from .recording import Recording, event_table, runs, sample_table
from .time_units import MS_PER_UNIT

_LIMIT_MB = 30  # each file is one clip, and is read whole
_SETTING = re.compile(r"^[ \t]*(\w+)[ \t]*=(.*)$", re.MULTILINE)
_PERIOD = re.compile(r"(\d+\.?\d*)\s*(hz|ms|us|ns|s)")
_COLUMNS = {2: "x y", 3: "x y status", 4: "x y pd status", 7: "x y status", 8: "x y pd status"}
_KINDS = {0: "fixation", 1: "saccade", 2: "blink", 4: "pursuit"}


def read_ilab(path: Path) -> Reading:
    """Read the samples after the discarded ones, from time zero; the status column becomes events."""
    cut = cut_line(existing_file(path, limit_mb=_LIMIT_MB), None)
    text = decode_text(path.read_bytes().removesuffix(cut), path).replace("\r\n", "\n")
    try:
        period_ms, trash, px_per_deg, names = _header(dict(_SETTING.findall(text)))
        body = re.sub(r"#.*", "", _SETTING.sub("", text))
        rows = np.loadtxt(io.StringIO(body), ndmin=2)[trash:] if body.strip() else np.empty((0, 2))
        columns = dict(zip(names or _COLUMNS.get(rows.shape[1], "").split(), rows.T, strict=False))
        if not {"x", "y"} <= set(columns):
            raise ValueError(f"its {rows.shape[1]} columns have no names")
    except ValueError as error:
        cause = str(error).partition(";")[0].rstrip(".")
        raise InputError(
            f"{path}: not a valid iLab eye file ({cause}). Check its header and rows."
        ) from error
    time_ms = np.arange(len(rows)) * period_ms
    status = columns.get("status", np.full(len(rows), np.nan))
    x_px, y_px = (np.where(np.isin(status, (2, 3)), np.nan, columns[axis]) for axis in "xy")
    samples = sample_table([(time_ms, {"unknown": (x_px, y_px, columns.get("pd", np.nan))})])
    events = event_table(_events(time_ms, x_px, y_px, status))
    notes = (CUT_NOTE,) if cut else ()
    return tracker_reading(Recording("iLab", samples, events=events, px_per_deg=px_per_deg, notes=notes))


def _header(settings: dict[str, str]) -> tuple[float, int, tuple[float, float] | None, list[str]]:
    """Return the period, the samples to discard, the pixels per degree and the columns' names."""
    period = _PERIOD.match(settings.get("period", "").strip().lower())
    if not period or not float(period[1]):
        raise ValueError("it needs a line such as 'period = 240Hz'")
    period_ms = 1000 / float(period[1]) if period[2] == "hz" else float(period[1]) * MS_PER_UNIT[period[2]]
    scales = [float(value) for value in settings.get("ppd", "0").split(",")]
    px_per_deg = (scales[0], scales[-1]) if all(0 < scale < np.inf for scale in scales) else None
    names = settings.get("cols", "").replace("pupil", "pd").split()
    return period_ms, max(0, int(settings.get("trash", 0))), px_per_deg, names


def _events(time_ms: np.ndarray, x_px: np.ndarray, y_px: np.ndarray, status: np.ndarray) -> pd.DataFrame:
    # A merged saccade (6) is a saccade, and one during a blink (3) is part of the blink.
    codes = np.select([status == 6, status == 3, np.isnan(status)], [1, 2, -1], status)
    first, last = runs(codes)
    known = np.isin(codes[first], list(_KINDS))
    first, last = first[known], last[known]
    return pd.DataFrame(
        {
            "kind": pd.Series(codes[first]).map(_KINDS),
            "eye": "unknown",
            "onset_ms": time_ms[first],
            "offset_ms": time_ms[last],
            "start_x_px": x_px[first],
            "start_y_px": y_px[first],
            "end_x_px": x_px[last],
            "end_y_px": y_px[last],
        }
    )
