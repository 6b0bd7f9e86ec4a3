"""The whole check of a rig, before the first participant comes."""

from collections.abc import Iterator
from pathlib import Path

from ..core.errors import SurpriselabError
from ..core.files import write_text
from ..study.folder import Study
from .mtv.sound import describe_sound_device
from .rig import (
    Finding,
    check_disk,
    check_keys,
    check_packages,
    check_rsvp_rate,
    check_video_rate,
    measure_rig,
)
from .rig_report import rig_report
from .sittings import DisplayOpener
from .trackers.eyelink_rehearsal import eyelink_findings
from .triggers import check_triggers

_MEASURE_S = 20
_VIDEO_HZ = 30  # what `mtv make` writes by default


def rig_findings(
    study: Study, display: DisplayOpener, report: Path | None, *, pilot: bool, eyelink: bool
) -> list[Finding]:
    """Check everything. The `report` is written even if the check breaks off, since that is when it is needed."""
    findings, facts, error = [], {}, None
    try:
        for finding in _checked(study, display, facts, pilot=pilot, eyelink=eyelink):
            findings.append(finding)
    except BaseException as raised:
        error = raised
        raise
    finally:
        if report:
            write_text(report, rig_report(study, findings, facts, error))
    return findings


def _checked(
    study: Study, display: DisplayOpener, facts: dict[str, str], *, pilot: bool, eyelink: bool
) -> Iterator[Finding]:
    """Yield each finding as it is made, and add what the display says about itself to `facts`."""
    settings = study.settings
    yield from (check_disk(study.root), check_packages())
    if settings.triggers.port:
        yield check_triggers(settings.triggers)
    if settings.mtv.sound:
        yield _check_sound()
    with display(settings.screen, windowed=pilot) as window:
        facts |= window.facts
        rig = measure_rig(window, settings, duration_s=_MEASURE_S)
        yield from rig.findings
        if rig.vsync:
            yield check_rsvp_rate(rig, settings.rsvp.rate_hz)
            yield check_video_rate(rig, _VIDEO_HZ, allow_uneven=True)
        yield check_keys(window, settings)
        if eyelink:
            yield from eyelink_findings(study, window, rig)


def _check_sound() -> Finding:
    try:
        return Finding("sound", "ok", f"{describe_sound_device()}.")
    except SurpriselabError as error:
        return Finding("sound", "fail", str(error))
