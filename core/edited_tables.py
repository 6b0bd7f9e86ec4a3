"""Changing a row of a table that a lab may have saved in Excel, and leaving every other byte as it is."""

import codecs
import csv
import io
from collections.abc import Iterable, Mapping
from pathlib import Path

from .errors import InputError
from .files import atomic_path, wait_for_disk
from .table_headers import HEADER_WITHIN_LINES, column_key

_SEPARATORS = "\t,;|"  # tab first: a file with only one column is a TSV


class EditedTable:
    """A small text table that can be edited row by row. Its header is the first line with the column `key`.

    Attributes
    ----------
    rows
        Maps the index of each row's first line in the file to its cells, which are named by `column_key`.
    """

    def __init__(self, path: Path, key: str) -> None:
        self.path, content = path, path.read_bytes()
        # "surrogateescape" preserves bytes that are not UTF-8, so we need not know the file's code page.
        encodings = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
        self._encoding = encodings.get(content[:2], "utf-8")
        try:
            text = content.decode(self._encoding, "surrogateescape")
            self._lines = io.StringIO(text, newline="").readlines()
            first, self._separator, self.columns = self._header(key)
            self._spans = self._row_spans(first + 1)
        except (UnicodeError, csv.Error) as error:
            raise InputError(f"{path}: cannot be read as a table. Save it again.") from error
        self._line_end = "\r\n" if self._lines[first].endswith("\r\n") else "\n"
        self.rows = {
            start: dict(zip(self.columns, map(str.strip, cells), strict=False))
            for start, (_, cells) in self._spans.items()
        }

    def _header(self, key: str) -> tuple[int, str, list[str]]:
        """Return the header's line index, the separator and the column keys."""
        for index, line in enumerate(self._lines[:HEADER_WITHIN_LINES]):
            for separator in _SEPARATORS:
                cells = next(csv.reader([line.lstrip("\ufeff")], delimiter=separator), [])
                if key in (columns := [column_key(cell) for cell in cells]):
                    return index, separator, columns
        raise InputError(f"{self.path}: no column '{key}'. Add it, or restore the file.")

    def _row_spans(self, first: int) -> dict[int, tuple[int, list[str]]]:
        """Map each row's first line to the line after its last, and its cells. A quoted cell can span lines."""
        reader = csv.reader(
            (line.replace("\0", "") for line in self._lines[first:]), delimiter=self._separator
        )
        spans, start = {}, first
        for cells in reader:
            if any(map(str.strip, cells)):
                spans[start] = first + reader.line_num, cells
            start = first + reader.line_num
        return spans

    def append(self, rows: Iterable[Mapping[str, str]]) -> None:
        """Add rows, whose cells are named by `column_key`, to the end of the file."""
        text = "".join(self._text([row.get(column, "n/a") for column in self.columns]) for row in rows)
        if not text:
            return
        if not self._lines[-1].endswith(("\n", "\r")):
            text = self._line_end + text
        with self.path.open("ab") as file:
            file.write(self._encoded(text))
            wait_for_disk(file)

    def set_cell(self, row: int, column: str, value: str) -> None:
        """Change one cell. The file is not changed until `save`."""
        cells = self._spans[row][1]
        cells[self.columns.index(column)] = value
        self.remove(row)
        self._lines[row] = self._text(cells)

    def remove(self, row: int) -> None:
        """Remove one row. The file is not changed until `save`."""
        for index in range(row, self._spans[row][0]):
            self._lines[index] = ""

    def save(self, path: Path | None = None) -> None:
        """Write the table, whole or not at all."""
        with atomic_path(path or self.path) as partial:
            partial.write_bytes(self._encoded("".join(self._lines)))

    def _text(self, cells: list[str]) -> str:
        text = io.StringIO()
        csv.writer(text, delimiter=self._separator, lineterminator=self._line_end).writerow(cells)
        return text.getvalue()

    def _encoded(self, text: str) -> bytes:
        return text.encode(self._encoding, "surrogateescape")
