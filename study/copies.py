"""The trials that a session's events table and gaze files hold, as a second record beside its journal.

Comparing the two reveals a journal that is incomplete, or that belongs to another session.
"""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..core.edited_tables import EditedTable
from ..core.errors import InputError
from .record_formats import Entry
from .rsvp.staircase import without_step
from .session_names import SessionName


class CopiedTrial(NamedTuple):
    """A trial's sequence and response time, as far as the file gives them."""

    sequence: str | None = None
    response_ms: float | None = None
    last_part: int = 1  # of a film that was resumed

    def has_other_sequence(self, trial: Entry) -> bool | None:
        """Compare with a trial of a plan. None if either lacks a sequence."""
        if not self.sequence or "sequence" not in trial:
            return None
        return not _same_name(without_step(self.sequence), without_step(trial["sequence"]))

    def has_other_time(self, trial: Entry) -> bool | None:
        """Compare with a trial of a journal. None if either lacks a response time."""
        if self.response_ms is None or "response_ms" not in trial:
            return None
        return abs(self.response_ms - trial["response_ms"]) > 1


def _same_name(copied: str, planned: str) -> bool:
    """Compare only letters A-Z and the digits 1-9: Excel drops zeros, and changes the encoding."""
    return re.findall("[A-Za-z1-9]", copied) == re.findall("[A-Za-z1-9]", planned)


def copied_trials(root: Path, name: SessionName) -> dict[int, CopiedTrial]:
    """Return, by number, the trials that a session's events table and gaze files hold."""
    if name.task == "rsvp":
        return table_trials(root / name.bids_folder / f"{name}_events.tsv")
    files = [*(root / name.folder).glob("clip-*"), *(root / name.bids_folder).glob(f"{name}_*run-*")]
    found = []
    for path in files:
        if number := re.match(rf"(?:clip|{name}(?:_acq-part[0-9]+)?_run)-([0-9]{{3,}})[._]", path.name):
            part = re.search(r"_(?:acq-part|part-)([0-9]+)", path.name)
            found.append((int(number[1]), int(part[1]) if part else 1))
    return {number: CopiedTrial(last_part=part) for number, part in sorted(found)}


def table_trials(path: Path) -> dict[int, CopiedTrial]:
    """Return the trials of an RSVP events table; none if it is missing or cannot be read."""
    try:
        table = EditedTable(path, "trial")
    except (InputError, OSError):
        return {}
    return {
        int(row["trial"]): CopiedTrial(row.get("sequence"), _response_ms(row))
        for row in table.rows.values()
        if re.fullmatch("[1-9][0-9]{0,8}", row.get("trial", ""))
        and table.columns[-1] in row  # or the row was only partly written
    }


def _response_ms(row: dict[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return 1000 * float(row["response_time"].replace(",", "."))
    return None
