"""Numbers as different locales write them."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd


class NotANumberError(ValueError):
    """A cell is no number, or could be two. `row` is its label."""

    def __init__(self, row: object, problem: str) -> None:
        super().__init__(problem)
        self.row = row


def parse_numbers(cells: pd.Series, missing: Collection[str], *, comma_is_decimal: bool) -> pd.Series:
    """Convert a column of text to floats, with NaN for the (lower-case) words in `missing`.

    The column as a whole tells whether its commas and points are decimal marks or group thousands. Where
    it cannot, `1.234` has a decimal point, and `1,234` is refused unless `comma_is_decimal`.
    """
    with suppress(ValueError):
        return _floats(cells)
    cells = cells.mask(cells.str.lower().isin(list(missing)), "")
    plain = cells.str.replace("\u2212", "-").str.replace(r"(?<=\d)[\s'\u2019](?=\d{3}\b)", "", regex=True)
    grouped = {mark: _grouped_by(plain, mark) for mark in ",."}
    decimal = {mark: (plain.str.contains(mark, regex=False) & ~grouped[mark]).any() for mark in ",."}
    if grouped[","].any() and decimal[","] == decimal["."] and not comma_is_decimal:
        row: Any = grouped[","].idxmax()
        raise NotANumberError(
            row,
            f"{cells.loc[row]!r}, whose comma could mark decimals or thousands. Write decimals with a point.",
        )
    for mark, other in (",.", ".,"):
        if decimal[other] and not decimal[mark]:
            plain = plain.mask(grouped[mark], plain.str.replace(mark, "", regex=False))
    plain = plain.str.replace(",", ".", regex=False)
    try:
        return _floats(plain)
    except ValueError:
        row = (pd.to_numeric(plain, errors="coerce").isna() & (plain != "")).idxmax()
        raise NotANumberError(row, f"{cells.loc[row][:60]!r}; expected a number.") from None


def _grouped_by(cells: pd.Series, mark: str) -> pd.Series:
    """Tell which cells can be read with `mark` between thousands."""
    return cells.str.fullmatch(rf"[+-]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+(?:(?![{mark}])[.,]\d*)?")


def _floats(cells: pd.Series) -> pd.Series:
    text = cells.to_numpy(dtype=object)
    return pd.Series(np.where(text == "", "nan", text).astype(float), cells.index, name=cells.name)
