"""BIDS `_physioevents` files, whose times are written in several ways."""

from typing import Any

import numpy as np
import pandas as pd

from ...core.table_headers import column_key
from .bids_files import bids_header, bids_rows, stated_ms_per_unit
from .recording import check_message_count, event_table, message_table
from .rows import Rows
from .time_units import usual_step

_NO_TEXT = ("", "n/a")
_OVERLAP_MS = 100  # events of one kind should not overlap, but this much is put down to rounding


def onset_source(described: dict[str, Any]) -> str | None:
    """Return the key of the samples' column that the onsets refer to: `n/a` for row numbers, or None if unsaid.

    The drafts of the standard, and eye2bids after them, call this field `ForeignIndexColumn`.
    """
    name = described.get("OnsetSource", described.get("ForeignIndexColumn"))
    return name and column_key(name)


def read_marks(
    samples: Rows, described: dict[str, Any], ms_per_stamp: float | None, eye: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the messages and the events that belong to `samples`, whose column `time_ms` is their clock."""
    path = samples.header.path
    path = path.with_name(path.name.replace("_physio.", "_physioevents."))
    if not path.exists() or "Columns" not in described or len(samples) < 2:
        return message_table(), event_table()
    rows = bids_rows(
        bids_header(path, described["Columns"]), ["onset", "duration"], ["trial_type", "message"]
    )
    check_message_count(path, len(rows))
    onset_ms = _onset_ms(rows.numbers["onset"], samples, described, ms_per_stamp)
    table = pd.DataFrame({"onset_ms": onset_ms.round(6), "duration": rows.numbers.get("duration", np.nan)})
    for key in ("trial_type", "message"):
        table[key] = None
        if key in rows.text:
            table[key] = pd.Series(rows.text[key], dtype="str").mask(rows.says(key, _NO_TEXT))
    events = table.dropna(subset=["onset_ms", "trial_type"]).sort_values("onset_ms", kind="stable")
    duration_ms = events["duration"] * _ms_per_duration(events, described, samples.numbers["time_ms"].max())
    kinds = events["trial_type"].astype("str").str.lower()
    events = events.assign(kind=kinds, eye=eye, offset_ms=(events["onset_ms"] + duration_ms).round(6))
    return message_table(table["onset_ms"], table["message"]), event_table(events)


def _onset_ms(
    onsets: np.ndarray, samples: Rows, described: dict[str, Any], ms_per_stamp: float | None
) -> np.ndarray:
    """Put the onsets on the samples' clock. Where the sidecar leaves a choice, take what fits the samples best."""
    time_ms, source = samples.numbers["time_ms"], onset_source(described)
    if source not in (None, "n/a", "timestamp"):
        return _interpolated(onsets, samples.numbers[source], time_ms)
    choices = []
    if source != "n/a" and (ms_per_onset := stated_ms_per_unit(described, "onset")):
        choices += [onsets * ms_per_onset, time_ms[0] + onsets * ms_per_onset]
    are_whole = not (np.nan_to_num(onsets) % 1).any()
    if source == "n/a" or (source is None and (are_whole or not ms_per_stamp)):
        choices.append(_interpolated(onsets, np.arange(len(time_ms), dtype=float), time_ms))
    if source != "n/a" and ms_per_stamp:
        choices.append(onsets * ms_per_stamp)
    first_ms, last_ms = time_ms.min(), time_ms.max()
    counts = [((first_ms <= onset_ms) & (onset_ms <= last_ms)).sum() for onset_ms in choices]
    # Some messages come before the samples, so a later choice must fit clearly better to win.
    return next(
        onset_ms for onset_ms, count in zip(choices, counts, strict=True) if count >= 0.8 * max(counts)
    )


def _interpolated(onsets: np.ndarray, index: np.ndarray, time_ms: np.ndarray) -> np.ndarray:
    """Look onsets up in a rising column of the samples. Beyond its ends, time goes on at the same rate."""
    ms_per_step = usual_step(time_ms) / usual_step(index)
    return np.interp(onsets, index, time_ms) + (onsets - onsets.clip(index[0], index[-1])) * ms_per_step


def _ms_per_duration(events: pd.DataFrame, described: dict[str, Any], end_ms: float) -> float:
    """Return the milliseconds in one unit of the events' `duration`.

    BIDS asks for seconds, but eye2bids writes milliseconds, as did the examples in the standard's drafts.
    Milliseconds read as seconds would run into the next event of the kind, or past the end of the recording.
    """
    stated = stated_ms_per_unit(described, "duration") or 1000.0
    lasting = events[events["duration"] > 0]
    next_ms = lasting.groupby("trial_type")["onset_ms"].shift(-1)
    room_ms = next_ms.where(next_ms > lasting["onset_ms"], end_ms) - lasting["onset_ms"] + _OVERLAP_MS
    fits_better = (lasting["duration"] * stated > room_ms).mean() > 0.5 and lasting["duration"].median() >= 5
    return 1.0 if stated == 1000 and fits_better else stated
