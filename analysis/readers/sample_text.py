"""The samples table as CSV text. It has millions of rows, which pandas would take a minute to format."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...core.kernels import compiled
from ...core.tables import table_text
from .recording import EYES, observer_spans

_ROWS_AT_ONCE = 100_000
_DECIMALS = 4
_LARGEST_WITH_DECIMALS = 9e14  # more would overflow an integer once the decimals are shifted in
_LARGEST = 1e18  # more is no measurement, and is written as missing
_LONGEST_NUMBERS_BYTES = 100
_COMMA, _MINUS, _POINT, _ZERO = b",-.0"
_NUMBERS = ["time_ms", "x_px", "y_px", "pupil"]


def sample_text(samples: pd.DataFrame, *, simulated: bool = False) -> Iterator[bytes]:
    """Yield the CSV in pieces, with up to four decimals. `simulated` adds a column that says so."""
    marks = {"simulated": True} if simulated else {}
    names = np.array(EYES, "S").view(np.uint8).reshape(len(EYES), -1)
    yield table_text(samples.head(0).assign(**marks)).encode()
    for span in observer_spans(samples.get("observer")).values():
        own = samples.iloc[span]
        # What follows the pupil is the same in all of an observer's rows. Names need quoting and guards.
        labels = own.head(1).drop(columns=[*_NUMBERS, "eye"]).assign(**marks)
        ending = b"," + table_text(labels, header=False).encode() if len(labels.columns) else b"\n"
        for start in range(0, len(own), _ROWS_AT_ONCE):
            rows = own.iloc[start : start + _ROWS_AT_ONCE]
            numbers = np.array([rows[name] for name in _NUMBERS])
            text = np.empty(len(rows) * (_LONGEST_NUMBERS_BYTES + len(ending)), np.uint8)
            length = _format(numbers, names[rows["eye"].cat.codes], np.frombuffer(ending, np.uint8), text)
            yield text[:length].tobytes()


@compiled()
def _format(numbers: np.ndarray, eyes: np.ndarray, ending: np.ndarray, text: np.ndarray) -> int:
    """Write rows of time, x, y, eye, pupil and `ending` into `text`, and return its length."""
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
            if abs(value) < _LARGEST:
                if abs(value) < _LARGEST_WITH_DECIMALS:
                    scaled, decimals = int(abs(value) * 10**_DECIMALS + 0.5), _DECIMALS
                else:
                    scaled, decimals = int(abs(value) + 0.5), 0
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
            text[at] = _COMMA
            at += column < 3
        for letter in ending:
            text[at] = letter
            at += 1
    return at
