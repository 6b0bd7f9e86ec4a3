"""Tobii Pro Lab and Tobii Studio exports, whose column names change with every version."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...core.table_headers import Header
from .columns import column_like, column_pair
from .flags import is_invalid, lost_by_validity
from .observers import keep_apart, observer_columns
from .reading import Reading, tracker_reading
from .recording import (
    Recording,
    Scale,
    Size,
    event_table,
    observer_spans,
    px_per_deg_at,
    refuse_coordinates,
)
from .row_samples import (
    EyeColumns,
    events_between,
    flag_keys,
    mark_lost,
    messages_in,
    number_keys,
    row_runs,
    samples_of,
)
from .rows import Rows, read_rows
from .time_units import to_milliseconds

# Patterns for a column's letters alone: "Gaze point left X [DACS px]" is "gazepointleftxdacspx".
SIGNATURE = r"gazepoint(left|right|3d)?[xy].*|(recording|eyetracker|computer)timestamp.*|validity(left|right)"

_CLOCKS = ("recordingtimestamp.*", "timestamp", "computertimestamp.*", "eyetrackertimestamp.*")
_OWN_COLUMNS = (
    "(recording|eyetracker|computer|microsecond)timestamp.*|datetimestamp|cam[xy](left|right)|descriptor"
    "|studioevent|stimuli(name|id)|fixationindex|gazepoint.*[adm]+cs(px|mm|norm)"
)
_PIXELS = "(dacspx|adcspx|px)?"
_SIDES = ("left", "right")


def has_gaze_points(header: Header) -> bool:
    """Tell whether gaze is named as Tobii names it. Several other programs borrow those names."""
    return column_like(header, f"gazepoint(left|right)?x(left|right)?{_PIXELS}") is not None


def is_export(header: Header) -> bool:
    """Tell whether Tobii's own software wrote the table."""
    has_eye_data = column_like(header, "gazepoint.*|gazedirection(left|right)x.*")
    return bool(has_eye_data and column_like(header, _OWN_COLUMNS))


def read_tobii(header: Header) -> Reading:
    """Read both eyes where the export has them, else their average."""
    if column_like(header, "gazepoint3d.*"):
        refuse_coordinates(
            header.path, "Tobii Glasses' scene-camera", "Map it to the screen, as a plain table."
        )
    time = column_like(header, *_CLOCKS)
    if time is None:
        raise InputError(f"{header.path}: no column 'Recording timestamp'. Export it too.")
    eyes = eye_columns(header)
    is_pro_lab = any("gaze_point" in key for key in header.headings)
    event = column_like(header, "(studio)?event")
    event_value = column_like(header, "eventvalue", "studioeventdata", "descriptor")
    movement = column_like(header, "(eyemovement|gazeevent)type")
    fine_time = column_like(header, "microsecondtimestamp")
    sensor = column_like(header, "sensor")
    marker = None if sensor else column_like(header, "validity(left|right)")
    tracker_time = None if sensor or marker else column_like(header, "eyetrackertimestamp.*")
    geometry = [keys for side in _SIDES if (keys := _geometry_columns(header, side, eyes))]
    rows = read_rows(
        header,
        [time, fine_time, tracker_time, *number_keys(eyes), *(key for keys in geometry for key in keys)],
        [event, event_value, *observer_columns(header)],
        flags=[movement, sensor, *validity_columns(header), *flag_keys(eyes), *_resolution_columns(header)],
        eyes=len(eyes),
        groups_thousands=False,
    )
    keep_apart(rows, time)
    guessed_unit = to_milliseconds(rows, time, "ms" if fine_time else None)  # Pro Lab may leave the unit out
    if fine_time:
        fine_ms = rows.numbers.pop(fine_time) / 1000
        np.copyto(rows.numbers[time], fine_ms, where=np.isfinite(fine_ms))
    messages = messages_in(rows, time, event, event_value)
    rows.keep(_is_sample(rows, sensor, marker, tracker_time, event) & np.isfinite(rows.numbers[time]))
    scales = {
        observer: scale
        for observer, span in observer_spans(rows.observers).items()
        if (scale := _px_per_deg(rows, geometry, span))
    }
    for _, x_mm, distance_mm in geometry:  # make room for the samples
        del rows.numbers[x_mm], rows.numbers[distance_mm]
    apply_validity(rows, eyes, tobii_codes=not is_pro_lab)
    recording = Recording(
        "Tobii Pro Lab" if is_pro_lab else "Tobii Studio",
        samples_of(rows, time, eyes),
        messages,
        _events(rows, time, movement),
        _screen_px(rows),
        tuple(np.median(list(scales.values()), axis=0).round(2).tolist()) if scales else None,
        rows.notes,
        observers_px_per_deg={} if rows.observers is None else scales,
    )
    return replace(tracker_reading(recording), guessed_time_unit=guessed_unit)


