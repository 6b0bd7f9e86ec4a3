"""Triggers for EEG: a code on a serial or parallel port, followed by 0."""

import statistics
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from ..core.errors import SurpriselabError, import_extra
from ..study.settings import TriggerSettings
from .display.interface import Display
from .rig import Finding

_SLOWEST_WRITE_MS = 1
_TEST_GAP_S = 0.1


class TriggerError(SurpriselabError):
    """The port for triggers cannot be opened, or has failed."""


class Port(NamedTuple):
    """An open port. `read` returns what has come back: a looped-back serial port's bytes, or a parallel one's pins."""

    write: Callable[[int], object]
    read: Callable[[], list[int]]


class SentTrigger(NamedTuple):
    """A trigger that went out. Its time is that just after the write, on the display's clock."""

    event: str
    code: int
    time_s: float


@contextmanager
def open_port(settings: TriggerSettings) -> Iterator[Port]:
    """Open the study's port, and leave it at 0 before and after the block."""
    try:
        port, close = _serial_port(settings) if settings.serial_port else _parallel_port(settings)
        port.write(0)
    # From PsychoPy, the last two mean that there is no driver.
    except (OSError, ValueError, TypeError, NotImplementedError) as error:
        raise TriggerError(
            f"The trigger port {settings.port} cannot be opened ({error}). Check its name under [triggers] in "
            "study.toml, its cable and its driver, and close any other program that uses it."
        ) from error
    try:
        yield port
    finally:
        with suppress(OSError):
            port.write(0)
        close()


def _serial_port(settings: TriggerSettings) -> tuple[Port, Callable[[], object]]:
    serial = import_extra("serial", extra="lab", feature="Sending triggers")
    # With time limits of 0, neither a write nor a read ever holds up a stream.
    device = serial.Serial(
        settings.serial_port, settings.baud_rate, timeout=0, write_timeout=0, exclusive=True
    )
    return Port(lambda code: device.write(bytes([code])), lambda: list(device.read(256))), device.close


def _parallel_port(settings: TriggerSettings) -> tuple[Port, Callable[[], object]]:
    parallel: Any = import_extra("psychopy.parallel", extra="lab", feature="Sending triggers")
    device = parallel.ParallelPort(address=settings.parallel_port)
    return Port(device.setData, lambda: [device.readData()]), lambda: None


class Triggers:
    """Sends codes during a session, and keeps a list of them. Without a port it does nothing.

    A port that fails does not break off a trial. The error waits for `require_working`.
    """

    def __init__(self, port: Port | None, settings: TriggerSettings, display: Display) -> None:
        self._port, self._settings, self._display = port, settings, display
        self.codes: Mapping[str, int] = settings.codes if port else {}
        self._sent: list[SentTrigger] = []
        self._pulse_end_s: float | None = None
        self._failure: OSError | None = None

    def send(self, event: str, code: int) -> None:
        """Put a code on the port now."""
        if self._write(code):
            now_s = self._display.now_s()
            self._sent.append(SentTrigger(event, code, now_s))
            self._pulse_end_s = now_s + self._settings.pulse_ms / 1000

    def end_pulse_if_due(self, now_s: float) -> None:
        """Send 0, if the last code has been on the port for long enough."""
        if self._pulse_end_s is not None and now_s >= self._pulse_end_s:
            self._write(0)
            self._pulse_end_s = None

    def finish_pulse(self) -> None:
        """Wait until the last code has been on the port for long enough, and send 0."""
        if self._pulse_end_s is not None:
            self._display.wait(self._pulse_end_s - self._display.now_s())
            self.end_pulse_if_due(self._pulse_end_s)

    def take_sent(self) -> list[SentTrigger]:
        """Return the triggers that were sent since the last call."""
        sent, self._sent = self._sent, []
        return sent

    def require_working(self) -> None:
        """Raise the error of a port that has failed."""
        if self._failure:
            raise TriggerError(
                f"The trigger port {self._settings.port} failed ({self._failure}), so the session was stopped. All "
                "answers are saved, and triggers.tsv lists what was sent. Check the cable, and resume."
            )

    def _write(self, code: int) -> bool:
        if self._port is None or self._failure:
            return False
        try:
            self._port.write(code)
        except OSError as error:
            self._failure = error
        return not self._failure


def check_triggers(settings: TriggerSettings) -> Finding:
    """Send each of the study's codes, time the writes, and compare whatever comes back."""
    codes, costs_ms, returned = list(settings.codes.values()), [], []
    try:
        with open_port(settings) as port:
            for code in codes:
                for value, wait_s in ((code, settings.pulse_ms / 1000), (0, _TEST_GAP_S)):
                    start_s = time.perf_counter()
                    port.write(value)
                    costs_ms.append(1000 * (time.perf_counter() - start_s))
                    time.sleep(wait_s)
                    returned += filter(None, port.read())
    except (SurpriselabError, OSError) as error:
        return Finding("triggers", "fail", str(error))
    cost_ms = statistics.median(costs_ms or [0])
    sent = f"Sent {', '.join(map(str, codes)) or 'no code'} to {settings.port}, in {cost_ms:.2f} ms each."
    if cost_ms > _SLOWEST_WRITE_MS:
        return Finding(
            "triggers", "fail", f"{sent} That could delay pictures. Try another adapter or driver."
        )
    if settings.parallel_port and returned != codes:
        return Finding("triggers", "fail", f"{sent} Its pins read {returned}. Check the address.")
    if returned == codes:
        return Finding(
            "triggers", "ok", f"{sent} All were read back. Check that the EEG recording shows them too."
        )
    return Finding("triggers", "ok", f"{sent} Check that the EEG recording shows them.")
