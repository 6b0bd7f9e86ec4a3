"""`rsvp plan`: how many observers a re-test needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ..analysis.rsvp.power import count_detections
from ..analysis.rsvp.retest import LIMIT_CONDITIONS
from ..core.arguments import argument
from ..core.errors import InputError
from ..core.files import PathLike
from ..core.progress import track
from ..core.results import check_output
from ..core.tables import write_table
from ..core.workers import parallel_map, using_workers
from ..modeling.rsvp.hit_rates import predicted_hit_rates, predictor_for
from ..stimuli.rsvp.sets import read_sets

PLAN_KIND = "RSVP plan"
LIMIT_TARGETS = 5000

_OBSERVERS_PER_CONDITION = (2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32)
_BATCH, _BATCHES = 25, 8
_HOPELESS = 0.3  # a first batch this far below the power wanted is not worth finishing


@dataclass(frozen=True)
class RetestPlan:
    """The power of each group size tried, and the first that is enough, if any."""

    hit_rates: Mapping[str, float]
    targets: int
    power: pd.DataFrame
    observers: int | None


def plan_retest(
    sets: Sequence[PathLike] = (),
    output: PathLike | None = None,
    *,
    predictor: PathLike | None = None,
    hit_rates: Sequence[float] = (),
    targets: int | None = None,
    power: float = 0.8,
    seed: int = 0,
    workers: int | None = None,
) -> RetestPlan:
    """Find, by simulation, how many observers make the report find an effect with the chance `power`.

    Give either the `sets` to be run together, with a `predictor` unless they promise hit rates themselves,
    or the `hit_rates` that you expect of the conditions and the number of `targets`.
    """
    with using_workers(workers):
        if output is not None:
            check_output(output, PLAN_KIND)
        if bool(sets) == bool(hit_rates) or (hit_rates and targets is None):
            raise InputError(
                f"give either the sets of the re-test, or {argument('hit_rates')} for each condition and "
                f"{argument('targets')}."
            )
        expected = {f"condition {number}": rate for number, rate in enumerate(hit_rates, 1)}
        expected, available = _expected(sets, predictor) if sets else (expected, 0)
        targets = targets or available
        if not 2 <= len(expected) <= LIMIT_CONDITIONS or not all(0 < rate < 1 for rate in expected.values()):
            raise InputError(
                f"a re-test needs 2 to {LIMIT_CONDITIONS} conditions, with hit rates between 0 and 1."
            )
        if not len(expected) * 2 <= targets <= LIMIT_TARGETS or not 0.05 < power < 1:
            raise InputError(
                f"plan for {len(expected) * 2} to {LIMIT_TARGETS:,} targets, and a power between 0.05 and 1."
            )
        table = _power_curve(list(expected.values()), targets, power, seed)
        if output is not None:
            settings = {"hit_rates": expected, "targets": targets, "power": power, "seed": seed}
            write_table(table.assign(simulated=True), output, PLAN_KIND, settings)
        enough = table["observers"][table["power"] >= power]
        return RetestPlan(expected, targets, table, int(enough.iloc[0]) if len(enough) else None)


def _expected(paths: Sequence[PathLike], predictor: PathLike | None) -> tuple[dict[str, float], int]:
    """Return each condition's mean predicted hit rate over the targets that all of them have, and their number."""
    parts = []
    for one in read_sets(paths, check_pictures=predictor is not None):
        if predictor is not None:
            rates = predicted_hit_rates(one.sequences, predictor_for(predictor, one.sequences))["hit_rate"]
        elif "hit_rate" in one.table:
            rates = one.table.numbers("hit_rate")
        else:
            raise InputError(
                f"{one.path}: promises no hit rates. Add {argument('predictor')}, or give them with "
                f"{argument('hit_rates')}."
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


def _power_curve(hit_rates: list[float], targets: int, wanted: float, seed: int) -> pd.DataFrame:
    rows = []
    for observers in track(
        [each * len(hit_rates) for each in _OBSERVERS_PER_CONDITION], "Simulating studies"
    ):
        batch = partial(count_detections, hit_rates, targets, observers, _BATCH)
        seeds = [(seed, observers, number) for number in range(_BATCHES)]
        found = [batch(seeds[0])]
        if found[0] / _BATCH > wanted - _HOPELESS:
            found += parallel_map(batch, seeds[1:])
        studies = _BATCH * len(found)
        power = sum(found) / studies
        rows.append(
            {
                "observers": observers,
                "studies": studies,
                "power": power,
                "power_se": np.sqrt(power * (1 - power) / studies),
            }
        )
        if power >= wanted:
            break
    return pd.DataFrame(rows)
