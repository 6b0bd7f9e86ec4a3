"""The mouse as gaze, for trying a session out."""

from pathlib import Path

import numpy as np
import pandas as pd

from ...study.screen import Rectangle
from .tracker import Tracker


class MouseTracker(Tracker):
    """Samples the pointer once a refresh. Its data is marked as simulated: it is nobody's gaze."""

    name = "mouse"
    simulated = True

    def now_ms(self) -> float:
        return 1000 * self.display.now_s()

    def start(self, video: Path, rectangle: Rectangle) -> None:
        self.sample_rate_hz = self.rig.refresh_hz
        self._rows: list[tuple[float, float, float]] = []
        self._n_passed_on = 0
        self.display.show_pointer()

    def poll(self) -> None:
        self._rows.append((self.now_ms(), *self.display.mouse_px()))

    def new_samples(self) -> dict[str, np.ndarray]:
        first, self._n_passed_on = self._n_passed_on, len(self._rows)
        return self._columns(first)

    def stop(self, *, completed: bool) -> pd.DataFrame:
        return pd.DataFrame(self._columns(0))

    def _columns(self, first: int) -> dict[str, np.ndarray]:
        time_ms, x_px, y_px = np.reshape(self._rows[first:], (-1, 3)).T
        unmeasured = {"pupil": np.full(len(time_ms), np.nan), "eye": np.full(len(time_ms), "cyclopean")}
        return {"time_ms": time_ms, "x_px": x_px, "y_px": y_px} | unmeasured
