"""One RSVP sequence."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...core.notebook import Brief
from ...core.positions import Position, as_index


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
    """

    name: str
    pictures: tuple[Path, ...]
    target_position: int | None
    decoy_position: int | None
    source: str
    condition: str = "original"

    def __post_init__(self) -> None:
        object.__setattr__(self, "pictures", _Pictures(self.pictures))
        for name in ("target_position", "decoy_position"):
            if (position := getattr(self, name)) is not None:
                if not 1 <= position <= len(self.pictures):
                    raise InputError(
                        f"{name} counts from 1 to {len(self.pictures)}, so it cannot be {position}."
                    )
                object.__setattr__(self, name, Position(position))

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

    def _summary(self) -> str:
        target = f"target at position {self.target_position}" if self.target_position else "no target"
        return f"{self.name}, {self.condition}, {len(self.pictures)} pictures, {target}"


class _Pictures(tuple[Path, ...]):
    """A sequence's pictures: a tuple that cannot be indexed with a `Position`."""

    __slots__ = ()

    def __getitem__(self, index: Any) -> Any:
        return super().__getitem__(as_index(index, "An index into pictures"))
