"""Turning a file's positions, whatever their origin and units, into pixels from the screen's top left."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...core.arguments import argument, wording
from ...core.errors import InputError
from .excerpt import Excerpt, excerpt_of
from .reading import CENTRE, TOP_LEFT, Origin, Reading, origin_named
from .recording import Recording, Size, refuse_coordinates
from .stand_ins import (
    Position,
    empty_far_codes,
    empty_positions,
    frozen_positions,
    is_finely_measured,
    usual_stand_ins,
)
from .unit_guess import LARGEST_FRACTION, centred_units

UNITS = ("pix", "height", "norm", "deg", "fraction")

_METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001}


@dataclass(frozen=True)
class GazeOptions:
    """What the user says of a file: see `read_gaze`."""

    screen_px: Size | None = None
    origin: str | None = None
    units: str | None = None
    px_per_deg: float | None = None

    def __post_init__(self) -> None:
        if self.screen_px is not None and min(self.screen_px) <= 0:
            raise InputError(f"The screen's sides must be above 0 px, not {self.screen_px}.")
        if self.origin is not None and origin_named(self.origin) is None:
            raise InputError(
                f"{argument('origin')} must be top-left, bottom-left, centre or centre-down, not {self.origin!r}."
            )
        if self.units is not None and self.units not in UNITS:
            raise InputError(f"{argument('units')} must be one of {', '.join(UNITS)}, not {self.units!r}.")
        check_px_per_deg(self.px_per_deg)


def check_px_per_deg(px_per_deg: float | None) -> None:
    """Refuse a scale that is no number above 0."""
    if px_per_deg is not None and not 0 < px_per_deg < math.inf:
        raise InputError(f"{argument('px_per_deg')} must be a number above 0, not {px_per_deg}.")


def holds_degrees(reading: Reading) -> bool:
    """Tell whether the "pixels" are really degrees (1 px a degree), so that no screen size applies to them."""
    return reading.recording.px_per_deg == (1, 1) and reading.units == "pix" and reading.origin == TOP_LEFT


def to_screen_px(path: Path, reading: Reading, options: GazeOptions) -> Reading:
    """Convert the samples and events in place, and empty the stand-ins for lost gaze.

    The options win over the file. The result has the origin and units that were used.
    """
    recording = reading.recording
    if reading.converted:
        unused = (
            f"`gaze convert` wrote this table in pixels from the top left, so {argument('origin')} and "
            f"{argument('units')} were not used."
        )
        return _noted(reading, [unused] if options.origin or options.units else [])
    # Stand-ins must go first: (0, 0) is about to become the screen's centre, where it would pass for gaze.
    far_count = empty_far_codes(recording.samples)
    frozen = [] if recording.px_per_deg == (1, 1) else frozen_positions(recording.samples)
    emptied = empty_positions(recording.samples, frozen)
    suspects = usual_stand_ins(recording.screen_px)
    excerpt = excerpt_of(recording.samples, without=suspects)
    origin, units, notes = _origin_and_units(path, reading, options, excerpt)
    reading = replace(reading, origin=origin, units=units)
    scale, shift = _mapping(path, reading, origin, units)
    if not is_finely_measured(excerpt):  # coarse gaze can truly be at (0, 0), if that is on the screen
        on_screen = [point for point in suspects if _is_inside(point * scale + shift, recording.screen_px)]
        suspects = [] if holds_degrees(reading) else [point for point in suspects if point not in on_screen]
    emptied |= empty_positions(recording.samples, suspects)
    if (origin, units) != (TOP_LEFT, "pix"):
        for table in (recording.samples, recording.events):
            _convert(table, scale, shift)
    return _noted(reading, notes + _stand_in_notes(emptied, far_count))


def _origin_and_units(
    path: Path, reading: Reading, options: GazeOptions, excerpt: Excerpt
) -> tuple[Origin, str, list[str]]:
    origin = origin_named(options.origin) if options.origin else reading.origin
    if origin is None and options.units in ("height", "norm", "deg"):
        origin = CENTRE  # as in PsychoPy, whose names these are
    units, notes = options.units or reading.units, []
    if units == "deg" and origin is None:
        cure = (
            f"To turn degrees into pixels, give {argument('origin', 'centre')} (or centre-down), "
            f"{argument('screen_px')} and {argument('px_per_deg')}."
        )
        refuse_coordinates(path, repr(reading.x_heading), cure)
    origin = origin or TOP_LEFT
    is_centred = origin.x_share == 0.5
    if units in ("normalised", "norm"):
        units = "norm" if is_centred else "fraction"
    elif units is None and is_centred:
        units = centred_units(
            path, excerpt, _need_screen(path, reading.recording, "from the screen's centre")
        )
        notes.append(
            f"Gaze was read in {units} units from the screen's centre, going by its numbers. See {argument('units')}."
        )
    elif units is None:
        units = "fraction" if len(excerpt.positions) and excerpt.extent() <= LARGEST_FRACTION else "pix"
    return origin, units, notes


def _mapping(path: Path, reading: Reading, origin: Origin, units: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the factor and then the offset that turn the file's x and y into pixels from the top left."""
    recording, signs = reading.recording, np.array([origin.x_sign, origin.y_sign])
    if units in _METRES_PER_UNIT and reading.screen_m is None:
        refuse_coordinates(path, repr(reading.x_heading), "Convert them to pixels.")
    if units == "deg" and recording.px_per_deg is None:
        raise InputError(
            f"{path}: gaze is in degrees. Give {argument('px_per_deg')}, to turn them into pixels."
        )
    if (origin, units) == (TOP_LEFT, "pix"):
        return np.ones(2), np.zeros(2)
    how = "as fractions of the screen (normalised 0-1)" if units == "fraction" else f"in {units} units"
    screen_px = np.array(
        _need_screen(path, recording, how if origin == TOP_LEFT else f"{how} from another origin")
    )
    if units in _METRES_PER_UNIT:
        px_per_unit = _METRES_PER_UNIT[units] * screen_px / np.array(reading.screen_m)
    else:
        px_per_unit = {
            "pix": 1,
            "fraction": screen_px,
            "norm": screen_px / 2,
            "height": screen_px[1],
            "deg": recording.px_per_deg,
        }[units]
    return signs * np.array(px_per_unit, float), screen_px * [origin.x_share, origin.y_share]


