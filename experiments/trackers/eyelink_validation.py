"""The validation errors that an EyeLink wrote into its EDF file. The link does not give them for each eye."""

import re

from ...study.mtv.records import record_validation
from ...study.record_formats import Entry
from ...study.sessions import Session

# An EDF file holds its messages as plain text, in order, so they can be read even from one that a crash cut short.
_MESSAGE = re.compile(
    rb"TRIALID (?P<trial>[0-9]+)"
    rb"|!CAL (?:CALIBRATION|VALIDATION) \w+ +\w+ +(?P<eye>LEFT|RIGHT) +[A-Z]+(?: +ERROR +(?P<deg>[0-9]+\.[0-9]+) avg)?"
)


def validation_errors_deg(edf: bytes) -> dict[int, dict[str, float]]:
    """Return, for each trial, the mean error of each eye's latest validation. A new calibration voids it."""
    by_trial: dict[int, dict[str, float]] = {}
    errors_deg: dict[str, float] = {}
    for message in _MESSAGE.finditer(edf):
        if message["trial"]:
            by_trial[int(message["trial"])] = dict(errors_deg)
        elif message["deg"]:
            errors_deg[message["eye"].decode().lower()] = float(message["deg"])
        else:
            errors_deg.pop(message["eye"].decode().lower(), None)
    return by_trial


def record_validations(session: Session, sitting: Entry, edf: bytes) -> None:
    """Add the validation errors in a sitting's EDF file to the record of each of its clips."""
    by_trial = validation_errors_deg(edf)
    for trial in session.shown():
        is_of_sitting = trial.get("sitting_id", "") == sitting.get("sitting_id")  # format 1 has no ids
        if is_of_sitting and by_trial.get(trial["trial"]):
            record_validation(session, trial, by_trial[trial["trial"]])
