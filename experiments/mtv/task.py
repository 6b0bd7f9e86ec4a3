"""The free-viewing task, clip by clip."""

import gc
from contextlib import closing
from functools import partial

from ...study.mtv.viewings import MARGIN_MS
from ...study.record_formats import Entry
from ...study.screen import Rectangle
from ...study.sessions import Session
from ..display.interface import Console
from ..trackers.tracker import Calibration, Tracker
from .clip_recorder import ClipRecorder
from .design import Playlist
from .playback import Decoder, Player, ShownFrame


class MtvTask:
    """Runs the clips of a session that have not been begun."""

    def __init__(self, console: Console, tracker: Tracker, session: Session, playlist: Playlist) -> None:
        self._console, self._tracker, self._session, self._playlist = console, tracker, session, playlist
        self._display, self._settings = console.display, console.settings.mtv
        self._player = Player(console.display, tracker.rig, photodiode=console.settings.screen.photodiode)
        self._calibration = Calibration()

    def run(self, sitting: Entry) -> None:
        """Show the remaining clips, or raise `EscapePressed` or `TrackerError`."""
        trials, begun = self._session.plan["trials"], self._session.history().n_begun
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
            with closing(ClipRecorder(self._tracker, self._session, sitting, start)) as recorder:
                recorder.read_clocks()
                self._record_margin()  # before `begin`, so the clip is not used up if the tracker fails at once
                recorder.begin()
                self._player.blank()
                end_s = self._player.play(video, decoder, texture, partial(self._after_flip, recorder))
                recorder.after_last_flip(end_s)
                self._record_margin()

    def _get_ready(self, number: int) -> None:
        """Wait for the participant and a passed drift check, calibrating again whenever asked to."""
        keys, total = self._console.settings.keys, len(self._session.plan["trials"])
        ready = self._console.text(self._settings.text.next_clip, number=number, total=total)
        while True:
            press = self._console.wait_for((keys.proceed, keys.recalibrate), ready, self._display.now_s())
            if press.name == keys.proceed and self._tracker.check_drift(number):
                self._console.pressed()  # check for Escape now, before the clip counts as begun
                return
            self._calibration = self._tracker.calibrate()

    def _record_margin(self) -> None:
        """Record `MARGIN_MS` of gaze on a blank screen."""
        end_s = self._display.now_s() + MARGIN_MS / 1000
        while self._player.blank() < end_s:
            self._tracker.poll()
        self._tracker.poll()

    def _after_flip(self, recorder: ClipRecorder, frame: ShownFrame | None, flip_s: float) -> None:
        recorder.after_flip(frame, flip_s)
        self._console.pressed()
