"""Everything that a study's folders hold of one task: the sessions that can be read, and why the rest cannot."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..core.edited_tables import EditedTable
from ..core.errors import InputError
from ..core.files import PathLike, is_litter, readable
from .copies import copied_trials, table_trials
from .history import History, unmatched_copies
from .inclusion import LeftOut
from .journal import JOURNAL, is_journal, read_journal, read_journals, showing
from .participants import ID_COLUMN, PARTICIPANTS_FILE, rows_by_subject, subjects_on_disk
from .session_names import SessionName, Task
from .sessions import PLAN, DamagedSessionError, Session, open_session

WITHDRAWN_FOLDER = Path("sourcedata", "withdrawn")  # an empty file for each session, named by its plan's id

_OTHER_TASK = {"rsvp": "mtv", "mtv": "rsvp"}
_OWN_SOURCE_FILE = (
    r"session\.json|(pictures|triggers)\.tsv|clip-[0-9]+(_part-[0-9]+)?(\.npz|_so-far\.npy)"
    r"|{name}_sitting-[0-9]+(\.edf|_.+\.evf)"
)
_OWN_BIDS_FILE = (
    r"{name}_(acq-part[0-9]+_)?(run-[0-9]+_)?(events\.(tsv|json)|recording-eye[0-9]_physio\.(tsv\.gz|json))"
)


@dataclass
class Survey:
    """Each readable session with its history, oldest first, and all else that is on disk."""

    sessions: list[tuple[Session, History]] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)

    def unfinished(self, names: Collection[SessionName]) -> list[str]:
        """Return a note on those of these sessions that stopped early, if any did."""
        stopped = [
            f"{session.name} ({history.n_done} of {len(session.plan['trials'])})"
            for session, history in self.sessions
            if session.name in names and history.n_done < len(session.plan["trials"])
        ]
        return [f"Not finished: {', '.join(stopped)}."] if stopped else []


def survey_study(study: PathLike, task: Task) -> Survey:
    """Account for every file under a study's `sourcedata` and `sub-*` that is not the other task's."""
    root, survey, names = Path(study).resolve(), Survey(), set()
    for path in _record_files(root):
        name = SessionName.found_in(path.as_posix())
        if name and path.parent in (name.folder, name.bids_folder) and _is_own_file(path, name):
            names.add(name)
        elif f"task-{_OTHER_TASK[task]}" not in path.as_posix():
            survey.left_out.append(_stray(root, path))
    for name in sorted(name for name in names if name.task == task):
        _add_session(survey, root, name)
    survey.sessions.sort(key=lambda pair: pair[0].plan["created"])
    _drop_duplicates(survey)
    _report_people_without_data(survey, root, {name.subject for name in names})
    return survey


def _record_files(root: Path) -> Iterator[Path]:
    """Yield the files of records, also in folders that a merge left under other names or one level down."""
    tops = [*root.glob("sourcedata*"), *root.glob("sub-*"), *root.glob("*/sourcedata")]
    for top in sorted({top for top in tops if top.parent == root or top.parent not in tops}):
        for folder, _, files in os.walk(top, followlinks=True):
            within = Path(folder).relative_to(root)
            if within != WITHDRAWN_FOLDER:
                yield from (
                    within / name
                    for name in sorted(files)
                    if not is_litter(name) or _is_unfinished_clip(name)
                )


def _is_unfinished_clip(name: str) -> bool:
    """Recognise a clip that format 1 left under a temporary name when killed. It may be the only copy."""
    return name.startswith(".partial-") and name.endswith(".npz")


def _is_own_file(path: Path, name: SessionName) -> bool:
    if path.parent == name.folder:
        return is_journal(path) or bool(re.fullmatch(_OWN_SOURCE_FILE.format(name=name), path.name))
    return bool(re.fullmatch(_OWN_BIDS_FILE.format(name=name), path.name))


def _stray(root: Path, path: Path) -> LeftOut:
    """Describe a file that belongs to no session: a copy under another name or in another folder, or the lab's own."""
    subject = re.search(r"sub-([A-Za-z0-9]+)", path.as_posix())
    n_trials = 0
    if is_journal(path):
        n_trials = len(read_journal(root / path).trials)
    elif "task-rsvp" in path.name and "_events" in path.name and ".tsv" in path.name:
        n_trials = len(table_trials(root / path))
    if n_trials or path.name == PLAN:
        reason = (
            "a record under another name, or in another folder, than it was given. Move it back or, if it is a copy, "
            "out of the study. If two people had one ID, correct it where it was recorded, and merge again."
        )
    else:
        reason = "not part of any session's record, so not read."
    return LeftOut(subject[1] if subject else "", readable(path.as_posix()), n_trials, reason)


