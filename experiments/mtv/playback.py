"""Playing a video on the refresh, with the flip time of every frame.

A missed refresh does not delay the rest of the clip. Each refresh shows the frame that is due, so only one frame
comes late, and a frame is skipped if all of its refreshes were missed. A computer that cannot decode fast enough
shows the frames late instead.
"""

import math
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from typing import NamedTuple

import numpy as np

from ...stimuli.video.reading import Size, Video
from ...study.mtv.film_parts import FilmPlace
from ...study.screen import Rectangle
from ..display.interface import Display, Picture, no_garbage_collection, photodiode_patches
from ..rig import Rig
from .sound import FilmSound

AHEAD_FRAMES = 30
_AHEAD_BYTES = 200_000_000
_CUE_S = 0.1  # beyond a sound device's latency, for the block of silence that it may just have been given
# Not a half: at 24 frames a second on 60 Hz, every other frame is due halfway, and must always go the same way.
_ROUND_UP = 0.45


class Frame(NamedTuple):
    """A decoded frame, with its number from 0 and its time in the video."""

    number: int
    time_ms: float
    pixels: np.ndarray


class ShownFrame(NamedTuple):
    """A frame that reached the screen: its number and time in the video, its flip, and how late that was.

    `sound_offset_ms` is how long after the flip the frame's sound came; NaN if there was none.
    """

    frame: int
    video_ms: float
    flip_s: float
    late_refreshes: int
    sound_offset_ms: float


def frame_rate_hz(video: Video) -> float:
    """Return a video's mean frame rate."""
    return 1000 * video.n_frames / video.duration_ms


class Decoder:
    """Decodes a video on a thread, about a second ahead of playback.

    Making one waits until that first second is decoded. Call `close` when done.
    """

    def __init__(self, video: Video, rectangle: Rectangle, start: FilmPlace) -> None:
        self.start = start
        width, height = _texture_px(video, rectangle)
        convert = video.converter((width, height), accurate=True)
        numbered = enumerate(video.decode(start_ms=start.video_ms), start=start.frame)
        frames = (Frame(number, time_ms, convert(frame)) for number, (frame, time_ms) in numbered)
        self._decode = partial(next, frames, None)
        self._thread = ThreadPoolExecutor(1)
        count = max(2, min(AHEAD_FRAMES, _AHEAD_BYTES // (3 * width * height)))
        self._ahead = deque(self._thread.submit(self._decode) for _ in range(count))
        wait(self._ahead)

    @property
    def ready(self) -> bool:
        """Whether `take` would return at once."""
        return self._ahead[0].done()

    def take(self) -> Frame | None:
        """Return the next frame, or None after the last."""
        self._ahead.append(self._thread.submit(self._decode))
        return self._ahead.popleft().result()

    def close(self) -> None:
        """Stop decoding."""
        self._thread.shutdown(cancel_futures=True)


def _texture_px(video: Video, rectangle: Rectangle) -> Size:
    """Return the smaller of the video's size and the size shown: the graphics card aliases when it shrinks."""
    return min(video.size_px, (rectangle.width_px, rectangle.height_px))


class Player:
    """Plays clips. With `photodiode`, a corner patch is white during frames 0, 2, 4..."""

    def __init__(self, display: Display, rig: Rig, *, photodiode: bool = False) -> None:
        self._display, self._rig = display, rig
        self._patches = photodiode_patches(display) if photodiode else ()
        self._textures: dict[tuple[Size, Rectangle], Picture] = {}

    def texture(self, video: Video, rectangle: Rectangle) -> Picture:
        """Return the texture for a video. Videos of the same size share one."""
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

    def speed(self, video: Video) -> float:
        """Return how many seconds of a video are shown in a second.

        If the rates nearly fit, every frame gets the same number of refreshes. A 30 Hz clip on a 59.94 Hz display
        then runs 0.1% slow.
        """
        rig, rate_hz = self._rig, frame_rate_hz(video)
        is_even = video.has_steady_rate and rig.gives(rate_hz)
        return rig.refresh_hz / (rate_hz * rig.refreshes_each(rate_hz)) if is_even else 1

    def cue(self, sound: FilmSound, start_ms: float, each_flip: Callable[[], None]) -> float:
        """Start the sound for a flip that it can still reach, and show an empty screen until the flip before it.

        Returns the time at which that earlier flip was due.
        """
        period_s = 1 / self._rig.refresh_hz
        last_blank_s = self.blank() + period_s * math.ceil((sound.latency_s + _CUE_S) / period_s)
        sound.follow(start_ms, last_blank_s + period_s)
        each_flip()
        while self.blank() < last_blank_s - period_s / 2:
            each_flip()
        return last_blank_s

    def play(
        self,
        video: Video,
        decoder: Decoder,
        texture: Picture,
        after_flip: Callable[[ShownFrame | None, float], None],
        sound: FilmSound | None = None,
        cued_s: float | None = None,
    ) -> float:
        """Show a clip, calling `after_flip` with each flip's new frame, if it has one, and its time.

        With sound, `cued_s` is what `cue` returned. Returns the time of the flip that took the last frame away.
        """
        step_ms, start_ms = 1000 * self.speed(video) / self._rig.refresh_hz, decoder.start.video_ms

        def due_refresh(time_ms: float) -> int:
            return math.floor((time_ms - start_ms) / step_ms + _ROUND_UP)

        on_screen, upcoming, refresh, previous_s = 0, decoder.take(), 0, cued_s
        with no_garbage_collection():
            while upcoming is not None or refresh < due_refresh(video.duration_ms):
                due = None
                while upcoming is not None and due_refresh(upcoming.time_ms) <= refresh:
                    due, upcoming = upcoming, decoder.take()
                    if not decoder.ready:
                        break  # waiting for frames only to skip them would freeze the picture
                if due is not None:
                    texture.load(due.pixels)
                    on_screen = due.number
                texture.draw()
                if self._patches:
                    self._patches[1 - on_screen % 2].draw()
                flip_s = self._display.flip()
                if previous_s is not None:
                    refresh += round((flip_s - previous_s) * self._rig.refresh_hz) - 1
                shown = None
                if due is not None:
                    late = max(0, refresh - due_refresh(due.time_ms))
                    heard_s = sound.heard_s(due.time_ms) if sound else math.nan
                    shown = ShownFrame(due.number, due.time_ms, flip_s, late, 1000 * (heard_s - flip_s))
                after_flip(shown, flip_s)
                if sound:
                    sound.follow(start_ms + refresh * step_ms, flip_s)
                refresh, previous_s = refresh + 1, flip_s
            return self.blank()
