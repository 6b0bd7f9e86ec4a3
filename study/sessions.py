"""The record of a session, for either task: a plan written once, and a journal that only grows.

A trial is entered in the journal before it is shown and again when it ends, and each entry is on disk
before the session goes on. The BIDS files are made from this record, and can be made again.
"""

import hashlib
import itertools
import json
import os
import re
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import numpy as np

from .bids import describe_dataset, list_participant
from .errors import InputError
from .files import PathLike, write_json
from .folder import Study
from .results import provenance, read_record

Entry = dict[str, Any]
Task = Literal["rsvp", "mtv"]

LIMIT_OBSERVERS = 1000

_PLAN, _JOURNAL = "session.json", "journal.jsonl"


@dataclass(frozen=True)
class SessionName:
    """Whose session this is, and of what kind. Pilot and simulated data have file names of their own."""

    subject: str
    session: str
    task: Task
    pilot: bool = False
    simulated: bool = False

    def __post_init__(self) -> None:
        for field, prefix in (("subject", "sub-"), ("session", "ses-")):
            label = str(getattr(self, field)).removeprefix(prefix)
            if not re.fullmatch(r"[A-Za-z0-9]{1,32}", label):
                example = re.sub(r"[^A-Za-z0-9]", "", label)[:32] or "01"
                raise InputError(
                    f"{field} {label[:60]!r}: BIDS allows only letters A-Z and digits, here at most 32. "
                    f"Use a label such as {example}."
                )
            object.__setattr__(self, field, label)

    def __str__(self) -> str:
        return f"sub-{self.subject}_ses-{self.session}_task-{self.task_label}"

    @property
    def task_label(self) -> str:
        """The task as BIDS file names give it, such as `rsvp` or `rsvppilot`."""
        return self.task + "simulated" * self.simulated + "pilot" * self.pilot

    @property
    def folder(self) -> Path:
        """Where the record lies within a study."""
        return Path("sourcedata", f"sub-{self.subject}", f"ses-{self.session}", f"task-{self.task_label}")

    def is_pooled_with(self, other: "SessionName") -> bool:
        """Tell whether an analysis would take both sessions together."""
        return not (self.pilot or other.pilot) and self.simulated == other.simulated

    def generator(self, seed: int) -> np.random.Generator:
        """Return random numbers that depend only on the seed, the participant and the session."""
        digest = hashlib.sha256(f"{self.subject} {self.session} {self.task}".encode()).digest()
        return np.random.default_rng([seed, *digest[:16]])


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

    def bids_path(self, ending: str) -> Path:
        """Return the path of one of the session's BIDS files, such as `events.tsv`."""
        folder = self.root / f"sub-{self.name.subject}" / f"ses-{self.name.session}" / "beh"
        return folder / f"{self.name}_{ending}"

    def append(self, *entries: Entry) -> None:
        """Add entries to the journal, and wait until they are on the disk."""
        lines = "".join(json.dumps(entry, allow_nan=False) + "\n" for entry in entries)
        with (self.folder / _JOURNAL).open("ab") as file:
            file.write(lines.encode())
            file.flush()
            os.fsync(file.fileno())

    def entries(self) -> list[Entry]:
        """Return the journal, without a last line that a power cut left unfinished."""
        path = self.folder / _JOURNAL
        entries = []
        for number, line in enumerate(path.read_bytes().split(b"\n")[:-1], start=1):
            try:
                entry = json.loads(line)
                if entry["event"] != "sitting" and not 1 <= entry["trial"] <= len(self.plan["trials"]):
                    raise ValueError("no such trial")
            except (ValueError, TypeError, KeyError) as error:
                raise InputError(
                    f"{path}, line {number}: damaged. Restore the file from a backup."
                ) from error
            entries.append(entry)
        return entries

    def shown(self) -> list[Entry]:
        """Return each trial that was begun: its plan and its entries, joined by `joined`."""
        entries: dict[int, list[Entry]] = {}
        sitting: Entry = {}
        for entry in self.entries():
            if entry["event"] == "sitting":
                sitting = entry
            else:
                entries.setdefault(entry["trial"], [{"sitting": sitting}]).append(entry)
        return [self.joined(*parts) for _, parts in sorted(entries.items())]

    def joined(self, *entries: Entry) -> Entry:
        """Merge one trial's entries with its plan. It is `interrupted` unless an entry says otherwise."""
        trial = self.plan["trials"][entries[-1]["trial"] - 1] | {"interrupted": True}
        for entry in entries:
            trial |= entry
        return trial

    def begin_sitting(self, **facts: Any) -> Entry:
        """Note that the session starts or resumes. The entry's `onset_s` is the session's age."""
        journal = self.folder / _JOURNAL
        os.truncate(journal, journal.read_bytes().rfind(b"\n") + 1)
        earlier = self.entries()
        now = datetime.now(UTC)
        age_s = (now - datetime.fromisoformat(self.plan["created"])).total_seconds() if earlier else 0.0
        entry = {
            "event": "sitting",
            "number": 1 + sum(entry["event"] == "sitting" for entry in earlier),
            "at": now.isoformat(timespec="seconds"),
            # A power cut can set the computer's clock back.
            "onset_s": max([age_s, *(entry.get("onset_s", 0) for entry in earlier)]),
            **facts,
        }
        self.append(entry)
        return entry


