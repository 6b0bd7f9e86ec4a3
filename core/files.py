"""Reading text, and writing files so that a crash or a second command loses nothing."""

import hashlib
import json
import math
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import charset_normalizer
import filelock
import platformdirs

from .errors import InputError
from .partials import partial_name

PathLike = str | os.PathLike[str]
Result = TypeVar("Result")

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # the first that is valid is taken, however odd the text
_LITTER = {"thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "__macosx", "@eadir", "$recycle.bin"}
_PAUSES_S = (0.02, 0.05, 0.1, 0.3, 0.5, 1)  # between attempts on a locked file


def cache_root() -> Path:
    """Return the user's cache folder: SURPRISELAB_CACHE if it is set, or else the system's usual one."""
    return Path(os.environ.get("SURPRISELAB_CACHE") or platformdirs.user_cache_dir("surpriselab"))


def is_litter(name: str) -> bool:
    """Tell whether a file is hidden, or one that the system or Excel puts in any folder."""
    return name.startswith((".", "~$")) or name.lower() in _LITTER


def readable(name: str) -> str:
    """Return a file's name as valid text. A byte that is not UTF-8 is spelled out, as in `caf%E9.mp4`."""
    return re.sub("[\udc80-\udcff]", lambda byte: f"%{ord(byte[0]) - 0xDC00:02X}", name)


def name_of(path: PathLike) -> str:
    """Return a file's name for a result's record. The folders are left out, as they can reveal a user's name."""
    return readable(Path(os.path.abspath(path)).name)  # noqa: PTH100 (resolving would follow links)


def patiently(action: Callable[[], Result]) -> Result:
    """Run a file operation, retrying for two seconds while a virus scanner or a sync program locks the file."""
    for pause_s in _PAUSES_S:
        with suppress(PermissionError):
            return action()
        time.sleep(pause_s)
    return action()


def existing_file(path: PathLike, *, limit_mb: float | None = None) -> Path:
    """Return the path of an input file, refusing one that is absent or past the size limit."""
    path = Path(path)
    if not path.is_file():
        cause = "this is a folder, not a file" if path.is_dir() else "no such file"
        raise InputError(f"{path}: {cause}. Check the path.")
    if limit_mb is not None and path.stat().st_size > limit_mb * 1e6:
        raise InputError(f"{path}: larger than the limit of {limit_mb:g} MB. Split it, or check the path.")
    return path


def is_same_file(one: PathLike, other: PathLike) -> bool:
    """Tell whether two paths lead to one file that exists."""
    return Path(one).exists() and Path(other).exists() and Path(one).samefile(other)


def decode_text(data: bytes, source: PathLike) -> str:
    """Turn a text file's bytes into text: UTF-8, or what Excel and Notepad save on Windows."""
    valid = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    text = min(valid, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if text is None:
        raise InputError(f"{source}: this is not a text file. Save it as UTF-8.")
    return str(text)


def checksum(path: PathLike) -> str:
    """Return the SHA-256 of a file, in hexadecimal."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def text_checksum(text: str) -> str:
    """Return the `checksum` that a file of this text would have, without writing it."""
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


def wait_for_disk(file: BinaryIO) -> None:
    """Return when all that was written to a file would survive a power cut."""
    file.flush()
    os.fsync(file.fileno())


@contextmanager
def atomic_path(path: PathLike, *, sync: bool = True) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which becomes `path` if the block succeeds.

    `sync=False` skips the wait for the disk, for files that can be made again.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(partial_name() + path.suffix)
    try:
        yield partial
        if sync:
            with patiently(lambda: partial.open("r+b")) as file:
                wait_for_disk(file)
        patiently(lambda: partial.replace(path))
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):
            error.filename = str(path)  # the user has never heard of the temporary name
        raise
    finally:
        with suppress(OSError):
            partial.unlink()


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text whole or not at all."""
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")


def write_json(path: PathLike, content: Any) -> None:
    """Write JSON whole or not at all."""
    write_text(path, json_text(content))


def json_text(content: Any) -> str:
    """Return the text of a JSON file. NaN is refused: store None, with the reason."""
    return json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False, default=_plain) + "\n"


def _plain(value: Any) -> Any:
    return value.as_posix() if isinstance(value, Path) else value.tolist()


def read_json(path: PathLike) -> dict[str, Any]:
    """Read a file that holds one JSON object."""
    path = existing_file(path, limit_mb=200)
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON ({error}). Restore it, or check the path.") from error
    if not isinstance(content, dict):
        raise InputError(f"{path}: expected a JSON object. Restore it, or check the path.")
    return content


@contextmanager
def exclusive(lock_path: PathLike, what: str, *, wait_s: float = 0) -> Iterator[None]:
    """Hold a lock file, so that no other command can use `what` meanwhile.

    `what` is the name for the error message. The system releases the lock if this process dies.
    """
    lock = filelock.FileLock(lock_path, timeout=wait_s)
    try:
        lock.acquire()
    except filelock.Timeout as error:
        raise InputError(f"{what} is in use by another surpriselab command. Let that one finish.") from error
    try:
        yield
    finally:
        lock.release()


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Return a key that sorts numbers inside names by value, whatever the case of the letters."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name
