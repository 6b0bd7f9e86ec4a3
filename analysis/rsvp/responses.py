"""Responses from other software: a plain table, or what PsychoPy Builder, jsPsych or OpenSesame wrote."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from ...core.arguments import as_tuple, wording
from ...core.errors import InputError
from ...core.files import readable
from ...core.tables import BOOLEANS, MISSING, Table, TableSource, column_key, read_table
from ...study.inclusion import LeftOut
from .builder_data import export_trial_rows, is_from_export, timing_verdicts
from .table_designs import DESIGN_ROLES, means_ours, read_design
from .trial_rows import (
    answer_keyboards,
    has_value,
    is_from_software,
    with_columns_joined,
    with_plain_cells,
    without_other_screens,
)

Columns = dict[str, list[str]]  # the table's columns for each of our roles

# For each role that a column can have, the names that we recognise without being told. The first is our own.
_NAMES = {
    "subject": ("subject", "participant", "participant_id", "subject_id", "subject_nr", "observer"),
    "sequence": ("sequence",),
    "response": ("response",),
    "correct": ("correct",),
    "target_present": ("target_present",),
    "target_position": ("target_position",),
    "rt": ("rt_ms", "response_time_ms", "response_ms", "rt_s", "rt", "response_time", "reaction_time"),
    "session": ("session",),
    "condition": ("condition",),
    "source": ("source_sequence",),
    "earlier_views": ("earlier_views",),
    "hit_rate": ("hit_rate",),
    "timing_ok": ("timing_ok",),
    "simulated": ("simulated",),
    "pilot": ("pilot",),
    "practice": ("practice",),
    "rate_hz": ("rate_hz",),
} | {role: (role,) for role in DESIGN_ROLES}
_MOST_ROWS, _MOST_CELLS = 1_000_000, 15_000_000  # with these, a report fits in 4 GB
_MARKS = ("pilot", "practice")
_PRACTICE_KEYBOARD = re.compile("prac", re.IGNORECASE)
_OBSERVER_COLUMN = re.compile(r"obs(erver)?_?\d+")
_LONGEST_RT_S = 20  # a median above this is in milliseconds: nobody answers in 20 ms, or takes 20 s


@dataclass(frozen=True)
class ResponseFormat:
    """How a table of responses differs from ours.

    Attributes
    ----------
    columns
        The table's name for each of our columns, such as ``{"response": "key_resp.keys"}``. Give a list
        where each block has a column of its own.
    yes, no
        The values that mean yes and no, such as key names. With one of them only, every other
        value means the opposite.
    """

    columns: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    yes: Sequence[str] = ()
    no: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name in ("yes", "no"):
            object.__setattr__(self, name, tuple(map(str, as_tuple(getattr(self, name)))))
        if unknown := sorted(self.columns.keys() - _NAMES.keys()):
            raise InputError(f"'{unknown[0]}' is not a column that can be named. Use: {', '.join(_NAMES)}.")
        if both := sorted({word.lower() for word in self.yes} & {word.lower() for word in self.no}):
            raise InputError(f"'{both[0]}' is given as both yes and no. Choose one.")

    def names(self, role: str) -> list[str]:
        """Return the columns that were named for one of ours."""
        return list(as_tuple(self.columns.get(role, ())))


class NoResponsesError(InputError):
    """A table lacks the columns of responses. When a folder is read, such a table is skipped."""


@dataclass(frozen=True)
class Responses:
    """The trials of one or more tables.

    Attributes
    ----------
    trials
        A row for each trial, in the order of the files, with `subject`, `sequence` and `response`, the
        optional columns that the files have, and `place`, which names the row for messages.
    own_columns
        The other columns of those rows, as text.
    left_out
        The files and rows that gave no trial.
    from_export
        Whether all of them are from an exported Builder experiment, whose response times count as a study's do.
    """

    trials: pd.DataFrame
    own_columns: pd.DataFrame
    left_out: list[LeftOut] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    from_export: bool = False


def read_response_table(source: TableSource, layout: ResponseFormat, subject: str | None) -> Responses:
    """Read one table. `subject` is whose it is if it has no column to say so."""
    whole = _open(source, layout)
    path = whole.path
    if from_export := is_from_export(whole):
        whole = export_trial_rows(whole)
        if not len(whole):
            raise NoResponsesError(f"{path}: this run showed no trial.")
    columns = {role: names for role in _NAMES if (names := _find(whole, role, layout))}
    observers = list(filter(_OBSERVER_COLUMN.fullmatch, whole.cells.columns))
    if observers and "subject" not in columns:
        return _read_wide(whole, {role: names[0] for role, names in columns.items()}, observers)
    table, columns = (whole, columns) if from_export else _trial_rows(whole, columns, layout)
    names = {role: each[0] for role, each in columns.items()}
    if "subject" not in names and subject is None:
        raise _absent(table, "subject")
    trials = pd.DataFrame(
        {
            "subject": table.text(names["subject"], required=True) if "subject" in names else subject,
            "sequence": table.text(names["sequence"], required=True),
            **_optional_columns(table, names, layout),
            "place": [readable(f"{path}, row {row}") for row in table.cells.index],
        }
    )
    role = "response" if "response" in names else "correct"
    trials[role] = _yes_or_no(table, names[role], layout if role == "response" else ResponseFormat())
    if role == "response" and "correct" in names and not layout.yes and not layout.no:
        trials["marked_correct"] = table.text(names["correct"]).str.lower().map(BOOLEANS).astype("boolean")
    trials["subject"] = trials["subject"].str.normalize("NFC")
    if from_export:
        trials["timing"], trials["trial"] = timing_verdicts(table), table.numbers("trial").convert_dtypes()
        columns |= {"timing": ["timing"], "trial": ["trial"]}
    notes, keyboards = [], columns.get("response", [])
    if len(keyboards) > 1:
        notes.append(
            f"The answers are those in {' and '.join(table.headings[column_key(key)] for key in keyboards)}."
        )
        if "practice" not in trials:
            for key in filter(_PRACTICE_KEYBOARD.search, keyboards):
                trials.loc[whole.text(key)[trials.index] != "", "practice"] = True
    left_out = []
    if len(table) < len(whole):
        reason = "rows that are no trial, such as instructions or fixation, were passed over"
        left_out.append(LeftOut("", f"{readable(path.name)} ({len(whole) - len(table):,} rows)", 0, reason))
    used = {column_key(name) for each in columns.values() for name in each}
    own_columns = _own_columns(table, used).reset_index(drop=True)
    return Responses(trials.reset_index(drop=True), own_columns, left_out, notes, from_export)


def _own_columns(table: Table, used: set[str]) -> pd.DataFrame:
    return table.cells.drop(columns=list(used)).rename(columns=table.headings).astype("str")


def _open(source: TableSource, layout: ResponseFormat) -> Table:
    try:
        return read_table(
            source, layout.names("sequence") or ["sequence"], most_rows=_MOST_ROWS, most_cells=_MOST_CELLS
        )
    except InputError as error:
        if not re.search(r": (no column|the file is empty)", str(error)):
            raise
        cure = f"Name yours with {naming_a_column('sequence')}."
        raise NoResponsesError(str(error).replace("Add or rename columns.", cure)) from None


def naming_a_column(role: str) -> str:
    return wording(python=f"layout=ResponseFormat({{{role!r}: NAME}})", command_line=f"--column {role}=NAME")


def _yes_and_no() -> str:
    return wording(python="`yes` and `no` in layout=ResponseFormat(...)", command_line="--yes and --no")


def _find(table: Table, role: str, layout: ResponseFormat) -> list[str]:
    """Return the columns that the user named for a role, or else the first that has one of its usual names."""
    for name in layout.names(role):
        if name not in table:
            raise _absent(table, role, name)
    usual = [name for name in _NAMES[role] if name in table]
    if role in _MARKS:  # a lab's own column of that name may hold something else
        usual = [name for name in usual if table.text(name).str.lower().isin([*BOOLEANS, *MISSING]).all()]
    elif role in DESIGN_ROLES:
        has_second = "second_response" in table or bool(layout.names("second_response"))
        usual = [name for name in usual if means_ours(table, name, has_second_response=has_second)]
    return layout.names(role) or usual[:1]


def _absent(table: Table, role: str, name: str | None = None) -> InputError:
    headings = [heading for heading in table.headings.values() if not re.search(r"\.(st|this)", heading)]
    return NoResponsesError(
        f"{table.path}: no column '{name or role}'. Name yours with {naming_a_column(role)}. "
        f"It has: {', '.join(heading[:40] for heading in headings[:40])}."
    )


def _trial_rows(table: Table, columns: Columns, layout: ResponseFormat) -> tuple[Table, Columns]:
    """Return a row for each trial, with each role's values in the first of its columns."""
    from_software, sequence = is_from_software(table), columns["sequence"][0]
    answers = [
        name
        for role in ("sequence", "response", "correct", "rt", "second_response", "confidence")
        for name in columns.get(role, ())
    ]
    table = with_plain_cells(
        table, [*answers, *(key for key in map(str, table.cells) if key.endswith((".keys", ".rt")))]
    )
    table = with_columns_joined(table, columns["sequence"])
    if from_software:
        table = replace(table, cells=table.cells[has_value(table, sequence)])
    if not len(table):
        raise NoResponsesError(f"{table.path}: there are no trials below the header. Check the path.")
    columns = _with_builder_keys(table, columns, layout)
    if not {"response", "correct"} & columns.keys():
        raise _absent(table, "response")
    for role, names in columns.items():
        if role != "sequence":
            table = with_columns_joined(table, names)
    answer = (columns.get("response") or columns["correct"])[0]
    if from_software:
        identity = [columns[role][0] for role in ("subject", "session", "sequence") if role in columns]
        if "trial" in table:
            identity.append("trial")
        return without_other_screens(table, identity, answer), columns
    # A row with an answer but no sequence is a mistake. It is kept here, so that it is refused later.
    return replace(table, cells=table.cells[(table.text(sequence) != "") | has_value(table, answer)]), columns


