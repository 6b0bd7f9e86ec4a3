"""`rsvp score`: the masking of each sequence, and its predicted hit rate."""

import pandas as pd

from ..core.files import PathLike, checksum, name_of
from ..core.labels import own_names
from ..core.results import check_output
from ..core.tables import write_table
from ..core.workers import using_workers
from ..modeling.rsvp.hit_rate_goal import HIT_RATE_COLUMNS
from ..modeling.rsvp.hit_rates import predicted_hit_rates, predictor_for, predictor_settings
from ..modeling.rsvp.statistics import sequence_masking
from ..stimuli.rsvp.sets import read_set

SCORES_KIND = "RSVP scores"


def score_rsvp_set(
    set_path: PathLike,
    output: PathLike | None = None,
    *,
    predictor: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Return a row for each sequence of a set, with its masking; with `output`, also write it there.

    Masking is measured at the target or, without one, at the decoy. It is missing where there is neither.
    A `predictor` adds the hit rate of each sequence with a target, and what else it can tell. The set's own
    columns follow, as text.
    """
    with using_workers(workers, scheduler):
        if output is not None:
            check_output(output, SCORES_KIND)
        rsvp_set = read_set(set_path)
        sequences = rsvp_set.sequences
        trained = None if predictor is None else predictor_for(predictor, sequences)
        scores = pd.DataFrame(
            {
                "sequence": [sequence.name for sequence in sequences],
                "masking": sequence_masking(sequences),
                "target_present": [sequence.target_position is not None for sequence in sequences],
                "source_sequence": [sequence.source for sequence in sequences],
                "condition": [sequence.condition for sequence in sequences],
            }
        )
        if trained:
            scores = scores.join(predicted_hit_rates(sequences, trained))
            scores = scores.assign(
                predictor_has_skill=trained.has_skill, predictor_simulated=trained.simulated
            )
        ours = [*scores.columns, *HIT_RATE_COLUMNS]  # a set's promise must not pass for this predictor's
        own = rsvp_set.extra_columns
        scores = scores.join(own.rename(columns=own_names(own.columns, ours, "set")))
        if output is not None:
            settings = {"set": name_of(set_path), "set_sha256": checksum(set_path)} | predictor_settings(
                predictor
            )
            write_table(scores, output, SCORES_KIND, settings)
        return scores
