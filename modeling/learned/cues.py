"""The terms of the learned model: each a map remembered since the last cut, blurred, and put on one scale."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from numpy import float32 as f32


class _Recipe(NamedTuple):
    memory_ms: float
    sigma_cells: float  # for a map of 900 cells; it grows with the picture
    scale: Literal["standard", "log"] = "standard"  # a log keeps "none here" apart from "the most here"


_RECIPES = {
    "intensity": _Recipe(700, 0.7),
    "color": _Recipe(700, 0.7),
    "orientation": _Recipe(700, 0.7),
    "flicker": _Recipe(700, 0.7),
    "motion": _Recipe(700, 0.7),
    "variance": _Recipe(700, 0.7),
    "surprise": _Recipe(300, 1),
    "faces": _Recipe(2500, 0.5, "log"),
    "skin": _Recipe(50, 1),
    "object_motion": _Recipe(100, 1),
    "rare_color": _Recipe(50, 1),
    "sharpness": _Recipe(700, 0.7),
    "corners": _Recipe(300, 1),
}
CENTRE_TERMS = ("centre_x", "centre_y", "centre_after_cut")
TERMS = (*_RECIPES, *CENTRE_TERMS)
CUES = {**{name: (name,) for name in _RECIPES}, "centre": CENTRE_TERMS}

_MEMORY_MS = np.array([recipe.memory_ms for recipe in _RECIPES.values()], f32)[:, None, None]
_IS_LOG = np.array([recipe.scale == "log" for recipe in _RECIPES.values()])
_AFTER_CUT_MS = 500
_NOISE_FLOOR = f32(0.02)  # keeps a nearly flat map from being stretched into a strong cue


class Recall(NamedTuple):
    """What is remembered at each of some frames."""

    maps: np.ndarray  # [frame, recipe, y, x]
    since_cut_ms: np.ndarray

    def terms(self, frames: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return the `TERMS` at the chosen frames: float32 [frame, term, y, x]."""
        height, width = self.maps.shape[2:]
        maps = _blurs(height, height * width) @ self.maps[frames] @ _blurs(width, height * width).mT
        logs = 4 * np.log1p(maps[:, _IS_LOG])
        maps -= maps.mean(axis=(2, 3), keepdims=True)
        maps /= (
            np.sqrt(np.einsum("ftyx,ftyx->ft", maps, maps) / (height * width))[..., None, None] + _NOISE_FLOOR
        )
        maps[:, _IS_LOG] = logs
        y, x = (-10 * ((np.arange(side, dtype=f32) + 0.5) / side - 0.5) ** 2 for side in (height, width))
        freshness = np.exp(-np.minimum(self.since_cut_ms[frames] / _AFTER_CUT_MS, 30)).astype(f32)
        centre = np.broadcast_arrays(x, y[:, None], freshness[:, None, None] * (x + y[:, None]))
        return np.concatenate([maps, np.stack(centre, axis=1)], axis=1)


class Memory:
    """A fading average of each map since the last cut. It takes a stream's blocks in order.

    A still is looked at for long, so with `still` it does not count as fresh from a cut.
    """

    def __init__(self, *, still: bool = False) -> None:
        self._still = still
        self._average, self._weight = np.zeros((2, 1, 1, 1), f32)
        self._time_ms = 0.0

    def recall(self, time_ms: np.ndarray, maps: Mapping[str, np.ndarray]) -> Recall:
        """Take in frames' saliency, `combined` surprise and scene maps, and return the memory after each."""
        sources = [maps["combined" if name == "surprise" else name] for name in _RECIPES]
        # The small term keeps fading averages clear of denormal numbers, which are slow.
        frames = np.sqrt(np.stack(sources, axis=1) + f32(1e-12))
        for frame, now_ms, shot_onset_ms in zip(frames, time_ms.tolist(), maps["shot_onset_ms"], strict=True):
            kept = np.exp((self._time_ms - now_ms) / _MEMORY_MS) if now_ms > shot_onset_ms else f32(0)
            self._weight = self._weight * kept + 1
            self._average = frame[:] = self._average + (frame - self._average) / self._weight
            self._time_ms = now_ms
        return Recall(frames, time_ms - maps["shot_onset_ms"] + (np.inf if self._still else 0))


@lru_cache(maxsize=16)
def _blurs(length: int, n_cells: int) -> np.ndarray:
    """Return each recipe's Gaussian blur along one side as a matrix: [recipe, out, in]."""
    sigmas = np.array([recipe.sigma_cells for recipe in _RECIPES.values()]) * np.sqrt(n_cells / 900)
    distance = np.subtract.outer(np.arange(length), np.arange(length)) / sigmas[:, None, None]
    taps = np.exp(-(distance**2) / 2) * (np.abs(distance) < 5)
    return (taps / taps.sum(axis=2, keepdims=True)).astype(f32)
