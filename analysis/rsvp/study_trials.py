"""A study's RSVP trials: all that it holds, or those that a user kept in a data frame."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

import pandas as pd

from ...core.errors import InputError
from ...core.tables import DATA_FRAME, read_table, with_index_as_columns
from ...study.inclusion import Account, LeftOut
from ...study.record_formats import Entry
from ...study.rsvp.records import joined_trials, own_column_names, survey_rsvp
from ...study.rsvp.trial_columns import COMMON_TYPES, TRIAL_TYPES
from ...study.sessions import Session
from ...study.study_frames import NOT_IN_THE_FRAME
from ...study.survey import Survey
from .exported_trials import repeated_trials_error

_TRIAL_KEYS = ("subject", "session", "pilot", "simulated", "trial", "sequence")


@dataclass(frozen=True)
class StudyTrials:
    """Trials in the form of `read_rsvp_trials`, with the session and record of each in `entries`.

    Attributes
    ----------
    own_columns
        Which columns of `trials` came from the sets.
    edited_columns
        Which of its columns are the user's own, and come from a data frame. They overrule the sets'.
    """

    source: Path
    survey: Survey
    trials: pd.DataFrame
    entries: list[tuple[Session, Entry]]
    left_out: list[LeftOut]
    own_columns: list[str]
    edited_columns: list[str] = field(default_factory=list)

    def as_in(self, frame: pd.DataFrame) -> "StudyTrials | None":
        """Return the trials that a data frame holds, with its values. None if its rows are not these trials."""
        frame = with_index_as_columns(frame)
        rows = _recorded_rows(frame, self.trials)
        if rows is None:
            return None
        frame = frame.rename(columns=str).set_axis(pd.Index(rows, dtype=int)).sort_index()
        trials = self.trials.loc[frame.index]
        trials = trials.assign(**_edited(frame, trials))
        if (trials["target_present"] != self.trials["target_present"][frame.index]).any():
            raise InputError(
                f"{DATA_FRAME}: target_present is not what the study showed. Leave it as it was read."
            )
        entries = []
        for row, labels in zip(
            frame.index, trials[["condition", "source_sequence"]].to_dict("records"), strict=True
        ):
            session, entry = self.entries[row]
            entries.append((session, entry | cast(Entry, labels)))
        ours = TRIAL_TYPES.keys() & set(self.trials)
        dropped = self.trials["subject"].drop(frame.index)
        account = Account.of("trial", dropped, pd.Series(NOT_IN_THE_FRAME, dropped.index), self.left_out)
        return replace(
            self,
            source=DATA_FRAME,
            trials=trials,
            entries=entries,
            left_out=list(account.left_out),
            edited_columns=[name for name in frame.columns if name not in ours],
        )

    def check_marks_kept(self, frame: pd.DataFrame) -> None:
        """Refuse a frame that is read as a table, if it lacks a column without which it would be misread."""
        trials = self.trials
        marks = {name: bool(trials[name].any()) for name in ("simulated", "pilot", "practice", "exposure")}
        marks["timing_ok"] = not trials["timing_ok"].all()
        present = with_index_as_columns(frame).columns
        if lost := [name for name, is_needed in marks.items() if is_needed and name not in present]:
            raise InputError(
                f"{DATA_FRAME}: its rows cannot be matched to the trials of its study, so it needs these "
                f"columns of `read_rsvp_trials` too: {', '.join(lost)}."
            )


def _recorded_rows(frame: pd.DataFrame, recorded: pd.DataFrame) -> list[int] | None:
    """Return which recorded trial each row of a frame is, or None if some row is none of them."""
    keys = [name for name in _TRIAL_KEYS if name in frame.columns]
    if not {"subject", "sequence"} <= set(keys):
        return None
    rows_of = defaultdict(list)
    for row, key in enumerate(recorded[keys].itertuples(index=False, name=None)):
        rows_of[key].append(row)
    matches = [rows_of[key] for key in frame[keys].itertuples(index=False, name=None)]
    if not all(matches):
        return None
    if any(len(rows) > 1 for rows in matches):
        absent = ", ".join(name for name in _TRIAL_KEYS if name not in keys)
        raise InputError(
            f"{DATA_FRAME}: some of its rows could be several of the study's trials. Keep {absent} too."
        )
    if len({rows[0] for rows in matches}) < len(matches):
        raise repeated_trials_error(DATA_FRAME)
    return [rows[0] for rows in matches]


def read_study_trials(study: Path) -> StudyTrials:
    """Read all the RSVP trials of a study."""
    survey = survey_rsvp(study)
    shown = [(session, history.trials) for session, history in survey.sessions if history.trials]
    entries = [(session, trial) for session, its_trials in shown for trial in its_trials]
    own_columns = list({name: None for session, _ in shown for name in own_column_names(session).values()})
    return StudyTrials(study, survey, joined_trials(shown), entries, survey.left_out, own_columns)


def _edited(frame: pd.DataFrame, recorded: pd.DataFrame) -> dict[str, pd.Series]:
    """Return the columns that the user added or changed.

    A changed column of ours is parsed as if it came from a file, so that a bad value is refused.
    """
    ours = [name for name in TRIAL_TYPES if name in recorded]
    columns = {name: frame[name] for name in frame.columns if name not in ours}
    changed = [name for name in ours if name in frame and not frame[name].equals(recorded[name])]
    table = read_table(frame[list(dict.fromkeys(["subject", *changed]))])
    for name in changed:
        kind = TRIAL_TYPES[name]
        if kind in ("bool", "boolean"):
            columns[name] = table.booleans(name, required=kind == "bool").astype(kind)
        elif kind == "str":
            columns[name] = table.text(name, required=name in COMMON_TYPES and name != "timing").astype("str")
        else:
            columns[name] = table.numbers(
                name, required=name in ("exposure", "rate_hz", "picture_ms", "blank_ms")
            )
    if "rate_hz" in changed and "picture_ms" not in changed:
        columns["picture_ms"] = 1000 / columns["rate_hz"] - columns.get("blank_ms", recorded["blank_ms"])
    return columns
