"""Fitting the learned model to gaze, and testing it on footage that it has not seen."""

from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ...core.errors import InputError
from ...core.files import name_of
from ...core.progress import track
from ...core.results import provenance
from ...core.tables import plain
from ...core.workers import parallel_map
from ...modeling.learned.cues import TERMS
from ...modeling.learned.fitting import choices, control_count, fit_weights
from ...modeling.learned.footage import as_text, few, footage_groups
from ...modeling.learned.model import KIND, TrainedModel, model_of_record
from ...stimuli.mtv.clips import clip_of
from .cues import MEASURES, cue_table, saccade_batches, score_weights
from .gaze_data import GazeData, describe_left_out
from .intervals import Bootstrap
from .mtv_gaze import MtvGaze

_FEWEST_SACCADES = 50
_MOST_FOLDS = 16
# Each piece of footage weighs about the same in the fit. One with only this many saccades weighs half as much.
_SHRINKAGE_SACCADES = 100


# One BLAS thread: the folds already fill the cores, and a fixed order of summing keeps results repeatable.
@threadpool_limits.wrap(1)
def train_on_gaze(gaze: MtvGaze, credit: str, seed: int) -> TrainedModel:
    """Fit the weights, and cross-validate them by footage."""
    data = gaze.data
    scored = data.landings.scored
    if len(scored) < _FEWEST_SACCADES:
        raise InputError(
            f"{data.source}: {len(scored)} usable saccades are too few. Give {_FEWEST_SACCADES} or more."
        )
    controls, fingerprints = _controls_and_fingerprints(data, seed)
    shown, names = pd.factorize(_footage_shown(data), sort=True)
    by_name = {name: fingerprints[shown == index] for index, name in enumerate(names)}
    group_of = footage_groups(list(by_name.values()))
    groups = group_of[shown]
    importance = 1 / (np.bincount(groups)[groups] + _SHRINKAGE_SACCADES)
    weights = fit_weights(controls, importance)
    scores = cues = pd.DataFrame()
    if groups.max() > 0:
        held_out = score_weights(data, _held_out(controls, importance, groups, weights))
        bootstrap = Bootstrap(scored["observer"], pd.Series(groups), seed)
        scores, cues = _score_table(held_out, bootstrap), cue_table(held_out, bootstrap)
    footage = [names[group_of == group].tolist() for group in range(groups.max() + 1)]
    left_out = describe_left_out(data.landings.left_out)
    notes = (*gaze.notes, *data.notes)
    if left_out:
        notes += (f"Left out: {left_out}.",)
    record = {
        "credit": credit,
        "simulated": data.simulated,
        "weights": dict(zip(TERMS, weights.round(4), strict=True)),
        "n_saccades": len(scored),
        "footage": footage,
        "cross_validation": {"scores": plain(scores.round(4)), "cues": plain(cues.round(4))},
        "fingerprints": {name: as_text(few(own)) for name, own in by_name.items()},
    }
    record = provenance(KIND, {"gaze": name_of(data.source), "seed": seed}) | record
    return TrainedModel(model_of_record(record, None), len(scored), footage, scores, cues, notes, record)


def _controls_and_fingerprints(data: GazeData, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each saccade's `choices`, and the fingerprint of the frame on which it began."""
    rng = np.random.default_rng(seed)
    n_saccades = len(data.landings.scored)
    controls = np.empty((n_saccades, control_count(n_saccades), len(TERMS)), np.float32)
    fingerprints = []
    for batch in saccade_batches(data, "Measuring cues"):
        landings = batch.rows * batch.terms.shape[-1] + batch.columns
        controls[batch.saccades] = choices(batch.terms, landings, controls.shape[1], rng)
        fingerprints.append(batch.fingerprints)
    return controls, np.concatenate(fingerprints)


def _footage_shown(data: GazeData) -> pd.Series:
    """Name the footage under each saccade: its stimulus or, in a clip from `mtv make`, the video it was cut from."""
    names = []
    for name, onsets_ms in data.landings.scored.groupby("stimulus")["onset_ms"]:
        clip = clip_of(data.stimuli[str(name)].path)
        if clip is None:
            names += [name] * len(onsets_ms)
        else:
            names += clip.frames["source"][np.searchsorted(clip.frames["time_ms"], onsets_ms) - 1].tolist()
    return pd.Series(names)


def _held_out(
    controls: np.ndarray, importance: np.ndarray, groups: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """Return, for each saccade, weights fitted without its footage."""
    folds = groups % _MOST_FOLDS
    each = range(folds.max() + 1)
    fits = parallel_map(lambda fold: fit_weights(controls, importance * (folds != fold), start), each)
    return np.array(list(track(fits, "Cross-validating", len(each))))[folds]


def _score_table(scores: dict[str, np.ndarray], bootstrap: Bootstrap) -> pd.DataFrame:
    rows = []
    for model, values in (("learned", scores["learned"]), ("learned_no_centre", scores["centre"])):
        estimate = bootstrap.estimate(values)
        row: dict[str, Any] = {"model": model}
        for measure, value, se in zip(MEASURES, estimate.value, estimate.se, strict=True):
            row |= {measure: value, f"{measure}_se": se}
        rows.append(row)
    return pd.DataFrame(rows)
