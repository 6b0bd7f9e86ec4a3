"""An SR Research EyeLink, with the messages that Data Viewer reads."""

import os
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...core.errors import import_extra
from ...study.record_formats import Entry
from ...study.screen import Rectangle
from ...study.sessions import Session
from ...study.settings import Settings
from ..display.interface import Display
from ..rig import Finding, Rig
from .eyelink_geometry import calibration_area, geometry_findings
from .eyelink_link import MESSAGE_LIMIT, NAME, Link, edf_name, import_pylink, unfetched
from .tracker import Calibration, Tracker, TrackerError

_EYES = ("left", "right")
_FRAME_MESSAGE_HEAD = len("9999 !V VFRAME 9999999 9999 9999 ")
_RATE_FROM_SAMPLES = 50


class EyeLinkTracker(Tracker):
    """Takes samples over the link, and keeps the tracker's own EDF file beside them."""

    name = NAME
    waits_for_key = True

    def __init__(self, display: Display, rig: Rig, settings: Settings) -> None:
        super().__init__(display, rig, settings)
        if display.pixel_ratio != 1:
            raise TrackerError(
                "Calibration targets are misplaced on a HiDPI (Retina) screen. Choose an unscaled resolution."
            )
        self.sample_rate_hz = settings.eyelink.sample_rate_hz
        self._graphics = import_extra("EyeLinkCoreGraphicsPsychoPy", extra="eyelink", feature="An EyeLink")
        self.link = Link(settings.eyelink.address)
        self._pylink = self.link.pylink

    @classmethod
    def check_installed(cls) -> None:
        import_pylink()

    @classmethod
    def findings(cls, rig: Rig, settings: Settings, videos: list[Rectangle]) -> list[Finding]:
        return geometry_findings(rig.screen, settings.eyelink, videos)

    def begin(self, session: Session, sitting: Entry) -> None:
        super().begin(session, sitting)
        area = f"0 0 {self.rig.screen.width_px - 1} {self.rig.screen.height_px - 1}"
        with self.link.calls() as tracker:
            self.link.require(tracker.openDataFile(edf_name(session, sitting)), "open its data file")
            tracker.setOfflineMode()
            for command in (f"screen_pixel_coords = {area}", *self._commands()):
                self.link.require(tracker.sendCommand(command), f"take {command!r}")
            self.link.message(f"DISPLAY_COORDS {area}")
            self.link.message(f"SESSION {session.name}")

    @contextmanager
    def _tracker_on_screen(self) -> Iterator[Any]:
        """Lend the window and the keyboard to the tracker.

        Its graphics are made anew each time. They never see the key that ended their last use go up, and would
        ignore its next press.
        """
        with self.link.calls() as tracker:
            window = self.display.window
            self._pylink.openGraphicsEx(
                self._graphics.EyeLinkCoreGraphicsPsychoPy(tracker, window, disableAudio=True)
            )
            try:
                yield tracker
            finally:
                self._pylink.closeGraphics()
        self.display.forget_keys()  # Escape leaves the tracker's screens, and must not end the session

    def _commands(self) -> list[str]:
        screen, settings = self.rig.screen, self.settings.eyelink
        assert screen.width_cm is not None and screen.distance_cm is not None
        right_mm = 5 * screen.width_cm  # half the width, in mm
        top_mm = right_mm * screen.height_px / screen.width_px
        across, down = calibration_area(screen, settings)
        return [
            f"screen_phys_coords = {-right_mm:.1f} {top_mm:.1f} {right_mm:.1f} {-top_mm:.1f}",
            f"sample_rate = {settings.sample_rate_hz}",
            f"calibration_type = {settings.calibration}",
            f"calibration_area_proportion = {across:g} {down:g}",
            f"validation_area_proportion = {across:g} {down:g}",
            "pupil_size_diameter = NO",
            "file_event_filter = LEFT,RIGHT,FIXATION,SACCADE,BLINK,MESSAGE,BUTTON,INPUT",
            "link_sample_data = LEFT,RIGHT,GAZE,GAZERES,AREA,STATUS",
            *settings.commands,
        ]

    def now_ms(self) -> float:
        with self.link.calls() as tracker:
            return tracker.trackerTimeUsec() / 1000

    def calibrate(self) -> Calibration:
        with self._tracker_on_screen() as tracker:
            tracker.doTrackerSetup()
            report = str(tracker.getCalibrationMessage())
        return Calibration(report=report)  # the errors come with the EDF file

    def check_drift(self, trial: int) -> bool:
        with self._tracker_on_screen() as tracker:
            self.link.require(not tracker.isConnected(), "be reached")
            tracker.setOfflineMode()
            self.link.message(f"TRIALID {trial}")
            centre_px = self.rig.screen.width_px // 2, self.rig.screen.height_px // 2
            try:
                return tracker.doDriftCorrect(*centre_px, 1, 0) == 0
            except RuntimeError:  # how some versions report Escape; a lost link fails the next call too
                return False

    def start(self, video: Path, rectangle: Rectangle) -> None:
        self._clip = video.name
        self._place = f"{rectangle.left_px} {rectangle.top_px} {self._path_for_data_viewer(video)}"
        self._samples = (array("d"), array("d"))
        self._n_passed_on, self._is_on_screen, self._knows_rate = [0, 0], False, False
        with self.link.calls() as tracker:
            tracker.setOfflineMode()
            self.link.require(tracker.startRecording(1, 1, 1, 1), "start recording")

    def _path_for_data_viewer(self, video: Path) -> str:
        """Return the video's path relative to the EDF file, or just its name if a message cannot hold the path."""
        with suppress(ValueError):  # on another drive
            path = Path(os.path.relpath(video, self.session.folder)).as_posix()
            if path.isascii() and len(path) <= MESSAGE_LIMIT - _FRAME_MESSAGE_HEAD:
                return path
        return video.name

    def frame_shown(self, frame: int | None, flip_s: float) -> None:
        if not self._is_on_screen:
            self._is_on_screen = True
            self._send_backdated("VIDEO_START", flip_s)
        self._send_backdated("VIDEO_END" if frame is None else f"!V VFRAME {frame + 1} {self._place}", flip_s)

    def _send_backdated(self, text: str, flip_s: float) -> None:
        """Send a message that starts with the ms since the flip. Readers of the EDF file subtract that offset."""
        self.link.message(f"{round(1000 * (self.display.now_s() - flip_s))} {text}")

    def poll(self) -> None:
        with self.link.calls() as tracker:
            self.link.require(tracker.isRecording(), "go on recording")
            while kind := tracker.getNextData():
                if kind == self._pylink.SAMPLE_TYPE:
                    self._keep(tracker.getFloatData())
        if not self._knows_rate:
            self._measure_rate()

    def _measure_rate(self) -> None:
        """Take the rate from the first samples, since the operator can change it in the tracker's setup."""
        times_ms = max(self._samples, key=len)[::4]
        if len(times_ms) > 4:
            # From each sample to the next but one: at 2000 Hz, two samples can share a time stamp.
            self.sample_rate_hz = round(2000 / max(1, np.median(np.subtract(times_ms[2:], times_ms[:-2]))))
            self._knows_rate = len(times_ms) >= _RATE_FROM_SAMPLES

    def _keep(self, sample: Any) -> None:
        for values, eye in zip(self._samples, (sample.getLeftEye(), sample.getRightEye()), strict=True):
            if eye is not None:
                values.extend((sample.getTime(), *eye.getGaze(), eye.getPupilSize()))

    def new_samples(self) -> dict[str, np.ndarray]:
        firsts, self._n_passed_on = self._n_passed_on, [len(values) for values in self._samples]
        return self._columns([values[first:] for values, first in zip(self._samples, firsts, strict=True)])

    def stop(self, *, completed: bool) -> pd.DataFrame:
        # We already have the samples, so a lost link can be ignored here. The next call will report it.
        with suppress(TrackerError), self.link.calls() as tracker:
            tracker.stopRecording()
            for name, value in {"clip": self._clip, "completed": int(completed)}.items():
                self.link.message(f"!V TRIAL_VAR {name} {value}")
                self._pylink.msecDelay(4)
            self.link.message(f"TRIAL_RESULT {0 if completed else -1}")
        return pd.DataFrame(self._columns(self._samples))

    def _columns(self, values_by_eye: "Sequence[array[float]]") -> dict[str, np.ndarray]:
        parts = [np.array(values).reshape(-1, 4) for values in values_by_eye]
        for part in parts:
            part[1:, 0] += 0.5 * (np.diff(part[:, 0]) == 0)  # at 2000 Hz, two samples can share a time stamp
        rows = np.concatenate(parts)
        lost = (rows[:, 1:3] == self._pylink.MISSING_DATA).any(axis=1) | (rows[:, 3] <= 0)
        rows[lost, 1:] = np.nan
        columns = dict(zip(("time_ms", "x_px", "y_px", "pupil"), rows.T, strict=True))
        return columns | {"eye": np.repeat(_EYES, [len(part) for part in parts])}

    def finish(self) -> None:
        self.link.close_file()
        for sitting in reversed(unfetched(self.session)):
            self.link.fetch(self.session, sitting)

    def close(self) -> None:
        self.link.close()
