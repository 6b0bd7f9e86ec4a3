"""One sitting of an RSVP session: from the rig check to the last trial, or to a stop."""

from contextlib import ExitStack
from dataclasses import asdict

from ...stimuli.pictures.reading import Size
from ...study.folder import Study
from ...study.rsvp.bids import write_rsvp_files
from ...study.rsvp.exposure import views_so_far
from ...study.session_names import SessionName
from ...study.sessions import Session, read_sessions
from .. import sittings
from ..display.interface import Console, Display
from ..rig import Finding, Rig, check_disk, check_duration, check_rsvp_rate, measure_rig
from ..rsvp_stream import RsvpStream
from ..triggers import Port, TriggerError, Triggers, open_port
from .design import Planner
from .material import Material, check_same_material
from .pictures import PictureStore
from .procedure import Procedure
from .task import PictureCallback, RsvpTask, Station
from .trial_triggers import check_codes


def run_session(
    study: Study,
    name: SessionName,
    procedure: Procedure,
    confirm_resume: sittings.Confirm | None,
    display: sittings.DisplayOpener,
    on_picture: PictureCallback | None,
) -> tuple[Session, list[str]] | None:
    """Run a session or the rest of one. Return its record with any notes, or None if it was left before it began."""
    settings, material = study.settings, procedure.material
    with study.locked(str(name), str(name)), ExitStack() as opened:
        record = sittings.session_to_resume(study, name, confirm_resume, write_rsvp_files)
        check_same_material(material, name, read_sessions(study.root, "rsvp"))
        port, port_findings = _trigger_port(study, procedure, opened, pilot=name.pilot)
        pictures = PictureStore(material.checksums)
        if record:
            procedure.check_same_as(record)
        else:
            procedure.prepare()
        try:
            with display(settings.screen, windowed=name.pilot) as window, sittings.until_stopped():
                rig, stream = _checked_rig(study, window, material, pictures.size_px, pilot=name.pilot)
                rig, console = rig.with_findings(*port_findings), Console(window, settings)
                instructions = [question.instructions for question in procedure.questions]
                sittings.welcome(study, console, rig, record, instructions, asked=confirm_resume is not None)
                with study.planning():
                    sessions = read_sessions(study.root, "rsvp")
                    record = record or Planner(study, procedure, sessions).new_session(
                        name,
                        screen=asdict(rig.screen),
                        refresh_hz=rig.refresh_hz,
                        rectangle=stream.rectangle._asdict(),
                    )
                seen = views_so_far(sessions, name)
                del sessions  # other people's plans are large, and the task has no use for them
                sitting = record.begin_sitting(rig=rig.record(), **window.facts)
                station = Station(
                    console, stream, pictures, Triggers(port, settings.triggers, window), on_picture
                )
                RsvpTask(station, record, procedure.questions, seen).run(sitting)
                console.show(settings.rsvp.text.goodbye, sittings.GOODBYE_S)
        finally:
            notes = sittings.update_files(record, write_rsvp_files) if record else []
        return None if record is None else (record, notes)


def _trigger_port(
    study: Study, procedure: Procedure, opened: ExitStack, *, pilot: bool
) -> tuple[Port | None, list[Finding]]:
    """Open the study's port, if it has one. A pilot goes on without a port that cannot be opened, and says so."""
    settings, material = study.settings.triggers, procedure.material
    if not settings.port:
        return None, []
    check_codes(settings.codes, [*material.sequences, *material.practice], procedure.questions)
    try:
        return opened.enter_context(open_port(settings)), [
            Finding("triggers", "ok", f"{settings.port} is open.")
        ]
    except TriggerError as error:
        if not pilot:
            raise
        return None, [Finding("triggers", "fail", f"No triggers were sent. {error}")]


def _checked_rig(
    study: Study, window: Display, material: Material, size_px: Size, *, pilot: bool
) -> tuple[Rig, RsvpStream]:
    settings, sequences = study.settings.rsvp, [*material.sequences, *material.practice]
    rig = measure_rig(window, study.settings)
    if not all(sequence.picture_ms for sequence in sequences):
        rig = rig.with_findings(check_rsvp_rate(rig, settings.rate_hz))
    for column in ("picture_ms", "blank_ms"):
        durations_ms = sorted(filter(None, {getattr(sequence, column) for sequence in sequences}))
        rig = rig.with_findings(*(check_duration(rig, column, duration_ms) for duration_ms in durations_ms))
    rig = rig.with_findings(check_disk(study.root))
    if not pilot:
        rig.require()
    width_deg = settings.picture_width_deg
    return rig, RsvpStream(
        window,
        rig,
        size_px,
        width_px=rig.screen.extent_px(width_deg) if width_deg else settings.picture_width_px,
        rate_hz=settings.rate_hz,
        n_pictures=max(len(sequence.pictures) for sequence in sequences),
        photodiode=study.settings.screen.photodiode,
    )
