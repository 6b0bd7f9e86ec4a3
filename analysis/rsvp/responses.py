"""Responses from other software: a plain table, PsychoPy Builder's output, or a folder of either."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from ...study.errors import InputError
from ...study.files import PathLike, checksum
from ...study.tables import MISSING, Table, column_key, read_table

# What each column may be called without being named by the user; the first name is ours.
_NAMES = {
    "subject": ("subject", "participant", "participant_id", "subject_id", "subject_nr", "observer"),
    "sequence": ("sequence",),
    "response": ("response",),
    "correct": ("correct",),
    "target_present": ("target_present",),
    "target_position": ("target_position",),
    "rt": ("rt_ms", "response_time_ms", "rt_s", "rt", "response_time", "reaction_time"),
    "session": ("session",),
    "condition": ("condition",),
    "source": ("source_sequence",),
    "earlier_views": ("earlier_views",),
    "hit_rate": ("hit_rate",),
    "timing_ok": ("timing_ok",),
    "simulated": ("simulated",),
}
_OBSERVER_COLUMN = re.compile(r"obs(erver)?_?\d+")
_LONGEST_RT_S = 20  # a median above this is in milliseconds: nobody answers in 20 ms, or takes 20 s
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")


@dataclass(frozen=True)
class ResponseFormat:
    """How a table differs from ours.

    Attributes
    ----------
    columns
        The table's name for each of our columns, such as ``{"response": "key_resp.keys"}``.
    yes, no
        The values that mean yes and no, such as key names. With one of them only, every other
        value means the opposite.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    yes: Sequence[str] = ()
    no: Sequence[str] = ()

    def __post_init__(self) -> None:
        for role in self.columns.keys() - _NAMES.keys():
            raise InputError(f"'{role}' is not a column that can be named. Use: {', '.join(_NAMES)}.")
        for word in {word.lower() for word in self.yes} & {word.lower() for word in self.no}:
            raise InputError(f"'{word}' is given as both yes and no. Choose one.")


class _NoResponsesError(InputError):
    """A table lacks the columns of responses. In a folder, it is some other table."""


def read_responses(path: PathLike, layout: ResponseFormat | None = None) -> tuple[pd.DataFrame, list[str]]:
    """Read a table of responses, or every such table in a folder.

    Returns
    -------
    trials
        A row for each trial, in the order of the files, with `subject`, `sequence` and `response`, the
        optional columns that the files have, and `place`, which names the row for messages.
    notes
        What was passed over.
    """
    path, layout = Path(path), layout or ResponseFormat()
    if not path.is_dir():
        return _read_file(path, layout, subject=None), []
    parts, notes, misfits, seen = [], [], [], {}
    for file in sorted(path.iterdir()):
        if file.suffix.lower() not in _TABLE_SUFFIXES or file.name.startswith((".", "~$")):
            continue
        if (first := seen.setdefault(checksum(file), file)) != file:
            notes.append(f"Left out {file.name}: it is a copy of {first.name}.")
            continue
        try:
            parts.append(_read_file(file, layout, subject=file.stem))
        except _NoResponsesError as error:
            misfits.append(error)
    if not parts:
        raise (
            misfits[0]
            if misfits
            else InputError(f"{path}: neither a study nor a folder of tables. Check the path.")
        )
    return pd.concat(parts, ignore_index=True), notes + [f"Left out {error}" for error in misfits]


def _read_file(path: Path, layout: ResponseFormat, subject: str | None) -> pd.DataFrame:
    table = _open(path, layout)
    names = {role: name for role in _NAMES if (name := _find(table, role, layout))}
    observers = list(filter(_OBSERVER_COLUMN.fullmatch, table.cells.columns))
    if observers and "subject" not in names:
        return _read_wide(table, names, observers)
    table = _trial_rows(table, names)
    names = _with_builder_keys(table, names)
    if not {"response", "correct"} & names.keys():
        raise _absent(table, "response")
    if "subject" not in names and subject is None:
        raise _absent(table, "subject")
    trials = pd.DataFrame(
        {
            "subject": table.text(names["subject"], required=True).str.normalize("NFC")
            if "subject" in names
            else subject,
            "sequence": table.text(names["sequence"], required=True),
            **_optional_columns(table, names, layout),
            "place": [f"{path}, row {row}" for row in table.cells.index],
        }
    )
    role = "response" if "response" in names else "correct"
    trials[role] = _yes_or_no(table, names[role], layout if role == "response" else ResponseFormat())
    return trials.reset_index(drop=True)


def _open(path: Path, layout: ResponseFormat) -> Table:
    try:
        return read_table(path, [layout.columns.get("sequence", "sequence")])
    except InputError as error:
        if not re.search(r": (no column|the file is empty)", str(error)):
            raise
        cure = "Name yours with --column sequence=NAME."
        raise _NoResponsesError(str(error).replace("Add or rename columns.", cure)) from None


