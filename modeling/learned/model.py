"""The learned gaze model: the chance of landing in a cell is the softmax of a weighted sum of its cues."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.errors import InputError
from ...core.files import PathLike, write_json
from ...core.notebook import Brief, counted, marked, with_notes
from ...core.results import check_output, read_record
from ..features.frames import Maps
from .cues import CENTRE_TERMS, TERMS
from .footage import from_text, matches

if TYPE_CHECKING:
    import pandas as pd  # slow to load, and maps do not need it

KIND = "gaze model"

SHIPPED_WEIGHTS = Path(__file__).with_name("default_weights.json")
_LARGEST_WEIGHT = 1000
_LEAST_LOG_RATIO = -60  # relative to the likeliest cell, so that no probability underflows to zero


@dataclass(frozen=True, eq=False, repr=False)
class GazeModel(Brief):
    """A weight for each of `TERMS`, and fingerprints of the footage that the weights were fitted to."""

    weights: np.ndarray
    fingerprints: np.ndarray
    credit: str
    simulated: bool

    def maps(self, terms: np.ndarray) -> Maps:
        """Return `learned` and `learned_no_centre`, [frame, y, x], for terms [frame, term, y, x]."""
        return {
            "learned": probability_maps(terms, self.weights),
            "learned_no_centre": probability_maps(terms, without(self.weights, CENTRE_TERMS)),
        }

    def _summary(self) -> str:
        return marked(f"{len(self.weights)} weights. {self.credit}".strip(), simulated=self.simulated)

    def was_fitted_to(self, fingerprints: np.ndarray) -> bool:
        """Tell whether any of these frames shows footage from the model's training."""
        return bool(matches(self.fingerprints, fingerprints).any())


def probability_maps(terms: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return maps that add up to 1. `weights` is [term], or [frame, term] to give each frame its own."""
    logs = (weights.astype(np.float32)[..., None, :] @ terms.reshape(*terms.shape[:2], -1))[:, 0]
    maps = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), _LEAST_LOG_RATIO))
    return (maps / maps.sum(axis=1, keepdims=True)).reshape(-1, *terms.shape[2:])


def without(weights: np.ndarray, terms: Collection[str]) -> np.ndarray:
    """Return weights, [..., term], with those of some terms set to zero."""
    return weights * np.array([term not in terms for term in TERMS])


def model_of_record(record: Mapping[str, Any], path: PathLike | None) -> GazeModel:
    """Return the model that the content of a JSON file describes."""
    try:
        weights = np.array([record["weights"][term] for term in TERMS], float)
        fingerprints = from_text(line for lines in record["fingerprints"].values() for line in lines)
        if len(record["weights"]) != len(TERMS) or not (np.abs(weights) < _LARGEST_WEIGHT).all():
            raise ValueError(f"expected a number under {_LARGEST_WEIGHT} for each of {len(TERMS)} weights")
        return GazeModel(weights, fingerprints, str(record["credit"]), bool(record["simulated"]))
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: the gaze model is damaged ({error!r}). Run `gaze train` again.") from error


@dataclass(frozen=True, repr=False)
class TrainedModel(Brief):
    """What `train_gaze_model` returns. Any function that takes a gaze model's file takes this too.

    Attributes
    ----------
    footage
        Groups of videos or pictures that show the same thing, and so are left out of a fit together.
    scores, cues
        How the model did on footage that was left out, and what it lost without each cue. With only one group
        of footage nothing can be left out, and both are empty.
    record
        The content of its JSON file.
    """

    model: GazeModel
    n_saccades: int
    footage: list[list[str]]
    scores: "pd.DataFrame"
    cues: "pd.DataFrame"
    notes: tuple[str, ...]
    record: Mapping[str, Any]

    def write(self, path: PathLike) -> "TrainedModel":
        """Write the model as JSON, and return it."""
        write_json(check_output(path, KIND, record_path=path), self.record)
        return self

    def _summary(self) -> str:
        fitted = f"fitted to {counted(self.n_saccades, 'saccade')} on {counted(len(self.footage), 'piece')} of footage"
        return marked(with_notes(fitted, len(self.notes)), simulated=self.model.simulated)

    def _main_table(self) -> "pd.DataFrame":
        return self.scores.round(3)


GazeModelSource = PathLike | GazeModel | TrainedModel


def load_gaze_model(path: GazeModelSource | None = None) -> GazeModel:
    """Read a learned gaze model.

    Parameters
    ----------
    path
        A file that `gaze train` wrote, or what `train_gaze_model` returned. By default, the model that ships.

    Returns
    -------
    GazeModel

    Examples
    --------
    >>> from surpriselab import modeling
    >>> modeling.load_gaze_model().simulated
    False
    """
    if isinstance(path, TrainedModel):
        return path.model
    if isinstance(path, GazeModel):
        return path
    return model_of_record(read_record(path or SHIPPED_WEIGHTS, KIND), path)
