"""The table that describes each sequence of a set: its masking, and its predicted hit rate."""

import pandas as pd

from ...core.labels import own_names
from ...stimuli.rsvp.set_files import design_table
from ...stimuli.rsvp.sets import HIT_RATE_COLUMNS, RsvpSet
from ...stimuli.rsvp_sets import timed_sequences
from .hit_rates import predicted_hit_rates
from .predictors.predictor import Predictor
from .statistics import masking_table


def set_scores(rsvp_set: RsvpSet, predictor: Predictor | None) -> pd.DataFrame:
    """Return a row for each sequence. The set's own columns come last."""
    sequences = rsvp_set.sequences
    lags = pd.array([sequence.lag for sequence in sequences], "Int64")
    scores = pd.DataFrame(
        {
            "sequence": [sequence.name for sequence in sequences],
            **masking_table(sequences),
            "target_present": [sequence.target_position is not None for sequence in sequences],
            "source_sequence": [sequence.source for sequence in sequences],
            "condition": [sequence.condition for sequence in sequences],
        }
    ).join(design_table(sequences))
    if not lags.isna().all():
        scores["lag"] = lags
    if predictor:
        timed = timed_sequences([rsvp_set])
        scores = scores.join(predicted_hit_rates(timed, predictor))
        if problem := predictor.timing_problem(sequence.timing for sequence in timed):
            scores["hit_rate_note"] = [
                None if predictor.knows(sequence.timing) else problem for sequence in timed
            ]
        scores = scores.assign(
            predictor_has_skill=predictor.has_skill, predictor_simulated=predictor.simulated
        )
    # Hit rates that a reordering stored in the set are renamed, so that nobody takes them for this predictor's.
    ours = [*scores.columns, *HIT_RATE_COLUMNS]
    own = rsvp_set.typed_columns()
    return scores.join(own.rename(columns=own_names(own.columns, ours, "set")))
