"""Gazepoint's all_gaze export."""

import numpy as np
import pandas as pd

from ...study.errors import InputError
from ...study.tables import Table
from .columns import column_like
from .recording import Gaze, Recording, Size, event_table, message_table, need_screen, sample_table

SIGNATURE = r"[fblr]pog[xy]"
COLUMNS = r"[fblr]pog(.|id)|time\d*|timetick.*|[lr]pmm|user|medianame"


def read_gazepoint(table: Table, screen_px: Size | None) -> Recording:
    """Read each eye where the export has them, else the "best" point of gaze, which is their average."""
    screen_px = need_screen(table.path, screen_px, "Gazepoint")
    time_ms = _time_ms(table)
    prefixes = {"left": "l", "right": "r"} if "lpogx" in table and "rpogx" in table else {"cyclopean": "b"}
    samples = sample_table([(time_ms, {eye: _gaze(table, key, screen_px) for eye, key in prefixes.items()})])
    changes = [table.text(key) for key in ("media_name", "user") if key in table]
    text = pd.concat([cells[(cells != cells.shift()) & (cells != "")] for cells in changes] or [pd.Series()])
    messages = message_table(time_ms[text.index], text)
    return Recording("Gazepoint", samples, messages, _fixations(table, time_ms, screen_px), screen_px)


def _time_ms(table: Table) -> pd.Series:
    column = column_like(table, r"time\d*")
    if column is None:
        raise InputError(f"{table.path}: no column 'TIME'. Export the all_gaze file with it.")
    time_ms = 1000 * table.numbers(column, required=True)
    ticks = column_like(table, r"timetickf[1-9]\d*")
    if ticks and not time_ms.is_monotonic_increasing:  # TIME starts again with each stimulus
        count = table.numbers(ticks, required=True)
        time_ms = time_ms.iloc[0] + 1000 * (count - count.iloc[0]) / int("".join(filter(str.isdigit, ticks)))
    return time_ms.round(4)


def _gaze(table: Table, prefix: str, screen_px: Size) -> Gaze:
    valid = table.numbers(f"{prefix}pogv") == 1 if f"{prefix}pogv" in table else True
    x_px, y_px = (
        np.where(valid, table.numbers(f"{prefix}pog{axis}".upper()) * side, np.nan)
        for axis, side in zip("xy", screen_px, strict=True)
    )
    pupils = [table.numbers(f"{side}pmm") for side in "lr" if prefix in (side, "b") and f"{side}pmm" in table]
    return x_px, y_px, np.mean(pupils, axis=0) if pupils else np.nan


def _fixations(table: Table, time_ms: pd.Series, screen_px: Size) -> pd.DataFrame:
    if not all(f"fpog{name}" in table for name in ("x", "y", "v", "id")):
        return event_table()
    x_px, y_px, _ = _gaze(table, "f", screen_px)
    number = table.text("fpogid")
    rows = pd.DataFrame({"time": time_ms, "x": x_px, "y": y_px, "run": (number != number.shift()).cumsum()})
    runs = rows.dropna().groupby("run")
    events = runs.agg(
        onset_ms=("time", "first"), offset_ms=("time", "last"), x_px=("x", "last"), y_px=("y", "last")
    )
    return event_table(events.assign(kind="fixation", eye="cyclopean"))
