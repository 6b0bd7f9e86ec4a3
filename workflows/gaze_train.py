"""`gaze train`: fit the learned model to gaze, and test it on footage that it has not seen."""

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ..analysis.scoring.cues import cue_table, score_weights
from ..analysis.scoring.gaze_data import describe_left_out
from ..analysis.scoring.intervals import Bootstrap
from ..analysis.scoring.mtv_gaze import load_mtv_gaze
from ..analysis.scoring.training import (
    _FEWEST_SACCADES,
    _SHRINKAGE_SACCADES,
    TrainedModel,
    _gather,
    _held_out,
    _score_table,
    _sources_shown,
)
from ..core.errors import InputError
from ..core.files import PathLike, name_of, write_json
from ..core.results import check_output, provenance
from ..core.tables import plain
from ..core.workers import using_workers
from ..modeling.learned.cues import TERMS
from ..modeling.learned.fitting import fit_weights
from ..modeling.learned.footage import as_text, few, footage_groups
from ..modeling.learned.model import KIND, load_gaze_model


@threadpool_limits.wrap(1)  # the folds fill the cores, and sums keep one order
def train_gaze_model(
    source: PathLike,
    output: PathLike,
    *,
    stimuli: PathLike | None = None,
    include_pilot: bool = False,
    credit: str = "",
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
) -> TrainedModel:
    """Fit the `learned` model to saccades or fixations, cross-validate it by footage, and write it as JSON.

    `source` is a study folder, or a table whose videos or pictures are in the folder `stimuli`.
    `credit` says whose data it is, and is stored with the weights.
    """
    with using_workers(workers, scheduler):
        check_output(output, KIND, record_path=output)
        gaze = load_mtv_gaze(
            source,
            stimuli,
            px_per_deg=None,
            group=None,
            include_pilot=include_pilot,
            include_simulated=False,
        )
        data = gaze.data
        scored = data.landings.scored
        if len(scored) < _FEWEST_SACCADES:
            raise InputError(
                f"{source}: {len(scored)} usable saccades are too few. Give {_FEWEST_SACCADES} or more."
            )
        rivals, fingerprints = _gather(data, seed)
        shown, names = pd.factorize(_sources_shown(data), sort=True)
        by_name = {name: fingerprints[shown == index] for index, name in enumerate(names)}
        group_of = footage_groups(list(by_name.values()))
        groups = group_of[shown]
        importance = 1 / (np.bincount(groups)[groups] + _SHRINKAGE_SACCADES)
        weights = fit_weights(rivals, importance)
        scores = cues = pd.DataFrame()
        if groups.max() > 0:
            held_out = score_weights(data, _held_out(rivals, importance, groups, weights))
            bootstrap = Bootstrap(scored["observer"], pd.Series(groups), seed)
            scores, cues = _score_table(held_out, bootstrap), cue_table(held_out, bootstrap)
        footage = [names[group_of == group].tolist() for group in range(groups.max() + 1)]
        left_out = describe_left_out(data.landings.left_out)
        notes = (*gaze.notes, *data.notes, *([f"Left out: {left_out}."] if left_out else []))
        record = {
            "credit": credit,
            "simulated": data.simulated,
            "weights": dict(zip(TERMS, weights.round(4), strict=True)),
            "n_saccades": len(scored),
            "footage": footage,
            "cross_validation": {"scores": plain(scores.round(4)), "cues": plain(cues.round(4))},
            "fingerprints": {name: as_text(few(own)) for name, own in by_name.items()},
        }
        write_json(output, provenance(KIND, {"gaze": name_of(data.source), "seed": seed}) | record)
        return TrainedModel(load_gaze_model(output), len(scored), footage, scores, cues, notes)
