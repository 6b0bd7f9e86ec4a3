"""The samples table as CSV text. It has millions of rows, which pandas would take a minute to format."""

from collections.abc import Iterator

import numba
import numpy as np
import pandas as pd

from ...study.tables import table_text
from .recording import EYES

_ROWS_AT_ONCE = 100_000
_DECIMALS = 4
_LARGEST = 1e14  # more would overflow an integer once the decimals are shifted in
_LONGEST_ROW_BYTES = 100
_COMMA, _MINUS, _POINT, _ZERO, _NEWLINE = b",-.0\n"
_NUMBERS = ["time_ms", "x_px", "y_px", "pupil"]


def sample_text(samples: pd.DataFrame) -> Iterator[bytes]:
    """Yield the CSV in pieces, with up to four decimals."""
    names = np.array(EYES, "S").view(np.uint8).reshape(len(EYES), -1)
    yield table_text(samples.head(0)).encode()
    for start in range(0, len(samples), _ROWS_AT_ONCE):
        rows = samples.iloc[start : start + _ROWS_AT_ONCE]
        numbers = np.array([rows[name] for name in _NUMBERS])
        if len(rows.columns) > len(_NUMBERS) + 1 or (np.abs(numbers) > _LARGEST).any():
            yield table_text(rows, header=False).encode()  # people's names need its quoting and guards
        else:
            text = np.empty(len(rows) * _LONGEST_ROW_BYTES, np.uint8)
            yield text[: _format(numbers, names[rows["eye"].cat.codes], text)].tobytes()


@numba.njit(cache=True, nogil=True)
def _format(numbers: np.ndarray, eyes: np.ndarray, text: np.ndarray) -> int:
    """Write rows of time, x, y, eye and pupil into `text`, and return its length."""
    at = 0
    for row in range(numbers.shape[1]):
        for column in range(4):
            if column == 3:
                for letter in eyes[row]:
                    text[at] = letter
                    at += letter != 0
                text[at] = _COMMA
                at += 1
            value = numbers[column, row]
            if not np.isnan(value):
                scaled, decimals = int(abs(value) * 10**_DECIMALS + 0.5), _DECIMALS
                text[at] = _MINUS
                at += value < 0 and scaled > 0
                while decimals and scaled % 10 == 0:
                    scaled, decimals = scaled // 10, decimals - 1
                digits, rest = 1, scaled
                while rest >= 10 or digits <= decimals:
                    digits, rest = digits + 1, rest // 10
                at += digits + (decimals > 0)
                back = at
                for digit in range(digits):
                    back -= 1
                    if decimals and digit == decimals:
                        text[back] = _POINT
                        back -= 1
                    text[back], scaled = _ZERO + scaled % 10, scaled // 10
            text[at] = _NEWLINE if column == 3 else _COMMA
            at += 1
    return at
