"""Which trials a run shows: the participant's row of the Latin square, less any that they have seen already."""

import csv
import re
import zlib
from collections.abc import Mapping
from pathlib import Path

from .data_file import saved_rows
from .errors import CannotRun


class Block:
    """What one of Builder's loops needs: its conditions `file`, and which `rows` to show `n_repeats` times."""

    def __init__(self, folder: Path, file: str, begun: set[int]) -> None:
        if not (folder / file).is_file():
            raise CannotRun(f"{file} is missing. Copy the experiment's whole folder.")
        with (folder / file).open(encoding="utf-8-sig", newline="") as opened:
            self.conditions = list(csv.DictReader(opened))
        left = [
            index for index, row in enumerate(self.conditions) if int(row["sequence_number"]) not in begun
        ]
        self.file, self.n_trials, self.n_done = file, len(self.conditions), len(self.conditions) - len(left)
        # To PsychoPy, an empty selection means every row.
        self.rows, self.n_repeats = left if self.n_done else [], 1 if left else 0


class Plan:
    """The `practice` and the `trials` of one participant's session. A pilot always starts afresh."""

    def __init__(
        self, folder: Path, task: Mapping, participant: str, session: str, *, is_pilot: bool
    ) -> None:
        self.participant, self.session = participant.strip(), session.strip()
        number = _number_in(self.participant, "participant", "07 or P07", is_pilot)
        visit = _number_in(self.session, "session", "1 or 2", is_pilot)
        self.group = 1 + (number - 1 + visit - 1) % task["n_groups"]
        self._is_finished = False
        begun = set() if is_pilot else self._begun_sequences(folder / "data")
        self.seed = zlib.crc32(f"{task['seed']} {_key(self.participant)} {_key(self.session)}".encode())
        self.trials = Block(folder, f"conditions/group_{self.group}.csv", begun)
        self.practice = Block(folder, "conditions/practice.csv", begun) if task["n_practice"] else None
        self.n_begun = len(begun)
        if self._is_finished:
            raise CannotRun(
                f"Participant {self.participant} has already finished session {self.session}. "
                "Give another participant ID or, if this person has come back, the next session's number."
            )

    @property
    def conditions(self) -> list[dict[str, str]]:
        """The rows of both conditions files, as text."""
        return self.trials.conditions + (self.practice.conditions if self.practice else [])

    def _begun_sequences(self, data: Path) -> set[int]:
        """Find what this session has shown. Take over the earlier spelling of its names, so that 7 stays 07."""
        begun, person, session = set(), _key(self.participant), _key(self.session)
        for row in saved_rows(data):
            is_trial = _whole(row.get("trial")) and _whole(row.get("sequence_number"))
            is_end = bool(_whole(row.get("finished")))
            if (
                (is_trial or is_end)
                and not _whole(row.get("pilot"))
                and _key(row.get("participant", "")) == person
            ):
                self.participant = row["participant"]
                if _key(row.get("session", "")) == session:
                    self.session = row["session"]
                    self._is_finished |= is_end
                    if is_trial:
                        begun.add(_whole(row["sequence_number"]))
        return begun


def _number_in(label: str, field: str, example: str, is_pilot: bool) -> int:
    """Return the last number in a name. PsychoPy calls a pilot's participant `pilot`, who then counts as the first."""
    if numbers := re.findall("[0-9]+", label):
        if re.fullmatch(r"\w[\w -]*", label):
            return int(numbers[-1])
        raise CannotRun(f"The {field} '{label}' may hold only letters, digits, - and _. Start again.")
    if is_pilot:
        return 1
    problem = f"The {field} '{label}' has no number" if label else f"No {field} was given"
    raise CannotRun(
        f"{problem}. Start again, and give one such as {example}. The number decides which sequences are shown."
    )


def _key(label: str) -> str:
    """Return the form in which names are compared: without capitals, or zeros before a number."""
    return re.sub("(?<![0-9])0+(?=[0-9])", "", label.strip().casefold())


def _whole(cell: str | None) -> int:
    """Read a whole number, also as pandas saves it (3.0). Anything else is 0."""
    match = re.fullmatch("([0-9]+)([.,]0*)?", cell or "")
    return int(match[1]) if match else 0
