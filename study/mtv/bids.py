"""The BIDS files of an MTV session: a run for each clip."""

import gzip
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...core.files import atomic_path, json_text, read_json, readable, write_json
from ..bids import marks, stimulus_presentation, tsv_text
from ..gaze_traces import eye_traces
from ..record_formats import Entry
from ..screen import Rectangle, Screen
from ..sessions import Session
from .viewings import Viewing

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
_SOUND_COLUMN = {
    "sound_offset_ms": {
        "Description": "How long after the flip the frame's sound left the device, by the software's clocks.",
        "Units": "ms",
    }
}


def has_run(session: Session, trial: Entry) -> bool:
    """Tell whether a clip has all of its BIDS files, of which the events table is written last."""
    return _run_path(session, trial, "events.tsv").exists()


def _run_path(session: Session, trial: Entry, ending: str) -> Path:
    part = f"acq-part{trial['part']}_" if "part" in trial else ""
    return session.bids_path(f"{part}run-{trial['trial']:03}_{ending}")


def write_run(session: Session, trial: Entry, viewing: Viewing) -> None:
    """Write one clip as a BIDS run, whose time starts at the first frame's flip."""
    name, plan, frames = session.name, session.plan, viewing.frames
    common = {"TaskName": name.task_label} | marks(pilot=name.pilot, simulated=name.simulated)
    common |= {"CutShort": trial["interrupted"], "FocusLost": trial.get("focus_lost", False)}
    files, rate_hz = {}, trial.get("sample_rate_hz") or 1000 / eye_traces(viewing.samples)[0].period_ms
    for number, (eye, samples) in enumerate(viewing.samples.groupby("eye"), start=1):
        gaze = _evenly_sampled(samples, rate_hz)
        text = tsv_text(gaze.round(3), header=False)
        files[f"recording-eye{number}_physio.tsv.gz"] = gzip.compress(text.encode(), compresslevel=3, mtime=0)
        sidecar = _gaze_sidecar(trial, str(eye), rate_hz, (gaze["time_ms"].iloc[0] - viewing.start_ms) / 1000)
        files[f"recording-eye{number}_physio.json"] = json_text(common | sidecar).encode()
    events = pd.DataFrame(
        {
            "onset": (frames["flip_ms"] - viewing.start_ms) / 1000,
            "duration": np.diff(frames["flip_ms"], append=viewing.end_ms) / 1000,
            "clip": readable(trial["clip"]),
        }
    )
    sidecar = common | _FRAME_COLUMNS | stimulus_presentation(Screen(**plan["screen"]), plan["refresh_hz"])
    sidecar |= _SOUND_COLUMN if "sound_offset_ms" in frames else {}
    sidecar["Instructions"] = plan["settings"]["mtv"]["text"]["instructions"]
    sidecar["VideoRectangle"] = Rectangle(*trial["rectangle"])._asdict()
    files["events.json"] = json_text(sidecar).encode()
    files["events.tsv"] = tsv_text(events.join(frames).round(6)).encode()
    for ending, content in files.items():
        if not (path := _run_path(session, trial, ending)).exists():
            with atomic_path(path) as partial:
                partial.write_bytes(content)


def _evenly_sampled(samples: pd.DataFrame, rate_hz: float) -> pd.DataFrame:
    """Add empty rows where samples never arrived, since BIDS infers a sample's time from its row."""
    time_ms = samples["time_ms"].to_numpy()
    rows = np.append(0, np.cumsum(np.maximum(1, np.rint(np.diff(time_ms) * rate_hz / 1000)))).astype(int)
    gaze = samples[["time_ms", "x_px", "y_px", "pupil"]].set_axis(rows).reindex(range(rows[-1] + 1))
    return gaze.assign(time_ms=np.interp(gaze.index, rows, time_ms))


def _gaze_sidecar(trial: Entry, eye: str, rate_hz: float, start_s: float) -> dict[str, Any]:
    sidecar = {
        "PhysioType": "eyetrack",
        "ManufacturersModelName": trial["sitting"].get("tracker", "n/a"),
        "SamplingFrequency": rate_hz,
        "StartTime": start_s,
        "RecordedEye": eye,
        "SampleCoordinateSystem": "gaze-on-screen",
        "Columns": list(_GAZE_COLUMNS),
        **_GAZE_COLUMNS,
    }
    return sidecar | _validation_field(trial, eye)


def _validation_field(trial: Entry, eye: str) -> dict[str, float]:
    by_eye = trial.get("validation_errors_deg", {eye: trial.get("validation_error_deg")})
    return {} if by_eye.get(eye) is None else {"AverageCalibrationError": by_eye[eye]}


def add_validation(session: Session, trial: Entry) -> None:
    """Add each eye's validation error to a run that was written before they were known."""
    for number in (1, 2):
        if (path := _run_path(session, trial, f"recording-eye{number}_physio.json")).exists():
            sidecar = read_json(path)
            write_json(path, sidecar | _validation_field(trial, sidecar.get("RecordedEye", "")))
