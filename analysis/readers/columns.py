"""Finding columns whose names differ between programs and versions."""

import re

from ...study.tables import Table


def letters(name: str) -> str:
    """Return a column's name in letters and digits alone: `Time [µs]` is `timeus`."""
    return re.sub(r"[^a-z0-9]", "", re.sub("[\u00b5\u03bc]", "u", name.lower()).replace("\u00b0", "deg"))


def column_like(table: Table, *patterns: str) -> str | None:
    """Return the first column whose letters match a pattern, trying the patterns in order."""
    found = (key for pattern in patterns for key in table.cells if re.fullmatch(pattern, letters(str(key))))
    return next(map(str, found), None)
