"""A serial port whose far end we hold: a pseudo-terminal, which pyserial opens as it does a real one."""

import importlib.util
import os
import select
from contextlib import contextmanager, suppress

from support.needs import need


class FarEnd:
    def __init__(self):
        self.handle, self._near = os.openpty()
        self.port = os.ttyname(self._near)

    def received(self, wait_s=0.0):
        """Return the bytes that have come since the last call, after waiting up to `wait_s` for the first."""
        return list(os.read(self.handle, 4096)) if select.select([self.handle], [], [], wait_s)[0] else []

    def unplug(self):
        for handle in (self.handle, self._near):
            with suppress(OSError):
                os.close(handle)
        self.handle = self._near = -1


@contextmanager
def serial_line():
    need(hasattr(os, "openpty") and importlib.util.find_spec("serial"), "pseudo-terminals and the lab extra")
    far_end = FarEnd()
    try:
        yield far_end
    finally:
        far_end.unplug()
