"""The attentional blink: how often the second target (T2) is found, given that the first (T1) was, at each lag.

The functions take usable trials, with `lag`, `second_target_present` and `second_response`.
"""

from typing import Any

import numpy as np
import pandas as pd

from ...core.labels import label_key
from ...stimuli.rsvp.timing import BLINK_MS, BLINK_OVER_MS
from .behaviour import rate_with_interval
from .breakdowns import points_text
from .contrasts import TOO_FEW, holm, numbers_of
from .crossed import CONFIDENCE, crossed_difference
from .retest import ordered_conditions
from .timings import timing_labels
from .verdict import SMALLEST_EFFECT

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

    T2 given T1 at the lags within `BLINK_MS` is compared with that at the lags from `BLINK_OVER_MS` on or, if there
    are none, at the longest. Observers and timings are held constant.
    """
    both = trials[trials["second_target_present"] & trials["lag"].notna()]
    tests: list[dict[str, Any]] = [
        {"condition": name} | _contrast(both[both["condition"] == name]) for name in ordered_conditions(both)
    ]
    for test, corrected in zip(tests, holm(np.array([test["p"] for test in tests])), strict=True):
        test |= {"p_holm": corrected, "blink": bool(corrected < 1 - CONFIDENCE and test["difference"] < 0)}
    sentences = [
        f"{test['condition']}: {_verdict(test)}" if len(tests) > 1 else _verdict(test) for test in tests
    ]
    return {
        "effect_found": any(test["blink"] for test in tests),
        "summary": " ".join(sentences),
        "contrasts": tests,
    }


def _contrast(both: pd.DataFrame) -> dict[str, Any]:
    longest = both.groupby("timing", observed=True)["lag"].transform("max")
    is_late = _is_over(both["lag_ms"]) | (both["lag"] == longest)
    is_early = both["lag_ms"].between(BLINK_MS[0] * (1 - _ROUNDING), BLINK_MS[1] * (1 + _ROUNDING)) & ~is_late
    is_compared = (is_early | is_late) & is_early.groupby(both["timing"], observed=True).transform("any")
    if not is_compared.any():
        reason = "it needs a lag that puts T2 {} to {} ms after T1, and a longer one".format(*BLINK_MS)
        return numbers_of(None) | {"reason": reason}
    used = both[is_compared & both["response"]]
    if used.empty:
        return numbers_of(None) | {"reason": "T1 was never found at the lags that it compares"}
    is_early = is_early[used.index]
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
    numbers = f"At {early} ms after T1, against {late} ms, T2 given T1 differed by {points_text(test)}."
    is_over = _is_over(test["late_ms"][0])
    if not is_over:
        numbers += f" A blink lasts about {BLINK_OVER_MS} ms, so against a longer lag it could look deeper."
    if test["blink"]:
        return f"There was an attentional blink. {numbers}"
    doubt = "" if is_over and test["low"] > -SMALLEST_EFFECT else ", but these data cannot rule one out"
    return f"No attentional blink was found{doubt}. {numbers}"


def _is_over(lag_ms: Any) -> Any:
    return lag_ms >= BLINK_OVER_MS * (1 - _ROUNDING)
