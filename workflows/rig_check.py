"""Check a rig before the first participant comes."""

from ..core.argument_types import checks_types
from ..core.files import PathLike
from ..experiments.psychopy_display import open_display
from ..experiments.rig import (
    Finding,
)
from ..experiments.rig_check import rig_findings
from ..experiments.rig_report import checked_report_path
from ..experiments.sittings import DisplayOpener
from ..study.folder import open_study


@checks_types
def check_rig(
    study: PathLike | None = None,
    *,
    pilot: bool = False,
    eyelink: bool = False,
    output: PathLike | None = None,
    display: DisplayOpener = open_display,
) -> list[Finding]:
    """Check the display, the keys, the disk and the packages, and any trigger port and sound device.

    Parameters
    ----------
    study
        The study or its folder. By default, the nearest at or above the working folder.
    pilot
        Check a window, in place of the full screen.
    eyelink
        Also rehearse a session's use of the EyeLink: its range, calibration, a short recording and its transfer.
    output
        A text file to write, for attaching to a bug report. It holds nothing about any participant.
    display
        A function that opens the display, called as `open_display` is.

    Returns
    -------
    list of Finding
        The rig is ready for a participant if none has the level `fail`.

    Examples
    --------
    >>> from surpriselab import workflows
    >>> findings = workflows.check_rig("mtv_study")
    >>> [finding.text for finding in findings if finding.topic == "RSVP rate"]
    ['3 refreshes at 60.0 Hz last 50.0 ms.']
    """
    report = None if output is None else checked_report_path(output)
    return rig_findings(open_study(study), display, report, pilot=pilot, eyelink=eyelink)
