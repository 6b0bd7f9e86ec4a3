"""The design of an RSVP set: which picture goes where."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from .sequences import RsvpSequence
from .stream_design import StreamDesign

Difficulty = Literal["balanced", "easy", "medium", "hard"]


class Targets(NamedTuple):
    """The `first` targets of a set, the `second` ones, and the category of each picture that has one."""

    first: Sequence[Path]
    second: Sequence[Path]
    categories: Mapping[Path, str]


def crossed_levels(
    factors: Sequence[Sequence[Any]], count: int, rng: np.random.Generator
) -> list[tuple[Any, ...]]:
    """Return `count` combinations of the factors' levels, in rounds that each hold every combination once.

    The levels take turns within a round, so each factor is balanced even if the last round is cut short.
    """
    per_round = math.prod(map(len, factors))
    rounds, places = np.divmod(np.arange(count), per_round)
    columns, n_crossed = [], 1
    for levels in factors:
        # Shifting by one whenever the combinations would repeat brings each level together with all the others.
        shifts = places % (n_crossed * len(levels)) // math.lcm(n_crossed, len(levels))
        turns = (places + shifts) % len(levels)
        shuffled = rng.permuted(np.tile(range(len(levels)), (math.ceil(count / per_round), 1)), axis=1)
        columns.append([levels[index] for index in shuffled[rounds, turns]])
        n_crossed *= len(levels)
    return list(zip(*columns, strict=True))


def targets_by_difficulty(recognisability: np.ndarray, count: int, difficulty: Difficulty) -> np.ndarray:
    """Return the indices of `count` targets, from hard to easy; `balanced` takes the first `count`.

    In this order each round of positions gets targets that are alike, so no position gets harder ones.
    """
    spare = len(recognisability) - count
    skipped = {"balanced": 0, "hard": 0, "medium": spare // 2, "easy": spare}[difficulty]
    candidates = recognisability[:count] if difficulty == "balanced" else recognisability
    return np.argsort(candidates, kind="stable")[skipped : skipped + count]


def split_decoys(distractors: Sequence[Path], n_decoys: int, length: int) -> tuple[list[Path], list[Path]]:
    """Set aside pictures to be shown only once, as a target is; return them and the rest.

    If the pool cannot give each of the `n_decoys` a picture of its own, half of it is set aside.
    """
    spare = len(distractors) - length
    count = n_decoys if n_decoys <= spare else min(spare, len(distractors) // 2)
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


@dataclass(frozen=True)
class _Slot:
    """A sequence before its distractors are dealt. None stands for a decoy."""

    first: Path | None
    second: Path | None
    lag: int | None
    picture_ms: float | None
    position: int


def design_sequences(
    prefix: str,
    design: StreamDesign,
    targets: Targets,
    decoys: Sequence[Path],
    n_absent: int,
    deck: Deck,
    rng: np.random.Generator,
) -> list[RsvpSequence]:
    """Return, in random order, a sequence for each first target and `n_absent` without any.

    Lags, durations and positions are crossed among the sequences with two targets, with one, and with none. When
    `decoys` run out, the deck supplies them.
    """
    slots, unused_decoys = _slots(design, targets, n_absent, rng), iter(decoys)
    placed = [_placed(slot, unused_decoys) for slot in slots]
    digits = max(4, len(str(len(slots))))
    sequences = []
    for number, index in enumerate(rng.permutation(len(slots)), start=1):
        shown = deck.deal(design.length - len(placed[index]))
        for position, picture in placed[index].items():
            shown.insert(position - 1, picture)
        sequences.append(
            _sequence(f"{prefix}_{number:0{digits}}", shown, slots[index], design, targets.categories)
        )
    return sequences


def _slots(design: StreamDesign, targets: Targets, n_absent: int, rng: np.random.Generator) -> list[_Slot]:
    factors = [design.lags or [None], design.picture_ms or [None], design.positions]
    n_first, n_second = len(targets.first), len(targets.second)
    # First targets may be ranked by difficulty, so those that get a second one are taken from all along the list.
    paired = [index * n_first // n_second for index in range(n_second)]
    firsts = [targets.first[index] for index in (*paired, *np.setdiff1d(range(n_first), paired))]
    pairs = [*itertools.zip_longest(firsts, targets.second), *[(None, None)] * n_absent]
    levels = [*crossed_levels(factors, n_first, rng), *crossed_levels(factors, n_absent, rng)]
    return [_Slot(*pair, *its_levels) for pair, its_levels in zip(pairs, levels, strict=True)]


def _placed(slot: _Slot, decoys: Iterator[Path]) -> dict[int, Path]:
    """Return the pictures that do not come from the deck, by position."""
    wanted = {slot.position: slot.first} | ({slot.position + slot.lag: slot.second} if slot.lag else {})
    chosen = {position: target or next(decoys, None) for position, target in wanted.items()}
    return {position: picture for position, picture in chosen.items() if picture}


def _sequence(
    name: str, shown: Sequence[Path], slot: _Slot, design: StreamDesign, categories: Mapping[Path, str]
) -> RsvpSequence:
    second_position = slot.lag and slot.position + slot.lag
    return RsvpSequence(
        name,
        tuple(shown),
        target_position=slot.position if slot.first else None,
        decoy_position=None if slot.first else slot.position,
        source=name,
        picture_ms=slot.picture_ms,
        blank_ms=design.blank_ms,
        second_target_position=second_position if slot.second else None,
        second_decoy_position=None if slot.second else second_position,
        target_category=slot.first and categories.get(slot.first),
        second_target_category=slot.second and categories.get(slot.second),
    )


def with_decoys(sequences: Sequence[RsvpSequence]) -> list[RsvpSequence]:
    """Give a decoy to each sequence that lacks a target and its decoy, at the positions and lags of the others."""
    positions = [sequence.target_position for sequence in sequences if sequence.target_position]
    drawn_positions = itertools.cycle(positions or [len(sequences[0].pictures) // 2 + 1])
    drawn_lags = itertools.cycle(
        [one.lag for one in sequences if one.second_target_position and one.lag] or [0]
    )
    completed = []
    for one in sequences:
        first, second = one.focus_position, one.second_focus_position
        if not first:
            first = max(second - (next(drawn_lags) or 1), 1) if second else next(drawn_positions)
        if not second and (lag := min(next(drawn_lags), len(one.pictures) - first)):
            second = first + lag
        decoys = {
            "decoy_position": None if one.target_position else first,
            "second_decoy_position": None if one.second_target_position else second,
        }
        is_complete = (first, second) == (one.focus_position, one.second_focus_position)
        completed.append(one if is_complete else replace(one, **decoys))
    return completed
