"""One run of the experiment. The code components know it as `rsvp`."""

import atexit
import gc
import json
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn

from psychopy import clock, event, logging, visual  # pyright: ignore[reportMissingImports]

from .errors import CannotRun
from .fonts import font_with_letters
from .keys import Keys
from .plan import Plan
from .record import Record
from .refresh import Refresh
from .stream import Stream

FOLDER = Path(__file__).resolve().parents[1]

_ONE_FILE = (
    'In the experiment\'s settings, turn off "Save csv file (trial-by-trial)". '
    "This experiment writes that file itself, in every trial."
)
_NO_FONT = "No font on this computer has the letters of the texts. Install one, such as a Noto font for that language."
_MESSAGE_S = 60
_AFTER_FOCUS_S = 1.0  # to get from the mouse back to the keys


class Session:
    """Checks the participant's ID, the files and the screen, and stops with a message if one of them will not do.

    `window` and `experiment` are Builder's `win` and `thisExp`.
    """

    def __init__(self, window: Any, experiment: Any, *, is_pilot: bool) -> None:
        self._window, info = window, experiment.extraInfo
        self._task = task = json.loads((FOLDER / "conditions" / "task.json").read_text(encoding="utf-8"))
        try:
            participant, session = str(info.get("participant", "")), str(info.get("session", "1"))
            if (
                experiment.saveWideText
            ):  # PsychoPy's file would repeat every trial, and garble quotation marks
                raise CannotRun(_ONE_FILE)
            self.plan = Plan(FOLDER, task, participant, session, is_pilot=is_pilot)
            self.record = Record(experiment, task, self.plan, is_pilot=is_pilot)
            self._check_pictures()
            self.keys = Keys(window, [*task["answer_keys"], task["proceed_key"]], task["focus_notice"])
            if not all(font_with_letters(text, task["font"]) for text in task["texts"]):
                raise CannotRun(_NO_FONT)
            self.refresh = self._measured_screen(is_pilot)
            n_pictures = max(len(_pictures(row)) for row in self.plan.conditions)
            self.stream = Stream(window, self.refresh, task, FOLDER / task["fixation"], n_pictures)
        except CannotRun as problem:
            _stop(window, experiment, str(problem))
        info["frameRate"] = round(self.refresh.rate_hz, 3)
        info["picture_width_px"], info["picture_height_px"] = self.stream.size_px
        atexit.register(self.record.save)  # also after Escape or an error
        self.n_done, self.feedback = self.plan.trials.n_done, ""
        self._conditions: Mapping[str, Any] = {}
        self._pause_end_s = self._start_s = 0.0
        gc.freeze()  # or the collection before each stream would go through all of PsychoPy

    @property
    def resume_question(self) -> str:
        """What to ask before going on with a session that was begun earlier. It may be a mistyped ID."""
        plan = self.plan
        return (
            f"Participant {plan.participant} began session {plan.session} earlier, and has seen "
            f"{plan.trials.n_done} of its {plan.trials.n_trials} trials.\n\n"
            f"Press {self._task['proceed_key'].upper()} to go on with it.\n"
            "If this is somebody else, press ESCAPE and give another ID."
        )

    def proceeds(self) -> bool:
        """Tell whether the key that leaves a screen of text has been pressed."""
        return self.keys.pressed([self._task["proceed_key"]]) is not None

    def is_break_due(self, *, every: int) -> bool:
        """Tell whether a break comes before the next trial. None comes before a run's first."""
        return every > 0 and self.n_done > self.plan.trials.n_done and self.n_done % every == 0

    def with_counts(self, text: str) -> str:
        """Fill in {done} and {total}."""
        return text.replace("{done}", str(self.n_done)).replace("{total}", str(self.plan.trials.n_trials))

    def load(self, conditions: Mapping[str, Any], *, pause_ms: float) -> None:
        """Begin the blank pause, and use it to load the pictures in a row of the conditions file."""
        self._pause_end_s = self._flip() + pause_ms / 1000
        self._conditions = conditions
        self.stream.load(
            _pictures(conditions), float(conditions["picture_ms"]), float(conditions["blank_ms"])
        )

    def is_pausing(self) -> bool:
        """Tell whether the pause is still going on. It lasts for as long as another window has the keyboard."""
        if not self.keys.follow_focus():
            self._pause_end_s = clock.getTime() + _AFTER_FOCUS_S
        return clock.getTime() < self._pause_end_s

    def start_stream(self) -> None:
        """Begin the trial that was loaded."""
        self.record.begin(self._conditions)
        self.n_done += int(self._conditions["sequence_number"]) > self._task["n_practice"]
        self._start_s = clock.getTime()
        self.stream.start()

    def end_stream(self) -> None:
        """Record the stream's flip times, and the verdict on them."""
        position = self._conditions["target_position"] or self._conditions["decoy_position"]
        timing = self.stream.finish(int(position) if position else None)
        if timing is None:
            raise RuntimeError("The stream was cut short. Nothing but its code may end the routine 'stream'.")
        self.record.add_timing(timing)

    def ask(self, *, early_answers: bool) -> None:
        """Accept answers from when the question appears or, with `early_answers`, from the first picture."""
        self.keys.listen(self.stream.onset_s if early_answers else None)

    def is_answered(self) -> bool:
        """Tell whether one of the question's keys has been pressed. If so, the answer is now on the disk."""
        if press := self.keys.pressed(self._task["answer_keys"]):
            key, time_s = press
            focus_lost = self.keys.lost_focus(self._start_s, clock.getTime())
            response_ms = 1000 * (time_s - self.stream.onset_s)
            self.feedback = self.record.add_answer(key, response_ms, focus_lost=focus_lost)
        return press is not None

    def _flip(self) -> float:
        self._window.flip()
        return clock.getTime()

    def _check_pictures(self) -> None:
        paths = {path for row in self.plan.conditions for path in _pictures(row)}
        for path in sorted({*paths, FOLDER / self._task["fixation"]}):
            if not path.is_file():
                raise CannotRun(f"The picture {path.name} is missing. Copy the experiment's whole folder.")

    def _measured_screen(self, is_pilot: bool) -> Refresh:
        gc.disable()
        refresh = Refresh(self._flip, clock.wait)
        gc.enable()
        if not is_pilot:
            rows = self.plan.conditions
            refresh.require(float(row[column]) for row in rows for column in ("picture_ms", "blank_ms"))
        self._window.monitorFramePeriod = 1 / refresh.rate_hz  # Builder times its own components with this
        return refresh


def _pictures(conditions: Mapping[str, Any]) -> list[Path]:
    columns = sorted(name for name in conditions if re.fullmatch("image_[0-9]+", name))
    return [FOLDER / conditions[name] for name in columns if conditions[name]]


def _stop(window: Any, experiment: Any, message: str) -> NoReturn:
    """End the run before it has any data, with a message in the window and in PsychoPy's output."""
    experiment.abort()
    logging.data(f"Not started: {message}")
    logging.flush()
    text = f"The experiment cannot start.\n\n{message}\n\nPress any key to close."
    shown = visual.TextStim(window, text, units="height", height=1 / 32, wrapWidth=1, color="black")
    event.clearEvents()
    end_s = clock.getTime() + _MESSAGE_S
    while clock.getTime() < end_s and not event.getKeys():
        shown.draw()
        window.flip()
    window.close()
    sys.exit(f"The experiment cannot start. {message}")
