"""The feature front end that surprise and saliency share: from frames to centre-surround feature maps.

A channel has one or more leaves: single features, such as red-green or one orientation. Each leaf gives six
maps, one for each of `LEVEL_PAIRS`, with one cell for 16 x 16 pixels.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...core.errors import InputError
from ...stimuli.pictures.reading import CELL_PX
from . import filters
from .filters import BINOMIAL_5, BINOMIAL_9, Filter, Shape, filtered
from .frames import FrameBlock, flat_pixels
from .pixel_planes import flicker_plane, h2sv2_planes, intensity_plane, opponent_planes, tile_variance
from .pyramid import carrier_waves, centre_surround, motion_energy, orientation_energy

LEAVES = {
    "intensity": ("intensity",),
    "color": ("red_green", "blue_yellow"),
    "h2sv2": ("red_green", "blue_yellow", "saturation", "value"),
    "orientation": ("orientation_0", "orientation_45", "orientation_90", "orientation_135"),
    "flicker": ("flicker",),
    "motion": ("motion_right", "motion_up", "motion_left", "motion_down"),
}
LEVEL_PAIRS = ((2, 5), (3, 6), (4, 7), (2, 6), (3, 7), (4, 8))  # pyramid levels of centre and surround

_LEVELS = range(2, 9)  # no centre is finer, so levels 0 and 1 are never stored
_MAP_LEVEL = 4
_COLOUR_KERNELS = {"color": opponent_planes, "h2sv2": h2sv2_planes}

Pyramid = dict[int, np.ndarray]  # level: [frame, leaf, y, x]


@dataclass(frozen=True)
class FrontEnd:
    """Which channels to compute, and the two details in which the models' front ends differ."""

    channels: tuple[str, ...]
    orientation_gain: float
    motion_root: bool

    def __post_init__(self) -> None:
        unique = set(self.channels)
        if not unique or len(unique) < len(self.channels) or not unique <= set(LEAVES):
            raise InputError(f"channels must be some of {', '.join(LEAVES)}, each once; not {self.channels}.")
        if unique >= set(_COLOUR_KERNELS):
            raise InputError("channels may hold color or h2sv2, not both.")

    @property
    def leaves(self) -> list[str]:
        """The names along the leaf axis of the feature maps."""
        return [leaf for channel in self.channels for leaf in LEAVES[channel]]

    def leaves_of(self, channel: str) -> slice:
        """Return where a channel lies on the leaf axis."""
        first = self.leaves.index(LEAVES[channel][0])
        return slice(first, first + len(LEAVES[channel]))

    def leaf_weights(self, weights: Mapping[str, float]) -> np.ndarray:
        """Return each leaf's factor in a sum of channels: its channel's weight over that channel's map count."""
        for channel, weight in weights.items():
            if channel not in self.channels or not 0 <= weight < np.inf:
                raise InputError(
                    f"weights must be 0 or more, for some of {', '.join(self.channels)}; not {channel}: {weight}."
                )
        factors = [
            weights.get(channel, 1) / (len(LEAVES[channel]) * len(LEVEL_PAIRS))
            for channel in self.channels
            for _ in LEAVES[channel]
        ]
        return np.array(factors, np.float32)


def feature_maps(block: FrameBlock, front_end: FrontEnd) -> tuple[np.ndarray, np.ndarray]:
    """Return the feature maps, [frame, leaf, pair, y, x], and each cell's variance, [frame, y, x].

    The variance is Carmi & Itti's: the sum of squared deviations of intensity.
    """
    plan = _plan(block.previous.shape[:2], front_end.orientation_gain)
    bases, variance = _level_two(block, front_end, plan)
    maps = np.empty((len(variance), len(front_end.leaves), len(LEVEL_PAIRS), *variance.shape[1:]), np.float32)
    intensity = _pyramid(bases["intensity"], plan.halve)
    for channel in front_end.channels:
        if channel == "intensity":
            pyramid = {level: images[1:] for level, images in intensity.items()}
        elif channel == "motion":
            pyramid = _four_leaves(
                intensity, lambda _, images, out: motion_energy(images, front_end.motion_root, out), 1
            )
        elif channel == "orientation":
            smooth = _pyramid(bases[channel], plan.halve_smoothly)
            pyramid = _four_leaves(
                smooth, lambda level, images, out: orientation_energy(images, *plan.orient[level], out)
            )
        else:
            pyramid = _pyramid(bases[channel], plan.halve)
        first_leaf, rectify = front_end.leaves_of(channel).start, channel == "orientation"
        for pair, (centre, surround) in enumerate(LEVEL_PAIRS):
            centre_surround(
                pyramid[centre], pyramid[surround], rectify, plan.shrink[centre], maps, first_leaf, pair
            )
    return maps, variance


@dataclass(frozen=True)
class _Plan:
    """The filters for one picture size, by the level that each makes or works on."""

    halve: dict[int, Filter]
    halve_smoothly: dict[int, Filter]
    orient: dict[int, tuple[np.ndarray, Filter, Filter]]
    shrink: dict[int, Filter]


