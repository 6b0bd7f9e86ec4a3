"""A PsychoPy window and keyboard as a `Display`."""

import ctypes
import importlib
import math
import os
import platform
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from PIL import Image

from ..core.errors import InputError, MissingExtraError, SurpriselabError, import_extra
from ..study.screen import Rectangle
from ..study.settings import ScreenSettings
from .display.fonts import font_with_letters
from .display.interface import Drawable, KeyPress
from .display.text_layout import fits_within, laid_out
from .psychopy_keyboard import PsychoPyKeyboard

_PILOT_SHARE = 0.8  # of the monitor's width and height
_SPIN_S = 0.001  # sleeping overshoots, so the end of a wait is spent watching the clock
_TEXT_SHARE = 0.8  # of the window's width


def _psychopy(module: str) -> Any:
    return import_extra(f"psychopy.{module}", extra="lab", feature="Showing stimuli")


def use_hardware_pixels() -> None:
    """Keep Windows from stretching this program's pixels. Call it before you open a PsychoPy window of your own.

    Returns
    -------
    None

    Examples
    --------
    >>> from surpriselab import experiments
    >>> experiments.use_hardware_pixels()
    """
    if sys.platform == "win32":
        ctypes.windll.shcore.SetProcessDpiAwareness(2)


@contextmanager
def open_display(settings: ScreenSettings, *, windowed: bool) -> Iterator["PsychoPyDisplay"]:
    """Open a mid-grey PsychoPy window for a `with` block. The gamma table is left as it is.

    Parameters
    ----------
    settings
        A study's `settings.screen`, which names the monitor and the font.
    windowed
        Open a window, in place of the full screen.

    Returns
    -------
    context manager
        It gives a `PsychoPyDisplay`, and closes it at the end.

    Examples
    --------
    >>> from surpriselab import experiments, study
    >>> with experiments.open_display(study.open_study("mtv_study").settings.screen, windowed=True) as display:
    ...     display.text("Hello").draw()
    ...     shown_at_s = display.flip()
    """
    os.environ.setdefault("PSYCHOPYNOPACKAGES", "1")  # keeps another PsychoPy's packages off our path
    use_hardware_pixels()
    logging = _psychopy("logging")
    logging.console.setLevel(logging.ERROR)
    window = _open_window(settings.number, windowed)
    try:
        window.mouseVisible = windowed
        if sys.platform != "linux":  # on Linux, a higher priority needs root
            _psychopy("core").rush(True)
        display = PsychoPyDisplay(window, font=settings.font)
        window.winHandle.activate()
        yield display
    finally:
        if sys.platform != "linux":
            _psychopy("core").rush(False)
        window.close()


def _open_window(number: int, windowed: bool) -> Any:
    try:
        visual = _psychopy("visual")
        monitors = importlib.import_module("pyglet.canvas").get_display().get_screens()
        if number > len(monitors) and sys.platform != "linux":  # X can have further screens of its own
            raise InputError(
                f"study.toml: screen.number is {number}, but there are {len(monitors)} monitors."
            )
        monitor, share = monitors[min(number, len(monitors)) - 1], _PILOT_SHARE if windowed else 1
        return visual.Window(
            size=(2 * round(share * monitor.width / 2), 2 * round(share * monitor.height / 2)),
            screen=number - 1,
            fullscr=not windowed,
            allowGUI=windowed,
            winType="pyglet",
            units="pix",
            color=0,
            checkTiming=False,  # PsychoPy's own measurement assumes 60 Hz when it fails
            autoLog=False,
        )
    except (InputError, MissingExtraError):
        raise
    except Exception as error:  # pyglet's errors have no common base, and some are raised on import
        raise SurpriselabError(
            f"Cannot open a window ({type(error).__name__}: {error}). "
            "Run this at the computer's own screen, with a graphics driver that has OpenGL."
        ) from error


