"""The keys that are pressed in a PsychoPy window, and not those typed into any other."""

import importlib
from collections.abc import Collection
from typing import Any

from ..core.errors import SurpriselabError
from .display.focus import Focus
from .display.interface import KeyPress


class PsychoPyKeyboard:
    """Reads Psychtoolbox's keyboard, which stamps each press as it happens, whichever window it was meant for.

    The window's own events carry only the time of the poll. They tell where the focus is, and stand in if
    Psychtoolbox is missing.
    """

    def __init__(self, window: Any) -> None:
        self._logging = importlib.import_module("psychopy.logging")
        self._event = importlib.import_module("psychopy.event")
        keyboard = importlib.import_module("psychopy.hardware.keyboard")
        self._device = _open_device(keyboard) if keyboard.havePTB else None
        self.backend = "psychtoolbox" if self._device else "window events"
        self.key_names: Collection[str] = set(keyboard.keyNames.values())
        self.focus = Focus()
        self._focus_mark, self._has_had_focus = self.focus.mark(), False
        self._held: set[tuple[str, float]] = set()
        self._since_s = self._logging.defaultClock.getTime() + self._zero_s()
        window.winHandle.push_handlers(
            on_activate=self._gain_focus, on_key_press=self._gain_focus, on_deactivate=self.focus.lose
        )

    def _gain_focus(self, *_key: int) -> None:
        self._has_had_focus = True
        self.focus.gain()

    def _zero_s(self) -> float:
        """Return when PsychoPy's clock began. Builder replaces that clock, so times that we keep count from this."""
        return self._logging.defaultClock.getLastResetTime()

    def presses(self) -> list[KeyPress]:
        """Return each press since the last call once, oldest first."""
        direct = self._direct_presses()  # first, so that the window's news of the focus is at least as recent
        presses = [KeyPress(*event) for event in self._event.getKeys(timeStamped=self._logging.defaultClock)]
        if direct and not self._has_had_focus:  # it went before we began to listen
            self.focus.lose()
        if self._device is not None:
            if self.focus.was_away_since(self._focus_mark):
                direct = [press for press in direct if press.name == "escape"]
            # Escape must work even if the system keeps the keyboard from Psychtoolbox.
            presses = [press for press in presses if press.name == "escape"] + direct
        self._focus_mark, since_s = self.focus.mark(), self._since_s - self._zero_s()
        return sorted((press for press in presses if press.time_s >= since_s), key=lambda press: press.time_s)

    def _direct_presses(self) -> list[KeyPress]:
        """Return new presses of held and released keys. A tap between two polls is only among the released."""
        if self._device is None:
            return []
        # Or PsychoPy drops Escape too. It is set each time, since making another keyboard can reset it.
        self._device.muteOutsidePsychopy = False
        down, up = (
            {(key.name, key.tDown) for key in self._device.getKeys(waitRelease=is_released)}
            for is_released in (False, True)
        )
        new = (down | up) - self._held
        self._held = (self._held | down) - up
        return [KeyPress(*key) for key in new]

    def forget(self) -> None:
        """Discard all presses made so far."""
        self.presses()
        self._since_s = self._logging.defaultClock.getTime() + self._zero_s()


def _open_device(keyboard: Any) -> Any:
    errors = importlib.import_module("psychopy.hardware.exceptions")
    try:
        return keyboard.Keyboard(backend="ptb").device
    except (errors.ManagedDeviceError, errors.DeviceNotConnectedError) as error:  # neither is an Exception
        raise SurpriselabError(
            "PsychoPy cannot read the keyboard. On macOS, allow your terminal under System Settings > Privacy & "
            "Security > Input Monitoring, and restart it. Elsewhere, check that the keyboard is plugged in."
        ) from error
