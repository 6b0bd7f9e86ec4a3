"""The power of a re-test: simulate studies, and analyse each as the report would."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from ...study.rsvp.observers import ObserverModel
from .contrasts import compare_conditions

# How much the effect of reordering varies between observers and between targets, in units of d'. Without
# this variation, the simulation would underestimate how many observers are needed.
EFFECT_SD_OBSERVERS = 0.1
EFFECT_SD_TARGETS = 0.2


def simulate_retest(
    hit_rates: Sequence[float], targets: int, observers: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Return the trials of a counterbalanced session: each observer sees each target once, and as many blanks.

    Observers and targets vary as in the default `ObserverModel`, around each condition's hit rate. Conditions are
    named by their index.
    """
    people, conditions = ObserverModel(), len(hit_rates)
    observer, target = np.divmod(np.arange(observers * targets), targets)
    condition = (observer + target) % conditions
    spreads = [1, people.observer_sd, people.target_sd, EFFECT_SD_OBSERVERS, EFFECT_SD_TARGETS]
    evidence = (
        ndtri(hit_rates)[condition] * np.linalg.norm(spreads)  # keeps the averages, whatever the spreads
        + rng.normal(0, people.observer_sd, observers)[observer]
        + rng.normal(0, people.target_sd, targets)[target]
        + rng.normal(0, EFFECT_SD_OBSERVERS, (observers, conditions))[observer, condition]
        + rng.normal(0, EFFECT_SD_TARGETS, (targets, conditions))[target, condition]
    )
    chance = np.append(ndtr(evidence), np.full(len(evidence), people.false_alarm_rate))
    return pd.DataFrame(
        {
            "subject": np.tile(observer, 2),
            "source": np.append(target, targets + target),
            "condition": np.tile(condition, 2),
            "target_present": np.repeat([True, False], len(evidence)),
            "response": rng.random(len(chance)) < chance,
            "exposure": 0,
            "visit": 0,
        }
    )


def count_detections(
    hit_rates: Sequence[float], targets: int, observers: int, studies: int, seed: Sequence[int]
) -> np.ndarray:
    """Count, for every two conditions in turn, the simulated studies in which the report finds an effect."""
    rng, conditions = np.random.default_rng(seed), range(len(hit_rates))
    studies_run = (simulate_retest(hit_rates, targets, observers, rng) for _ in range(studies))
    return np.sum([compare_conditions(trials, conditions).hits["effect"] for trials in studies_run], axis=0)
