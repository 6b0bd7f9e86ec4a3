"""Recording where a study's stimuli are, without revealing user names when the study is shared."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ..core.files import cache_root

_USERS_FOLDERS = {"home", "users"}


def shareable_path(path: Path, root: Path) -> str:
    """Return a resolved path relative to the study, or only its name if that path could reveal a user's name."""
    return Path(_safe_relative_path(path.parent, root), path.name).as_posix() if path != root else "."


def is_shareable(folder: Path, root: Path) -> bool:
    """Tell whether a folder's path relative to the study can be stored without revealing a user's name."""
    return bool(_safe_relative_path(folder, root))


@lru_cache(maxsize=64)  # a set's pictures share a few folders
def _safe_relative_path(path: Path, root: Path) -> str:
    """Return `path` relative to `root`, or "" if that leads into a home folder or through the disk's root."""
    if path.is_relative_to(root):
        return str(path.relative_to(root))
    common = next((folder for folder in root.parents if path.is_relative_to(folder)), None)
    if common is None or common == common.parent:
        return ""
    way_down = (common.name, *path.relative_to(common).parts)
    enters_home = path.is_relative_to(Path.home()) and not common.is_relative_to(Path.home())
    if enters_home or _USERS_FOLDERS & {name.lower() for name in way_down}:
        return ""
    return os.path.relpath(path, root)


def recorded_location(path: Path, root: Path) -> str:
    """Return the `shareable_path` to store in a plan.

    The full path of a file outside the study is remembered on this computer only, to find it again if the
    study moves.
    """
    path = path.resolve()
    if not path.is_relative_to(root):
        remember(path)
    return shareable_path(path, root)


def remember(path: Path) -> None:
    """Add a path to this user's private list."""
    if path not in remembered(path.name):
        with suppress(OSError):
            cache_root().mkdir(parents=True, exist_ok=True)
            with _private_list().open("ab") as file:
                file.write(os.fsencode(path) + b"\n")


def remembered(name: str) -> list[Path]:
    """Return the paths of this name in the private list, the latest first."""
    try:
        lines = _private_list().read_bytes().splitlines()
    except OSError:
        return []
    return [path for path in map(Path, map(os.fsdecode, reversed(lines))) if path.name == name]


def _private_list() -> Path:
    return cache_root() / "locations.txt"


def possible_places(root: Path, locations: Sequence[str]) -> Iterator[Path]:
    """Yield candidates for the file or folder that was recorded at `locations`. The caller checks their content."""
    name = Path(locations[0]).name
    for path in (*(root / location for location in locations), *remembered(name)):
        if os.path.exists(path):  # noqa: PTH110 (Path.exists raises on odd names)
            yield path.resolve()
    yield from (path for path in root.rglob("*") if path.name == name)
