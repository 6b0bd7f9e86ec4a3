"""Fitting the learned model to gaze, and testing it on footage that it has not seen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...core.progress import track
from ...core.workers import parallel_map
from ...modeling.learned.cues import TERMS
from ...modeling.learned.fitting import choices, fit_weights, rival_count
from ...modeling.learned.model import GazeModel
from ...stimuli.mtv.clips import clip_of
from .cues import MEASURES, saccade_batches
from .gaze_data import GazeData
from .intervals import Bootstrap

_FEWEST_SACCADES = 50
_MOST_FOLDS = 16
_SHRINKAGE_SACCADES = 100  # every piece of footage has an equal say in the fit, unless it has so few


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


def _gather(data: GazeData, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each saccade's `choices`, and the fingerprint of the frame on which it began."""
    rng = np.random.default_rng(seed)
    n_saccades = len(data.landings.scored)
    rivals = np.empty((n_saccades, rival_count(n_saccades), len(TERMS)), np.float32)
    fingerprints = []
    for batch in saccade_batches(data, "Measuring cues"):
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
    rivals: np.ndarray, importance: np.ndarray, groups: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """Return, for each saccade, weights fitted without its footage."""
    folds = groups % _MOST_FOLDS
    each = range(folds.max() + 1)
    fits = parallel_map(lambda fold: fit_weights(rivals, importance * (folds != fold), start), each)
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
