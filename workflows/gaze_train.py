"""`gaze train`: fit the learned model to gaze, and test it on footage that it has not seen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ..analysis.scoring.intervals import Bootstrap
from ..core.errors import InputError
from ..core.files import PathLike, name_of, write_json
from ..core.progress import track
from ..core.results import check_output, provenance
from ..core.tables import plain
from ..core.workers import parallel_map
from ..modeling.learned.cues import TERMS
from ..modeling.learned.fitting import choices, fit_weights, rival_count
from ..modeling.learned.footage import as_text, few, footage_groups
from ..modeling.learned.model import KIND, GazeModel, load_gaze_model
from ..stimuli.mtv.clips import clip_of
from .gaze_cues import MEASURES, cue_table, saccade_batches, score_weights
from .gaze_landings import GazeData, describe_left_out
from .mtv_gaze import load_mtv_gaze

_FEWEST_SACCADES = 50
_MOST_FOLDS = 16
_HALF_SAY_SACCADES = 100  # every piece of footage has an equal say in the fit, unless it has so few


@dataclass(frozen=True)
class TrainedModel:
    """A fitted model, and how it did on footage left out of the fit.

    `footage` lists the videos or pictures that count as one. With only one such group nothing can be left
    out, and `scores` and `cues` are empty.
    """

    model: GazeModel
    n_saccades: int
    footage: list[list[str]]
    scores: pd.DataFrame
    cues: pd.DataFrame
    notes: tuple[str, ...]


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
    check_output(output, KIND, record_path=output)
    gaze = load_mtv_gaze(
        source,
        stimuli,
        px_per_deg=None,
        group=None,
        include_pilot=include_pilot,
        include_simulated=False,
        workers=workers,
    )
    data = gaze.data
    scored = data.landings.scored
    if len(scored) < _FEWEST_SACCADES:
        raise InputError(
            f"{source}: {len(scored)} usable saccades are too few. Give {_FEWEST_SACCADES} or more."
        )
    rivals, fingerprints = _gather(data, seed, workers, scheduler)
    shown, names = pd.factorize(_sources_shown(data), sort=True)
    by_name = {name: fingerprints[shown == index] for index, name in enumerate(names)}
    group_of = footage_groups(list(by_name.values()))
    groups = group_of[shown]
    importance = 1 / (np.bincount(groups)[groups] + _HALF_SAY_SACCADES)
    weights = fit_weights(rivals, importance)
    scores = cues = pd.DataFrame()
    if groups.max() > 0:
        held_out = score_weights(
            data, _held_out(rivals, importance, groups, weights, workers), workers, scheduler
        )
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


def _gather(
    data: GazeData, seed: int, workers: int | None, scheduler: str | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return each saccade's `choices`, and the fingerprint of the frame on which it began."""
    rng = np.random.default_rng(seed)
    n_saccades = len(data.landings.scored)
    rivals = np.empty((n_saccades, rival_count(n_saccades), len(TERMS)), np.float32)
    fingerprints = []
    for batch in saccade_batches(data, "Measuring cues", workers, scheduler):
        landings = batch.rows * batch.terms.shape[-1] + batch.columns
        rivals[batch.saccades] = choices(batch.terms, landings, rivals.shape[1], rng)
        fingerprints.append(batch.fingerprints)
    return rivals, np.concatenate(fingerprints)


def _sources_shown(data: GazeData) -> pd.Series:
    """Name what each saccade was made on: the stimulus, or in a clip from `mtv make` the source video."""
    names = []
    for name, onsets_ms in data.landings.scored.groupby("stimulus")["onset_ms"]:
        clip = clip_of(data.stimuli[str(name)].path)
        if clip is None:
            names += [name] * len(onsets_ms)
        else:
            names += clip.frames["source"][np.searchsorted(clip.frames["time_ms"], onsets_ms) - 1].tolist()
    return pd.Series(names)


def _held_out(
    rivals: np.ndarray, importance: np.ndarray, groups: np.ndarray, start: np.ndarray, workers: int | None
) -> np.ndarray:
    """Return, for each saccade, weights fitted without its footage."""
    folds = groups % _MOST_FOLDS
    each = range(folds.max() + 1)
    fits = parallel_map(
        lambda fold: fit_weights(rivals, importance * (folds != fold), start), each, workers=workers
    )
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