@lru_cache(maxsize=8)
def _plan(shape: Shape, orientation_gain: float) -> _Plan:
    # Once glibc has freed a block this large, it keeps our buffers between blocks of frames instead of
    # handing them back to the system. Faulting them in again each time would cost a fifth of our speed.
    np.empty(30 * 2**20, np.uint8)
    shapes = [(max(1, shape[0] >> level), max(1, shape[1] >> level)) for level in range(_LEVELS.stop)]

    def halve(level: int, taps: np.ndarray) -> Filter:
        source = level - 1 if level - 1 in _LEVELS else 0
        return filters.separable(shapes[source], lambda n: filters.halving_matrix(n, taps, level - source))

    def orient(shape: Shape) -> tuple[np.ndarray, Filter, Filter]:
        def envelope(length: int) -> np.ndarray:
            return filters.fade_weights(length, shape, 5)[:, None] * filters.blur_matrix(length, BINOMIAL_9)

        blur = filters.separable(shape, lambda length: filters.blur_matrix(length, BINOMIAL_9))
        return carrier_waves(shape) * np.float32(orientation_gain), blur, filters.separable(shape, envelope)

    def shrink(level: int) -> Filter:
        def fade_then_halve(length: int) -> np.ndarray:
            fade = filters.fade_weights(length, shapes[level], max(shapes[level]) // 20)
            return filters.halving_matrix(length, BINOMIAL_9, _MAP_LEVEL - level) * fade

        return filters.separable(shapes[level], fade_then_halve)

    return _Plan(
        {level: halve(level, BINOMIAL_5) for level in _LEVELS},
        {level: halve(level, BINOMIAL_9) for level in _LEVELS},
        {level: orient(shapes[level]) for level in _LEVELS},
        {centre: shrink(centre) for centre, _ in LEVEL_PAIRS[:3]},
    )


def _level_two(
    block: FrameBlock, front_end: FrontEnd, plan: _Plan
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Do all the work at full resolution, a frame at a time, in buffers that stay in the processor's cache.

    Returns level 2 of each channel's pyramid, and the variance maps. Intensity has one more frame at its start,
    the one before the block, which motion needs.
    """
    channels, count = front_end.channels, len(block.frames)
    height, width = block.previous.shape[:2]

    def level_two(frames: int, leaves: int) -> np.ndarray:
        return np.empty((frames, leaves, height // 4, width // 4), np.float32)

    bases = {"intensity": level_two(count + 1, 1)}
    bases["intensity"][0] = 0
    bases |= {name: level_two(count, 1) for name in ("orientation", "flicker") if name in channels}
    colour = next((name for name in channels if name in _COLOUR_KERNELS), None)
    colour_planes = np.empty((len(LEAVES[colour]) if colour else 0, height, width), np.float32)
    fill_planes = _COLOUR_KERNELS[colour] if colour else intensity_plane
    if colour:
        bases[colour] = level_two(count, len(colour_planes))
    variance = np.empty((count, height // CELL_PX, width // CELL_PX), np.float32)
    intensity, previous, reference = np.empty((3, height, width), np.float32)
    if "flicker" in channels or "motion" in channels:
        intensity_plane(flat_pixels(block.previous), previous.ravel())
        filtered(previous, plan.halve[2], bases["intensity"][0])
        reference.ravel()[:] = (
            previous.ravel() if block.flicker_reference is None else block.flicker_reference
        )

    for index, frame in enumerate(map(flat_pixels, block.frames)):
        fill_planes(frame, intensity.ravel(), *(plane.ravel() for plane in colour_planes))
        tile_variance(intensity, variance[index])
        filtered(intensity, plan.halve[2], bases["intensity"][index + 1])
        if "orientation" in channels:
            filtered(intensity, plan.halve_smoothly[2], bases["orientation"][index])
        if "flicker" in channels:
            flicker_plane(
                intensity.ravel(), previous.ravel(), reference.ravel(), block.flicker_fractions[index]
            )
            filtered(previous, plan.halve[2], bases["flicker"][index])
            intensity, previous = previous, intensity
        if colour:
            filtered(colour_planes, plan.halve[2], bases[colour][index])
    return bases, variance


def _pyramid(base: np.ndarray, halve: dict[int, Filter]) -> Pyramid:
    pyramid = {_LEVELS.start: base}
    for level in _LEVELS[1:]:
        pyramid[level] = filtered(pyramid[level - 1], halve[level])
    return pyramid


def _four_leaves(
    source: Pyramid, fill: Callable[[int, np.ndarray, np.ndarray], None], earlier_frames: int = 0
) -> Pyramid:
    """Make a pyramid of four leaves from one of a single leaf, by `fill(level, images, out)`."""
    pyramid = {}
    for level, images in source.items():
        pyramid[level] = np.empty((len(images) - earlier_frames, 4, *images.shape[2:]), np.float32)
        fill(level, filters.as_stack(images), pyramid[level])
    return pyramid
