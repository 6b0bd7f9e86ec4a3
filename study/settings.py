"""The settings in `study.toml`. Their defaults are those of the template that `init` writes."""

import difflib
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from ..core.errors import InputError
from ..core.files import decode_text, existing_file
from .rsvp.trial_columns import QuestionKind

Count = Annotated[int, Field(ge=0)]
Degrees = Annotated[float, Field(gt=0, lt=170)]
Pixels = Annotated[int, Field(ge=16)]
KeyName = Annotated[str, StringConstraints(to_lower=True, strip_whitespace=True, min_length=1)]
AnswerKey = Annotated[KeyName, BeforeValidator(lambda key: str(key) if type(key) is int else key)]
Text = Annotated[str, StringConstraints(max_length=5000)]
Address = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Share = Annotated[float, Field(ge=0.2, le=1)]
Code = Annotated[int, Field(ge=0, le=255)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    def _at_most_one(self, first: str, second: str) -> Self:
        if getattr(self, first) is not None and getattr(self, second) is not None:
            raise ValueError(f"has both {first} and {second}. Keep one")
        return self


class ScreenSettings(_Section):
    """The monitor. The bounds catch lengths given in metres or millimetres."""

    width_cm: Annotated[float, Field(ge=5, le=300)] | None = None
    distance_cm: Annotated[float, Field(ge=10, le=400)] | None = None
    number: Annotated[int, Field(ge=1)]
    photodiode: bool
    font: str
    focus_notice: Text


class Keys(_Section):
    """The keys, by PsychoPy's names for them."""

    yes: KeyName
    no: KeyName
    proceed: KeyName
    recalibrate: KeyName

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if self.yes == self.no or self.proceed == self.recalibrate:
            raise ValueError("gives one key two meanings. Choose different keys")
        if "escape" in self.model_dump().values():
            raise ValueError("uses escape, which stops a session. Choose another key")
        return self


class TaskText(_Section):
    """What the participant reads in either task."""

    instructions: Text
    rest: Text
    goodbye: Text


class RsvpText(TaskText):
    """What the participant reads in the RSVP task."""

    question: Text
    second_instructions: Text
    second_question: Text
    yes_no_answers: Text
    confidence_answers: Text
    no_category: Text
    correct: Text
    missed: Text
    false_alarm: Text
    second_missed: Text
    second_false_alarm: Text
    wrong_category: Text
    both_feedbacks: Text
    after_practice: Text


class MtvText(TaskText):
    """What the participant reads in the free-viewing task."""

    next_clip: Text
    drift_check: Text


class RsvpSettings(_Section):
    """The RSVP task."""

    rate_hz: Annotated[float, Field(ge=1, le=240)]
    picture_width_deg: Degrees | None = None
    picture_width_px: Pixels | None = None
    practice_trials: Count
    break_every: Count
    pause_ms: Annotated[float, Field(ge=0, le=60_000)]
    early_answers: bool
    question: QuestionKind
    second_question: QuestionKind | None = None
    confidence_keys: Annotated[list[AnswerKey], Field(min_length=2, max_length=20)]
    category_keys: dict[str, AnswerKey] = {}
    text: RsvpText

    @property
    def question_kinds(self) -> tuple[QuestionKind, QuestionKind]:
        """What is asked about the first target, and about any second one."""
        return self.question, self.second_question or self.question

    @property
    def answer_keys(self) -> dict[str, list[str]]:
        """The keys that these questions need besides yes and no, by the setting that names them."""
        keys = {"confidence": self.confidence_keys, "category": list(self.category_keys.values())}
        return {f"{kind}_keys": keys[kind] for kind in keys if kind in self.question_kinds}

    @model_validator(mode="after")
    def _fitting_keys_and_text(self) -> Self:
        for name, keys in self.answer_keys.items():
            if len(set(keys)) < len(keys) or "escape" in keys:
                raise ValueError(f"has a key twice in {name}, or escape. Choose different keys")
        texts = (("instructions", "question"), ("second_instructions", "second_question"))
        for kind, names in zip(self.question_kinds, texts, strict=True):
            stale = [name for name in names if kind != "yes_no" and "{yes}" in getattr(self.text, name)]
            if stale:
                raise ValueError(
                    f"asks for a {kind}, but text.{stale[0]} tells people to press {{yes}}. "
                    "Write {answers} in place of the keys, or delete that text to get the usual one"
                )
        return self

    @model_validator(mode="after")
    def _one_width(self) -> Self:
        return self._at_most_one("picture_width_deg", "picture_width_px")


class MtvSettings(_Section):
    """The free-viewing task."""

    video_width_deg: Degrees | None = None
    video_width_px: Pixels | None = None
    break_every: Count
    allow_uneven_frames: bool
    sound: bool
    resume_over_s: Annotated[float, Field(ge=0)]
    text: MtvText

    @model_validator(mode="after")
    def _one_width(self) -> Self:
        return self._at_most_one("video_width_deg", "video_width_px")


class EyeLinkSettings(_Section):
    """An EyeLink tracker."""

    address: Address
    sample_rate_hz: Literal[250, 500, 1000, 2000]
    calibration: Literal["H3", "HV3", "HV5", "HV9", "HV13"]
    range_deg: Annotated[list[Degrees], Field(min_length=2, max_length=2)]
    calibration_area: Annotated[list[Share], Field(min_length=2, max_length=2)] | None = None
    commands: list[Annotated[str, StringConstraints(min_length=1, max_length=250)]]

    @model_validator(mode="after")
    def _plain_commands(self) -> Self:
        for command in self.commands:
            if not (command.isascii() and command.isprintable()) or "%" in command:
                raise ValueError(
                    f"has the command {command!r}, which the tracker cannot take. Write each command as one line "
                    "of plain English letters, digits and signs, without %"
                )
        return self


class TriggerSettings(_Section):
    """The port of an EEG amplifier, and the code of each event. A code of 0 is not sent."""

    serial_port: Address | None = None
    parallel_port: Address | None = None
    baud_rate: Annotated[int, Field(ge=300, le=4_000_000)]
    pulse_ms: Annotated[float, Field(ge=1, le=100)]
    stream: Code
    target: Code
    second_target: Code
    decoy: Code
    second_decoy: Code
    answer: Code
    second_answer: Code

    @property
    def port(self) -> str | None:
        """The port's name, if triggers are wanted."""
        return self.serial_port or self.parallel_port

    @property
    def codes(self) -> dict[str, int]:
        """The code of each event that has one."""
        events = ("stream", "target", "second_target", "decoy", "second_decoy", "answer", "second_answer")
        return {event: code for event in events if (code := getattr(self, event))}

    @model_validator(mode="after")
    def _one_port_and_distinct_codes(self) -> Self:
        if shared := [
            event for event, code in self.codes.items() if list(self.codes.values()).count(code) > 1
        ]:
            raise ValueError(f"gives one code to {' and '.join(shared)}. Choose different codes")
        return self._at_most_one("serial_port", "parallel_port")


class Settings(_Section):
    """All of `study.toml`."""

    format_version: int
    seed: Count
    screen: ScreenSettings
    keys: Keys
    rsvp: RsvpSettings
    mtv: MtvSettings
    eyelink: EyeLinkSettings
    triggers: TriggerSettings

    def wording(self, text: str, **values: object) -> str:
        """Fill in `{yes}` and the like. Other braces stay as the user typed them."""
        keys = {name: key.upper() for name, key in self.keys.model_dump().items()}
        for name, value in (keys | values).items():
            text = text.replace(f"{{{name}}}", str(value))
        return text


def settings_template() -> str:
    """Return the commented `study.toml` of a new study."""
    return (Path(__file__).parent / "templates" / "study.toml").read_text(encoding="utf-8")


def default_settings() -> Settings:
    """Return the settings of a new study."""
    return Settings.model_validate(tomllib.loads(settings_template()))


def read_settings(path: Path) -> Settings:
    """Read a `study.toml`, naming the first setting that is unknown or out of range."""
    return parse_settings(decode_text(existing_file(path, limit_mb=1).read_bytes(), path), path)


def parse_settings(text: str, source: Path) -> Settings:
    """Return the settings in `text`, with defaults for those that it leaves out."""
    try:
        given = tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{source}: {error}. Put text in straight quotation marks, write decimals with a point, "
            "and give each setting once."
        ) from error
    defaults = tomllib.loads(settings_template())
    version = given.get("format_version")
    if isinstance(version, int) and version > defaults["format_version"]:
        raise InputError(f"{source}: written by a later surpriselab, in a newer format. Upgrade to open it.")
    try:
        return Settings.model_validate(_merged(defaults, given))
    except ValidationError as error:
        raise InputError(f"{source}: {_explained(error.errors()[0])}") from None


def _merged(defaults: Any, given: Any) -> Any:
    if isinstance(defaults, dict) and isinstance(given, dict):
        return defaults | {name: _merged(defaults.get(name), value) for name, value in given.items()}
    return given


def _explained(problem: Any) -> str:
    place = ".".join(map(str, problem["loc"]))
    if problem["type"] == "value_error":
        return f"[{place}] {problem['ctx']['error']}."
    if problem["type"] != "extra_forbidden":
        expected = "it should be a [section]" if problem["type"] == "model_type" else problem["msg"]
        return f"{place} is {problem['input']!r:.60}, but {expected.replace('Input', 'it')}. Correct it."
    section: Any = Settings
    for name in problem["loc"][:-1]:
        section = section.model_fields[name].annotation
    valid = list(section.model_fields)
    likely = difflib.get_close_matches(problem["loc"][-1], valid, n=1)
    hint = f" Did you mean {likely[0]}?" if likely else ""
    return f"there is no setting {place}.{hint} Valid there: {', '.join(valid)}."
