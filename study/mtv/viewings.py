"""The gaze and flip times of one clip, on one clock, and their files."""

import zipfile
import zlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...core.files import patiently, wait_for_disk
from ...core.notebook import Brief, counted
from ..record_formats import SESSION_FORMAT, Entry
from ..sessions import Session

# A dictionary of columns is allowed because making a data frame takes too long between two flips.
Columns = Mapping[str, np.ndarray] | pd.DataFrame

MARGIN_MS = 100  # of gaze, before and after each clip

_TABLES = ("frames", "samples")
_COLUMN_TYPES = {"eye": str, "frame": int, "late_refreshes": int}  # all others are floats
_DAMAGED_FILE_ERRORS = (
    OSError,
    ValueError,
    KeyError,
    EOFError,
    SyntaxError,
    zipfile.BadZipFile,
    zlib.error,
    NotImplementedError,
)


@dataclass(frozen=True, repr=False)
class Viewing(Brief):
    """What happened during one clip. All times are on the tracker's clock.

    Attributes
    ----------
    frames
        A row for each frame that reached the screen: `frame` (from 0), `video_ms` (its time in the file),
        `flip_ms` and `late_refreshes`. If sound was played, `sound_offset_ms` says how long after the flip it came.
    end_ms
        The flip that took the last frame away.
    samples
        `time_ms`, `x_px`, `y_px` (of the screen; NaN where lost), `pupil` and `eye`.
    """

    frames: pd.DataFrame
    end_ms: float
    samples: pd.DataFrame

    def _summary(self) -> str:
        return f"{counted(len(self.frames), 'frame')}, {counted(len(self.samples), 'sample')}"

    @property
    def start_ms(self) -> float:
        """The first frame's flip."""
        return float(self.frames["flip_ms"].iloc[0])

    @property
    def timing_faults(self) -> dict[str, int]:
        """How many frames came late, and how many were skipped."""
        return {
            "late_frames": int((self.frames["late_refreshes"] > 0).sum()),
            "skipped_frames": int(np.ptp(self.frames["frame"])) + 1 - len(self.frames),
        }

    def frame_at(self, time_ms: np.ndarray) -> np.ndarray:
        """Return the frame that was on the screen at each time, or -1 before and after the clip."""
        row = np.searchsorted(self.frames["flip_ms"], time_ms, side="right") - 1
        return np.where((row >= 0) & (time_ms < self.end_ms), self.frames["frame"].to_numpy()[row], -1)

    def video_ms(self, time_ms: np.ndarray) -> np.ndarray:
        """Convert times to the video's own, so that each lies within the frame that was on the screen."""
        flip_ms, video_ms = self.frames["flip_ms"].to_numpy(), self.frames["video_ms"].to_numpy()
        row = np.maximum(np.searchsorted(flip_ms, time_ms, side="right") - 1, 0)
        # A frame that stayed too long holds the video's time just short of the next frame's.
        length_ms = np.append(np.diff(video_ms) / np.diff(self.frames["frame"]), np.inf)
        return video_ms[row] + np.minimum(time_ms - flip_ms[row], length_ms[row] - 1e-3)


class MissingViewingError(InputError):
    """A clip's file cannot be used. `reason` says why, without a path."""

    def __init__(self, session: Session, path: Path, problem: str) -> None:
        super().__init__(f"{path} {problem}.")
        self.reason = f"{path.name} of session {session.name.session} {problem}"


def _stem(trial: Entry) -> str:
    return f"clip-{trial['trial']:03}" + (f"_part-{trial['part']}" if "part" in trial else "")


def _whole_path(session: Session, trial: Entry) -> Path:
    return session.folder / f"{_stem(trial)}.npz"


def _so_far_path(session: Session, trial: Entry) -> Path:
    return session.folder / f"{_stem(trial)}_so-far.npy"


def _showing(trial: Entry) -> str:
    """Return the id that ties a clip's file to its entry in the journal. Format 1 has none, and gives ""."""
    return f"{trial['sitting_id']} {trial['trial']}" if "sitting_id" in trial else ""


