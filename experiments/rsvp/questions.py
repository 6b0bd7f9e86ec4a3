"""What the participant is asked after a stream, and what each key means."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...core.errors import InputError
from ...core.labels import label_key, listed
from ...stimuli.rsvp.sequences import RsvpSequence
from ...study.folder import SETTINGS_FILE
from ...study.record_formats import Entry
from ...study.rsvp.trial_columns import NO_CATEGORY, QuestionKind
from ...study.settings import Settings
from .material import Material

DIGITS = "123456789"  # the keys of the categories, unless the study names others
_GAP = 6 * " "


class _Target(NamedTuple):
    """A sequence's first or second target, as far as a question needs it."""

    is_present: bool
    category: str | None


@dataclass(frozen=True)
class Question:
    """The question about the first target, or about the second.

    Attributes
    ----------
    prefix
        What the names of its fields and texts begin with: nothing, or `second_`.
    answers
        The number that each key stands for: 1 for yes and 0 for no; the rating; or the category, from 1, with 0 for
        none.
    text, instructions
        What the participant reads, with the keys filled in.
    """

    kind: QuestionKind
    prefix: str
    answers: dict[str, int]
    categories: tuple[str, ...]
    text: str
    instructions: str

    def record(self) -> Entry:
        """Return what a session's plan stores of it."""
        return {
            name: getattr(self, name) for name in ("kind", "answers", "categories", "text", "instructions")
        }

    def fields(self, answer: int, trial: Entry) -> Entry:
        """Return what the journal stores of an answer. Whatever the question, `response` says yes or no.

        A rating above the middle of the scale is a yes. So is the target's own category or, without a target, any.
        """
        if self.kind == "confidence":
            fields = {"response": answer > (len(self.answers) + 1) / 2, "confidence": answer}
        elif self.kind == "category":
            is_yes = answer == self.category_number(trial) if self.has_target(trial) else answer > 0
            fields = {"response": is_yes, "category_response": (NO_CATEGORY, *self.categories)[answer]}
        else:
            fields = {"response": bool(answer)}
        return {self.prefix + name: value for name, value in fields.items()}

    def has_target(self, trial: Entry) -> bool:
        """Tell whether a trial holds the target that this question is about."""
        return bool(trial.get(f"{self.prefix}target_position"))

    def category_number(self, trial: Entry) -> int:
        """Return the answer that names a trial's target."""
        return 1 + list(map(label_key, self.categories)).index(
            label_key(trial[f"{self.prefix}target_category"])
        )

    def feedback(self, settings: Settings, trial: Entry) -> str:
        """Return what to tell the participant after a practice trial that has been answered."""
        text, has_target = settings.rsvp.text, self.has_target(trial)
        if trial[f"{self.prefix}response"] == has_target:
            return text.correct
        if has_target and self.kind == "category":
            return settings.wording(text.wrong_category, category=trial[f"{self.prefix}target_category"])
        return getattr(text, self.prefix + ("missed" if has_target else "false_alarm"))


def questions_for(material: Material, settings: Settings) -> list[Question]:
    """Return the question about the first target and, if the sets have second targets, the one about those."""
    prefixes = ("", "second_") if any(one.second_target for one in material.sequences) else ("",)
    kinds = settings.rsvp.question_kinds
    return [
        _question(kind, prefix, material, settings) for kind, prefix in zip(kinds, prefixes, strict=False)
    ]


def _question(kind: QuestionKind, prefix: str, material: Material, settings: Settings) -> Question:
    text, categories = settings.rsvp.text, ()
    if kind == "confidence":
        answers = {key: rating for rating, key in enumerate(settings.rsvp.confidence_keys, start=1)}
        first, *middle, last = map(str.upper, answers)
        legend = settings.wording(text.confidence_answers, first=first, middle=_GAP.join(middle), last=last)
    elif kind == "category":
        targets = _targets([*material.sequences, *material.practice], prefix)
        categories = _categories(targets, prefix, material.sets[0].label)
        answers = _category_answers(
            categories, settings, can_be_none=not all(one.is_present for one in targets)
        )
        names = (text.no_category, *categories)
        legend = _GAP.join(f"{key.upper()} = {names[answer]}" for key, answer in answers.items())
    else:
        answers, legend = {settings.keys.yes: 1, settings.keys.no: 0}, settings.wording(text.yes_no_answers)
    present = [target.is_present for target in _targets(material.sequences, prefix)]
    asked, instructions = (
        settings.wording(
            getattr(text, prefix + name), present=round(100 * sum(present) / len(present)), answers=legend
        )
        for name in ("question", "instructions")
    )
    return Question(kind, prefix, answers, categories, asked, instructions)


def _targets(sequences: Sequence[RsvpSequence], prefix: str) -> list[_Target]:
    return [
        _Target(bool(getattr(one, f"{prefix}target_position")), getattr(one, f"{prefix}target_category"))
        for one in sequences
    ]


def _categories(targets: Sequence[_Target], prefix: str, set_label: str) -> tuple[str, ...]:
    """Return the categories in alphabetical order, refusing a set that lacks them."""
    named = {label_key(target.category): target.category for target in targets if target.category}
    if len(named) < 2 or any(target.is_present and not target.category for target in targets):
        which = f"{prefix.replace('_', ' ')}target"
        raise InputError(
            f"{set_label}: {SETTINGS_FILE} asks for the {which}'s category, so every {which} needs one, of two or "
            f"more. Put each photo in a subfolder and make the set again, or fill a column {prefix}target_category."
        )
    return tuple(named[key] for key in sorted(named))


def _category_answers(categories: Sequence[str], settings: Settings, *, can_be_none: bool) -> dict[str, int]:
    names = list(map(label_key, categories))
    keys = {label_key(name): key for name, key in settings.rsvp.category_keys.items()}
    keys = keys or dict(zip(names, DIGITS, strict=False))
    if missing := [category for category in categories if label_key(category) not in keys]:
        raise InputError(
            f"{SETTINGS_FILE}: there is no key for the category {listed(missing)}. Give each category one in "
            "rsvp.category_keys."
        )
    answers = {keys[name]: number for number, name in enumerate(names, start=1)}
    if can_be_none and settings.keys.no in answers:
        raise InputError(
            f"{SETTINGS_FILE}: {settings.keys.no!r} is the key of a category, and also keys.no, which says that "
            "there was no target. Choose another."
        )
    return answers | ({settings.keys.no: 0} if can_be_none else {})
