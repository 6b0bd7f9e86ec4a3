"""Bayesian surprise (Itti & Baldi), as used for RSVP by Mundhenk, Einhäuser & Itti (2009)."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from frozendict import frozendict
from numpy import float32 as f32

from ..core.arguments import as_tuple
from ..core.errors import InputError
from ..core.workers import cluster_map
from ..stimuli.rsvp.timing import PAPER_PICTURE_MS
from .beliefs import Learning, observe, settled_beliefs
from .features.compiled import kernel
from .features.filters import Filter, Shape
from .features.frames import FrameBlock, Maps, TimedFrame, evenly_timed, frame_blocks, joined
from .features.front_end import LEVEL_PAIRS, FrontEnd, feature_maps
from .features.neighbourhood import with_neighbourhoods
from .features.normalisation import compete, competition_filters
from .maps.frame_maps import FrameMaps

# The ranges allowed for the settings: those over which the float32 kernel is tested against the exact formula.
_RANGES = {
    "stages": (1, 10),
    "forgetting": (0.3, 0.95),
    "spatial_forgetting": (0.3, 0.95),
    "temporal_weight": (0, 2),
    "spatial_weight": (0, 2),
    "wide_sigma_fraction": (0.01, 10),
    "narrow_sigma_cells": (0.1, 100),
}


@dataclass(frozen=True)
class SurpriseSettings:
    """The settings of the surprise model. The defaults are the `rsvp` preset.

    Attributes
    ----------
    channels
        Some of intensity, color or h2sv2, orientation, flicker and motion.
    weights
        A channel's weight in the combined map, where it is not 1.
    stages
        The number of time scales.
    forgetting, spatial_forgetting
        How much of a belief is kept before each update.
    temporal_weight, spatial_weight
        The weights of the two kinds of surprise within each stage.
    wide_sigma_fraction, narrow_sigma_cells
        The neighbourhood's reach, as a share of the map's longer side, and the size of the hole in it.
    per_feature
        Return a map for each opponency, orientation and direction, in place of one for each channel.
    """

    channels: tuple[str, ...] = ("intensity", "h2sv2", "orientation")
    weights: Mapping[str, float] = field(default_factory=dict)
    stages: int = 6
    forgetting: float = 0.7
    spatial_forgetting: float = 0.7
    temporal_weight: float = 1.0
    spatial_weight: float = 0.1
    wide_sigma_fraction: float = 0.5
    narrow_sigma_cells: float = 3.0
    per_feature: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "channels", as_tuple(self.channels))
        object.__setattr__(self, "weights", frozendict(self.weights))
        self.front_end.leaf_weights(self.weights)
        for name, (least, greatest) in _RANGES.items():
            if not least <= getattr(self, name) <= greatest:
                raise InputError(f"{name} must be from {least} to {greatest}, not {getattr(self, name)}.")
        if self.temporal_weight + self.spatial_weight < 0.01:
            raise InputError("temporal_weight and spatial_weight must add up to at least 0.01.")

    @property
    def front_end(self) -> FrontEnd:
        """The features that this model works on."""
        return FrontEnd(self.channels, orientation_gain=20, motion_root=True)


PRESETS: Mapping[str, SurpriseSettings] = frozendict(
    rsvp=SurpriseSettings(),
    video=SurpriseSettings(
        channels=("intensity", "color", "orientation", "flicker", "motion"), stages=5, per_feature=False
    ),
)


def surprise(
    frames: Iterable[np.ndarray],
    preset: str | SurpriseSettings = "rsvp",
    frame_ms: float = PAPER_PICTURE_MS,
    *,
    workers: int | None = None,
) -> FrameMaps:
    """Return the surprise maps of a series of frames.

    Parameters
    ----------
    frames
        uint8 RGB: [frame, y, x, 3], an iterable of frames, or one picture.
    preset
        `"rsvp"`, `"video"`, or settings of your own.
    frame_ms
        How long each frame lasts. Only flicker depends on it: beliefs take one step a frame.
    workers
        How many threads to use; all cores by default. The result does not depend on it.

    Returns
    -------
    FrameMaps
        float32 maps, [frame, y // 16, x // 16]: `combined`, and one for each feature or channel.

    Examples
    --------
    >>> import numpy as np
    >>> from surpriselab.modeling import surprise
    >>> frames = np.full((12, 256, 384, 3), 128, np.uint8)
    >>> frames[8:, 100:140, 200:240] = 255
    >>> peaks = surprise(frames)["combined"].max(axis=(1, 2))
    >>> np.flatnonzero(peaks > 0.5).tolist()  # the frames with the square
    [8, 9, 10, 11]
    """
    return FrameMaps(joined(surprise_stream(evenly_timed(frames, frame_ms), preset, workers=workers)))


def surprise_stream(
    frames: Iterable[TimedFrame],
    preset: str | SurpriseSettings = "rsvp",
    *,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Maps]:
    """Compute the maps of `surprise` a few frames at a time, for input that does not fit in memory.

    Parameters
    ----------
    frames
        Pairs of a uint8 RGB frame and its onset in ms, such as `Video.frames` yields.
    preset
        `"rsvp"`, `"video"`, or settings of your own.
    workers, scheduler
        How many cores to use, all by default; or the address of a Dask scheduler. See `core.using_workers`.

    Returns
    -------
    iterator of dict
        The maps of the next few frames by name, each [frame, y // 16, x // 16].

    Examples
    --------
    >>> from surpriselab import modeling, stimuli
    >>> blocks = modeling.surprise_stream(stimuli.open_video("videos/coffee.mp4").frames())
    >>> sum(len(block["combined"]) for block in blocks)
    60
    """
    if not isinstance(preset, SurpriseSettings) and preset not in PRESETS:
        raise InputError(f"preset must be {' or '.join(PRESETS)}, or a SurpriseSettings; not {preset!r}.")
    settings = preset if isinstance(preset, SurpriseSettings) else PRESETS[preset]
    blocks = frame_blocks(frames, with_flicker="flicker" in settings.channels)
    beliefs = None
    for inputs, variance in cluster_map(
        partial(block_inputs, settings), blocks, workers=workers, scheduler=scheduler
    ):
        beliefs = beliefs or Beliefs(settings, variance.shape[1:])
        yield beliefs.named(beliefs.watch(inputs, np.arange(len(inputs)), np.ones(len(inputs), bool)))


def block_inputs(settings: SurpriseSettings, block: FrameBlock) -> tuple[np.ndarray, np.ndarray]:
    """Return a block's input to the beliefs, and its variance maps. Blocks can be computed in any order."""
    features, variance = feature_maps(block, settings.front_end)
    return with_neighbourhoods(features, settings.wide_sigma_fraction, settings.narrow_sigma_cells), variance


class Beliefs:
    """The model's beliefs about maps of one shape, and the surprise that frames cause in them."""

    def __init__(self, settings: SurpriseSettings, shape: Shape) -> None:
        self._settings, self._shape, self._front_end = settings, shape, settings.front_end
        self._leaves = self._front_end.leaves
        self._learning = Learning(*(f32(getattr(settings, name)) for name in Learning._fields))
        self._weights = self._front_end.leaf_weights(settings.weights) / f32(len(settings.channels))
        self._beliefs = settled_beliefs(
            len(self._leaves) * len(LEVEL_PAIRS), settings.stages, shape[0] * shape[1]
        )
        self._idle_leaf = self._leaves.index("flicker") if "flicker" in self._leaves else -1

    def watch(self, inputs: np.ndarray, order: np.ndarray, is_scored: np.ndarray) -> np.ndarray:
        """Learn from `inputs[order]`, and return each leaf's surprise in the scored frames: [frame, leaf, cell]."""
        leaves = self._observe(inputs, order, is_scored, keep=True)
        self._idle_leaf = -1
        return leaves

    def imagine(self, inputs: np.ndarray, order: np.ndarray, is_scored: np.ndarray) -> np.ndarray:
        """Return what `watch` would, without learning."""
        return self._observe(inputs, order, is_scored, keep=False)

    def combined(self, leaves: np.ndarray) -> np.ndarray:
        """Return the combined maps, [frame, y, x], of the leaves' surprise."""
        maps = np.zeros((len(leaves), *self._shape), f32)
        _combine(leaves, self._weights, *self._competition, maps)
        return maps

    def named(self, leaves: np.ndarray) -> Maps:
        """Return the combined maps and those of each feature or channel, by name."""
        maps = {"combined": self.combined(leaves)}
        leaves = leaves.reshape(*leaves.shape[:2], *self._shape)
        if not self._settings.per_feature:
            return maps | {
                name: leaves[:, self._front_end.leaves_of(name)].sum(axis=1)
                for name in self._settings.channels
            }
        unreported = ("saturation", "value")  # they count in the combined map, but the paper analyses neither
        return maps | {
            name: leaves[:, leaf] for leaf, name in enumerate(self._leaves) if name not in unreported
        }

    @cached_property
    def _competition(self) -> tuple[Filter, Filter]:
        return competition_filters(self._shape, 0.5)

    def _observe(
        self, inputs: np.ndarray, order: np.ndarray, is_scored: np.ndarray, *, keep: bool
    ) -> np.ndarray:
        leaves = np.zeros((np.count_nonzero(is_scored), len(self._leaves), inputs.shape[-1]), f32)
        observe(self._beliefs, inputs, order, is_scored, self._learning, self._idle_leaf, leaves, keep)
        return leaves


@kernel
def _combine(
    leaves: np.ndarray, weights: np.ndarray, excitation: Filter, inhibition: Filter, out: np.ndarray
) -> None:
    """Add up the weighted leaves, pass the sum through a threshold and a sigmoid, and let its peaks compete."""
    for frame in range(len(leaves)):
        cells = out[frame].ravel()
        for leaf in range(len(weights)):
            for cell in range(len(cells)):
                cells[cell] += weights[leaf] * leaves[frame, leaf, cell]
        for cell in range(len(cells)):
            above = max(cells[cell] - f32(0.25), f32(0))
            fourth_power = (above * above) * (above * above)
            cells[cell] = fourth_power / (f32(0.35**4) + fourth_power)
    compete(out, excitation, inhibition, 2)
