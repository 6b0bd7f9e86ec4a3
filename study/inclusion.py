"""Which trials an analysis includes, and why the others are left out. Every command uses these rules."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..core.arguments import argument
from ..core.errors import InputError
from ..core.labels import listed
from ..core.notebook import counted

_SAME_RATE_TOLERANCE = 0.05  # screens at 60 and 144 Hz give 20 and 20.57 pictures a second
_TIMING_FAULTS = {
    "late_near_target": "timing: the target or a neighbour stayed on screen too long",
    "too_fast": "timing: the stream ran too fast",
}


@dataclass(frozen=True)
class Inclusion:
    """What the user asked to include.

    Attributes
    ----------
    pilot, simulated
        Whether to include pilot sessions, and whether to mix simulated observers with people. If there are no
        people, simulated observers are included anyway.
    subject
        Only this participant.
    rate_hz
        The RSVP sessions at this rate. By default, those at the rate with most trials.
    """

    pilot: bool = False
    simulated: bool = False
    subject: str | None = None
    rate_hz: float | None = None


class LeftOut(NamedTuple):
    """Trials or a file that are not analysed. `what` names the participant, the session or the file."""

    subject: str
    what: str
    trials: int
    reason: str


def exclusions(trials: pd.DataFrame, inclusion: Inclusion) -> pd.Series:
    """Return why each trial is not part of the analysis, or an empty text if it is.

    `trials` has `subject` and, where they apply, `practice`, `pilot`, `simulated` and `rate_hz`.
    """
    reasons = pd.Series("", trials.index, dtype="str")

    def leave_out(which: Any, reason: str) -> None:
        reasons[which & (reasons == "")] = reason

    if inclusion.subject is not None:
        leave_out(
            trials["subject"] != inclusion.subject.removeprefix("sub-"), "another observer was asked for"
        )
    if not inclusion.pilot:
        leave_out(_marked(trials, "pilot"), f"pilot. Add {argument('include_pilot', True)} to analyse them")
    leave_out(_marked(trials, "practice"), "practice")
    simulated = _marked(trials, "simulated")
    if not inclusion.simulated and (~simulated & (reasons == "")).any():
        leave_out(simulated, f"simulated. Add {argument('include_simulated', True)} to mix them in")
    if "rate_hz" in trials and (reasons == "").any():
        rates_hz = trials["rate_hz"][reasons == ""]
        chosen_hz = inclusion.rate_hz or rates_hz.value_counts(sort=False).idxmax()
        for rate_hz in rates_hz.unique():
            if not abs(rate_hz - chosen_hz) <= _SAME_RATE_TOLERANCE * rate_hz:
                cure = f"Add {argument('rate_hz', float(rate_hz))} to analyse those"
                reason = f"shown at {rate_hz:g} Hz, not {chosen_hz:g} Hz. {cure}"
                leave_out(trials["rate_hz"] == rate_hz, reason)
    return reasons


def trial_faults(trials: pd.DataFrame) -> pd.Series:
    """Return why each RSVP trial of an included observer does not count, or an empty text if it does."""
    marks = trials.reindex(columns=["timing", "timing_ok"])
    faults = {
        "interrupted": _marked(trials, "interrupted"),
        "no answer": trials["response"].isna(),
        **{reason: marks["timing"] == verdict for verdict, reason in _TIMING_FAULTS.items()},
        "timing: marked as faulty": ~marks["timing_ok"].astype("boolean").fillna(True),
    }
    return pd.Series(
        np.select([np.array(rows, bool) for rows in faults.values()], list(faults), ""), trials.index
    )


def _marked(trials: pd.DataFrame, column: str) -> pd.Series:
    if column not in trials:
        return pd.Series(False, trials.index)
    return trials[column].astype("boolean").fillna(False).astype(bool)


def observer_names(included: pd.DataFrame) -> pd.Series:
    """Return each trial's `subject`, marked if it is a simulated observer among people."""
    simulated = _marked(included, "simulated")
    return included["subject"].mask(simulated & (not simulated.all()), included["subject"] + " (simulated)")


def inclusion_notes(included: pd.DataFrame) -> list[str]:
    """Return notes on anything unusual among the included trials: pilots, simulated observers or mixed rates."""
    notes, pilot, simulated = [], _marked(included, "pilot"), _marked(included, "simulated")
    if pilot.any():
        notes.append(f"Pilot sessions are included: {listed_subjects(included['subject'][pilot])}.")
    if simulated.any() and not simulated.all():
        notes.append("People and simulated observers are mixed, as asked.")
    if "rate_hz" in included and included["rate_hz"].nunique() > 1:
        rates = " and ".join(f"{rate_hz:g}" for rate_hz in np.unique(included["rate_hz"]))
        notes.append(
            f"Sessions at {rates} Hz are pooled, since their rates are within {_SAME_RATE_TOLERANCE:.0%}."
        )
    return notes


@dataclass(frozen=True)
class Account:
    """Where every trial on disk went: `analysed`, or `left_out` with a reason. `unit` is what a trial is called."""

    unit: str
    analysed: int
    left_out: Sequence[LeftOut]

    @classmethod
    def of(cls, unit: str, subjects: pd.Series, reasons: pd.Series, unread: Sequence[LeftOut]) -> "Account":
        """Count the trials by their reason for exclusion. `unread` are the records that could not be read."""
        counts = pd.DataFrame({"reason": reasons, "subject": subjects})[reasons != ""].value_counts(
            sort=False
        )
        left_out = [
            LeftOut(row["subject"], listed_subjects([row["subject"]]), row["count"], row["reason"])
            for row in counts.reset_index().to_dict("records")
        ]
        return cls(unit, int((reasons == "").sum()), [*unread, *left_out])

    @property
    def on_disk(self) -> int:
        """How many trials there are in all."""
        return self.analysed + sum(each.trials for each in self.left_out)

    def table(self) -> pd.DataFrame:
        """Return a row for each combination of a participant or file and a reason."""
        return pd.DataFrame(self.left_out, columns=list(LeftOut._fields))

    def record(self) -> dict[str, Any]:
        """Return the account as a result's JSON holds it."""
        left_out = [each._asdict() for each in self.left_out]
        return {"unit": self.unit, "on_disk": self.on_disk, "analysed": self.analysed, "left_out": left_out}

    def lines(self) -> list[str]:
        """Return one sentence for each reason, naming the participants or files that it applies to."""
        by_reason: dict[str, list[LeftOut]] = {}
        for each in self.left_out:
            by_reason.setdefault(each.reason, []).append(each)
        lines = []
        for reason, group in by_reason.items():
            count, names = sum(each.trials for each in group), listed(each.what for each in group)
            lead = f"Left out {counted(count, self.unit)} of " if count else ""
            lines.append(f"{lead}{names}: {reason.rstrip('.')}.")
        return lines

    def refusal(self, source: object, cure: str) -> InputError:
        """Return the error for data of which nothing is left to analyse."""
        return InputError(" ".join([f"{source}: no {self.unit}s to analyse.", *(self.lines() or [cure])]))


def listed_subjects(subjects: Iterable[str]) -> str:
    """Name some participants, each once."""
    return listed(f"sub-{subject.removeprefix('sub-')}" for subject in subjects)
