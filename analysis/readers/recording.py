"""What every reader returns: samples in milliseconds and screen pixels, with messages and events."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...study.errors import InputError

EYES = ("left", "right", "cyclopean", "unknown")
SACCADE_COLUMNS = (
    "onset_ms",
    "offset_ms",
    "start_x_px",
    "start_y_px",
    "end_x_px",
    "end_y_px",
    "amplitude_deg",
    "peak_deg_per_s",
)
EVENT_COLUMNS = ("kind", "eye", *SACCADE_COLUMNS, "x_px", "y_px")

Size = tuple[int, int]
Gaze = tuple[ArrayLike, ArrayLike, ArrayLike]  # one eye's x, y and pupil


def message_table(time_ms: ArrayLike = (), text: Iterable[str] = ()) -> pd.DataFrame:
    """Return messages in time order; a logger may have written them in another."""
    table = pd.DataFrame({"time_ms": np.asarray(time_ms, float), "text": pd.array(list(text), "str")})
    return table.dropna().sort_values("time_ms", kind="stable", ignore_index=True)


def event_table(rows: pd.DataFrame | Sequence[Mapping[str, Any]] = ()) -> pd.DataFrame:
    """Return the tracker's own fixations, saccades and blinks in time order, with every column."""
    types = dict.fromkeys(EVENT_COLUMNS, float) | {"kind": "str", "eye": "str"}
    table = pd.DataFrame(rows).reindex(columns=EVENT_COLUMNS).astype(types)
    return table.sort_values("onset_ms", kind="stable", ignore_index=True)


@dataclass(frozen=True)
class Recording:
    """One gaze file.

    Attributes
    ----------
    samples
        A row for each sample of each eye: `time_ms`, `x_px`, `y_px` (NaN: lost), `eye`, and `pupil` in the
        tracker's unit. A table that holds several people also gives `observer`.
    messages
        `time_ms` and `text`.
    events
        What the tracker's own software marked, with `kind` fixation, saccade or blink.
    screen_px, px_per_deg
        Horizontal and vertical, where the file tells them.
    notes
        What the user should know about how the file was read.
    """

    format: str
    samples: pd.DataFrame
    messages: pd.DataFrame = field(default_factory=message_table)
    events: pd.DataFrame = field(default_factory=event_table)
    screen_px: Size | None = None
    px_per_deg: tuple[float, float] | None = None
    notes: tuple[str, ...] = ()
    simulated: bool = False


def sample_table(blocks: Iterable[tuple[ArrayLike, Mapping[str, Gaze]]]) -> pd.DataFrame:
    """Join blocks of (time stamps, each eye's gaze) into the samples table, a row for each eye in turn."""
    sized = [(np.asarray(time_ms, float), eyes) for time_ms, eyes in blocks]
    total = sum(len(time_ms) * len(eyes) for time_ms, eyes in sized)
    columns, codes = np.empty((4, total)), np.empty(total, np.int8)
    start = 0
    for time_ms, eyes in sized:
        stop = start + len(time_ms) * len(eyes)
        for offset, (eye, gaze) in enumerate(eyes.items()):
            rows = slice(start + offset, stop, len(eyes))
            codes[rows] = EYES.index(eye)
            for column, values in zip(columns, (time_ms, *gaze), strict=True):
                column[rows] = values
        start = stop
    return eye_samples(*columns, eye_codes=codes)


def eye_samples(
    time_ms: np.ndarray, x_px: np.ndarray, y_px: np.ndarray, pupil: np.ndarray, eye_codes: np.ndarray
) -> pd.DataFrame:
    """Make the samples table, taking over the arrays. Half a position is no position."""
    lost = ~(np.isfinite(x_px) & np.isfinite(y_px))
    x_px[lost] = y_px[lost] = np.nan
    pupil[~(np.isfinite(pupil) & (pupil > 0))] = np.nan
    eye = pd.Categorical.from_codes(eye_codes, pd.Index(EYES))
    return pd.DataFrame(
        {"time_ms": time_ms, "x_px": x_px, "y_px": y_px, "eye": eye, "pupil": pupil}, copy=False
    )


def need_screen(path: Path, screen_px: Size | None, what: str) -> Size:
    """Return the screen's size, without which fractions of it cannot become pixels."""
    if screen_px is None:
        raise InputError(
            f"{path}: {what} gives gaze as fractions of the screen (normalised 0-1), but not the screen's "
            "size in pixels. Give it, as in --screen 1920x1080."
        )
    return screen_px


def refuse_coordinates(path: Path, name: str, cure: str) -> NoReturn:
    """Refuse gaze that says nothing of where on the screen the person looked."""
    raise InputError(f"{path}: gaze is in {name} coordinates, which are not screen positions. {cure}")


def px_per_deg_at(px_per_length: float, distance: float) -> float:
    """Return the pixels in one degree at the screen's centre; both lengths are in the same unit."""
    return float(px_per_length * 2 * distance * np.tan(np.radians(0.5)))