def eye_columns(header: Header) -> dict[str, EyeColumns]:
    """Return the columns of each eye, or else of their average."""
    eyes = {side: eye for side in _SIDES if (eye := _one_eye(header, side))}
    if not eyes and (average := _one_eye(header, "")):
        eyes = {"cyclopean": average}
    if not eyes:
        other = column_like(header, "gazepoint.*")
        name = repr(header.headings[other]) if other else "scene-camera or eye"
        refuse_coordinates(header.path, name, "Export 'Gaze point' in screen pixels (DACS px or ADCSpx).")
    return eyes


def _one_eye(header: Header, side: str) -> EyeColumns | None:
    pair = column_pair(header, f"gazepoint({side}{{axis}}|{{axis}}{side}){_PIXELS}")
    others = (f"pupil(diameter|size)?{side}(mm)?", f"validity{side}", f"pupilvalidity{side}")
    return pair and EyeColumns(*pair, *(column_like(header, pattern) for pattern in others))


def validity_columns(header: Header) -> list[str | None]:
    """Return the keys of each eye's validity, which matter even where only their average was exported."""
    return [column_like(header, f"validity{side}") for side in _SIDES]


def apply_validity(rows: Rows, eyes: dict[str, EyeColumns], *, tobii_codes: bool) -> None:
    """Empty the gaze and pupil of invalid samples. The eyes' average is lost where both of them are."""
    keys = [*validity_columns(rows.header), *(eye.flag for eye in eyes.values())]
    lost = lost_by_validity(rows, keys, tobii_codes=tobii_codes)
    for name, eye in eyes.items():
        if eye.flag or (name == "cyclopean" and len(lost) == len(_SIDES)):
            invalid = lost[eye.flag] if eye.flag else np.logical_and(*lost.values())
            mark_lost(rows, invalid, eye.x, eye.y, None if eye.pupil_flag else eye.pupil)
        if eye.pupil_flag:
            mark_lost(rows, is_invalid(rows, eye.pupil_flag), eye.pupil)


def _is_sample(
    rows: Rows, sensor: str | None, validity: str | None, tracker_time: str | None, event: str | None
) -> np.ndarray:
    """Tell the tracker's rows from those of the mouse, the keyboard and the stimuli."""
    if sensor:
        return rows.says(sensor, ["eye tracker"])
    if validity:
        return ~rows.says(validity, [""])
    if tracker_time:
        return np.isfinite(rows.numbers[tracker_time])
    return rows.says(event, [""]) if event else np.ones(len(rows), bool)


def _events(rows: Rows, time: str, movement: str | None) -> pd.DataFrame:
    if movement is None:
        return event_table()
    first, last = row_runs(rows, rows.text[movement].codes)
    wanted = rows.says(movement, ["fixation", "saccade"])[first]
    kinds = [kind.lower() for kind in rows.text[movement][first[wanted]]]
    return events_between(rows, time, first[wanted], last[wanted], kind=kinds)


def _resolution_columns(header: Header) -> list[str]:
    found = (column_like(header, "recordingresolution" + side) for side in ("width.*", "height.*", ""))
    return [key for key in found if key]


def _screen_px(rows: Rows) -> Size | None:
    """Return the screen's size, unless the recordings had different screens."""
    values = [value for key in _resolution_columns(rows.header) for value in rows.text[key].unique()]
    sides = re.findall(r"\d{3,5}", re.sub(r"(?<=\d)\W(?=\d{3})", "", " x ".join(values)))  # 1,920 is 1920
    return (int(sides[0]), int(sides[1])) if len(sides) == 2 else None


def _geometry_columns(header: Header, side: str, eyes: dict[str, EyeColumns]) -> tuple[str, str, str] | None:
    """Return the columns of an eye's x in pixels and in millimetres, and of its distance."""
    x_mm = column_like(header, f"gazepoint{side}x[adcs]+mm")
    distance_mm = column_like(header, f"eye(position|pos){side}z[adcs]+mm")
    return (eyes[side].x, x_mm, distance_mm) if side in eyes and x_mm and distance_mm else None


def _px_per_deg(rows: Rows, geometry: list[tuple[str, str, str]], span: slice) -> Scale | None:
    """Work the scale out from gaze in both pixels and millimetres, and the eye's distance."""
    for keys in geometry:
        x_px, x_mm, distance_mm = (pd.Series(rows.numbers[key][span]) for key in keys)
        scale = px_per_deg_at((x_px / x_mm.where(x_mm.abs() > 20)).median(), distance_mm.median())
        if scale > 0:
            return round(scale, 2), round(scale, 2)
    return None
