"""`rsvp reorder`: the same pictures and target positions, in the order that best meets a goal."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import pandas as pd

from ..core.arguments import argument
from ..core.errors import InputError
from ..core.files import PathLike, checksum, name_of
from ..core.tables import write_table
from ..core.workers import using_workers
from ..modeling.rsvp.hit_rate_goal import HIT_RATE_COLUMNS, HitRateTask
from ..modeling.rsvp.hit_rates import predictor_settings
from ..modeling.rsvp.masking_goal import masking_goal
from ..modeling.rsvp.reordering import ReorderedSet, reorder_sequences
from ..stimuli.rsvp.design import with_decoys
from ..stimuli.rsvp.sets import SET_KIND, check_set_output, read_set, set_table


def reorder_rsvp_set(
    set_path: PathLike,
    output: PathLike,
    *,
    to: Literal["easy", "hard"] | None = None,
    masking: float | None = None,
    hit_rate: float | None = None,
    predictor: PathLike | None = None,
    trust_predictor: bool = False,
    seed: int = 0,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> ReorderedSet:
    """Reorder each sequence of a set toward one goal, and write the new set. An interrupted run resumes.

    Parameters
    ----------
    to
        Make masking as low (`"easy"`) or as high (`"hard"`) as the pictures allow.
    masking
        Bring every sequence to this masking, which also equates the set.
    hit_rate, predictor
        Bring every sequence to this hit rate, from 0 to 1, as the predictor sees it.
    trust_predictor
        Use all that the predictor fitted, even what held-out data did not support.
    overwrite
        Replace a different set of the same name.
    """
    with using_workers(workers, scheduler):
        if sum(given is not None for given in (to, masking, hit_rate)) != 1:
            raise InputError(
                f"give exactly one goal: {argument('to', 'easy')}, {argument('to', 'hard')}, "
                f"{argument('masking')} or {argument('hit_rate')}."
            )
        if (hit_rate is None) != (predictor is None):
            raise InputError(
                f"{argument('hit_rate')} and {argument('predictor')} go together. Make a predictor with `rsvp train`."
            )
        original = read_set(set_path)
        if Path(output).exists() and Path(output).samefile(set_path):
            raise InputError(f"{output}: this is the set being reordered. Give the new set another name.")
        check_set_output(output, overwrite=overwrite)
        sequences = with_decoys(original.sequences)
        task = None
        if hit_rate is not None and predictor is not None:
            task = HitRateTask(sequences, hit_rate, predictor, trust=trust_predictor)
        goal = task.goal if task else masking_goal(to, masking)
        result = reorder_sequences(sequences, goal, seed=seed)
        if task:
            result = replace(
                result,
                outcomes=task.promises(result.sequences).join(result.outcomes),
                predictor=task.predictor,
            )
        kept = original.extra_columns.drop(columns=[*result.outcomes, *HIT_RATE_COLUMNS], errors="ignore")
        table = set_table(result.sequences, output, pd.concat([result.outcomes, kept], axis=1))
        check_set_output(output, table, overwrite=overwrite)
        settings = {
            "set": name_of(set_path),
            "set_sha256": checksum(set_path),
            "goal": goal.condition,
            "seed": seed,
        }
        write_table(table, output, SET_KIND, settings | predictor_settings(predictor))
        return result
