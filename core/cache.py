"""A cache of arrays on disk, which is limited in size and safe to delete.

An entry's key depends on the content of the input files, the settings and the version of the code.
"""

import hashlib
import importlib.metadata
import io
import os
import zlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from .files import PathLike, cache_root
from .results import software_versions
from .snapshot import Snapshot
from .source_code import code_checksum

LIMIT_BYTES = 8 * 10**9  # the features of 45,000 pictures, or every map of 40 minutes of video

Arrays = dict[str, np.ndarray]

# Computed on import, since an upgrade may replace the source files while a notebook is still running the old code.
_SOFTWARE = repr((code_checksum(), software_versions(), importlib.metadata.version("scikit-image")))
_CRC_BYTES = 4
_bytes_until_pruning = 0


def cache_folder() -> Path:
    """Return the folder of the cached arrays."""
    return cache_root() / "arrays"


def cache_key(*parts: object) -> str:
    """Return the key for a result. `parts` are checksums and settings, each fully described by its repr."""
    return hashlib.sha256(repr((_SOFTWARE, parts)).encode()).hexdigest()[:40]


def load(key: str) -> Arrays | None:
    """Return the arrays stored under `key`, or None if they are absent or damaged."""
    path = cache_folder() / key
    try:
        content = path.read_bytes()
    except OSError:
        return None
    if len(content) <= _CRC_BYTES or _crc(memoryview(content)[:-_CRC_BYTES]) != content[-_CRC_BYTES:]:
        return None
    with suppress(OSError):
        os.utime(path)  # marks it as recently used, for `_prune`
    record = np.load(io.BytesIO(content))
    return {name: record[name] for name in record.dtype.names}


def store(key: str, arrays: Mapping[str, np.ndarray]) -> None:
    """Store arrays under `key`. If the disk is full or read-only, they are silently not stored."""
    global _bytes_until_pruning
    # A structured array in an .npy file loads twice as fast as the same arrays in an .npz file.
    layout = np.dtype([(name, array.dtype, array.shape) for name, array in arrays.items()], align=True)
    content = io.BytesIO()
    np.save(content, np.array(tuple(arrays.values()), layout), allow_pickle=False)
    content.write(_crc(content.getvalue()))
    folder = cache_folder()
    with suppress(OSError):
        # Written in place, which is quicker than renaming. The checksum gives away an entry that is cut short.
        folder.mkdir(parents=True, exist_ok=True)
        _bytes_until_pruning -= (folder / key).write_bytes(content.getbuffer())
        if _bytes_until_pruning < 0:
            _bytes_until_pruning = LIMIT_BYTES // 20
            _prune()


def cached(compute: Callable[[], Arrays], files: Iterable[PathLike], *settings: object) -> Arrays:
    """Return the result of `compute`, from the cache if it is there.

    The result must depend only on the content of `files` and on `settings`.
    """
    snapshot = Snapshot(files)
    key = cache_key(snapshot.checksums, *settings)
    arrays = load(key)
    if arrays is None:
        arrays = compute()
        snapshot.check()
        store(key, arrays)
    return arrays


def _crc(content: bytes | memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(_CRC_BYTES)


def _prune() -> None:
    """Delete the least recently used entries, leaving room for what is stored before the next pruning."""
    entries = [(entry.stat(), entry.path) for entry in os.scandir(cache_folder())]
    kept_bytes = 0
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        kept_bytes += status.st_size
        if kept_bytes > 0.95 * LIMIT_BYTES:
            Path(path).unlink(missing_ok=True)
