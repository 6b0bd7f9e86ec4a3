"""The trials that a study's RSVP sessions hold."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...core.files import PathLike
from ...core.labels import own_names
from ..inclusion import Account
from ..record_formats import Entry
from ..sessions import Session
from ..study_frames import from_study
from ..survey import Survey, survey_study
from .exposure import recorded_exposures
from .trial_columns import ANALYSED_VERDICTS, COMMON_TYPES, TRIAL_TYPES, design_columns, question_kinds

_BIDS_COLUMNS = ("onset", "duration", "response_time", "stim_file", "hed", "channel")


def read_rsvp_trials(study: PathLike) -> pd.DataFrame:
    """Read every RSVP trial that was begun in a study. A warning names any that cannot be read.

    Parameters
    ----------
    study
        The study, or its folder.

    Returns
    -------
    DataFrame
        A row for each trial. Besides the columns of the BIDS events file there are `subject`, `session`,
        `response_ms` (from the first picture), `rate_hz`, `picture_ms`, `blank_ms`, the kind of `question`,
        `timing_ok`, and checksums of the sequence (`fingerprint`)
        and of its target (`item`). `report_rsvp` and `train_rsvp_predictor` take it, also filtered or edited. An
        analysis of your own keeps the rows with `timing_ok` and none of `practice`, `interrupted`, `pilot` and
        `simulated`.

    Examples
    --------
    >>> from surpriselab import study
    >>> trials = study.read_rsvp_trials("study")
    >>> trials.query("subject != 'sim07'")["subject"].nunique()
    11
    """
    survey = survey_rsvp(study)
    for line in Account("trial", 0, survey.left_out).lines():
        warnings.warn(line, stacklevel=2)
    trials = joined_trials([(session, history.trials) for session, history in survey.sessions])
    return from_study(trials, study)


def survey_rsvp(study: PathLike) -> Survey:
    """Survey a study's RSVP records. Refuse a study in which no trial can be read."""
    survey = survey_study(study, "rsvp")
    if not any(history.trials for _, history in survey.sessions):
        cure = "Record some with `rsvp run` or `rsvp simulate`."
        raise Account("trial", 0, survey.left_out).refusal(study, cure)
    return survey


def joined_trials(sessions: Sequence[tuple[Session, list[Entry]]]) -> pd.DataFrame:
    """Return the trials of several sessions, in their order, in the form of `read_rsvp_trials`."""
    trials = pd.concat([trial_table(*pair) for pair in sessions], ignore_index=True)
    sittings = [
        trial["sitting"].get("at", each.plan["created"]) for each, shown in sessions for trial in shown
    ]
    return trials.assign(exposure=recorded_exposures(trials.assign(sitting=sittings)))


def trial_table(session: Session, shown: list[Entry]) -> pd.DataFrame:
    """Return trials of one session in the form of `read_rsvp_trials`."""
    name, plan = session.name, session.plan
    types = COMMON_TYPES | {column: TRIAL_TYPES[column] for column in design_columns(plan)}
    table = pd.DataFrame(shown, columns=list(types)).assign(
        subject=name.subject, session=name.session, pilot=name.pilot, simulated=name.simulated
    )
    timings = [trial_timing(plan, trial) for trial in shown]
    table[["picture_ms", "blank_ms"]] = np.reshape(timings, (-1, 2))
    table["rate_hz"] = [round(1000 / sum(timing), 6) for timing in timings]
    table["question"] = question_kinds(plan)[0]
    table["target_present"] = table["target_position"].notna()
    table["correct"] = table["response"].astype("boolean") == table["target_present"]
    table["timing_ok"] = table["timing"].isin(ANALYSED_VERDICTS)
    if "second_target_present" in types:
        table["second_target_present"] = table["second_target_position"].notna()
    if "hold" in types:
        table["hold"] = pd.Series(plan["hold"]["hit_rate"], table.index).mask(table["practice"].astype(bool))
    names = own_column_names(session)
    own = pd.DataFrame([trial.get("columns", {}) for trial in shown], columns=list(names), dtype="str")
    return pd.concat([table.astype(types), own.rename(columns=names)], axis=1)


def trial_timing(plan: Mapping[str, Any], trial: Entry) -> tuple[float, float]:
    """Return how long a trial's pictures and blanks last, in ms. The session's rate serves if its set gave none."""
    return trial.get("picture_ms") or 1000 / plan["settings"]["rsvp"]["rate_hz"], trial.get("blank_ms", 0.0)


def takes_early_answers(plan: Mapping[str, Any]) -> bool:
    """Tell whether keys pressed before the question count in a session. They did in all sessions of 0.1.0."""
    return plan["settings"]["rsvp"].get("early_answers", True)


def own_column_names(session: Session) -> dict[str, str]:
    """Return the headings of the sets' own columns, each with its name among the columns of a trial."""
    return trial_column_names(session.plan.get("columns", ()))


def trial_column_names(headings: Iterable[str]) -> dict[str, str]:
    """Return the names under which a set's own columns stand beside ours."""
    return own_names(headings, [*TRIAL_TYPES, *_BIDS_COLUMNS], "set")
