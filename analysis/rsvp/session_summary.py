"""How one RSVP session went, for the experimenter who has just run it."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ...core.notebook import Brief, counted, with_notes
from ...study.inclusion import trial_faults
from ...study.record_formats import Entry
from ...study.rsvp.records import trial_table
from ...study.rsvp.trial_columns import FOCUS_LOST
from ...study.session_names import SessionName
from ...study.sessions import Session
from ...study.study_frames import from_study
from .behaviour import signal_detection, usable
from .thresholds import threshold_table


@dataclass(frozen=True, repr=False)
class RsvpSummary(Brief):
    """How a session went. `trials` has the form of `read_rsvp_trials`; the counts leave out practice and a lost focus.

    In a session that held a hit rate, `thresholds` has a row for each timing. Otherwise it is empty.
    """

    name: SessionName
    events_path: Path
    trials: pd.DataFrame
    n_remaining: int
    hits: int
    targets: int
    false_alarms: int
    blanks: int
    d_prime: float | None
    notes: list[str]
    thresholds: pd.DataFrame

    def _summary(self) -> str:
        counts = f"{self.hits} hits of {self.targets}, {self.false_alarms} false alarms of {self.blanks}"
        return with_notes(
            f"{self.name}: {counts}, {counted(self.n_remaining, 'trial')} to go", len(self.notes)
        )

    def _main_table(self) -> pd.DataFrame:
        return self.trials


def session_summary(session: Session, notes: list[str]) -> RsvpSummary:
    """Count a session's hits and false alarms."""
    history = session.history()
    trials = trial_table(session, history.trials)
    answered = trials[~trials["practice"] & ~trials["interrupted"] & (trials["timing"] != FOCUS_LOST)]
    present, absent = (answered.loc[answered["target_present"] == kind, "response"] for kind in (True, False))
    counts = int(present.sum()), len(present), int(absent.sum()), len(absent)
    detection = signal_detection(*counts)
    n_remaining = len(session.plan["trials"]) - history.n_begun
    events_path = session.bids_path("events.tsv")
    return RsvpSummary(
        session.name,
        events_path,
        from_study(trials, session.root),
        n_remaining,
        *counts,
        detection and detection[0],
        [*_notes(session, history.sittings, trials), *notes],
        threshold_table(usable_trials(trials)),
    )


def usable_trials(trials: pd.DataFrame) -> pd.DataFrame:
    """Return those that count, among trials in the form of `read_rsvp_trials`."""
    return usable(trials.assign(exclusion=trial_faults(trials)))


def _notes(session: Session, sitting_entries: list[Entry], trials: pd.DataFrame) -> list[str]:
    """Say where the session was not quite what the study asks for."""
    settings = session.plan["settings"]["rsvp"]
    rigs = [entry["rig"] for entry in sitting_entries if "rig" in entry]
    notes = [finding["text"] for rig in rigs[-1:] for finding in rig["findings"] if finding["level"] != "ok"]
    if settings["practice_trials"] and not session.plan["trials"][0]["practice"]:
        notes.append("There was no practice, since no SET_practice.csv lies beside the set.")
    if repeats := int((trials["exposure"][trials["target_present"] & ~trials["practice"]] > 0).sum()):
        notes.append(f"{repeats} targets were not new to this person; the column 'exposure' says which.")
    return notes
