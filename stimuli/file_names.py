"""Finding the file that a table names, however the name was typed."""

from collections import defaultdict
from collections.abc import Callable, Collection
from pathlib import Path, PureWindowsPath

from ..core.errors import InputError
from ..core.files import readable
from ..core.labels import label_key


def file_finder(
    folder: Path, suffixes: frozenset[str], never: Collection[Path] = ()
) -> Callable[[str], Path | None]:
    """Return a function that finds the file, in or below a folder, that a table names.

    A name may lack its suffix, differ in case, or be a path on another computer. The file whose path shares
    the longest ending with it wins, then the one nearest the top; a tie is an error. `never` holds resolved
    paths to pass over.
    """
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder. Check the path.")
    by_name = defaultdict(list)
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        if path.suffix.lower() in suffixes and not any(part.startswith(".") for part in parts):
            by_name[_folded(path.name)].append(path)
            by_name[_folded(path.stem)].append(path)

    def find(name: str) -> Path | None:
        wanted = PureWindowsPath(name)  # which splits at both kinds of slash

        def closeness(path: Path) -> tuple[int, bool, bool, int]:
            pairs = zip(reversed(path.parts[:-1]), reversed(wanted.parts[:-1]), strict=False)
            n_shared_folders = 0
            for ours, theirs in pairs:
                if _folded(ours) != _folded(theirs):
                    break
                n_shared_folders += 1
            return n_shared_folders, path.name == wanted.name, path.stem == wanted.name, -len(path.parts)

        found = [path for path in by_name.get(_folded(wanted.name), []) if path.resolve() not in never]
        found.sort(key=closeness, reverse=True)
        if len(found) > 1 and closeness(found[0]) == closeness(found[1]):
            raise InputError(f"{folder}: {name!r} could be {found[0]} or {found[1]}. Move or rename one.")
        return found[0] if found else None

    return find


def _folded(name: str) -> str:
    return label_key(readable(name))
