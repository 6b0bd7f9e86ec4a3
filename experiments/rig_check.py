"""The whole check of a rig, before the first participant comes."""

from ..core.errors import SurpriselabError
from ..study.folder import Study
from .rig import (
    Finding,
    check_disk,
    check_keys,
    check_packages,
    check_rsvp_rate,
    check_video_rate,
    measure_rig,
)
from .sittings import DisplayOpener
from .trackers.eyelink_link import Link
from .triggers import check_triggers

_MEASURE_S = 20
_VIDEO_HZ = 30  # what `mtv make` writes by default


def rig_findings(study: Study, display: DisplayOpener, *, pilot: bool, eyelink: bool) -> list[Finding]:
    """Measure the display, ask for the keys, and look at the disk, the packages, and any trigger port and tracker."""
    settings = study.settings
    with display(settings.screen, windowed=pilot) as window:
        rig = measure_rig(window, settings, duration_s=_MEASURE_S)
        findings = list(rig.findings)
        if rig.vsync:
            findings.append(check_rsvp_rate(rig, settings.rsvp.rate_hz))
            findings.append(check_video_rate(rig, _VIDEO_HZ, allow_uneven=True))
        findings.append(check_keys(window, settings))
    findings += [check_disk(study.root), check_packages()]
    if settings.triggers.port:
        findings.append(check_triggers(settings.triggers))
    return [*findings, _check_eyelink(study)] if eyelink else findings


def _check_eyelink(study: Study) -> Finding:
    address = study.settings.eyelink.address
    try:
        with study.tracking():
            Link(address).close()
    except SurpriselabError as error:
        return Finding("EyeLink", "fail", str(error))
    return Finding("EyeLink", "ok", f"It answers at {address}.")
