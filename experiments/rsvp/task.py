"""The RSVP task, trial by trial."""

import gc
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from ...core.errors import InputError
from ...study.record_formats import Entry
from ...study.rsvp.bids import append_event, write_rsvp_files
from ...study.rsvp.records import takes_early_answers
from ...study.rsvp.staircase import Staircases
from ...study.sessions import Session
from ..display.interface import Console, Drawable, EscapePressed
from ..rsvp_stream import RsvpStream, StreamTiming
from ..triggers import Triggers
from .pictures import PictureStore
from .questions import Question
from .trial_triggers import answer_trigger, picture_roles, picture_triggers

FEEDBACK_S = 1.0
_AFTER_FOCUS_S = 1.0  # to get from the mouse back to the keys


class ShownPicture(NamedTuple):
    """A picture that has just appeared. `run_rsvp_session` gives one to its `on_picture`.

    Attributes
    ----------
    trial, position
        The trial's place in the session, counting practice, and the picture's in the stream. Both count from 1.
    role
        `target`, `second_target`, `decoy`, `second_decoy` or `distractor`.
    flip_s
        The time of its first flip, on PsychoPy's logging clock.
    """

    trial: int
    sequence: str
    position: int
    role: str
    flip_s: float


PictureCallback = Callable[[ShownPicture], object]


class Station(NamedTuple):
    """What shows the trials, and what is told about them."""

    console: Console
    stream: RsvpStream
    pictures: PictureStore
    triggers: Triggers
    on_picture: PictureCallback | None


