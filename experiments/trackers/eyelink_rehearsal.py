"""The rig check's test of an EyeLink: the calls of a session, on a short recording that is then thrown away."""

import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pandas as pd

from ...core.errors import SurpriselabError
from ...study.folder import Study
from ...study.session_names import SessionName
from ...study.sessions import create_session
from ..display.interface import Console, Display, EscapePressed
from ..mtv.design import video_rectangle
from ..rig import Finding, Rig
from .eyelink import EyeLinkTracker
from .eyelink_validation import validation_errors_deg

_RECORD_S = 2
_VIDEO_PX = (1280, 720)  # only its shape matters
_MOST_LOST = 0.2
_BEFORE_SETUP = """EyeLink test

Sit where the participant will.
In the tracker's setup, press C to calibrate, V to validate, and O to leave.

Press {proceed} to begin."""
_BEFORE_RECORDING = "Press {proceed}, then look at the centre until this test ends."


def eyelink_findings(study: Study, display: Display, rig: Rig) -> Iterator[Finding]:
    """Rehearse a session's use of the EyeLink, and stop at the first step that fails."""
    try:
        with study.tracking(), tempfile.TemporaryDirectory() as folder:
            yield from _rehearsed(study, Console(display, study.settings), rig, Path(folder))
    except SurpriselabError as error:
        yield Finding("EyeLink", "fail", str(error))
    except EscapePressed:
        yield Finding("EyeLink", "fail", "Its test was left with Escape. Run the check again.")


def _rehearsed(study: Study, console: Console, rig: Rig, folder: Path) -> Iterator[Finding]:
    settings = study.settings
    rectangle = video_rectangle(rig.screen, _VIDEO_PX, settings.mtv)
    yield from EyeLinkTracker.findings(rig, settings, [rectangle])
    session = create_session(Study(folder, settings), SessionName("check", "1", "mtv"), trials=[])
    sitting = session.begin_sitting(tracker=EyeLinkTracker.name)
    with closing(EyeLinkTracker(console.display, rig, settings)) as tracker:
        yield Finding("EyeLink", "ok", f"It answers at {settings.eyelink.address}.")
        console.prompt(_BEFORE_SETUP)
        tracker.begin(session, sitting)
        try:
            tracker.calibrate()
            yield Finding("calibration", "ok", "The tracker's setup opened in our window.")
            console.prompt(f"{_BEFORE_RECORDING}\n\n{settings.mtv.text.drift_check}")
            if tracker.check_drift(1):
                yield Finding("drift check", "ok", "It was passed.")
            else:
                yield Finding(
                    "drift check", "note", "It was not passed. Try again with somebody in the chair."
                )
            tracker.start(Path("check"), rectangle)
            yield _recording_finding(tracker, _record(console, tracker))
        finally:
            tracker.link.close_file()
        edf = tracker.link.fetch(session, sitting).read_bytes()
    yield Finding("EDF file", "ok", f"{len(edf) / 1000:.0f} kB arrived whole.")
    if errors_deg := validation_errors_deg(edf).get(1):
        errors = ", ".join(
            f"{error_deg:.2f} degrees in the {eye} eye" for eye, error_deg in errors_deg.items()
        )
        yield Finding("validation", "ok", f"The mean error was {errors}.")
    else:
        yield Finding("validation", "note", "The EDF file holds none. Press V after calibrating.")


def _record(console: Console, tracker: EyeLinkTracker) -> pd.DataFrame:
    cross = console.text("+")
    for frame in range(round(_RECORD_S * tracker.rig.refresh_hz)):
        cross.draw()
        tracker.frame_shown(frame, console.display.flip())
        tracker.poll()
    return tracker.stop(completed=True)


def _recording_finding(tracker: EyeLinkTracker, samples: pd.DataFrame) -> Finding:
    rate_hz, wanted_hz = tracker.sample_rate_hz, tracker.settings.eyelink.sample_rate_hz
    n_samples = samples["time_ms"].nunique()
    if n_samples < (1 - _MOST_LOST) * _RECORD_S * rate_hz:
        problem = f"Only {n_samples} samples came over the link in {_RECORD_S} s, at {rate_hz} Hz."
        return Finding("recording", "fail", f"{problem} Check the cable, and this computer's firewall.")
    lost = samples["x_px"].isna().mean()
    given = f"{rate_hz} Hz, {' and '.join(samples['eye'].unique())} eye, {lost:.0%} of the gaze lost."
    if rate_hz != wanted_hz:
        return Finding("recording", "note", f"{given} study.toml asks for {wanted_hz} Hz.")
    if lost > _MOST_LOST:
        return Finding(
            "recording", "note", f"{given} If somebody was in the chair, check the camera's picture."
        )
    return Finding("recording", "ok", given)
