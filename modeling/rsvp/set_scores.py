"""The table that describes each sequence of a set: its masking, and its predicted hit rate."""

import pandas as pd

from ...core.labels import own_names
from ...stimuli.rsvp.sets import HIT_RATE_COLUMNS, RsvpSet
from .hit_rates import predicted_hit_rates
from .predictors.predictor import Predictor
from .statistics import masking_table


def set_scores(rsvp_set: RsvpSet, predictor: Predictor | None) -> pd.DataFrame:
    """Return a row for each sequence. The set's own columns come last."""
    sequences = rsvp_set.sequences
    scores = pd.DataFrame(
        {
            "sequence": [sequence.name for sequence in sequences],
            **masking_table(sequences),
            "target_present": [sequence.target_position is not None for sequence in sequences],
            "source_sequence": [sequence.source for sequence in sequences],
            "condition": [sequence.condition for sequence in sequences],
        }
    )
    if predictor:
        scores = scores.join(predicted_hit_rates(sequences, predictor))
        scores = scores.assign(
            predictor_has_skill=predictor.has_skill, predictor_simulated=predictor.simulated
        )
    # Hit rates that a reordering stored in the set are renamed, so that nobody takes them for this predictor's.
    ours = [*scores.columns, *HIT_RATE_COLUMNS]
    own = rsvp_set.typed_columns()
    return scores.join(own.rename(columns=own_names(own.columns, ours, "set")))
