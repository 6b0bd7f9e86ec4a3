"""Pupil Labs exports. The tracker is worn, so only gaze mapped to a surface is a screen position."""

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...core.table_headers import Header
from .columns import column_like, column_pair
from .flags import is_invalid
from .observers import keep_apart, observer_columns
from .reading import BOTTOM_LEFT, TOP_LEFT, Reading, tracker_reading
from .recording import Recording, event_table, refuse_coordinates, refuse_fixations
from .row_samples import EyeColumns, events_between, mark_lost, row_runs, samples_of
from .rows import Rows, read_rows
from .time_units import to_milliseconds

SIGNATURE = r"normpos[xy]|gazetimestamp|onsu?rf|(gazepositiononsurface|fixation)[xy]normalized|recordingid|timestampns"

_CLOUD_GAZE = "gazepositiononsurface{axis}normalized"
_LEAST_CONFIDENCE = 0.6  # what Pupil Labs advises


def is_export(header: Header) -> bool:
    """Tell whether Pupil Player or Pupil Cloud wrote the table, whether or not its gaze is on a surface."""
    is_core_surface = column_like(header, "xnorm") and column_like(header, "gazetimestamp|onsu?rf")
    is_cloud_scene = all(
        column_like(header, name)
        for name in ("timestampns", "gazexpx", "recordingid|sectionid|worn|azimuthdeg")
    )
    own_gaze = column_like(header, "normposx|(gazepositiononsurface|fixation)xnormalized")
    return bool(is_core_surface or is_cloud_scene or own_gaze)


def read_pupil_labs(header: Header) -> Reading:
    """Read Pupil Core's gaze_positions_on_surface, or Neon's and Invisible's Marker Mapper gaze."""
    cloud = column_pair(header, _CLOUD_GAZE)
    position = cloud or column_pair(header, "{axis}norm")
    if position is None and column_like(header, "starttimestamp(ns)?"):
        refuse_fixations(header.path)
    if position is None:
        refuse_coordinates(
            header.path,
            "Pupil Labs' scene-camera",
            "Define the screen as a surface (Surface Tracker or Marker Mapper), and export the gaze on it.",
        )
    time = column_like(header, "timestampns" if cloud else "gazetimestamp")
    if time is None:
        raise InputError(f"{header.path}: no column 'timestamp [ns]' or 'gaze_timestamp'. Export it too.")
    confidence, worn, section = (column_like(header, name) for name in ("confidence", "worn", "sectionid"))
    marks = {kind: key for kind in ("fixation", "blink") if (key := column_like(header, f"{kind}id"))}
    rows = read_rows(
        header,
        [time, *position, confidence, *marks.values()],
        [worn, section, *observer_columns(header)],
        required=[time],
    )
    keep_apart(rows, time)
    to_milliseconds(rows, time, "s")
    if section and len(rows.text[section].categories) > 1:
        _join_sections(rows, time)
    if confidence:
        mark_lost(rows, ~(rows.numbers[confidence] >= _LEAST_CONFIDENCE), *position)
    if worn:
        mark_lost(rows, is_invalid(rows, worn), *position)
    if "blink" in marks:
        mark_lost(rows, np.isfinite(rows.numbers[marks["blink"]]), *position)
    samples = samples_of(rows, time, {"cyclopean": EyeColumns(*position)})
    recording = Recording(
        "Pupil Labs", samples, events=_events(rows, time, position, marks), notes=rows.notes
    )
    return tracker_reading(recording, "fraction", TOP_LEFT if cloud else BOTTOM_LEFT)


def _join_sections(rows: Rows, time: str) -> None:
    """Keep one copy of each sample. Where sections of a recording overlap, each of them lists the samples."""
    observers = np.zeros(len(rows)) if rows.observers is None else rows.observers.codes
    rows.keep(np.lexsort((rows.numbers[time], observers)))
    rows.keep(row_runs(rows, rows.numbers[time])[0])


def _events(rows: Rows, time: str, position: tuple[str, str], marks: dict[str, str]) -> pd.DataFrame:
    """Return the fixations and blinks that Pupil Cloud numbered. A fixation is at the mean of its gaze."""
    tables = []
    for kind, key in marks.items():
        numbers = np.nan_to_num(rows.numbers[key], nan=-1)
        first, last = row_runs(rows, numbers)
        run_of_row = np.repeat(np.arange(len(first)), last - first + 1)
        marked = numbers[first] >= 0
        x, y = (
            pd.Series(rows.numbers[axis]).groupby(run_of_row).mean().to_numpy()[marked] for axis in position
        )
        tables.append(events_between(rows, time, first[marked], last[marked], kind=kind, x_px=x, y_px=y))
    if not tables:
        return event_table()
    events = pd.concat(tables, ignore_index=True)
    return event_table(events, events.get("observer"))
