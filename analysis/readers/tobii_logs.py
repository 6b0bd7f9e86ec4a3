"""Logs in which an experiment's own script borrows Tobii's column names, as PyGaze and OpenSesame do.

They differ from Tobii's exports in what a validity of 0 means, and may differ in origin and units.
"""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...core.table_headers import Header
from ...core.tables import Table
from . import psychopy, tobii
from .columns import column_like
from .observers import keep_apart, observer_columns, set_observers
from .plain import TIME
from .reading import CENTRE, TOP_LEFT, Reading
from .recording import Recording, Scale, Size, screen_scale
from .row_samples import EyeColumns, flag_keys, messages_in, number_keys, samples_of
from .rows import Rows, read_rows
from .time_units import to_milliseconds

_NUMBER = r"(\d+(?:\.\d+)?)"


def read_tobii_log(header: Header) -> Reading:
    """Read the samples, the messages between them, and what the lines above the header say of the screen."""
    time = column_like(header, "timestamp", TIME)
    if time is None:
        raise InputError(f"{header.path}: no column 'TimeStamp'. Add the samples' times.")
    eyes = tobii.eye_columns(header)
    preamble = "".join(header.lines[:-1]).lower()
    is_pygaze = "pygaze" in preamble
    is_psychopy = "event recording mode" in preamble  # psychopy_tobii_controller, and its version for infants
    rows = read_rows(
        replace(header, ragged=header.ragged or is_pygaze),  # a PyGaze message may hold tabs
        [time, *number_keys(eyes)],
        ["event", *tobii.validity_columns(header), *flag_keys(eyes), *observer_columns(header)],
        eyes=len(eyes),
        groups_thousands=False,
        prepare=lambda piece: _with_messages_apart(piece, time, eyes, is_pygaze),
    )
    keep_apart(rows, time)
    guessed_unit = to_milliseconds(rows, time, "ms" if is_pygaze or is_psychopy else None)
    is_sample = _is_sample(rows, eyes, is_pygaze) & np.isfinite(rows.numbers[time])
    if rows.observers is None and (is_pygaze or is_psychopy):
        _number_recordings(rows, is_sample & (rows.numbers[time] == 0))
    messages = messages_in(rows, time, "event")
    rows.keep(is_sample)
    tobii.apply_validity(rows, eyes, tobii_codes=False)
    screen_px = _screen_px(preamble)
    recording = Recording(
        "PyGaze (Tobii)" if is_pygaze else "Tobii log",
        samples_of(rows, time, eyes),
        messages,
        screen_px=screen_px,
        px_per_deg=_px_per_deg(preamble, screen_px),
        notes=rows.notes,
    )
    if is_pygaze:
        return Reading(recording, TOP_LEFT, "pix")
    origin = CENTRE if is_psychopy or psychopy.is_builder(header) else None
    return Reading(recording, origin, guessed_time_unit=guessed_unit)


def _with_messages_apart(piece: Table, time: str, eyes: dict[str, EyeColumns], is_pygaze: bool) -> Table:
    """Drop the lines of text reports, and put each message in the column `event`, with no gaze beside it."""
    cells, eye = piece.cells, next(iter(eyes.values()))
    if cells[time].dtype != float:
        cells = cells[~(cells[time].str.match(r"[^\d+-]") & _is_empty(cells[eye.y]))]
    if "event" not in cells:  # messages then follow the samples, with their text in the second column
        is_message = _is_empty(cells[eye.y]) & ~_is_empty(cells[eye.x])
        cells = cells.assign(event=cells[eye.x].astype(str).where(is_message, ""))
    else:
        is_message = (cells["event"] != "") & is_pygaze
    keys = filter(None, number_keys(eyes))
    emptied = {key: cells[key].mask(is_message, np.nan if cells[key].dtype == float else "") for key in keys}
    return replace(piece, cells=cells.assign(**emptied))


def _is_empty(column: pd.Series) -> pd.Series:
    return column.isna() | (column == "")


def _is_sample(rows: Rows, eyes: dict[str, EyeColumns], is_pygaze: bool) -> np.ndarray:
    """Tell which rows are samples. One with a message counts only if it has gaze or a validity, and not in PyGaze."""
    eye = next(iter(eyes.values()))
    has_gaze = ~rows.says(eye.flag, [""]) if eye.flag else np.isfinite(rows.numbers[eye.x])
    return rows.says("event", [""]) | (has_gaze & (not is_pygaze))


def _number_recordings(rows: Rows, starts: np.ndarray) -> None:
    """Name each recording in the file. These scripts may write several, each with its first sample at time 0."""
    count = int(starts.sum())
    if count > 1:
        names = pd.Index(
            [f"recording_{number + 1:0{len(str(count))}}" for number in range(count)], dtype=object
        )
        set_observers(rows, pd.Categorical.from_codes(np.maximum(np.cumsum(starts) - 1, 0), names))
        rows.notes += (f"The clock starts from 0 again for each of {count} recordings.",)


def _screen_px(preamble: str) -> Size | None:
    found = re.search(r"resolution:\W*([1-9]\d{2,4}) ?x ?([1-9]\d{2,4})", preamble)
    return (int(found[1]), int(found[2])) if found else None


def _px_per_deg(preamble: str, screen_px: Size | None) -> Scale | None:
    """Return the scale from PyGaze's log, which has the screen's size and, after a calibration, its distance."""
    size_cm = re.search(f"display size in cm: {_NUMBER}x{_NUMBER}", preamble)
    distance_cm = re.search(f"distance between participant and display: {_NUMBER}", preamble)
    if not screen_px or not size_cm or not distance_cm:
        return None
    width, height, distance = (float(length) for length in (*size_cm.groups(), distance_cm[1]))
    return screen_scale(screen_px, (width, height), distance) if width and height and distance else None
