"""Putting samples in time order, and refusing stamps that cannot be one recording's."""

from pathlib import Path

import numpy as np
import pandas as pd

from ...core.errors import InputError
from .recording import EYES, observer_spans

_TOLERATED_CLASHES = 5


def in_time_order(path: Path, samples: pd.DataFrame) -> pd.DataFrame:
    """Sort each observer's samples that arrived late, taking over the table's columns.

    Two recordings on one clock would be shuffled together, so they are refused.
    """
    time_ms, eyes = samples["time_ms"].to_numpy(), samples["eye"].cat.codes.to_numpy()
    unsorted = []
    for span in observer_spans(samples.get("observer")).values():
        if (time_ms[span][1:] > time_ms[span][:-1]).all():
            continue
        for eye in range(len(EYES)):
            _check_one_clock(path, time_ms[span][eyes[span] == eye])
        if (time_ms[span][1:] < time_ms[span][:-1]).any():
            unsorted.append(span)
    if not unsorted:
        return samples
    order = np.arange(len(samples), dtype=np.int32)
    for span in unsorted:
        order[span] = order[span][np.argsort(time_ms[span], kind="stable")]
    return pd.DataFrame({name: samples.pop(name).array[order] for name in list(samples.columns)}, copy=False)


def _check_one_clock(path: Path, time_ms: np.ndarray) -> None:
    """Refuse one eye's time stamps if they run back over earlier samples, or if many of them are repeated."""
    if (time_ms[1:] > time_ms[:-1]).all():
        return
    steps = _steps(time_ms)
    sorted_steps = _steps(np.sort(time_ms))
    period_ms = np.median(steps[steps > 0]) if (steps > 0).any() else np.inf
    # Sorting puts a late sample into its own gap, but puts a second recording's samples between the first's.
    clashes = (sorted_steps < 0.55 * period_ms).sum() - (np.abs(steps) < 0.55 * period_ms).sum()
    if clashes > _TOLERATED_CLASHES and (steps < 0).mean() < 0.1:
        at = int(np.argmin(steps))
        raise InputError(
            f"{path}: time runs back from {time_ms[at]:.10g} to {time_ms[at + 1]:.10g} ms, over samples "
            "already given. Put each recording in a file of its own, or add an 'eye', 'observer' or 'recording' column."
        )
    repeats = sorted_steps == 0
    rounded_to_ms = period_ms <= 1 and repeats.mean() < 0.55  # as at 1,200 or 2,000 Hz
    if repeats.sum() > _TOLERATED_CLASHES and repeats.mean() > 0.4 and not rounded_to_ms:
        raise InputError(
            f"{path}: most time stamps occur more than once. Add an 'eye' or 'observer' column that tells "
            "the rows apart, or export the stamps with all their digits."
        )


def _steps(time_ms: np.ndarray) -> np.ndarray:
    """Return the differences in single precision, which takes half the memory."""
    return np.subtract(time_ms[1:], time_ms[:-1], out=np.empty(len(time_ms) - 1, np.float32))
