"""Writing a folder of clips whole or not at all, and never over clips that people may have watched."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...core.files import exclusive, patiently, write_json
from ...core.partials import staging_folder
from ...core.results import read_record, sidecar
from .clips import KIND, TABLE_NAME, is_clip_folder, read_clips


def check_clip_folder(folder: Path, names: list[str], settings: dict[str, Any], sources: list[Any]) -> None:
    """Allow only the same clips to be made again: recordings refer to clips by name."""
    if folder.is_file():
        raise InputError(f"{folder}: this is a file. Give the name of a folder to write the clips into.")
    if is_clip_folder(folder):
        record = read_record(sidecar(folder / TABLE_NAME), KIND)
        if (record.get("settings"), record.get("sources")) != (settings, sources):
            raise InputError(
                f"{folder}: holds clips from other videos or settings, which people may have watched. "
                "Choose another folder, or delete this one."
            )
    elif taken := [name for name in (*names, TABLE_NAME) if (folder / name).exists()]:
        raise InputError(f"{folder / taken[0]}: exists, and would be overwritten. Choose another folder.")


def is_intact(folder: Path) -> bool:
    """Tell whether a folder holds all the clips that its table describes, unchanged."""
    try:
        for clip in read_clips(folder).values():
            clip.verify()
    except InputError:
        return False
    return True


def update_record(folder: Path, remarks: dict[str, Any]) -> None:
    """Update the record's notes. The clips are the same, but the folder of videos may now hold other files."""
    path = sidecar(folder / TABLE_NAME)
    record = read_record(path, KIND)
    if any(record.get(name, []) != value for name, value in remarks.items()):
        write_json(path, record | remarks)


@contextmanager
def staged_clips(folder: Path, check_folder: Callable[[], None]) -> Iterator[Path]:
    """Yield a hidden folder whose files move into `folder` if the block succeeds, the record last."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with staging_folder(folder) as staging:
            yield staging
            with exclusive(folder / ".lock", str(folder), wait_s=10):
                check_folder()  # another command may have finished first
                for path in sorted(staging.iterdir(), key=lambda path: path.suffix == ".json"):
                    patiently(partial(path.replace, folder / path.name))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder)) from error  # a name that the user knows
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()  # succeeds only if nothing was made
