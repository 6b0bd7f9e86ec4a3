"""Finding a table's header: on any sheet, below any titles, with any separator."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .errors import InputError
from .table_files import is_workbook, open_sheets

HEADER_WITHIN_LINES = 100

_SEPARATORS = ",;\t|"


def column_key(name: object) -> str:
    """Return the form in which column names are compared: `Target Position` is `target_position`."""
    return re.sub(r"[\s_-]+", "_", str(name).strip().lower())


@dataclass(frozen=True)
class Header:
    """A table's column names, and how to read the rows below them.

    Attributes
    ----------
    lines
        The file's lines down to the header, which is the last of them.
    ragged
        Whether a row may have more cells than the header, as with notes beside a table on a sheet.
    quoted
        Whether quotation marks enclose cells. If not, they are ordinary text.
    spaced
        Whether cells may start with spaces, which would hide an opening quotation mark. Skipping the spaces
        slows parsing, so it is only done where needed.
    """

    path: Path
    names: Sequence[str]
    separator: str
    lines: Sequence[str] = ()
    sheet: int = 0
    ragged: bool = False
    quoted: bool = True
    spaced: bool = False

    @cached_property
    def headings(self) -> dict[str, str]:
        """Each named column's key, and its name as the file spells it."""
        return {column_key(name): name for name in self.names if column_key(name)}


def find_header(
    path: Path, required: Collection[str], is_header: Callable[[Sequence[str]], bool] | None, limit_mb: float
) -> Header:
    """Return the first row that has the `required` columns, and whose keys pass `is_header`."""
    wanted = {column_key(name) for name in required}
    closest: list[str] = []

    def likeness(row: list[str]) -> tuple[int, int]:
        """Rank a candidate header by its required columns, and then by its filled cells."""
        return len(wanted & {column_key(cell) for cell in row}), sum(map(bool, row))

    with open_sheets(path, limit_mb) as sheets:
        for sheet, pieces in enumerate(sheets):
            start = next(pieces, "")
            lines = list(itertools.islice(io.StringIO(start, newline=""), HEADER_WITHIN_LINES))
            for index, line in enumerate(lines):
                splits = [(separator, _split(line, separator)) for separator in _SEPARATORS]
                separator, row = max(splits, key=lambda split: likeness(split[1]))
                keys = [column_key(cell) for cell in row]
                if any(keys) and wanted <= set(keys) and (is_header is None or is_header(keys)):
                    spaced = any(f"{before} " in start for before in (separator, "\n", "\r"))
                    ragged = is_workbook(path)
                    return Header(
                        path, row, separator, lines[: index + 1], sheet, ragged, spaced=spaced or ragged
                    )
                closest = max(closest, row, key=likeness)
    if not any(closest):
        raise InputError(f"{path}: the file is empty. Check the path.")
    absent = sorted(wanted - {column_key(cell) for cell in closest})
    problem = f"no column {listed_columns(absent)}" if absent else "no header row with the expected columns"
    raise InputError(
        f"{path}: {problem}. Its header seems to be: {listed_columns(closest)}. Add or rename columns."
    )


def _split(line: str, separator: str) -> list[str]:
    row = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in row]


def listed_columns(names: Iterable[str]) -> str:
    """Return column names for a message, leaving out the rest of a long list."""
    shown = [repr(name[:40]) for name in names if name]
    return ", ".join(shown[:25]) + (f" and {len(shown) - 25} more" if len(shown) > 25 else "")
