"""The one way to read and write a table, as people and spreadsheets really save them."""

import csv
import gzip
import io
import itertools
import math
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from .errors import InputError
from .files import PathLike, decode_text, existing_file
from .numbers import Marks, NotANumberError, evident_marks, parse_numbers
from .results import result_file

LIMIT_MB = 2000
MISSING = ("", "n/a", "na", "nan", "none", "null", "#n/a", ".", "-")

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 100
_ROWS_FOR_MARKS = 500
YES_OR_NO = {
    **dict.fromkeys(("yes", "y", "true", "t", "1", "1.0", "1,0", "wahr", "vrai", "verdadero", "waar"), True),
    **dict.fromkeys(("no", "n", "false", "f", "0", "0.0", "0,0", "falsch", "faux", "falso", "onwaar"), False),
}
_FORMULA = r"'*[=+\-@\t\r]"  # what a spreadsheet would run, with any guards already before it
_HARMLESS = r"[+-](?:[0-9.,]+(?:[eE][+-]?[0-9]+)?%?)?"  # a signed number, or only a sign


def column_key(name: object) -> str:
    """Return the form in which column names are compared: `Target Position` is `target_position`."""
    return re.sub(r"[\s_-]+", "_", str(name).strip().lower())


@dataclass(frozen=True)
class Table:
    """A table as text, whose columns are converted on request, with errors that name the row.

    `cells` has trimmed strings, columns named by `column_key`, and the file's row numbers as its index.
    The methods accept a column's name in any spelling that has the same key.
    """

    path: Path
    cells: pd.DataFrame
    separator: str
    headings: Mapping[str, str]  # each column's name as the file spells it
    marks: Marks  # for a column that does not show its own

    def __contains__(self, column: str) -> bool:
        return column_key(column) in self.cells.columns

    def __len__(self) -> int:
        return len(self.cells)

    def fail(self, row: object, problem: str) -> NoReturn:
        """Raise the error for one row, given by its label in `cells`."""
        raise InputError(f"{self.path}, row {row}: {problem}")

    def require(self, valid: pd.Series, column: str, expected: str) -> None:
        """Fail at the first row where `valid` is false, saying what `column` should hold."""
        if not valid.all():
            row = valid.index[int(np.argmin(valid.to_numpy(dtype=bool)))]
            value = str(self.text(column).loc[row])[:60]
            self.fail(row, f"{column} is {repr(value) if value else 'empty'}; expected {expected}.")

    def text(self, column: str, *, required: bool = False) -> pd.Series:
        """Return a column as it was typed. With `required`, an empty cell is an error."""
        if column not in self:
            raise InputError(f"{self.path}: no column '{column}'. It has: {_listed(self.headings.values())}.")
        values = self.cells[column_key(column)]
        if required:
            self.require(values != "", column, "a value")
        return values

    def numbers(self, column: str, *, required: bool = False) -> pd.Series:
        """Return a column as floats, NaN where missing. Decimal commas are understood."""
        try:
            values = parse_numbers(self.text(column), MISSING, self.marks)
        except NotANumberError as error:
            self.fail(error.row, f"{column} is {error}")
        self.require((values.abs() < np.inf) | (values.isna() & (not required)), column, "a number")
        return values

    def booleans(self, column: str, *, required: bool = False) -> pd.Series:
        """Return a yes/no, 1/0 or true/false column as nullable booleans."""
        words = self.text(column).str.lower()
        known = words.isin([*YES_OR_NO, *(() if required else MISSING)])
        self.require(known, column, "yes/no, 1/0 or true/false")
        return words.map(YES_OR_NO).astype("boolean")


def read_table(
    path: PathLike,
    required: Collection[str] = (),
    *,
    is_header: Callable[[Sequence[str]], bool] | None = None,
    keep: Callable[[str], bool] | None = None,
) -> Table:
    """Read delimited text (also gzipped) or an .xlsx workbook.

    The header is the first row that holds the `required` columns, so titles above it do no harm. Empty
    rows, unnamed columns and repeats of the header are dropped.

    Parameters
    ----------
    is_header
        A further test of a row's column keys, for tables whose columns go by several names.
    keep
        Which column keys to load, for wide files.
    """
    path = existing_file(path, limit_mb=LIMIT_MB)
    wanted = {column_key(name) for name in required}

    def fits(keys: Sequence[str]) -> bool:
        return any(keys) and wanted <= set(keys) and (is_header is None or is_header(keys))

    text, separator, header_index, headings = _find_header(path, _sheets(path), fits, wanted)
    keys = [column_key(heading) for heading in headings]
    loaded = [index for index, key in enumerate(keys) if key and (keep is None or keep(key))]
    cells = _body(path, text, separator, header_index, len(keys), loaded)
    cells = cells[(cells != "").any(axis=1) & (cells != [headings[index] for index in loaded]).any(axis=1)]
    columns: dict[str, pd.Series] = {}
    for index in loaded:
        key = keys[index]
        if key in wanted and key in columns and not columns[key].equals(cells[index]):
            raise InputError(f"{path}: two different columns are named '{key}'. Rename or delete one.")
        columns.setdefault(key, cells[index])
    first_cells = pd.Series(cells.head(_ROWS_FOR_MARKS).to_numpy().ravel(), dtype=object).drop_duplicates()
    marks = evident_marks(first_cells) or Marks("," if separator == ";" else ".")
    spelled = {keys[index]: headings[index] for index in loaded}
    return Table(path, pd.DataFrame(columns), separator, spelled, marks)


