"""Where a study's stimuli are, recorded so that nothing that a lab shares gives away its folders or users."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ..core.files import cache_root

_USERS_FOLDERS = {"home", "users"}


def shareable_path(path: Path, root: Path) -> str:
    """Return a resolved path as seen from the study, or only its name if the way there leads through a home folder."""
    return Path(_way_to(path.parent, root), path.name).as_posix() if path != root else "."


def is_shareable(folder: Path, root: Path) -> bool:
    """Tell whether the way from the study to a folder can be written down without giving away a user's name."""
    return bool(_way_to(folder, root))


@lru_cache(maxsize=64)  # a set's pictures share a few folders
def _way_to(path: Path, root: Path) -> str:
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
    """Return `shareable_path`. This computer remembers the whole path, to find it again if the study moves."""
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
    """Yield what may be the file or folder that was recorded at `locations`. Only its content can tell."""
    name = Path(locations[0]).name
    for path in (*(root / location for location in locations), *remembered(name)):
        if os.path.exists(path):  # noqa: PTH110 (Path's raises on odd names)
            yield path.resolve()
    yield from (path for path in root.rglob("*") if path.name == name)
