"""A gaze file whose format is not yet known, and the description of a format."""

import re
import zlib
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ...core.errors import InputError
from ...core.table_headers import Header, find_header
from ...core.tables import LIMIT_MB
from .columns import column_like, letters
from .plain import SAMPLE_COLUMNS
from .reading import Reading

_HEAD_BYTES = 4096


class GazeFile:
    """A file, with the clues from which its format is recognised.

    Attributes
    ----------
    name
        Its name in lower case, without any `.gz`.
    head, gzipped
        The first 4 kB of its content, unpacked, and whether it is gzipped.
    """

    def __init__(self, path: Path, telling_columns: Sequence[str]) -> None:
        self.path, self.name = path, path.name.lower().removesuffix(".gz")
        self.head, self.gzipped = _head(path)
        self._telling_column = re.compile("|".join(telling_columns))
        if not self.head.strip() and not self.gzipped:
            raise InputError(f"{path}: the file is empty. Check the path.")

    @cached_property
    def header(self) -> Header:
        """The table's header: the first row with two columns that some format knows. Without one, it is an error."""

        def is_header(keys: Sequence[str]) -> bool:
            return sum(bool(self._telling_column.fullmatch(letters(key))) for key in keys) >= 2

        try:
            return find_header(self.path, (), is_header, LIMIT_MB)
        except InputError as error:
            expected = f"the columns {', '.join(SAMPLE_COLUMNS)}, or those of a tracker that we know"
            raise InputError(str(error).replace("the expected columns", expected)) from error


class GazeFormat(NamedTuple):
    """How to recognise a format, and how to read it.

    For a table, `columns` is a pattern that matches its typical column names, after `letters` has simplified
    them.
    """

    matches: Callable[[GazeFile], bool]
    read: Callable[[GazeFile], Reading]
    columns: str = ""


def table_format(
    columns: str, matches: Callable[[Header], bool], read: Callable[[Header], Reading]
) -> GazeFormat:
    """Describe the table that one tracker's software exports, which is recognised by its column names.

    A table with a column `x_px` never matches: it is read as a plain table.
    """
    return GazeFormat(
        lambda file: not column_like(file.header, "xpx") and matches(file.header),
        lambda file: read(file.header),
        columns,
    )


def _head(path: Path) -> tuple[bytes, bool]:
    """Return the start of the file's content, and whether the file is gzipped."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if not head.startswith(b"\x1f\x8b"):
        return head, False
    try:
        return zlib.decompressobj(wbits=31).decompress(head, _HEAD_BYTES), True
    except zlib.error as error:
        raise InputError(f"{path}: the gzip archive is damaged ({error}). Copy it again.") from error
