"""Results on disk: each has a JSON record of its kind, format version, settings and software."""

import importlib.metadata
import platform
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from .errors import InputError
from .files import PathLike, atomic_path, read_json, write_json
from .partials import remove_abandoned

FORMAT_VERSION = 1


@cache
def software_versions() -> dict[str, str]:
    """Return the versions of the software that decides our numbers."""
    packages = ("surpriselab", "numpy", "scipy", "numba", "pandas", "pillow", "av")
    return {"python": platform.python_version()} | {
        name: importlib.metadata.version(name) for name in packages
    }


def provenance(kind: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields that open every JSON record. `settings` includes the seed, where there is one."""
    return {
        "kind": kind,
        "format_version": FORMAT_VERSION,
        "settings": dict(settings),
        "versions": software_versions(),
    }


def read_record(path: PathLike, kind: str) -> dict[str, Any]:
    """Read a JSON record, refusing another kind or a format from a later release."""
    record = read_json(path)
    if record.get("kind") != kind or not isinstance(record.get("format_version"), int):
        raise InputError(f"{path}: this is not a surpriselab {kind} file. Check the path.")
    if record["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path}: written by a later surpriselab, in a newer format. Upgrade to open it.")
    return record


def sidecar(path: PathLike) -> Path:
    """Return the path of a result's JSON record: `scores.csv.json` for `scores.csv`."""
    return Path(f"{path}.json")


def check_output(path: PathLike, kind: str, *, record_path: PathLike | None = None) -> Path:
    """Refuse an output path that holds anything but an earlier result of the same kind.

    Call it before long work. `record_path` is for results whose record is not their sidecar.
    """
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path}: this is a folder. Give the name of a file to write.")
    if path.exists() and path.stat().st_size:
        try:
            read_record(record_path or sidecar(path), kind)
        except InputError:
            raise InputError(
                f"{path}: exists, and is not an earlier {kind} result. Choose another name, or delete it."
            ) from None
    return path


@contextmanager
def result_file(path: PathLike, kind: str, settings: Mapping[str, Any], **facts: Any) -> Iterator[Path]:
    """Yield a temporary path to fill; it becomes the result, with its record beside it."""
    remove_abandoned(Path(path).parent)
    with atomic_path(check_output(path, kind)) as partial:
        yield partial
        write_json(sidecar(path), provenance(kind, settings) | facts)
