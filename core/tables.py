"""The one way to read and write a table, as people and spreadsheets really save them."""

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from .arguments import as_tuple
from .errors import InputError
from .files import PathLike, existing_file, name_of
from .notebook import Brief, counted
from .numbers import MISSING, ROWS_FOR_MARKS, Marks, NotANumberError, parse_numbers, table_marks
from .results import result_file
from .table_cells import FORMULA, cell_pieces
from .table_files import has_more_lines
from .table_headers import Header, column_key, find_header, listed_columns

LIMIT_MB = 1000
MOST_CELLS = 25_000_000  # a cell takes up to 100 bytes as text, and a table must fit in 4 GB

_HARMLESS = r"[+-][.,]?[0-9][0-9.,]*(?:[eE][+-]?[0-9]+)?%?"  # a signed number
_RUNNABLE = re.compile(rf"(?!{_HARMLESS}\Z){FORMULA}")
BOOLEANS = {
    **dict.fromkeys(("yes", "y", "true", "t", "1", "1.0", "1,0", "wahr", "vrai", "verdadero", "waar"), True),
    **dict.fromkeys(("no", "n", "false", "f", "0", "0.0", "0,0", "falsch", "faux", "falso", "onwaar"), False),
}


TableSource = PathLike | pd.DataFrame
DATA_FRAME = Path("data frame")  # what messages and records call a table that has no file


@dataclass(frozen=True, repr=False)
class Table(Brief):
    """A table as text, whose columns are converted on request, with errors that name the row.

    `cells` has trimmed strings, columns named by `column_key`, and the file's row numbers as its index.
    The methods accept a column's name in any spelling that has the same key.
    """

    path: Path
    cells: pd.DataFrame
    separator: str
    headings: Mapping[str, str]  # each column's name as the file spells it
    marks: Marks  # decimal and thousands marks, for a column whose own numbers are ambiguous

    def __contains__(self, column: str) -> bool:
        return column_key(column) in self.cells.columns

    def __len__(self) -> int:
        return len(self.cells)

    def _summary(self) -> str:
        return f"{self.path}, {counted(len(self), 'row')} of {listed_columns(self.headings.values())}"

    def _main_table(self) -> pd.DataFrame:
        return self.cells

    def fail(self, row: object, problem: str) -> NoReturn:
        """Raise the error for one row, given by its label in `cells`."""
        raise InputError(f"{self.path}, row {row}: {problem}")

    def require(self, valid: pd.Series, column: str, expected: str) -> None:
        """Fail at the first row where `valid` is false, saying what `column` should hold."""
        if not valid.all():
            row = valid.index[int(np.argmin(valid.to_numpy(dtype=bool)))]
            cell: Any = self.text(column).loc[row]
            value = "" if pd.isna(cell) else str(cell)[:60]
            self.fail(row, f"{column} is {repr(value) if value else 'empty'}; expected {expected}.")

    def text(self, column: str, *, required: bool = False) -> pd.Series:
        """Return a column as it was typed. With `required`, an empty cell is an error."""
        if column not in self:
            raise InputError(
                f"{self.path}: no column '{column}'. It has: {listed_columns(self.headings.values())}."
            )
        values = self.cells[column_key(column)]
        if required:
            self.require(values != "", column, "a value")
        return values

    def numbers(self, column: str, *, required: bool = False) -> pd.Series:
        """Return a column as floats, NaN where missing. Decimal commas are understood."""
        values = self.text(column)
        try:
            if values.dtype != float:  # the readers of gaze files have most numbers parsed on loading
                values = parse_numbers(values, MISSING, self.marks)
        except NotANumberError as error:
            self.fail(error.row, f"{column} is {error}")
        self.require(pd.Series(np.isfinite(values) if required else ~np.isinf(values)), column, "a number")
        return values

    def booleans(self, column: str, *, required: bool = False) -> pd.Series:
        """Return a yes/no, 1/0 or true/false column as nullable booleans."""
        words = self.text(column).str.lower()
        known = words.isin([*BOOLEANS, *(() if required else MISSING)])
        self.require(known, column, "yes/no, 1/0 or true/false")
        return words.map(BOOLEANS).astype("boolean")


def read_table(
    path: TableSource,
    required: str | Collection[str] = (),
    *,
    is_header: Callable[[Sequence[str]], bool] | None = None,
    keep: Callable[[str], bool] | None = None,
    most_rows: int = MOST_CELLS,
    most_cells: int = MOST_CELLS,
) -> Table:
    """Read a table as text: delimited text (also gzipped), an .xlsx workbook, or a data frame.

    The header is the first row that holds the `required` columns, so titles above it do no harm. Empty
    rows, unnamed columns and repeats of the header are dropped.

    Parameters
    ----------
    path
        The file, or a data frame.
    required
        The columns that the table must have.
    is_header
        A further test of a row's column keys, for files whose columns go by several names.
    keep
        Which column keys to load, for wide files.
    most_rows, most_cells
        Lower limits, for a table whose analysis needs much memory of its own.

    Returns
    -------
    Table
        Its methods `text`, `numbers` and `booleans` convert a column, and name the row of any bad cell.

    Examples
    --------
    >>> from surpriselab import core
    >>> table = core.read_table("scores.csv", ["sequence", "masking"])
    >>> len(table.numbers("masking"))
    120
    """
    required = as_tuple(required)
    if isinstance(path, pd.DataFrame):
        frame, header = _frame_with_header(path, required)
    else:
        frame = None
        header = find_header(existing_file(path, limit_mb=LIMIT_MB), required, is_header, LIMIT_MB)
    wanted = {column_key(name) for name in required}
    keys = [column_key(name) for name in header.names]
    loaded = [index for index, key in enumerate(keys) if key and (keep is None or keep(key))]
    cells = _all_cells(header, frame, loaded, most_rows, most_cells)
    columns: dict[str, pd.Series] = {}
    for index in loaded:
        key = keys[index]
        if (key in wanted or frame is not None) and key in columns and not columns[key].equals(cells[index]):
            raise InputError(f"{header.path}: two different columns are named '{key}'. Rename or delete one.")
        columns.setdefault(key, cells[index])
    marks = table_marks(cells.head(ROWS_FOR_MARKS), header.separator) if frame is None else Marks(".")
    headings = {key: header.headings[key] for key in columns}
    return Table(header.path, pd.DataFrame(columns, copy=False), header.separator, headings, marks)


