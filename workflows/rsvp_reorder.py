"""`rsvp reorder`: the same pictures and target positions, in the order that best meets a goal."""

from typing import Literal

from ..core.argument_types import checks_types
from ..core.errors import InputError
from ..core.files import PathLike, is_same_file
from ..core.workers import using_workers
from ..modeling.rsvp.predictors.predictor import PredictorSource
from ..modeling.rsvp.reordering import GoalRequest, ReorderedSet, reorder_set
from ..stimuli.rsvp.set_files import check_set_output
from ..stimuli.rsvp_sets import SetSource, read_set


@checks_types
def reorder_rsvp_set(
    set_path: SetSource,
    output: PathLike | None = None,
    *,
    to: Literal["easy", "hard"] | None = None,
    masking: float | None = None,
    hit_rate: float | None = None,
    predictor: PredictorSource | None = None,
    trust_predictor: bool = False,
    seed: int = 0,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> ReorderedSet:
    """Reorder each sequence of a set around its target, toward one goal. An interrupted run resumes.

    Parameters
    ----------
    set_path
        A set, its file or its data frame.
    output
        Where to write the new set, if anywhere.
    to
        Make masking as low (`"easy"`) or as high (`"hard"`) as the pictures allow.
    masking
        Bring every sequence to this masking, which also equates the set. `score_rsvp_set` shows its range.
    hit_rate, predictor
        Bring every sequence to this hit rate, from 0 to 1, according to a predictor or its file.
    trust_predictor
        Use all that the predictor fitted, even what held-out data did not support.
    seed
        The same seed gives the same orders.
    overwrite
        Replace a different set of the same name.
    workers, scheduler
        How many cores to use, all by default; or the address of a Dask scheduler. See `core.using_workers`.

    Returns
    -------
    ReorderedSet
        An `RsvpSet`, with the `outcomes` of the search.

    Examples
    --------
    >>> from surpriselab import stimuli, workflows
    >>> hard = workflows.reorder_rsvp_set(stimuli.read_set("sample.csv")[:2], to="hard")
    >>> hard[0].condition
    'made_hard'
    >>> (hard.outcomes["masking_after"] > hard.outcomes["masking_before"]).tolist()
    [True, True]
    """
    request = GoalRequest(to, masking, hit_rate, predictor, trust_predictor)
    original = read_set(set_path)
    if output is not None:
        if original.path and is_same_file(output, original.path):
            raise InputError(f"{output}: this is the set being reordered. Give the new set another name.")
        check_set_output(output, overwrite=overwrite)
    with using_workers(workers, scheduler):
        reordered = reorder_set(original, request, seed)
    return reordered if output is None else reordered.write(output, overwrite=overwrite)
