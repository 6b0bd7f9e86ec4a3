"""What recognisability adds to `rsvp make`: targets chosen by difficulty, and a check on the distractors."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...core.arguments import argument
from ...core.errors import InputError
from .design import Difficulty, targets_by_difficulty
from .picture_pool import PicturePool

LIKELY_ANIMAL = 0.5  # the `animal_probability` from which a picture seems to hold an animal

_NAMED_IN_A_NOTE = 10

PictureScorer = Callable[[Sequence[Path]], pd.DataFrame]  # such as `score_pictures`


@dataclass
class TargetChoice:
    """Scores prepared pictures, and keeps what to tell the user (`notes`) and what to record (`facts`)."""

    pool: PicturePool
    score: PictureScorer
    notes: list[str] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)

    def choose(self, animals: Sequence[Path], count: int, difficulty: Difficulty) -> list[Path]:
        """Return `animals` with the `count` chosen ones first, in the order that balances positions."""
        if difficulty != "balanced" and len(animals) <= count:
            raise InputError(
                f"{argument('difficulty', difficulty)}: the set uses all {count} targets, so there are none "
                "to choose from. Add photos, or ask for fewer sequences."
            )
        scores = self._scores(animals, "recognisability")
        chosen = targets_by_difficulty(scores, count, difficulty)
        self.facts["recognisability"] = {animals[index].name: scores[index] for index in chosen}
        self.notes.append(
            f"Targets ({difficulty}): recognisability {scores[chosen].min():+.2f} to {scores[chosen].max():+.2f}, "
            f"mean {scores[chosen].mean():+.2f}, balanced over positions."
        )
        if difficulty != "balanced":
            self.notes.append(
                f"They are {count} of {len(animals)} photos, whose mean is {scores.mean():+.2f}."
            )
        return [animals[index] for index in (*chosen, *np.setdiff1d(range(len(animals)), chosen))]

    def check_distractors(self, distractors: Collection[Path]) -> None:
        """Name the photos that seem to hold an animal, the likeliest first."""
        pictures = sorted(distractors)
        chances = self._scores(pictures, "animal_probability")
        likeliest = np.argsort(-chances, kind="stable")[: (chances >= LIKELY_ANIMAL).sum()]
        doubtful = {self.pool.sources[pictures[index]]: chances[index] for index in likeliest}
        self.facts["doubtful_distractors"] = doubtful
        advice = " Look at them, take out any that do, and make the set again:" if doubtful else ""
        self.notes.append(f"{len(doubtful)} of {len(pictures)} distractors seem to hold an animal.{advice}")
        self.notes += [f"  {photo} ({chance:.0%})" for photo, chance in doubtful.items()][:_NAMED_IN_A_NOTE]
        if len(doubtful) > _NAMED_IN_A_NOTE:
            self.notes.append("  ... the JSON file beside the set lists them all.")

    def _scores(self, pictures: Sequence[Path], column: str) -> np.ndarray:
        staged = [self.pool.staged(picture) for picture in pictures]
        return self.score(staged)[column].to_numpy()
