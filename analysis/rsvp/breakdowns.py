"""Hits by position, by rate and by any other column, and whether the rate changed them.

The functions take usable trials, as `RsvpData` has them.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...core.files import natural_key
from ...core.labels import one_spelling
from ...core.tables import MISSING, column_key
from ...stimuli.rsvp.sets import REORDERING_COLUMNS
from ...study.rsvp.trial_columns import COMMON_TYPES
from .behaviour import is_held, performance, rate_with_interval
from .contrasts import WITHIN, compare_levels, holm
from .crossed import CONFIDENCE
from .timings import timing_labels
from .verdict import SMALLEST_EFFECT, p_text

MOST_LEVELS = 12
_BINS = 4  # for a column of numbers that has more levels than that
_LEAST_TRIALS_PER_LEVEL = 2  # on average. With fewer, a column is a name for each trial
# What we, PsychoPy, jsPsych and OpenSesame record unasked.
_BOOKKEEPING = re.compile(
    r".*\.(this[a-z]+|ran|order|started|stopped|keys|rt|corr|duration|t)|count_.+|time_.+|trial_index|internal_node_id"
    r"|date|expstart|expname|psychopyversion|framerate|image_?[0-9]+|(own_)*left_out|(second_)?decoy_position"
    r"|this(trial|rep)?n|piloting|sequence_number|latin_square_row|focus_lost|(flips|offsets)_ms|picture_(width|height)_px"
)


def design_levels(trials: pd.DataFrame) -> dict[str, pd.Series]:
    """Return the level of each trial, by timing, position and category, wherever these vary."""
    levels = {"timing": timing_labels(trials)}
    if "target_position" in trials:
        positions = trials["target_position"].where(trials["target_present"]).round().astype("Int64")
        levels["target_position"] = positions.astype("category")
    if "target_category" in trials:
        levels["target_category"] = one_spelling(trials["target_category"], []).astype("category")
    return {name: each for name, each in levels.items() if each.nunique() > 1}


def own_levels(trials: pd.DataFrame, own_columns: pd.DataFrame) -> Iterator[tuple[str, pd.Series | None]]:
    """Yield each of the lab's own columns that varies, with each trial's level, or None if it has too many.

    A column that only tells the observers apart is passed over, since it may hold their names.
    """
    for name in own_columns.columns:
        if name in (*COMMON_TYPES, *REORDERING_COLUMNS) or _BOOKKEEPING.fullmatch(column_key(name)):
            continue
        words = own_columns[name][trials.index].astype("str").str.strip()
        words = one_spelling(words.mask(words.str.lower().isin(set(MISSING) - {"none"})), [])
        n_levels, by_observer = words.nunique(), words.groupby(trials["subject"]).nunique()
        if n_levels > 1 and not (by_observer.max() == 1 and n_levels > by_observer.sum() / 2):
            yield name, _levels(words)


def _levels(words: pd.Series) -> pd.Series | None:
    numbers = pd.to_numeric(words.str.replace(",", "."), errors="coerce").astype(float)
    is_numeric = np.isfinite(numbers).sum() == words.count()
    if words.nunique() <= min(MOST_LEVELS, words.count() / _LEAST_TRIALS_PER_LEVEL):
        by_number = list(words[numbers.sort_values().index].dropna().unique())
        return words.astype(
            pd.CategoricalDtype(by_number if is_numeric else sorted(by_number, key=natural_key))
        )
    if not is_numeric:
        return None
    bins = pd.qcut(numbers, _BINS, duplicates="drop").cat.remove_unused_categories()
    ends = numbers.groupby(bins, observed=True).agg(["min", "max"])
    return bins.cat.rename_categories([f"{low:.10g} to {high:.10g}" for low, high in ends.to_numpy()])


def rates_by(trials: pd.DataFrame, levels: pd.Series) -> pd.DataFrame:
    """Return each level's hit rate with its interval, and its false alarms and d' if it has trials of both kinds."""
    rows = []
    for level, own in trials.groupby(levels, observed=True):
        summary, targets = performance(own), own[own["target_present"]]
        rates = zip(("hit_rate", "low", "high"), rate_with_interval(targets, "response"), strict=True)
        others = {name: summary[name] for name in ("blank_trials", "false_alarm_rate", "d_prime")}
        rows.append({"level": str(level), "target_trials": len(targets), **dict(rates), **others})
    return pd.DataFrame(rows)


def rate_effect(trials: pd.DataFrame) -> dict[str, Any] | None:
    """Compare the slowest timing with the fastest, in hits and in false alarms. None if there is only one.

    Held trials do not count, since their staircases undo any effect.
    """
    trials = trials[~is_held(trials)]
    labels = timing_labels(trials)
    if labels.nunique() < 2:
        return None
    fastest, slowest = labels.min(), labels.max()
    pair = trials.assign(condition=labels.astype("str"))[labels.isin([fastest, slowest])]
    tests = [compare_levels(pair[pair["target_present"] == kind], slowest) for kind in (True, False)]
    for test, corrected in zip(tests, holm(np.array([test["p"] for test in tests])), strict=True):
        test |= {"p_holm": corrected, "differs": bool(corrected < 1 - CONFIDENCE)}
    hits, false_alarms = tests
    return {
        "fastest": fastest,
        "slowest": slowest,
        "effect_found": hits["differs"] and hits["design"] == WITHIN,
        "summary": _rate_summary(fastest, slowest, tests),
        "hits": hits,
        "false_alarms": false_alarms,
    }


def _rate_summary(fastest: str, slowest: str, tests: Sequence[dict[str, Any]]) -> str:
    hits, false_alarms = tests
    if np.isnan(hits["p"]):
        return f"The effect of rate cannot be tested: {hits['design']}."
    numbers = f"From pictures of {fastest} to pictures of {slowest}, hits changed by {points_text(hits)}."
    if not hits["differs"]:
        is_small = max(-hits["low"], hits["high"]) < SMALLEST_EFFECT
        return f"No effect of rate was found{'' if is_small else ', but these data cannot rule one out'}. {numbers}"
    if hits["design"] != WITHIN:
        return f"{numbers} That need not be an effect of rate, since the comparison is {hits['design']}."
    verdict = f"The rate changed the hit rate. {numbers}"
    if false_alarms["differs"]:
        verdict += f" False alarms changed too, by {points_text(false_alarms)}, so compare d'."
    return verdict


def points_text(test: dict[str, Any]) -> str:
    """Give a difference between two rates in percentage points, with its interval and its corrected p."""
    difference, low, high = (100 * test[name] for name in ("difference", "low", "high"))
    return f"{difference:+z.1f} points (95% interval {low:+z.1f} to {high:+z.1f}, {p_text(test['p_holm'])})"
