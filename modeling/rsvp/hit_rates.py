"""From a set's sequences to a predictor's inputs, and on to hit rates."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ...core.arguments import argument
from ...core.cache import Arrays
from ...core.errors import InputError
from ...stimuli.pictures.reading import picture_size
from ...stimuli.rsvp.orderings import family_key
from ...stimuli.rsvp.sequences import RsvpSequence
from ...study.locations import remembered
from .masking import Stream
from .predictors.inputs import SHUFFLES, Inputs, Surroundings, Surveyor, picture_properties
from .predictors.model import HitRateModel
from .predictors.predictor import Predictor, PredictorSource, read_predictor
from .statistics import sequence_statistics
from .streams import map_streams


def sequence_inputs(
    sequences: Sequence[RsvpSequence], recognition_model: str | None = None, n_shuffles: int = SHUFFLES
) -> Inputs:
    """Return the default predictor's inputs for sequences that have a target or a decoy."""
    found = map_streams(
        partial(_stream_inputs, n_shuffles), sequences, "Surprise", ("predictor inputs", n_shuffles)
    )
    inputs = Inputs(
        Surroundings(*map(found.stacked, Surroundings._fields)),
        *map(found.stacked, ("properties", "families", "targets")),
        timings=np.array([sequence.timing for sequence in sequences], float),
    )
    if recognition_model is None:
        return inputs
    scores = _recognisability(sequences, recognition_model)
    return replace(inputs, properties=np.column_stack([inputs.properties, scores]))


def _stream_inputs(n_shuffles: int, sequence: RsvpSequence, stream: Stream) -> Arrays:
    """Compute one sequence's row of `Inputs`."""
    focus, family = sequence.focus_index, family_key(stream.checksums, *sequence.focus_indices)
    return Surveyor(stream, sequence.focus_indices).with_shuffles(
        n_shuffles, seed=int(family, 16)
    )._asdict() | {
        "properties": picture_properties(stream, focus),
        "families": np.array(family),
        "targets": np.array(stream.checksums[focus][:16]),
    }


def _recognisability(sequences: Sequence[RsvpSequence], model: str) -> np.ndarray:
    """Score the targets.

    A decoy gets the score of an average animal. Otherwise sequences without a target would be reordered
    differently, which could give the answer away.
    """
    from ..recognition.scores import score_pictures

    present = np.array([each.target_position is not None for each in sequences])
    targets = [each.target for each in sequences if each.target]
    scores = np.zeros(len(sequences))
    scores[present] = score_pictures(targets, model)["recognisability"]
    return scores


def predictor_for(
    source: PredictorSource, sequences: Sequence[RsvpSequence], *, trust: bool = False
) -> Predictor:
    """Read a predictor for these sequences, refusing pictures of another size than it was trained on.

    With `trust` the size is not checked, and the predictor uses its `whole_model`.
    """
    predictor = read_predictor(source)
    if predictor.recognition_model:
        from ..recognition.download import DEFAULT_MODEL

        recorded = Path(predictor.recognition_model)
        # Any copy of the network on this computer will do, since all have the same weights.
        copies = filter(Path.exists, [recorded, *remembered(recorded.name)])
        predictor = replace(predictor, recognition_model=str(next(copies, DEFAULT_MODEL)))
    if trust:
        return replace(predictor, model=predictor.whole_model)
    for picture in dict.fromkeys(sequence.pictures[0] for sequence in sequences):
        if sorted(size := picture_size(picture)) != sorted(predictor.picture_size_px):
            sizes = ["{}x{} px".format(*each) for each in (predictor.picture_size_px, size)]
            raise InputError(
                f"{predictor.label}: trained on pictures of {sizes[0]}, but {picture} is {sizes[1]}, and surprise "
                f"depends on size. Make the set with the same {argument('size_px')}, or train on this one."
            )
    return predictor


def predicted_hit_rates(
    sequences: Sequence[RsvpSequence],
    predictor: Predictor,
) -> pd.DataFrame:
    """Return a row for each sequence, with `hit_rate` and the predictor's other columns.

    They are NaN without a target, and at a timing that the predictor was not trained on.
    """
    rows = [
        index for index, one in enumerate(sequences) if one.target_position and predictor.knows(one.timing)
    ]
    present, model = [sequences[index] for index in rows], predictor.model
    if not present:
        columns = {"hit_rate": np.zeros(0)}
    elif isinstance(model, HitRateModel):
        inputs = sequence_inputs(present, predictor.recognition_model)
        columns = model.predict(inputs)
    else:
        statistics = sequence_statistics(present)
        columns = {"hit_rate": model.predict(statistics, [each.focus_index + 1 for each in present])}
    return pd.DataFrame(columns, rows).reindex(range(len(sequences))).round(4)
