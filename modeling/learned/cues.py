"""The terms of the learned model. Most are a cue's map, averaged since the last cut, blurred and standardised."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from numpy import float32 as f32


class _CueSettings(NamedTuple):
    memory_ms: float
    sigma_cells: float  # for a map of 900 cells; it grows with the picture
    # Standardising stretches each frame's map to one spread. A log does not, so weak evidence stays weak.
    scale: Literal["standard", "log"] = "standard"


_CUE_SETTINGS = {
    "intensity": _CueSettings(700, 0.7),
    "color": _CueSettings(700, 0.7),
    "orientation": _CueSettings(700, 0.7),
    "flicker": _CueSettings(700, 0.7),
    "motion": _CueSettings(700, 0.7),
    "variance": _CueSettings(700, 0.7),
    "surprise": _CueSettings(300, 1),
    "faces": _CueSettings(2500, 0.5, "log"),
    "skin": _CueSettings(50, 1),
    "object_motion": _CueSettings(100, 1),
    "rare_color": _CueSettings(50, 1),
    "sharpness": _CueSettings(700, 0.7),
    "corners": _CueSettings(300, 1),
}
CENTRE_TERMS = ("centre_x", "centre_y", "centre_after_cut")
TERMS = (*_CUE_SETTINGS, *CENTRE_TERMS)
CUES = {**{name: (name,) for name in _CUE_SETTINGS}, "centre": CENTRE_TERMS}

_MEMORY_MS = np.array([cue.memory_ms for cue in _CUE_SETTINGS.values()], f32)[:, None, None]
_IS_LOG = np.array([cue.scale == "log" for cue in _CUE_SETTINGS.values()])
_AFTER_CUT_MS = 500
_NOISE_FLOOR = f32(0.02)  # keeps a nearly flat map from being stretched into a strong cue


class Recall(NamedTuple):
    """The running average of each cue's map at some frames, and the time since the last cut."""

    maps: np.ndarray  # [frame, cue, y, x]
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
    """A running average of each map, which decays exponentially and restarts at a cut. Give it blocks in order.

    People look at a still picture for a long time, so with `still` the extra centre bias after a cut is left
    out.
    """

    def __init__(self, *, still: bool = False) -> None:
        self._still = still
        self._average, self._weight = np.zeros((2, 1, 1, 1), f32)
        self._time_ms = 0.0

    def recall(self, time_ms: np.ndarray, maps: Mapping[str, np.ndarray]) -> Recall:
        """Take in frames' saliency, `combined` surprise and scene maps, and return the memory after each."""
        cue_maps = [maps["combined" if name == "surprise" else name] for name in _CUE_SETTINGS]
        # The small term keeps fading averages clear of denormal numbers, which are slow.
        frames = np.sqrt(np.stack(cue_maps, axis=1) + f32(1e-12))
        for frame, now_ms, shot_onset_ms in zip(frames, time_ms.tolist(), maps["shot_onset_ms"], strict=True):
            kept = np.exp((self._time_ms - now_ms) / _MEMORY_MS) if now_ms > shot_onset_ms else f32(0)
            self._weight = self._weight * kept + 1
            self._average = frame[:] = self._average + (frame - self._average) / self._weight
            self._time_ms = now_ms
        return Recall(frames, time_ms - maps["shot_onset_ms"] + (np.inf if self._still else 0))


@lru_cache(maxsize=16)
def _blurs(length: int, n_cells: int) -> np.ndarray:
    """Return each cue's Gaussian blur along one side as a matrix: [cue, out, in]."""
    sigmas = np.array([cue.sigma_cells for cue in _CUE_SETTINGS.values()]) * np.sqrt(n_cells / 900)
    distance = np.subtract.outer(np.arange(length), np.arange(length)) / sigmas[:, None, None]
    taps = np.exp(-(distance**2) / 2) * (np.abs(distance) < 5)
    return (taps / taps.sum(axis=2, keepdims=True)).astype(f32)
