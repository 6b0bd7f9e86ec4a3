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

    def new_samples(self) -> pd.DataFrame:
        first, self._n_passed_on = self._n_passed_on, len(self._rows)
        return self._table(first)

    def stop(self, *, completed: bool) -> pd.DataFrame:
        return self._table(0)

    def _table(self, first: int) -> pd.DataFrame:
        samples = pd.DataFrame(self._rows[first:], columns=["time_ms", "x_px", "y_px"])
        return samples.assign(pupil=np.nan, eye="cyclopean")
