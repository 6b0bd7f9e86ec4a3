"""Playing a video on the refresh, with the flip time of every frame.

The policy for late frames: the clip keeps to its clock. Each refresh shows the frame that is due, so after a
missed refresh one frame comes late, and a frame whose whole turn was missed is skipped.
"""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..stimuli.video import Size, Video
from ..study.screen import Rectangle
from .display import Display, Picture, no_garbage_collection, photodiode_patches
from .rig import Rig

_AHEAD_FRAMES = 30
_AHEAD_BYTES = 200_000_000


class Frame(NamedTuple):
    """A decoded frame, with its number from 0 and its time in the video."""

    number: int
    time_ms: float
    pixels: np.ndarray


def frame_rate_hz(video: Video) -> float:
    """Return a video's mean frame rate."""
    return 1000 * video.n_frames / video.duration_ms


@contextmanager
def decoded_ahead(video: Video, rectangle: Rectangle) -> Iterator[Iterator[Frame]]:
    """Yield a video's frames from a thread that stays about a second ahead, and is so from the start."""
    size_px = _texture_px(video, rectangle)
    convert, source = video.converter(size_px, accurate=True), enumerate(video.decode())

    def decode() -> Frame | None:
        return next((Frame(number, time_ms, convert(frame)) for number, (frame, time_ms) in source), None)

    def frames() -> Iterator[Frame]:
        while (frame := ahead.popleft().result()) is not None:
            ahead.append(decoder.submit(decode))
            yield frame

    with ThreadPoolExecutor(1) as decoder:
        count = max(2, min(_AHEAD_FRAMES, _AHEAD_BYTES // (3 * size_px[0] * size_px[1])))
        ahead = deque(decoder.submit(decode) for _ in range(count))
        ahead[-1].result()
        yield frames()


def _texture_px(video: Video, rectangle: Rectangle) -> Size:
    """The graphics card enlarges well, but aliases when it shrinks."""
    return min(video.size_px, (rectangle.width_px, rectangle.height_px))


class Player:
    """Plays clips. With `photodiode`, a corner patch is white during frames 0, 2, 4..."""

    def __init__(self, display: Display, rig: Rig, *, photodiode: bool = False) -> None:
        self._display, self._rig = display, rig
        self._patches = photodiode_patches(display) if photodiode else ()
        self._textures: dict[tuple[Size, Rectangle], Picture] = {}

    def texture(self, video: Video, rectangle: Rectangle) -> Picture:
        """Return the texture for a video, which all of its size share."""
        key = (_texture_px(video, rectangle), rectangle)
        if key not in self._textures:
            self._textures[key] = self._display.new_picture(*key)
            self._textures[key].draw()
            self._display.clear()
        return self._textures[key]

    def blank(self) -> float:
        """Show an empty screen for a refresh, and return the flip's time."""
        if self._patches:
            self._patches[0].draw()
        return self._display.flip()

    def play(
        self,
        video: Video,
        frames: Iterator[Frame],
        texture: Picture,
        after_flip: Callable[[int | None, float], None],
    ) -> tuple[pd.DataFrame, float]:
        """Show a clip, calling `after_flip` with each flip's new frame, if it has one, and its time.

        Returns
        -------
        A row for each frame shown (`frame`, `video_ms`, `flip_s`, `late_refreshes`), and the time of the flip
        that took the last one away.
        """
        rig, rate_hz = self._rig, frame_rate_hz(video)
        # Where the rates all but agree (30 and 59.94), frames stay even, and the clip runs 0.1% slow.
        step_ms = 1000 / (rate_hz * rig.refreshes_each(rate_hz) if rig.gives(rate_hz) else rig.refresh_hz)
        rows, upcoming, refresh, previous_s = [], next(frames, None), 0, None
        with no_garbage_collection():
            while upcoming is not None or refresh < round(video.duration_ms / step_ms):
                due = None
                while upcoming is not None and round(upcoming.time_ms / step_ms) <= refresh:
                    due, upcoming = upcoming, next(frames, None)
                    if not rows:
                        break  # the first frame is never skipped
                if due is not None:
                    texture.load(due.pixels)
                texture.draw()
                if self._patches:
                    self._patches[1 - (due.number if due else rows[-1][0]) % 2].draw()
                flip_s = self._display.flip()
                if previous_s is not None:
                    refresh += round((flip_s - previous_s) * rig.refresh_hz) - 1
                if due is not None:
                    rows.append(
                        (due.number, due.time_ms, flip_s, max(0, refresh - round(due.time_ms / step_ms)))
                    )
                after_flip(due.number if due else None, flip_s)
                refresh, previous_s = refresh + 1, flip_s
            end_s = self.blank()
        return pd.DataFrame(rows, columns=["frame", "video_ms", "flip_s", "late_refreshes"]), end_s