class RsvpTask:
    """Runs the trials of a session that have not been begun.

    Parameters
    ----------
    seen
        How often this person has been shown each item; kept up to date.
    """

    def __init__(
        self, station: Station, session: Session, questions: Sequence[Question], seen: Counter[str]
    ) -> None:
        self._console, self._stream, self._pictures, self._triggers, self._on_picture = station
        self._session, self._questions, self._seen = session, questions, seen
        self._display, self._settings = self._console.display, self._console.settings.rsvp
        self._zero_s, self._events_are_current = 0.0, False

    def run(self, sitting: Entry) -> None:
        """Show the remaining trials, or raise `EscapePressed`."""
        # Only the journal is essential. If the BIDS files cannot be written now, they are updated at the end.
        with suppress(OSError, InputError):
            self._events_are_current = write_rsvp_files(self._session).events_are_current
        self._zero_s = self._display.now_s() - sitting["onset_s"]
        trials, history = self._session.plan["trials"], self._session.history()
        staircases = Staircases(self._session.plan, history.trials)
        n_practice = sum(trial["practice"] for trial in trials)
        text, every = self._settings.text, self._settings.break_every
        for index in range(history.n_begun, len(trials)):
            done = index - n_practice
            if done == 0 and n_practice:
                self._console.prompt(text.after_practice)
            elif index > history.n_begun and done > 0 and every and done % every == 0:
                self._console.prompt(text.rest, done=done, total=len(trials) - n_practice)
            start = {"event": "start", "trial": index + 1} | staircases.choose(trials[index])
            self._prepare(self._session.joined(start))
            trial = self._trial(start, sitting)
            staircases.update(trial)
            self._triggers.require_working()
            if trial["practice"]:
                self._give_feedback(trial)

    def _give_feedback(self, trial: Entry) -> None:
        settings = self._console.settings
        text, *second = (question.feedback(settings, trial) for question in self._questions)
        if second:
            text = settings.wording(settings.rsvp.text.both_feedbacks, first=text, second=second[0])
        self._console.show(text, FEEDBACK_S * len(self._questions))

    def _prepare(self, trial: Entry) -> None:
        """Load the pictures and collect garbage during the pause before fixation."""
        end_s = self._display.flip() + self._settings.pause_ms / 1000
        checksums = [self._session.plan["pictures"][index]["sha256"] for index in trial["pictures"]]
        pixels = self._pictures.pixels(checksums)
        self._stream.load(pixels, picture_ms=trial.get("picture_ms"), blank_ms=trial.get("blank_ms", 0))
        gc.collect()
        self._display.wait(end_s - self._display.now_s())
        self._console.pressed()  # check for Escape now, before the trial counts as begun
        if self._console.focus.is_away:
            self._console.wait_for_focus()
            self._display.wait(self._display.flip() + _AFTER_FOCUS_S - self._display.now_s())

    def _trial(self, start: Entry, sitting: Entry) -> Entry:
        """Show a stream and ask its questions. Each answer is on the disk before the next screen."""
        trial, screens = (
            self._session.joined(start),
            [self._display.text(one.text) for one in self._questions],
        )
        start = start | {
            "onset_s": round(self._display.now_s() - self._zero_s, 6),
            "exposure": self._seen[trial["item"]],
        }
        self._session.append(sitting, start)
        self._seen[trial["item"]] += 1
        focus_mark = self._console.focus.mark()
        timing = self._play(trial, screens[0])
        end, onset_s = start | {"event": "end"} | self._timing_fields(timing), timing.flips_s[0]
        since_s = onset_s if takes_early_answers(self._session.plan) else timing.end_s
        for question, screen in zip(self._questions, screens, strict=True):
            if question is not self._questions[0]:
                screen.draw()
                since_s = self._display.flip()
            try:
                end |= self._answer(question, screen, trial, since_s, onset_s)
            except (EscapePressed, KeyboardInterrupt):
                fields = self._trigger_fields(question, onset_s) | self._focus_fields(focus_mark)
                self._session.append(sitting, end | fields)
                raise
            end |= self._trigger_fields(question, onset_s) | self._focus_fields(focus_mark)
            if question is self._questions[-1]:
                end["interrupted"] = False
            self._session.append(sitting, end)
            self._triggers.finish_pulse()
        trial = self._session.joined(end)
        try:
            if self._events_are_current:
                append_event(self._session, trial)
        except OSError:
            self._events_are_current = False
        return trial

    def _play(self, trial: Entry, then: Drawable) -> StreamTiming:
        triggers, roles = picture_triggers(trial, self._triggers.codes), picture_roles(trial)

        def on_picture(position: int, flip_s: float) -> None:
            if position in triggers:
                self._triggers.send(*triggers[position])
            if self._on_picture:
                role = roles.get(position, "distractor")
                self._on_picture(ShownPicture(trial["trial"], trial["sequence"], position, role, flip_s))

        timing = self._stream.play(
            trial["focus_position"],
            then,
            second_position=trial.get("second_target_position") or trial.get("second_decoy_position"),
            on_picture=on_picture,
            on_flip=self._triggers.end_pulse_if_due,
        )
        self._triggers.finish_pulse()
        return timing

    def _answer(
        self, question: Question, screen: Drawable, trial: Entry, since_s: float, onset_s: float
    ) -> Entry:
        wait = self._console.listen_for if self._triggers.codes else self._console.wait_for
        press = wait(question.answers, screen, since_s)
        answer = question.answers[press.name]
        if trigger := answer_trigger(question, answer, self._triggers.codes):
            self._triggers.send(*trigger)
        response_ms = round(1000 * (press.time_s - onset_s), 3)
        return question.fields(answer, trial) | {f"{question.prefix}response_ms": response_ms}

    def _trigger_fields(self, question: Question, onset_s: float) -> Entry:
        """List the triggers up to a question's answer, each with its time from the first picture."""
        sent = [(*each[:2], round(1000 * (each.time_s - onset_s), 3)) for each in self._triggers.take_sent()]
        return {f"{question.prefix}triggers": sent} if sent else {}

    def _focus_fields(self, mark: int) -> Entry:
        """Mark a trial during which another window had the keyboard. It may also have covered the pictures."""
        return {"focus_lost": True} if self._console.focus.was_away_since(mark) else {}

    def _timing_fields(self, timing: StreamTiming) -> Entry:
        flips_ms, offsets_ms = (
            (1000 * (times_s - timing.flips_s[0])).round(3).tolist()
            for times_s in (timing.flips_s, timing.offsets_s)
        )
        return {
            "onset_s": round(timing.flips_s[0] - self._zero_s, 6),
            "duration_ms": flips_ms[-1],
            "flips_ms": flips_ms,
            **({} if offsets_ms == flips_ms[1:] else {"offsets_ms": offsets_ms}),
            "late_by_picture": timing.late_by_picture.tolist(),
            "late_frames": timing.late_frames,
            "timing": timing.verdict,
        }