def create_session(study: Study, name: SessionName, trials: list[Entry], **facts: Any) -> Session:
    """Write the plan of a new session. Call it inside `study.planning()`."""
    folder = study.root / name.folder
    journal = folder / _JOURNAL
    if (folder / _PLAN).exists() or (journal.exists() and journal.stat().st_size):
        raise InputError(f"{folder}: this session exists. Choose another --subject or --session.")
    plan = provenance("session", study.settings.model_dump()) | asdict(name)
    plan |= {"created": datetime.now(UTC).isoformat(), **facts, "trials": trials}
    describe_dataset(study.root)
    list_participant(study.root, name.subject)
    folder.mkdir(parents=True, exist_ok=True)
    journal.touch()
    write_json(folder / _PLAN, plan)
    return Session(study.root, name, plan)


def find_session(study: Study, name: SessionName) -> Session | None:
    """Return the session of this name, if it was begun. Refuse a name that would clash with other data."""
    for folder in (study.root, study.root / "sourcedata"):
        for wanted in (f"sub-{name.subject}", f"ses-{name.session}"):
            for other in folder.glob(wanted[:4] + "*"):
                if other.name != wanted and other.name.lower() == wanted.lower():
                    raise InputError(
                        f"{other}: differs from {wanted} only in capitals. Match it, or choose another."
                    )
            folder /= wanted
    path = study.root / name.folder / _PLAN
    if path.exists():
        return _read_session(study.root, path)
    orphan = next(study.root.glob(f"sub-{name.subject}/ses-{name.session}/beh/{name}_*"), None)
    if orphan:
        raise InputError(f"{orphan}: this session already has data. Choose another --subject or --session.")
    return None


def simulated_names(study: Study, task: Task, session: str, count: int) -> dict[int, SessionName]:
    """Return, by number, the first `count` simulated observers who have not had this session."""
    if not 1 <= count <= LIMIT_OBSERVERS:
        raise InputError(f"The number of observers must be from 1 to {LIMIT_OBSERVERS}, not {count}.")
    names = ((n, SessionName(f"sim{n:02}", session, task, simulated=True)) for n in itertools.count(1))
    return dict(itertools.islice(((n, name) for n, name in names if not find_session(study, name)), count))


def read_sessions(study: PathLike, task: Task) -> list[Session]:
    """Return a study's sessions of one task, pilot and simulated ones too, oldest first."""
    root = Path(study).resolve()
    paths = sorted(root.glob(f"sourcedata/sub-*/ses-*/task-{task}*/{_PLAN}"))
    return sorted((_read_session(root, path) for path in paths), key=lambda session: session.plan["created"])


def _read_session(root: Path, path: Path) -> Session:
    plan = read_record(path, "session")
    fields = ("subject", "session", "task", "pilot", "simulated")
    if not plan.keys() >= {*fields, "created", "settings", "trials"}:
        raise InputError(f"{path}: damaged. Restore the file from a backup.")
    name = SessionName(**{field: plan[field] for field in fields})
    if path.parent != root / name.folder:
        raise InputError(
            f"{path}: this is the record of {name}, in a renamed or copied folder. "
            f"Move it back to {name.folder}, or out of the study."
        )
    return Session(root, name, plan)