def _with_builder_keys(table: Table, columns: Columns, layout: ResponseFormat) -> Columns:
    """Add the columns of Builder's keyboard components: `.keys` as responses and `.rt` as response times.

    Columns that were already found for those roles are kept.
    """
    if not {"response", "correct"} & columns.keys():
        keys = [word.lower() for word in (*layout.yes, *layout.no)] or list(BOOLEANS)
        keyboards = answer_keyboards(table, keys)
        if keyboards:
            columns = columns | {"response": keyboards}
    timers = [name.rpartition(".")[0] + ".rt" for name in columns.get("response", ())]
    timers = [timer for timer in timers if timer in table]
    return {"rt": timers} | columns if timers else columns


def _optional_columns(table: Table, names: Mapping[str, str], layout: ResponseFormat) -> dict[str, pd.Series]:
    columns: dict[str, pd.Series] = {
        role: table.text(names[role]).str.normalize("NFC").replace("", None)
        for role in ("session", "condition", "source")
        if role in names
    }
    columns |= {
        role: table.booleans(names[role]) for role in ("timing_ok", "simulated", *_MARKS) if role in names
    }
    columns |= {
        role: table.numbers(names[role]) for role in ("target_position", "earlier_views") if role in names
    }
    if "rate_hz" in names:
        columns["rate_hz"] = table.numbers(names["rate_hz"], required=True)
        table.require(columns["rate_hz"] > 0, names["rate_hz"], "pictures a second, above 0")
    if "hit_rate" in names:
        columns["hit_rate"] = table.numbers(names["hit_rate"]).where(lambda rate: rate.between(0, 1))
    if "target_present" in names:
        columns["target_present"] = _target_present(table, names["target_present"], layout)
    elif "target_position" in names:
        columns["target_present"] = (columns["target_position"] > 0).astype("boolean")
    if "rt" in names:
        rt = table.numbers(names["rt"])
        rt = rt.where(rt > 0)
        in_ms = column_key(names["rt"]).endswith("_ms") or (rt > _LONGEST_RT_S).sum() > rt.count() / 2
        columns["rt_ms"] = rt if in_ms else 1000 * rt
    return columns | read_design(table, names, lambda name: _yes_or_no(table, name, layout))


