"""What a new set is to be made from, and how large it is to be."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from ...core.arguments import argument
from ...core.errors import InputError
from ...core.files import PathLike, name_of
from ..pictures.reading import Size
from ..rsvp_sets import LIMIT_SEQUENCES
from .design import Difficulty
from .stream_design import StreamDesign

SECOND_TARGETS = "second targets"
SIDE_RANGE_PX = (32, 4096)


@dataclass(frozen=True)
class SetRequest:
    """What `make_rsvp_set` was asked for. `name` starts the name of each sequence."""

    targets: PathLike
    distractors: PathLike
    n_sequences: int
    name: str
    size_px: Size | None
    seed: int
    difficulty: Difficulty | None
    check_distractors: bool
    design: StreamDesign
    second_targets: PathLike | None

    def __post_init__(self) -> None:
        _check_request(self.n_sequences, self.size_px, self.difficulty)
        _check_counts(self.n_sequences, self.design)
        if self.second_targets is not None and not self.design.lags:
            raise InputError(f"{argument('second_targets')} goes with {argument('lags')}.")
        for name, folder in (
            (argument("targets"), self.targets),
            (argument("second_targets"), self.second_targets),
        ):
            if folder and Path(folder).resolve() == Path(self.distractors).resolve():
                raise InputError(
                    f"{folder}: given as both {name} and {argument('distractors')}. Give two folders."
                )

    @property
    def folders(self) -> dict[str, PathLike]:
        """The folders of photos, by their role. Second targets have one only if it is not that of the first."""
        seconds = self.second_targets
        is_own = seconds is not None and Path(seconds).resolve() != Path(self.targets).resolve()
        own = {SECOND_TARGETS: seconds} if seconds and is_own else {}
        return {"targets": self.targets, **own, "distractors": self.distractors}

    def n_needed(self, n_sequences: int) -> dict[str, int]:
        """Return how many targets some sequences take from each folder."""
        n_first, n_second = self.design.n_targets(n_sequences)
        if SECOND_TARGETS in self.folders:
            return {"targets": n_first, SECOND_TARGETS: n_second}
        return {"targets": n_first + n_second}

    def settings(self, size_px: Size) -> dict[str, Any]:
        """Return what the set's record says of the request."""
        folders = {role.replace(" ", "_"): name_of(folder) for role, folder in self.folders.items()}
        return folders | {
            "n": self.n_sequences,
            "size_px": size_px,
            "seed": self.seed,
            "difficulty": self.difficulty,
            **vars(self.design),
        }


def _check_request(n_sequences: int, size_px: Size | None, difficulty: Difficulty | None) -> None:
    if difficulty not in (None, *get_args(Difficulty)):
        raise InputError(f"difficulty must be one of {', '.join(get_args(Difficulty))}; not {difficulty!r}.")
    if not 2 <= n_sequences <= LIMIT_SEQUENCES:
        raise InputError(f"the number of sequences must be from 2 to {LIMIT_SEQUENCES:,}, not {n_sequences}.")
    least, greatest = SIDE_RANGE_PX
    if size_px and not least <= min(size_px) <= max(size_px) <= greatest:
        raise InputError(
            f"each side must be {least} to {greatest} px; the size is {size_px[0]}x{size_px[1]}."
        )


def _check_counts(n_sequences: int, design: StreamDesign) -> None:
    """Refuse a set so small that some lag or duration would never have a target."""
    n_first, n_second = design.n_targets(n_sequences)
    if n_first < max(len(design.picture_ms), 1):
        raise InputError(
            f"only {n_first} of the {n_sequences} sequences would have a target, and each duration needs one. "
            f"Ask for more sequences, or a greater {argument('present')}."
        )
    if n_second < len(design.lags):
        raise InputError(
            f"only {n_second} of the {n_sequences} sequences would have a second target, and each of the "
            f"{len(design.lags)} lags needs one. Ask for more sequences, or a greater {argument('present')}."
        )
