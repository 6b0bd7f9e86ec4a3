"""The record of a session, for either task: a plan written once, and a journal that only grows.

A trial is entered in the journal before it is shown and again when it ends, and each entry is on disk
before the session goes on. The BIDS files are made from this record.
"""

import hashlib
import itertools
import json
import re
import secrets
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from ..core.arguments import argument
from ..core.errors import InputError
from ..core.files import PathLike, json_text, patiently, write_text
from ..core.results import provenance
from .bids import describe_dataset
from .copies import copied_trials
from .folder import Study
from .history import History, plan_id, read_history
from .journal import JOURNAL, append_entries, is_journal, read_journals
from .participants import list_participants
from .record_formats import SESSION_FORMAT, Entry, MtvPlan, RsvpPlan, has_format
from .rsvp.trial_columns import FOCUS_LOST
from .session_names import SessionName, Task

LIMIT_OBSERVERS = 1000
PLAN = "session.json"


class DamagedSessionError(InputError):
    """A session's plan cannot be used. `reason` says why, without a path."""

    def __init__(self, folder: Path, reason: str) -> None:
        super().__init__(f"{folder}: {reason} To run this person now, give another {argument('session')}.")
        self.reason = reason


@dataclass(frozen=True)
class Session:
    """One session on disk. `plan` holds its settings and its `trials`, which count from 1."""

    root: Path
    name: SessionName
    plan: dict[str, Any]

    @property
    def folder(self) -> Path:
        """The folder of the plan, the journal and the tracker's files."""
        return self.root / self.name.folder

    @cached_property
    def plan_id(self) -> str:
        """The id that ties each entry of the journal to this plan."""
        return plan_id(self.plan)

    def bids_path(self, ending: str) -> Path:
        """Return the path of one of the session's BIDS files, such as `events.tsv`."""
        return self.root / self.name.bids_folder / f"{self.name}_{ending}"

    def append(self, sitting: Entry, *entries: Entry) -> None:
        """Add entries to the journal, and wait until they are on the disk."""
        ids = {"plan_id": self.plan_id, "sitting_id": sitting["sitting_id"]}
        append_entries(self.folder, [entry | ids for entry in entries])

    def history(self) -> History:
        """Read the journal. Each of its `trials` is `joined` with its plan."""
        copies = copied_trials(self.root, self.name)
        history = read_history(self.plan, self.plan_id, read_journals(self.folder), copies)
        history.trials = [self.joined(trial) for trial in history.trials]
        return history

    def shown(self) -> list[Entry]:
        """Return each trial that the journal says was begun."""
        return self.history().trials

    def joined(self, entry: Entry) -> Entry:
        """Merge a trial's entry with its plan. It is `interrupted` unless the entry says otherwise."""
        trial = self.plan["trials"][entry["trial"] - 1] | {"interrupted": True} | entry
        if trial.get("focus_lost") and "timing" in trial:
            trial["timing"] = FOCUS_LOST
        return trial | self.plan.get("corrections", {}).get(str(entry["trial"]), {})

    def sitting_id(self, sitting: Entry) -> str:
        """Return a sitting's unique id, in hexadecimal. Format 1 stored none, so it is derived from the name."""
        if known := sitting.get("sitting_id") or self.plan.get("sitting_ids", {}).get(str(sitting["number"])):
            return known
        return hashlib.sha256(f"{self.name} {self.plan['created']} {sitting['number']}".encode()).hexdigest()

    def begin_sitting(self, **facts: Any) -> Entry:
        """Enter in the journal that the session starts or resumes, and return that entry.

        Its `onset_s` is 0 for the first sitting, and the time since the session was planned for later ones.
        """
        history, now = self.history(), datetime.now(UTC)
        is_resumed = history.sittings or history.n_begun
        age_s = (now - datetime.fromisoformat(self.plan["created"])).total_seconds() if is_resumed else 0.0
        # A journal from a backup may lack sittings whose files are here.
        with_files = re.findall(r"_sitting-([0-9]+)", " ".join(path.name for path in self.folder.iterdir()))
        entry = {
            "event": "sitting",
            "number": 1 + max([0, *map(int, with_files), *(each["number"] for each in history.sittings)]),
            "sitting_id": secrets.token_hex(8),
            "at": now.isoformat(),
            # A power cut can set the computer's clock back.
            "onset_s": max(
                [age_s, *(each.get("onset_s", 0) for each in (*history.sittings, *history.trials))]
            ),
            **facts,
        }
        self.append(entry, entry)
        return entry


def create_session(study: Study, name: SessionName, trials: list[Entry], **facts: Any) -> Session:
    """Write the plan of a new session. Call it inside `study.planning()`."""
    folder = study.root / name.folder
    if has_files(study.root, name):
        raise InputError(
            f"{folder}: this session exists. Choose another {argument('subject')} or {argument('session')}."
        )
    plan = provenance("session", study.settings.model_dump()) | {"format_version": SESSION_FORMAT}
    text = json_text(
        plan | asdict(name) | {"created": datetime.now(UTC).isoformat(), **facts, "trials": trials}
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / JOURNAL).touch()
    write_text(folder / PLAN, text)
    with suppress(OSError, InputError):  # the end of a sitting tries again, and says what is wrong
        update_study_files(study.root, name.subject)
    return Session(study.root, name, json.loads(text))


