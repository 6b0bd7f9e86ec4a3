"""The re-test: did reordering change the hit rate, and by as much as was promised?

The functions take usable trials, with `subject`, `source`, `condition`, `exposure` and `response`.
"""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from .behaviour import performance
from .crossed import CONFIDENCE, Estimate, crossed_difference, crossed_mean

PROMISE_TOLERANCE = 0.05
LIMIT_CONDITIONS = 12
CONFOUNDED = "confounded with earlier exposure"

_MOST_VIEWS = 3  # any more earlier views count as this many
_USUAL_ORDER = ("made_easy", "easy", "original", "made_hard", "hard")
# From the strictest comparison to the loosest: what each holds constant, besides the target.
_COMPARISONS = {
    "within observers": ["subject", "exposure"],
    "between observers": ["exposure"],
    CONFOUNDED: ["subject"],
}


def ordered_conditions(trials: pd.DataFrame) -> list[str]:
    """Return the conditions: easy, original and hard, and then any others."""
    present = set(trials["condition"].unique())
    return [name for name in _USUAL_ORDER if name in present] + sorted(present - set(_USUAL_ORDER))


def condition_table(trials: pd.DataFrame) -> pd.DataFrame:
    """Return each condition's hit rate with its interval, and its false alarms and d' over all observers."""
    rows = []
    for condition in ordered_conditions(trials):
        own = trials[trials["condition"] == condition]
        targets, summary = own[own["target_present"]], performance(own)
        first_views = targets["response"][targets["exposure"] == 0]
        mean = _mean(targets, targets["response"])
        low, high = np.clip(mean.interval, 0, 1) if mean else (None, None)
        caveats = {
            "no interval: too few observers or targets, or no variation": mean is None,
            "no first views": first_views.empty,
            "no trial without a target": not summary["blank_trials"],
        }
        rows.append(
            {"condition": condition, "observers": own["subject"].nunique()}
            | {"target_trials": len(targets), "hit_rate": summary["hit_rate"], "low": low, "high": high}
            | {"first_view_hit_rate": None if first_views.empty else first_views.mean()}
            | {name: summary[name] for name in ("false_alarm_rate", "d_prime")}
            | {"note": "; ".join(caveat for caveat, applies in caveats.items() if applies)}
        )
    return pd.DataFrame(rows)


def contrast_table(trials: pd.DataFrame) -> pd.DataFrame:
    """Compare the hit rates of every two conditions, on the targets that were shown in both.

    `p_holm` is corrected for the number of comparisons. `effect` is true where it is below 0.05 and the
    design separates the conditions from earlier exposure.
    """
    targets = trials[trials["target_present"]]
    columns = {name: pd.factorize(targets[name])[0] for name in ("subject", "source")}
    columns["exposure"] = targets["exposure"].to_numpy().clip(max=_MOST_VIEWS)
    columns |= {name: targets[name].to_numpy() for name in ("condition", "response")}
    rows = [_contrast(columns, *pair) for pair in combinations(ordered_conditions(targets), 2)]
    for row, corrected in zip(rows, holm(np.array([row["p"] for row in rows], float)), strict=True):
        row |= {"p_holm": corrected, "effect": corrected < 1 - CONFIDENCE and row["design"] != CONFOUNDED}
    return pd.DataFrame(rows)


def _contrast(columns: dict[str, np.ndarray], first: str, second: str) -> dict[str, Any]:
    in_first, in_second = (columns["condition"] == name for name in (first, second))
    shared = np.intersect1d(columns["source"][in_first], columns["source"][in_second])
    kept = (in_first | in_second) & np.isin(columns["source"], shared)
    answers, observers, sources = (columns[name][kept] for name in ("response", "subject", "source"))
    row = {"first": first, "second": second, "targets": len(shared)}
    row |= dict.fromkeys(("difference", "low", "high", "df", "p"))
    if not len(shared):
        return row | {"design": "no target was shown in both"}
    for design, controls in _COMPARISONS.items():
        factors = [columns[name][kept] for name in controls]
        if found := crossed_difference(answers, in_first[kept], observers, sources, factors):
            low, high = found.interval
            numbers = {"difference": found.value, "low": low, "high": high, "df": found.df, "p": found.p}
            return row | numbers | {"design": design}
    return row | {"design": "too few observers or targets, or no variation"}


def holm(p_values: np.ndarray) -> np.ndarray:
    """Return Holm's corrected p values. Tests that could not be made stay NaN, and do not count."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    corrected = np.full(len(p_values), np.nan)
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected


def promised_trials(trials: pd.DataFrame) -> pd.DataFrame:
    """Return the trials that test a predicted `hit_rate`.

    These are the first views of each target. In a condition that has no first views, repeated views are used.
    """
    promised = trials[trials["target_present"] & trials["hit_rate"].notna()]
    least_exposure = promised.groupby("condition")["exposure"].transform("min")
    return promised[(promised["exposure"] == 0) | (least_exposure > 0)]


def promise_table(promised: pd.DataFrame) -> pd.DataFrame:
    """Compare predicted with observed hit rates in each condition, given `promised_trials`."""
    rows = []
    for condition in ordered_conditions(promised):
        own = promised[promised["condition"] == condition]
        surplus = own["response"] - own["hit_rate"]
        error = _mean(own, surplus)
        low, high = error.interval if error else (None, None)
        rows.append(
            {
                "condition": condition,
                "sequences": own["sequence"].nunique(),
                "views": "first" if own["exposure"].min() == 0 else "repeated",
                "predicted": own["hit_rate"].mean(),
                "observed": own["response"].mean(),
                "error": surplus.mean(),
                "low": low,
                "high": high,
                "verdict": _verdict(error),
            }
        )
    return pd.DataFrame(rows)


def _verdict(error: Estimate | None) -> str:
    if error is None:
        return "untested: too few observers or targets"
    if abs(error.value) <= PROMISE_TOLERANCE:
        return f"within {100 * PROMISE_TOLERANCE:g} points"
    return "missed" if error.p < 1 - CONFIDENCE else "undecided: run more observers"


def _mean(trials: pd.DataFrame, values: pd.Series) -> Estimate | None:
    observers, sources = (pd.factorize(trials[name])[0] for name in ("subject", "source"))
    return crossed_mean(values.to_numpy(dtype=float), observers, sources) if len(trials) else None
