"""Surprise or saliency over a whole stimulus, with the settings that a result records."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, NamedTuple

from ...core.errors import InputError
from ...stimuli.stimulus import Stimulus
from ..learned.cues import TERMS
from ..learned.model import GazeModel
from ..saliency_model import SaliencySettings
from ..surprise_model import PRESETS
from .stimulus_maps import LEARNED_INPUTS, MapBlock, compute_maps, default_preset, map_function, with_learned

_SALIENCY_MAPS = ("integrated", *SaliencySettings.channels, "variance")


class ModelRun(NamedTuple):
    """A model's maps of a stimulus, which are computed as `blocks` is read. `overall_map` names the main one."""

    stimulus: Stimulus
    blocks: Iterator[MapBlock]
    settings: dict[str, Any]
    overall_map: str


def surprise_run(stimulus: Stimulus, preset: str | None) -> ModelRun:
    """Run the surprise model, by default with the preset that suits the stimulus."""
    preset = preset or default_preset(stimulus)
    if preset not in PRESETS:
        raise InputError(f"There is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
    settings = {"model": "surprise", "preset": preset, **asdict(PRESETS[preset])}
    return ModelRun(stimulus, compute_maps(stimulus, [map_function(preset)]), settings, "combined")


def saliency_run(stimulus: Stimulus, learned: GazeModel | None) -> ModelRun:
    """Run the saliency model and, if one is given, the learned model on top of it."""
    settings: dict[str, Any] = {"model": "saliency", **asdict(SaliencySettings())}
    if learned is None:
        return ModelRun(stimulus, compute_maps(stimulus, [map_function("saliency")]), settings, "integrated")
    inputs = compute_maps(stimulus, [map_function(name) for name in LEARNED_INPUTS])
    blocks = (
        MapBlock(block.time_ms, {name: block.maps[name] for name in _SALIENCY_MAPS} | maps)
        for block, maps in with_learned(stimulus, inputs, learned)
    )
    settings["learned"] = dict(zip(TERMS, learned.weights, strict=True))
    settings |= {"credit": learned.credit, "simulated": learned.simulated}
    return ModelRun(stimulus, blocks, settings, "learned")
