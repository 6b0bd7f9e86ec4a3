"""`rsvp plan`: how many observers a re-test needs."""

from collections.abc import Sequence

from ..analysis.rsvp.planning import RetestPlan, expected_hit_rates, retest_plan
from ..core.argument_types import checks_types
from ..core.arguments import as_tuple
from ..core.files import PathLike
from ..core.results import check_output
from ..core.tables import write_table
from ..core.workers import using_workers
from ..modeling.rsvp.predictors.predictor import PredictorSource
from ..stimuli.rsvp_sets import SetSources, read_sets

PLAN_KIND = "RSVP plan"


@checks_types
def plan_retest(
    sets: SetSources = (),
    output: PathLike | None = None,
    *,
    predictor: PredictorSource | None = None,
    hit_rates: Sequence[float] = (),
    targets: int | None = None,
    contrast: Sequence[str] = (),
    power: float = 0.8,
    seed: int = 0,
    workers: int | None = None,
) -> RetestPlan:
    """Find, by simulation, how many observers a re-test needs.

    Parameters
    ----------
    sets
        The sets to be run together. Each is a set, its file or its data frame.
    output
        Where to write the table of power, if anywhere.
    predictor
        A predictor or its file, for sets that do not promise hit rates themselves.
    hit_rates
        In place of `sets`: the hit rate, from 0 to 1, that you expect of each condition.
    targets
        How many targets each observer sees; by default, those that the sets share.
    contrast
        The two conditions whose difference is to be found; by default, those that are furthest apart.
    power
        The chance, from 0 to 1, with which the report should find that difference.
    seed
        The same seed gives the same result.
    workers
        How many cores to use; all by default.

    Returns
    -------
    RetestPlan

    Examples
    --------
    >>> from surpriselab import workflows
    >>> workflows.plan_retest(hit_rates=[0.3, 0.7], targets=100)
    <RetestPlan: for 30% against 70% with 100 targets, run 6 observers>
    """
    if output is not None:
        check_output(output, PLAN_KIND)
    given = read_sets(sets, check_pictures=predictor is not None)
    with using_workers(workers):
        expected, targets = expected_hit_rates(given, predictor, as_tuple(hit_rates), targets)
        plan = retest_plan(expected, targets, as_tuple(contrast), power, seed)
    if output is not None:
        settings = {
            "hit_rates": expected,
            "targets": targets,
            "contrast": plan.contrast,
            "power": power,
            "seed": seed,
        }
        write_table(plan.power.assign(simulated=True), output, PLAN_KIND, settings)
    return plan
