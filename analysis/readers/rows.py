"""Loading the columns of a long table as arrays, a few bytes a cell."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...core.numbers import ROWS_FOR_MARKS, Marks, table_marks
from ...core.table_cells import cell_pieces
from ...core.table_files import has_more_lines
from ...core.table_headers import Header, column_key
from ...core.tables import LIMIT_MB, Table
from .cutoff import CUT_NOTE, cut_line
from .recording import MOST_SAMPLES, check_message_count, too_many_samples


@dataclass
class Rows:
    """Some columns of a table, by their keys: floats in `numbers`, and categories in `text`.

    `observers` says whose each row is, in a table with several people or recordings.
    """

    header: Header
    numbers: dict[str, np.ndarray]
    text: dict[str, pd.Categorical]
    row_numbers: np.ndarray
    observers: pd.Categorical | None = None
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.row_numbers)

    def keep(self, chosen: np.ndarray) -> None:
        """Keep the rows that a mask or an order chooses. One column is copied at a time, to spare memory."""
        for columns in (self.numbers, self.text):
            for key, values in columns.items():
                columns[key] = values[chosen]  # pyright: ignore
        self.row_numbers = self.row_numbers[chosen]
        self.observers = self.observers_at(chosen)

    def observers_at(self, chosen: np.ndarray) -> Any:
        """Return the observers of the chosen rows, or None for a table of one recording."""
        return None if self.observers is None else self.observers[chosen]

    def says(self, key: str, words: Collection[str]) -> np.ndarray:
        """Tell in which rows a text column holds one of some lower-case words."""
        column = self.text[key]
        return np.array([word.lower() in words for word in column.categories], bool)[column.codes]

    def fail(self, faulty: np.ndarray, key: str, expected: str) -> NoReturn:
        """Raise the error for the first of the `faulty` rows, saying what a text column should hold."""
        at = int(faulty.argmax())
        value = str(self.text[key][at])[:60]
        raise InputError(
            f"{self.header.path}, row {self.row_numbers[at]}: "
            f"{key} is {repr(value) if value else 'empty'}; expected {expected}."
        )


def read_rows(
    header: Header,
    numbers: Iterable[str | None],
    text: Iterable[str | None] = (),
    *,
    flags: Iterable[str | None] = (),
    required: Collection[str] = (),
    eyes: int = 1,
    groups_thousands: bool = True,
    prepare: Callable[[Table], Table] | None = None,
) -> Rows:
    """Load some columns as numbers and some as text. A None among their keys is a column that is absent.

    Parameters
    ----------
    flags
        More columns of text, which load faster but may lose how a number was spelled.
    required
        The columns of numbers in which an empty cell is an error.
    eyes
        How many samples a row holds.
    groups_thousands
        If false, a comma or point that the first rows leave in doubt marks decimals.
    prepare
        Changes each piece of the table before its numbers are checked. It may add a column of text.
    """
    # A bytearray grows in place, where joining the pieces would need twice the memory.
    floats = {key: bytearray() for key in numbers if key}
    types = dict.fromkeys(flags, "category") | dict.fromkeys(text, object)
    labels = {key: _Labels() for key in types if key}
    row_numbers, row_count = bytearray(), 0
    if has_more_lines(header.path, MOST_SAMPLES // eyes + len(header.lines), LIMIT_MB):
        raise too_many_samples(header.path)
    is_cut = bool(cut_line(header.path, header.separator))
    for piece in _pieces(header, floats, types, groups_thousands, is_cut):
        table = prepare(piece) if prepare else piece
        for key, values in floats.items():
            values += np.ascontiguousarray(table.numbers(key, required=key in required)).data
        for key, column in labels.items():
            column.add(table.text(key))
            check_message_count(header.path, len(column.code_of))
        row_numbers += table.cells.index.to_numpy(np.int32).tobytes()
        row_count += len(table)
        if row_count * eyes > MOST_SAMPLES:
            raise too_many_samples(header.path)
    return Rows(
        header,
        {key: np.frombuffer(values) for key, values in floats.items()},
        {key: column.categorical() for key, column in labels.items()},
        np.frombuffer(row_numbers, np.int32),
        notes=(CUT_NOTE,) if is_cut else (),
    )


def _pieces(
    header: Header, numbers: Collection[str], text: Mapping[Any, Any], groups_thousands: bool, is_cut: bool
) -> Iterator[Table]:
    keys = [column_key(name) for name in header.names]
    numeric = [keys.index(key) for key in numbers]
    marks = _marks(header, numeric, groups_thousands)
    types = {keys.index(key): kind for key, kind in text.items() if key in keys}
    types |= dict.fromkeys(numeric, float)
    pieces = cell_pieces(header, types, LIMIT_MB, decimal=marks.decimal[0], last_line_is_cut=is_cut)
    with ThreadPoolExecutor(1) as parser:  # it parses the next piece while this one is checked and stored
        coming = parser.submit(next, pieces, None)
        while (cells := coming.result()) is not None:
            coming = parser.submit(next, pieces, None)
            cells.columns = [keys[index] for index in types]
            yield Table(header.path, cells, header.separator, header.headings, marks)


def _marks(header: Header, numeric: list[int], groups_thousands: bool) -> Marks:
    """Tell from the first rows how the table writes decimals and thousands."""
    first_rows = pd.concat(
        cell_pieces(header, dict.fromkeys(numeric, object), LIMIT_MB, most_lines=1 + ROWS_FOR_MARKS)
    )
    return table_marks(first_rows, header.separator, groups_thousands=groups_thousands)


class _Labels:
    """Gathers a text column as a number for each row, keeping each different text once."""

    def __init__(self) -> None:
        self.code_of: dict[str, int] = {}
        self.pieces: list[np.ndarray] = []

    def add(self, cells: pd.Series) -> None:
        """Append the cells of one piece of the table."""
        piece_codes, different = pd.factorize(cells)
        codes = [self.code_of.setdefault(label, len(self.code_of)) for label in different]
        self.pieces.append(np.array(codes, np.min_scalar_type(len(self.code_of)))[piece_codes])

    def categorical(self) -> pd.Categorical:
        """Return the whole column."""
        return pd.Categorical.from_codes(np.concatenate(self.pieces), pd.Index(self.code_of, dtype=object))
