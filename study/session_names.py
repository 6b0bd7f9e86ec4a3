"""Whose session it is, of what kind, and so where its files lie."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, cast

import numpy as np

from ..core.errors import InputError

Task = Literal["rsvp", "mtv"]

_LABEL = "[A-Za-z0-9]{1,32}"
_NAME = re.compile(rf"sub-({_LABEL})[_/]ses-({_LABEL})[_/]task-(rsvp|mtv)(simulated)?(pilot)?(?![a-z0-9])")


def checked_label(label: object, field: Literal["subject", "session"]) -> str:
    """Return a participant's ID or a session's label without its `sub-` or `ses-`, if BIDS allows it."""
    text = str(label).removeprefix(f"{field[:3]}-")
    if not re.fullmatch(_LABEL, text):
        example = re.sub(r"[^A-Za-z0-9]", "", text)[:32] or "01"
        raise InputError(
            f"{field} {text[:60]!r}: BIDS allows only letters A-Z and digits, here at most 32. "
            f"Use a label such as {example}."
        )
    return text


@dataclass(frozen=True, order=True)
class SessionName:
    """Whose session this is, and of what kind. Pilot and simulated data have file names of their own."""

    subject: str
    session: str
    task: Task
    pilot: bool = False
    simulated: bool = False

    def __post_init__(self) -> None:
        for field in ("subject", "session"):
            object.__setattr__(self, field, checked_label(getattr(self, field), field))

    def __str__(self) -> str:
        return f"sub-{self.subject}_ses-{self.session}_task-{self.task_label}"

    @classmethod
    def found_in(cls, path: str) -> "SessionName | None":
        """Return the session that a file's name or a path within a study spells out, if it does."""
        match = _NAME.search(path)
        if match is None:
            return None
        subject, session, task, simulated, pilot = match.groups()
        return cls(subject, session, cast(Task, task), pilot=bool(pilot), simulated=bool(simulated))

    @property
    def task_label(self) -> str:
        """The task as BIDS file names give it, such as `rsvp` or `rsvppilot`."""
        label: str = self.task
        if self.simulated:
            label += "simulated"
        if self.pilot:
            label += "pilot"
        return label

    @property
    def folder(self) -> Path:
        """Where the record lies within a study."""
        return Path("sourcedata", f"sub-{self.subject}", f"ses-{self.session}", f"task-{self.task_label}")

    @property
    def bids_folder(self) -> Path:
        """Where the BIDS files lie within a study."""
        return Path(f"sub-{self.subject}", f"ses-{self.session}", "beh")

    def is_pooled_with(self, other: "SessionName") -> bool:
        """Tell whether an analysis takes both sessions together by default."""
        return not (self.pilot or other.pilot) and self.simulated == other.simulated

    def generator(self, seed: int) -> np.random.Generator:
        """Return a random generator that depends only on the seed, the participant, the session and the task."""
        digest = hashlib.sha256(f"{self.subject} {self.session} {self.task}".encode()).digest()
        return np.random.default_rng([seed, *digest[:16]])
