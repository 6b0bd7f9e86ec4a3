"""Parsing the rows below a table's header, some thousands at a time."""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .errors import InputError
from .numbers import MISSING
from .table_files import open_sheets
from .table_headers import Header

FORMULA = r"'*[=+\-@\t\r]"  # how a spreadsheet formula starts, after any apostrophes that escape it

_CELLS_AT_ONCE = 1_000_000
_GUARDED = re.compile("'" + FORMULA)
_MISSING_SPELLINGS = [*MISSING, *map(str.upper, MISSING), "NaN", "None"]


def cell_pieces(
    header: Header,
    types: Mapping[int, Any],
    limit_mb: float,
    *,
    decimal: str = ".",
    most_lines: int | None = None,
    last_line_is_cut: bool = False,
) -> Iterator[pd.DataFrame]:
    """Yield the table's cells in data frames of some thousands of rows, indexed by the file's row numbers.

    Empty rows and repeats of the header are dropped. There is always at least one piece.

    Parameters
    ----------
    types
        The index of each column to read, with its type. `object` gives trimmed text. `float` gives numbers,
        but falls back to text in any piece where a cell is not a plain number with this `decimal` mark.
        `"category"` also gives text and is quicker for flags, but may turn `01` into `1`.
    """
    width = len(header.names)
    numeric = [index for index, kind in types.items() if kind is float]
    with open_sheets(header.path, limit_mb) as sheets:
        try:
            for cells in pd.read_csv(
                _PiecesAsFile(_body(header, sheets[header.sheet], last_line_is_cut)),  # pyright: ignore
                sep=header.separator,
                header=None,
                usecols=[*types, width],
                dtype={index: kind for index, kind in types.items() if kind is not float},
                decimal=decimal,
                na_values=dict.fromkeys(numeric, _MISSING_SPELLINGS) | {width: [""]},  # pyright: ignore
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=header.spaced,
                quoting=csv.QUOTE_MINIMAL if header.quoted else csv.QUOTE_NONE,
                low_memory=False,
                chunksize=1 + _CELLS_AT_ONCE // width,
                nrows=most_lines,
            ):
                yield _tidy(header, cells, types)
        except pd.errors.ParserError as error:
            raise InputError(
                f"{header.path}: cannot be read as a table ({error}). Check its quotation marks."
            ) from error


class _PiecesAsFile(io.RawIOBase):
    """Hands pieces of text to pandas, as an open UTF-8 file would."""

    def __init__(self, pieces: Iterator[str]) -> None:
        self.pieces = filter(None, pieces)
        self.piece = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self.piece.readinto(buffer):
            return count
        self.piece = io.BytesIO(next(self.pieces, "").encode())
        return self.piece.readinto(buffer)


def _body(header: Header, pieces: Iterator[str], last_line_is_cut: bool) -> Iterator[str]:
    # A first row of our own sets the width, with a spare column to notice rows that overflow.
    yield header.separator * len(header.names) + "\n"
    below_header = next(pieces, "")[sum(map(len, header.lines)) :]
    for piece in itertools.chain([below_header], pieces):
        yield piece[: max(piece.rfind("\n"), piece.rfind("\r")) + 1] if last_line_is_cut else piece


def _tidy(header: Header, cells: pd.DataFrame, types: Mapping[int, Any]) -> pd.DataFrame:
    """Refuse rows with too many cells, trim the text, and drop empty rows and repeats of the header."""
    cells.index += len(header.lines)
    overflow = _trimmed(cells[len(header.names)].dropna().map(str)) != ""
    if overflow.any() and not header.ragged:
        raise InputError(
            f"{header.path}, row {overflow.idxmax()}: more cells than the header has. "
            f"Put values that hold {header.separator!r}, such as decimal commas, in quotation marks."
        )
    columns = {}
    is_empty = np.ones(len(cells), bool)
    repeats_header = np.full(len(cells), bool(header.lines))
    for index, kind in types.items():
        column = cells[index]
        if kind is float and column.dtype.kind in "fiu":
            columns[index] = column.astype(float)
            is_empty &= np.isnan(columns[index].to_numpy())
            repeats_header[:] = False
        else:
            text = column.astype(object).fillna("").map(str) if kind is float else column
            columns[index] = _trimmed_categories(text) if kind == "category" else _trimmed(text)
            is_empty &= (columns[index] == "").to_numpy()
            repeats_header &= (columns[index] == header.names[index]).to_numpy()
    cells = pd.DataFrame(columns, cells.index, copy=False)
    return cells[~(is_empty | repeats_header)] if (is_empty | repeats_header).any() else cells


def _trimmed_categories(column: pd.Series) -> pd.Series:
    codes, values = pd.factorize(_trimmed(column.cat.categories.to_series().map(str)))
    return pd.Series(pd.Categorical.from_codes(codes[column.cat.codes], values), column.index)


def _trimmed(column: pd.Series) -> pd.Series:
    """Strip spaces, and the apostrophe with which `table_text` guards a formula."""
    codes, distinct = pd.factorize(column)  # most cells repeat, so each distinct value is trimmed once
    stripped = map(str.strip, distinct.to_numpy(object))
    values = [value[1:] if value[:1] == "'" and _GUARDED.match(value) else value for value in stripped]
    return pd.Series(np.array(values, object)[codes], column.index, dtype=object)
