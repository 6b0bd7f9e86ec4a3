"""The power of a re-test: simulate studies, and analyse each as the report would."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from ...study.rsvp.observers import ObserverModel
from .retest import contrast_table

# How much the effect of reordering varies between observers and between targets, in units of d'. Without
# this variation, the simulation would underestimate how many observers are needed.
EFFECT_SD_OBSERVERS = 0.1
EFFECT_SD_TARGETS = 0.2


def simulate_retest(
    hit_rates: Sequence[float], targets: int, observers: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Return the trials of a counterbalanced session, in which each observer sees each target once.

    Observers and targets vary as in the default `ObserverModel`, around each condition's hit rate.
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
    response = rng.random(len(evidence)) < ndtr(evidence)
    design = {"subject": observer, "source": target, "condition": condition, "exposure": 0}
    return pd.DataFrame(design | {"target_present": True, "response": response})


def count_detections(
    hit_rates: Sequence[float], targets: int, observers: int, studies: int, seed: Sequence[int]
) -> int:
    """Count the simulated studies in which the report finds a difference between any two conditions."""
    rng = np.random.default_rng(seed)
    tables = (contrast_table(simulate_retest(hit_rates, targets, observers, rng)) for _ in range(studies))
    return sum(bool(table["effect"].any()) for table in tables)
