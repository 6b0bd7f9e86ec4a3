"""Noticing when an input file changes during the work, so that no result is cached under the wrong checksum."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from .errors import InputError
from .files import PathLike, checksum

_Stamp = tuple[int, int, int, int]


def current_checksum(path: Path) -> str:
    """Return a file's checksum, reading the file again only if it has changed."""
    return _checksum(path, _stamp(path))


class Snapshot:
    """The state of some files at one moment. Take it before reading them, and call `check` afterwards.

    If the work was planned from earlier checksums, pass those as `checksums`. A file that no longer matches
    is refused.
    """

    def __init__(self, paths: Iterable[PathLike], checksums: Sequence[str] | None = None) -> None:
        self._stamps = [(Path(path), _stamp(Path(path))) for path in paths]
        self.checksums = tuple(_checksum(path, stamp) for path, stamp in self._stamps)
        for (path, _), now, earlier in zip(self._stamps, self.checksums, checksums or (), strict=False):
            if now != earlier:
                raise _changed(path)

    def check(self) -> None:
        """Refuse to go on if any of the files has been written or replaced since."""
        for path, stamp in self._stamps:
            if _stamp(path) != stamp:
                raise _changed(path)


def _changed(path: Path) -> InputError:
    return InputError(f"{path}: changed while it was in use. Give the command again.")


def _stamp(path: Path) -> _Stamp:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@lru_cache(maxsize=300_000)
def _checksum(path: Path, _: _Stamp) -> str:
    """Return a file's checksum. The stamp is only part of the cache key, so that a changed file is read again."""
    return checksum(path)
