"""Gazepoint's exports: all_gaze has a row for each sample, and fixations one for each fixation."""

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...core.table_headers import Header
from .columns import column_like, column_pair
from .flags import is_raised
from .observers import keep_apart, observer_columns
from .reading import Reading, tracker_reading
from .recording import (
    Recording,
    check_message_count,
    event_table,
    message_table,
    observer_spans,
    runs,
    sample_table,
)
from .row_samples import EyeColumns, events_between, flag_keys, mark_lost, number_keys, row_runs, samples_of
from .rows import Rows, read_rows

SIGNATURE = r"[fblr]pog[xy]"

_FIXATION_NUMBERS = ("fpogid", "fpogs", "fpogd")  # its number, start and duration so far


def is_export(header: Header) -> bool:
    """Tell whether the table has one of Gazepoint's points of gaze."""
    return column_like(header, SIGNATURE) is not None


def read_gazepoint(header: Header) -> Reading:
    """Read each eye where the export has them, else the "best" point of gaze, which is their average."""
    time = column_like(header, r"time\d*")
    if time is None:
        raise InputError(f"{header.path}: no column 'TIME'. Export the all_gaze file with it.")
    ticks = column_like(header, r"timetickf[1-9]\d*")
    eyes = _eye_columns(header)
    fixation = _point_of_gaze(header, "f")
    points = eyes | ({"fixation": fixation} if fixation else {})
    pupils = {key: column_like(header, f"{key}v") for key in ("lpmm", "rpmm") if key in header.headings}
    labels = [key for key in ("media_name", "user") if key in header.headings]
    fixation_numbers = [column_like(header, key) for key in _FIXATION_NUMBERS]
    rows = read_rows(
        header,
        [time, ticks, *number_keys(points), *pupils, *fixation_numbers],
        [*labels, *observer_columns(header)],
        flags=[*flag_keys(points), *pupils.values()],
        required=[time],
        eyes=max(1, len(eyes)),
    )
    keep_apart(rows, time)
    for point in points.values():
        if point.flag:
            mark_lost(rows, ~is_raised(rows, point.flag), point.x, point.y)
    for pupil, flag in pupils.items():
        mark_lost(rows, ~is_raised(rows, flag) if flag else rows.numbers[pupil] <= 0, pupil)
    stamps_s = rows.numbers[time]
    rows.numbers[time] = _time_ms(rows, stamps_s, ticks)
    if fixation and _rows_are_fixations(rows):
        # Each row is a fixation's last sample. Date it, and so its messages, from the fixation's start.
        elapsed_s = stamps_s - rows.numbers["fpogs"] if "fpogs" in rows.numbers else rows.numbers["fpogd"]
        rows.numbers[time] = (rows.numbers[time] - 1000 * elapsed_s).round(4) + 0.0  # no -0.0
        samples, events = sample_table([]), _listed_fixations(rows, time, fixation)
        if rows.observers is not None:
            samples["observer"] = rows.observers[:0]
    elif eyes:
        if "cyclopean" in eyes and pupils:
            both = pd.DataFrame({key: rows.numbers[key] for key in pupils})
            rows.numbers["pupil"] = both.mean(axis=1).to_numpy(copy=True)
            eyes["cyclopean"] = eyes["cyclopean"]._replace(pupil="pupil")
        samples, events = samples_of(rows, time, eyes), _fixations(rows, time, fixation)
    else:
        raise InputError(f"{header.path}: no columns BPOGX and BPOGY. Export the all_gaze file with them.")
    recording = Recording("Gazepoint", samples, _messages(rows, time, labels), events, notes=rows.notes)
    return tracker_reading(recording, "fraction")


def _point_of_gaze(header: Header, letter: str) -> EyeColumns | None:
    pair = column_pair(header, f"{letter}pog{{axis}}")
    return pair and EyeColumns(
        *pair, column_like(header, f"{letter}pmm"), column_like(header, f"{letter}pogv")
    )


def _eye_columns(header: Header) -> dict[str, EyeColumns]:
    sides = {eye: point for eye in ("left", "right") if (point := _point_of_gaze(header, eye[0]))}
    best = _point_of_gaze(header, "b")
    return {"cyclopean": best} if best and len(sides) < 2 else sides


def _time_ms(rows: Rows, stamps_s: np.ndarray, ticks: str | None) -> np.ndarray:
    time_ms = 1000 * stamps_s
    for span in observer_spans(rows.observers).values():
        if ticks and (np.diff(time_ms[span]) < 0).any():  # TIME starts again with each stimulus
            count, ticks_per_s = rows.numbers[ticks][span], int("".join(filter(str.isdigit, ticks)))
            if np.isnan(count).any():
                raise InputError(f"{rows.header.path}: TIMETICK has empty cells. Export the file again.")
            time_ms[span] = time_ms[span][0] + 1000 * (count - count[0]) / ticks_per_s
    return time_ms.round(4)


def _messages(rows: Rows, time: str, labels: list[str]) -> pd.DataFrame:
    """Return a message wherever the stimulus's name or the user's own text changes."""
    at, text = np.empty(0, int), []
    for key in labels:
        changes, _ = row_runs(rows, rows.text[key].codes)
        changes = changes[~rows.says(key, [""])[changes]]
        check_message_count(rows.header.path, len(changes))
        at, text = np.append(at, changes), [*text, *rows.text[key][changes]]
    return message_table(rows.numbers[time][at], text, rows.observers_at(at))


def _rows_are_fixations(rows: Rows) -> bool:
    """Tell the fixations export from all_gaze.

    The two have the same columns, but in all_gaze successive rows belong to the same fixation.
    """
    key = next((key for key in ("fpogid", "fpogs") if key in rows.numbers), None)
    if key is None or "fpogd" not in rows.numbers or not len(rows):
        return False
    first, _ = row_runs(rows, rows.numbers[key])
    return len(first) > 0.8 * len(rows) and bool((rows.numbers["fpogd"] > 0).mean() > 0.5)


def _listed_fixations(rows: Rows, time: str, point: EyeColumns) -> pd.DataFrame:
    values = rows.numbers
    times = {"onset_ms": values[time], "offset_ms": (values[time] + 1000 * values["fpogd"]).round(4)}
    events = pd.DataFrame({**times, "x_px": values[point.x], "y_px": values[point.y]})
    valid = events.notna().all(axis=1).to_numpy()
    return event_table(events[valid].assign(kind="fixation", eye="cyclopean"), rows.observers_at(valid))


def _fixations(rows: Rows, time: str, point: EyeColumns | None) -> pd.DataFrame:
    """Return each fixation from its first valid sample to its last, where its position is final."""
    if point is None or point.flag is None or "fpogid" not in rows.numbers:
        return event_table()
    x, y = rows.numbers[point.x], rows.numbers[point.y]
    valid = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    run_starts, _ = row_runs(rows, rows.numbers["fpogid"])
    first, last = (valid[edge] for edge in runs(np.searchsorted(run_starts, valid, side="right")))
    return events_between(rows, time, first, last, kind="fixation", x_px=x[last], y_px=y[last])
