"""Run one participant's free-viewing session, and fetch an EyeLink's files."""

from pathlib import Path

from ..core.argument_types import checks_types
from ..core.files import PathLike
from ..experiments import sittings
from ..experiments.mtv.design import (
    read_playlist,
)
from ..experiments.mtv.session import MtvSummary, run_session
from ..experiments.psychopy_display import open_display
from ..experiments.trackers.edf_fetching import fetch_missing_files
from ..experiments.trackers.registry import tracker_class
from ..experiments.trackers.tracker import Tracker
from ..study.folder import open_study
from ..study.session_names import SessionName


@checks_types
def run_mtv_session(
    clips: PathLike,
    subject: str | int,
    tracker: str | type[Tracker],
    *,
    session: str | int = "1",
    study: PathLike | None = None,
    condition: str = "mtv",
    pilot: bool = False,
    confirm_resume: sittings.Confirm | None = None,
    display: sittings.DisplayOpener = open_display,
) -> MtvSummary | None:
    """Check the rig, then run a participant's free-viewing session, or the rest of one.

    Parameters
    ----------
    clips
        What `make_mtv_clips` returned, or its folder, or any folder of videos.
    subject, session
        The participant's ID, in letters and digits, and the label of this visit.
    tracker
        `eyelink`, `mouse`, `simulated`, or your own subclass of `Tracker`, also named as `module:Class`.
    study
        The study or its folder. By default, the nearest at or above the working folder.
    condition
        Which of `make_mtv_clips`'s clips to show: `mtv`, `continuous` or `all`.
    pilot
        Run in a window, whatever the rig check says, and mark the data.
    confirm_resume
        A function that is given a question, and says whether to resume an unfinished session. Without it the
        window asks.
    display
        A function that opens the display, called as `open_display` is.

    Returns
    -------
    MtvSummary or None
        None if the session was left before it began.

    Examples
    --------
    >>> from surpriselab import study, workflows
    >>> summary = workflows.run_mtv_session("clips", "01", "mouse", study=study.create_study("lab"), pilot=True)
    >>> summary.n_remaining
    0
    """
    opened = open_study(study, holding=clips)
    kind = tracker_class(tracker, opened.root)
    name = SessionName(str(subject), str(session), "mtv", pilot, kind.simulated)
    return run_session(opened, name, read_playlist(clips, condition), kind, confirm_resume, display)


@checks_types
def fetch_edf_files(study: PathLike | None = None, *, subject: str | None = None) -> list[Path]:
    """Copy from the EyeLink's PC the EDF files that a crash or a lost link left there.

    Parameters
    ----------
    study
        The study or its folder. By default, the nearest at or above the working folder.
    subject
        Fetch only this participant's files.

    Returns
    -------
    list of Path
        The files that were fetched.

    Examples
    --------
    >>> from surpriselab import workflows
    >>> workflows.fetch_edf_files("mtv_study")
    []
    """
    return fetch_missing_files(open_study(study), subject)
