"""Surprise around the target in easy and hard sequences: the numbers of the paper's Figs 3-6 and Table 1.

`courses` is [sequence, frame around the target, feature, statistic], with NaN where a sequence has no such frame.
"""

import warnings
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ...modeling.rsvp.masking import FEATURES
from ...modeling.rsvp.predictors.inputs import PAPER_STATISTICS
from ...modeling.rsvp.predictors.terms import REACH
from .crossed import CONFIDENCE

LAGS = np.arange(-REACH, REACH + 1)  # in pictures from the target
LEAST_IN_CLASS = 3


def _columns(values: np.ndarray) -> np.ndarray:
    """Return [sequence, column]. Tests run along the sequences, one for each column."""
    return values.reshape(len(values), -1).astype(float)


def _t_test(*samples: np.ndarray) -> Any:
    """Test one sample against 0, or two against each other by Welch's test. Missing frames are left out."""
    from scipy import stats  # slow to load

    # SciPy warns of too few sequences, or of no variation. The table's own note already says so.
    with warnings.catch_warnings(action="ignore"):
        if len(samples) == 1:
            return stats.ttest_1samp(samples[0], 0, nan_policy="omit")
        return stats.ttest_ind(*samples, equal_var=False, nan_policy="omit")


def _t_df_p(*samples: np.ndarray) -> list[np.ndarray]:
    """Return t, its degrees of freedom and p. They are NaN where nothing varies, for which SciPy's t is infinite."""
    test = _t_test(*samples)
    return [
        np.where(np.isfinite(test.statistic), each, np.nan) for each in (test.statistic, test.df, test.pvalue)
    ]


def _mean_and_margin(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's mean, and half the width of its interval, Bonferroni-corrected for the frames."""
    low, high = _t_test(values).confidence_interval(1 - (1 - CONFIDENCE) / len(LAGS))
    columns = pd.DataFrame(values)
    return columns.mean().to_numpy(), np.where(columns.std() == 0, 0, (high - low) / 2)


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
    for name, courses in {"easy": easy, "hard": hard}.items():
        table[name], table[f"{name}_margin"] = _mean_and_margin(_columns(courses))
    t, df, p = _t_df_p(_columns(easy), _columns(hard))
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
        gain = values - np.nanmean(values, axis=1, keepdims=True)
        table[name], table[f"{name}_margin"] = _mean_and_margin(gain)
    return _with_note(table)


def flanker_table(classes: dict[str, np.ndarray]) -> pd.DataFrame:
    """Return Table 1: paired t tests of the target against the mean of its flankers.

    A positive t means that the target is more surprising than its flankers: the paper's W shape, as against
    an M.
    """
    table = pd.DataFrame(product(PAPER_STATISTICS, FEATURES), columns=["statistic", "feature"])
    for name, courses in classes.items():
        gain = courses[:, REACH] - (courses[:, REACH - 1] + courses[:, REACH + 1]) / 2
        t, _, p = _t_df_p(_columns(gain.swapaxes(1, 2)))
        table[f"t_{name}"], table[f"p_{name}"] = t, p
        table[f"p_{name}_bonferroni"] = (p * len(table)).clip(max=1)
    return _with_note(table)
