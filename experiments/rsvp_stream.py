"""One rapid stream of pictures, counted in refreshes, with the time of every flip."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..core.errors import InputError
from ..stimuli.pictures.reading import fixation_picture
from ..stimuli.rsvp.timing import FIXATION_BEFORE_MS, FIXATION_FRAMES_AFTER, PAPER_RATE_HZ, SEQUENCE_LENGTH
from ..study.screen import Rectangle
from .display.interface import Display, Drawable, Picture, no_garbage_collection, photodiode_patches
from .display.timing import judge_stream
from .rig import Rig


@dataclass(frozen=True)
class StreamTiming:
    """When a stream's pictures appeared, on the display's clock.

    Attributes
    ----------
    flips_s
        Each picture's first flip, and then the flip that ended the last picture or its blank.
    late_by_picture
        The refreshes missed while each picture or its blank was up, which made it stay that much longer.
    late_frames
        All missed refreshes, those during fixation included.
    verdict
        `ok`, `late`, `late_near_target` or `too_fast`. See `display.timing.stream_verdict`.
    end_s
        The flip that ended the second fixation, and showed what follows it.
    offsets_s
        The flip that took each picture away.
    """

    flips_s: np.ndarray
    late_by_picture: np.ndarray
    late_frames: int
    verdict: str
    end_s: float
    offsets_s: np.ndarray


class RsvpStream:
    """Shows fixation, pictures, and fixation again, from textures that are made once and refilled.

    Parameters
    ----------
    size_px
        The pictures' width and height.
    width_px
        How wide to show them; by default pixel for pixel.
    rate_hz, n_pictures
        The rate of the streams for which `load` is given no duration, and how many textures to make beforehand.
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
        self._display, self._rig, self._size_px, self._rate_hz = display, rig, size_px, rate_hz
        self._texture_px = min(size_px, (self.rectangle.width_px, self.rectangle.height_px))
        self._fixation, *self._textures = (self._new_texture() for _ in range(n_pictures + 1))
        self._fixation.load(self._fitted(fixation_picture(*size_px)))
        self._dark, self._light = (
            ([patch] for patch in photodiode_patches(display)) if photodiode else ([], [])
        )
        self._n_pictures, self._blank_refreshes = n_pictures, 0
        self.refreshes_each = rig.refreshes_each(rate_hz)

    def _new_texture(self) -> Picture:
        return self._display.new_picture(self._texture_px, self.rectangle)

    def _fitted(self, pixels: np.ndarray) -> np.ndarray:
        if pixels.shape[1::-1] != self._size_px:
            raise InputError(f"Expected a picture of {self._size_px} px, not {pixels.shape[1::-1]}.")
        if self._texture_px == self._size_px:
            return pixels
        return cv2.resize(pixels, self._texture_px, interpolation=cv2.INTER_AREA)  # the GPU would alias

    def load(
        self, pictures: Sequence[np.ndarray], *, picture_ms: float | None = None, blank_ms: float = 0
    ) -> None:
        """Put the next stream's uint8 RGB pictures on the graphics card.

        Each will stay for the whole number of refreshes that is nearest to `picture_ms`. Then the window's background
        shows for `blank_ms`.
        """
        self._textures += [self._new_texture() for _ in range(len(pictures) - len(self._textures))]
        for texture, pixels in zip(self._textures, pictures, strict=False):
            texture.load(self._fitted(pixels))
            texture.draw()  # drivers put off the upload until the first draw
        self._display.clear()
        self._n_pictures = len(pictures)
        self.refreshes_each = self._rig.refreshes_each(1000 / picture_ms if picture_ms else self._rate_hz)
        self._blank_refreshes = self._rig.refreshes_each(1000 / blank_ms) if blank_ms else 0

    def play(
        self,
        focus_position: int | None = None,
        then: Drawable | None = None,
        *,
        second_position: int | None = None,
        on_picture: Callable[[int, float], object] | None = None,
        on_flip: Callable[[float], object] | None = None,
    ) -> StreamTiming:
        """Show the loaded stream, and end on `then` or a blank screen. No picture is ever skipped.

        Parameters
        ----------
        focus_position, second_position
            The targets' places, from 1, which decide whether a late frame mattered.
        on_picture, on_flip
            Called right after each picture's first flip, with its position and that flip's time; and after every flip,
            with its time. They must return well within a refresh.
        """
        positions = [position for position in (focus_position, second_position) if position is not None]
        for position in positions:
            if not 1 <= position <= self._n_pictures:
                raise InputError(f"focus_position counts from 1 to {self._n_pictures}, not {position}.")
        n_before = round(FIXATION_BEFORE_MS / 1000 * self._rig.refresh_hz)
        n_each = self.refreshes_each + self._blank_refreshes
        starts = n_before + n_each * np.arange(self._n_pictures + 1)
        position_at = {start: position for position, start in enumerate(starts[:-1].tolist(), start=1)}
        refreshes = [*self._refreshes(n_before), [then] if then else []]
        flips_s, flip = np.empty(len(refreshes)), self._display.flip
        with no_garbage_collection():
            flip()  # so that the first frame has a whole refresh in which to be drawn
            for index, drawables in enumerate(refreshes):
                for drawable in drawables:
                    drawable.draw()
                flips_s[index] = flip_s = flip()
                if on_picture and index in position_at:
                    on_picture(position_at[index], flip_s)
                if on_flip:
                    on_flip(flip_s)
        by_picture, late_frames, verdict = judge_stream(flips_s, starts, self._rig.refresh_hz, positions)
        offsets_s = flips_s[starts[:-1] + self.refreshes_each]
        return StreamTiming(flips_s[starts], by_picture, late_frames, verdict, float(flips_s[-1]), offsets_s)

    def _refreshes(self, n_before: int) -> list[Sequence[Drawable]]:
        """Return what to draw at each refresh: fixation, each picture and its blank in turn, and fixation again."""
        fixation = [self._fixation, *self._dark]
        refreshes: list[Sequence[Drawable]] = [fixation] * n_before
        for index, picture in enumerate(self._textures[: self._n_pictures]):
            refreshes += [[picture, *(self._dark if index % 2 else self._light)]] * self.refreshes_each
            refreshes += [self._dark] * self._blank_refreshes
        return refreshes + [fixation] * FIXATION_FRAMES_AFTER * self.refreshes_each
