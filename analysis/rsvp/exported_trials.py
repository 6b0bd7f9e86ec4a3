"""A table that came from `read_rsvp_trials`, but is read without its study. Its own columns say what was shown."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from ...core.arguments import argument
from ...core.errors import InputError
from ...stimuli.rsvp.sequences import RsvpSequence
from ...study.rsvp.fingerprints import fingerprint, picture_checksums

_OUR_COLUMNS = {"fingerprint", "item"}


def is_exported(own_columns: pd.DataFrame) -> bool:
    """Tell whether a table of responses came from `read_rsvp_trials`, given the columns that were not read."""
    return set(own_columns.columns) >= _OUR_COLUMNS


def repeated_trials_error(source: Path) -> InputError:
    """Return the error for a table that holds one trial of one session twice."""
    return InputError(
        f"{source}: has the same subject, session and trial twice. If it joins two studies, give their people "
        "different IDs. Otherwise drop the repeated rows."
    )


def check_trials_are_distinct(source: Path, trials: pd.DataFrame, own_columns: pd.DataFrame) -> None:
    """Refuse a table in which two people share an ID, or a trial would count twice."""
    if "trial" in own_columns and "session" in trials:
        keys = trials.filter(["subject", "session", "pilot", "simulated"]).join(own_columns["trial"])
        if keys.dropna(subset="trial").duplicated().any():
            raise repeated_trials_error(source)


def check_sequences_were_shown(
    source: Path, trials: pd.DataFrame, own_columns: pd.DataFrame, sequences: Mapping[str, RsvpSequence]
) -> None:
    """Refuse sets that have the names of the sequences that were shown, but other pictures or orders."""
    checksums = picture_checksums(sequences.values())
    expected = trials["sequence"].map({name: fingerprint(one, checksums) for name, one in sequences.items()})
    recorded = own_columns["fingerprint"]
    # A spreadsheet may have turned a fingerprint into a number, which then tells nothing.
    differs = expected.notna() & recorded.str.fullmatch("[0-9a-f]{16}") & (expected != recorded)
    if differs.any():
        raise InputError(
            f"{source}: sequence {trials['sequence'][differs].iloc[0]!r} was shown with other pictures, or in another "
            f"order, than its set has. Give the set that was shown with {argument('sets')}."
        )
