"""`rsvp reorder`: the same pictures and target positions, in the order that best meets a goal."""

from collections.abc import Sequence
from typing import Literal

from ..core.argument_types import checks_types
from ..core.errors import InputError
from ..core.files import PathLike, is_same_file
from ..core.workers import using_workers
from ..modeling.rsvp.own_goal import SetObjective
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
    objective: SetObjective | None = None,
    side: Literal["forward", "backward"] | None = None,
    match: Sequence[str] = (),
    condition: str | None = None,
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
        Put the target's surprise as far above both flankers' (`"easy"`), or below both (`"hard"`), as can be.
    masking
        Bring both sides of every sequence to this masking, which equates the set. `score_rsvp_set` shows its range.
    hit_rate, predictor
        Bring every sequence to this hit rate, from 0 to 1, according to a predictor or its file.
    trust_predictor
        Use all that the predictor fitted, even what held-out data did not support.
    objective
        A goal of your own, to maximise: a function of a sequence, its `Stream` and an order, that returns a number.
    side
        With `to` or `masking`: change only `"forward"` or `"backward"` masking, and hold the other flanker.
    match
        Keep `"contrast"`, `"luminance"` or both around the target as in random orders, averaged over the set.
    condition
        A name for the new orders, in place of one made from the goal.
    seed
        The same seed gives the same orders.
    overwrite
        Replace a different set of the same name.
    workers, scheduler
        How many cores to use, all by default; or the address of a Dask scheduler. See `core.using_workers`.

    Returns
    -------
    ReorderedSet
        An `RsvpSet`, with the `outcomes` of the search and an `audit` of what else it changed.

    Examples
    --------
    >>> from surpriselab import stimuli, workflows
    >>> hard = workflows.reorder_rsvp_set(stimuli.read_set("sample.csv")[:2], to="hard")
    >>> hard[0].condition
    'made_hard'
    >>> (hard.outcomes["masking_after"] > hard.outcomes["masking_before"]).tolist()
    [True, True]
    """
    request = GoalRequest(
        to=to,
        masking=masking,
        hit_rate=hit_rate,
        predictor=predictor,
        trust_predictor=trust_predictor,
        objective=objective,
        side=side,
        match=match,
        condition=condition,
    )
    original = read_set(set_path)
    if output is not None:
        if original.path and is_same_file(output, original.path):
            raise InputError(f"{output}: this is the set being reordered. Give the new set another name.")
        check_set_output(output, overwrite=overwrite)
    with using_workers(workers, scheduler):
        reordered = reorder_set(original, request, seed)
    return reordered if output is None else reordered.write(output, overwrite=overwrite)