def update_study_files(root: Path, only: str | None = None) -> None:
    """Write any missing top-level BIDS files, and list all participants, or `only` one, in `participants.tsv`."""
    describe_dataset(root)
    list_participants(root, only)


def has_files(root: Path, name: SessionName) -> bool:
    """Tell whether a study holds anything of a session, apart from an empty journal."""
    files = [*(root / name.folder).glob("[!.]*"), *(root / name.bids_folder).glob(f"{name}_*")]
    return any(not is_journal(path) or path.stat().st_size for path in files)


def check_capitals(root: Path, subject: str, session: str) -> None:
    """Refuse labels that differ from an existing folder's only in case: Windows and macOS would confuse them."""
    for folder in (root, root / "sourcedata"):
        for wanted in (f"sub-{subject}", f"ses-{session}"):
            alike = [path for path in folder.glob(wanted[:4] + "*") if path.name.lower() == wanted.lower()]
            if alike and all(path.name != wanted for path in alike):
                raise InputError(
                    f"{alike[0]}: differs from {wanted} only in capitals. Match it, or choose another."
                )
            folder /= wanted


def find_session(study: Study, name: SessionName) -> Session | None:
    """Return the session of this name, if it was begun. Refuse a name that would clash with other data."""
    check_capitals(study.root, name.subject, name.session)
    return open_session(study.root, name) if has_files(study.root, name) else None


def simulated_names(study: Study, task: Task, session: str, count: int) -> dict[int, SessionName]:
    """Return, by number, the first `count` simulated observers who have not had this session."""
    if not 1 <= count <= LIMIT_OBSERVERS:
        raise InputError(f"The number of observers must be from 1 to {LIMIT_OBSERVERS}, not {count}.")
    names = ((n, SessionName(f"sim{n:02}", session, task, simulated=True)) for n in itertools.count(1))
    free = dict(itertools.islice(((n, name) for n, name in names if not has_files(study.root, name)), count))
    for name in free.values():
        check_capitals(study.root, name.subject, name.session)
    return free


def read_sessions(study: PathLike, task: Task, subject: str = "*") -> list[Session]:
    """Return the sessions of one task whose plans can be read, oldest first. Analyses use `survey_study`."""
    root, sessions = Path(study).resolve(), []
    for path in sorted(root.glob(f"sourcedata/sub-{subject}/ses-*/task-{task}*/{PLAN}")):
        name = SessionName.found_in(path.relative_to(root).as_posix())
        if name and path.parent == root / name.folder:
            with suppress(DamagedSessionError):
                sessions.append(open_session(root, name))
    return sorted(sessions, key=lambda session: session.plan["created"])


def open_session(root: Path, name: SessionName) -> Session:
    """Read the plan of a session, or raise `DamagedSessionError`."""
    folder, cure = root / name.folder, "Restore it from a backup."
    try:
        plan = json.loads(patiently((folder / PLAN).read_bytes))
    except FileNotFoundError as error:
        what = f"its {PLAN}" if folder.is_dir() else "its folder under sourcedata"
        raise DamagedSessionError(
            folder, f"the session already has data, but {what} is missing. {cure}"
        ) from error
    except OSError as error:
        raise DamagedSessionError(folder, f"its {PLAN} cannot be opened ({error.strerror}).") from error
    except (ValueError, RecursionError):
        plan = None
    version = plan.get("format_version") if isinstance(plan, dict) else None
    if isinstance(version, int) and version > SESSION_FORMAT:
        raise DamagedSessionError(
            folder, f"its {PLAN} was written by a later surpriselab. Upgrade to open it."
        )
    if not (isinstance(version, int) and isinstance(plan, dict) and _is_valid_plan(plan, name.task)):
        raise DamagedSessionError(folder, f"its {PLAN} is damaged. {cure}")
    if any(plan[key] != value for key, value in asdict(name).items()):
        raise DamagedSessionError(
            folder,
            f"its {PLAN} is that of sub-{plan['subject']}, session {plan['session']}, in a renamed or copied "
            "folder. Move it back, then correct the ID with `surpriselab participant rename`.",
        )
    return Session(root, name, plan)


def _is_valid_plan(plan: Entry, task: Task) -> bool:
    if task == "mtv":
        return has_format(plan, MtvPlan)
    if not has_format(plan, RsvpPlan) or not (plan["simulated"] or {"screen", "refresh_hz"} <= plan.keys()):
        return False
    return all(0 <= index < len(plan["pictures"]) for trial in plan["trials"] for index in trial["pictures"])
