"""Putting samples in time order, and refusing stamps that cannot be one recording's."""

from pathlib import Path

import numpy as np
import pandas as pd

from ...study.errors import InputError

_TOLERATED_CLASHES = 5


def in_time_order(path: Path, samples: pd.DataFrame) -> pd.DataFrame:
    """Sort samples that arrived late. Two recordings on one clock would be shuffled together: refuse them."""
    people = ["observer"] if "observer" in samples else []
    for _, rows in samples.groupby("observer") if people else [("", samples)]:
        for eye in rows["eye"].unique():
            _check_one_clock(path, rows["time_ms"].to_numpy()[rows["eye"] == eye])
    if not people and (np.diff(samples["time_ms"]) >= 0).all():
        return samples
    return samples.sort_values([*people, "time_ms"], kind="stable", ignore_index=True)


def _check_one_clock(path: Path, time_ms: np.ndarray) -> None:
    steps = np.diff(time_ms)
    if (steps > 0).all():
        return
    sorted_steps = np.diff(np.sort(time_ms))
    period_ms = np.median(steps[steps > 0]) if (steps > 0).any() else np.inf
    clashes = (sorted_steps < 0.55 * period_ms).sum() - (np.abs(steps) < 0.55 * period_ms).sum()
    if clashes > _TOLERATED_CLASHES and (steps < 0).mean() < 0.1:
        at = int(np.argmin(steps))
        raise InputError(
            f"{path}: time runs back from {time_ms[at]:.10g} to {time_ms[at + 1]:.10g} ms, over samples "
            "already given. Put each recording in a file of its own, or add an 'eye' or 'observer' column."
        )
    repeats = sorted_steps == 0
    rounded_to_ms = period_ms <= 1 and repeats.mean() < 0.55  # as at 1,200 or 2,000 Hz
    if repeats.sum() > _TOLERATED_CLASHES and repeats.mean() > 0.4 and not rounded_to_ms:
        raise InputError(
            f"{path}: most time stamps occur more than once. Add an 'eye' or 'observer' column that tells "
            "the rows apart, or export the stamps with all their digits."
        )
