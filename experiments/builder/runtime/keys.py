"""Key presses that were meant for this window."""

import math
from collections.abc import Collection, Sequence
from typing import Any

from psychopy import clock, logging, visual  # pyright: ignore[reportMissingImports]
from psychopy.hardware import keyboard  # pyright: ignore[reportMissingImports]

from .errors import CannotRun
from .texts import lay_out


class Keys:
    """Reads the keyboard. Psychtoolbox also hears what is typed in other windows, so this follows the focus."""

    def __init__(self, window: Any, names: Collection[str], focus_notice: str) -> None:
        self._window, self._keyboard = window, keyboard.Keyboard(deviceName="defaultKeyboard")
        if self._keyboard.getBackend() != "ptb" or window.winType != "pyglet":
            raise CannotRun(
                "Response times need the keyboard backend PsychToolbox and the window backend pyglet. "
                "Choose them in the experiment's settings."
            )
        valid = sorted(set(keyboard.keyNames.values()))
        if unknown := [name for name in names if name not in valid]:
            raise CannotRun(
                f"There is no key '{unknown[0]}'. Correct study.toml, and export again. Valid: {', '.join(valid)}."
            )
        self._since_s, self._polled_s = math.inf, clock.getTime()
        self._absences_s: list[list[float]] = []  # from when to when another window had the keyboard
        self._hint = visual.TextStim(
            window,
            focus_notice,
            units="height",
            pos=(0, -0.4),
            height=1 / 32,
            wrapWidth=0.8 * window.aspect,
            color="black",
        )
        lay_out(self._hint)
        window.winHandle.push_handlers(on_deactivate=self._lose_focus, on_activate=self._regain_focus)

    def listen(self, since_s: float | None = None) -> None:
        """Ignore all keys that were pressed before a time: by default, before the next screen appears."""
        self._since_s = math.inf if since_s is None else since_s
        if since_s is None:
            self._window.callOnFlip(lambda: self.listen(clock.getTime()))

    def pressed(self, names: Sequence[str]) -> tuple[str, float] | None:
        """Return the first press of one of these keys with its time, or None. Call it once a frame."""
        # A key that went down and up between two frames is only among those that were released.
        keys = [key for up in (False, True) for key in self._keyboard.getKeys(list(names), waitRelease=up)]
        self.follow_focus()
        for key in sorted(keys, key=_time_s):
            time_s = _time_s(key)
            if time_s >= self._since_s and not self.lost_focus(time_s, time_s):
                return key.name, time_s
        return None

    def follow_focus(self) -> bool:
        """Tell whether this window has the keyboard. If not, say so on the screen. Call it once a frame."""
        now_s = clock.getTime()
        self._window.winHandle.dispatch_events()
        self._polled_s = now_s
        if self._is_absent():
            self._hint.draw()
        return not self._is_absent()

    def lost_focus(self, start_s: float, end_s: float) -> bool:
        """Tell whether another window had the keyboard at any time between these two."""
        return any(lost_s <= end_s and start_s <= back_s for lost_s, back_s in self._absences_s)

    def _is_absent(self) -> bool:
        return bool(self._absences_s) and self._absences_s[-1][1] == math.inf

    def _lose_focus(self) -> None:
        if not self._is_absent():  # the news is late: it may have happened at any time since the last look
            self._absences_s.append([self._polled_s, math.inf])

    def _regain_focus(self) -> None:
        if self._is_absent():
            self._absences_s[-1][1] = clock.getTime()


def _time_s(key: Any) -> float:
    """Return a press's time on `clock.getTime`. Builder replaces the logging clock, so it is looked up each time."""
    return key.tDown + logging.defaultClock.getLastResetTime()
