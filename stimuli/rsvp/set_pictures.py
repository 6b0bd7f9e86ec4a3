"""Where a set's pictures lie: beside its file or, until it is written, in the cache."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ...core.files import PathLike, atomic_path, cache_root
from ...core.snapshot import current_checksum
from .sequences import RsvpSequence


def picture_folder_of(set_path: PathLike | None) -> Path:
    """Return the folder for a set's pictures: beside its file, or in the cache if `set_path` is None."""
    if set_path is None:
        return cache_root().resolve() / "pictures"
    return Path(set_path).resolve().with_name(f"{Path(set_path).stem}_pictures")


def is_in_cache(folder: Path) -> bool:
    """Tell whether a folder of pictures is the cache's, which anyone may delete."""
    return folder == picture_folder_of(None)


def planned_copies(
    sequences: Sequence[RsvpSequence], copies_from: Callable[[Path], bool], destination: Path
) -> dict[Path, Path]:
    """Return the path in `destination` of each picture to copy: those for which `copies_from(folder)` is true."""
    pictures = {path for sequence in sequences for path in sequence.pictures}
    folders = set(filter(copies_from, {path.parent for path in pictures}))
    return {path: destination / _name_by_content(path) for path in pictures if path.parent in folders}


def copy_pictures(copies: Mapping[Path, Path]) -> None:
    """Make the `planned_copies`."""
    for path, copy in copies.items():
        if copy.exists():  # its name stands for its content
            continue
        with atomic_path(copy, sync=False) as partial:
            shutil.copyfile(path, partial)


def with_copies(sequences: tuple[RsvpSequence, ...], copies: Mapping[Path, Path]) -> tuple[RsvpSequence, ...]:
    """Return sequences that show the copies in place of the pictures."""
    if not copies:
        return sequences
    return tuple(
        replace(one, pictures=tuple(copies.get(path, path) for path in one.pictures)) for one in sequences
    )


def _name_by_content(path: Path) -> str:
    """Return a name that no other picture has. Pictures in the cache are already named after their pixels."""
    return (
        path.name if is_in_cache(path.parent) else f"{path.stem}_{current_checksum(path)[:10]}{path.suffix}"
    )
