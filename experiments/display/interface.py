"""What a task needs of a screen and a keyboard, and the few things that both tasks do with them."""

import gc
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol

import numpy as np

from ...study.screen import Rectangle
from ...study.settings import Settings
from .focus import Focus

_PATCH_PX = (60, 60)
_POLL_S, _REDRAW_S = 0.0005, 5


class KeyPress(NamedTuple):
    """A key going down, on the display's clock."""

    name: str
    time_s: float


class Drawable(Protocol):
    """Anything that can be drawn for the next flip."""

    def draw(self) -> None: ...


class Picture(Drawable, Protocol):
    """A texture of fixed size and place, whose pixels can be replaced."""

    def load(self, pixels: np.ndarray) -> None:
        """Take uint8 RGB pixels, `[y, x, 3]`, top row first."""


class Display(Protocol):
    """A window with its keyboard. Positions are in hardware pixels, from the top left.

    A display that shares its keyboard with other windows also has a `focus`, which says whether they have it.
    """

    window: Any  # the PsychoPy window, on which a tracker draws its calibration
    size_px: tuple[int, int]
    monitor_width_px: int
    pixel_ratio: float  # hardware pixels to one of the system's: 2 on a Retina screen
    key_names: Collection[str]
    facts: dict[str, str]  # the software and hardware, for the record

    def now_s(self) -> float: ...
    def wait(self, duration_s: float) -> None: ...
    def new_picture(self, size_px: tuple[int, int], rectangle: Rectangle) -> Picture: ...
    def text(self, text: str) -> Drawable: ...
    def mouse_px(self) -> tuple[float, float]: ...
    def show_pointer(self) -> None: ...

    def flip(self) -> float:
        """Show what was drawn, at the next refresh, and return the time."""
        ...

    def pace(self, refresh_hz: float) -> None:
        """Imitate vertical sync by the clock, for a pilot on a display that has none."""

    def clear(self) -> None:
        """Erase what was drawn since the last flip."""

    def read_back(self, rectangle: Rectangle) -> np.ndarray:
        """Return the RGB pixels that the next flip would show."""
        ...

    def presses(self) -> list[KeyPress]:
        """Return each press since the last call once, however short it was, oldest first."""
        ...

    def forget_keys(self) -> None:
        """Discard all key presses made so far."""


class EscapePressed(Exception):
    """The session is to stop, with everything saved."""


class Console:
    """The participant's side of a session: text on the screen, keys, and Escape at any moment."""

    def __init__(self, display: Display, settings: Settings) -> None:
        self.display = display
        self.settings = settings
        self.focus: Focus = getattr(display, "focus", Focus())
        self._unread: deque[KeyPress] = deque()

    def text(self, text: str, **values: object) -> Drawable:
        """Return text from the settings, with the names of the keys filled in."""
        return self.display.text(self.settings.wording(text, **values))

    def pressed(self, names: Collection[str] = (), since_s: float = 0) -> KeyPress | None:
        """Return the first press of one of these keys since `since_s`, or None. Raise if Escape came first.

        Call it without arguments just to check for Escape.
        """
        self._unread.extend(self.display.presses())
        while self._unread:
            press = self._unread.popleft()
            if press.name == "escape":
                raise EscapePressed
            if press.name in names and press.time_s >= since_s:
                return press
        return None

    def wait_for(self, names: Collection[str], shown: Drawable, since_s: float) -> KeyPress:
        """Keep something on the screen until one of these keys is pressed."""
        while (press := self.pressed(names, since_s)) is None:
            self.wait_for_focus()
            shown.draw()
            self.display.flip()
        return press

    def wait_for_focus(self) -> None:
        """If another window has the keyboard, say so until ours has it again."""
        while self.focus.is_away:
            self.display.text(self.settings.screen.focus_notice).draw()
            self.display.flip()
            self.pressed()

    def listen_for(self, names: Collection[str], shown: Drawable, since_s: float) -> KeyPress:
        """As `wait_for`, for something that is on the screen already. It returns within a millisecond of the key.

        Waiting for a flip can take a whole refresh, so this flips only now and then.
        """
        redraw_s = self.display.now_s() + _REDRAW_S
        while (press := self.pressed(names, since_s)) is None:
            self.display.wait(_POLL_S)
            if self.display.now_s() > redraw_s or self.focus.is_away:
                self.wait_for_focus()
                shown.draw()
                redraw_s = self.display.flip() + _REDRAW_S
        return press

    def prompt(self, text: str, **values: object) -> None:
        """Show text until the participant is ready to go on."""
        self.wait_for([self.settings.keys.proceed], self.text(text, **values), self.display.now_s())

    def show(self, text: str, duration_s: float) -> None:
        """Show text for a while. Keys pressed meanwhile are kept for the next call of `pressed`."""
        shown, end_s = self.text(text), self.display.now_s() + duration_s
        while self.display.now_s() < end_s:
            shown.draw()
            self.display.flip()


def photodiode_patches(display: Display) -> tuple[Picture, Picture]:
    """Return a black and a white square for the top left corner."""
    black, white = (display.new_picture(_PATCH_PX, Rectangle(0, 0, *_PATCH_PX)) for _ in range(2))
    black.load(np.zeros((*_PATCH_PX, 3), np.uint8))
    white.load(np.full((*_PATCH_PX, 3), 255, np.uint8))
    return black, white


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """Hold off the garbage collector, whose full pass takes several refreshes."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
