"""The free-viewing task, clip by clip."""

import gc
from contextlib import closing

import numpy as np

from ..study.mtv_records import MARGIN_MS, Viewing, record_viewing
from ..study.screen import Rectangle
from ..study.sessions import Entry, Session
from .display import Console
from .mtv_design import Playlist
from .playback import Decoder, Player
from .trackers.tracker import Calibration, Tracker, TrackerError

_CLOCK_READINGS = 9


class MtvTask:
    """Runs the clips of a session that have not been begun."""

    def __init__(self, console: Console, tracker: Tracker, session: Session, playlist: Playlist) -> None:
        self._console, self._tracker, self._session, self._playlist = console, tracker, session, playlist
        self._display, self._settings = console.display, console.settings.mtv
        self._player = Player(console.display, tracker.rig, photodiode=console.settings.screen.photodiode)
        self._calibration = Calibration()

    def run(self, sitting: Entry) -> None:
        """Show the remaining clips, or raise `EscapePressed` or `TrackerError`."""
        trials, begun = self._session.plan["trials"], len(self._session.shown())
        every = self._settings.break_every
        self._calibration = self._tracker.calibrate()
        for done in range(begun, len(trials)):
            if done > begun and every and done % every == 0:
                self._console.prompt(self._settings.text.rest, done=done, total=len(trials))
                self._calibration = self._tracker.calibrate()
            self._clip(done + 1, trials[done], sitting)

    def _clip(self, number: int, trial: Entry, sitting: Entry) -> None:
        video, rectangle = self._playlist.videos[trial["clip"]], Rectangle(*trial["rectangle"])
        texture = self._player.texture(video, rectangle)
        with closing(Decoder(video, rectangle)) as decoder:
            gc.collect()
            self._get_ready(number)
            self._tracker.start(video.path, rectangle)
            start = {
                "event": "start",
                "trial": number,
                "validation_error_deg": self._calibration.error_deg,
                "calibration": self._calibration.report,
                "sample_rate_hz": self._tracker.sample_rate_hz,
            }
            completed = False
            try:
                clocks = [self._both_clocks()]
                self._margin()  # a tracker that fails at once costs no clip
                self._session.append(start)
                self._player.blank()
                shown, end_s = self._player.play(video, decoder, texture, self._after_flip)
                self._tracker.frame_shown(None, end_s)
                self._margin()
                clocks.append(self._both_clocks())
                completed = True
            finally:
                samples = self._tracker.stop(completed=completed)
        if samples.empty:
            raise TrackerError(f"The {self._tracker.name} sent no samples during a clip. Check its settings.")
        # Between a reading on either side, the two clocks' offset and drift both drop out.
        display_s, tracker_ms = np.transpose(clocks)
        on_tracker = np.interp([*shown["flip_s"], end_s], display_s, tracker_ms).round(3)
        shown = shown.assign(flip_s=on_tracker[:-1]).rename(columns={"flip_s": "flip_ms"})
        record_viewing(self._session, start | {"sitting": sitting}, Viewing(shown, on_tracker[-1], samples))

    def _get_ready(self, number: int) -> None:
        """Wait for the participant and a passed drift check, calibrating again whenever asked to."""
        keys, total = self._console.settings.keys, len(self._session.plan["trials"])
        ready = self._console.text(self._settings.text.next_clip, number=number, total=total)
        while True:
            press = self._console.wait_for((keys.proceed, keys.recalibrate), ready, self._display.now_s())
            if press.name == keys.proceed and self._tracker.check_drift(number):
                self._console.pressed()  # an Escape by now costs no clip
                return
            self._calibration = self._tracker.calibrate()

    def _margin(self) -> None:
        end_s = self._display.now_s() + MARGIN_MS / 1000
        while self._player.blank() < end_s:
            self._tracker.poll()
        self._tracker.poll()

    def _after_flip(self, frame: int | None, flip_s: float) -> None:
        if frame is not None:
            self._tracker.frame_shown(frame, flip_s)
        self._tracker.poll()
        self._console.pressed()

    def _both_clocks(self) -> tuple[float, float]:
        """Return one instant on the display's clock and the tracker's, from the quickest of some readings."""
        now_s, now_ms = self._display.now_s, self._tracker.now_ms
        readings = [(now_s(), now_ms(), now_s()) for _ in range(_CLOCK_READINGS)]
        before_s, tracker_ms, after_s = min(readings, key=lambda reading: reading[2] - reading[0])
        return (before_s + after_s) / 2, tracker_ms
