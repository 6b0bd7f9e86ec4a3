"""A simulated eye: fixations with drift and noise, saccades on the main sequence, and blinks."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...core.notebook import counted
from ...study.record_formats import Entry
from ...study.screen import Rectangle
from ...study.sessions import Session
from .tracker import Tracker

RATE_HZ = 500

_SHORTEST_FIXATION_MS = 120
_MEAN_FIXATION_MS = 330
_SMALLEST_SACCADE_DEG = 1.0
_NOISE_DEG = 0.02
_DRIFT_DEG = 0.1
_BLINK_CHANCE = 0.06  # of each fixation: about ten a minute
_BLINK_MS = 140
_CENTRE_SD = 0.2  # of the picture's side
_STRETCH_S = 120  # how much gaze is simulated at a time
_CLOCK_OFFSET_MS, _CLOCK_RATE = 1_000_000, 1.00005  # no tracker's clock agrees with the display's

# Given a time in ms, returns where to look, as shares of the width and height; or None for no preference.
Interest = Callable[[float], tuple[float, float] | None]


class SimulatedGaze(NamedTuple):
    """Samples in the form of `Viewing.samples`, and the saccades that were planted in them."""

    samples: pd.DataFrame
    saccades: pd.DataFrame

    def __repr__(self) -> str:
        return f"<SimulatedGaze: {counted(len(self.samples), 'sample')}, {counted(len(self.saccades), 'saccade')}>"


def simulate_gaze(
    time_ms: np.ndarray,
    rectangle: Rectangle,
    px_per_deg: float,
    generator: np.random.Generator,
    interest: Interest | None = None,
) -> SimulatedGaze:
    """Simulate an eye that starts at the centre of a picture, and looks around with a bias to the centre.

    Parameters
    ----------
    time_ms
        When the samples are taken.
    rectangle
        Where the picture is on the screen, in pixels.
    px_per_deg
        Screen pixels in a degree.
    generator
        The source of randomness.
    interest
        A function from a time in ms to the place that draws the next saccade, as shares of the picture's width and
        height, or to None for no place.

    Returns
    -------
    SimulatedGaze

    Examples
    --------
    >>> import numpy as np
    >>> from surpriselab import experiments, study
    >>> picture = study.Rectangle(0, 0, 1280, 960)
    >>> gaze = experiments.simulate_gaze(np.arange(0, 5000, 2.0), picture, 40, np.random.default_rng(0))
    >>> len(gaze.samples)
    2500
    """
    corner, size = np.array(rectangle[:2]), np.array(rectangle[2:])
    here = corner + size / 2
    gaze = np.tile(here, (len(time_ms), 1))
    lost = np.zeros(len(time_ms), bool)
    saccades, now_ms, settled = [], float(time_ms[0]), 0
    while True:
        fixation_ms = _SHORTEST_FIXATION_MS + generator.gamma(
            2, (_MEAN_FIXATION_MS - _SHORTEST_FIXATION_MS) / 2
        )
        if generator.random() < _BLINK_CHANCE:
            lost[slice(*np.searchsorted(time_ms, now_ms + fixation_ms + np.array([0, _BLINK_MS])))] = True
            fixation_ms += _BLINK_MS + _SHORTEST_FIXATION_MS
        now_ms += fixation_ms
        wanted = interest(now_ms) if interest else None
        if not wanted:
            wanted = generator.normal(0.5, _CENTRE_SD, 2).clip(0.02, 0.98)
        there = corner + size * np.array(wanted)
        amplitude_deg = float(np.hypot(*(there - here))) / px_per_deg
        duration_ms = 21 + 2.2 * amplitude_deg  # the main sequence
        if now_ms + duration_ms + _SHORTEST_FIXATION_MS > time_ms[-1]:
            break
        if amplitude_deg < _SMALLEST_SACCADE_DEG:
            continue
        first, last = np.searchsorted(time_ms, [now_ms, now_ms + duration_ms])
        phase = (time_ms[first:last, None] - now_ms) / duration_ms
        gaze[settled:first] = here
        gaze[first:last] = here + (there - here) * phase**3 * (10 - 15 * phase + 6 * phase**2)  # minimum jerk
        saccades.append((now_ms, now_ms + duration_ms, *here, *there, amplitude_deg))
        here, now_ms, settled = there, now_ms + duration_ms, last
    gaze[settled:] = here
    gaze += px_per_deg * _noise_deg(time_ms, generator)
    gaze[lost] = np.nan
    pupil = np.where(lost, np.nan, generator.normal(1000, 5, len(time_ms)))
    samples = {"time_ms": time_ms, "x_px": gaze[:, 0], "y_px": gaze[:, 1], "pupil": pupil, "eye": "right"}
    columns = ["onset_ms", "offset_ms", "start_x_px", "start_y_px", "end_x_px", "end_y_px", "amplitude_deg"]
    return SimulatedGaze(pd.DataFrame(samples).round(2), pd.DataFrame(saccades, columns=columns))


def _noise_deg(time_ms: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Return the tracker's noise plus the eye's slow drift during fixation, as `[sample, xy]`."""
    knots_ms = np.arange(time_ms[0], time_ms[-1] + 1000, 1000)
    drift = [np.interp(time_ms, knots_ms, path) for path in generator.normal(size=(2, len(knots_ms)))]
    return _DRIFT_DEG * np.column_stack(drift) + generator.normal(0, _NOISE_DEG, (len(time_ms), 2))


class SimulatedTracker(Tracker):
    """Records the simulated eye, which pays no heed to the video."""

    name = "simulated eye"
    sample_rate_hz = RATE_HZ
    simulated = True

    def begin(self, session: Session, sitting: Entry) -> None:
        super().begin(session, sitting)
        self._generator = session.name.generator(self.settings.seed).spawn(sitting["number"])[-1]

    def now_ms(self) -> float:
        return _CLOCK_OFFSET_MS + _CLOCK_RATE * 1000 * self.display.now_s()

    def start(self, video: Path, rectangle: Rectangle) -> None:
        self._start_ms, self._rectangle = round(self.now_ms()), rectangle
        self._samples, self._n_passed_on = self._next_stretch(0), 0

    def new_samples(self) -> pd.DataFrame:
        first, self._n_passed_on = self._n_passed_on, self._count_until_now()
        return self._samples.iloc[first : self._n_passed_on]

    def stop(self, *, completed: bool) -> pd.DataFrame:
        count = self._count_until_now()
        return self._samples.iloc[:count]

    def _count_until_now(self) -> int:
        count = int((self.now_ms() - self._start_ms) * RATE_HZ / 1000) + 1
        while len(self._samples) < count:
            self._samples = pd.concat(
                [self._samples, self._next_stretch(len(self._samples))], ignore_index=True
            )
        return count

    def _next_stretch(self, first: int) -> pd.DataFrame:
        time_ms = self._start_ms + (first + np.arange(_STRETCH_S * RATE_HZ)) * 1000 / RATE_HZ
        return simulate_gaze(time_ms, self._rectangle, self.rig.screen.px_per_deg, self._generator).samples
