"""The attentional blink: how often the second target (T2) is found, given that the first (T1) was, at each lag.

The functions take usable trials, with `lag`, `second_target_present` and `second_response`.
"""

from typing import Any

import numpy as np
import pandas as pd

from ...core.labels import label_key
from .behaviour import rate_with_interval
from .breakdowns import points_text
from .contrasts import TOO_FEW, holm, numbers_of
from .crossed import CONFIDENCE, crossed_difference
from .retest import ordered_conditions
from .timings import timing_labels

BLINK_MS = (150, 400)  # after T1's onset. Before that T2 is often spared
RECOVERED_MS = 500

_ROUNDING = 0.03  # so that 6 x 83 ms counts as 500


def with_first_target(trials: pd.DataFrame) -> pd.DataFrame:
    """Return the trials that had a T1 and an answer about T2, with their `timing` and the time from T1 to T2."""
    kept = trials[trials["target_present"] & trials["second_response"].notna()]
    kept = kept.astype({"second_response": bool, "second_target_present": bool, "lag": float})
    return kept.assign(
        timing=timing_labels(kept), lag_ms=kept["lag"] * (kept["picture_ms"] + kept["blank_ms"])
    )


def lag_table(trials: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each condition, timing and lag, given trials from `with_first_target`."""
    rows = []
    for (condition, timing, _), own in trials.groupby(["condition", "timing", "lag"], observed=True):
        both = own[own["second_target_present"]]
        if both.empty:
            continue
        seen, catch = both[both["response"]], own[~own["second_target_present"] & own["response"]]
        rates = zip(("t2_given_t1", "low", "high"), rate_with_interval(seen, "second_response"), strict=True)
        rows.append(
            {"condition": condition, "timing": timing, "lag": round(own["lag"].iloc[0])}
            | {"lag_ms": both["lag_ms"].median(), "trials": len(both)}
            | {"t1_hit_rate": both["response"].mean(), "t1_hits": len(seen), **dict(rates)}
            | {"t2_false_alarm_rate": catch["second_response"].astype(float).mean(), **_swaps(both)}
            | both.filter(["masking", "second_masking"]).mean().to_dict()
        )
    return pd.DataFrame(rows)


def _swaps(trials: pd.DataFrame) -> dict[str, float]:
    """Return the share of trials in which both categories were named, but in the wrong order."""
    names = ["target_category", "second_target_category", "category_response", "second_category_response"]
    if not set(names) <= set(trials):
        return {}
    first, second, named_first, named_second = (trials[name].fillna("").map(label_key) for name in names)
    return {"swapped": ((named_first == second) & (named_second == first) & (first != second)).mean()}


def blink_test(trials: pd.DataFrame) -> dict[str, Any]:
    """Test for a blink in each condition, given trials from `with_first_target`.

    T2 given T1 at the lags within `BLINK_MS` is compared with that at the lags from `RECOVERED_MS` on or, if there
    are none, at the longest. Observers and timings are held constant.
    """
    seen = trials[trials["second_target_present"] & trials["response"] & trials["lag"].notna()]
    tests: list[dict[str, Any]] = [
        {"condition": name} | _contrast(seen[seen["condition"] == name]) for name in ordered_conditions(seen)
    ]
    for test, corrected in zip(tests, holm(np.array([test["p"] for test in tests])), strict=True):
        test |= {"p_holm": corrected, "blink": bool(corrected < 1 - CONFIDENCE and test["difference"] < 0)}
    sentences = [
        f"{test['condition']}: {_verdict(test)}" if len(tests) > 1 else _verdict(test) for test in tests
    ]
    if any(test["late_ms"][0] < RECOVERED_MS * (1 - _ROUNDING) for test in tests if "reason" not in test):
        sentences.append(
            f"A blink lasts about {RECOVERED_MS} ms, so against longer lags it could look deeper."
        )
    return {
        "effect_found": any(test["blink"] for test in tests),
        "summary": " ".join(sentences)
        or "A blink cannot be tested: T1 was never found in a stream with two targets.",
        "contrasts": tests,
    }


def _contrast(seen: pd.DataFrame) -> dict[str, Any]:
    longest = seen.groupby("timing", observed=True)["lag"].transform("max")
    is_late = (seen["lag_ms"] >= RECOVERED_MS * (1 - _ROUNDING)) | (seen["lag"] == longest)
    is_early = seen["lag_ms"].between(BLINK_MS[0] * (1 - _ROUNDING), BLINK_MS[1] * (1 + _ROUNDING)) & ~is_late
    is_used = (is_early | is_late) & is_early.groupby(seen["timing"], observed=True).transform("any")
    if not is_used.any():
        reason = "it needs a lag that puts T2 {} to {} ms after T1, and a longer one".format(*BLINK_MS)
        return numbers_of(None) | {"reason": reason}
    used, is_early = seen[is_used], is_early[is_used]
    observers, sources, timings = (pd.factorize(used[name])[0] for name in ("subject", "source", "timing"))
    answers = used["second_response"].to_numpy()
    found = crossed_difference(
        answers, is_early.to_numpy(), observers, sources, [observers, timings], within_sources=False
    )
    times_ms = {"early_ms": used["lag_ms"][is_early], "late_ms": used["lag_ms"][~is_early]}
    spans_ms = {name: [each.min(), each.max()] for name, each in times_ms.items()}
    return numbers_of(found) | spans_ms | ({} if found else {"reason": TOO_FEW})


def _verdict(test: dict[str, Any]) -> str:
    if "reason" in test:
        return f"A blink cannot be tested: {test['reason']}."
    early, late = (
        " to ".join(dict.fromkeys(f"{each:.0f}" for each in test[name])) for name in ("early_ms", "late_ms")
    )
    lead = "There was an attentional blink." if test["blink"] else "No attentional blink was found."
    return f"{lead} At {early} ms after T1, against {late} ms, T2 given T1 differed by {points_text(test)}."