def save_viewing(session: Session, trial: Entry, viewing: Viewing) -> None:
    """Store a clip's data, and then delete the file in which a `ViewingLog` kept them during the clip.

    The file is created directly, not renamed from a temporary one. A rename can fail while a virus scanner
    reads the file, and could replace an existing recording.
    """
    arrays: dict[str, Any] = {
        f"{table}/{column}": values
        for table in _TABLES
        for column, values in _arrays(getattr(viewing, table)).items()
    }
    arrays |= {
        "end_ms": viewing.end_ms,
        "format_version": SESSION_FORMAT,
        "simulated": session.name.simulated,
    }
    with patiently(lambda: _whole_path(session, trial).open("xb")) as file:
        np.savez_compressed(file, showing=_showing(trial), **arrays)
        wait_for_disk(file)
    with suppress(OSError):
        _so_far_path(session, trial).unlink()


def _arrays(table: Columns) -> dict[str, np.ndarray]:
    return {
        str(name): np.asarray(values, dtype=_COLUMN_TYPES.get(str(name), float))
        for name, values in table.items()
    }


def _layout(columns: dict[str, np.ndarray]) -> np.dtype:
    return np.dtype([(name, values.dtype) for name, values in columns.items()])


class ViewingLog:
    """Saves a clip's data piece by piece while it plays, so that a killed process loses only the last piece.

    The writing is done on a thread, so that it never delays a flip. Call `close` when done.
    """

    def __init__(self, session: Session, trial: Entry) -> None:
        self._path, self._showing = _so_far_path(session, trial), _showing(trial)
        self._thread = ThreadPoolExecutor(1)

    def add(self, frames: Columns, end_ms: float, samples: Columns) -> None:
        """Store the frames and samples that have come since the last piece."""
        tables = [_arrays(frames), _arrays(samples)]
        records = [np.rec.fromarrays(list(one.values()), _layout(one)) for one in tables]
        self._thread.submit(self._write, [np.array(self._showing), np.array(end_ms), *records])

    def _write(self, arrays: list[np.ndarray]) -> None:
        with patiently(lambda: self._path.open("ab")) as file:
            for array in arrays:
                np.save(file, array, allow_pickle=False)
            wait_for_disk(file)

    def close(self) -> None:
        """Wait for the last piece."""
        self._thread.shutdown()


def load_viewing(session: Session, trial: Entry, *, needs_gaze: bool = True) -> Viewing:
    """Return a clip's data, whole or as far as they reached the disk, or raise `MissingViewingError`."""
    whole, so_far = _whole_path(session, trial), _so_far_path(session, trial)
    for read, path in ((_read_whole, whole), (_read_pieces, so_far)):
        try:
            with path.open("rb") as file:
                showing, viewing = read(file)
        except _DAMAGED_FILE_ERRORS:
            continue
        if showing != _showing(trial):
            raise MissingViewingError(
                session, path, "is that of another clip or session. Restore the right one"
            )
        if len(viewing.samples) or not needs_gaze:
            return viewing
    if trial["interrupted"] and "gaze_lost" not in trial:
        raise MissingViewingError(session, whole, "was cut short before any gaze was stored")
    raise MissingViewingError(session, whole, "is missing or damaged. Restore it from a backup")


def _read_whole(file: BinaryIO) -> tuple[str, Viewing]:
    with np.load(file) as archive:
        frames, samples = (
            pd.DataFrame(
                {key.partition("/")[2]: archive[key] for key in archive if key.startswith(f"{table}/")}
            )
            for table in _TABLES
        )
        return str(archive.get("showing", "")), Viewing(frames, float(archive["end_ms"]), samples)


def _read_pieces(file: BinaryIO) -> tuple[str, Viewing]:
    pieces = []
    with suppress(*_DAMAGED_FILE_ERRORS):  # read until the end, where the last piece may be incomplete
        while True:
            pieces.append([np.load(file) for _ in range(4)])
    showings, ends_ms, *tables = zip(*pieces, strict=True)
    frames, samples = (pd.concat(map(pd.DataFrame, records), ignore_index=True) for records in tables)
    if frames.empty:
        raise EOFError
    return str(showings[0]), Viewing(frames, float(ends_ms[-1]), samples.astype({"eye": "str"}))
