"""The interface between the free-viewing task and any eye tracker."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ...core.errors import SurpriselabError
from ...stimuli.pictures.reading import fixation_picture
from ...study.mtv.viewings import Columns
from ...study.record_formats import Entry
from ...study.screen import Rectangle
from ...study.sessions import Session
from ...study.settings import Settings
from ..display.interface import Display
from ..rig import Finding, Rig

_FIXATION_S = 0.5
_FIXATION_PX = (32, 32)


class TrackerError(SurpriselabError):
    """The tracker cannot be reached, or has stopped recording. The session stops, and can be resumed."""


class Calibration(NamedTuple):
    """The mean error of the validation, if there was one, and whatever the tracker said about it."""

    error_deg: float | None = None
    report: str = ""


class Tracker(ABC):
    """An eye tracker. Making one connects to it; only the three abstract methods must be written.

    The calls come in this order: `begin`, `calibrate`; for each clip `check_drift`, `start`, then `poll`,
    `frame_shown` and `new_samples` while it plays, and `stop`; at last `finish`. `close` is called whatever happened.
    """

    name: str
    sample_rate_hz: float
    simulated = False  # true if the samples are not a person's gaze
    waits_for_key = False  # true if `check_drift` needs Space pressed, so that the screen before it says so

    def __init__(self, display: Display, rig: Rig, settings: Settings) -> None:
        self.display, self.rig, self.settings = display, rig, settings
        self._cross = display.new_picture(_FIXATION_PX, rig.screen.centred(_FIXATION_PX))
        self._cross.load(fixation_picture(*_FIXATION_PX))

    @classmethod  # noqa: B027
    def check_installed(cls) -> None:
        """Raise if the tracker's software is missing. This is asked before a window opens."""

    @classmethod
    def findings(cls, rig: Rig, settings: Settings, videos: list[Rectangle]) -> list[Finding]:
        """Judge whether gaze can be tracked on this screen, and on videos in these places."""
        return []

    @abstractmethod
    def now_ms(self) -> float:
        """Return the time on the clock that stamps the samples."""

    @abstractmethod
    def start(self, video: Path, rectangle: Rectangle) -> None:
        """Start recording."""

    @abstractmethod
    def stop(self, *, completed: bool) -> pd.DataFrame:
        """Stop recording, and return the samples since `start`, in the form of `Viewing.samples`."""

    def begin(self, session: Session, sitting: Entry) -> None:
        """Get ready to record. If the tracker writes files of its own, they belong in `session.folder`."""
        self.session, self.sitting = session, sitting

    def calibrate(self) -> Calibration:
        """Calibrate and validate."""
        return Calibration()

    def check_drift(self, trial: int) -> bool:
        """Have the participant look at the centre. Return False to ask for a new calibration."""
        for _ in range(round(_FIXATION_S * self.rig.refresh_hz)):
            self._cross.draw()
            self.display.flip()
        return True

    def poll(self) -> None:  # noqa: B027
        """Collect waiting samples, once a refresh. Raise `TrackerError` if the recording has ended."""

    def frame_shown(self, frame: int | None, flip_s: float) -> None:  # noqa: B027
        """Note that a frame (from 0; None for the end) appeared at `flip_s` on the display's clock."""

    def new_samples(self) -> Columns | None:
        """Return the samples since the last call, or since `start`.

        They are stored at once, so that they survive if the process is killed. This is called twice a second,
        between two flips, so return a dictionary of columns, which is quicker to make than a data frame.
        `stop` must still return every sample.
        """
        return None

    def finish(self) -> None:  # noqa: B027
        """Close and fetch the tracker's own files."""

    def close(self) -> None:  # noqa: B027
        """Disconnect. Never raises."""
