"""What EyeLink's two formats, ASC and EDF, have in common."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import numpy as np
import pandas as pd

from .reading import TOP_LEFT, Origin, Reading, tracker_reading
from .recording import Recording, Size, message_table, refuse_coordinates

_DELAY = re.compile(r"(-?\d{1,6})\s+(?=[^\s\d.,-])")
_COORDS = r"\b{}_COORDS[\s=]+" + r"[\s,]+".join([r"(-?\d{{1,6}})(?:[.,]\d+)?"] * 4)
_OFF_ANY_SCREEN_PX = 1e7  # EyeLink writes 1e8 for a position that it does not have


def refuse_sample_type(path: Path, name: str) -> NoReturn:
    """Refuse HREF (head-referenced) or PUPIL (camera) samples."""
    refuse_coordinates(path, name, "Record gaze, and convert the EDF with edf2asc -sg.")


def eyelink_reading(
    file_format: str,
    samples: pd.DataFrame,
    messages: Sequence[tuple[float, str]],
    events: pd.DataFrame,
    resolutions: np.ndarray,
    notes: Sequence[str],
) -> Reading:
    """Assemble a recording. `resolutions` holds the tracker's estimates of pixels per degree, [n, 2]."""
    dated = [_without_delay(*message) for message in messages]
    table = message_table([time_ms for time_ms, _ in dated], [text for _, text in dated])
    known = resolutions[((resolutions > 0) & (resolutions < 1000)).all(axis=1)]
    px_per_deg = tuple(np.median(known, axis=0).round(2).tolist()) if len(known) else None
    for frame in (samples, events):
        for axis in frame.filter(regex="x_px$").columns:
            missing = (frame[axis] > _OFF_ANY_SCREEN_PX) | (frame[axis] < -_OFF_ANY_SCREEN_PX)
            if missing.any():
                frame.loc[missing, [axis, axis.replace("x_", "y_")]] = np.nan
    screen_px, origin = _screen(table["text"])
    recording = Recording(file_format, samples, table, events, screen_px, px_per_deg, tuple(notes))
    return tracker_reading(recording, origin=origin)


def _without_delay(time_ms: float, text: str) -> tuple[float, str]:
    """Correct a message's time for its delay, as Data Viewer does.

    An integer at the start of a message says how many milliseconds late it was sent.
    """
    delay = _DELAY.match(text)
    return (time_ms - int(delay[1]), text[delay.end() :]) if delay else (time_ms, text)


def _screen(messages: pd.Series) -> tuple[Size | None, Origin]:
    """Return the screen's size and origin from the GAZE_COORDS message, or else from DISPLAY_COORDS.

    GAZE_COORDS comes first because the tracker itself uses it; DISPLAY_COORDS is only what the experiment
    reports. Each gives the left, top, right and bottom edge. Some PsychoPy experiments put 0 at the centre.
    """
    for name in ("GAZE", "DISPLAY"):
        if found := re.search(_COORDS.format(name), "\n".join(messages)):
            left, top, right, bottom = map(int, found.groups())
            # Some experiments give the last pixel, some the size. Screens have even sides.
            width, height = (abs(right - left) + 1) // 2 * 2, (abs(bottom - top) + 1) // 2 * 2
            if not width or not height:
                continue
            if 0 <= left < right and 0 <= top < bottom:
                return (width, height), TOP_LEFT
            x_sign = 1 if left < right else -1
            y_sign = 1 if top < bottom else -1
            return (width, height), Origin(-x_sign * left / width, -y_sign * top / height, x_sign, y_sign)
    return None, TOP_LEFT