def _add_session(survey: Survey, root: Path, name: SessionName) -> None:
    def leave_out(n_trials: int, reason: str) -> None:
        survey.left_out.append(LeftOut(name.subject, str(name), n_trials, reason))

    try:
        session = open_session(root, name)
        history = session.history()
    except DamagedSessionError as error:
        leave_out(_count_trials(root, name), error.reason)
        return
    except OSError as error:
        reason = f"its journal cannot be opened ({error.strerror})."
        leave_out(len(copied_trials(root, name)), reason)
        return
    if (root / WITHDRAWN_FOLDER / session.plan_id).exists():
        reason = (
            "this session was withdrawn, and has come back with a backup or a merge. Withdraw it again or, "
            f"to analyse it, delete {WITHDRAWN_FOLDER.as_posix()}/{session.plan_id}."
        )
        leave_out(_count_trials(root, name), reason)
        return
    for problem in history.problems:
        leave_out(problem.n_trials, problem.reason)
    if not history.trials and not history.problems:
        leave_out(0, f"its {JOURNAL} holds no trial.")
    survey.sessions.append((session, history))


def _count_trials(root: Path, name: SessionName) -> int:
    journals = read_journals(root / name.folder)
    showings = {showing(trial) for journal in journals for trial in journal.trials}
    return len(showings) + len(unmatched_copies(journals, copied_trials(root, name)))


def _drop_duplicates(survey: Survey) -> None:
    """Keep only the most recently renamed of any sessions that share a plan.

    After an ID was corrected, a backup or a merge can bring the same session back under its old ID.
    """
    kept: dict[str, Session] = {}
    latest_first = sorted(survey.sessions, key=lambda pair: pair[0].plan.get("renamed", ""), reverse=True)
    for session, history in latest_first:
        first = kept.setdefault(session.plan_id, session)
        if first is not session:
            reason = f"the same session as {first.name}, under another ID. Move this copy out of the study."
            survey.left_out.append(
                LeftOut(session.name.subject, str(session.name), len(history.trials), reason)
            )
    survey.sessions = [pair for pair in survey.sessions if kept[pair[0].plan_id] is pair[0]]


def _report_people_without_data(survey: Survey, root: Path, with_data: set[str]) -> None:
    subjects = subjects_on_disk(root)
    try:
        subjects |= rows_by_subject(EditedTable(root / PARTICIPANTS_FILE, ID_COLUMN), subjects).keys()
    except FileNotFoundError:
        pass
    except (InputError, OSError):
        reason = f"it cannot be read as a table with a column {ID_COLUMN}."
        survey.left_out.append(LeftOut("", PARTICIPANTS_FILE, 0, reason))
    named = with_data | {each.subject for each in survey.left_out}
    reason = f"in {PARTICIPANTS_FILE} or with a folder, but without a session."
    for subject in sorted(subjects - named):
        if not any(f"sub-{subject}/" in each.what for each in survey.left_out):  # as in "sub-01 (copy)"
            survey.left_out.append(LeftOut(readable(subject), readable(f"sub-{subject}"), 0, reason))
    copies = sorted(set(root.glob("participants*.tsv")) - {root / PARTICIPANTS_FILE})
    reason = f"only {PARTICIPANTS_FILE} is read. Copy any rows that it lacks into that one."
    survey.left_out += [LeftOut("", readable(path.name), 0, reason) for path in copies]
