"""One RSVP sequence."""

from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...core.notebook import Brief
from ...core.positions import Position, as_index
from .timing import PAPER_PICTURE_MS, Timing

_POSITIONS = ("target_position", "decoy_position", "second_target_position", "second_decoy_position")


@dataclass(frozen=True, repr=False)
class RsvpSequence(Brief):
    """Pictures in the order shown.

    Attributes
    ----------
    pictures
        The pictures' files. Like any tuple, it counts from 0.
    target_position, decoy_position
        Where the target is or, in a sequence without one, the picture that stands in for it. They count from 1.
    source
        The name of the original of which this is a reordering. An original is its own source.
    picture_ms, blank_ms
        How long each picture stays, and the blank screen after each. Without `picture_ms`, the study's `rate_hz`
        decides.
    second_target_position, second_decoy_position
        In a design with two targets, where the later one is, or the picture that stands in for it.
    target_category, second_target_category
        What each target shows, if the observer may be asked which category it was.
    """

    name: str
    pictures: tuple[Path, ...]
    target_position: int | None
    decoy_position: int | None
    source: str
    condition: str = "original"
    _: KW_ONLY
    picture_ms: float | None = None
    blank_ms: float = 0.0
    second_target_position: int | None = None
    second_decoy_position: int | None = None
    target_category: str | None = None
    second_target_category: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "pictures", _Pictures(self.pictures))
        for name in _POSITIONS:
            if (position := getattr(self, name)) is not None:
                if not 1 <= position <= len(self.pictures):
                    raise InputError(
                        f"{name} counts from 1 to {len(self.pictures)}, so it cannot be {position}."
                    )
                object.__setattr__(self, name, Position(position))
        if self.second_focus_position and self.second_focus_position <= (self.focus_position or 1):
            raise InputError(f"In sequence {self.name!r}, the second target must come after the first.")

    @property
    def target(self) -> Path | None:
        """The target's picture, if there is one."""
        return self.pictures[self.target_position - 1] if self.target_position else None

    @property
    def focus_position(self) -> int | None:
        """The position, from 1, around which masking is measured: the target's, or else the decoy's."""
        return self.target_position or self.decoy_position

    @property
    def focus_index(self) -> int:
        """The same place as an index into `pictures`, from 0."""
        if self.focus_position is None:
            raise InputError(
                f"Sequence {self.name!r} has neither a target nor a decoy. Give it a decoy_position."
            )
        return self.focus_position - 1

    @property
    def second_target(self) -> Path | None:
        """The second target's picture, if there is one."""
        return self.pictures[self.second_target_position - 1] if self.second_target_position else None

    @property
    def second_focus_position(self) -> int | None:
        """The position, from 1, of the second target or else of the second decoy."""
        return self.second_target_position or self.second_decoy_position

    @property
    def focus_indices(self) -> tuple[int, ...]:
        """The indices, from 0, of the one or two targets or decoys. No reordering moves them."""
        second = self.second_focus_position
        return (self.focus_index, second - 1) if second else (self.focus_index,)

    @property
    def lag(self) -> int | None:
        """How many pictures after the first target (or decoy) the second one comes."""
        first, second = self.focus_position, self.second_focus_position
        return int(second - first) if first and second else None

    @property
    def timing(self) -> Timing:
        """Its `picture_ms` and `blank_ms`. Without a duration of its own, a picture lasts the paper's 50 ms."""
        return Timing(self.picture_ms or PAPER_PICTURE_MS, self.blank_ms)

    def timed(self, default_picture_ms: float) -> "RsvpSequence":
        """Return this sequence with a duration, if it has none of its own."""
        return self if self.picture_ms else replace(self, picture_ms=default_picture_ms)

    def _summary(self) -> str:
        target = f"target at position {self.target_position}" if self.target_position else "no target"
        if self.second_target_position:
            target += f", second target at {self.second_target_position}"
        return f"{self.name}, {self.condition}, {len(self.pictures)} pictures, {target}"


class _Pictures(tuple[Path, ...]):
    """A sequence's pictures: a tuple that cannot be indexed with a `Position`."""

    __slots__ = ()

    def __getitem__(self, index: Any) -> Any:
        return super().__getitem__(as_index(index, "An index into pictures"))
