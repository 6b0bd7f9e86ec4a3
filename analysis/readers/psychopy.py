"""What sets PsychoPy's tables apart. They count from the centre in the window's units, and seldom say which."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ...core.numbers import MISSING
from ...core.table_headers import Header
from ...core.tables import Table
from .columns import column_like
from .flags import flag_is
from .recording import refuse_fixations
from .row_samples import EyeColumns, mark_lost
from .rows import Rows

EYE_CODES = {"21": "left", "22": "right", "23": "cyclopean", "24": "unknown", "27": "cyclopean"}

_WINDOW_UNITS = ("pix", "height", "norm", "deg", "cm")
_UNITS_COLUMN = "(win|window|gaze)?units?"
_EYE_EVENT_TYPES = tuple(map(str, range(53, 59)))  # the starts and ends of fixations, saccades and blinks


def is_iohub(header: Header) -> bool:
    """Tell whether this is one of ioHub's tables of samples, even with most of its columns left out."""
    if not column_like(header, "time") or column_like(header, "timems|xpx"):
        return False
    if column_like(header, "loggedtime", "(left|right)?pupilmeasure[12]"):
        return True
    common = ("(left|right)gazex", "status", "devicetime", "eventid", "experimentid")
    return sum(column_like(header, name) is not None for name in common) >= 2


def is_builder(header: Header) -> bool:
    """Tell whether this is the data file of a Builder experiment."""
    return column_like(header, "psychopyversion|expname|thisrowt|.+this(n|trialn|repn)") is not None


def text_columns(header: Header) -> list[str | None]:
    """Return the keys of the columns that `apply_status` and `stated_units` need."""
    flags = [column_like(header, name) for name in ("status", "type")] if is_iohub(header) else []
    return [*flags, column_like(header, _UNITS_COLUMN)]


def stated_units(rows: Rows) -> str | None:
    """Return the window's units, if the experiment logged them in a column."""
    key = column_like(rows.header, _UNITS_COLUMN)
    logged = {word.lower() for word in rows.text[key].categories} - {""} if key else set()
    return logged.pop() if len(logged) == 1 and logged <= set(_WINDOW_UNITS) else None


def sample_rows(piece: Table, time_key: str, eyes: Mapping[str, EyeColumns]) -> Table:
    """Drop the rows that Builder writes for instructions and breaks, which have neither time nor gaze."""
    cells = piece.cells[[time_key, *(eye.x for eye in eyes.values())]]
    is_empty: pd.Series = (cells.isna() | cells.isin(MISSING)).all(axis=1)
    return replace(piece, cells=piece.cells[~is_empty])


def apply_status(rows: Rows, eyes: Mapping[str, EyeColumns]) -> None:
    """Empty the samples that ioHub marks as lost: 20 for the left eye, 2 for the right or only one, 22 for both."""
    if "type" in rows.text and len(rows):
        is_event = flag_is(rows, "type", _EYE_EVENT_TYPES)
        if is_event.all():
            refuse_fixations(rows.header.path)
        if is_event.any():
            rows.keep(np.logical_not(is_event))
    if "status" in rows.text:
        for name, eye in eyes.items():
            codes = {"left": ("20", "22"), "right": ("2", "22")}.get(name, ("2", "20", "22"))
            mark_lost(rows, flag_is(rows, "status", codes), eye.x, eye.y, eye.pupil)
