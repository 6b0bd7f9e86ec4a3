"""How a simulated observer answers a question: from the evidence for a target to a yes, a rating or a category."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ...stimuli.rsvp.sequences import RsvpSequence
from ...study.record_formats import Entry
from ...study.rsvp.observers import ObserverModel
from .procedure import Procedure
from .questions import Question

_SCALE_WIDTH = 3.6  # the evidence, in units of d', over which the steps of a confidence scale are spread

MaskingScorer = Callable[[Sequence[RsvpSequence]], pd.DataFrame]


@dataclass(frozen=True)
class TargetTraits:
    """What makes the targets of one question hard to see, by the name of their sequence.

    The `usual_masking` and its spread are those of the original orderings or, if there are fewer than two, of all.
    """

    question: Question
    difficulty_z: dict[str, float]
    masking: dict[str, float]
    usual_masking: float
    masking_sd: float


def target_traits(procedure: Procedure, masking_of: MaskingScorer | None, seed: int) -> list[TargetTraits]:
    """Describe the first targets, and any second ones. Without `masking_of`, masking does not matter."""
    material, traits = procedure.material, []
    for question in procedure.questions:
        sequences = [one for one in material.sequences if question.has_target(vars(one))]
        names = [one.name for one in sequences]
        items = [material.checksums[getattr(one, f"{question.prefix}target")][:16] for one in sequences]
        masking = np.zeros(max(len(sequences), 1))
        if masking_of and len(sequences) > 1:
            masking = np.nan_to_num(masking_of(sequences)[f"{question.prefix}masking"].to_numpy())
        original = masking[[index for index, one in enumerate(sequences) if one.condition == "original"]]
        reference = original if len(original) > 1 else masking
        difficulty_z = dict(zip(names, _difficulty_z(items, seed), strict=True))
        by_name = dict(zip(names, masking.tolist(), strict=False))
        traits.append(
            TargetTraits(question, difficulty_z, by_name, reference.mean(), reference.std() or math.inf)
        )
    return traits


def _difficulty_z(items: Sequence[str], seed: int) -> list[float]:
    """Return the difficulty of each target, given its checksum, as a standard score.

    The targets are ranked by a hash of their picture and given evenly spaced normal quantiles. A target
    therefore has the same difficulty in every ordering.
    """
    ranked = sorted(set(items), key=lambda item: hashlib.sha256(f"{seed} {item}".encode()).digest())
    scores = dict(zip(ranked, ndtri((np.arange(len(ranked)) + 0.5) / len(ranked)), strict=True))
    return [scores[item] for item in items]


class SimulatedAnswers:
    """One observer's answers to one question, in the planned `trials` of a session."""

    def __init__(
        self,
        model: ObserverModel,
        sensitivity_z: float,
        traits: TargetTraits,
        trials: Sequence[Entry],
        soas_ms: Sequence[float],
        generator: np.random.Generator,
    ) -> None:
        self._model, self._traits, self._question, self._soas_ms = model, traits, traits.question, soas_ms
        self.prefix = traits.question.prefix
        self._names = [trial["sequence"] for trial in trials]
        present = np.array([self._question.has_target(trial) for trial in trials])
        difficulty_z = np.array([traits.difficulty_z.get(name, 0) for name in self._names])
        # Masking and the blink are left for later, since they can depend on earlier answers.
        evidence = model.evidence(
            present, np.array(sensitivity_z), difficulty_z, np.array(0), np.array(soas_ms)
        )
        self._evidence = (evidence - ndtri(generator.random(len(trials)))).tolist()
        self._guesses = generator.spawn(1)[0]

    def fields(self, index: int, trial: Entry) -> Entry:
        """Answer the trial at `index`. `trial` has the order that was chosen, and any answer that came before."""
        evidence, traits = self._evidence[index], self._traits
        if self._question.has_target(trial):
            masking = traits.masking[self._names[index]]
            if not self.prefix:
                masking = trial.get("ladder_masking", masking)
            elif trial["target_position"] and trial["response"]:
                evidence -= self._model.blink_depth(trial["lag"] * self._soas_ms[index])
            evidence -= self._model.masking_effect * (masking - traits.usual_masking) / traits.masking_sd
        return self._question.fields(self._answer(evidence, trial), trial)

    def _answer(self, evidence: float, trial: Entry) -> int:
        question = self._question
        if question.kind == "yes_no":
            return int(evidence > 0)
        if question.kind == "confidence":
            n_steps = len(question.answers)
            highest_no = (n_steps + 1) // 2
            return min(max(highest_no + math.ceil(evidence * n_steps / _SCALE_WIDTH), 1), n_steps)
        if question.has_target(trial) and evidence > 0:
            return question.category_number(trial)
        # A target that was not seen is like none: a category is guessed as often as there are false alarms.
        guesses = (
            self._guesses.random() < self._model.false_alarm_rate
            if question.has_target(trial)
            else evidence > 0
        )
        if guesses or 0 not in question.answers.values():
            return int(self._guesses.integers(len(question.categories))) + 1
        return 0
