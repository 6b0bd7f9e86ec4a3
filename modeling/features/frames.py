"""Frames, checked and cut into blocks that workers can take in any order."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ...core.errors import InputError
from ...stimuli.pictures.reading import CELL_PX
from .pixel_planes import flicker_plane, intensity_plane

LONGEST_SIDE_PX = 8192

_BLOCK_FRAMES = 8
_FLICKER_MEMORY_MS = 30

TimedFrame = tuple[np.ndarray, float]
Maps = dict[str, np.ndarray]


@dataclass(frozen=True)
class FrameBlock:
    """Successive frames, with all that flicker and motion need to know of the past."""

    frames: list[np.ndarray]
    flicker_fractions: np.ndarray  # for each frame, how far the flicker reference moves toward the one before
    previous: np.ndarray  # the frame before the block
    flicker_reference: np.ndarray | None  # None: it is the previous frame


def checked_frame(frame: object, shape: tuple[int, ...] | None = None) -> np.ndarray:
    """Return a frame as a contiguous array, refusing what is not 8-bit RGB of a usable (or the given) shape."""
    pixels = np.asarray(frame)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3:
        raise InputError(f"a frame must be uint8 RGB, [y, x, 3], not {pixels.dtype} of shape {pixels.shape}.")
    size = f"{pixels.shape[1]}x{pixels.shape[0]}"
    if shape is not None and pixels.shape != shape:
        raise InputError(f"all frames must have one size: one is {size}, the first {shape[1]}x{shape[0]}.")
    if min(pixels.shape[:2]) < CELL_PX or max(pixels.shape[:2]) > LONGEST_SIDE_PX:
        raise InputError(
            f"a frame of {size} px cannot be modelled: sides must be {CELL_PX} to {LONGEST_SIDE_PX} px."
        )
    return np.ascontiguousarray(pixels)


def flat_pixels(frame: np.ndarray) -> np.ndarray:
    """View a frame flat and read-only: Numba would compile each kernel again for a writable one."""
    flat = frame.reshape(-1)
    flat.flags.writeable = False
    return flat


def evenly_timed(frames: Iterable[np.ndarray], frame_ms: float) -> Iterator[TimedFrame]:
    """Give each frame its onset. A single [y, x, 3] picture counts as one frame."""
    if not 0 < frame_ms < np.inf:
        raise InputError(f"frame_ms must be a positive duration, not {frame_ms}.")
    if isinstance(frames, np.ndarray):
        frames = frames[None] if frames.ndim == 3 else frames
    elif isinstance(frames, Iterator):
        frames = map(np.array, frames)  # a camera or decoder may fill one buffer again and again
    return ((frame, index * frame_ms) for index, frame in enumerate(frames))


def frame_blocks(frames: Iterable[TimedFrame], *, with_flicker: bool) -> Iterator[FrameBlock]:
    """Cut timed frames into blocks."""
    frames = iter(frames)
    last: FrameBlock | None = None
    last_time_ms = -np.inf
    while batch := list(itertools.islice(frames, _BLOCK_FRAMES)):
        previous = last.frames[-1] if last else checked_frame(batch[0][0])
        gaps_ms = np.diff([last_time_ms, *(time_ms for _, time_ms in batch)])
        if not (gaps_ms >= 0).all():
            raise InputError("frames must come in the order of their times.")
        fractions = np.minimum(1, gaps_ms / _FLICKER_MEMORY_MS).astype(np.float32)
        reference = _reference_after(last) if last and with_flicker and fractions[0] < 1 else None
        pixels = [checked_frame(frame, previous.shape) for frame, _ in batch]
        last = FrameBlock(pixels, fractions, previous, reference)
        last_time_ms = batch[-1][1]
        yield last


def _reference_after(block: FrameBlock) -> np.ndarray:
    """Return the image that flicker is measured against, as it stands at the end of a block.

    Up to 33 Hz this is simply the previous frame. At higher rates it is a running average of earlier frames.
    """
    previous, intensity, reference = np.zeros((3, block.previous.size // 3), np.float32)
    if block.flicker_reference is not None:
        reference[:] = block.flicker_reference
    for frame, fraction in zip([block.previous, *block.frames], block.flicker_fractions, strict=False):
        intensity_plane(flat_pixels(frame), previous)
        flicker_plane(intensity, previous, reference, fraction)
    return reference


def joined(blocks: Iterable[Maps]) -> Maps:
    """Join blocks of maps along their frames."""
    blocks = list(blocks)
    if not blocks:
        raise InputError("there are no frames to model.")
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
