"""Numbers as different locales write them."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

MISSING = ("", "n/a", "na", "nan", "none", "null", "#n/a", ".", "-")
ROWS_FOR_MARKS = 500

_OTHER_MARK = {",": ".", ".": ","}


class Marks(NamedTuple):
    """Which characters to read as the decimal mark and as the thousands separator.

    If a comma or point is in neither field, a number such as `1,234` that could be read both ways is refused.
    """

    decimal: str
    thousands: str = ""


class NotANumberError(ValueError):
    """A cell is not a number, or can be read as two different numbers. `row` is the label of its row."""

    def __init__(self, row: object, problem: str) -> None:
        super().__init__(problem)
        self.row = row


def evident_marks(cells: pd.Series) -> Marks | None:
    """Infer the marks from unambiguous cells, such as `0,5` or `1.234.567`.

    Returns None if there are no such cells, or if they disagree.
    """
    evident = [
        Marks(mark, other)
        for mark, other in _OTHER_MARK.items()
        if (
            cells.str.fullmatch(_written_with(mark)) & ~cells.str.fullmatch(_ambiguous_with(mark + other))
        ).any()
    ]
    return evident[0] if len(evident) == 1 else None


def table_marks(first_rows: pd.DataFrame, separator: str, *, groups_thousands: bool = True) -> Marks:
    """Infer a table's marks from its first rows or, failing that, from its separator.

    Pass `groups_thousands=False` for a program that never writes thousands separators. An ambiguous comma or
    point is then read as the decimal mark.
    """
    cells = pd.Series(first_rows.to_numpy().ravel(), dtype=object).drop_duplicates()
    if evident := evident_marks(cells):
        return evident
    if groups_thousands:
        return Marks("," if separator == ";" else ".")
    return Marks(",." if "," in "".join(cells) else ".,")


def parse_numbers(cells: pd.Series, missing: Collection[str], usual_marks: Marks) -> pd.Series:
    """Convert a column of text to floats, with NaN for the (lower-case) words in `missing`.

    The column as a whole tells whether its commas and points mark decimals or thousands. Where it cannot,
    as when it holds only the likes of `1.234`, `usual_marks` decide.
    """
    with suppress(ValueError):
        values = _floats(cells)
        if "." in usual_marks.decimal or "." not in "".join(cells):
            return values
    cells = cells.mask(cells.str.lower().isin(list(missing)), "")
    plain = cells.str.replace("\u2212", "-").str.replace(r"(?<=\d)[\s'\u2019](?=\d{3}\b)", "", regex=True)
    marks = evident_marks(plain) or usual_marks
    unknown = "".join(set(_OTHER_MARK) - set(marks.decimal + marks.thousands))
    if unknown and (doubtful := plain.str.fullmatch(_ambiguous_with(unknown))).any():
        row: Any = doubtful.idxmax()
        name = "comma" if unknown == "," else "point"
        raise NotANumberError(
            row,
            f"{cells.loc[row]!r}, whose {name} could mark decimals or thousands. "
            f"Write decimals with {marks.decimal!r}, and nothing between thousands.",
        )
    if marks.thousands:
        grouped = plain.str.fullmatch(_written_with(marks.decimal))
        plain = plain.mask(grouped, plain.str.replace(marks.thousands, "", regex=False))
    plain = plain.str.replace(",", ".", regex=False)
    try:
        return _floats(plain)
    except ValueError:
        row = (pd.to_numeric(plain, errors="coerce").isna() & (plain != "")).idxmax()
        raise NotANumberError(row, f"{cells.loc[row][:60]!r}; expected a number.") from None


def _written_with(decimal: str) -> str:
    """Return the pattern of a number with this decimal mark, the other mark between its thousands, or both."""
    grouped = rf"[1-9]\d{{0,2}}(?:[{_OTHER_MARK[decimal]}]\d{{3}})+"
    return rf"[+-]?(?:{grouped}(?:[{decimal}]\d*)?|\d*[{decimal}]\d+(?:[eE][+-]?\d+)?)"


def _ambiguous_with(marks: str) -> str:
    """Return the pattern of a number like `1,234`, whose mark could be for decimals or thousands."""
    return rf"[+-]?[1-9]\d{{0,2}}[{marks}]\d{{3}}"


def _floats(cells: pd.Series) -> pd.Series:
    text = cells.to_numpy(dtype=object)
    return pd.Series(np.where(text == "", "nan", text).astype(float), cells.index, name=cells.name)
