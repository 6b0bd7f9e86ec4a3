"""Tobii Pro Lab and Tobii Studio exports, whose column names change with every version."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ...study.errors import InputError
from ...study.numbers import Marks
from ...study.tables import Table
from .columns import column_like
from .recording import (
    Gaze,
    Recording,
    Size,
    event_table,
    message_table,
    px_per_deg_at,
    refuse_coordinates,
    sample_table,
)

# Patterns for a column's letters alone: "Gaze point left X [DACS px]" is "gazepointleftxdacspx".
SIGNATURE = r"gazepoint(left|right|3d)?[xy].*|(recording|eyetracker|computer)timestamp.*|validity(left|right)"
COLUMNS = (
    rf"{SIGNATURE}|(microsecond)?timestamp|sensor|pupil.*|(studio)?event(value|data)?|descriptor|recordingname"
    r"|recordingresolution.*|eye(position|pos)(left|right)z.*|(eyemovement|gazeevent)type(index)?"
)

_CLOCKS = ("recordingtimestamp.*", "timestamp", "computertimestamp.*", "eyetrackertimestamp.*")
_PIXELS = "(dacspx|adcspx|px)?"


def read_tobii(table: Table) -> Recording:
    """Read both eyes where the export has them, else their average."""
    table = replace(table, marks=Marks(decimal=",."))  # Tobii never groups thousands
    recordings = column_like(table, "recordingname")
    if recordings and table.text(recordings).nunique() > 1:
        raise InputError(f"{table.path}: holds several recordings. Export one file for each recording.")
    if column_like(table, "gazepoint3d.*"):
        refuse_coordinates(
            table.path, "Tobii Glasses' scene-camera", "Map it to the screen, as a plain table."
        )
    time_ms = _time_ms(table)
    is_sample = _is_sample(table) & time_ms.notna()
    eyes = {eye: gaze for eye in ("left", "right") if (gaze := _gaze(table, eye, is_sample))}
    if not eyes and (average := _gaze(table, "", is_sample)):
        eyes = {"cyclopean": average}
    if not eyes:
        other = column_like(table, "gazepoint.*")
        name = repr(table.headings[other]) if other else "scene-camera or eye"
        refuse_coordinates(table.path, name, "Export 'Gaze point' in screen pixels (DACS px or ADCSpx).")
    return Recording(
        "Tobii Pro Lab" if any("gaze_point" in key for key in table.headings) else "Tobii Studio",
        sample_table([(time_ms[is_sample], eyes)]),
        _messages(table, time_ms),
        _events(table, time_ms[is_sample]),
        _screen_px(table),
        _px_per_deg(table),
    )


def _time_ms(table: Table) -> pd.Series:
    """Return the recording's own clock, which the events share."""
    column = column_like(table, *_CLOCKS)
    if column is None:
        raise InputError(f"{table.path}: no column 'Recording timestamp'. Export it too.")
    stamps = table.numbers(column)
    if fine := column_like(table, "microsecondtimestamp"):
        return (table.numbers(fine) / 1000).fillna(stamps)
    # Pro Lab may leave the unit out. No tracker is slower than 5 Hz, so long steps are microseconds.
    steps = stamps.diff()
    return stamps / 1000 if steps[steps > 0].median() > 200 else stamps


def _is_sample(table: Table) -> pd.Series:
    """Tell the tracker's rows from those of the mouse, the keyboard and the stimuli."""
    if sensor := column_like(table, "sensor"):
        return table.text(sensor).str.lower() == "eye tracker"
    if marker := column_like(table, "validity(left|right)", "eyetrackertimestamp.*"):
        return table.text(marker) != ""
    event = column_like(table, "(studio)?event")
    return table.text(event) == "" if event else pd.Series(True, table.cells.index)


def _gaze(table: Table, eye: str, is_sample: pd.Series) -> Gaze | None:
    x, y = (column_like(table, f"gazepoint({eye}{axis}|{axis}{eye}){_PIXELS}") for axis in "xy")
    if not x or not y:
        return None
    lost = pd.Series(False, table.cells.index)
    if validity := column_like(table, f"validity{eye}"):
        lost = table.text(validity).str.lower().isin(["invalid", "2", "3", "4"])
    pupil = column_like(table, f"pupil(diameter)?{eye}(mm)?")
    x_px, y_px = (table.numbers(column).mask(lost)[is_sample] for column in (x, y))
    return x_px, y_px, table.numbers(pupil)[is_sample] if pupil else np.nan


def _messages(table: Table, time_ms: pd.Series) -> pd.DataFrame:
    event = column_like(table, "(studio)?event")
    if event is None:
        return message_table()
    text = table.text(event)[table.text(event) != ""]
    if value := column_like(table, "eventvalue", "studioeventdata", "descriptor"):
        text = (text + " " + table.text(value)[text.index]).str.strip()
    return message_table(time_ms[text.index], text)


def _events(table: Table, time_ms: pd.Series) -> pd.DataFrame:
    column = column_like(table, "(eyemovement|gazeevent)type")
    if column is None:
        return event_table()
    kind = table.text(column)[time_ms.index].str.lower()
    runs = pd.DataFrame({"kind": kind, "time": time_ms}).groupby((kind != kind.shift()).cumsum())
    events = runs.agg(kind=("kind", "first"), onset_ms=("time", "first"), offset_ms=("time", "last"))
    return event_table(events[events["kind"].isin(["fixation", "saccade"])].assign(eye="cyclopean"))


def _screen_px(table: Table) -> Size | None:
    columns = [
        key
        for side in ("width.*", "height.*", "")
        if (key := column_like(table, "recordingresolution" + side))
    ]
    sides = re.findall(r"\d{3,5}", " ".join(table.cells[columns].head(1).to_numpy().ravel()))
    return (int(sides[0]), int(sides[1])) if len(sides) == 2 else None


def _px_per_deg(table: Table) -> tuple[float, float] | None:
    """Work the scale out from gaze in both pixels and millimetres, and the eye's distance."""
    for eye in ("left", "right"):
        patterns = (
            f"gazepoint{eye}x{_PIXELS}",
            f"gazepoint{eye}x[adcs]+mm",
            f"eye(position|pos){eye}z[adcs]+mm",
        )
        columns = [key for pattern in patterns if (key := column_like(table, pattern))]
        if len(columns) == 3:
            x_px, x_mm, distance_mm = (table.numbers(column) for column in columns)
            scale = px_per_deg_at((x_px / x_mm[x_mm.abs() > 20]).median(), distance_mm.median())
            if scale > 0:
                return round(scale, 2), round(scale, 2)
    return None