def source_name(source: TableSource) -> str:
    """Return the name under which a result records its input table."""
    return name_of(source_path(source))


def source_path(source: TableSource) -> Path:
    """Return a table's path, or what stands for it in messages."""
    return DATA_FRAME if isinstance(source, pd.DataFrame) else Path(source)


def source_folder(source: TableSource) -> Path | None:
    """Return the folder that was given in place of a table, if one was."""
    return None if isinstance(source, pd.DataFrame) or not Path(source).is_dir() else Path(source)


def with_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Undo `set_index`: a named index counts as columns."""
    return frame.reset_index([name for name in frame.index.names if name and name not in frame.columns])


def _frame_with_header(frame: pd.DataFrame, required: Collection[str]) -> tuple[pd.DataFrame, Header]:
    """Prepare a data frame to be read like a file, and make its header.

    A named index becomes columns. Row numbers are kept where possible, so that a user can look up the row of
    an error message with `frame.loc[row]`.
    """
    frame = with_index_as_columns(frame)
    if not (frame.index.dtype.kind == "i" and frame.index.is_unique and frame.index.is_monotonic_increasing):
        frame = frame.reset_index(drop=True)
    header = Header(DATA_FRAME, [str(name).strip() for name in frame.columns], ",")
    if absent := [name for name in required if column_key(name) not in header.headings]:
        raise InputError(
            f"{DATA_FRAME}: no column {listed_columns(absent)}. It has: {listed_columns(header.names)}. "
            "Add or rename columns."
        )
    return frame.rename_axis(None), header


def _as_text(column: pd.Series) -> pd.Series:
    """Return a column as the text that a file would hold.

    pandas turns whole numbers into floats if one value is missing, so a column of whole floats is written
    without decimals.
    """
    present = column.dropna()
    if column.dtype.kind == "f" and ((present % 1 == 0) & (present.abs() < 2**53)).all():
        column = column.astype("Int64")
    text = [
        "" if missing else str(value).strip() for value, missing in zip(column, column.isna(), strict=True)
    ]
    return pd.Series(text, column.index, dtype=object)


def _all_cells(
    header: Header, frame: pd.DataFrame | None, loaded: Sequence[int], most_rows: int, most_cells: int
) -> pd.DataFrame:
    fitting_rows = most_cells // max(1, len(loaded))
    limit = f"{most_rows:,} rows" if most_rows < fitting_rows else f"{most_cells:,} cells"
    most_rows = min(most_rows, fitting_rows)
    too_large = InputError(f"{header.path}: has more than the limit of {limit}. Split it.")
    if frame is not None:
        if len(frame) > most_rows:
            raise too_large
        cells = pd.DataFrame({index: _as_text(frame.iloc[:, index]) for index in loaded}, frame.index)
        return cells[(cells != "").any(axis=1)]
    if has_more_lines(header.path, most_rows + len(header.lines), LIMIT_MB):
        raise too_large
    pieces, row_count = [], 0
    for piece in cell_pieces(header, dict.fromkeys(loaded, object), LIMIT_MB):
        pieces.append(piece)
        row_count += len(piece)
        if row_count > most_rows:
            raise too_large
    return pd.concat(pieces)


def guarded(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula. `-1.5` and the like are safe."""
    return f"'{value}" if isinstance(value, str) and _RUNNABLE.match(value) else value


def table_text(table: pd.DataFrame, **csv_options: Any) -> str:
    """Return a table as CSV, with all its text `guarded`."""
    table = table.copy(deep=False)
    for name in table.select_dtypes(["object", "string", "category"]):
        if any(guarded(value) is not value for value in table[name].unique()):
            table[name] = table[name].astype(object).map(guarded)
    return table.rename(columns=guarded).to_csv(index=False, lineterminator="\n", **csv_options)


def plain(value: Any) -> Any:
    """Return `value` in JSON's types: a data frame as a list of rows, a missing number as None."""
    if isinstance(value, pd.DataFrame):
        return plain(value.to_dict("records"))
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic | pd.Series):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, Path):
        return value.as_posix()
    return None if value is pd.NA or (isinstance(value, float) and not math.isfinite(value)) else value


def check_table_name(path: PathLike) -> PathLike:
    """Refuse an output name that promises another format than CSV."""
    if Path(path).suffix.lower() not in (".csv", ".txt", ""):
        raise InputError(f"{path}: tables are written as CSV. Give a name that ends in .csv.")
    return path


def write_table(
    table: pd.DataFrame, path: PathLike, kind: str, settings: Mapping[str, Any], **facts: Any
) -> None:
    """Write a result table as CSV, whole or not at all, with its record beside it."""
    with result_file(check_table_name(path), kind, settings, **facts) as partial:
        partial.write_text(table_text(table), encoding="utf-8", errors="backslashreplace", newline="")
