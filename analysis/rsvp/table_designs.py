"""What a table of responses, or else its sets, says of each trial's design: timing, ratings and second targets."""

from collections.abc import Callable, Mapping, Sequence

import pandas as pd

from ...core.errors import InputError
from ...core.labels import listed
from ...core.tables import MISSING, Table
from ...stimuli.rsvp.sets import RsvpSet
from ...stimuli.rsvp.timing import DURATION_RANGE_MS
from ...study.rsvp.trial_columns import DESIGN_TRIAL_COLUMNS, QUESTION_KINDS
from .table_sequences import sequences_by_name

DESIGN_ROLES = (*DESIGN_TRIAL_COLUMNS, "question")

_FROM_SETS = (
    "target_position",
    "picture_ms",
    "blank_ms",
    "lag",
    "second_target_position",
    "target_category",
    "second_target_category",
)


def means_ours(table: Table, column: str, *, has_second_response: bool) -> bool:
    """Tell whether a column with one of the `DESIGN_ROLES` as its name holds that, and not something of a lab's own."""
    if column == "lag":
        return has_second_response
    if column == "hold":
        return "ladder_step" in table
    words = table.text(column).str.lower()
    if column == "question":
        return bool(words.isin(QUESTION_KINDS).all())
    return (
        not column.endswith("confidence")
        or words.str.fullmatch("[0-9.,]+")[~words.isin(MISSING)].mean() > 0.5
    )


def read_design(
    table: Table, names: Mapping[str, str], yes_or_no: Callable[[str], pd.Series]
) -> dict[str, pd.Series]:
    """Read the columns that `names` gives for any of the `DESIGN_ROLES`. `yes_or_no` reads a column of answers."""
    columns = {}
    for role in filter(names.__contains__, DESIGN_ROLES):
        name, kind = names[role], DESIGN_TRIAL_COLUMNS.get(role, ("str",))[0]
        if role == "second_response":
            columns[role] = yes_or_no(name)
        elif kind == "boolean":
            columns[role] = table.booleans(name)
        elif kind == "str":
            words = table.text(name).str.normalize("NFC")
            columns[role] = words.mask(words.str.lower().isin(MISSING))
        else:
            columns[role] = table.numbers(name)
    for role in filter(columns.__contains__, ("picture_ms", "blank_ms")):
        is_unset = columns[role].isna() | ((columns[role] == 0) & (role == "blank_ms"))
        expected = "milliseconds from {} to {:,}".format(*DURATION_RANGE_MS)
        table.require(is_unset | columns[role].between(*DURATION_RANGE_MS), names[role], expected)
    if "second_target_position" in columns:
        columns.setdefault("second_target_present", (columns["second_target_position"] > 0).astype("boolean"))
    return columns


def with_sets_design(trials: pd.DataFrame, sets: Sequence[RsvpSet]) -> pd.DataFrame:
    """Fill in from the sets what the table does not say."""
    known = {name: sequence for name, (sequence, _) in sequences_by_name(sets).items()}
    for column in _FROM_SETS:
        values = {name: value for name, sequence in known.items() if (value := getattr(sequence, column))}
        if values:
            from_sets = trials["sequence"].map(values)
            trials = trials.assign(
                **{column: trials[column].fillna(from_sets) if column in trials else from_sets}
            )
    if "second_response" not in trials:
        return trials
    given = trials.reindex(
        columns=["target_position", "second_target_position", "lag", "second_target_present"]
    )
    lag = given["lag"].fillna(given["second_target_position"] - given["target_position"])
    # A decoy has a lag too, so a lag shows a second target only in a table that gives nothing else.
    is_present = given["second_target_position"] > 0 if "second_target_position" in trials else lag > 0
    present = given["second_target_present"].astype("boolean").fillna(is_present)
    return trials.assign(lag=lag.where(lag > 0), second_target_present=present)


def check_all_timed(trials: pd.DataFrame, source: object) -> None:
    """Refuse trials without a duration among others that have one. They would be counted under a guessed rate."""
    given = trials.reindex(columns=["sequence", "picture_ms", "rate_hz"])
    untimed = given["sequence"][given["picture_ms"].isna() & given["rate_hz"].isna()]
    if len(untimed) and given["picture_ms"].notna().any():
        raise InputError(
            f"{source}: picture_ms is given for other trials, but not for those of {listed(untimed)}. "
            "Fill it in, in the table or in the set."
        )


def with_timing(trials: pd.DataFrame, assumed_hz: float) -> pd.DataFrame:
    """Give every trial its `picture_ms`, `blank_ms` and `rate_hz`, from whichever of them it has."""
    given = trials.reindex(columns=["picture_ms", "blank_ms", "rate_hz"]).astype(float)
    blank_ms, soa_ms = given["blank_ms"].fillna(0), 1000 / given["rate_hz"]
    picture_ms = (
        given["picture_ms"].fillna((soa_ms - blank_ms).where(soa_ms > blank_ms)).fillna(1000 / assumed_hz)
    )
    return trials.assign(
        picture_ms=picture_ms, blank_ms=blank_ms, rate_hz=(1000 / (picture_ms + blank_ms)).round(6)
    )
