"""`participants.tsv`, to which a lab adds its own columns, in any editor."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from ..core.edited_tables import EditedTable
from ..core.errors import InputError
from ..core.files import write_text
from ..core.labels import label_key, one_spelling
from ..core.tables import MISSING, read_table

PARTICIPANTS_FILE = "participants.tsv"
ID_COLUMN = "participant_id"


def listed_subject(cell: str, subjects: Collection[str]) -> str:
    """Return which of the study's `subjects` a cell of the table means, or else the cell's own label.

    People leave out `sub-` and change capitals, and Excel turns 01 into 1.
    """
    has_prefix = cell.lower().startswith("sub-")
    label = cell[4:].strip() if has_prefix else cell
    if label in subjects:
        return label
    fitting = [subject for subject in subjects if label_key(subject) == label_key(label)]
    if not fitting and not has_prefix and label.isdecimal():
        fitting = [subject for subject in subjects if subject.isdecimal() and int(subject) == int(label)]
    return fitting[0] if len(fitting) == 1 else label


def subjects_on_disk(root: Path) -> set[str]:
    """Return the IDs that have a folder in the study."""
    folders = [*root.glob("sub-*"), *root.glob("sourcedata/sub-*")]
    return {folder.name.removeprefix("sub-") for folder in folders if folder.is_dir()}


def rows_by_subject(table: EditedTable, subjects: Collection[str]) -> dict[str, list[int]]:
    """Return the rows of each participant that the table lists."""
    rows: dict[str, list[int]] = {}
    for index, row in table.rows.items():
        if row.get(ID_COLUMN):
            rows.setdefault(listed_subject(row[ID_COLUMN], subjects), []).append(index)
    return rows


def list_participants(root: Path, only: str | None = None) -> None:
    """Add the missing rows for all participants on disk, or `only` for one. The existing rows are not touched."""
    path = root / PARTICIPANTS_FILE
    subjects = {only} if only else subjects_on_disk(root)
    if not path.exists() or not path.read_bytes().strip():
        write_text(path, f"{ID_COLUMN}\n")
    table = EditedTable(path, ID_COLUMN)
    missing = sorted(filter(str.isalnum, subjects - rows_by_subject(table, subjects).keys()))
    table.append({ID_COLUMN: f"sub-{subject}"} for subject in missing)


def rename_row(root: Path, old: str, new: str) -> list[str]:
    """Correct an ID in the table, after the files have moved. Return notes on anything left to do by hand."""
    subjects = subjects_on_disk(root)
    try:
        if old not in subjects and (root / PARTICIPANTS_FILE).exists():
            table = EditedTable(root / PARTICIPANTS_FILE, ID_COLUMN)
            rows = rows_by_subject(table, {*subjects, old})
            old_rows, new_rows = rows.get(old, []), rows.get(new, [])
            if _has_values(table, old_rows) and _has_values(table, new_rows):
                return [
                    f"{PARTICIPANTS_FILE} describes both sub-{old} and sub-{new}. Both rows are kept: check them."
                ]
            if _has_values(table, new_rows):
                empty_rows = old_rows
            else:
                empty_rows = new_rows
                for row in old_rows:
                    table.set_cell(row, ID_COLUMN, f"sub-{new}")
            for row in empty_rows:
                table.remove(row)
            table.save()
        list_participants(root)
    except (InputError, OSError):
        return [f"{PARTICIPANTS_FILE} could not be changed. Correct the ID there yourself."]
    return []


def _has_values(table: EditedTable, rows: list[int]) -> bool:
    cells = (cell for row in rows for column, cell in table.rows[row].items() if column != ID_COLUMN)
    return any(cell.lower() not in MISSING for cell in cells)


def move_row_out(root: Path, subject: str, destination: Path) -> list[str]:
    """Move a participant's row into a new table in `destination`. Return notes on anything left to do by hand."""
    path = root / PARTICIPANTS_FILE
    try:
        staying, leaving = EditedTable(path, ID_COLUMN), EditedTable(path, ID_COLUMN)
        own = rows_by_subject(staying, subjects_on_disk(root)).get(subject, [])
        for row in staying.rows:
            if row in own:
                staying.remove(row)
            else:
                leaving.remove(row)
        leaving.save(destination / PARTICIPANTS_FILE)
        staying.save()
    except (InputError, OSError):
        if path.exists():
            return [f"{PARTICIPANTS_FILE} could not be changed. Remove their row yourself."]
    return []


def read_groups(root: Path, column: str | None, notes: list[str]) -> dict[str, str]:
    """Return each participant's value in a column: by default `group`, if it is there. Empty cells are left out."""
    path = root / PARTICIPANTS_FILE
    if column is None and not _has_group_column(path):
        return {}
    table, subjects = read_table(path, [ID_COLUMN]), subjects_on_disk(root)
    values = table.text(column or "group")
    values = one_spelling(values[~values.str.lower().isin(MISSING) & (table.text(ID_COLUMN) != "")], notes)
    people = table.text(ID_COLUMN)[values.index].map(lambda cell: listed_subject(str(cell), subjects))
    listed = pd.DataFrame({"subject": people, "value": values}).drop_duplicates()
    repeated = listed["subject"].duplicated()
    if repeated.any():
        first = listed["subject"][repeated].iloc[0]
        table.fail(repeated.idxmax(), f"an earlier row gives sub-{first} another {values.name}. Keep one.")
    return dict(zip(listed["subject"], listed["value"], strict=True))


def _has_group_column(path: Path) -> bool:
    try:
        return "group" in EditedTable(path, ID_COLUMN).columns
    except (InputError, OSError):
        return False  # `survey_study` reports a table that cannot be read
