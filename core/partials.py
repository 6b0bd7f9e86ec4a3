"""Unfinished files and folders: their names, and removing those that a killed command left behind."""

import os
import re
import secrets
import shutil
import socket
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = ".partial-"
_THIS_COMPUTER = f"{zlib.crc32(socket.gethostname().encode()):08x}"
_ABANDONED_AFTER_S = 24 * 3600


def partial_name() -> str:
    """Return a new hidden name, which says which process is writing."""
    return f"{_PREFIX}{_THIS_COMPUTER}-{os.getpid()}-{secrets.token_hex(4)}"


@contextmanager
def staging_folder(parent: Path) -> Iterator[Path]:
    """Yield a hidden folder in `parent`, which is removed afterwards."""
    remove_abandoned(parent)
    folder = parent / partial_name()
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def remove_abandoned(folder: Path) -> None:
    """Remove what killed commands left unfinished in a folder of results. Never use it on a session's record."""
    for path in folder.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if _is_abandoned(path):
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink()


def _is_abandoned(path: Path) -> bool:
    import psutil  # imported late, since it is seldom needed

    writer = re.match(rf"{re.escape(_PREFIX)}([0-9a-f]{{8}})-([0-9]+)-", path.name)
    if writer is None:
        return path.is_dir() or _is_old(path)
    computer, pid = writer.groups()
    if computer == _THIS_COMPUTER:
        return not psutil.pid_exists(int(pid))
    return _is_old(path)  # we cannot tell whether another computer's process is still running


def _is_old(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > _ABANDONED_AFTER_S
