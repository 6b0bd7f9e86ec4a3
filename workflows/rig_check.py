"""Check a rig before the first participant comes."""

from ..experiments.psychopy_display import open_display
from ..experiments.rig import (
    Finding,
    check_disk,
    check_keys,
    check_packages,
    check_rsvp_rate,
    check_video_rate,
    measure_rig,
)
from ..study.files import PathLike
from ..study.folder import open_study
from .sittings import DisplayOpener

_MEASURE_S = 20
_VIDEO_HZ = 30  # what `mtv make` writes by default


def check_rig(
    study: PathLike | None = None, *, pilot: bool = False, display: DisplayOpener = open_display
) -> list[Finding]:
    """Measure the display, ask for the keys, and look at the disk and the installed packages.

    With `pilot` it checks a window instead of the full screen.
    """
    opened = open_study(study)
    settings = opened.settings
    with display(settings.screen, windowed=pilot) as window:
        rig = measure_rig(window, settings, duration_s=_MEASURE_S)
        findings = list(rig.findings)
        if rig.vsync:
            findings.append(check_rsvp_rate(rig, settings.rsvp.rate_hz))
            findings.append(check_video_rate(rig, _VIDEO_HZ, allow_uneven=True))
        findings.append(check_keys(window, settings))
    return [*findings, check_disk(opened.root), check_packages()]
