"""The records of MTV sessions: each clip's gaze and flip times, on one clock."""

import gzip
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .bids import marks, stimulus_presentation, tsv_text
from .errors import InputError
from .files import PathLike, atomic_path, write_json, write_text
from .folder import locate
from .results import FORMAT_VERSION
from .screen import Rectangle, Screen
from .sessions import Entry, Session, SessionName, read_sessions

MARGIN_MS = 100  # of gaze, before and after each clip

_GAZE_COLUMNS = {
    "timestamp": {"Description": "The tracker's clock.", "Units": "ms"},
    "x_coordinate": {"Description": "From the screen's left edge.", "Units": "pixel"},
    "y_coordinate": {"Description": "From the screen's top edge.", "Units": "pixel"},
    "pupil_size": {"Description": "Pupil area, as the tracker reports it.", "Units": "arbitrary"},
}
_FRAME_COLUMNS = {
    "clip": {"Description": "The video's file name."},
    "frame": {"Description": "The frame's number in the video, from 0. A skipped frame has no row."},
    "video_ms": {"Description": "The frame's time in the video.", "Units": "ms"},
    "flip_ms": {"Description": "The frame's flip, on the tracker's clock.", "Units": "ms"},
    "late_refreshes": {"Description": "How many refreshes after its due time the frame appeared."},
}


@dataclass(frozen=True)
class Viewing:
    """What happened during one clip. All times are on the tracker's clock.

    Attributes
    ----------
    frames
        A row for each frame that reached the screen: `frame` (from 0), `video_ms` (its time in the file),
        `flip_ms` and `late_refreshes`.
    end_ms
        The flip that took the last frame away.
    samples
        `time_ms`, `x_px`, `y_px` (of the screen; NaN where lost), `pupil` and `eye`.
    """

    frames: pd.DataFrame
    end_ms: float
    samples: pd.DataFrame

    @property
    def start_ms(self) -> float:
        """The first frame's flip."""
        return float(self.frames["flip_ms"].iloc[0])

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


@dataclass(frozen=True)
class ShownClip:
    """One clip as one participant saw it.

    `path` is None if the video is no longer where it was. `px_per_deg` is in pixels of the screen.
    """

    name: SessionName
    trial: int
    clip: str
    path: Path | None
    sha256: str
    size_px: tuple[int, int]
    rectangle: Rectangle
    px_per_deg: float
    validation_error_deg: float | None
    viewing: Viewing


def read_shown_clips(study: PathLike) -> Iterator[ShownClip]:
    """Yield each clip that was watched to its end, pilot and simulated ones too, loading one at a time."""
    sessions = read_sessions(study, "mtv")
    if not sessions:
        raise InputError(f"{study}: no MTV sessions here. Record some with `mtv run` or `mtv simulate`.")
    for session in sessions:
        folder = locate(session.root, session.plan["clips_folder"])
        for trial in session.shown():
            if not trial["interrupted"]:
                yield ShownClip(
                    session.name,
                    trial["trial"],
                    trial["clip"],
                    folder / trial["clip"] if folder and (folder / trial["clip"]).is_file() else None,
                    trial["sha256"],
                    tuple(trial["size_px"]),
                    Rectangle(*trial["rectangle"]),
                    Screen(**session.plan["screen"]).px_per_deg,
                    trial["validation_error_deg"],
                    _load_viewing(session, trial["trial"]),
                )


def record_viewing(session: Session, start: Entry, viewing: Viewing) -> None:
    """Store a finished clip: its data, then the journal entry that vouches for it, then its BIDS run.

    `start` is the clip's first entry, with that of its `sitting`.
    """
    _save_viewing(session, start["trial"], viewing)
    end = {
        "event": "end",
        "trial": start["trial"],
        "interrupted": False,
        "gaze_lost": _lost_share(viewing, start["sample_rate_hz"]),
        "late_frames": int((viewing.frames["late_refreshes"] > 0).sum()),
        "skipped_frames": int(viewing.frames["frame"].iloc[-1]) + 1 - len(viewing.frames),
    }
    session.append(end)
    _write_run(session, session.joined(start, end), viewing)


def _lost_share(viewing: Viewing, rate_hz: float) -> float:
    """Return the share of the clip without gaze from the better eye. Samples that never came count."""
    samples = viewing.samples
    good = samples[samples["time_ms"].between(viewing.start_ms, viewing.end_ms) & samples["x_px"].notna()]
    expected = (viewing.end_ms - viewing.start_ms) * rate_hz / 1000
    return round(max(0.0, 1 - max(good["eye"].value_counts(), default=0) / expected), 4)


def clip_quality(session: Session) -> pd.DataFrame:
    """Return a row for each clip begun, with its share of gaze lost, validation error and late frames."""
    measures = ["gaze_lost", "validation_error_deg", "late_frames", "skipped_frames"]
    table = pd.DataFrame(session.shown(), columns=["trial", "clip", "interrupted", *measures])
    return table.astype(dict.fromkeys(measures, float)).assign(subject=session.name.subject)


