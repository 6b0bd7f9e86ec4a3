"""The tidy table of a report, `trials.csv`: a row for every trial, with all that a mixed model needs."""

from collections.abc import Mapping

import pandas as pd

from ...core.files import readable
from ...core.labels import label_key, own_names
from ...modeling.rsvp.statistics import masking_table
from ...stimuli.rsvp.sequences import RsvpSequence
from ...stimuli.rsvp.sets import MASKING_COLUMNS, SECOND_MASKING_COLUMNS
from ...study.rsvp.trial_columns import DESIGN_TRIAL_COLUMNS

# What only the pictures can tell.
SEQUENCE_COLUMNS = ("target", "second_target", *MASKING_COLUMNS, *SECOND_MASKING_COLUMNS)

_LISTED = (
    "subject",
    "session",
    "trial",
    "sequence",
    "source",
    "condition",
    "target_present",
    "target_position",
    "response",
    "rt_ms",
    "exposure",
    "hit_rate",
    "question",
    "rate_hz",
    *DESIGN_TRIAL_COLUMNS,
    "timing",
    "timing_ok",
    "practice",
    "pilot",
    "simulated",
)


def trial_listing(
    trials: pd.DataFrame, reasons: pd.Series, own_columns: pd.DataFrame
) -> tuple[pd.DataFrame, list[str]]:
    """Return the table, with why each trial is `left_out`, and the names that the user's own columns have in it."""
    listing = trials.filter(_LISTED).rename(columns={"source": "source_sequence"}).dropna(axis=1, how="all")
    listing["left_out"] = reasons
    outdated = ["hit_rate"]
    if {"analysed", "left_out"} <= set(own_columns):  # this table is being read again
        outdated += ["analysed", *SEQUENCE_COLUMNS]
    own_columns = own_columns.loc[:, [label_key(name) not in outdated for name in own_columns.columns]]
    names = own_names(own_columns.columns, [*listing.columns, "analysed", *SEQUENCE_COLUMNS], "own")
    return listing.join(own_columns.rename(columns=names)), list(names.values())


def described_sequences(sequences: Mapping[str, RsvpSequence]) -> pd.DataFrame:
    """Return, by name, those of the `SEQUENCE_COLUMNS` that these sequences have. A target is named by its file."""
    table = masking_table(list(sequences.values())).set_axis(list(sequences))
    for role in ("second_target", "target"):
        pictures = [getattr(sequence, role) for sequence in sequences.values()]
        if any(pictures):
            table.insert(0, role, [picture and readable(picture.name) for picture in pictures])
    return table


def with_sequence_columns(listing: pd.DataFrame, described: pd.DataFrame) -> pd.DataFrame:
    """Put the columns of `described_sequences` before `left_out`."""
    names = list(listing.columns)
    place = names.index("left_out")
    return listing.join(described, on="sequence")[[*names[:place], *described.columns, *names[place:]]]


def tidy_table(listing: pd.DataFrame) -> pd.DataFrame:
    """Return the table as it is written. R reads a column without any text as missing, so `analysed` says it again."""
    table = listing.copy()
    table.insert(list(table.columns).index("left_out"), "analysed", table["left_out"] == "")
    return table