def _find(table: Table, role: str, layout: ResponseFormat) -> str | None:
    if role in layout.columns:
        if layout.columns[role] not in table:
            raise _absent(table, role, layout.columns[role])
        return layout.columns[role]
    return next((name for name in _NAMES[role] if name in table), None)


def _absent(table: Table, role: str, name: str | None = None) -> InputError:
    headings = [heading for heading in table.headings.values() if not re.search(r"\.(st|this)", heading)]
    return _NoResponsesError(
        f"{table.path}: no column '{name or role}'. Name yours with --column {role}=NAME. "
        f"It has: {', '.join(heading[:40] for heading in headings[:40])}."
    )


def _trial_rows(table: Table, names: Mapping[str, str]) -> Table:
    """Drop the rows that Builder writes for instructions and breaks, and unwrap its one-item lists."""
    cells = table.cells
    if any(str(key).endswith(".thisn") for key in cells):
        cells = cells[table.text(names["sequence"]) != ""]
    if cells.empty:
        raise _NoResponsesError(f"{table.path}: there are no trials below the header. Check the path.")
    answers = {column_key(names[role]) for role in ("response", "rt") if role in names}
    unwrapped = {
        str(key): cells[key].str.replace(r"^\[u?'?([^,']*)'?\]$", r"\1", regex=True)
        for key in cells
        if key in answers or str(key).endswith((".keys", ".rt"))
    }
    return replace(table, cells=cells.assign(**unwrapped))


def _with_builder_keys(table: Table, names: dict[str, str]) -> dict[str, str]:
    """Take the response from Builder's keyboard, if only one was used in trials, and its time with it."""
    keyboards = [
        key for key in map(str, table.cells) if key.endswith(".keys") and (table.text(key) != "").any()
    ]
    if len(keyboards) == 1 and not {"response", "correct"} & names.keys():
        names = names | {"response": keyboards[0]}
    timer = names.get("response", "").rpartition(".")[0] + ".rt"
    return {"rt": timer} | names if timer in table else names


def _optional_columns(table: Table, names: Mapping[str, str], layout: ResponseFormat) -> dict[str, pd.Series]:
    columns: dict[str, pd.Series] = {
        role: table.text(names[role]).str.normalize("NFC").replace("", None)
        for role in ("session", "condition", "source")
        if role in names
    }
    columns |= {role: table.booleans(names[role]) for role in ("timing_ok", "simulated") if role in names}
    columns |= {
        role: table.numbers(names[role]) for role in ("target_position", "earlier_views") if role in names
    }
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
    return columns


def _target_present(table: Table, column: str, layout: ResponseFormat) -> pd.Series:
    """Read yes/no, or else the key of the correct answer."""
    try:
        return table.booleans(column)
    except InputError:
        return _yes_or_no(table, column, layout)


def _yes_or_no(table: Table, column: str, layout: ResponseFormat) -> pd.Series:
    if not layout.yes and not layout.no:
        try:
            return table.booleans(column)
        except InputError as error:
            raise InputError(f"{error} Say which values mean what with --yes and --no.") from None
    words = table.text(column).str.lower()
    yes, no = (words.isin([word.lower() for word in given]) for given in (layout.yes, layout.no))
    missing = words.isin(MISSING) & ~yes & ~no
    if layout.yes and layout.no:
        table.require(yes | no | missing, column, " or ".join([*layout.yes, *layout.no]))
    elif not (yes | no).any() and not missing.all():
        given = " or ".join([*layout.yes, *layout.no])
        raise InputError(f"{table.path}: {column} is never {given}. Check it, or give both --yes and --no.")
    return (yes if layout.yes else ~no).astype("boolean").mask(missing)


def _read_wide(table: Table, names: Mapping[str, str], observers: list[str]) -> pd.DataFrame:
    """Read the layout of the paper's own data: a row for each target, a column of hits for each observer."""
    sequence = table.text(names["sequence"], required=True)
    if sequence.duplicated().any() and "target_position" in names:  # numbered afresh at each position
        sequence = table.text(names["target_position"]) + "_" + sequence
    table.require(~sequence.duplicated(), names["sequence"], "a name that no other row has")
    shared = {
        "sequence": sequence,
        "target_present": pd.Series(True, sequence.index, dtype="boolean"),
        **_optional_columns(table, names, ResponseFormat()),
        "place": [f"{table.path}, row {row}" for row in table.cells.index],
    }
    parts = [
        pd.DataFrame({"subject": table.headings[observer], "response": table.booleans(observer), **shared})
        for observer in observers
    ]
    return pd.concat(parts, ignore_index=True)
