"""What each observer did: hits, false alarms, sensitivity, bias and response times."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from .crossed import Estimate, crossed_mean


def z_rate(count: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Return rates as z scores. A rate of 0 or 1 is moved inwards by half a trial, so that it stays finite."""
    return ndtri(np.clip(count, 0.5, total - 0.5) / total)


def signal_detection(hits: int, targets: int, false_alarms: int, blanks: int) -> tuple[float, float] | None:
    """Return d' and the criterion c, or None without trials of both kinds."""
    if not targets or not blanks:
        return None
    z_hit, z_false_alarm = z_rate(np.array([hits, false_alarms]), np.array([targets, blanks])).tolist()
    return z_hit - z_false_alarm, -(z_hit + z_false_alarm) / 2


def usable(trials: pd.DataFrame) -> pd.DataFrame:
    """Return the trials that count: answered, and not excluded. Their `response` is a plain boolean."""
    return trials[trials["exclusion"] == ""].astype({"response": bool})


def performance(trials: pd.DataFrame) -> dict[str, Any]:
    """Summarise any group of trials. A measure that cannot be computed is None, and `note` says why."""
    kept = usable(trials)
    present, said_yes = kept["target_present"].to_numpy(), kept["response"].to_numpy()
    targets, blanks = int(present.sum()), int((~present).sum())
    hits, false_alarms = int((present & said_yes).sum()), int((~present & said_yes).sum())
    d_prime, criterion = signal_detection(hits, targets, false_alarms, blanks) or (None, None)
    times_ms = kept["rt_ms"].dropna()
    hit_times_ms = kept["rt_ms"][present & said_yes].dropna()
    caveats = {
        "no trial with a target": not targets,
        "no trial without a target": not blanks,
        "a rate of 0 or 1 was moved by half a trial for d'": d_prime is not None
        and (hits in (0, targets) or false_alarms in (0, blanks)),
        "no response times": times_ms.empty,
        "no timed hit": hit_times_ms.empty and not times_ms.empty,
    }
    return {
        "trials": len(trials),
        "left_out": len(trials) - len(kept),
        "target_trials": targets,
        "hits": hits,
        "hit_rate": hits / targets if targets else None,
        "blank_trials": blanks,
        "false_alarms": false_alarms,
        "false_alarm_rate": false_alarms / blanks if blanks else None,
        "d_prime": d_prime,
        "criterion": criterion,
        "median_rt_ms": None if times_ms.empty else float(times_ms.median()),
        "median_hit_rt_ms": None if hit_times_ms.empty else float(hit_times_ms.median()),
        "note": "; ".join(caveat for caveat, applies in caveats.items() if applies),
    }


def observer_table(trials: pd.DataFrame) -> pd.DataFrame:
    """Return the `performance` of each observer."""
    return pd.DataFrame([{"subject": name} | performance(own) for name, own in trials.groupby("subject")])


def exclusion_table(trials: pd.DataFrame) -> pd.DataFrame:
    """Count the trials left out, by observer and reason."""
    left_out = trials[trials["exclusion"] != ""].rename(columns={"exclusion": "reason"})
    return left_out.groupby(["subject", "reason"]).size().reset_index(name="trials")


def trial_mean(trials: pd.DataFrame, values: pd.Series) -> Estimate | None:
    """Estimate the mean of a value of some trials, with observers and sequences as samples."""
    observers, sources = (pd.factorize(trials[name])[0] for name in ("subject", "source"))
    return crossed_mean(values.to_numpy(dtype=float), observers, sources) if len(trials) else None


def rate_with_interval(trials: pd.DataFrame, column: str) -> tuple[float | None, float | None, float | None]:
    """Return the share of yes in a column of answers, and the ends of its 95% interval, as far as they can be had."""
    mean = trial_mean(trials, trials[column])
    low, high = np.clip(mean.interval, 0, 1).tolist() if mean else (None, None)
    return float(trials[column].mean()) if len(trials) else None, low, high


def is_held(trials: pd.DataFrame) -> pd.Series:
    """Tell which trials had an order that a staircase chose."""
    return trials.reindex(columns=["hold"])["hold"].notna()
