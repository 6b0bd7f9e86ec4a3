"""What the report's viewer plays: small copies of clips, with their maps and everyone's gaze."""

import base64
import io
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import takewhile
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd
from PIL import Image

from ....core.cache import Arrays, cached
from ....core.errors import InputError
from ....core.progress import track
from ....core.workers import parallel_map
from ....stimuli.pictures.reading import CELL_PX
from ....stimuli.stimulus import Stimulus
from ....stimuli.video.writing import writing_video
from ...scoring.gaze_data import GazeData
from ...scoring.models import GazeModels
from ..report import Section, Widget
from .inputs import GazeReportInputs

LONGEST_MS = 30_000

_TOTAL_MS = 240_000  # with the other limits here, this keeps the page under about 15 MB
_MOST_STIMULI = 24
_SIDE_PX = 400
_RATE_HZ = 30
_CRF = 30
_MAP_STEP_MS = 100
_MAP_LEVELS = 15


def choose_viewed(data: GazeData, cuts_ms: Mapping[str, np.ndarray], names: Sequence[str]) -> list[str]:
    """Return the stimuli asked for, or else as many as fit in a page, those with cuts first."""
    if names:
        return list(dict.fromkeys(_stimulus_called(name, data) for name in names))
    ranked = sorted(data.stimuli, key=lambda name: len(cuts_ms.get(name, ())) == 0)[:_MOST_STIMULI]
    total_ms = np.cumsum([_shown_ms(data.stimuli[name]) for name in ranked])
    return ranked[: np.searchsorted(total_ms, _TOTAL_MS, side="right")]


def _stimulus_called(name: str, data: GazeData) -> str:
    """Return the stimulus that a name refers to. As in a gaze table, its suffix and letter case do not matter."""
    fitting = [own for own in data.stimuli if name.casefold() in (own.casefold(), Path(own).stem.casefold())]
    if name not in fitting and len(fitting) != 1:
        raise InputError(
            f"{data.source}: no gaze on {name!r} to view. It has {', '.join(data.stimuli)[:300]}."
        )
    return name if name in fitting else fitting[0]


def viewer(inputs: GazeReportInputs) -> Section:
    """Return the section that plays the stimuli."""
    gaze = inputs.gaze
    words = (
        "Rings are the observers' gaze, over a model's map scaled to its own maximum. The page holds small "
        f"copies of stimuli ({len(inputs.viewed)} of {len(gaze.data.stimuli)}, up to {LONGEST_MS / 1000:g} s of each), "
        "so share it only where you may share them."
    )
    data = viewer_data(inputs.models, inputs.viewed, gaze.cuts_ms) | {"simulated": gaze.data.simulated}
    return Section("Viewer", [words, Widget("mtv_viewer.html", data)])


def viewer_data(
    models: GazeModels, names: Sequence[str], cuts_ms: Mapping[str, np.ndarray]
) -> dict[str, Any]:
    """Return what the template mtv_viewer.html needs to play the named stimuli."""
    fixations = models.data.landings.fixations
    fixations = fixations.assign(observer=pd.factorize(fixations["observer"], sort=True)[0])

    def clip(name: str) -> dict[str, Any]:
        stimulus = models.data.stimuli[name]
        shown_ms = _shown_ms(stimulus)
        return {
            "name": name,
            "duration_ms": shown_ms,
            "cuts_ms": [float(cut) for cut in cuts_ms.get(name, ()) if cut < shown_ms],
            "cells": [side / CELL_PX for side in stimulus.model_size_px],
            "video": _base64(_small_video(stimulus)),
            "maps": _map_strips(models, name, shown_ms),
            "gaze": _gaze(fixations[fixations["stimulus"] == name], stimulus),
        }

    clips = list(track(parallel_map(clip, names), "Making the viewer", len(names)))
    return {"clips": clips, "models": list(models.names[:-1]), "map_step_ms": _MAP_STEP_MS}


def _shown_ms(stimulus: Stimulus) -> float:
    return min(stimulus.duration_ms or 0, LONGEST_MS)


def _gaze(fixations: pd.DataFrame, stimulus: Stimulus) -> list[list[float]]:
    """Return the fixations that the viewer draws, as rows of observer, start, end, x and y."""
    if stimulus.is_still:
        fixations = fixations.assign(start_ms=0, end_ms=0)
    fixations = fixations[fixations["start_ms"] <= LONGEST_MS].round({"start_ms": 0, "end_ms": 0}).round(3)
    return fixations[["observer", "start_ms", "end_ms", "x_share", "y_share"]].to_numpy().tolist()


def _small_video(stimulus: Stimulus) -> bytes:
    scale = min(1, _SIDE_PX / max(stimulus.model_size_px))
    width, height = (max(2, 2 * round(side * scale / 2)) for side in stimulus.model_size_px)

    def encode() -> Arrays:
        with tempfile.TemporaryDirectory() as folder:
            path, last_slot = Path(folder, "clip.mp4"), -1
            options = {"crf": _CRF, "tick_s": Fraction(1, 1000)}
            with writing_video(path, (width, height), Fraction(_RATE_HZ), **options) as write:
                for pixels, time_ms in takewhile(lambda frame: frame[1] < LONGEST_MS, stimulus.frames()):
                    if (slot := (round(time_ms) + 1) * _RATE_HZ // 1000) > last_slot:
                        write(cv2.resize(pixels, (width, height)), round(time_ms))
                        last_slot = slot
            return {"mp4": np.fromfile(path, np.uint8)}

    return cached(encode, stimulus.files, "viewer", width, height)["mp4"].tobytes()


def _map_strips(models: GazeModels, name: str, shown_ms: float) -> dict[str, str]:
    """Return a grey PNG for each model: its maps one below the other, each scaled to its own maximum."""
    # Each map is taken just after the start of its step, so that none is ahead of the picture under it.
    instants_ms = np.arange(0, shown_ms + 1, _MAP_STEP_MS) + 1e-3
    parts = defaultdict(list)
    for model, _, maps in models.sample(name, instants_ms):
        raised = maps - np.minimum(maps.min(axis=(1, 2), keepdims=True), 0)
        peak = raised.max(axis=(1, 2), keepdims=True)
        levels = np.rint(raised / np.where(peak > 0, peak, 1) * _MAP_LEVELS).astype(np.uint8)
        parts[model].append((levels * (255 // _MAP_LEVELS)).reshape(-1, maps.shape[2]))
    strips = {}
    for model, rows in parts.items():
        file = io.BytesIO()
        Image.fromarray(np.concatenate(rows)).save(file, "PNG")
        strips[model] = _base64(file.getvalue())
    return strips


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
