"""The two ways in which a study's records may change: correcting an ID, and withdrawing a participant.

Neither deletes any data, and either can be run again after a crash.
"""

import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from ..core.arguments import argument
from ..core.errors import InputError
from ..core.files import PathLike, is_litter, patiently, readable, write_json, write_text
from ..core.labels import listed
from .folder import Study, is_study, open_study
from .participants import PARTICIPANTS_FILE, move_row_out, rename_row, subjects_on_disk
from .rsvp.bids import events_text
from .rsvp.records import joined_trials, trial_table
from .session_names import SessionName, checked_label
from .sessions import PLAN, Session, check_capitals, read_sessions
from .survey import WITHDRAWN_FOLDER


@dataclass(frozen=True)
class Correction:
    """The folders that a participant's files are now in, and what is left for the lab to do."""

    folders: list[Path]
    notes: list[str]


def rename_participant(
    old: str,
    new: str,
    *,
    session: str | None = None,
    new_session: str | None = None,
    study: PathLike | None = None,
) -> Correction:
    """Correct a participant's ID in every folder, file name and record. Nothing is ever replaced.

    Parameters
    ----------
    old, new
        The ID that was typed, and the one that it should have been.
    session
        Move only this session, for when it was recorded under somebody else's ID.
    new_session
        Give that session this label.
    study
        The study or its folder. By default, the nearest at or above the working folder.

    Returns
    -------
    Correction

    Examples
    --------
    >>> from surpriselab import study
    >>> study.rename_participant("sim01", "sim99", study="study").folders[0].name
    'sub-sim99'
    """
    opened, old, new = open_study(study), checked_label(old, "subject"), checked_label(new, "subject")
    if new_session is not None and session is None:
        raise InputError(
            f"{argument('new_session')} needs {argument('session')}, to say which session gets that label."
        )
    session = session and checked_label(session, "session")
    move = _Move(old, new, session, checked_label(new_session, "session") if new_session else session)
    if (old, session) == (new, move.new_session):
        raise InputError(f"sub-{old} has that ID already. Give the ID that it should have.")
    with _undisturbed(opened, old, new):
        if session is None and old.lower() == new.lower() and new not in subjects_on_disk(opened.root):
            # The IDs differ only in case, so Windows and macOS see one folder. Go by way of a temporary ID.
            temporary = f"renaming{secrets.token_hex(3)}"
            _rename(opened.root, replace(move, new=temporary))
            move = replace(move, old=temporary)
        notes = _rename(opened.root, move)
    notes.append("Reports and predictors that were made before still have the old ID. Make them again.")
    return Correction([folder / f"sub-{new}" for folder in (opened.root, opened.root / "sourcedata")], notes)


@dataclass(frozen=True)
class _Move:
    old: str
    new: str
    session: str | None
    new_session: str | None

    def folders(self, root: Path) -> list[Path]:
        within = Path(f"sub-{self.old}", f"ses-{self.session}" if self.session else "")
        return [top / within for top in (root, root / "sourcedata") if (top / within).is_dir()]

    def renamed(self, path: Path) -> Path:
        text = re.sub(rf"(?<![^/])sub-{self.old}(?![A-Za-z0-9])", f"sub-{self.new}", path.as_posix())
        if self.session:
            text = re.sub(rf"(?<=[/_])ses-{self.session}(?![A-Za-z0-9])", f"ses-{self.new_session}", text)
        return Path(text)


def _rename(root: Path, move: _Move) -> list[str]:
    folders = move.folders(root)
    if not folders or move.old not in subjects_on_disk(root):
        which = f" with a session {move.session}" if move.session else ""
        raise InputError(f"{root}: has no sub-{move.old}{which}. Check the ID.")
    check_capitals(root, move.new, move.new_session or "1")
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    files.sort(key=lambda path: path.name == PLAN)  # plans go last, so an interrupted move can be finished
    targets = {path: root / move.renamed(path.relative_to(root)) for path in files}
    for path, target in targets.items():
        if target.exists() and not is_litter(path.name):
            raise InputError(
                f"{target}: exists, so sub-{move.new} has such a session already. Nothing was changed. "
                f"Move one session at a time, with {argument('session')} and {argument('new_session')}."
            )
    is_regrouped = move.session is not None or move.new in subjects_on_disk(root)
    plans = {one.folder / PLAN: _renamed_plan(one, move) for one in _sessions_of(root, move.old)}
    for path, target in targets.items():
        if path in plans:
            write_json(path, plans[path])
        target.parent.mkdir(parents=True, exist_ok=True)
        patiently(partial(path.replace, target))
    for top in (root, root / "sourcedata"):
        _remove_empty(top / f"sub-{move.old}")
    if is_regrouped:
        for subject in {move.old, move.new}:
            _recount_exposures(read_sessions(root, "rsvp", subject))
    return rename_row(root, move.old, move.new)


