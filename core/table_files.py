"""A table's file as text, a piece at a time, so that a large one is never in memory all at once."""

import codecs
import csv
import gzip
import io
import itertools
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn

from .errors import InputError
from .files import decode_text

_PIECE_BYTES = 2**20
_WORKBOOK_ROWS_AT_ONCE = 200
_WORKBOOK_TEXT_LIMIT_MB = 200  # openpyxl reads rows lazily, but holds all text and styles in memory
_QUICKLY_READ_MB = 300
_DAMAGED_FILE_ERRORS = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, SyntaxError, UnicodeError)


def is_workbook(path: Path) -> bool:
    """Tell whether the file is named as an Excel workbook."""
    return path.suffix.lower() in (".xlsx", ".xlsm")


@contextmanager
def open_sheets(path: Path, limit_mb: float) -> Iterator[list[Iterator[str]]]:
    """Give each sheet as delimited text, in pieces that end with a whole line. A text file is one sheet."""
    try:
        if is_workbook(path):
            with closing(_open_workbook(path, limit_mb)) as workbook:
                yield [_sheet_pieces(sheet) for sheet in workbook.worksheets]
        else:
            with _open_bytes(path) as file:
                yield [_text_pieces(path, file, limit_mb)]
    except _DAMAGED_FILE_ERRORS as error:
        raise _damaged(path) from error


def has_more_lines(path: Path, most_lines: int, limit_mb: float) -> bool:
    """Tell whether a large text file has more than `most_lines` lines, without parsing it.

    This spares the user a long wait before the file is refused. Workbooks and small files are not counted,
    and give False.
    """
    if is_workbook(path) or _stated_bytes(path) < _QUICKLY_READ_MB * 10**6:
        return False
    lines = 0
    with _open_bytes(path) as file, suppress(*_DAMAGED_FILE_ERRORS):  # reading it will report the damage
        while lines <= most_lines and (piece := file.read(_PIECE_BYTES)):
            lines += piece.count(b"\n")
            if file.tell() > limit_mb * 10**6:
                refuse_unpacked_size(path, limit_mb)
    return lines > most_lines


def refuse_unpacked_size(path: Path, limit_mb: float) -> NoReturn:
    """Refuse an archive whose content is past the limit."""
    raise InputError(f"{path}: unpacks to more than the limit of {limit_mb:,} MB. Split it.")


def _damaged(path: Path) -> InputError:
    return InputError(f"{path}: the file is damaged, or not a {path.suffix} file. Save it again.")


def _open_bytes(path: Path) -> Any:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _stated_bytes(path: Path) -> int:
    """Return the size of the content. A gzip archive states it in its last four bytes."""
    size = path.stat().st_size
    if path.suffix.lower() != ".gz":
        return size
    with path.open("rb") as file:
        file.seek(max(0, size - 4))
        return max(size, int.from_bytes(file.read(), "little"))


def _text_pieces(path: Path, file: Any, limit_mb: float) -> Iterator[str]:
    # This codec only finds the line ends, which take two bytes in UTF-16. Latin-1 changes no byte.
    codec = "utf-16" if file.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "latin-1"
    lines = io.TextIOWrapper(file, codec, newline="")
    while piece := lines.read(_PIECE_BYTES) + lines.readline(_PIECE_BYTES):
        if file.tell() > limit_mb * 10**6:
            refuse_unpacked_size(path, limit_mb)
        yield (piece if piece.isascii() else decode_text(piece.encode(codec), path)).rstrip("\x00\x1a")


def _open_workbook(path: Path, limit_mb: float) -> Any:
    import openpyxl  # it takes a moment to load

    with zipfile.ZipFile(path) as archive:
        sizes = {part.filename: part.file_size for part in archive.infolist()}
    if sum(sizes.values()) > limit_mb * 10**6:
        refuse_unpacked_size(path, limit_mb)
    text_bytes = sum(size for name, size in sizes.items() if "worksheets/" not in name and ".xml" in name)
    if text_bytes > _WORKBOOK_TEXT_LIMIT_MB * 10**6:
        raise InputError(
            f"{path}: its text unpacks to more than the limit of {_WORKBOOK_TEXT_LIMIT_MB} MB. Save it as CSV."
        )
    try:
        return openpyxl.load_workbook(path, read_only=True, data_only=True, keep_links=False)
    except KeyError as error:  # a part of the archive is missing
        raise _damaged(path) from error


def _sheet_pieces(sheet: Any) -> Iterator[str]:
    rows = _sheet_rows(sheet)
    while some_rows := list(itertools.islice(rows, _WORKBOOK_ROWS_AT_ONCE)):
        text = io.StringIO()
        csv.writer(text).writerows(some_rows)
        yield text.getvalue()


def _sheet_rows(sheet: Any) -> Iterator[list[Any]]:
    """Yield the rows without the blank cells at their ends, and without the blank rows at the sheet's end."""
    from openpyxl.cell.cell import ERROR_CODES

    sheet.reset_dimensions()  # one stray cell would otherwise make every row as wide as the sheet
    blank_rows = 0
    for row in sheet.iter_rows(values_only=True):
        cells = [None if value in ERROR_CODES else _without_zero_decimals(value) for value in row]
        while cells and (cells[-1] is None or not str(cells[-1]).strip()):
            cells.pop()
        if cells:
            yield from itertools.repeat([], blank_rows)
            yield cells
        blank_rows = 0 if cells else blank_rows + 1


def _without_zero_decimals(value: Any) -> Any:
    """Turn 7.0 into 7, since a workbook may store a name such as 7 as a float."""
    return int(value) if isinstance(value, float) and value.is_integer() else value
