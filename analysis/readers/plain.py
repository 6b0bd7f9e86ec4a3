"""Plain tables of time, x and y, as a lab's own script, PsychoPy or `gaze convert` writes them."""

import itertools
from typing import Any

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...core.table_headers import Header, listed_columns
from . import psychopy
from .columns import SIDES, column_like, column_pair, eye_column
from .flags import apply_flags, flag_columns, is_raised
from .observers import keep_apart, observer_columns
from .reading import CENTRE, Reading
from .recording import EYE_NAMES, EYES, Recording, refuse_fixations
from .row_samples import EyeColumns, number_keys, samples_of
from .rows import Rows, read_rows
from .time_units import UNIT_PATTERN, to_milliseconds

SAMPLE_COLUMNS = ("time_ms", "x_px", "y_px")
_USUAL_TIME = f"(?:time|timestamp|t){UNIT_PATTERN}?"
TIME = f"(?:gaze|sample|recording)?{_USUAL_TIME}"

# Names such as eye_x and position_x may describe the head or a stimulus, so they are the last resort.
_POSITIONS = (
    "(?:gaze|pos)?(?:{eye}(?:gaze)?{axis}|{axis}{eye})(?:pos)?(?:{unit})",
    "(?:gaze|eye|eyetracker)?(?:pos|position)?(?:{eye}(?:eye)?(?:gaze)?{axis}|{axis}{eye})(?:pos)?(?:{unit})",
)
# The ending of a position's name, and the units that it states; the most useful come first.
_UNITS = {
    "px|pix|pixels?": "pix",
    "": None,
    "norm|normali[sz]ed": "normalised",
    "height": "height",
    "deg|degrees|dva": "deg",
    "mm": "mm",
    "cm": "cm",
}
_PUPIL = "pupil(?:size|diameter|area|measure1)?"
_SHORTEST_FIXATION_MS = 80

SIGNATURE = "|".join(
    [TIME, _POSITIONS[-1].format(eye=f"(?:{'|'.join(SIDES.values())})?", axis="[xy]", unit="|".join(_UNITS))]
)


def read_plain(header: Header) -> Reading:
    """Read a table with a row for each sample of each eye, or with columns for each eye."""
    time = column_like(header, "timems", _USUAL_TIME, TIME, "thisrowt")
    eyes, units = _eye_columns(header)
    if not time or not eyes:
        if not time:
            absent = "time_ms"
        elif column_like(header, "xpx"):
            absent = "y_px"
        else:
            absent = "x_px"
        raise InputError(f"{header.path}: no column '{absent}'. It has: {listed_columns(header.names)}.")
    is_iohub, is_builder = psychopy.is_iohub(header), psychopy.is_builder(header)
    own_flags = [column_like(header, name) for name in ("eye", "simulated")]
    rows = read_rows(
        header,
        [time, *number_keys(eyes)],
        observer_columns(header),
        flags=[*flag_columns(header), *psychopy.text_columns(header), *own_flags],
        required=[time],
        eyes=len(eyes),
        prepare=(lambda piece: psychopy.sample_rows(piece, time, eyes)) if is_builder else None,
    )
    keep_apart(rows, time, name_one_person=bool(column_like(header, "observer|subject|participant")))
    if guessed_unit := to_milliseconds(rows, time, "s" if is_iohub else None):
        rows.notes += (
            f"'{header.headings[time]}' was read as {guessed_unit}; no other unit fits its steps.",
        )
    if _are_fixations(rows, time):
        refuse_fixations(header.path)
    if is_iohub:
        psychopy.apply_status(rows, eyes)
    else:
        apply_flags(rows, eyes)
    samples = samples_of(rows, time, eyes)
    if "eye" in rows.text and len(eyes) == 1:
        samples["eye"] = _eyes_by_row(rows, EYE_NAMES | psychopy.EYE_CODES)
    simulated = "simulated" in rows.text and bool(is_raised(rows, "simulated").any())
    if is_iohub:
        name = "PsychoPy ioHub"
    elif is_builder:
        name = "PsychoPy Builder"
    else:
        name = "table"
    unread = [
        heading
        for key, heading in header.headings.items()
        if key not in rows.numbers and key not in rows.text
    ]
    if unread and name == "table":
        rows.notes += (
            f"Not read: the columns {listed_columns(unread)}. Put what describes a trial in a trials table.",
        )
    stated_units = psychopy.stated_units(rows)
    # A column named x_px counts from the top left, as ours do, whichever program wrote the table.
    is_centred = (is_iohub or is_builder or stated_units) and not column_like(header, "xpx")
    return Reading(
        Recording(name, samples, notes=rows.notes, simulated=simulated),
        CENTRE if is_centred or units == "height" else None,
        units or stated_units,
        x_heading=header.headings[next(iter(eyes.values())).x],
        guessed_time_unit=guessed_unit,
    )


def _eye_columns(header: Header) -> tuple[dict[str, EyeColumns], str | None]:
    """Return both eyes' columns if the table has them, else those of one eye, with the units in their names."""
    sets_of_eyes = (("left", "right"), ("unknown",), ("left",), ("right",))
    for pattern, names, (ending, units) in itertools.product(_POSITIONS, sets_of_eyes, _UNITS.items()):
        eyes = {}
        for name in names:
            side = SIDES.get(name, "")
            if pair := column_pair(header, pattern.format(eye=side, axis="{axis}", unit=ending)):
                shared_pupil = eye_column(header, _PUPIL, "") if len(names) == 1 else None
                eyes[name] = EyeColumns(*pair, eye_column(header, _PUPIL, side) or shared_pupil)
        if len(eyes) == len(names):
            return eyes, units
    return {}, None


def _are_fixations(rows: Rows, time: str) -> bool:
    """Tell whether the rows are fixations: they have a duration, and come at long and uneven intervals."""
    if not column_like(rows.header, "(fix|fixation)?dur(ation)?(ms|s)?") or len(rows) < 3:
        return False
    short_ms, long_ms = np.quantile(np.diff(rows.numbers[time][:1000]), [0.25, 0.75])
    return bool(short_ms > _SHORTEST_FIXATION_MS and long_ms > 1.1 * short_ms)


def _eyes_by_row(rows: Rows, names: dict[str, str]) -> Any:
    if (unknown := ~rows.says("eye", names)).any():
        rows.fail(unknown, "eye", "left, right, cyclopean or nothing")
    column = rows.text["eye"]
    codes = np.array([EYES.index(names.get(word.lower(), "unknown")) for word in column.categories], np.int8)
    return pd.Categorical.from_codes(codes[column.codes], pd.Index(EYES))
