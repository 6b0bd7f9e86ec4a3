"""BIDS files without a header, and the inherited JSON sidecars that describe them."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...core.files import existing_file, read_json
from ...core.table_files import open_sheets
from ...core.table_headers import Header, column_key
from ...core.tables import LIMIT_MB
from .columns import letters
from .rows import Rows, read_rows
from .time_units import MS_PER_UNIT, unit_named

_FOLDERS_TO_ROOT = 4  # the data type, session, subject and data set


def inherited(path: Path, suffix: str) -> dict[str, Any]:
    """Merge the sidecars that apply to a file. Those in nearer folders, and with more specific names, win."""
    entities = set(path.name.split("_")[:-1])
    facts: dict[str, Any] = {}
    for folder in path.absolute().parents[:_FOLDERS_TO_ROOT]:
        for sidecar in sorted(folder.glob(f"*{suffix}.json"), key=lambda found: -len(found.name)):
            *own, ending = sidecar.stem.split("_")
            if ending == suffix and set(own) <= entities:
                facts = read_json(sidecar) | facts
        if (folder / "dataset_description.json").exists():
            break
    return {name: value for name, value in facts.items() if value is not None}


def stated_units(facts: dict[str, Any], column: str) -> str:
    """Return the letters of a column's `Units`, or nothing."""
    return letters(facts.get(column, {}).get("Units") or "")


def stated_ms_per_unit(facts: dict[str, Any], column: str) -> float | None:
    """Return the milliseconds in a column's `Units`, or None if they are not a unit of time."""
    return MS_PER_UNIT.get(unit_named(stated_units(facts, column)) or "")


def bids_header(path: Path, columns: list[str]) -> Header:
    """Return the header that a sidecar's `Columns` give a file, after checking them against its first row."""
    with open_sheets(existing_file(path, limit_mb=LIMIT_MB), LIMIT_MB) as (pieces,):
        first_line = next(pieces, "").lstrip("\r\n").partition("\n")[0]
    cells = [cell.strip() for cell in first_line.split("\t")]
    if cells[0] == columns[0]:
        raise InputError(
            f"{path}: has a header, so it is not rows without a header, as BIDS asks. Delete it."
        )
    if first_line and len(cells) != len(columns):
        raise InputError(
            f"{path}: has {len(cells)} columns, but its sidecar names {len(columns)}. Correct that."
        )
    return Header(path, columns, "\t", quoted=False)


def bids_rows(header: Header, numbers: Collection[str], text: Collection[str | None]) -> Rows:
    """Load the columns named in `numbers` and `text`, skipping any that the file does not have."""
    present = [
        [key for key in keys if key and column_key(key) in header.headings] for keys in (numbers, text)
    ]
    return read_rows(header, *present, required=["timestamp"], groups_thousands=False)