def _need_screen(path: Path, recording: Recording, how: str) -> Size:
    if recording.screen_px is None:
        raise InputError(
            f"{path}: {recording.format} gives gaze {how}, but not the screen's size in pixels. "
            f"Give it, as in {wording(python='screen_px=(1920, 1080)', command_line='--screen 1920x1080')}."
        )
    return recording.screen_px


def _is_inside(position_px: np.ndarray, screen_px: Size | None) -> bool:
    """Tell whether a position is strictly inside the screen. (0, 0) in a corner is a stand-in, not gaze."""
    return bool(((position_px > 0) & (position_px < (screen_px or np.inf))).all())


def _convert(table: pd.DataFrame, scale: np.ndarray, shift: np.ndarray) -> None:
    for axis, factor, offset in zip("xy", scale, shift, strict=True):
        for name in [name for name in table.columns if name.endswith(f"{axis}_px")]:
            table[name] = table[name] * factor + offset


def _stand_in_notes(emptied: dict[Position, int], far_count: int) -> list[str]:
    places = [f"{count:,} at ({x:g}, {y:g})" for (x, y), count in emptied.items()]
    if far_count:
        places.append(f"{far_count:,} with a code such as 9999")
    return [f"Samples that stand for lost gaze were emptied: {', '.join(places)}."] if places else []


def _noted(reading: Reading, notes: list[str]) -> Reading:
    return replace(reading, recording=replace(reading.recording, notes=(*reading.recording.notes, *notes)))
