"""Finding columns whose names differ between programs and versions."""

import re

from ...core.table_headers import Header

SIDES = {"left": "(?:left|l)", "right": "(?:right|r)"}


def letters(name: str) -> str:
    """Return a column's name in letters and digits alone: `Time [µs]` is `timeus`."""
    return re.sub(r"[^a-z0-9]", "", re.sub("[\u00b5\u03bc]", "u", name.lower()).replace("\u00b0", "deg"))


def column_like(header: Header, *patterns: str) -> str | None:
    """Return the first column whose letters match a pattern, trying the patterns in order."""
    found = (key for pattern in patterns for key in header.headings if re.fullmatch(pattern, letters(key)))
    return next(found, None)


def column_pair(header: Header, pattern: str) -> tuple[str, str] | None:
    """Return the columns of x and y, given a pattern with `{axis}` in the place of that letter."""
    x, y = (column_like(header, pattern.replace("{axis}", axis)) for axis in "xy")
    return (x, y) if x and y else None


def eye_column(header: Header, pattern: str, side: str) -> str | None:
    """Return a column whose name has one of `SIDES` before or after it, as `left_pupil` or `pupil_left_mm`."""
    return column_like(header, f"({side}(eye)?{pattern}|{pattern}{side}(eye)?)(mm)?")
