"""The trials that a study's RSVP sessions hold."""

import hashlib
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import pandas as pd

from ...core.files import PathLike, checksum
from ...core.labels import own_names
from ...core.workers import parallel_map
from ..inclusion import Account
from ..record_formats import Entry
from ..sessions import Session
from ..study_frames import from_study
from ..survey import Survey, survey_study
from .exposure import recorded_exposures

# Each column of a trial: its type, and its description in the BIDS sidecar.
TRIAL_COLUMNS = {
    "trial": ("int64", "Place in the session, from 1, counting practice."),
    "sequence": ("str", "The sequence's name in its set."),
    "source_sequence": ("str", "The sequence of which this one is an ordering."),
    "condition": ("str", "The ordering's condition."),
    "target_present": ("bool", "1 if the stream held a target."),
    "target_position": ("Int64", "The target's place in the stream, from 1."),
    "response": ("boolean", "1 for yes, 0 for no."),
    "correct": ("boolean", "1 if the response matches target_present."),
    "exposure": ("Int64", "How often this person had been shown the target (without one, the sequence)."),
    "practice": ("bool", "1 for a practice trial."),
    "interrupted": ("bool", "1 if the session stopped before the answer. The trial was not shown again."),
    "late_frames": ("Int64", "Refreshes missed, from fixation to the end of the stream."),
    "timing": ("str", "ok; late; late_near_target (the target or a neighbour stayed too long); too_fast."),
    "pilot": ("bool", "1 if the session was run without passing the rig check."),
    "simulated": ("bool", "1 if no person gave this response."),
}
_TIMES = dict.fromkeys(("onset_s", "duration_ms", "response_ms"), "float64")
TRIAL_TYPES = {"subject": "str", "session": "str"} | {name: kind for name, (kind, _) in TRIAL_COLUMNS.items()}
TRIAL_TYPES |= _TIMES | {"rate_hz": "float64", "fingerprint": "str", "item": "str", "timing_ok": "bool"}
_BIDS_COLUMNS = ("onset", "duration", "response_time", "stim_file", "hed", "channel")


class PictureSequence(Protocol):
    """What the records need to know of a sequence."""

    @property
    def name(self) -> str: ...
    @property
    def pictures(self) -> Sequence[Path]: ...
    @property
    def target_position(self) -> int | None: ...


def picture_checksums(sequences: Iterable[PictureSequence]) -> dict[Path, str]:
    """Return the SHA-256 of each picture, reading it once however many sequences use it."""
    paths = list(dict.fromkeys(path for sequence in sequences for path in sequence.pictures))
    return dict(zip(paths, parallel_map(checksum, paths), strict=True))


def fingerprint(sequence: PictureSequence, checksums: Mapping[Path, str]) -> str:
    """Return a checksum of what a sequence shows: its pictures, their order, and which is the target."""
    content = "".join(checksums[path] for path in sequence.pictures) + str(sequence.target_position)
    return hashlib.sha256(content.encode()).hexdigest()[:16]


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
        `response_ms` (from the first picture), `rate_hz`, `timing_ok`, and checksums of the sequence (`fingerprint`)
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
    name = session.name
    table = pd.DataFrame(shown, columns=list(TRIAL_TYPES)).assign(
        subject=name.subject, session=name.session, pilot=name.pilot, simulated=name.simulated
    )
    table["rate_hz"] = session.plan["settings"]["rsvp"]["rate_hz"]
    table["target_present"] = table["target_position"].notna()
    table["correct"] = table["response"].astype("boolean") == table["target_present"]
    table["timing_ok"] = table["timing"].isin(["ok", "late"])
    names = own_column_names(session)
    own = pd.DataFrame([trial.get("columns", {}) for trial in shown], columns=list(names), dtype="str")
    return pd.concat([table.astype(TRIAL_TYPES), own.rename(columns=names)], axis=1)


def takes_early_answers(plan: Mapping[str, Any]) -> bool:
    """Tell whether keys pressed before the question count in a session. They did in all sessions of 0.1.0."""
    return plan["settings"]["rsvp"].get("early_answers", True)


def own_column_names(session: Session) -> dict[str, str]:
    """Return the headings of the sets' own columns, each with its name among the columns of a trial."""
    return trial_column_names(session.plan.get("columns", ()))


def trial_column_names(headings: Iterable[str]) -> dict[str, str]:
    """Return the names under which a set's own columns stand beside ours."""
    return own_names(headings, [*TRIAL_TYPES, *_BIDS_COLUMNS], "set")
