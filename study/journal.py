"""A session's journal: lines of JSON that are only ever added to.

Every `journal*.jsonl` in the session's folder is read, so a copy that a sync program made loses nothing. A line
that cannot be read costs only that line.
"""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..core.files import patiently, wait_for_disk
from .record_formats import Entry, SittingEntry, TrialEntry, has_format

JOURNAL = "journal.jsonl"

_SPARE_JOURNAL = "journal-while-locked.jsonl"


@dataclass
class JournalFile:
    """What one file holds. Each of `trials` is a trial's start and end merged, with its `sitting`."""

    path: Path
    sittings: list[Entry] = field(default_factory=list)
    trials: list[Entry] = field(default_factory=list)
    damaged_lines: list[int] = field(default_factory=list)


def append_entries(folder: Path, entries: list[Entry]) -> None:
    """Add entries to a journal, and wait until they are on the disk."""
    lines = "".join(json.dumps(entry, allow_nan=False) + "\n" for entry in entries).encode()
    try:
        patiently(lambda: _append(folder / JOURNAL, lines))
    except PermissionError:  # another program holds the file, and the participant cannot wait
        _append(folder / _SPARE_JOURNAL, lines)


def _append(path: Path, lines: bytes) -> None:
    with path.open("a+b") as file:
        if file.tell():
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":  # a power cut left the last line unfinished
                lines = b"\n" + lines
        file.write(lines)
        wait_for_disk(file)


def is_journal(path: Path) -> bool:
    """Tell by its name whether a file is a journal, or a copy of one."""
    return "journal" in path.name.lower() and ".jsonl" in path.name and not path.name.startswith(".")


def read_journals(folder: Path) -> list[JournalFile]:
    """Read each journal in a session's folder, `journal.jsonl` first."""
    paths = sorted(filter(is_journal, folder.glob("*")), key=lambda path: (path.name != JOURNAL, path.name))
    return [read_journal(path) for path in paths if path.is_file()]


def read_journal(path: Path) -> JournalFile:
    """Read one journal, whichever plan it belongs to."""
    journal, sitting, trials = JournalFile(path), {}, {}
    for number, line in enumerate(patiently(path.read_bytes).splitlines(), start=1):
        # A power cut can leave zeros in place of the last bytes, and the next entry may follow them.
        entries = [_parsed(part) for part in line.split(b"\0") if part.strip()]
        if None in entries or b"\0" in line:
            journal.damaged_lines.append(number)
        for entry in filter(None, entries):
            if entry["event"] == "sitting":
                sitting = entry
                journal.sittings.append(sitting)
            else:
                entry["sitting"] = sitting
                trials[showing(entry)] = merged(trials.get(showing(entry), entry), entry)
    journal.trials = list(trials.values())
    return journal


def _parsed(line: bytes) -> Entry | None:
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return entry if has_format(entry, TrialEntry, SittingEntry) else None


def showing(trial: Entry) -> tuple[Any, ...]:
    """Return a key that identifies one showing of a trial.

    Entries of format 1 have no ids, so their sitting's number and time are used instead.
    """
    if "plan_id" in trial:
        return trial["trial"], str(trial["plan_id"]), str(trial.get("sitting_id"))
    return trial["trial"], trial["sitting"].get("number"), trial["sitting"].get("at")


def merged(first: Entry, second: Entry) -> Entry:
    """Merge two entries about one showing. An end overrides a start; otherwise the first entry's values win."""
    return first | second if (first["event"], second["event"]) == ("start", "end") else second | first
