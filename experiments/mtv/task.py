"""The free-viewing task, clip by clip."""

import gc
from contextlib import AbstractContextManager, closing, nullcontext
from functools import partial

from ...core.errors import InputError
from ...stimuli.video.reading import Video
from ...study.mtv.film_parts import FilmPlace, first_frame, next_part
from ...study.mtv.viewings import MARGIN_MS
from ...study.record_formats import Entry
from ...study.screen import Rectangle
from ...study.sessions import Session
from ..display.interface import Console
from ..trackers.tracker import Calibration, Tracker
from .clip_recorder import ClipRecorder
from .design import Playlist
from .playback import Decoder, Player, ShownFrame
from .sound import FilmSound


class MtvTask:
    """Runs the clips of a session that have not been begun, after the rest of any long film that was cut short."""

    def __init__(self, console: Console, tracker: Tracker, session: Session, playlist: Playlist) -> None:
        self._console, self._tracker, self._session, self._playlist = console, tracker, session, playlist
        self._display, self._settings = console.display, console.settings.mtv
        self._player = Player(console.display, tracker.rig, photodiode=console.settings.screen.photodiode)
        self._calibration = Calibration()

    def run(self, sitting: Entry) -> None:
        """Show the remaining clips, or raise `EscapePressed`, `TrackerError` or `SoundError`."""
        trials, history = self._session.plan["trials"], self._session.history()
        every = self._settings.break_every
        self._calibration = self._tracker.calibrate()
        for done in range(history.n_done, len(trials)):
            if done > history.n_done and every and done % every == 0:
                self._console.prompt(self._settings.text.rest, done=done, total=len(trials))
                self._calibration = self._tracker.calibrate()
            start = {"event": "start", "trial": done + 1}
            if done < history.n_begun:
                start |= next_part(self._session, history.trials[-1])
            self._clip(start, sitting)

    def _clip(self, start: Entry, sitting: Entry) -> None:
        trial = self._session.joined(start)
        video, rectangle = self._playlist.videos[trial["clip"]], Rectangle(*trial["rectangle"])
        texture, place = self._player.texture(video, rectangle), first_frame(trial)
        with closing(Decoder(video, rectangle, place)) as decoder, self._sound(video, place) as sound:
            gc.collect()
            while sound and not sound.is_ready():
                self._player.blank()
            self._get_ready(trial["trial"])
            self._tracker.start(video.path, rectangle)
            start = start | {"calibration": self._calibration.report}
            if self._calibration.error_deg is not None:
                start["validation_error_deg"] = self._calibration.error_deg
            recorder = ClipRecorder(self._tracker, self._session, sitting, start, self._console.focus)
            with closing(recorder):
                recorder.read_clocks()
                self._record_margin()  # before `begin`, so the clip is not used up if the tracker fails at once
                if sound:
                    sound.require_running()
                recorder.begin()
                self._player.blank()
                cued_s = self._player.cue(sound, place.video_ms, self._tracker.poll) if sound else None
                after_flip = partial(self._after_flip, recorder)
                try:
                    end_s = self._player.play(video, decoder, texture, after_flip, sound, cued_s)
                except InputError:  # the file is damaged here, and would stop every later sitting too
                    recorder.give_up()
                    raise
                recorder.after_last_flip(end_s)
                self._record_margin()

    def _sound(self, video: Video, place: FilmPlace) -> AbstractContextManager[FilmSound | None]:
        if not (self._settings.sound and video.has_sound):
            return nullcontext()
        return closing(FilmSound(video, place.video_ms, self._player.speed(video), self._display.now_s))

    def _get_ready(self, number: int) -> None:
        """Wait for the participant and a passed drift check, calibrating again whenever asked to."""
        keys, total = self._console.settings.keys, len(self._session.plan["trials"])
        text = self._settings.text
        wording = f"{text.next_clip}\n\n{text.drift_check}" if self._tracker.waits_for_key else text.next_clip
        ready = self._console.text(wording, number=number, total=total)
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
