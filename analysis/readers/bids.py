"""BIDS eye tracking: one eye's `_physio.tsv.gz`, as the released standard or its drafts describe it."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import InputError
from .bids_events import onset_source, read_marks
from .bids_files import bids_header, bids_rows, inherited, stated_ms_per_unit, stated_units
from .columns import letters
from .flags import apply_flags, flag_columns
from .reading import Origin, Reading, origin_named
from .recording import EYE_NAMES, Recording, Scale, Size, refuse_coordinates, screen_scale
from .row_samples import EyeColumns, samples_of
from .rows import Rows
from .time_units import usual_step

_NAME = re.compile(r"(.+)_physio\.tsv(\.gz)?")
_UNITS = {
    "(pix|px).*": "pix",
    "m|met(er|re)s?": "m",
    "cm|centimet(er|re)s?": "cm",
    "mm|millimet(er|re)s?": "mm",
    "deg.*|dva": "deg",
    "norm.*": "normalised",
    "height": "height",
    "|na|au|arbitrary.*": None,
}
_SCREEN_WIDTHS_DEG = 2, 160  # outside these, the size and the distance are not both in metres


def is_bids_physio(path: Path) -> bool:
    """Tell whether the file is named as BIDS names a continuous recording."""
    return bool(_NAME.fullmatch(path.name))


def read_bids(path: Path) -> Reading:
    """Read one eye's file, with its `_physioevents` file if there is one."""
    try:
        return _read(path)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise InputError(
            f"{path}: its JSON sidecars lack a field, or hold a wrong one ({error}). Run the BIDS validator."
        ) from error


def _read(path: Path) -> Reading:
    facts = inherited(path, "physio")
    if not {"x_coordinate", "y_coordinate"} <= set(facts.get("Columns", ())):
        raise InputError(
            f"{path}: no _physio.json beside or above it names the columns x_coordinate and y_coordinate. "
            "Keep the file in its data set."
        )
    system = facts.get("SampleCoordinateSystem", "gaze-on-screen")
    if letters(system) != "gazeonscreen":
        refuse_coordinates(path, repr(system), "Only gaze-on-screen can be read.")
    header, described = bids_header(path, facts["Columns"]), inherited(path, "physioevents")
    pupil = "pupil_size" if "pupil_size" in header.headings else None
    eyes = {_eye(facts): EyeColumns("x_coordinate", "y_coordinate", pupil)}
    numbers = [
        "timestamp",
        "x_coordinate",
        "y_coordinate",
        "pupil_size",
        onset_source(described) or "timestamp",
    ]
    rows = bids_rows(header, numbers, flag_columns(header))
    ms_per_stamp = _ms_per_stamp(rows, facts)
    rows.numbers["time_ms"] = _time_ms(rows, facts, ms_per_stamp)
    apply_flags(rows, eyes)
    messages, events = read_marks(rows, described, ms_per_stamp, _eye(facts))
    display = inherited(path, "events").get("StimulusPresentation", {})
    resolution, screen_m = _pair(display.get("ScreenResolution")), _pair(display.get("ScreenSize"))
    screen_px = resolution and (round(resolution[0]), round(resolution[1]))
    px_per_deg = _px_per_deg(rows, screen_px, screen_m, _distance_m(display.get("ScreenDistance")))
    samples = samples_of(rows, "time_ms", eyes)
    recording = Recording(
        "BIDS", samples, messages, events, screen_px, px_per_deg, rows.notes, facts.get("Simulated") is True
    )
    return Reading(
        recording,
        _origin(display, facts),
        _units(path, facts),
        "x_coordinate",
        screen_m=screen_m,
        separate_marks=True,
    )


def _eye(facts: dict[str, Any]) -> str:
    return EYE_NAMES.get(letters(str(facts.get("RecordedEye", ""))), "unknown")


def _ms_per_stamp(rows: Rows, facts: dict[str, Any]) -> float | None:
    """Return the stamps' unit: as stated, or else the one that agrees with the stated rate."""
    if "timestamp" not in rows.numbers or not len(rows):
        return None
    if stated := stated_ms_per_unit(facts, "timestamp"):
        return stated
    ratio = 1000 / facts["SamplingFrequency"] / usual_step(rows.numbers["timestamp"])
    return 1000.0 ** round(math.log10(ratio) / 3)


def _time_ms(rows: Rows, facts: dict[str, Any], ms_per_stamp: float | None) -> np.ndarray:
    if ms_per_stamp is None:
        period_s = 1 / facts["SamplingFrequency"]
        return (1000 * (facts.get("StartTime", 0) + np.arange(len(rows)) * period_s)).round(6)
    return (rows.numbers["timestamp"] * ms_per_stamp).round(6)


def _units(path: Path, facts: dict[str, Any]) -> str | None:
    """Return the units of x and y, if stated. Drafts of the standard gave both in `SampleCoordinateUnits`."""
    found = set()
    for column in ("x_coordinate", "y_coordinate"):
        name = stated_units(facts, column) or letters(facts.get("SampleCoordinateUnits", ""))
        matches = [units for pattern, units in _UNITS.items() if re.fullmatch(pattern, name)]
        if not matches:
            refuse_coordinates(path, repr(name), "Convert them to pixels.")
        found.add(matches[0])
    if len(found - {None}) > 1:
        raise InputError(f"{path}: its sidecar gives x and y different units. Convert both to pixels.")
    return next(filter(None, found), None)


def _origin(display: dict[str, Any], facts: dict[str, Any]) -> Origin | None:
    """Return the origin, if stated. Drafts of the standard gave it as free text in `EnvironmentCoordinates`."""
    stated = display.get("ScreenOrigin")
    if stated in (None, "n/a"):
        return origin_named(str(facts.get("EnvironmentCoordinates", "")))
    if origin := origin_named(str(stated)):
        return origin
    raise ValueError(f"ScreenOrigin is {stated}")


def _pair(field: Any) -> tuple[float, float] | None:
    """Return a width and a height, or None for `n/a`."""
    if not isinstance(field, list) or "n/a" in field:
        return None
    width, height = map(float, field)
    if not (0 < width < math.inf and 0 < height < math.inf):
        raise ValueError(f"a screen of {field}")
    return width, height


def _distance_m(field: Any) -> float | None:
    """Return the distance from the eye to the screen's centre, given as one number or as [x, y, z]."""
    if isinstance(field, list):
        return math.hypot(*field)
    return field if isinstance(field, int | float) else None


def _px_per_deg(
    rows: Rows, screen_px: Size | None, screen_m: tuple[float, float] | None, distance_m: float | None
) -> Scale | None:
    if not screen_px or not screen_m or not distance_m:
        return None
    width_deg = 2 * math.degrees(math.atan(screen_m[0] / 2 / distance_m))
    if not _SCREEN_WIDTHS_DEG[0] < width_deg < _SCREEN_WIDTHS_DEG[1]:
        rows.notes += (
            f"ScreenSize and ScreenDistance would make the screen {width_deg:.1f} degrees wide, so they were not "
            "used. Give both in metres.",
        )
        return None
    return screen_scale(screen_px, screen_m, distance_m)
