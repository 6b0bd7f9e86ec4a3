"""The learned gaze model: the chance of landing in a cell is the softmax of a weighted sum of its cues."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core.errors import InputError
from ...core.files import PathLike
from ...core.results import read_record
from ..features.frames import Maps
from .cues import CENTRE_TERMS, TERMS
from .footage import from_text, matches

KIND = "gaze model"

SHIPPED_WEIGHTS = Path(__file__).with_name("default_weights.json")
_LARGEST_WEIGHT = 1000
_FAINTEST_LOG = -60  # no cell's chance is rounded to zero


@dataclass(frozen=True, eq=False)
class GazeModel:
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

    def was_fitted_to(self, fingerprints: np.ndarray) -> bool:
        """Tell whether any of these frames shows footage from the model's training."""
        return bool(matches(self.fingerprints, fingerprints).any())


def probability_maps(terms: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return maps that add up to 1. `weights` is [term], or [frame, term] to give each frame its own."""
    logs = (weights.astype(np.float32)[..., None, :] @ terms.reshape(*terms.shape[:2], -1))[:, 0]
    maps = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), _FAINTEST_LOG))
    return (maps / maps.sum(axis=1, keepdims=True)).reshape(-1, *terms.shape[2:])


def without(weights: np.ndarray, terms: Collection[str]) -> np.ndarray:
    """Return weights, [..., term], with those of some terms set to zero."""
    return weights * np.array([term not in terms for term in TERMS])


def load_gaze_model(path: PathLike | None = None) -> GazeModel:
    """Read the model that `gaze train` wrote, or by default the one that ships with surpriselab."""
    record = read_record(path or SHIPPED_WEIGHTS, KIND)
    try:
        weights = np.array([record["weights"][term] for term in TERMS], float)
        fingerprints = from_text(line for lines in record["fingerprints"].values() for line in lines)
        if len(record["weights"]) != len(TERMS) or not (np.abs(weights) < _LARGEST_WEIGHT).all():
            raise ValueError(f"expected a number under {_LARGEST_WEIGHT} for each of {len(TERMS)} weights")
        return GazeModel(weights, fingerprints, str(record["credit"]), bool(record["simulated"]))
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: the gaze model is damaged ({error!r}). Run `gaze train` again.") from error
