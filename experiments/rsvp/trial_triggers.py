"""Which trigger goes with which picture, and with which answer."""

from collections.abc import Iterable, Mapping, Sequence

from ...core.errors import InputError
from ...stimuli.rsvp.sequences import RsvpSequence
from ...study.folder import SETTINGS_FILE
from .questions import Question

Trigger = tuple[str, int]  # an event and its code

_ROLES = ("target", "decoy", "second_target", "second_decoy")


def picture_roles(trial: Mapping[str, object]) -> dict[object, str]:
    """Return the role of each target and decoy, by position, in a planned trial or a sequence's fields."""
    decoy = {trial.get("focus_position"): "decoy"}  # a plan has the first decoy's position under this name
    return decoy | {position: role for role in _ROLES if (position := trial.get(f"{role}_position"))}


def picture_triggers(trial: Mapping[str, object], codes: Mapping[str, int]) -> dict[object, Trigger]:
    """Return the triggers of a stream, by position. A target at position 1 adds its code to the stream's."""
    triggers = {
        position: (role, codes[role]) for position, role in picture_roles(trial).items() if role in codes
    }
    if "stream" in codes:
        role, code = triggers.get(1, ("", 0))
        triggers[1] = f"stream {role}".strip(), codes["stream"] + code
    return triggers


def answer_trigger(question: Question, answer: int, codes: Mapping[str, int]) -> Trigger | None:
    """Return the trigger of an answer: the question's code, plus the answer's number."""
    event = f"{question.prefix}answer"
    return (event, codes[event] + answer) if event in codes else None


def check_codes(
    codes: Mapping[str, int], sequences: Iterable[RsvpSequence], questions: Sequence[Question]
) -> None:
    """Refuse codes with which this session would send one number for two things, or one that is over a byte."""
    triggers = {trigger for one in sequences for trigger in picture_triggers(vars(one), codes).values()}
    triggers |= {answer_trigger(one, answer, codes) for one in questions for answer in one.answers.values()}
    events: dict[int, str] = {}
    for event, code in sorted(filter(None, triggers)):
        if code > 255 or events.setdefault(code, event) != event:
            problem = "which is over 255" if code > 255 else f"which also stands for {events[code]}"
            raise InputError(
                f"{SETTINGS_FILE}: under [triggers], {event} would send {code}, {problem}. Choose other codes. An "
                "answer adds its number, and a target at position 1 adds its code to the stream's."
            )
