"""Turning a table's rows into samples, messages and events, each with its observer."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from .recording import EYES, check_message_count, event_table, eye_samples, message_table, runs, sample_table
from .rows import Rows


class EyeColumns(NamedTuple):
    """The keys of the columns that describe one eye. `flag` and `pupil_flag` say which samples are valid."""

    x: str
    y: str
    pupil: str | None = None
    flag: str | None = None
    pupil_flag: str | None = None


def number_keys(eyes: Mapping[str, EyeColumns]) -> list[str | None]:
    """Return the eyes' columns that hold numbers."""
    return [key for eye in eyes.values() for key in (eye.x, eye.y, eye.pupil)]


def flag_keys(eyes: Mapping[str, EyeColumns]) -> list[str | None]:
    """Return the eyes' columns that hold validity flags."""
    return [key for eye in eyes.values() for key in (eye.flag, eye.pupil_flag)]


def mark_lost(rows: Rows, lost: np.ndarray, *keys: str | None) -> None:
    """Empty some columns of numbers in the `lost` rows."""
    for key in filter(None, keys):
        rows.numbers[key][lost] = np.nan


def samples_of(rows: Rows, time_key: str, eyes: Mapping[str, EyeColumns]) -> pd.DataFrame:
    """Return the samples table. The column `time_key` must be in milliseconds by now.

    One eye's columns are taken over rather than copied.
    """
    values = rows.numbers
    gaze = {
        name: (values[eye.x], values[eye.y], values[eye.pupil] if eye.pupil else np.full(len(rows), np.nan))
        for name, eye in eyes.items()
    }
    if len(eyes) == 1:
        ((name, columns),) = gaze.items()
        samples = eye_samples(values[time_key], *columns, np.full(len(rows), EYES.index(name), np.int8))
    else:
        samples = sample_table([(values[time_key], gaze)])
    if rows.observers is not None:
        samples["observer"] = rows.observers.repeat(len(eyes))
    return samples


def messages_in(rows: Rows, time_key: str, key: str | None, detail_key: str | None = None) -> pd.DataFrame:
    """Return a message for each row in which a text column is filled, followed by any detail in another."""
    if key is None:
        return message_table()
    at = np.flatnonzero(~rows.says(key, [""]))
    check_message_count(rows.header.path, len(at))
    parts = [rows.text[name][at] for name in (key, detail_key) if name]
    text = [" ".join(words).strip() for words in zip(*parts, strict=True)]
    return message_table(rows.numbers[time_key][at], text, rows.observers_at(at))


def row_runs(rows: Rows, *columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first and last row of each stretch in which neither the columns nor the observer change."""
    return runs(*columns) if rows.observers is None else runs(*columns, rows.observers.codes)


def events_between(
    rows: Rows, time_key: str, first: np.ndarray, last: np.ndarray, **columns: object
) -> pd.DataFrame:
    """Return events of both eyes together, which last from the rows `first` to the rows `last`."""
    check_message_count(rows.header.path, len(first))
    time_ms = rows.numbers[time_key]
    events = pd.DataFrame({"onset_ms": time_ms[first], "offset_ms": time_ms[last], **columns})
    return event_table(events.assign(eye="cyclopean"), rows.observers_at(first))
