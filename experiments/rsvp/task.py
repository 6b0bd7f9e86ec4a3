"""The RSVP task, trial by trial."""

import gc
from collections import Counter
from contextlib import suppress

from ...core.errors import InputError
from ...study.record_formats import Entry
from ...study.rsvp.bids import append_event, write_rsvp_files
from ...study.rsvp.records import takes_early_answers
from ...study.sessions import Session
from ..display.interface import Console, EscapePressed
from ..rsvp_stream import RsvpStream, StreamTiming
from .pictures import PictureStore

_FEEDBACK_S = 1.0


class RsvpTask:
    """Runs the trials of a session that have not been begun.

    Parameters
    ----------
    seen
        How often this person has been shown each item; kept up to date.
    """

    def __init__(
        self,
        console: Console,
        stream: RsvpStream,
        session: Session,
        pictures: PictureStore,
        seen: Counter[str],
    ) -> None:
        self._console, self._stream, self._session = console, stream, session
        self._pictures, self._seen = pictures, seen
        self._display, self._settings = console.display, console.settings.rsvp
        self._zero_s, self._events_are_current = 0.0, False

    def run(self, sitting: Entry) -> None:
        """Show the remaining trials, or raise `EscapePressed`."""
        # Only the journal is essential. If the BIDS files cannot be written now, they are updated at the end.
        with suppress(OSError, InputError):
            self._events_are_current = write_rsvp_files(self._session).events_are_current
        self._zero_s = self._display.now_s() - sitting["onset_s"]
        trials, begun = self._session.plan["trials"], self._session.history().n_begun
        n_practice = sum(trial["practice"] for trial in trials)
        text, every = self._settings.text, self._settings.break_every
        for index in range(begun, len(trials)):
            done = index - n_practice
            if done == 0 and n_practice:
                self._console.prompt(text.after_practice)
            elif index > begun and done > 0 and every and done % every == 0:
                self._console.prompt(text.rest, done=done, total=len(trials) - n_practice)
            self._prepare(trials[index])
            response = self._trial(index + 1, trials[index], sitting)
            if trials[index]["practice"]:
                wrong = text.false_alarm if response else text.missed
                correct = response == (trials[index]["target_position"] is not None)
                self._console.show(text.correct if correct else wrong, _FEEDBACK_S)

    def _prepare(self, trial: Entry) -> None:
        """Load the pictures and collect garbage during the pause before fixation."""
        end_s = self._display.flip() + self._settings.pause_ms / 1000
        checksums = [self._session.plan["pictures"][index]["sha256"] for index in trial["pictures"]]
        self._stream.load(self._pictures.pixels(checksums))
        gc.collect()
        self._display.wait(end_s - self._display.now_s())
        self._console.pressed()  # check for Escape now, before the trial counts as begun

    def _trial(self, number: int, trial: Entry, sitting: Entry) -> bool:
        keys, question = self._console.settings.keys, self._console.text(self._settings.text.question)
        start = {
            "event": "start",
            "trial": number,
            "onset_s": round(self._display.now_s() - self._zero_s, 6),
            "exposure": self._seen[trial["item"]],
        }
        self._session.append(sitting, start)
        self._seen[trial["item"]] += 1
        timing = self._stream.play(trial["focus_position"], then=question)
        end = start | {"event": "end"} | self._timing_fields(timing)
        since_s = timing.flips_s[0] if takes_early_answers(self._session.plan) else timing.end_s
        try:
            press = self._console.wait_for((keys.yes, keys.no), question, since_s=since_s)
        except (EscapePressed, KeyboardInterrupt):
            self._session.append(sitting, end)
            raise
        response_ms = round(1000 * (press.time_s - timing.flips_s[0]), 3)
        end |= {"interrupted": False, "response": press.name == keys.yes, "response_ms": response_ms}
        self._session.append(sitting, end)
        try:
            if self._events_are_current:
                append_event(self._session, self._session.joined(end))
        except OSError:
            self._events_are_current = False
        return press.name == keys.yes

    def _timing_fields(self, timing: StreamTiming) -> Entry:
        flips_ms = (1000 * (timing.flips_s - timing.flips_s[0])).round(3).tolist()
        return {
            "onset_s": round(timing.flips_s[0] - self._zero_s, 6),
            "duration_ms": flips_ms[-1],
            "flips_ms": flips_ms,
            "late_by_picture": timing.late_by_picture.tolist(),
            "late_frames": timing.late_frames,
            "timing": timing.verdict,
        }
