"""How many observers a re-test needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from ...core.arguments import argument
from ...core.errors import InputError
from ...core.labels import label_key
from ...core.notebook import Brief
from ...core.progress import track
from ...core.workers import parallel_map
from ...modeling.rsvp.hit_rates import predicted_hit_rates, predictor_for
from ...modeling.rsvp.predictors.predictor import PredictorSource
from ...stimuli.rsvp.sets import RsvpSet
from ...stimuli.rsvp_sets import timed_sequences
from .power import count_detections
from .retest import LIMIT_CONDITIONS

LIMIT_TARGETS = 5000
_OBSERVERS_PER_CONDITION = (2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32)
_STUDIES_PER_BATCH, _BATCHES = 25, 8
_HOPELESS_SHORTFALL = 0.3  # if the first batch's power is this far below the goal, the rest are skipped


@dataclass(frozen=True, repr=False)
class RetestPlan(Brief):
    """What `plan_retest` found.

    Attributes
    ----------
    hit_rates, targets
        The hit rate expected of each condition, and how many targets each observer sees.
    contrast
        The two conditions whose difference the plan is for.
    power
        A row for each number of `observers` tried. `power` is the share of simulated `studies` that found that
        difference. With more than two conditions, there is also a column for each pair.
    observers
        The first of those numbers that is enough, if any is.
    """

    hit_rates: Mapping[str, float]
    targets: int
    contrast: tuple[str, str]
    power: pd.DataFrame
    observers: int | None

    def _summary(self) -> str:
        rates = " against ".join(f"{rate:.0%}" for rate in map(self.hit_rates.get, self.contrast))
        needed = f"run {self.observers} observers" if self.observers else "no group that was tried is enough"
        return f"for {rates} with {self.targets} targets, {needed}"

    def _main_table(self) -> pd.DataFrame:
        return self.power


def expected_hit_rates(
    sets: Sequence[RsvpSet],
    predictor: PredictorSource | None,
    hit_rates: Sequence[float],
    targets: int | None,
) -> tuple[dict[str, float], int]:
    """Return each condition's hit rate and the number of targets, as given or else from the sets."""
    if bool(sets) == bool(hit_rates) or (hit_rates and targets is None):
        raise InputError(
            f"give either the sets of the re-test, or {argument('hit_rates')} for each condition "
            f"and {argument('targets')}."
        )
    if not sets:
        return {f"condition {number}": rate for number, rate in enumerate(hit_rates, 1)}, targets or 0
    expected, n_shared = _expected(sets, predictor)
    return expected, targets or n_shared


def retest_plan(
    hit_rates: Mapping[str, float], targets: int, contrast: Sequence[str], power: float, seed: int
) -> RetestPlan:
    """Simulate ever larger groups, until one finds the difference `contrast` with the chance `power`."""
    if not 2 <= len(hit_rates) <= LIMIT_CONDITIONS or not all(0 < rate < 1 for rate in hit_rates.values()):
        raise InputError(
            f"a re-test needs 2 to {LIMIT_CONDITIONS} conditions, with hit rates between 0 and 1."
        )
    if not len(hit_rates) * 2 <= targets <= LIMIT_TARGETS or not 0.05 < power < 1:
        raise InputError(
            f"plan for {len(hit_rates) * 2} to {LIMIT_TARGETS:,} targets, and a power between 0.05 and 1."
        )
    pair = _powered_pair(hit_rates, contrast)
    if hit_rates[pair[0]] == hit_rates[pair[1]]:
        raise InputError(f"{' and '.join(pair)} have the same hit rate, so there is no difference to find.")
    table = _power_curve(hit_rates, targets, pair, power, seed)
    enough = table["observers"][table["power"] >= power]
    return RetestPlan(hit_rates, targets, pair, table, int(enough.iloc[0]) if len(enough) else None)


def _expected(sets: Sequence[RsvpSet], predictor: PredictorSource | None) -> tuple[dict[str, float], int]:
    """Return each condition's mean predicted hit rate over the targets that all of them have, and their number."""
    parts = []
    for one in sets:
        if predictor is not None:
            sequences, trained = timed_sequences([one]), predictor_for(predictor, one.sequences)
            trained.require_timings(sequence.timing for sequence in sequences)
            rates = predicted_hit_rates(sequences, trained)["hit_rate"]
        elif "hit_rate" in one.table:
            rates = one.table.numbers("hit_rate")
        else:
            raise InputError(
                f"{one.label}: promises no hit rates. Add {argument('predictor')}. Or leave out the sets, and give "
                f"{argument('targets')} and, for each condition, {argument('hit_rates')}."
            )
        parts += [
            (each.source, each.condition, rate) for each, rate in zip(one.sequences, rates, strict=True)
        ]
    table = (
        pd.DataFrame(parts, columns=["source", "condition", "rate"])
        .pivot_table("rate", "source", "condition")
        .dropna()
    )
    if table.empty:
        raise InputError("these sets have no target in common. Give a set and its reorderings.")
    return {str(condition): float(rate) for condition, rate in table.mean().items()}, len(table)


def _powered_pair(hit_rates: Mapping[str, float], contrast: Sequence[str]) -> tuple[str, str]:
    """Return the two conditions that were asked for or, by default, those whose hit rates are furthest apart."""
    pairs = list(combinations(hit_rates, 2))
    if not contrast:
        return max(pairs, key=lambda pair: abs(hit_rates[pair[0]] - hit_rates[pair[1]]))
    for pair in pairs:
        if sorted(map(label_key, pair)) == sorted(map(label_key, contrast)):
            return pair
    raise InputError(
        f"{argument('contrast')} takes two of these conditions: {', '.join(map(repr, hit_rates))}."
    )


def _power_curve(
    hit_rates: Mapping[str, float], targets: int, pair: tuple[str, str], wanted: float, seed: int
) -> pd.DataFrame:
    pairs, rows = list(combinations(hit_rates, 2)), []
    for observers in track(
        [each * len(hit_rates) for each in _OBSERVERS_PER_CONDITION], "Simulating studies"
    ):
        batch = partial(count_detections, list(hit_rates.values()), targets, observers, _STUDIES_PER_BATCH)
        seeds = [(seed, observers, number) for number in range(_BATCHES)]
        found = [batch(seeds[0])]
        if found[0][pairs.index(pair)] / _STUDIES_PER_BATCH > wanted - _HOPELESS_SHORTFALL:
            found += parallel_map(batch, seeds[1:])
        studies = _STUDIES_PER_BATCH * len(found)
        powers = dict(zip(pairs, np.sum(found, axis=0) / studies, strict=True))
        power = powers[pair]
        row = {
            "observers": observers,
            "studies": studies,
            "power": power,
            "power_se": np.sqrt(power * (1 - power) / studies),
        }
        rows.append(row | {" against ".join(names): each for names, each in powers.items() if len(pairs) > 1})
        if power >= wanted:
            break
    return pd.DataFrame(rows)
