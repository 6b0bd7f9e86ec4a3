"""Run one participant's free-viewing session, and fetch an EyeLink's files."""

from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ..core.errors import InputError
from ..core.files import PathLike
from ..experiments import sittings
from ..experiments.display.interface import Console, Display
from ..experiments.display.psychopy import open_display
from ..experiments.mtv.design import (
    Playlist,
    check_same_clips,
    new_mtv_session,
    read_playlist,
    video_rectangle,
    with_geometry,
)
from ..experiments.mtv.playback import frame_rate_hz
from ..experiments.mtv.task import MtvTask
from ..experiments.rig import Rig, check_disk, check_video_rate, measure_rig
from ..experiments.trackers.eyelink import EyeLinkTracker
from ..experiments.trackers.eyelink_link import Link, unfetched
from ..experiments.trackers.mouse import MouseTracker
from ..experiments.trackers.simulated import SimulatedTracker
from ..experiments.trackers.tracker import Tracker, TrackerError
from ..study.folder import SETTINGS_FILE, Study, open_study
from ..study.mtv.records import clip_quality, write_mtv_files
from ..study.session_names import SessionName
from ..study.sessions import Session, read_sessions

TRACKERS = {"eyelink": EyeLinkTracker, "mouse": MouseTracker, "simulated": SimulatedTracker}


@dataclass(frozen=True)
class MtvSummary:
    """How a session went. `clips` has the form of `clip_quality`.

    `problem` says what went wrong with the tracker, if anything did. What was recorded is safe either way.
    """

    name: SessionName
    folder: Path
    clips: pd.DataFrame
    n_remaining: int
    problem: str | None
    notes: list[str]


def run_mtv_session(
    clips: PathLike,
    subject: str,
    tracker: str | type[Tracker],
    *,
    session: str = "1",
    study: PathLike | None = None,
    condition: str = "mtv",
    pilot: bool = False,
    confirm_resume: sittings.Confirm | None = None,
    display: sittings.DisplayOpener = open_display,
) -> MtvSummary | None:
    """Check the rig, then run a session or the rest of one. Return None if it was left before it began.

    Parameters
    ----------
    clips
        A folder that `mtv make` wrote, of which one `condition` is shown, or any folder of videos.
    tracker
        `eyelink`, `mouse`, `simulated`, or your own subclass of `Tracker`.
    pilot, confirm_resume
        As for `run_rsvp_session`.
    """
    if isinstance(tracker, str) and tracker not in TRACKERS:
        raise InputError(f"There is no tracker {tracker!r}. Choose one of: {', '.join(TRACKERS)}.")
    kind = TRACKERS[tracker] if isinstance(tracker, str) else tracker
    opened = open_study(study, holding=[clips])
    name = SessionName(subject, session, "mtv", pilot, kind.simulated)
    settings, playlist, problem = opened.settings, read_playlist(clips, condition), None
    kind.check_installed()
    if not (pilot or kind.simulated or (settings.screen.width_cm and settings.screen.distance_cm)):
        raise InputError(
            f"{opened.root / SETTINGS_FILE}: eye tracking needs width_cm and distance_cm under [screen]. "
            "Measure them."
        )
    with opened.tracking(), opened.locked(str(name), str(name)):
        record = sittings.session_to_resume(opened, name, confirm_resume, write_mtv_files)
        check_same_clips(playlist, name, read_sessions(opened.root, "mtv"))
        with display(settings.screen, windowed=pilot) as window, sittings.until_stopped():
            rig, console = _checked_rig(opened, window, playlist, pilot=pilot), Console(window, settings)
            with closing(kind(window, rig, settings)) as connected:
                sittings.welcome(
                    opened, console, rig, record, settings.mtv.text, asked=confirm_resume is not None
                )
                with opened.planning():
                    record = record or new_mtv_session(opened, name, playlist, rig.screen, rig.refresh_hz)
                problem = _sit(console, connected, record, playlist)
        if record is None:
            return None
        notes = [*playlist.notes, *sittings.update_files(record, write_mtv_files)]
        if unfetched(record):
            problem = f"{problem or ''} Get the tracker's EDF file with `surpriselab mtv fetch`.".strip()
        n_remaining = len(record.plan["trials"]) - record.history().n_begun
        return MtvSummary(name, record.folder, clip_quality(record), n_remaining, problem, notes)


def _checked_rig(study: Study, window: Display, playlist: Playlist, *, pilot: bool) -> Rig:
    settings, rig = study.settings.mtv, measure_rig(window, study.settings)
    rig = replace(rig, screen=with_geometry(rig.screen)).with_findings(check_disk(study.root))
    for video in playlist.videos.values():
        video_rectangle(rig.screen, video.size_px, settings)
        uneven = settings.allow_uneven_frames
        rig = rig.with_findings(check_video_rate(rig, frame_rate_hz(video), allow_uneven=uneven))
    if not pilot:
        rig.require()
    return rig


def _sit(console: Console, tracker: Tracker, record: Session, playlist: Playlist) -> str | None:
    """Show clips until the end or a stop, and return what went wrong with the tracker, if anything."""
    sitting = record.begin_sitting(rig=tracker.rig.record(), tracker=tracker.name, **console.display.facts)
    problems = []
    try:
        tracker.begin(record, sitting)
        with sittings.until_stopped():
            MtvTask(console, tracker, record, playlist).run(sitting)
            console.show(console.settings.mtv.text.goodbye, sittings.GOODBYE_S)
    except TrackerError as error:
        problems.append(str(error))
    finally:
        try:
            tracker.finish()
        except TrackerError as error:
            problems.append(str(error))
    return next(iter(problems), None)


def fetch_edf_files(study: PathLike | None = None, *, subject: str | None = None) -> list[Path]:
    """Copy from the EyeLink's PC each EDF file that the study, or one participant, still lacks."""
    opened = open_study(study)
    wanted = [
        (session, sitting)
        for session in read_sessions(opened.root, "mtv")
        if subject is None or session.name.subject == subject.removeprefix("sub-")
        for sitting in unfetched(session)
    ]
    if not wanted:
        return []
    paths, problems = [], []
    with opened.tracking(), closing(Link(opened.settings.eyelink.address)) as link:
        link.close_file()
        for session, sitting in wanted:
            try:
                paths.append(link.fetch(session, sitting))
            except TrackerError as error:
                problems.append(f"{session.name}: {error}")
    if problems:
        raise TrackerError(f"Fetched {len(paths)} of {len(wanted)} files. {problems[0]}")
    return paths
