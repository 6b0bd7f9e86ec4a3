"""A set that was just made, with its practice set."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from ...core.files import PathLike
from ...core.notebook import with_notes
from ...core.results import sidecar
from ..pictures.reading import Size
from .set_files import practice_path
from .sets import RsvpSet


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MadeSet(RsvpSet):
    """The set that `make_rsvp_set` returns.

    Attributes
    ----------
    practice
        A few sequences with other targets, if there were photos to spare.
    size_px
        The pictures' width and height.
    notes
        How often distractors are reused, and which photos were left out.
    """

    practice: RsvpSet | None
    size_px: Size
    notes: list[str]

    @property
    def practice_path(self) -> Path | None:
        """The practice set's file, once it is written."""
        return self.practice.path if self.practice else None

    @property
    def picture_folder(self) -> Path:
        """The folder of the prepared pictures."""
        return self[0].pictures[0].parent

    def check_output(self, path: PathLike, *, overwrite: bool) -> None:
        """Refuse a path at which this set, or its practice set, would replace a different one."""
        for one, its_path in ((self, path), (self.practice, practice_path(path))):
            if one is not None:
                one.file_table(its_path, overwrite=overwrite)

    def write(self, path: PathLike, *, overwrite: bool = False) -> Self:
        """Write the set as `RsvpSet.write` does, and its practice set beside it."""
        self.check_output(path, overwrite=overwrite)
        if self.practice is None:
            _remove_stale_practice(practice_path(path))
            return super().write(path, overwrite=overwrite)
        practice = self.practice.write(practice_path(path), overwrite=overwrite)
        return replace(super().write(path, overwrite=overwrite), practice=practice)

    def _summary(self) -> str:
        return with_notes(super()._summary(), len(self.notes))


def _remove_stale_practice(path: Path) -> None:
    """Delete the practice set of a set that was replaced: it could show targets of the new one."""
    if sidecar(path).exists():
        path.unlink(missing_ok=True)
        sidecar(path).unlink()