def _target_present(table: Table, column: str, layout: ResponseFormat) -> pd.Series:
    """Read whether each trial had a target, from yes/no values or else from the key of the correct answer."""
    try:
        return table.booleans(column)
    except InputError:
        return _yes_or_no(table, column, layout)


def _yes_or_no(table: Table, column: str, layout: ResponseFormat) -> pd.Series:
    if not layout.yes and not layout.no:
        try:
            return table.booleans(column)
        except InputError as error:
            raise InputError(f"{error} Say which values mean what with {_yes_and_no()}.") from None
    words = table.text(column).str.lower()
    yes, no = (words.isin([word.lower() for word in given]) for given in (layout.yes, layout.no))
    missing = words.isin(MISSING) & ~yes & ~no
    if layout.yes and layout.no:
        table.require(yes | no | missing, column, " or ".join([*layout.yes, *layout.no]))
    elif not (yes | no).any() and not missing.all():
        given = " or ".join([*layout.yes, *layout.no])
        raise InputError(f"{table.path}: {column} is never {given}. Check it, or give both {_yes_and_no()}.")
    return (yes if layout.yes else ~no).astype("boolean").mask(missing)


def _read_wide(table: Table, names: Mapping[str, str], observers: list[str]) -> Responses:
    """Read the layout of the paper's own data: a row for each target, a column of hits for each observer."""
    sequence = table.text(names["sequence"], required=True)
    if sequence.duplicated().any() and "target_position" in names:  # numbered afresh at each position
        sequence = table.text(names["target_position"]) + "_" + sequence
    table.require(~sequence.duplicated(), names["sequence"], "a name that no other row has")
    shared = {
        "sequence": sequence,
        "target_present": pd.Series(True, sequence.index, dtype="boolean"),
        **_optional_columns(table, names, ResponseFormat()),
        "place": [readable(f"{table.path}, row {row}") for row in table.cells.index],
    }
    parts = [
        pd.DataFrame({"subject": table.headings[observer], "response": table.booleans(observer), **shared})
        for observer in observers
    ]
    own_columns = _own_columns(table, {*observers, *map(column_key, names.values())})
    return Responses(
        pd.concat(parts, ignore_index=True), pd.concat([own_columns] * len(parts), ignore_index=True)
    )
