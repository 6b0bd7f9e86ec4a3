"""What `rsvp run` and `mtv run` share: starting or resuming a session without harming any record."""

import gc
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict
from typing import Any

from ..experiments.display import Console, Display, EscapePressed
from ..experiments.rig import RATE_TOLERANCE, Rig
from ..study.errors import InputError
from ..study.folder import SETTINGS_FILE, Study
from ..study.screen import Screen
from ..study.sessions import Session, SessionName, find_session
from ..study.settings import TaskText

Confirm = Callable[[str], bool]
DisplayOpener = Callable[..., AbstractContextManager[Display]]  # called like `open_display`

GOODBYE_S = 2.0

_FREE_TO_CHANGE = ("text", "break_every", "practice_trials", "allow_uneven_frames")


def session_to_resume(
    study: Study, name: SessionName, confirm: Confirm | None, mend: Callable[[Session], object]
) -> Session | None:
    """Return the unfinished session of this name, or None if it is new. Refuse a finished one.

    `mend` writes the files that a killed run left out of date.
    """
    session = find_session(study, name)
    if session is None:
        return None
    mend(session)
    if len(session.shown()) == len(session.plan["trials"]):
        raise InputError(
            f"{session.folder}: sub-{name.subject} has already finished session {name.session}. "
            "Check the ID, or give another --session if this person has come back."
        )
    _check_same(study, session, session.plan["settings"][name.task], study.settings.model_dump()[name.task])
    if confirm is not None and not confirm(f"{_progress(session)} Resume?"):
        raise InputError(f"{name} was left as it is. For another person, give another --subject.")
    return session


def _progress(session: Session) -> str:
    name, n_practice = session.name, sum(trial.get("practice", False) for trial in session.plan["trials"])
    begun, total = max(0, len(session.shown()) - n_practice), len(session.plan["trials"]) - n_practice
    return f"sub-{name.subject}, session {name.session}, stopped after trial {begun} of {total}."


def _check_same(study: Study, session: Session, before: dict[str, Any], now: dict[str, Any]) -> None:
    for key, value in before.items():
        if key not in _FREE_TO_CHANGE and now.get(key) != value:
            raise InputError(
                f"{study.root / SETTINGS_FILE}: {key} is {now.get(key)}, but was {value} when {session.name} "
                "began. Set it back, or start another --session."
            )


def welcome(
    study: Study, console: Console, rig: Rig, resumed: Session | None, text: TaskText, *, asked: bool
) -> None:
    """Show the instructions. Before that, offer to resume, unless the terminal has `asked`."""
    if resumed is not None:
        _check_same_rig(study, resumed, rig)
        if not asked:
            console.prompt(
                f"{_progress(resumed)}\n\nPress {{proceed}} to resume, or ESCAPE to leave it as it is."
            )
    console.prompt(text.instructions)


def _check_same_rig(study: Study, session: Session, rig: Rig) -> None:
    """Refuse to resume on a display that would show the stimuli differently."""
    before, screen = Screen(**session.plan["screen"]), rig.screen
    same_rate = session.name.pilot or abs(rig.refresh_hz / session.plan["refresh_hz"] - 1) <= RATE_TOLERANCE
    if not same_rate or (before.width_px, before.height_px) != (screen.width_px, screen.height_px):
        raise InputError(
            f"The display has {screen.width_px}x{screen.height_px} px at {rig.refresh_hz:.0f} Hz, "
            f"but {session.name} began with {before.width_px}x{before.height_px} px at "
            f"{session.plan['refresh_hz']:.0f} Hz. Set it back, or start another --session."
        )
    if before.measured:
        _check_same(study, session, asdict(before), asdict(screen))


@contextmanager
def until_stopped() -> Iterator[None]:
    """Run a block that Escape or Ctrl-C may end, sparing the garbage collector all that is loaded by now."""
    gc.collect()
    gc.freeze()
    try:
        with suppress(EscapePressed, KeyboardInterrupt):
            yield
    finally:
        gc.unfreeze()
