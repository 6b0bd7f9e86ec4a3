"""Run one participant's RSVP session."""

from collections.abc import Sequence

from ..analysis.rsvp.session_summary import RsvpSummary, session_summary
from ..core.argument_types import checks_types
from ..core.files import PathLike
from ..experiments import sittings
from ..experiments.psychopy_display import open_display
from ..experiments.rsvp.material import read_material
from ..experiments.rsvp.procedure import Procedure
from ..experiments.rsvp.session import run_session
from ..experiments.rsvp.task import PictureCallback
from ..stimuli.rsvp.sequences import RsvpSequence
from ..stimuli.rsvp_sets import SetSources, read_sets, set_files
from ..study.folder import open_study
from ..study.rsvp.exposure import views_so_far as views_so_far
from ..study.rsvp.staircase import Ladder
from ..study.session_names import SessionName


def _build_ladder(sequences: Sequence[RsvpSequence]) -> Ladder:
    from ..modeling.rsvp.ladder import build_ladder  # the model is slow to load, and other sessions need none

    return build_ladder(sequences)


@checks_types
def run_rsvp_session(
    sets: SetSources,
    subject: str | int,
    *,
    session: str | int = "1",
    study: PathLike | None = None,
    pilot: bool = False,
    hold: float | None = None,
    on_picture: PictureCallback | None = None,
    confirm_resume: sittings.Confirm | None = None,
    display: sittings.DisplayOpener = open_display,
) -> RsvpSummary | None:
    """Check the rig, then run a participant's RSVP session, or the rest of one.

    Parameters
    ----------
    sets
        One set or several, each a set, its file or its data frame. Of several orderings of a sequence, a session
        shows one. A set that has no file is first written into the study's folder `sets`.
    subject, session
        The participant's ID, in letters and digits, and the label of this visit.
    study
        The study or its folder. By default, the nearest at or above the working folder.
    pilot
        Run in a window, whatever the rig check says, and mark the data.
    hold
        Hold the person at this hit rate, from 0 to 1, by choosing each sequence's order from a ladder of easy to hard.
    on_picture
        A function that is given a `ShownPicture` right after each picture's first flip, such as to send a marker.
        It must return within a few milliseconds.
    confirm_resume
        A function that is given a question, and says whether to resume an unfinished session. Without it the
        window asks.
    display
        A function that opens the display, called as `open_display` is.

    Returns
    -------
    RsvpSummary or None
        None if the session was left before it began.

    Examples
    --------
    >>> from surpriselab import study, workflows
    >>> summary = workflows.run_rsvp_session("sample.csv", "01", study=study.create_study("lab"), pilot=True)
    >>> summary.targets, summary.n_remaining
    (8, 0)
    """
    shown = read_sets(sets)
    opened = open_study(study, holding=set_files(shown))
    name = SessionName(str(subject), str(session), "rsvp", pilot=pilot)
    material = read_material(shown, opened, opened.settings.rsvp.practice_trials)
    procedure = Procedure.of(material, opened.settings, hold, _build_ladder)
    outcome = run_session(opened, name, procedure, confirm_resume, display, on_picture)
    return None if outcome is None else session_summary(*outcome)
