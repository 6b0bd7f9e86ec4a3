"""What every reader returns: samples in milliseconds and screen pixels, with messages and events."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...core.errors import InputError
from ...core.notebook import Brief, counted, marked, with_notes
from ...core.tables import DATA_FRAME

MOST_SAMPLES = 25_000_000  # finding the saccades in this many must fit in 4 GB
MOST_MESSAGES = 1_000_000  # or events
EYES = ("left", "right", "cyclopean", "unknown")
EYE_NAMES = {eye: eye for eye in EYES} | {"l": "left", "r": "right", "": "unknown"}
EYE_NAMES |= dict.fromkeys(("both", "binocular", "average"), "cyclopean")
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
Scale = tuple[float, float]  # pixels in a degree, across and down
Gaze = tuple[ArrayLike, ArrayLike, ArrayLike]  # one eye's x, y and pupil


def message_table(time_ms: ArrayLike = (), text: Iterable[str] = (), observer: Any = None) -> pd.DataFrame:
    """Return messages in time order; a logger may have written them in another."""
    table = pd.DataFrame({"time_ms": np.asarray(time_ms, float), "text": pd.array(list(text), "str")})
    return _in_order(table, "time_ms", observer).dropna(ignore_index=True)


def event_table(rows: pd.DataFrame | Sequence[Mapping[str, Any]] = (), observer: Any = None) -> pd.DataFrame:
    """Return the tracker's own fixations, saccades and blinks in time order, with every column."""
    types = dict.fromkeys(EVENT_COLUMNS, float) | {"kind": "str", "eye": "str"}
    return _in_order(pd.DataFrame(rows).reindex(columns=EVENT_COLUMNS).astype(types), "onset_ms", observer)


def _in_order(table: pd.DataFrame, time_column: str, observer: Any) -> pd.DataFrame:
    if observer is None:
        return table.sort_values(time_column, kind="stable", ignore_index=True)
    return table.assign(observer=observer).sort_values(["observer", time_column], ignore_index=True)


@dataclass(frozen=True, repr=False)
class Recording(Brief):
    """One gaze file.

    Attributes
    ----------
    samples
        A row for each sample of each eye: `time_ms`, `x_px`, `y_px` (NaN: lost), `eye`, and `pupil` in the
        tracker's unit. Where a file holds several people or recordings, `observer` tells them apart, in the
        messages and events too. The rows are in order of `observer`, and then of time.
    messages
        `time_ms` and `text`.
    events
        What the tracker's own software marked, with `kind` fixation, saccade or blink.
    screen_px, px_per_deg
        Horizontal and vertical, where the file tells them.
    notes
        What the user should know about how the file was read.
    observers_px_per_deg
        Each observer's own scale, where the file tells it: people sit at different distances.
    path
        The file that it was read from.
    """

    format: str
    samples: pd.DataFrame
    messages: pd.DataFrame = field(default_factory=message_table)
    events: pd.DataFrame = field(default_factory=event_table)
    screen_px: Size | None = None
    px_per_deg: Scale | None = None
    notes: tuple[str, ...] = ()
    simulated: bool = False
    observers_px_per_deg: Mapping[str, Scale] = field(default_factory=dict)
    path: Path = DATA_FRAME

    def _summary(self) -> str:
        counts = [counted(len(getattr(self, f"{noun}s")), noun) for noun in ("sample", "message", "event")]
        return marked(
            with_notes(", ".join([self.format, *counts]), len(self.notes)), simulated=self.simulated
        )

    def _main_table(self) -> pd.DataFrame:
        return self.samples if len(self.samples) else self.events

    def by_observer(self) -> dict[str, "Recording"]:
        """Return each observer's part, without copying samples. A file with no `observer` has the key ''."""
        if "observer" not in self.samples:
            return {"": self}
        tables = {"samples": self.samples, "messages": self.messages, "events": self.events}
        spans = {name: observer_spans(table.get("observer")) for name, table in tables.items()}
        return {
            observer: replace(
                self,
                px_per_deg=self.observers_px_per_deg.get(observer, self.px_per_deg),
                **{name: table.iloc[spans[name].get(observer, slice(0))] for name, table in tables.items()},
            )
            for observer in spans["samples"] | spans["events"]
            if observer
        }


def observer_spans(observers: Any) -> dict[str, slice]:
    """Return the rows of each observer, given a column of their names in which each one's rows are together."""
    if observers is None:
        return {"": slice(None)}
    names = pd.Categorical(observers)
    return {str(names[first]): slice(first, last + 1) for first, last in zip(*runs(names.codes), strict=True)}


def runs(*columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first and the last row of each stretch in which none of the columns changes."""
    begins = np.ones(len(columns[0]), bool)
    begins[1:] = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    return np.flatnonzero(begins), np.flatnonzero(np.roll(begins, -1))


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
    """Make the samples table from these arrays, which are changed in place and not copied.

    A sample that lacks either x or y is lost.
    """
    lost = ~(np.isfinite(x_px) & np.isfinite(y_px))
    x_px[lost] = y_px[lost] = np.nan
    pupil[~(np.isfinite(pupil) & (pupil > 0))] = np.nan
    eye = pd.Categorical.from_codes(eye_codes, pd.Index(EYES))
    return pd.DataFrame(
        {"time_ms": time_ms, "x_px": x_px, "y_px": y_px, "eye": eye, "pupil": pupil}, copy=False
    )


def too_many_samples(path: Path) -> InputError:
    """Return the error for a file past `MOST_SAMPLES`."""
    return InputError(
        f"{path}: has more than the limit of {MOST_SAMPLES:,} samples, counting each eye's. "
        "Split it, for example into one file for each person."
    )


def check_message_count(path: Path, count: int) -> None:
    """Refuse a file whose messages or events are past `MOST_MESSAGES`."""
    if count > MOST_MESSAGES:
        raise InputError(
            f"{path}: has more than the limit of {MOST_MESSAGES:,} messages or events. Split it."
        )


def refuse_coordinates(path: Path, name: str, cure: str) -> NoReturn:
    """Refuse gaze that says nothing of where on the screen the person looked."""
    raise InputError(f"{path}: gaze is in {name} coordinates, which are not screen positions. {cure}")


def refuse_fixations(path: Path) -> NoReturn:
    """Refuse a table of fixations or other events that has the columns of a table of samples."""
    raise InputError(
        f"{path}: its rows seem to be fixations or other events, not samples. Export the samples. "
        "A table of fixations can go straight to `gaze score`."
    )


def px_per_deg_at(px_per_length: float, distance: float) -> float:
    """Return the pixels in one degree at the screen's centre; both lengths are in the same unit."""
    return float(px_per_length * 2 * distance * np.tan(np.radians(0.5)))


def screen_scale(screen_px: Size, screen_size: Sequence[float], distance: float) -> Scale:
    """Return the pixels in a degree across and down; the screen's size and distance are in the same unit."""
    across, down = (round(px_per_deg_at(screen_px[axis] / screen_size[axis], distance), 2) for axis in (0, 1))
    return across, down
