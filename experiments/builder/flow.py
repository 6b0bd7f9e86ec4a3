"""The exported experiment's routines and loops, as a student finds them in Builder."""

from xml.etree.ElementTree import Element

from ...study.settings import Settings
from ..rsvp.questions import Question
from ..rsvp.task import FEEDBACK_S
from ..sittings import GOODBYE_S
from .psyexp import Params, code, experiment_text, literal, loop, routine, text

CODE_FOLDER = "rsvp_code"

_LISTEN = "rsvp.keys.listen()"
_UNTIL_PROCEEDING = "if rsvp.proceeds():\n    continueRoutine = False"


def rsvp_experiment(question: Question, settings: Settings, *, has_practice: bool) -> str:
    """Return the text of the .psyexp file."""
    font, texts, trial = settings.screen.font, settings.rsvp.text, _trial(question, settings)
    flow = [
        _setup(font),
        _prompt("instructions", question.instructions, font, "rsvp.plan.trials.n_repeats > 0"),
    ]
    if has_practice:
        flow += loop("practice_trials", "rsvp.plan.practice", "rsvp.plan.seed", *trial, _feedback(settings))
        after = settings.wording(texts.after_practice)
        flow.append(_prompt("after_practice", after, font, only_if="rsvp.n_done == 0"))
    flow += loop("trials", "rsvp.plan.trials", "rsvp.plan.seed", _rest(settings), *trial)
    goodbye = routine(
        "goodbye",
        "A questionnaire can go just before this routine.",
        text("goodbye_text", settings.wording(texts.goodbye), font, duration_s=GOODBYE_S),
        code("goodbye_code", begin_experiment="lay_out(goodbye_text)", begin_routine="rsvp.record.finish()"),
    )
    return experiment_text(_experiment_settings(settings), [*flow, goodbye])


def _experiment_settings(settings: Settings) -> Params:
    participant = "''.join(filter(str.isalnum, expInfo['participant']))"
    return {
        "expName": ("str", "rsvp"),
        "Experiment info": ("code", {"participant": "", "session": "1"}),
        "Data filename": ("code", f"'data/' + {participant} + '_' + expName + '_' + expInfo['date']"),
        "Save wide csv file": ("bool", False),  # the code components write it, trial by trial
        "runMode": ("code", 1),  # Run, not Pilot
        "Screen": ("num", settings.screen.number),
        "Full-screen window": ("bool", True),
        "color": ("color", "$[0,0,0]"),
        "Units": ("str", "height"),
        "winBackend": ("str", "pyglet"),
        "keyboardBackend": ("str", "PsychToolbox"),
        "measureFrameRate": ("bool", False),
    }


def _setup(font: str) -> Element:
    return routine(
        "setup",
        "Keep this routine. It checks the ID and the screen, and asks before resuming a session.",
        code(
            "setup_code",
            before_experiment=f"""
                # The folder {CODE_FOLDER} lies beside this experiment.
                sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
                from {CODE_FOLDER}.session import Session as RsvpSession
                from {CODE_FOLDER}.texts import lay_out  # for Hebrew, Arabic, Chinese and Japanese""",
            begin_experiment="""
                # This also saves the CSV file, in every trial. So leave "Save csv file" off in the settings.
                rsvp = RsvpSession(win, thisExp, is_pilot=PILOTING)
                frameDur = 1 / rsvp.refresh.rate_hz""",
            begin_routine=_LISTEN,
            # Builder's script fails if its very first routine is skipped before any frame.
            each_frame="if not rsvp.plan.n_begun or rsvp.proceeds():\n    continueRoutine = False",
        ),
        text("resume_text", "", font, source="rsvp.resume_question"),
    )


def _prompt(name: str, words: str, font: str, only_if: str = "") -> Element:
    begin = f"continueRoutine = {only_if}\n{_LISTEN}" if only_if else _LISTEN
    return routine(
        name,
        "Shows its text until the participant goes on.",
        text(f"{name}_text", words, font),
        code(
            f"{name}_code",
            begin_experiment=f"lay_out({name}_text)",
            begin_routine=begin,
            each_frame=_UNTIL_PROCEEDING,
        ),
    )


def _rest(settings: Settings) -> Element:
    words = settings.wording(settings.rsvp.text.rest)
    begin = f"""
        continueRoutine = rsvp.is_break_due(every={settings.rsvp.break_every})
        if continueRoutine:
            rest_text.text = rsvp.with_counts({literal(words)})
            lay_out(rest_text)
            {_LISTEN}"""
    return routine(
        "rest",
        "A break, which most trials skip. Change its words in rest_code.",
        code("rest_code", begin_routine=begin, each_frame=_UNTIL_PROCEEDING),
        text("rest_text", "", settings.screen.font),
    )


def _trial(question: Question, settings: Settings) -> list[Element]:
    font, rsvp = settings.screen.font, settings.rsvp
    # Builder ends a routine that has only code at once, so two of these have an empty text.
    pause = routine(
        "pause",
        "A blank screen, during which the next stream's pictures are loaded.",
        code(
            "pause_code",
            begin_routine=f"rsvp.load(currentLoop.thisTrial, pause_ms={rsvp.pause_ms:g})",
            each_frame="continueRoutine = rsvp.is_pausing()",
        ),
        text("pause_blank", "", font),
    )
    stream = routine(
        "stream",
        "Fixation, the pictures, and fixation again. Anything that you add here can make a picture late.",
        code(
            "stream_code",
            begin_routine="rsvp.start_stream()",
            each_frame="# One refresh of fixation or of a picture.\ncontinueRoutine = rsvp.stream.draw()",
            end_routine="rsvp.end_stream()",
        ),
        text("stream_blank", "", font),
    )
    asking = routine(
        "question",
        "Waits for the answer. A further question goes in a routine of its own, after this one.",
        text("question_text", question.text, font),
        code(
            "question_code",
            begin_experiment="lay_out(question_text)",
            begin_routine=f"rsvp.ask(early_answers={rsvp.early_answers})",
            # With early answers, the question may have been answered before it appears.
            each_frame="if frameN > 0 and rsvp.is_answered():\n    continueRoutine = False",
        ),
    )
    return [pause, stream, asking]


def _feedback(settings: Settings) -> Element:
    return routine(
        "feedback",
        "Says whether a practice trial's answer was right.",
        text("feedback_text", "", settings.screen.font, source="rsvp.feedback", duration_s=FEEDBACK_S),
        code("feedback_code", begin_routine="lay_out(feedback_text)"),
    )
