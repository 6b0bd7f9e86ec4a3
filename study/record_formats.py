"""The fields of a session's plan and journal on which our code relies. A record that lacks them is damaged.

Format 2 added the ids that tie a journal to its plan, a set's own columns, and designs beyond the 2009 paper's.
Format 1 is read as it is.
"""

from datetime import datetime
from functools import cache
from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from .rsvp.trial_columns import QuestionKind

SESSION_FORMAT = 2

Entry = dict[str, Any]
Number = Annotated[int, Field(strict=True, ge=1)]


class _Text(TypedDict):
    instructions: str


class _RsvpSettings(TypedDict):
    rate_hz: float
    practice_trials: int
    text: _Text


class _MtvSettings(TypedDict):
    text: _Text


class _Settings(TypedDict):
    rsvp: _RsvpSettings
    mtv: _MtvSettings


class _Screen(TypedDict):
    width_px: int
    height_px: int
    width_cm: float | None
    distance_cm: float | None


class _Plan(TypedDict):
    subject: str
    session: str
    pilot: bool
    simulated: bool
    created: datetime
    settings: _Settings


class _Ladder(TypedDict):
    orders: list[Annotated[str, Field(pattern="^[0-9]+( [0-9]+)*$")]]
    masking: list[float]


class _Question(TypedDict):
    kind: QuestionKind


class _Hold(TypedDict):
    hit_rate: float
    start: int


class _RsvpTrial(TypedDict):
    sequence: str
    source_sequence: str
    condition: str
    target_position: int | None
    focus_position: int | None
    practice: bool
    item: str
    fingerprint: str
    pictures: list[int]
    picture_ms: NotRequired[float]
    blank_ms: NotRequired[float]
    second_target_position: NotRequired[int]
    lag: NotRequired[int]
    ladder: NotRequired[_Ladder]


class _Picture(TypedDict):
    path: Any  # a file's name need not be valid Unicode
    sha256: str


class _Set(TypedDict):
    locations: list[Any]
    sha256: str


class RsvpPlan(_Plan):
    """`session.json` of an RSVP session. A simulated one has no screen."""

    task: Literal["rsvp"]
    visit: int
    digest: str
    sets: list[_Set]
    pictures: list[_Picture]
    screen: NotRequired[_Screen]
    questions: NotRequired[list[_Question]]
    hold: NotRequired[_Hold]
    trials: list[_RsvpTrial]


class _MtvTrial(TypedDict):
    clip: Any
    sha256: str
    size_px: tuple[int, int]
    rectangle: tuple[int, int, int, int]


class MtvPlan(_Plan):
    """`session.json` of a free-viewing session."""

    task: Literal["mtv"]
    clips_folder: list[Any]
    screen: _Screen
    refresh_hz: float
    trials: list[_MtvTrial]


class SittingEntry(TypedDict):
    """The line of a journal that says that the session started or resumed."""

    event: Literal["sitting"]
    number: Number
    at: datetime
    onset_s: float


class TrialEntry(TypedDict):
    """The line of a journal that is written before a trial, or the one after it."""

    event: Literal["start", "end"]
    trial: Number
    onset_s: NotRequired[float]
    exposure: NotRequired[int]
    interrupted: NotRequired[bool]
    response: NotRequired[bool]
    response_ms: NotRequired[float]
    duration_ms: NotRequired[float]
    late_frames: NotRequired[int]
    confidence: NotRequired[int]
    second_response: NotRequired[bool]
    second_response_ms: NotRequired[float]
    second_confidence: NotRequired[int]
    pictures: NotRequired[list[int]]
    ladder_step: NotRequired[float]
    ladder_masking: NotRequired[float]
    part: NotRequired[Number]
    first_frame: NotRequired[int]
    first_frame_ms: NotRequired[float]
    validation_errors_deg: NotRequired[dict[str, float]]


def has_format(record: object, *formats: type) -> bool:
    """Tell whether a plan or an entry has the fields of one of these formats."""
    for one in formats:
        try:
            _adapter(one).validate_python(record)
        except ValidationError:
            continue
        return True
    return False


@cache
def _adapter(one: type) -> TypeAdapter[Any]:
    return TypeAdapter(one)
