"""The seven saliency models of Carmi & Itti (2006)."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import numpy as np
from frozendict import frozendict

from ..core.arguments import as_tuple
from ..core.errors import InputError
from ..core.workers import cluster_map
from .features.frames import FrameBlock, Maps, TimedFrame, evenly_timed, frame_blocks, joined
from .features.front_end import FrontEnd, feature_maps
from .features.normalisation import fancy, maxnorm
from .maps.frame_maps import FrameMaps


@dataclass(frozen=True)
class SaliencySettings:
    """The settings of the saliency model. The defaults are those of the authors' toolkit.

    Attributes
    ----------
    channels
        Some of intensity, color, orientation, flicker and motion.
    weights
        A channel's weight in the integrated map, where it is not 1.
    normalisation
        The operator that lets a map's peaks compete.
    """

    channels: tuple[str, ...] = ("intensity", "color", "orientation", "flicker", "motion")
    weights: Mapping[str, float] = field(default_factory=dict)
    normalisation: Literal["fancy", "maxnorm"] = "fancy"

    def __post_init__(self) -> None:
        object.__setattr__(self, "channels", as_tuple(self.channels))
        object.__setattr__(self, "weights", frozendict(self.weights))
        self.front_end.leaf_weights(self.weights)
        if self.normalisation not in ("fancy", "maxnorm"):
            raise InputError(f"normalisation must be fancy or maxnorm, not {self.normalisation!r}.")

    @property
    def front_end(self) -> FrontEnd:
        """The features that this model works on."""
        return FrontEnd(self.channels, orientation_gain=10, motion_root=False)


def saliency(
    frames: Iterable[np.ndarray],
    frame_ms: float = 1000 / 30,
    *,
    settings: SaliencySettings | None = None,
    workers: int | None = None,
) -> FrameMaps:
    """Return the saliency maps of a video or a picture.

    Parameters
    ----------
    frames
        uint8 RGB: [frame, y, x, 3], an iterable of frames, or one picture.
    frame_ms
        How long each frame lasts. Below 30 ms, flicker is measured against a blend of past frames.
    settings
        Channels, weights and normalisation of your own.
    workers
        How many threads to use; all cores by default. The result does not depend on it.

    Returns
    -------
    FrameMaps
        float32 maps, [frame, y // 16, x // 16], named `integrated`, `intensity`, `color`, `orientation`,
        `flicker`, `motion` and `variance`, without leaky integration.

    Examples
    --------
    >>> import numpy as np
    >>> from surpriselab.modeling import saliency
    >>> picture = np.full((256, 256, 3), 128, np.uint8)
    >>> picture[64:80, 160:176] = (255, 0, 0)
    >>> divmod(int(saliency(picture)["color"].argmax()), 16)
    (4, 10)
    """
    return FrameMaps(joined(saliency_stream(evenly_timed(frames, frame_ms), settings, workers=workers)))


def saliency_stream(
    frames: Iterable[TimedFrame],
    settings: SaliencySettings | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Maps]:
    """Compute the maps of `saliency` a few frames at a time, for input that does not fit in memory.

    Parameters
    ----------
    frames
        Pairs of a uint8 RGB frame and its onset in ms, such as `Video.frames` yields.
    settings
        Channels, weights and normalisation of your own.
    workers, scheduler
        How many cores to use, all by default; or the address of a Dask scheduler. See `core.using_workers`.

    Returns
    -------
    iterator of dict
        The maps of the next few frames by name, each [frame, y // 16, x // 16].

    Examples
    --------
    >>> from surpriselab import modeling, stimuli
    >>> blocks = modeling.saliency_stream(stimuli.open_video("videos/coffee.mp4").frames())
    >>> sum(len(block["integrated"]) for block in blocks)
    60
    """
    settings = settings or SaliencySettings()
    blocks = frame_blocks(frames, with_flicker="flicker" in settings.channels)
    return cluster_map(partial(block_saliency, settings), blocks, workers=workers, scheduler=scheduler)


def block_saliency(settings: SaliencySettings, block: FrameBlock) -> Maps:
    """Return the saliency maps of one block of frames."""
    front_end = settings.front_end
    features, variance = feature_maps(block, front_end)
    normalise = fancy if settings.normalisation == "fancy" else maxnorm
    renormalise = fancy if settings.normalisation == "fancy" else partial(maxnorm, top=10)

    leaves = normalise(features, 10).sum(axis=2)
    maps = {}
    for channel in settings.channels:
        own = np.ascontiguousarray(leaves[:, front_end.leaves_of(channel)])
        if channel in ("orientation", "motion"):
            renormalise(own)
        maps[channel] = renormalise(own.sum(axis=1))

    weights = front_end.leaf_weights(settings.weights)
    integrated = np.sum([maps[name] * weights[front_end.leaves_of(name).start] for name in maps], axis=0)
    return {
        "integrated": normalise(integrated, 2) if len(maps) > 1 else integrated,
        **maps,
        "variance": variance,
    }
