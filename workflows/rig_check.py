"""Check a rig before the first participant comes."""

from ..core.argument_types import checks_types
from ..core.files import PathLike
from ..experiments.psychopy_display import open_display
from ..experiments.rig import (
    Finding,
)
from ..experiments.rig_check import rig_findings
from ..experiments.sittings import DisplayOpener
from ..study.folder import open_study


@checks_types
def check_rig(
    study: PathLike | None = None,
    *,
    pilot: bool = False,
    eyelink: bool = False,
    display: DisplayOpener = open_display,
) -> list[Finding]:
    """Measure the display, ask for the keys, test any trigger port, and look at the disk and the packages.

    Parameters
    ----------
    study
        The study or its folder. By default, the nearest at or above the working folder.
    pilot
        Check a window, in place of the full screen.
    eyelink
        Also connect to the EyeLink.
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
    return rig_findings(open_study(study), display, pilot=pilot, eyelink=eyelink)
