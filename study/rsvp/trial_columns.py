"""The columns of an RSVP trial: the type of each, and its description in the BIDS sidecar."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

QuestionKind = Literal["yes_no", "confidence", "category"]
QUESTION_KINDS: tuple[QuestionKind, ...] = get_args(QuestionKind)

ANALYSED_VERDICTS = ("ok", "late")  # of a stream's timing
FOCUS_LOST = "focus_lost"  # it takes the place of any other verdict
NO_CATEGORY = "none"  # the answer of somebody who saw no target

TRIAL_COLUMNS = {
    "trial": ("int64", "Place in the session, from 1, counting practice."),
    "sequence": ("str", "The sequence's name in its set."),
    "source_sequence": ("str", "The sequence of which this one is an ordering."),
    "condition": ("str", "The ordering's condition."),
    "target_present": ("bool", "1 if the stream held a target."),
    "target_position": ("Int64", "The target's place in the stream, from 1."),
    "response": ("boolean", "1 for yes, 0 for no."),
    "correct": ("boolean", "1 if the response matches target_present."),
    "exposure": ("Int64", "How often this person had been shown the target (without one, the sequence)."),
    "practice": ("bool", "1 for a practice trial."),
    "interrupted": (
        "bool",
        "1 if the session stopped before the last answer. The trial was not shown again.",
    ),
    "late_frames": ("Int64", "Refreshes missed, from fixation to the end of the stream."),
    "timing": (
        "str",
        "ok; late; late_near_target (a target or a neighbour stayed too long); too_fast; focus_lost (another "
        "window had the keyboard during the trial).",
    ),
    "pilot": ("bool", "1 if the session was run without passing the rig check."),
    "simulated": ("bool", "1 if no person gave this response."),
}
# A session has each of the following groups only if its design needs it.
_TIMING = {
    "picture_ms": ("float64", "How long each picture was to stay."),
    "blank_ms": ("float64", "How long the blank screen after each picture was to stay."),
}
_ANSWERS = {
    "yes_no": {},
    "confidence": {
        "confidence": (
            "Int64",
            "The rating, from 1 for sure no. The response is yes if it is above the middle.",
        ),
    },
    "category": {
        "category_response": (
            "str",
            f"The category named, or {NO_CATEGORY}. The response is yes for the target's own or, without a "
            "target, any.",
        ),
    },
}
_CATEGORY = {"target_category": ("str", "The target's category.")}
_SECOND_TARGET = {
    "second_target_present": ("boolean", "1 if the stream held a second target."),
    "second_target_position": ("Int64", "The second target's place in the stream, from 1."),
    "lag": (
        "Int64",
        "How many pictures after the first target the second came. Decoys stand in for absent ones.",
    ),
    "second_response": ("boolean", "The answer to the second question: 1 for yes, 0 for no."),
    "second_response_ms": ("float64", "From the first picture's flip to that key press."),
}
_HOLD = {
    "hold": ("float64", "The hit rate at which the person was held."),
    "ladder_step": (
        "float64",
        "Where the staircase stood, from 1 for the easiest. The nearest whole step was shown.",
    ),
    "ladder_masking": ("float64", "The masking of the order that was shown."),
}


def _of_second(columns: Mapping[str, tuple[str, str]]) -> dict[str, tuple[str, str]]:
    return {
        f"second_{name}": (kind, f"As {name}, for the second target.") for name, (kind, _) in columns.items()
    }


_EITHER_TARGET = _ANSWERS["confidence"] | _ANSWERS["category"] | _CATEGORY
DESIGN_TRIAL_COLUMNS = _TIMING | _EITHER_TARGET | _SECOND_TARGET | _of_second(_EITHER_TARGET) | _HOLD
# The columns of `read_rsvp_trials` that every session has, and then all that a session can have.
COMMON_TYPES = (
    {"subject": "str", "session": "str"}
    | {name: kind for name, (kind, _) in TRIAL_COLUMNS.items()}
    | dict.fromkeys(("onset_s", "duration_ms", "response_ms", "rate_hz", *_TIMING), "float64")
    | {"question": "str", "fingerprint": "str", "item": "str", "timing_ok": "bool"}
)
TRIAL_TYPES = COMMON_TYPES | {name: kind for name, (kind, _) in DESIGN_TRIAL_COLUMNS.items()}


def question_kinds(plan: Mapping[str, Any]) -> list[str]:
    """Return the kind of each question that a session asks. Those of 0.1.0 all asked one, of yes or no."""
    return [question["kind"] for question in plan.get("questions", ())] or ["yes_no"]


def design_columns(plan: Mapping[str, Any]) -> list[str]:
    """Return those of the `DESIGN_TRIAL_COLUMNS` that a session needs."""
    given, (first, *second) = plan.get("design", ()), question_kinds(plan)
    names = {*given, *_ANSWERS[first]}
    if names & _TIMING.keys():
        names |= _TIMING.keys()
    if second:
        names |= {*_SECOND_TARGET, *_of_second(_ANSWERS[second[0]])}
    if plan.get("hold"):
        names |= _HOLD.keys()
    return [name for name in DESIGN_TRIAL_COLUMNS if name in names]
