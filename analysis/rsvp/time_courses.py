"""Surprise around the target in easy and hard sequences: the numbers of the paper's Figs 3-6 and Table 1.

`courses` is [sequence, frame around the target, feature, statistic], with NaN where a sequence has no such frame.
"""

from itertools import product

import numpy as np
import pandas as pd
from scipy import special

from ...modeling.rsvp.masking import FEATURES
from ...modeling.rsvp.predictors.inputs import PAPER_STATISTICS
from ...modeling.rsvp.predictors.terms import REACH
from .crossed import CONFIDENCE

LAGS = np.arange(-REACH, REACH + 1)  # in pictures from the target
LEAST_IN_CLASS = 3


def _mean_and_error(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the mean over sequences, its squared standard error, and the degrees of freedom."""
    columns = pd.DataFrame(values.reshape(len(values), -1))
    return columns.mean().to_numpy(), columns.sem().to_numpy() ** 2, columns.count().to_numpy() - 1


def _p(t: np.ndarray, df: np.ndarray) -> np.ndarray:
    return 2 * special.stdtr(df, -np.abs(t))


def _margin(error: np.ndarray, df: np.ndarray) -> np.ndarray:
    return np.sqrt(error) * special.stdtrit(df, 1 - (1 - CONFIDENCE) / 2 / len(LAGS))


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(len(top), np.nan), where=bottom > 0)


def _with_note(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(note=np.where(table.isna().any(axis=1), "too few sequences, or no variation", ""))


def class_comparison(easy: np.ndarray, hard: np.ndarray, picture_ms: float) -> pd.DataFrame:
    """Compare the classes at each frame with Welch's t test.

    Margins and `p_bonferroni` are corrected for the frames of one feature, and `p_bonferroni_figure` for all
    the features too.
    """
    table = pd.DataFrame(
        product(picture_ms * LAGS, FEATURES, PAPER_STATISTICS), columns=["time_ms", "feature", "statistic"]
    )
    summaries = {"easy": _mean_and_error(easy), "hard": _mean_and_error(hard)}
    for name, (mean, error, df) in summaries.items():
        table[name] = mean
        table[f"{name}_margin"] = _margin(error, df)
    error = summaries["easy"][1] + summaries["hard"][1]
    t = _ratio(summaries["easy"][0] - summaries["hard"][0], np.sqrt(error))
    df = _ratio(error**2, np.sum([_ratio(each**2, df) for _, each, df in summaries.values()], axis=0))
    p = _p(t, df)
    corrected = {"p_bonferroni": p * len(LAGS), "p_bonferroni_figure": p * len(LAGS) * len(FEATURES)}
    table = table.assign(t=t, df=df, p=p, **{name: each.clip(max=1) for name, each in corrected.items()})
    return _with_note(table.sort_values(["statistic", "feature"], kind="stable", ignore_index=True))


def mean_surprise(courses: np.ndarray) -> np.ndarray:
    """Return mean combined surprise, [sequence, frame]."""
    return courses[:, :, FEATURES.index("combined"), PAPER_STATISTICS.index("mean")]


def surprise_gain(classes: dict[str, np.ndarray], picture_ms: float) -> pd.DataFrame:
    """Return Fig 3B: mean combined surprise less each sequence's own average, with corrected margins."""
    table = pd.DataFrame({"time_ms": picture_ms * LAGS})
    for name, courses in classes.items():
        values = mean_surprise(courses)
        mean, error, df = _mean_and_error(values - np.nanmean(values, axis=1, keepdims=True))
        table[name] = mean
        table[f"{name}_margin"] = _margin(error, df)
    return _with_note(table)


def flanker_table(classes: dict[str, np.ndarray]) -> pd.DataFrame:
    """Return Table 1: paired t tests of the target against the mean of its flankers. A positive t is a W."""
    table = pd.DataFrame(product(PAPER_STATISTICS, FEATURES), columns=["statistic", "feature"])
    for name, courses in classes.items():
        gain = courses[:, REACH] - (courses[:, REACH - 1] + courses[:, REACH + 1]) / 2
        mean, error, df = _mean_and_error(gain.swapaxes(1, 2))
        t = _ratio(mean, np.sqrt(error))
        table[f"t_{name}"], table[f"p_{name}"] = t, _p(t, df)
        table[f"p_{name}_bonferroni"] = (_p(t, df) * len(table)).clip(max=1)
    return _with_note(table)
