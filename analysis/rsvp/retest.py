"""The re-test: each condition's rates, and whether they are those that were promised.

The functions take usable trials, with `subject`, `source`, `condition`, `exposure` and `response`.
"""

import pandas as pd

from .behaviour import performance, rate_with_interval, trial_mean
from .crossed import Estimate

PROMISE_TOLERANCE = 0.05
LIMIT_CONDITIONS = 12

_USUAL_ORDER = ("made_easy", "easy", "original", "made_hard", "hard")


def ordered_conditions(trials: pd.DataFrame) -> list[str]:
    """Return the conditions: easy, original and hard, and then any others."""
    present = set(trials["condition"].unique())
    return [name for name in _USUAL_ORDER if name in present] + sorted(present - set(_USUAL_ORDER))


def comparable_trials(trials: pd.DataFrame) -> pd.DataFrame:
    """Drop the observers who saw just one condition, wherever that condition also has observers who saw several.

    Otherwise an earlier group, which saw only the originals, would shift their hit rate beside the others'.
    """
    saw_several = trials.groupby("subject")["condition"].transform("nunique") > 1
    return trials[saw_several | ~saw_several.groupby(trials["condition"]).transform("any")]


def condition_table(trials: pd.DataFrame) -> pd.DataFrame:
    """Return each condition's hit rate with its interval, and its false alarms and d' over all observers."""
    rows = []
    for condition in ordered_conditions(trials):
        own = trials[trials["condition"] == condition]
        targets, summary = own[own["target_present"]], performance(own)
        first_views = targets["response"][targets["exposure"] == 0]
        _, low, high = rate_with_interval(targets, "response")
        caveats = {
            "no interval: too few observers or targets, or no variation": low is None,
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


def promised_trials(trials: pd.DataFrame) -> pd.DataFrame:
    """Return the trials that test a predicted `hit_rate`.

    These are the first views of each target. A condition that has none gives its repeated views, which are shown
    but not judged.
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
        error = trial_mean(own, surplus)
        low, high = error.interval if error else (None, None)
        are_first_views = own["exposure"].min() == 0
        rows.append(
            {
                "condition": condition,
                "sequences": own["sequence"].nunique(),
                "views": "first" if are_first_views else "repeated",
                "predicted": own["hit_rate"].mean(),
                "observed": own["response"].mean(),
                "error": surplus.mean(),
                "low": low,
                "high": high,
                "verdict": _verdict(error)
                if are_first_views
                else "untested: the observers had seen these targets before",
            }
        )
    return pd.DataFrame(rows)


def _verdict(error: Estimate | None) -> str:
    """A promise is kept if the whole interval of its error is within the tolerance, and missed if none of it is."""
    if error is None:
        return "untested: too few observers or targets"
    low, high = error.interval
    if low >= -PROMISE_TOLERANCE and high <= PROMISE_TOLERANCE:
        return f"within {100 * PROMISE_TOLERANCE:g} points"
    if low > PROMISE_TOLERANCE or high < -PROMISE_TOLERANCE:
        return "missed"
    return f"undecided: the error may or may not be over {100 * PROMISE_TOLERANCE:g} points"
