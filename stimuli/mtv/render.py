"""Bringing a source video to the clips' size and rate."""

from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import TypeVar

import av
import cv2
import numpy as np

from ...core.errors import InputError
from ..video.reading import LIMIT_SIDE_PX, Size, Video
from ..video.writing import writing_video

Frame = TypeVar("Frame")

_VISUALLY_LOSSLESS_CRF = 10
_TIE_MS = 0.01  # a tick exactly halfway between two frames takes the earlier one, whatever the rounding
_RATES_HZ = (5, 240)


@dataclass(frozen=True)
class ClipFormat:
    """The size and rate that all clips share, and how a source of another shape is fitted."""

    size_px: Size
    rate_hz: Fraction
    letterbox: bool

    @classmethod
    def checked(cls, size_px: Size, rate_hz: float, letterbox: bool) -> "ClipFormat":
        """Return the format, refusing what H.264 or a screen cannot show."""
        width, height = size_px
        if any(side % 2 or not 16 <= side <= LIMIT_SIDE_PX for side in size_px):
            raise InputError(
                f"Clips cannot be {width}x{height}. Give even sides of 16 to {LIMIT_SIDE_PX} px."
            )
        if not _RATES_HZ[0] <= rate_hz <= _RATES_HZ[1]:
            raise InputError(f"Clips cannot run at {rate_hz:g} Hz. Give {_RATES_HZ[0]} to {_RATES_HZ[1]} Hz.")
        return cls(size_px, Fraction(rate_hz).limit_denominator(1001), letterbox)

    def frame_count(self, video: Video) -> int:
        """Return how many frames a source's continuous clip has."""
        return round(video.duration_ms * self.rate_hz / 1000)


def at_constant_rate(
    frames: Iterable[tuple[Frame, float]], period_ms: float, n_frames: int
) -> Iterator[tuple[Frame, int, float]]:
    """Yield (frame, its number, its time) for each tick of a constant rate, by dropping and repeating.

    A tick takes the frame nearest in time, but never one more than half a tick before it is due.
    """
    tick, held = 0, None
    for number, (frame, time_ms) in enumerate(frames):
        if held is not None:
            change_ms = time_ms - min(period_ms, time_ms - held[2]) / 2 + _TIE_MS
            while tick < n_frames and tick * period_ms < change_ms:
                yield held
                tick += 1
        held = frame, number, time_ms
    if held is not None:
        yield from [held] * (n_frames - tick)


def render_continuous(
    video: Video, path: Path, form: ClipFormat, key_frames: Collection[int]
) -> Generator[tuple[int, float], None, None]:
    """Write a continuous clip, yielding each frame's number and time in the source as it is written."""
    fit = _fitter(video, form.size_px, form.letterbox)
    ticks = at_constant_rate(video.decode(), float(1000 / form.rate_hz), form.frame_count(video))
    pixels, converted = np.empty(0), None
    with writing_video(path, form.size_px, form.rate_hz, crf=_VISUALLY_LOSSLESS_CRF) as write:
        for tick, (frame, number, time_ms) in enumerate(ticks):
            if number != converted:
                pixels, converted = fit(frame), number
            write(pixels, tick, key=tick in key_frames)
            yield number, time_ms


def _fitter(video: Video, size_px: Size, letterbox: bool) -> Callable[[av.VideoFrame], np.ndarray]:
    """Return a function that scales a frame in proportion, then crops its centre or adds black bars."""
    size, source = np.array(size_px), np.array(video.size_px)
    scale = min(size / source) if letterbox else max(size / source)
    scaled = np.maximum(2 * np.rint(source * scale / 2).astype(int), 2)
    convert = video.converter(tuple(scaled.tolist()), accurate=True)
    left, top = (np.abs(scaled - size) // 2).tolist()
    if letterbox:
        return lambda frame: cv2.copyMakeBorder(convert(frame), top, top, left, left, cv2.BORDER_CONSTANT)
    return lambda frame: convert(frame)[top : top + size_px[1], left : left + size_px[0]]
