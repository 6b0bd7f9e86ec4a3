"""Keeping apart the people and recordings that one table holds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...core.table_headers import Header
from .columns import column_like
from .rows import Rows

_ID = "(id|name|nr|no|num|number|code|label)"
_PERSON = (f"observer{_ID}?", f"(subject|participant|subj|sub|ppt|pp|wearer){_ID}?", f"pid|user{_ID}")
_RECORDING = ("recordingid", f"rec(ording)?{_ID}?", "recordingsessionlabel")
_SESSION = (f"session{_ID}?", f"run{_ID}?")


def observer_columns(header: Header) -> list[str | None]:
    """Return the keys of the columns that name the person, the recording, the session and the run."""
    sessions = [column_like(header, pattern) for pattern in _SESSION]
    return [column_like(header, *_PERSON), column_like(header, *_RECORDING), *sessions]


def keep_apart(rows: Rows, time_key: str, *, name_one_person: bool = False) -> None:
    """Fill in `rows.observers`, and put each one's rows together. `observer_columns` must have been loaded.

    A person with several recordings gets a name for each, such as `p01_2`, since each has its own clock.
    Runs, and a named person's sessions, are not split if they follow one another on one clock, so that a
    trials table can name the person.
    """
    person, recording, session, run = (_if_filled(rows, key) for key in observer_columns(rows.header))
    keys = [person] if person else []
    for key in filter(None, [recording, session, run]):
        spans = _time_spans(rows, [*keys, key], time_key)
        is_own_recording = key == recording or (key == session and not person)
        if _splits_a_group(spans) and (is_own_recording or _overlap(spans)):
            keys.append(key)
    if not keys or not len(rows):
        return
    for key in keys:
        if (empty := rows.says(key, [""])).any() and not empty.all():
            rows.fail(empty, key, "a value")
    observers = _joined([rows.text[key] for key in keys])
    if len(observers.categories) > 1 or name_one_person:
        set_observers(rows, observers)
    if person and len(keys) > 1:
        rows.notes += (
            f"Some people have several recordings, so each recording is an observer of its own, named by "
            f"{' and '.join(keys)}, as in {observers.categories[0]!r}.",
        )


def set_observers(rows: Rows, observers: Any) -> None:
    """Say whose each row is, and put each observer's rows together, in the order of the categories."""
    rows.observers = observers
    if (observers.codes[1:] < observers.codes[:-1]).any():
        rows.keep(np.argsort(observers.codes, kind="stable"))


def _if_filled(rows: Rows, key: str | None) -> str | None:
    """Return `key`, or None if its column is empty: programs write such columns even when nobody filled them in."""
    return key if key and not rows.says(key, [""]).all() else None


def _time_spans(rows: Rows, keys: Sequence[str], time_key: str) -> pd.DataFrame:
    """Return the first and last time of each value of the last key, within each `group` of the other keys."""
    if len(keys) == 1:
        groups = pd.Categorical.from_codes(np.zeros(len(rows), np.int8), pd.Index([""]))
    else:
        groups = _joined([rows.text[key] for key in keys[:-1]])
    parts = _joined([groups, rows.text[keys[-1]]])
    spans = pd.Series(rows.numbers[time_key], copy=False).groupby(parts).agg(["min", "max"])
    group_of_part = np.zeros(len(spans), int)
    group_of_part[parts.codes] = groups.codes
    return spans.assign(group=group_of_part).sort_values(["group", "min"])


def _splits_a_group(spans: pd.DataFrame) -> bool:
    return bool(spans["group"].duplicated().any())


def _overlap(spans: pd.DataFrame) -> bool:
    return bool((spans["min"] <= spans.groupby("group")["max"].shift()).any())


def _joined(columns: Sequence[Any]) -> Any:
    """Join each row's names with underscores, as `p01_2`. The categories are those that occur, sorted."""
    joined = columns[0]
    for column in columns[1:]:
        count = len(column.categories)
        codes, pairs = pd.factorize(joined.codes.astype(np.int64) * count + column.codes)
        names = [
            f"{joined.categories[pair // count]}_{column.categories[pair % count]}" for pair in pairs.tolist()
        ]
        joined = pd.Categorical.from_codes(codes, pd.Index(_distinct(names)))
    occurs = np.zeros(len(joined.categories), bool)
    occurs[joined.codes] = True
    return joined.set_categories(sorted(joined.categories[occurs]))


def _distinct(names: list[str]) -> list[str]:
    """Number any names that came out alike, as `a_b` with `c` and `a` with `b_c` do."""
    repeats = pd.Series(names).groupby(names).cumcount()
    return [f"{name} ({repeat + 1})" if repeat else name for name, repeat in zip(names, repeats, strict=True)]
