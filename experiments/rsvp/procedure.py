"""What a session does with its sets: the questions that it asks, and any hit rate that it holds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from ...core.arguments import argument
from ...core.errors import InputError
from ...stimuli.rsvp.sequences import RsvpSequence
from ...study.folder import SETTINGS_FILE
from ...study.record_formats import Entry
from ...study.rsvp.staircase import Ladder, check_hold
from ...study.rsvp.trial_columns import question_kinds
from ...study.sessions import Session
from ...study.settings import Settings
from .material import Material
from .questions import Question, questions_for

LadderBuilder = Callable[[Sequence[RsvpSequence]], Ladder]


@dataclass(frozen=True)
class Procedure:
    """The material of a session, and how it is run. `hold` is the hit rate to hold, if any."""

    material: Material
    questions: list[Question]
    hold: float | None
    build_ladder: LadderBuilder

    @classmethod
    def of(
        cls, material: Material, settings: Settings, hold: float | None, build_ladder: LadderBuilder
    ) -> "Procedure":
        """Work out the questions, and refuse what these sets do not allow."""
        check_hold(hold)
        if hold and not any(sequence.target for sequence in material.sequences):
            raise InputError(f"{material.sets[0].label}: has no target, so there is no hit rate to hold.")
        return cls(material, questions_for(material, settings), hold, build_ladder)

    @cached_property
    def ladder(self) -> Ladder | None:
        """The orders to choose from, if a hit rate is held."""
        return self.build_ladder(self.material.sequences) if self.hold else None

    def prepare(self) -> None:
        """Build any ladder now, so that nobody has to wait for it later."""
        _ = self.ladder

    def record(self) -> Entry:
        """Return what a session's plan stores of it."""
        record: Entry = {"questions": [question.record() for question in self.questions]}
        if self.ladder:
            record["hold"] = {"hit_rate": self.hold, "start": self.ladder.start, "levels": self.ladder.levels}
        return record

    def check_same_as(self, session: Session) -> None:
        """Refuse to resume a session with other questions, or another hit rate to hold."""
        cure = f"or start another {argument('session')}"
        if (held := session.plan.get("hold", {}).get("hit_rate")) != self.hold:
            began = f"with {argument('hold', held)}" if held else f"without {argument('hold')}"
            raise InputError(f"{session.name} began {began}. Resume it that way, {cure}.")
        asked = question_kinds(session.plan)
        if asked[0] != self.questions[0].kind:
            raise InputError(
                f"{session.root / SETTINGS_FILE}: question is {self.questions[0].kind}, but was {asked[0]} when "
                f"{session.name} began. Set it back, {cure}."
            )
