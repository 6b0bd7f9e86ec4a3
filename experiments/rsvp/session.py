"""One sitting of an RSVP session: from the rig check to the last trial, or to a stop."""

from dataclasses import asdict

from ...core.errors import InputError
from ...stimuli.pictures.reading import Size
from ...study.folder import Study
from ...study.rsvp.bids import write_rsvp_files
from ...study.rsvp.exposure import views_so_far
from ...study.session_names import SessionName
from ...study.sessions import Session, read_sessions
from .. import sittings
from ..display.interface import Console, Display
from ..rig import Rig, check_disk, check_rsvp_rate, measure_rig
from ..rsvp_stream import RsvpStream
from .design import Planner
from .material import Material, check_same_material
from .pictures import PictureStore
from .task import RsvpTask


def run_session(
    study: Study,
    name: SessionName,
    material: Material,
    confirm_resume: sittings.Confirm | None,
    display: sittings.DisplayOpener,
) -> tuple[Session, list[str]] | None:
    """Run a session or the rest of one. Return its record with any notes, or None if it was left before it began."""
    settings = study.settings
    if len({len(sequence.pictures) for sequence in (*material.sequences, *material.practice)}) > 1:
        raise InputError(
            f"{material.sets[0].label}: the sets' sequences differ in length. Run each set by itself."
        )
    with study.locked(str(name), str(name)):
        record = sittings.session_to_resume(study, name, confirm_resume, write_rsvp_files)
        check_same_material(material, name, read_sessions(study.root, "rsvp"))
        pictures = PictureStore(material.checksums)
        with display(settings.screen, windowed=name.pilot) as window, sittings.until_stopped():
            rig, stream = _checked_rig(study, window, material, pictures.size_px, pilot=name.pilot)
            console = Console(window, settings)
            sittings.welcome(
                study, console, rig, record, settings.rsvp.text, asked=confirm_resume is not None
            )
            with study.planning():
                sessions = read_sessions(study.root, "rsvp")
                record = record or Planner(study, material, sessions).new_session(
                    name,
                    screen=asdict(rig.screen),
                    refresh_hz=rig.refresh_hz,
                    rectangle=stream.rectangle._asdict(),
                )
            seen = views_so_far(sessions, name)
            del sessions  # other people's plans are large, and the task has no use for them
            sitting = record.begin_sitting(rig=rig.record(), **window.facts)
            RsvpTask(console, stream, record, pictures, seen).run(sitting)
            console.show(settings.rsvp.text.goodbye, sittings.GOODBYE_S)
        return None if record is None else (record, sittings.update_files(record, write_rsvp_files))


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