def _sheets(path: Path) -> list[str]:
    """Return the file as delimited text, one string for each sheet of a workbook."""
    try:
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            sheets = pd.read_excel(path, None, header=None, dtype=str, na_filter=False, engine="openpyxl")
            return [sheet.to_csv(header=False, index=False) for sheet in sheets.values()]
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = file.read(LIMIT_MB * 10**6 + 1) if path.suffix.lower() == ".gz" else file.read()
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, KeyError, SyntaxError) as error:
        raise InputError(
            f"{path}: the file is damaged, or not a {path.suffix} file. Save it again."
        ) from error
    if len(data) > LIMIT_MB * 10**6:
        raise InputError(f"{path}: unpacks to more than the limit of {LIMIT_MB} MB. Split it.")
    return [decode_text(data, path).rstrip("\x00\x1a")]


def _find_header(
    path: Path, sheets: list[str], fits: Callable[[Sequence[str]], bool], wanted: set[str]
) -> tuple[str, str, int, list[str]]:
    """Return the text that holds the header, its separator, the header's row index and its cells."""
    closest: list[str] = []

    def likeness(row: list[str]) -> tuple[int, int]:
        return len(wanted & {column_key(cell) for cell in row}), sum(map(bool, row))

    for text in sheets:
        lines = itertools.islice(io.StringIO(text[:1_000_000], newline=None), _HEADER_WITHIN_LINES)
        for index, line in enumerate(lines):
            splits = [(separator, _split(line, separator)) for separator in _SEPARATORS]
            separator, row = max(splits, key=lambda split: likeness(split[1]))
            if fits([column_key(cell) for cell in row]):
                return text, separator, index, row
            closest = max(closest, row, key=likeness)
    if not any(closest):
        raise InputError(f"{path}: the file is empty. Check the path.")
    absent = sorted(wanted - {column_key(cell) for cell in closest})
    problem = f"no column {_listed(absent)}" if absent else "no header row with the expected columns"
    raise InputError(f"{path}: {problem}. Its header seems to be: {_listed(closest)}. Add or rename columns.")


def _split(line: str, separator: str) -> list[str]:
    row = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in row]


def _body(
    path: Path, text: str, separator: str, header_index: int, width: int, loaded: list[int]
) -> pd.DataFrame:
    """Parse the rows below the header into trimmed text, in the columns numbered in `loaded`."""
    body = re.split(r"\r\n|\r|\n", text, maxsplit=header_index + 1)[header_index + 1 :]
    # A first row of our own sets the width, with a spare column to notice rows that overflow.
    stream = io.BytesIO("\n".join([separator * width, *body]).encode())
    try:
        cells = pd.read_csv(
            stream,
            sep=separator,
            header=None,
            usecols=[*loaded, width],
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise InputError(
            f"{path}: cannot be read as a table ({error}). Check its quotation marks."
        ) from error
    cells = cells.set_axis(cells.index + header_index + 1).iloc[1:]
    cells = pd.DataFrame({index: _trimmed(cells[index]) for index in cells}, cells.index, dtype=object)
    overflow = cells[width] != ""
    if overflow.any():
        raise InputError(
            f"{path}, row {overflow.idxmax()}: more cells than the header has. "
            f"Put values that hold {separator!r}, such as decimal commas, in quotation marks."
        )
    return cells[loaded]


def _trimmed(column: pd.Series) -> np.ndarray:
    """Strip spaces, and the apostrophe with which `table_text` guards a formula."""
    guarded = re.compile("'" + _FORMULA).match
    values = map(str.strip, column.to_numpy())
    return np.array([v[1:] if v[:1] == "'" and guarded(v) else v for v in values], dtype=object)


def _listed(names: Iterable[str]) -> str:
    shown = [repr(name[:40]) for name in names if name]
    return ", ".join(shown[:25]) + (f" and {len(shown) - 25} more" if len(shown) > 25 else "")


def table_text(table: pd.DataFrame, **csv_options: Any) -> str:
    """Return a table as CSV, with an apostrophe before any text that a spreadsheet would run.

    A number that is held as text, as in a user's own column, stays as it is.
    """
    runnable = re.compile(rf"(?!{_HARMLESS}\Z){_FORMULA}").match

    def guard(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and runnable(value) else value

    table = table.copy(deep=False)
    for name in table.select_dtypes(["object", "string", "category"]):
        if any(guard(value) is not value for value in table[name].unique()):
            table[name] = table[name].astype(object).map(guard)
    return table.rename(columns=guard).to_csv(index=False, lineterminator="\n", **csv_options)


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
