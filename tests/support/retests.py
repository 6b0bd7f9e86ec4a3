"""Simulated re-tests, as tables of usable trials, with whatever may mislead their analysis."""

import numpy as np
import pandas as pd

from surpriselab.analysis.rsvp.contrasts import compare_conditions
from surpriselab.analysis.rsvp.retest import ordered_conditions
from surpriselab.analysis.rsvp.verdict import retest_verdict

CONDITIONS = np.array(["made_easy", "original", "made_hard"])


def rotated(subject, source, visit):
    return subject + source + visit


def retest(rng, condition_of=rotated, *, observers=9, targets=60, sessions=1, effect=0.0, **nuisances):
    """Return trials of signal-detection observers. `effect` is how much easy orders gain in d', and hard ones lose.

    The nuisances, in the same units:
    `personal`, `by_target`: how much the effect varies between observers, and between targets;
    `learning`: what each session adds; `criterion`: how much readier people are to say yes in easy orders;
    `caution`: how much less ready they are in all orders;
    `cohort`: how much better the observers from number 8 on are; `dropout`: the share who leave at a random trial.
    """
    size = (
        dict.fromkeys(("personal", "by_target", "learning", "criterion", "caution", "cohort", "dropout"), 0.0)
        | nuisances
    )
    subject, source, visit = np.indices((observers, 2 * targets, sessions)).reshape(3, -1)
    condition, present = condition_of(subject, source, visit) % 3, source < targets
    signal = (
        1.6
        + rng.normal(0, 0.3, observers)[subject]
        + rng.normal(0, size.get("target_sd", 1), 2 * targets)[source]
    )
    signal += effect * (1 - condition) + size["learning"] * visit + size["cohort"] * (subject >= 8)
    signal += rng.normal(0, size["personal"], (observers, 3))[subject, condition]
    signal += rng.normal(0, size["by_target"], (2 * targets, 3))[source, condition]
    threshold = (
        1.2 + size["caution"] + rng.normal(0, 0.25, observers)[subject] - size["criterion"] * (1 - condition)
    )
    trials = pd.DataFrame(
        {
            "subject": subject,
            "sequence": 3 * source + condition,
            "source": source,
            "condition": CONDITIONS[condition],
            "target_present": present,
            "response": present * signal + rng.normal(size=len(subject)) > threshold,
            "exposure": visit,
            "visit": visit,
            "hit_rate": np.nan,
            "hit_rate_before": np.nan,
        }
    )
    share_done = np.where(rng.random(observers) < size["dropout"], rng.random(observers), 1)
    return trials[rng.random(len(trials)) < share_done[subject]]


def verdict_of(trials):
    contrasts = compare_conditions(trials, ordered_conditions(trials))
    return retest_verdict(contrasts, trials[trials["target_present"]], {})


def count_claims(rng, world, studies):
    """Count the studies with an effect of order, and those in which any test of hits or false alarms is significant."""
    found = [compare_conditions(retest(rng, **world), CONDITIONS) for _ in range(studies)]
    differences = sum(each.hits["differs"].any() or each.false_alarms["differs"].any() for each in found)
    return sum(each.hits["effect"].any() for each in found), differences


def later_cohort_without_originals(subject, source, visit):
    return np.where(subject < 8, 1, 2 * ((subject + source) % 2))


def later_cohort_with_all(subject, source, visit):
    return np.where(subject < 8, 1, subject + source)


def originals_first(subject, source, visit):
    return np.where(visit == 0, 1, 2 * ((subject + source) % 2))


# Worlds in which order changes nobody's sensitivity, on average.
NULL_WORLDS = {
    "6 observers": {"observers": 6},
    "12 observers": {"observers": 12},
    "effects that vary and average 0": {"observers": 12, "personal": 0.3, "by_target": 0.4},
    "a better second cohort, without originals": {
        "condition_of": later_cohort_without_originals,
        "observers": 20,
        "cohort": 0.8,
    },
    "a better second cohort, with all orders": {
        "condition_of": later_cohort_with_all,
        "observers": 20,
        "cohort": 0.8,
    },
    "half the observers drop out": {"observers": 12, "dropout": 0.5},
    "originals first, and people learn": {"condition_of": originals_first, "sessions": 2, "learning": 0.8},
    "the criterion shifts": {"observers": 12, "criterion": 0.35},
    "the criterion shifts, with 2% false alarms": {
        "observers": 24,
        "criterion": 0.35,
        "caution": 1,
        "target_sd": 0,
    },
    "the criterion shifts, and targets are alike": {
        "observers": 12,
        "targets": 150,
        "criterion": 0.35,
        "target_sd": 0,
    },
}
