"""What the streams of a new set are to be like, and whether they can be."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from ...core.arguments import argument
from ...core.errors import InputError
from .timing import DURATION_RANGE_MS, PAPER_PICTURE_MS, SEQUENCE_LENGTH, is_duration

LENGTH_RANGE = (3, 99)


@dataclass(frozen=True)
class StreamDesign:
    """The design of a set's streams. The defaults of `of` are the 2009 paper's.

    Attributes
    ----------
    positions
        Where the first target may be, from 1.
    present, second_present
        The share of sequences that have a first target, and the share of those that have a second one too.
    picture_ms
        The durations to mix; empty leaves it to the study.
    lags
        How many pictures after the first target the second may come; empty for one target.
    """

    length: int
    positions: tuple[int, ...]
    present: float
    picture_ms: tuple[float, ...]
    blank_ms: float
    lags: tuple[int, ...]
    second_present: float

    @classmethod
    def of(
        cls,
        *,
        length: int = SEQUENCE_LENGTH,
        positions: Iterable[int] = (),
        present: float = 0.5,
        picture_ms: Iterable[float] = (),
        blank_ms: float = 0,
        lags: Iterable[int] = (),
        second_present: float | None = None,
    ) -> Self:
        """Fill in what was not given, and refuse a design that cannot be made."""
        lags, durations = tuple(sorted(set(map(int, lags)))), tuple(sorted(set(map(float, picture_ms))))
        if second_present is not None and not lags:
            raise InputError(f"{argument('second_present')} goes with {argument('lags')}.")
        design = cls(
            int(length),
            tuple(sorted(set(map(int, positions)))) or _middle_positions(length, lags),
            float(present),
            durations or ((PAPER_PICTURE_MS,) if blank_ms else ()),
            float(blank_ms),
            lags,
            float(present if second_present is None else second_present) if lags else 0,
        )
        design._check_places()
        design._check_amounts()
        return design

    def n_targets(self, n_sequences: int) -> tuple[int, int]:
        """Return how many of some sequences get a first target, and how many of those a second."""
        n_first = _share_of(n_sequences, self.present)
        return n_first, _share_of(n_first, self.second_present)

    def _check_places(self) -> None:
        if not LENGTH_RANGE[0] <= self.length <= LENGTH_RANGE[1]:
            raise InputError(
                f"{argument('length')} must be from {LENGTH_RANGE[0]} to {LENGTH_RANGE[1]} pictures, not {self.length}."
            )
        if outside := [position for position in self.positions if not 1 <= position <= self.length]:
            raise InputError(
                f"position {outside[-1]} does not fit in {self.length} pictures. "
                f"Give {argument('positions')} from 1 to {self.length}, or a greater {argument('length')}."
            )
        if self.lags and self.lags[0] < 1:
            raise InputError(f"{argument('lags')} count from 1, the very next picture; not {self.lags[0]}.")
        if self.lags and (needed := self.positions[-1] + self.lags[-1] + 1) > self.length:
            raise InputError(
                f"lag {self.lags[-1]} does not fit in {self.length} pictures: with the first target at position "
                f"{self.positions[-1]}, and a picture to mask the second, it needs {needed}. Give a greater "
                f"{argument('length')}, shorter {argument('lags')} or earlier {argument('positions')}."
            )

    def _check_amounts(self) -> None:
        _check_share(argument("present"), self.present)
        if self.lags:
            _check_share(argument("second_present"), self.second_present)
        for picture_ms in self.picture_ms:
            _check_duration(argument("picture_ms"), picture_ms)
        if self.blank_ms:
            _check_duration(argument("blank_ms"), self.blank_ms)


def _check_share(name: str, share: float) -> None:
    if not 0 < share <= 1:
        raise InputError(f"{name} is a share above 0 and up to 1, such as 0.75; not {share:g}.")


def _check_duration(name: str, duration_ms: float) -> None:
    if not is_duration(duration_ms):
        least_ms, most_ms = DURATION_RANGE_MS
        raise InputError(f"{name} must be from {least_ms} to {most_ms:,} milliseconds, not {duration_ms:g}.")


def _middle_positions(length: int, lags: tuple[int, ...]) -> tuple[int, ...]:
    """Return the middle half of a stream, less any position that leaves no room for the longest lag and two masks."""
    margin = max(length // 4, 1)
    last = min(length - margin, length - lags[-1] - 2) if lags else length - margin
    return tuple(range(margin + 1, min(max(last, margin + 1), margin + LENGTH_RANGE[1]) + 1))


def _share_of(count: int, share: float) -> int:
    return math.floor(round(count * share, 6))
