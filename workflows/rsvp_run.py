"""Run one participant's RSVP session."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

from ..analysis.rsvp.behaviour import signal_detection
from ..core.errors import InputError
from ..core.files import PathLike
from ..experiments import sittings
from ..experiments.display.interface import Console, Display
from ..experiments.display.psychopy import open_display
from ..experiments.rig import Rig, check_disk, check_rsvp_rate, measure_rig
from ..experiments.rsvp.design import Material, Planner, check_same_material, exposures, read_material
from ..experiments.rsvp.pictures import PictureStore
from ..experiments.rsvp.stream import RsvpStream
from ..experiments.rsvp.task import RsvpTask
from ..stimuli.pictures.reading import Size
from ..study.folder import Study, open_study
from ..study.record_formats import Entry
from ..study.rsvp.bids import write_rsvp_files
from ..study.rsvp.records import trial_table
from ..study.session_names import SessionName
from ..study.sessions import Session, read_sessions


@dataclass(frozen=True)
class RsvpSummary:
    """How a session went. `trials` has the form of `read_rsvp_trials`; the counts leave out practice."""

    name: SessionName
    events_path: Path
    trials: pd.DataFrame
    n_remaining: int
    hits: int
    targets: int
    false_alarms: int
    blanks: int
    d_prime: float | None
    notes: list[str]


def run_rsvp_session(
    sets: Sequence[PathLike],
    subject: str,
    *,
    session: str = "1",
    study: PathLike | None = None,
    pilot: bool = False,
    confirm_resume: sittings.Confirm | None = None,
    display: sittings.DisplayOpener = open_display,
) -> RsvpSummary | None:
    """Check the rig, then run a session or the rest of one. Return None if it was left before it began.

    Parameters
    ----------
    sets
        Set files. Of several orderings of a sequence, the participant sees one.
    pilot
        Run in a window, whatever the rig check says, and mark the data.
    confirm_resume
        Is asked whether to resume an unfinished session. Without it the window asks.
    """
    opened, name = open_study(study, holding=sets), SessionName(subject, session, "rsvp", pilot=pilot)
    settings = opened.settings
    material = read_material(sets, settings.rsvp.practice_trials)
    if len({len(sequence.pictures) for sequence in (*material.sequences, *material.practice)}) > 1:
        raise InputError(f"{sets[0]}: the sets' sequences differ in length. Run each set by itself.")
    with opened.locked(str(name), str(name)):
        record = sittings.session_to_resume(opened, name, confirm_resume, write_rsvp_files)
        check_same_material(material, name, read_sessions(opened.root, "rsvp"))
        pictures = PictureStore(material.checksums)
        with display(settings.screen, windowed=pilot) as window, sittings.until_stopped():
            rig, stream = _checked_rig(opened, window, material, pictures.size_px, pilot=pilot)
            console = Console(window, settings)
            sittings.welcome(
                opened, console, rig, record, settings.rsvp.text, asked=confirm_resume is not None
            )
            with opened.planning():
                sessions = read_sessions(opened.root, "rsvp")
                record = record or Planner(opened, material, sessions).new_session(
                    name,
                    screen=asdict(rig.screen),
                    refresh_hz=rig.refresh_hz,
                    rectangle=stream.rectangle._asdict(),
                )
            seen = exposures(sessions, name)
            del sessions
            sitting = record.begin_sitting(rig=rig.record(), **window.facts)
            RsvpTask(console, stream, record, pictures, seen).run(sitting)
            console.show(settings.rsvp.text.goodbye, sittings.GOODBYE_S)
        return None if record is None else _summary(record, sittings.update_files(record, write_rsvp_files))


def _checked_rig(
    study: Study, window: Display, material: Material, size_px: Size, *, pilot: bool
) -> tuple[Rig, RsvpStream]:
    settings = study.settings.rsvp
    rig = measure_rig(window, study.settings)
    rig = rig.with_findings(check_rsvp_rate(rig, settings.rate_hz), check_disk(study.root))
    if not pilot:
        rig.require()
    width_deg = settings.picture_width_deg
    return rig, RsvpStream(
        window,
        rig,
        size_px,
        width_px=rig.screen.extent_px(width_deg) if width_deg else settings.picture_width_px,
        rate_hz=settings.rate_hz,
        n_pictures=len(material.sequences[0].pictures),
        photodiode=study.settings.screen.photodiode,
    )


def _summary(session: Session, notes: list[str]) -> RsvpSummary:
    """Count a session's hits and false alarms."""
    history = session.history()
    trials = trial_table(session, history.trials)
    answered = trials[~trials["practice"] & ~trials["interrupted"]]
    present, absent = (answered.loc[answered["target_present"] == kind, "response"] for kind in (True, False))
    counts = int(present.sum()), len(present), int(absent.sum()), len(absent)
    detection = signal_detection(*counts)
    n_remaining = len(session.plan["trials"]) - history.n_begun
    events_path = session.bids_path("events.tsv")
    return RsvpSummary(
        session.name,
        events_path,
        trials,
        n_remaining,
        *counts,
        detection and detection[0],
        [*_notes(session, history.sittings, trials), *notes],
    )


def _notes(session: Session, sitting_entries: list[Entry], trials: pd.DataFrame) -> list[str]:
    """Say where the session was not quite what the study asks for."""
    settings = session.plan["settings"]["rsvp"]
    rigs = [entry["rig"] for entry in sitting_entries if "rig" in entry]
    notes = [finding["text"] for rig in rigs[-1:] for finding in rig["findings"] if finding["level"] != "ok"]
    if settings["practice_trials"] and not session.plan["trials"][0]["practice"]:
        notes.append("There was no practice, since no SET_practice.csv lies beside the set.")
    if repeats := int((trials["exposure"][trials["target_present"] & ~trials["practice"]] > 0).sum()):
        notes.append(f"{repeats} targets were not new to this person; the column 'exposure' says which.")
    return notes
