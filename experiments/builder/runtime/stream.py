"""One rapid stream of pictures, counted in refreshes, with the time of every flip."""

import gc
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from psychopy import clock, visual  # pyright: ignore[reportMissingImports]

from .errors import CannotRun
from .refresh import Refresh
from .schedule import BLANK, FIXATION, Schedule

_PATCH_PX = (60, 60)


class Stream:
    """Shows fixation, pictures, and fixation again. Its stimuli are made once: new ones would fill the memory."""

    def __init__(self, window: Any, refresh: Refresh, task: Mapping, fixation: Path, n_pictures: int) -> None:
        self._window, self._refresh, self._task = window, refresh, task
        self._window_px = tuple(map(int, window.frameBufferSize))
        self._pixel_ratio = float(window.getContentScaleFactor())  # 2 on a Retina screen
        self.size_px = self._shown_size_px()
        corner_px = [(whole - part) // 2 for whole, part in zip(self._window_px, self.size_px, strict=True)]
        image = self._read(fixation)
        self._fixation, *self._pictures = (self._stimulus(image, corner_px) for _ in range(n_pictures + 1))
        self._dark, self._light = (
            [self._stimulus(Image.new("RGB", _PATCH_PX, colour), (0, 0))] if task["photodiode"] else []
            for colour in ("black", "white")
        )
        self._schedule = Schedule(0, 0, 0, 0, 0)
        self._frames: list[list[Any]] = []
        self._flips_s: list[float] = []

    @property
    def onset_s(self) -> float:
        """When the first picture appeared."""
        return self._flips_s[self._schedule.before]

    def load(self, paths: Sequence[Path], picture_ms: float, blank_ms: float) -> None:
        """Put the next stream's pictures on the graphics card."""
        for stimulus, path in zip(self._pictures, paths, strict=False):
            stimulus.image = self._read(path)
            stimulus.draw()  # drivers put off the upload until the first draw
        self._window.clearBuffer()
        count = self._refresh.count
        self._schedule = Schedule(
            n_pictures=len(paths),
            before=count(self._task["fixation_before_ms"]),
            picture=count(picture_ms),
            blank=count(blank_ms),
            after=count(picture_ms) * self._task["fixation_pictures_after"],
        )
        self._frames = list(map(self._stimuli, self._schedule.screens()))
        gc.collect()

    def start(self) -> None:
        """Call it just before the first `draw`."""
        gc.disable()  # a collection takes several refreshes
        self._flips_s = []
        self._window.flip()  # so that the first frame has a whole refresh in which to be drawn

    def draw(self) -> bool:
        """Draw what the next flip shows, or return False if the stream is over. No picture is ever skipped."""
        if len(self._flips_s) == len(self._frames):
            return False
        for stimulus in self._frames[len(self._flips_s)]:
            stimulus.draw()
        if not self._refresh.has_vsync:  # only a pilot gets here, and is paced by the clock
            clock.wait(-clock.getTime() % (1 / self._refresh.rate_hz))
        self._window.callOnFlip(lambda: self._flips_s.append(clock.getTime()))
        return True

    def finish(self, focus_position: int | None) -> dict[str, object] | None:
        """Return the flip times and the verdict on them, or None if the stream was cut short."""
        gc.enable()
        if len(self._flips_s) < len(self._frames):
            return None
        return self._schedule.timing_columns(self._flips_s, self._refresh.rate_hz, focus_position)

    def _stimuli(self, screen: int) -> list[Any]:
        if screen == BLANK:
            return self._dark
        if screen == FIXATION:
            return [self._fixation, *self._dark]
        return [self._pictures[screen], *(self._dark if screen % 2 else self._light)]

    def _shown_size_px(self) -> tuple[int, int]:
        task = self._task
        file_width_px, file_height_px = task["picture_size_px"]
        width_px = task["picture_width_px"] or file_width_px
        if task["picture_width_deg"]:
            width_cm = 2 * task["distance_cm"] * math.tan(math.radians(task["picture_width_deg"] / 2))
            monitor_px = self._window.winHandle.screen.width * self._pixel_ratio
            width_px = max(1, round(width_cm / task["screen_width_cm"] * monitor_px))
        height_px = max(1, round(file_height_px * width_px / file_width_px))
        if width_px > self._window_px[0] or height_px > self._window_px[1]:
            raise CannotRun(
                f"Pictures of {width_px}x{height_px} px do not fit the window's {self._window_px[0]}x"
                f"{self._window_px[1]} px. Set a smaller picture width in study.toml, and export again. "
                "The size of a pilot's window is in PsychoPy's preferences."
            )
        return width_px, height_px

    def _read(self, path: Path) -> Image.Image:
        """Read a picture at the size at which it is shown. It stays an Image: PsychoPy shows arrays upside down."""
        with Image.open(path) as file:
            image = file.convert("RGB")
        if image.size == self.size_px:
            return image
        import cv2  # slow to load, and seldom needed

        method = cv2.INTER_AREA if self.size_px < image.size else cv2.INTER_LINEAR
        return Image.fromarray(cv2.resize(np.asarray(image), self.size_px, interpolation=method))

    def _stimulus(self, image: Image.Image, corner_px: Sequence[int]) -> Any:
        """Place a picture by its top left corner, so that one of odd size also falls on whole pixels."""
        x_px, y_px = np.add(corner_px, np.subtract(image.size, self._window_px) / 2)
        return visual.ImageStim(
            self._window,
            image,
            units="pix",
            pos=np.divide((x_px, -y_px), self._pixel_ratio),
            size=np.divide(image.size, self._pixel_ratio),
            interpolate=False,
            autoLog=False,
        )
