"""What `rsvp run` and `mtv run` share: starting or resuming a session without harming any record.

A sitting is one uninterrupted part of a session. A session that was stopped and resumed has several.
"""

import gc
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict
from typing import Any

from ..core.arguments import argument
from ..core.errors import InputError
from ..study.folder import SETTINGS_FILE, Study
from ..study.history import History
from ..study.screen import Screen
from ..study.session_names import SessionName
from ..study.sessions import DamagedSessionError, Session, find_session, update_study_files
from .display.interface import Console, Display, EscapePressed
from .display.refresh_rate import RATE_TOLERANCE
from .rig import Rig

Confirm = Callable[[str], bool]
DisplayOpener = Callable[..., AbstractContextManager[Display]]  # called like `open_display`

GOODBYE_S = 2.0

_FREE_TO_CHANGE = ("text", "break_every", "practice_trials", "allow_uneven_frames", "resume_over_s")


def session_to_resume(
    study: Study, name: SessionName, confirm: Confirm | None, mend: Callable[[Session], object]
) -> Session | None:
    """Return the unfinished session of this name, or None if it is new. Refuse a finished one.

    `mend` is called to rewrite any derived files that a killed run left out of date.
    """
    session = find_session(study, name)
    if session is None:
        return None
    history = session.history()
    for problem in history.problems:
        if problem.blocks:
            raise DamagedSessionError(session.folder, problem.reason)
    update_files(session, mend)
    if history.n_done == len(session.plan["trials"]):
        raise InputError(
            f"{session.folder}: sub-{name.subject} has already finished session {name.session}. "
            f"Check the ID, or give another {argument('session')} if this person has come back."
        )
    before = session.plan["settings"][name.task]
    if name.task == "mtv":
        before = {"sound": False} | before  # a plan that does not mention sound had none
    _check_same_settings(study, session, before, study.settings.model_dump()[name.task])
    if confirm is not None and not confirm(f"{_progress(session)} Resume?"):
        raise InputError(f"{name} was left as it is. For another person, give another {argument('subject')}.")
    return session


def update_files(session: Session, write: Callable[[Session], object]) -> list[str]:
    """Bring the files that are derived from a session's record up to date.

    Returns a note for each file that could not be written, and for each problem in the record itself.
    """
    notes = []
    for update in (lambda: update_study_files(session.root), lambda: write(session)):
        try:
            update()
        except InputError as error:
            notes.append(f"{error} The session's record is safe.")
        except OSError as error:
            notes.append(
                f"{error.filename or 'A file'} could not be written ({error.strerror}). The session's record is safe. "
                "Close any program that has the file open, and give the same command to bring it up to date."
            )
    return notes + _record_notes(session.history())


def _record_notes(history: History) -> list[str]:
    notes = []
    for problem in history.problems:
        if problem.n_trials:
            notes.append(f"{problem.n_trials} trial(s) cannot be analysed: {problem.reason}")
        else:
            notes.append(problem.reason)
    return notes


def _progress(session: Session) -> str:
    name, n_practice = session.name, sum(trial.get("practice", False) for trial in session.plan["trials"])
    history = session.history()
    begun, total = max(0, history.n_begun - n_practice), len(session.plan["trials"]) - n_practice
    place = f"after trial {begun} of {total}."
    if history.n_done < history.n_begun:
        place = f"during trial {begun} of {total}. That film goes on where it stopped."
    state = f"sub-{name.subject}, session {name.session}, stopped {place}"
    return " ".join([state, *_record_notes(history)])


def _check_same_settings(study: Study, session: Session, before: dict[str, Any], now: dict[str, Any]) -> None:
    for key, value in before.items():
        if key not in _FREE_TO_CHANGE and now.get(key) != value:
            raise InputError(
                f"{study.root / SETTINGS_FILE}: {key} is {now.get(key)}, but was {value} when {session.name} "
                f"began. Set it back, or start another {argument('session')}."
            )


def welcome(
    study: Study,
    console: Console,
    rig: Rig,
    resumed: Session | None,
    instructions: Sequence[str],
    *,
    asked: bool,
) -> None:
    """Show the instructions, a screen at a time.

    For a resumed session, first ask on the screen whether to resume, unless that was already `asked` at the
    terminal.
    """
    if resumed is not None:
        _check_same_rig(study, resumed, rig)
        if not asked:
            console.prompt(
                f"{_progress(resumed)}\n\nPress {{proceed}} to resume, or ESCAPE to leave it as it is."
            )
    for text in instructions:
        console.prompt(text)


def _check_same_rig(study: Study, session: Session, rig: Rig) -> None:
    """Refuse to resume on a display that would show the stimuli differently."""
    before, screen = Screen(**session.plan["screen"]), rig.screen
    same_rate = session.name.pilot or abs(rig.refresh_hz / session.plan["refresh_hz"] - 1) <= RATE_TOLERANCE
    if not same_rate or (before.width_px, before.height_px) != (screen.width_px, screen.height_px):
        raise InputError(
            f"The display has {screen.width_px}x{screen.height_px} px at {rig.refresh_hz:.0f} Hz, "
            f"but {session.name} began with {before.width_px}x{before.height_px} px at "
            f"{session.plan['refresh_hz']:.0f} Hz. Set it back, or start another {argument('session')}."
        )
    if before.measured:
        _check_same_settings(study, session, asdict(before), asdict(screen))


@contextmanager
def until_stopped() -> Iterator[None]:
    """Run a block that Escape, Ctrl-C or a shutdown may end without an error.

    Everything loaded so far is hidden from the garbage collector meanwhile, which keeps its passes short.
    """
    gc.freeze()
    try:
        with suppress(EscapePressed, KeyboardInterrupt), _shutdown_as_ctrl_c():
            yield
    finally:
        gc.unfreeze()


@contextmanager
def _shutdown_as_ctrl_c() -> Iterator[None]:
    """Treat a closed terminal or a plain `kill` like Ctrl-C, so that the session ends with everything saved.

    Signals that the calling program already handles are left alone.
    """
    numbers = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]
    is_main = threading.current_thread() is threading.main_thread()
    unhandled = [number for number in numbers if is_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in unhandled:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)
