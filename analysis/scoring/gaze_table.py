"""Tables of fixations or of saccades, read into one form."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...core.files import PathLike
from ...core.labels import one_spelling
from ...core.tables import BOOLEANS, MISSING, Table, TableSource, read_table
from ...study.inclusion import inclusion_notes
from ..gaze.found import Saccades
from ..gaze.trials import TRACKED_COLUMNS

_FIXATION_PLACE = ("x_px", "y_px")
_SACCADE_PLACE = ("end_x_px", "end_y_px")
_FIXATION_OPTIONS = ("onset_ms", "duration_ms", "px_per_deg")
_SACCADE_OPTIONS = (
    "onset_ms",
    "offset_ms",
    "start_x_px",
    "start_y_px",
    "px_per_deg",
    "width_px",
    "height_px",
    *TRACKED_COLUMNS,
)
# These tell repeated viewings apart.
_VIEWING_COLUMNS = ("session", "run", "block", "trial", "repetition", "viewing", "pilot", "simulated")
_LABELS = ("observer", "stimulus", "eye", "group", "condition")
_MOST_ROWS, _MOST_CELLS = 300_000, 8_000_000  # with these, a report on every model fits in 4 GB
_POSITIVE = ("px_per_deg", "width_px", "height_px")


GazeSource = TableSource | Saccades


@dataclass(frozen=True)
class GazeTable:
    """Fixations or saccades, a row each, labelled by their rows in the file.

    `events` has `observer`, `stimulus`, `viewing` (a number for each time that an observer saw a stimulus),
    `eye`, `group`, `condition` and `simulated`, with the numeric columns of its kind of table, NaN if absent.
    `own_columns` has the table's other columns, for the same rows.
    """

    path: Path
    events: pd.DataFrame
    holds_saccades: bool
    own_columns: pd.DataFrame
    notes: tuple[str, ...] = ()


def read_gaze_table(source: GazeSource, *, group_column: str | None = None) -> GazeTable:
    """Read a table of saccades (with `end_x_px`, `end_y_px`) or of fixations (with `x_px`, `y_px`).

    `group_column` sorts observers into groups; by default it is `group`, if the table has that.
    """
    source = source.saccades if isinstance(source, Saccades) else source
    table = read_table(source, ("observer", "stimulus"), most_rows=_MOST_ROWS, most_cells=_MOST_CELLS)
    holds_saccades = all(column in table for column in _SACCADE_PLACE)
    if not holds_saccades and not all(column in table for column in _FIXATION_PLACE):
        raise InputError(
            f"{table.path}: no columns x_px and y_px (fixations), nor end_x_px and end_y_px (saccades). "
            "Add or rename columns."
        )
    if not holds_saccades and "time_ms" in table and "onset_ms" not in table and "duration_ms" not in table:
        raise InputError(
            f"{table.path}: these are gaze samples. Find their saccades with `gaze saccades` first."
        )
    events = pd.DataFrame({name: table.text(name, required=True) for name in ("observer", "stimulus")})
    for name in _numeric_columns(holds_saccades):
        if name in table:
            events[name] = table.numbers(name)
    _check_ranges(table, events)
    for name in table.cells.columns.difference(events.columns, sort=False):
        heading = name if name in (*_VIEWING_COLUMNS, *_LABELS) else table.headings[name]
        events[heading] = table.text(name).astype("str")
    if group_column is not None:
        events["group"] = table.text(group_column)
    if "simulated" in table:
        events["simulated"] = table.booleans("simulated").fillna(False)
    notes: list[str] = []
    for name in {"observer", "eye", "group", "condition"}.intersection(events.columns):
        labels = events[name]
        if name == "group":
            labels = labels.mask(labels.str.lower().isin(MISSING), "")
        events[name] = one_spelling(labels, notes)
    if "pilot" in events:
        notes += inclusion_notes(
            pd.DataFrame({"subject": events["observer"], "pilot": events["pilot"].str.lower().map(BOOLEANS)})
        )
    return replace(gaze_table(events, table.path), notes=tuple(sorted(notes)))


def gaze_table(events: pd.DataFrame, source: PathLike) -> GazeTable:
    """Complete a data frame that has the columns of a fixations or saccades file. Errors name `source`."""
    if events.empty:
        raise InputError(f"{source}: there are no fixations or saccades in it. Check the path.")
    holds_saccades = all(column in events for column in _SACCADE_PLACE)
    whole = events.reindex(columns=list(_numeric_columns(holds_saccades))).astype(float)
    for name in _LABELS:
        whole[name] = events[name].astype(str).fillna("") if name in events else ""
    whole["simulated"] = events["simulated"].astype(bool) if "simulated" in events else False
    keys = ["observer", "stimulus", *(name for name in _VIEWING_COLUMNS if name in events)]
    whole["viewing"] = events.groupby(keys, dropna=False).ngroup()
    return GazeTable(
        Path(source),
        whole,
        holds_saccades,
        events.drop(columns=whole.columns.drop(["eye", "viewing"]), errors="ignore"),
    )


def _numeric_columns(holds_saccades: bool) -> Sequence[str]:
    return (*_SACCADE_PLACE, *_SACCADE_OPTIONS) if holds_saccades else (*_FIXATION_PLACE, *_FIXATION_OPTIONS)


def _check_ranges(table: Table, events: pd.DataFrame) -> None:
    for name in np.intersect1d(_POSITIVE, events.columns):
        table.require(~(events[name] <= 0), name, "a number above 0")
    if "duration_ms" in events:
        table.require(~(events["duration_ms"] < 0), "duration_ms", "0 or more")
    if "onset_ms" in events and "offset_ms" in events:
        table.require(~(events["offset_ms"] < events["onset_ms"]), "offset_ms", "a time from onset_ms on")
