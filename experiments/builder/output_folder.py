"""Putting an export in its place: whole or not at all, and never over somebody's data or changes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...core.errors import InputError
from ...core.files import PathLike, checksum, is_litter, patiently
from ...core.partials import staging_folder
from ...core.results import read_record
from ...core.workers import parallel_map
from ...stimuli.rsvp.builder_folder import DATA_FOLDER, EXPORT_KIND, RECORD_FILE

_MADE_BY_RUNNING = ("*.pyc", "*_lastrun.py", f"{DATA_FOLDER}/*.log")


def file_checksums(folder: Path) -> dict[str, str]:
    """Return the checksum of each file in an export, by its path within it."""
    names = _files(folder)
    return dict(zip(names, parallel_map(checksum, [folder / name for name in names]), strict=True))


@contextmanager
def new_folder(output: PathLike) -> Iterator[Path]:
    """Yield an empty folder to fill, which then becomes `output`."""
    _check_replaceable(Path(output))
    folder = Path(output).resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with staging_folder(folder.parent) as staging:
        new, old = staging / "new", staging / "old"
        new.mkdir()
        yield new
        _check_replaceable(Path(output))  # somebody may have started a run meanwhile
        try:
            if folder.exists():
                patiently(lambda: folder.rename(old))
            patiently(lambda: new.rename(folder))
        finally:
            if old.exists() and not folder.exists():
                old.rename(folder)


def _files(folder: Path) -> list[str]:
    paths = (path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir())
    # A hidden folder, such as .git, is somebody's work. A hidden file is the system's.
    kept = (path for path in paths if not is_litter(path.name) and not any(map(path.match, _MADE_BY_RUNNING)))
    return sorted(path.as_posix() for path in kept if path != Path(RECORD_FILE))


def _check_replaceable(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder}: this is a file. Give the name of a new folder.")
    if Path.cwd().is_relative_to(folder.resolve()):
        raise InputError(f"{folder}: you are working in this folder. Give the name of a new one.")
    if all(path.is_file() and is_litter(path.name) for path in folder.iterdir()):
        return
    try:
        exported = read_record(folder / RECORD_FILE, EXPORT_KIND).get("files", {})
    except InputError:
        raise InputError(f"{folder}: is not empty, and is no earlier export. Give a new folder.") from None
    names = _files(folder)
    if data := [name for name in names if name.startswith(f"{DATA_FOLDER}/")]:
        raise InputError(
            f"{folder}: holds participants' data ({data[0]}), which needs this experiment's sets. Give a new folder."
        )
    for name in names:
        if name not in exported or checksum(folder / name) != exported[name]:
            raise InputError(
                f"{folder}: {name} was added or changed after the export, and would be lost. "
                "Give a new folder, or delete this one."
            )
