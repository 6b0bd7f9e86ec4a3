"""Plain tables of time, x and y, including the samples table that we write."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...study.errors import InputError
from ...study.results import read_record, sidecar
from ...study.tables import Table
from .columns import column_like, letters
from .cutoff import CUT_NOTE, cut_line
from .recording import EYES, Recording, Size, eye_samples, need_screen, refuse_coordinates, sample_table

KIND = "gaze samples"
SAMPLE_COLUMNS = ("time_ms", "x_px", "y_px")

_TIME = r"(?:time|timestamp|t)(ms|s|sec|us|ns)?"
_POSITION = r"(?:gaze|pos)?(?:{eye}(?:gaze)?{axis}|{axis}{eye})(?:pos)?({unit})"
_UNITS = "px|pix|pixels|norm|deg|dva|mm|cm|"
_OBSERVER = "observer|subject|participant"
SIGNATURE = _TIME + "|" + _POSITION.format(eye="(?:left|right|l|r)?", axis="[xy]", unit=_UNITS)
COLUMNS = rf"{SIGNATURE}|eye|pupil(size)?|simulated|{_OBSERVER}"

_MS_PER_UNIT = {"ms": 1.0, "s": 1e3, "sec": 1e3, "us": 1e-3, "ns": 1e-6}
_EYE_CODES = {name: code for code, name in enumerate(EYES)} | {"l": 0, "r": 1, "": 3}
_EYE_CODES |= dict.fromkeys(("both", "binocular", "average"), 2)
_CLEAN_HEADER = re.compile(rb"time_ms,x_px,y_px(,eye)?(,pupil)?\r?\n")


def read_clean_samples(path: Path, head: bytes) -> Recording | None:
    """Read a table that is exactly in our format straight into numbers, as millions of rows need.

    Returns None for any other, which `read_plain` then reads, or refuses with the row at fault.
    """
    header = _CLEAN_HEADER.match(head)
    if not header:
        return None
    names = header[0].decode().strip().split(",")
    types = {index: "category" if name == "eye" else float for index, name in enumerate(names)}
    try:
        table = pd.read_csv(path, header=None, skiprows=1, dtype=types).set_axis(names, axis=1)  # pyright: ignore
    except (ValueError, EOFError, OSError):
        return None
    if cut := cut_line(path, ","):
        table = table.iloc[:-1]
    columns = [
        np.array(table.pop(name)) if name in table else np.full(len(table), np.nan)
        for name in (*SAMPLE_COLUMNS, "pupil")
    ]
    eyes = table["eye"].map(_EYE_CODES) if "eye" in table else pd.Series(_EYE_CODES[""], table.index)
    if eyes.isna().any() or np.isnan(columns[0]).any() or any(np.isinf(column).any() for column in columns):
        return None
    samples = eye_samples(columns[0], columns[1], columns[2], columns[3], eyes.to_numpy(np.int8))
    return _with_record(path, Recording("table", samples, notes=(CUT_NOTE,) if cut else ()))


def read_plain(table: Table, screen_px: Size | None) -> Recording:
    """Read a table with a row for each sample of each eye, or with columns for each eye."""
    time_ms, notes = _time_ms(table)
    left, right = (_position(table, eye, screen_px) for eye in ("(?:left|l)", "(?:right|r)"))
    if left and right:
        samples = sample_table([(time_ms, {"left": (*left, np.nan), "right": (*right, np.nan)})])
    else:
        position = _position(table, "", screen_px) or left or right
        x_px, y_px = position or (table.numbers("x_px"), table.numbers("y_px"))
        pupil = column_like(table, "pupil(size)?")
        columns = (time_ms, x_px, y_px, table.numbers(pupil) if pupil else time_ms * np.nan)
        eye = "left" if left and position is left else "right" if right and position is right else ""
        samples = eye_samples(*(np.array(column) for column in columns), eye_codes=_eye_codes(table, eye))
    observer = column_like(table, _OBSERVER)
    if observer and len(table):
        names = table.text(observer, required=True).to_numpy()
        samples["observer"] = pd.Categorical(names.repeat(len(samples) // len(table)))
    simulated = "simulated" in table and bool(table.booleans("simulated").any())
    return _with_record(table.path, Recording("table", samples, notes=notes, simulated=simulated))


def _time_ms(table: Table) -> tuple[pd.Series, tuple[str, ...]]:
    """Return the time stamps; a unit that the name leaves out is the one that gives a tracker's rate."""
    column = column_like(table, "timems", _TIME) or "time_ms"
    stamps = table.numbers(column, required=True)
    named = re.fullmatch(_TIME, letters(column))
    if named and named[1]:
        return stamps * _MS_PER_UNIT[named[1]], ()
    steps = stamps.drop_duplicates().sort_values().diff()
    for unit, ms in _MS_PER_UNIT.items():
        if 0.2 <= steps.median() * ms < 200:
            return stamps * ms, (
                f"'{table.headings[column]}' was read as {unit}; no other unit fits its steps.",
            )
    raise InputError(f"{table.path}: the unit of '{column}' is unclear. Name the column time_ms or time_s.")


def _position(table: Table, eye: str, screen_px: Size | None) -> tuple[pd.Series, pd.Series] | None:
    """Return x and y in pixels, from the columns in the most useful unit."""
    for unit in ("px|pix|pixels", "", "norm", "deg|dva|mm|cm"):
        x, y = (column_like(table, _POSITION.format(eye=eye, axis=axis, unit=unit)) for axis in "xy")
        if x and y:
            break
    else:
        return None
    if unit.startswith("deg"):
        cure = "Give x_px and y_px; degrees can stand in them, with --px-per-deg 1."
        refuse_coordinates(table.path, repr(table.headings[x]), cure)
    across, down = table.numbers(x), table.numbers(y)
    if unit == "norm" or (not unit and pd.concat([across, down]).abs().quantile(0.9) <= 1.5):
        width, height = need_screen(table.path, screen_px, f"'{table.headings[x]}'")
        return across * width, down * height
    return across, down


def _eye_codes(table: Table, default: str) -> np.ndarray:
    if "eye" not in table:
        return np.full(len(table), _EYE_CODES[default])
    codes = table.text("eye").str.lower().map(_EYE_CODES)
    table.require(codes.notna(), "eye", "left, right, cyclopean or nothing")
    return codes.to_numpy(np.int8)


def _with_record(path: Path, recording: Recording) -> Recording:
    """Restore what `gaze convert` knew of the original file."""
    with suppress(InputError, KeyError, TypeError):
        record = read_record(sidecar(path), KIND)
        screen_px, px_per_deg = (record[name] and tuple(record[name]) for name in ("screen_px", "px_per_deg"))
        return replace(recording, screen_px=screen_px, px_per_deg=px_per_deg, simulated=record["simulated"])
    return recording
