"""Which trials an analysis includes, and why the others are left out. Every command uses these rules."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..core.arguments import argument
from ..core.errors import InputError
from ..core.labels import listed
from ..core.notebook import counted
from .rsvp.rates import SAME_RATE_TOLERANCE, are_alike
from .rsvp.trial_columns import FOCUS_LOST, QUESTION_KINDS

_TIMING_FAULTS = {
    "late_near_target": "timing: the target or a neighbour stayed on screen too long",
    "too_fast": "timing: the stream ran too fast",
    FOCUS_LOST: "another window had the keyboard during the trial",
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
    rate_hz, all_rates
        The RSVP trials at this rate, or at every rate. By default, those at the rate with most trials, and at any
        that a session mixed with it.
    question
        The RSVP sessions that asked this kind of question. By default, those that asked the commonest.
    """

    pilot: bool = False
    simulated: bool = False
    subject: str | None = None
    rate_hz: float | None = None
    all_rates: bool = False
    question: str | None = None

    def __post_init__(self) -> None:
        if self.rate_hz is not None and not 0.1 <= self.rate_hz <= 500:
            raise InputError(
                f"{argument('rate_hz')} must be from 0.1 to 500 pictures a second, not {self.rate_hz:g}."
            )
        if self.rate_hz is not None and self.all_rates:
            raise InputError(f"Give {argument('rate_hz')} or {argument('all_rates', True)}, not both.")
        if self.question not in (None, *QUESTION_KINDS):
            raise InputError(
                f"{argument('question')} must be one of {', '.join(QUESTION_KINDS)}; not {self.question!r}."
            )


class LeftOut(NamedTuple):
    """Trials or a file that are not analysed. `what` names the participant, the session or the file."""

    subject: str
    what: str
    trials: int
    reason: str


def exclusions(trials: pd.DataFrame, inclusion: Inclusion) -> pd.Series:
    """Return why each trial is not part of the analysis, or an empty text if it is.

    `trials` has `subject` and, where they apply, `practice`, `pilot`, `simulated`, `question`, `session` and `rate_hz`.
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
    if "question" in trials and (reasons == "").any():
        for kind in _other_questions(trials["question"][reasons == ""], inclusion.question):
            cure = f"Add {argument('question', kind)} to analyse those"
            leave_out(trials["question"] == kind, f"asked another kind of question. {cure}")
    if "rate_hz" in trials and (reasons == "").any() and not inclusion.all_rates:
        remaining = trials[reasons == ""]
        chosen_hz: Any = inclusion.rate_hz or remaining["rate_hz"].value_counts(sort=False).idxmax()
        pooled_hz = {chosen_hz} if inclusion.rate_hz else _rates_mixed_with(chosen_hz, remaining)
        for rate_hz in remaining["rate_hz"].unique():
            if not any(are_alike(rate_hz, other_hz) for other_hz in pooled_hz):
                cure = (
                    f"Add {argument('rate_hz', float(rate_hz))} to analyse those, or "
                    f"{argument('all_rates', True)} for all"
                )
                leave_out(
                    trials["rate_hz"] == rate_hz, f"shown at {rate_hz:g} Hz, not {chosen_hz:g} Hz. {cure}"
                )
    return reasons


def _other_questions(asked: pd.Series, wanted: str | None) -> list[str]:
    """Return the kinds of question to leave out. A rating is a yes or a no, but naming a category is another task."""
    kinds, is_category = asked.dropna().unique(), asked.dropna() == "category"
    if wanted:
        return [kind for kind in kinds if kind != wanted]
    return [kind for kind in kinds if (kind == "category") != (is_category.mean() > 0.5)]


def _rates_mixed_with(rate_hz: Any, trials: pd.DataFrame) -> set[Any]:
    """Return the rates of all sessions that have this rate, or one that is linked to it by other sessions."""
    keys = list(trials.filter(["subject", "session", "pilot", "simulated"]))
    sessions = set(map(frozenset, trials.groupby(keys, dropna=False)["rate_hz"].unique()))
    pooled_hz = {rate_hz}
    while linked := {
        rates for rates in sessions if any(are_alike(*pair) for pair in product(rates, pooled_hz))
    }:
        pooled_hz, sessions = pooled_hz.union(*linked), sessions - linked
    return pooled_hz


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
        rates_hz = np.unique(included["rate_hz"])
        rates = " and ".join(f"{rate_hz:.4g}" for rate_hz in rates_hz)
        if are_alike(rates_hz[0], rates_hz[-1]):
            notes.append(
                f"Sessions at {rates} Hz are pooled, since their rates are within {SAME_RATE_TOLERANCE:.0%}."
            )
        else:
            notes.append(
                f"Trials at {len(rates_hz)} rates are pooled, except in the results that are given by rate."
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
