"""`rsvp score`: the masking of each sequence, and its predicted hit rate."""

import pandas as pd

from ..core.argument_types import checks_types
from ..core.files import PathLike
from ..core.results import check_output
from ..core.tables import write_table
from ..core.workers import using_workers
from ..modeling.rsvp.hit_rates import predictor_for
from ..modeling.rsvp.predictors.predictor import PredictorSource
from ..modeling.rsvp.set_scores import set_scores
from ..stimuli.rsvp_sets import SetSource, read_set

SCORES_KIND = "RSVP scores"


@checks_types
def score_rsvp_set(
    set_path: SetSource,
    output: PathLike | None = None,
    *,
    predictor: PredictorSource | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Measure how strongly each sequence of a set masks its target, and predict its hit rate.

    Parameters
    ----------
    set_path
        A set, its file or its data frame.
    output
        Where to write the table, if anywhere.
    predictor
        A predictor or its file, which adds the hit rate (from 0 to 1) of each sequence with a target. At a
        timing that it was not trained on, that is missing, and `hit_rate_note` says so.
    workers, scheduler
        How many cores to use, all by default; or the address of a Dask scheduler. See `core.using_workers`.

    Returns
    -------
    DataFrame
        A row for each sequence. `masking` is the flankers' mean surprise minus the target's, so positive is hard.
        `forward_masking` and `backward_masking` are the same for the flanker before and the flanker after alone.
        Without a target it is measured at the decoy, and without either it is missing. A second target has the
        same columns, with `second_` in front. The set's own columns follow, as in its `to_frame`.

    Examples
    --------
    >>> from surpriselab import workflows
    >>> scores = workflows.score_rsvp_set("sample.csv", predictor="predictor.json")
    >>> scores[["sequence", "masking", "hit_rate"]].shape
    (8, 3)
    """
    if output is not None:
        check_output(output, SCORES_KIND)
    rsvp_set = read_set(set_path)
    trained = None if predictor is None else predictor_for(predictor, rsvp_set.sequences)
    with using_workers(workers, scheduler):
        scores = set_scores(rsvp_set, trained)
    if output is not None:
        write_table(scores, output, SCORES_KIND, rsvp_set.origin | (trained.origin if trained else {}))
    return scores
