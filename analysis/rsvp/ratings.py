"""ROC curves from confidence ratings, and the confusions among categories."""

from typing import Any

import numpy as np
import pandas as pd

from ...core.labels import label_key
from ...study.rsvp.trial_columns import NO_CATEGORY
from .crossed import Estimate

_MOST_POINTS = 20


def rated_trials(trials: pd.DataFrame, prefix: str) -> pd.DataFrame:
    """Return the usable trials that have a rating, with `present` and `evidence`, which rises from no to yes.

    `prefix` is empty for the first target and `second_` for the second, which counts only where the first was found.
    """
    rated = trials.dropna(subset=[f"{prefix}confidence", f"{prefix}response"])
    if prefix:
        rated = rated[rated["target_present"] & rated["response"]]
    ratings, said_yes = rated[f"{prefix}confidence"].astype(float), rated[f"{prefix}response"].astype(bool)
    if "question" not in rated:  # other software's scales have to be told from their answers
        if ratings[said_yes].max() < ratings[~said_yes].min():  # the scale runs from yes to no
            ratings = -ratings
        elif ratings[said_yes].min() <= ratings[~said_yes].max():  # it says how sure the answer was
            ratings = (ratings - ratings.min() + 1) * np.where(said_yes, 1, -1)
    return rated.assign(present=rated[f"{prefix}target_present"].astype(bool), evidence=ratings)


def roc_curve(rated: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Any]] | None:
    """Return the observers' mean ROC curve, and the mean area under their own curves with its interval.

    Only observers with trials of both kinds count. None if there are none.
    """
    rated = rated[rated.groupby("subject")["present"].transform("nunique") == 2]
    if rated.empty:
        return None
    levels = np.unique(rated["evidence"])
    if len(levels) > _MOST_POINTS:
        levels = np.unique(np.quantile(rated["evidence"], np.linspace(0, 1, _MOST_POINTS), method="lower"))
    at_least = pd.DataFrame(rated["evidence"].to_numpy()[:, None] >= [np.inf, *levels[::-1]], rated.index)
    false_alarms, hits = (
        at_least.groupby([rated["present"], rated["subject"]]).mean().groupby(level=0).mean().to_numpy()
    )
    curve = pd.DataFrame(
        {"at_least": [np.nan, *levels[::-1]], "false_alarm_rate": false_alarms, "hit_rate": hits}
    )
    areas = np.array([_area(own) for _, own in rated.groupby("subject")])
    low, high = None, None
    if len(areas) > 1:
        mean = Estimate(areas.mean(), areas.std(ddof=1) / len(areas) ** 0.5, len(areas) - 1)
        low, high = np.clip(mean.interval, 0, 1)
    return curve, {
        "observers": len(areas),
        "trials": len(rated),
        "area": areas.mean(),
        "low": low,
        "high": high,
    }


def _area(rated: pd.DataFrame) -> float:
    """Return the chance that a trial with a target is rated above one without. A tie counts as half."""
    ranks, n_targets = rated["evidence"].rank(), rated["present"].sum()
    return (ranks[rated["present"]].mean() - (n_targets + 1) / 2) / (len(rated) - n_targets)


def confusion_table(trials: pd.DataFrame, prefix: str) -> pd.DataFrame:
    """Count the trials by the category that was `shown`, in rows, and the one that was named, in columns."""
    answered = trials.dropna(subset=f"{prefix}response")
    shown, named = (
        answered[f"{prefix}{name}"].fillna(NO_CATEGORY).map(label_key)
        for name in ("target_category", "category_response")
    )
    names = sorted({*shown, *named}, key=lambda name: (name == NO_CATEGORY, name))
    counts = pd.crosstab(shown, named).reindex(index=names, columns=names, fill_value=0)
    return (
        counts[counts.any(axis=1)].add_prefix("named_").rename_axis(index="shown", columns=None).reset_index()
    )