def _save_viewing(session: Session, trial: int, viewing: Viewing) -> None:
    arrays: dict[str, Any] = {
        f"{part}/{column}": values.to_numpy(dtype=str if column == "eye" else None)
        for part, table in {"frames": viewing.frames, "samples": viewing.samples}.items()
        for column, values in table.items()
    }
    arrays |= {"end_ms": viewing.end_ms, "format_version": FORMAT_VERSION}
    with atomic_path(_viewing_path(session, trial)) as partial:
        np.savez_compressed(partial, simulated=session.name.simulated, **arrays)


def _viewing_path(session: Session, trial: int) -> Path:
    return session.folder / f"clip-{trial:03}.npz"


def _load_viewing(session: Session, trial: int) -> Viewing:
    path = _viewing_path(session, trial)
    try:
        with path.open("rb") as file, np.load(file) as archive:
            frames, samples = (
                pd.DataFrame(
                    {key.removeprefix(part): archive[key] for key in archive if key.startswith(part)}
                )
                for part in ("frames/", "samples/")
            )
            return Viewing(frames, float(archive["end_ms"]), samples)
    except (FileNotFoundError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: missing or damaged. Restore the file from a backup.") from error


def write_mtv_files(session: Session) -> None:
    """Write the BIDS files of any finished clip that lacks them."""
    for trial in session.shown():
        if not trial["interrupted"] and not _run_path(session, trial, "events.tsv").exists():
            _write_run(session, trial, _load_viewing(session, trial["trial"]))


def _run_path(session: Session, trial: Entry, ending: str) -> Path:
    return session.bids_path(f"run-{trial['trial']:03}_{ending}")


def _write_run(session: Session, trial: Entry, viewing: Viewing) -> None:
    """Write one clip as a BIDS run, whose time starts at the first frame's flip."""
    name, plan, frames = session.name, session.plan, viewing.frames
    common = {"TaskName": name.task_label} | marks(pilot=name.pilot, simulated=name.simulated)
    for number, (eye, samples) in enumerate(viewing.samples.groupby("eye"), start=1):
        gaze = _evenly_sampled(samples, trial["sample_rate_hz"])
        with atomic_path(_run_path(session, trial, f"recording-eye{number}_physio.tsv.gz")) as partial:
            text = tsv_text(gaze.round(3), header=False)
            partial.write_bytes(gzip.compress(text.encode(), compresslevel=3, mtime=0))
        sidecar = _gaze_sidecar(trial, str(eye), (gaze["time_ms"].iloc[0] - viewing.start_ms) / 1000)
        write_json(_run_path(session, trial, f"recording-eye{number}_physio.json"), common | sidecar)
    events = pd.DataFrame(
        {
            "onset": (frames["flip_ms"] - viewing.start_ms) / 1000,
            "duration": np.diff(frames["flip_ms"], append=viewing.end_ms) / 1000,
            "clip": trial["clip"],
        }
    )
    sidecar = common | _FRAME_COLUMNS | stimulus_presentation(Screen(**plan["screen"]), plan["refresh_hz"])
    sidecar["Instructions"] = plan["settings"]["mtv"]["text"]["instructions"]
    sidecar["VideoRectangle"] = Rectangle(*trial["rectangle"])._asdict()
    write_json(_run_path(session, trial, "events.json"), sidecar)
    write_text(_run_path(session, trial, "events.tsv"), tsv_text(events.join(frames).round(6)))


def _evenly_sampled(samples: pd.DataFrame, rate_hz: float) -> pd.DataFrame:
    """Add empty rows where samples never arrived: BIDS dates a sample by its row."""
    time_ms = samples["time_ms"].to_numpy()
    rows = np.append(0, np.cumsum(np.maximum(1, np.rint(np.diff(time_ms) * rate_hz / 1000)))).astype(int)
    gaze = samples[["time_ms", "x_px", "y_px", "pupil"]].set_axis(rows).reindex(range(rows[-1] + 1))
    return gaze.assign(time_ms=np.interp(gaze.index, rows, time_ms))


def _gaze_sidecar(trial: Entry, eye: str, start_s: float) -> dict[str, Any]:
    sidecar = {
        "PhysioType": "eyetrack",
        "ManufacturersModelName": trial["sitting"]["tracker"],
        "SamplingFrequency": trial["sample_rate_hz"],
        "StartTime": start_s,
        "RecordedEye": eye,
        "SampleCoordinateSystem": "gaze-on-screen",
        "Columns": list(_GAZE_COLUMNS),
        **_GAZE_COLUMNS,
    }
    if trial["validation_error_deg"] is not None:
        sidecar["AverageCalibrationError"] = trial["validation_error_deg"]
    return sidecar
