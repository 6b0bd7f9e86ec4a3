"""The design of an RSVP set: which picture goes where."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from .sequences import RsvpSequence
from .timing import SEQUENCE_LENGTH

TARGET_POSITIONS = range(6, 16)

Difficulty = Literal["balanced", "easy", "medium", "hard"]


def balanced_positions(count: int, rng: np.random.Generator) -> list[int]:
    """Return target positions in rounds of ten, each round holding every position once."""
    rounds = math.ceil(count / len(TARGET_POSITIONS))
    return rng.permuted(np.tile(TARGET_POSITIONS, (rounds, 1)), axis=1).ravel()[:count].tolist()


def targets_by_difficulty(recognisability: np.ndarray, count: int, difficulty: Difficulty) -> np.ndarray:
    """Return the indices of `count` targets, from hard to easy; `balanced` takes the first `count`.

    In this order each round of ten positions gets targets that are alike, so no position gets harder ones.
    """
    spare = len(recognisability) - count
    skipped = {"balanced": 0, "hard": 0, "medium": spare // 2, "easy": spare}[difficulty]
    candidates = recognisability[:count] if difficulty == "balanced" else recognisability
    return np.argsort(candidates, kind="stable")[skipped : skipped + count]


def split_decoys(distractors: Sequence[Path], n_absent: int) -> tuple[list[Path], list[Path]]:
    """Set aside pictures to be shown only once, as a target is; return them and the rest.

    If the pool cannot give each of the `n_absent` sequences its own decoy, half of it is set aside.
    """
    spare = len(distractors) - SEQUENCE_LENGTH
    count = n_absent if n_absent <= spare else min(spare, len(distractors) // 2)
    return list(distractors[:count]), list(distractors[count:])


class Deck:
    """Pictures dealt like cards: none comes again until all have come, so reuse is as even as can be."""

    def __init__(self, pictures: Sequence[Path], rng: np.random.Generator) -> None:
        self._pictures, self._rng = pictures, rng
        self._left: list[int] = []

    def deal(self, count: int) -> list[Path]:
        """Return `count` different pictures, in random order."""
        hand = [self._left.pop() for _ in range(min(count, len(self._left)))]
        if len(hand) < count:
            fresh = self._rng.permutation(len(self._pictures))
            drawn = fresh[~np.isin(fresh, hand)][: count - len(hand)]
            self._left = self._rng.permutation(np.setdiff1d(fresh, drawn)).tolist()
            hand += drawn.tolist()
        return [self._pictures[index] for index in self._rng.permutation(hand)]


def design_sequences(
    prefix: str,
    targets: Sequence[Path],
    decoys: Sequence[Path],
    n_absent: int,
    deck: Deck,
    rng: np.random.Generator,
) -> list[RsvpSequence]:
    """Return, in random order, a sequence for each target and `n_absent` without one.

    Each run of ten `targets` covers all ten positions. When `decoys` run out, the deck supplies them.
    """
    slots: list[tuple[Path | None, int, bool]] = []
    for pictures, count, present in ((targets, len(targets), True), (decoys, n_absent, False)):
        padded = [*pictures, *[None] * (count - len(pictures))]
        slots += [
            (picture, position, present)
            for picture, position in zip(padded, balanced_positions(count, rng), strict=True)
        ]

    digits = max(4, len(str(len(slots))))
    sequences = []
    for number, slot in enumerate(rng.permutation(len(slots)), start=1):
        picture, position, present = slots[slot]
        if picture is None:
            shown = deck.deal(SEQUENCE_LENGTH)
        else:
            shown = deck.deal(SEQUENCE_LENGTH - 1)
            shown.insert(position - 1, picture)
        name = f"{prefix}_{number:0{digits}}"
        target_position = position if present else None
        decoy_position = None if present else position
        sequences.append(RsvpSequence(name, tuple(shown), target_position, decoy_position, source=name))
    return sequences


def with_decoys(sequences: Sequence[RsvpSequence]) -> list[RsvpSequence]:
    """Give a decoy to each sequence that has neither target nor decoy, cycling through the targets' positions."""
    positions = [sequence.target_position for sequence in sequences if sequence.target_position]
    drawn = itertools.cycle(positions or [len(sequences[0].pictures) // 2 + 1])
    return [one if one.focus_position else replace(one, decoy_position=next(drawn)) for one in sequences]
