"""One rapid stream of pictures, counted in refreshes, with the time of every flip."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..core.errors import InputError
from ..stimuli.pictures.reading import fixation_picture
from ..stimuli.rsvp.timing import FIXATION_BEFORE_MS, FIXATION_FRAMES_AFTER, PAPER_RATE_HZ, SEQUENCE_LENGTH
from ..study.screen import Rectangle
from .display.interface import Display, Drawable, no_garbage_collection, photodiode_patches
from .display.timing import missed_refreshes, stream_verdict
from .rig import Rig


@dataclass(frozen=True)
class StreamTiming:
    """When a stream's pictures appeared, on the display's clock.

    Attributes
    ----------
    flips_s
        Each picture's first flip, and then the flip that took the last one away.
    late_by_picture
        The refreshes missed while each picture was up, which made it stay that much longer.
    late_frames
        All missed refreshes, those during fixation included.
    verdict
        `ok`, `late`, `late_near_target` or `too_fast`. See `display.timing.stream_verdict`.
    end_s
        The flip that ended the second fixation, and showed what follows it.
    """

    flips_s: np.ndarray
    late_by_picture: np.ndarray
    late_frames: int
    verdict: str
    end_s: float


class RsvpStream:
    """Shows fixation, pictures, and fixation again, from textures that are made once and refilled.

    Parameters
    ----------
    size_px
        The pictures' width and height.
    width_px
        How wide to show them; by default pixel for pixel.
    photodiode
        Add a corner patch that is white during the 1st, 3rd, 5th... picture.
    """

    def __init__(
        self,
        display: Display,
        rig: Rig,
        size_px: tuple[int, int],
        *,
        width_px: float | None = None,
        rate_hz: float = PAPER_RATE_HZ,
        n_pictures: int = SEQUENCE_LENGTH,
        photodiode: bool = False,
    ) -> None:
        self.rectangle: Rectangle = rig.screen.centred(size_px, width_px)
        self.refreshes_each = rig.refreshes_each(rate_hz)
        self._display, self._refresh_hz = display, rig.refresh_hz
        self._size_px = size_px
        self._texture_px = min(size_px, (self.rectangle.width_px, self.rectangle.height_px))
        fixation, *self._pictures = (
            display.new_picture(self._texture_px, self.rectangle) for _ in range(n_pictures + 1)
        )
        fixation.load(self._fitted(fixation_picture(*size_px)))
        dark, light = ([patch] for patch in photodiode_patches(display)) if photodiode else ([], [])
        self._fixation_refreshes = round(FIXATION_BEFORE_MS / 1000 * rig.refresh_hz)
        # What to draw at each refresh: fixation, each picture in turn, and fixation again.
        self._refreshes: list[Sequence[Drawable]] = [[fixation, *dark]] * self._fixation_refreshes
        for index, picture in enumerate(self._pictures):
            self._refreshes += [[picture, *(dark if index % 2 else light)]] * self.refreshes_each
        self._refreshes += [[fixation, *dark]] * FIXATION_FRAMES_AFTER * self.refreshes_each

    def _fitted(self, pixels: np.ndarray) -> np.ndarray:
        if pixels.shape[1::-1] != self._size_px:
            raise InputError(f"Expected a picture of {self._size_px} px, not {pixels.shape[1::-1]}.")
        if self._texture_px == self._size_px:
            return pixels
        return cv2.resize(pixels, self._texture_px, interpolation=cv2.INTER_AREA)  # the GPU would alias

    def load(self, pictures: Sequence[np.ndarray]) -> None:
        """Put the next stream's uint8 RGB pictures on the graphics card."""
        if len(pictures) != len(self._pictures):
            raise InputError(f"Expected {len(self._pictures)} pictures, not {len(pictures)}.")
        for texture, pixels in zip(self._pictures, pictures, strict=True):
            texture.load(self._fitted(pixels))
            texture.draw()  # drivers put off the upload until the first draw
        self._display.clear()

    def play(self, focus_position: int | None = None, then: Drawable | None = None) -> StreamTiming:
        """Show the loaded stream, and end on `then` or a blank screen. No picture is ever skipped.

        `focus_position` is the target's place, from 1, which decides whether a late frame mattered.
        """
        if focus_position is not None and not 1 <= focus_position <= len(self._pictures):
            raise InputError(f"focus_position counts from 1 to {len(self._pictures)}, not {focus_position}.")
        refreshes = [*self._refreshes, [then] if then else []]
        flips_s, flip = np.empty(len(refreshes)), self._display.flip
        with no_garbage_collection():
            flip()  # so that the first frame has a whole refresh in which to be drawn
            for index, drawables in enumerate(refreshes):
                for drawable in drawables:
                    drawable.draw()
                flips_s[index] = flip()
        missed = missed_refreshes(flips_s, self._refresh_hz)
        starts = self._fixation_refreshes + self.refreshes_each * np.arange(len(self._pictures) + 1)
        by_picture = missed[starts[0] : starts[-1]].reshape(-1, self.refreshes_each).sum(axis=1)
        durations = np.diff(flips_s[starts]) * self._refresh_hz
        verdict = stream_verdict(durations, by_picture, self.refreshes_each, focus_position)
        return StreamTiming(flips_s[starts], by_picture, int(missed.sum()), verdict, float(flips_s[-1]))
