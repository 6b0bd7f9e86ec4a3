"""One sitting of a free-viewing session: from the rig check to the last clip, or to a stop."""

import logging
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ...core.errors import InputError
from ...core.notebook import Brief, counted, marked, with_notes
from ...study.folder import SETTINGS_FILE, Study
from ...study.mtv.records import clip_quality, write_mtv_files
from ...study.session_names import SessionName
from ...study.sessions import Session, read_sessions
from ...study.study_frames import from_study
from .. import sittings
from ..display.interface import Console, Display
from ..rig import Finding, Rig, check_disk, measure_rig
from ..trackers.eyelink_link import NAME as EYELINK
from ..trackers.eyelink_link import unfetched
from ..trackers.tracker import Tracker, TrackerError
from .design import Playlist, check_same_clips, new_mtv_session, video_rectangle, with_geometry
from .film_checks import rate_findings, sound_finding
from .sound import SoundError
from .task import MtvTask

_NOTED_TOPICS = ("video rate", "sound", "gaze range")

_log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class MtvSummary(Brief):
    """How a session went. `clips` has a row for each clip begun, with its gaze loss and late frames.

    `problem` says what went wrong with the tracker or the sound, if anything did. What was recorded is safe either way.
    """

    name: SessionName
    folder: Path
    clips: pd.DataFrame
    n_remaining: int
    problem: str | None
    notes: list[str]

    def _summary(self) -> str:
        progress = f"{self.name}: {counted(len(self.clips), 'clip')} shown, {self.n_remaining} to go"
        summary = marked(with_notes(progress, len(self.notes)), simulated=self.name.simulated)
        return f"{summary}. {self.problem}" if self.problem else summary

    def _main_table(self) -> pd.DataFrame:
        return self.clips


def run_session(
    study: Study,
    name: SessionName,
    playlist: Playlist,
    kind: type[Tracker],
    confirm_resume: sittings.Confirm | None,
    display: sittings.DisplayOpener,
) -> MtvSummary | None:
    """Run a session or the rest of one. Return None if it was left before it began."""
    settings, problem, warnings = study.settings, None, []
    kind.check_installed()
    if not (name.pilot or kind.simulated or (settings.screen.width_cm and settings.screen.distance_cm)):
        raise InputError(
            f"{study.root / SETTINGS_FILE}: eye tracking needs width_cm and distance_cm under [screen]. "
            "Measure them."
        )
    with study.tracking(), study.locked(str(name), str(name)):
        record = sittings.session_to_resume(study, name, confirm_resume, write_mtv_files)
        check_same_clips(playlist, name, read_sessions(study.root, "mtv"))
        sound = sound_finding(playlist.videos.values(), is_on=settings.mtv.sound)
        with display(settings.screen, windowed=name.pilot) as window, sittings.until_stopped():
            rig, console = _checked_rig(study, window, playlist, kind, sound), Console(window, settings)
            if not name.pilot:
                rig.require()
            warnings = _warnings(rig)
            for warning in warnings:  # now too, while there is time to press Escape
                _log.warning("Note: %s", warning)
            with closing(kind(window, rig, settings)) as connected:
                sittings.welcome(
                    study,
                    console,
                    rig,
                    record,
                    [settings.mtv.text.instructions],
                    asked=confirm_resume is not None,
                )
                with study.planning():
                    record = record or new_mtv_session(study, name, playlist, rig.screen, rig.refresh_hz)
                problem = _run_sitting(console, connected, record, playlist)
        if record is None:
            return None
        notes = [*playlist.notes, *warnings, *sittings.update_files(record, write_mtv_files)]
        notes += _sample_rate_notes(record, settings.eyelink.sample_rate_hz)
        if unfetched(record):
            problem = f"{problem or ''} Get the tracker's EDF file with `surpriselab mtv fetch`.".strip()
        n_remaining = len(record.plan["trials"]) - record.history().n_done
        return MtvSummary(
            name, record.folder, from_study(clip_quality(record), study), n_remaining, problem, notes
        )


def _checked_rig(
    study: Study, window: Display, playlist: Playlist, kind: type[Tracker], sound: Finding
) -> Rig:
    settings, rig = study.settings.mtv, measure_rig(window, study.settings)
    rig = replace(rig, screen=with_geometry(rig.screen)).with_findings(check_disk(study.root))
    videos = playlist.videos.values()
    rectangles = [video_rectangle(rig.screen, video.size_px, settings) for video in videos]
    rates = rate_findings(rig, videos, allow_uneven=settings.allow_uneven_frames)
    return rig.with_findings(*rates, sound, *kind.findings(rig, study.settings, rectangles))


def _warnings(rig: Rig) -> list[str]:
    """Return what the experimenter should know of how the films are shown. Only a pilot gets here with a failure."""
    return [
        finding.text if finding.level == "note" else f"A real session would be refused. {finding.text}"
        for finding in rig.findings
        if finding.topic in _NOTED_TOPICS and finding.level != "ok"
    ]


def _sample_rate_notes(record: Session, wanted_hz: int) -> list[str]:
    shown = (trial for trial in record.shown() if trial["sitting"].get("tracker") == EYELINK)
    return [
        f"The EyeLink recorded at {rate_hz} Hz, not at the {wanted_hz} Hz of study.toml. Was it changed in the "
        "tracker's setup? The record has the true rate."
        for rate_hz in sorted({trial.get("sample_rate_hz", wanted_hz) for trial in shown} - {wanted_hz})
    ]


def _run_sitting(console: Console, tracker: Tracker, record: Session, playlist: Playlist) -> str | None:
    """Show clips until the end or a stop, and return what went wrong with the tracker or the sound, if anything."""
    sitting = record.begin_sitting(rig=tracker.rig.record(), tracker=tracker.name, **console.display.facts)
    problems = []
    try:
        tracker.begin(record, sitting)
        with sittings.until_stopped():
            MtvTask(console, tracker, record, playlist).run(sitting)
            console.show(console.settings.mtv.text.goodbye, sittings.GOODBYE_S)
    except (TrackerError, SoundError) as error:
        problems.append(str(error))
    finally:
        try:
            tracker.finish()
        except TrackerError as error:
            problems.append(str(error))
    return problems[0] if problems else None