def _renamed_plan(session: Session, move: _Move) -> dict[str, object]:
    sittings = [each for each in session.history().sittings if "sitting_id" not in each]
    return session.plan | {
        "subject": move.new,
        "session": move.new_session or session.name.session,
        "renamed": datetime.now(UTC).isoformat(),
        # Format 1 derives sitting ids from the name. Keep the old ones: files on the tracker's PC are named by them.
        "sitting_ids": {str(each["number"]): session.sitting_id(each) for each in sittings},
    }


def _recount_exposures(sessions: list[Session]) -> None:
    """Correct the `exposure` of a person's trials, after sessions were moved to or from their ID."""
    shown = [(session, session.shown()) for session in sessions]
    if not any(trials for _, trials in shown):
        return
    uncounted = [(session, [trial | {"exposure": None} for trial in trials]) for session, trials in shown]
    counts = iter(joined_trials(uncounted)["exposure"].tolist())
    for session, trials in shown:
        wrong = {
            str(trial["trial"]): {"exposure": count}
            for trial in trials
            if (count := next(counts)) != trial.get("exposure")
        }
        if wrong:
            corrected = replace(
                session, plan=session.plan | {"corrections": session.plan.get("corrections", {}) | wrong}
            )
            write_json(session.folder / PLAN, corrected.plan)
            events = session.bids_path("events.tsv")
            unedited = events_text(session, trial_table(session, trials)).encode()
            if events.is_file() and events.read_bytes() == unedited:
                write_text(events, events_text(corrected, trial_table(corrected, corrected.shown())))


def _remove_empty(top: Path) -> None:
    for folder in sorted([top, *top.rglob("*")], reverse=True):
        with suppress(OSError):
            folder.rmdir()


def withdraw_participant(
    subject: str, *, to: PathLike | None = None, study: PathLike | None = None
) -> Correction:
    """Move all of a participant's files, and their row of `participants.tsv`, out of the study. Nothing is deleted.

    Parameters
    ----------
    subject
        The participant's ID.
    to
        The folder to move them into; by default `STUDY_withdrawn`, beside the study.
    study
        The study or its folder. By default, the nearest at or above the working folder.

    Returns
    -------
    Correction

    Examples
    --------
    >>> from surpriselab import study
    >>> done = study.withdraw_participant("sim01", study="study")
    >>> study.read_rsvp_trials("study")["subject"].nunique()
    11
    """
    opened, subject = open_study(study), checked_label(subject, "subject")
    root = opened.root
    outside = root.with_name(f"{root.name}_withdrawn") if to is None else Path(to).resolve()
    if outside.is_relative_to(root):
        raise InputError(f"{outside}: lies inside the study. Give {argument('to')} a folder outside it.")
    with _undisturbed(opened, subject):
        folders = _folders_of(root, subject)
        if not folders:
            raise InputError(f"{root}: has no sub-{subject}. Check the ID.")
        destination, number = outside / f"sub-{subject}", 1
        while destination.exists():
            number += 1
            destination = outside / f"sub-{subject}_{number}"
        destination.mkdir(parents=True)
        notes = move_row_out(root, subject, destination)
        for session in _sessions_of(root, subject):
            write_text(root / WITHDRAWN_FOLDER / session.plan_id, "")
        for folder in folders:
            target = destination / folder.relative_to(root)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(folder, target)
    if others := _other_places(root):
        notes.append(f"These were not changed, and may still hold their data: {listed(others)}.")
    notes.append(
        "Reports and predictors that were made before, backups and an eye tracker's own PC still hold their data."
    )
    return Correction([destination], notes)


def _folders_of(root: Path, subject: str) -> list[Path]:
    """Return a participant's folders, also copies such as `sub-01 (1)` and those that a merge left one level down."""
    merged = [folder.parent for folder in root.glob("*/sourcedata") if not is_study(folder.parent)]
    found = {
        path
        for top in (root, *merged)
        for pattern in ("sub-*", "sourcedata*/sub-*")
        for path in top.glob(pattern)
    }
    return sorted(path for path in found if re.match(rf"sub-{subject}(?![A-Za-z0-9])", path.name))


def _other_places(root: Path) -> list[str]:
    """Name copies of the participants' table, and studies inside this one, where an ID may be another person's."""
    tables = [*root.glob("participants*.tsv"), *root.glob("*/participants*.tsv")]
    studies = [folder for folder in root.iterdir() if is_study(folder)]
    others = {*tables, *studies} - {root / PARTICIPANTS_FILE}
    return sorted(readable(path.relative_to(root).as_posix()) for path in others)


def _sessions_of(root: Path, subject: str) -> list[Session]:
    return [*read_sessions(root, "rsvp", subject), *read_sessions(root, "mtv", subject)]


@contextmanager
def _undisturbed(study: Study, *subjects: str) -> Iterator[None]:
    """Refuse while one of these people is in a session, and keep new sessions from starting meanwhile."""
    with study.planning(), ExitStack() as locks:
        folders = [path for one in subjects for path in study.root.glob(f"sourcedata/sub-{one}/ses-*/task-*")]
        names = (SessionName.found_in(folder.relative_to(study.root).as_posix()) for folder in folders)
        for name in {str(name).lower() for name in names if name}:
            locks.enter_context(study.locked(name, name))
        yield