class PsychoPyDisplay:
    """Wraps an open PsychoPy window, which may be that of your own experiment."""

    def __init__(self, window: Any, font: str = "Arial") -> None:
        self.window = window
        self.size_px = (int(window.frameBufferSize[0]), int(window.frameBufferSize[1]))
        self.pixel_ratio = float(window.getContentScaleFactor())
        self.monitor_width_px = round(window.winHandle.screen.width * self.pixel_ratio)
        self._font = font
        self._gl: Any = importlib.import_module("pyglet.gl")
        self._logging = _psychopy("logging")
        self._keyboard = PsychoPyKeyboard(window)
        self.key_names, self.focus = self._keyboard.key_names, self._keyboard.focus
        self.facts = {
            "system": platform.platform(),
            "psychopy": importlib.import_module("psychopy").__version__,
            "graphics": self._gl.gl_info.get_renderer(),
            "keyboard": self._keyboard.backend,
            "gamma": "left as it was",
        }
        self._texts: dict[str, Drawable] = {}
        self._paced_hz: float | None = None

    def now_s(self) -> float:
        # The clock of flips and key presses. It is looked up each time, since Builder replaces it.
        return self._logging.defaultClock.getTime()

    def wait(self, duration_s: float) -> None:
        end_s = self.now_s() + duration_s
        time.sleep(max(0, duration_s - _SPIN_S))
        while self.now_s() < end_s:
            pass

    def pace(self, refresh_hz: float) -> None:
        self._paced_hz = refresh_hz

    def flip(self) -> float:
        if self._paced_hz:
            now_s = self.now_s()
            self.wait(math.ceil(now_s * self._paced_hz) / self._paced_hz - now_s)
        return self.window.flip() or self.now_s()

    def clear(self) -> None:
        self.window.clearBuffer()

    def new_picture(self, size_px: tuple[int, int], rectangle: Rectangle) -> "_Texture":
        left, top, width, height = rectangle
        centre = (left + width / 2 - self.size_px[0] / 2, self.size_px[1] / 2 - top - height / 2)
        stimulus = _psychopy("visual").ImageStim(
            self.window,
            Image.new("RGB", size_px),
            units="pix",
            pos=np.divide(centre, self.pixel_ratio),
            size=np.divide((width, height), self.pixel_ratio),
            interpolate=size_px != (width, height),
            flipVert=True,  # OpenGL's first row is the bottom one
            autoLog=False,
        )
        return _Texture(stimulus, size_px, self._gl)

    def text(self, text: str) -> Drawable:
        if text not in self._texts:  # changing the text of a stimulus leaks memory
            self._texts[text] = self._new_text(text)
        return self._texts[text]

    def _new_text(self, text: str) -> Drawable:
        width, height = np.divide(self.size_px, self.pixel_ratio)
        if not (font_name := font_with_letters(laid_out(text, fits=lambda line: True), self._font)):
            raise InputError(
                f"study.toml: no font on this computer has all the letters of the text {text[:30]!r}. "
                "Install one that has, such as a Noto font for that language."
            )
        stimulus = partial(
            _psychopy("visual").TextStim,
            self.window,
            font=font_name,
            color="black",
            units="pix",
            height=round(height / 32),
            wrapWidth=width,
            autoLog=False,
        )
        return stimulus(laid_out(text, fits_within(stimulus(" "), _TEXT_SHARE * self.size_px[0])))

    def read_back(self, rectangle: Rectangle) -> np.ndarray:
        gl, (left, top, width, height) = self._gl, rectangle
        pixels = np.empty((height, width, 4), np.uint8)
        gl.glReadBuffer(gl.GL_COLOR_ATTACHMENT0 if self.window.useFBO else gl.GL_BACK)
        bottom = self.size_px[1] - top - height
        gl.glReadPixels(left, bottom, width, height, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
        return pixels[::-1, :, :3]

    def presses(self) -> list[KeyPress]:
        return self._keyboard.presses()

    def forget_keys(self) -> None:
        self._keyboard.forget()

    def show_pointer(self) -> None:
        self.window.mouseVisible = True

    def mouse_px(self) -> tuple[float, float]:
        handle = self.window.winHandle  # PsychoPy's Mouse would answer in the window's units
        return handle._mouse_x * self.pixel_ratio, self.size_px[1] - handle._mouse_y * self.pixel_ratio


class _Texture:
    """An ImageStim filled in place: assigning its `image` takes four times as long, and allocates."""

    def __init__(self, stimulus: Any, size_px: tuple[int, int], gl: Any) -> None:
        self._stimulus, self._size_px, self._gl = stimulus, size_px, gl
        gl.glBindTexture(gl.GL_TEXTURE_2D, stimulus._texID)
        for axis in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T):  # or an enlarged picture fades at its edges
            gl.glTexParameteri(gl.GL_TEXTURE_2D, axis, gl.GL_CLAMP_TO_EDGE)
        gl.glBindTexture(gl.GL_TEXTURE_2D, 0)

    def load(self, pixels: np.ndarray) -> None:
        gl, (width, height) = self._gl, self._size_px
        if pixels.shape != (height, width, 3) or pixels.dtype != np.uint8:
            raise InputError(f"Expected uint8 RGB of {width}x{height} px, not {pixels.dtype} {pixels.shape}.")
        pixels = np.ascontiguousarray(pixels)
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._stimulus._texID)
        gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 1)
        gl.glTexSubImage2D(
            gl.GL_TEXTURE_2D, 0, 0, 0, width, height, gl.GL_RGB, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data
        )
        gl.glBindTexture(gl.GL_TEXTURE_2D, 0)

    def draw(self) -> None:
        self._stimulus.draw()
