"""The files in a folder of stimuli: those that a command uses, and the others, each with its reason."""

import os
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from enum import Enum
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

from ..core.errors import InputError
from ..core.files import PathLike, is_litter, read_json, readable
from ..core.results import sidecar
from ..core.workers import parallel_map
from .mtv.clips import is_clip_folder

Result = TypeVar("Result")

_RAW_SUFFIXES = {
    *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dng", ".iiq", ".nef"),
    *(".nrw", ".orf", ".pef", ".raf", ".raw", ".rw2", ".srw", ".x3f"),
}
_NAMED_IN_A_NOTE = 5


class Cause(Enum):
    """Why a file was not used, or not all of it. The value opens the note on such files."""

    UNREADABLE = "Left out {} unreadable file(s)"
    CAMERA_RAW = "Left out {} camera RAW file(s)"
    OTHER_KIND = "Left out {} file(s) of another kind"
    SUBFOLDER = "Left out {} subfolder(s)"
    TOO_SHORT = "Left out {} short video(s)"
    DUPLICATE = "Left out {} duplicate(s)"
    PARTLY_USED = "Used only a part of {} file(s)"


@dataclass
class Listing:
    """A folder's `files` that are still in use, and the reasons for the others. Get one from `list_folder`."""

    folder: Path
    files: list[Path] = field(default_factory=list)
    reasons: dict[Path, tuple[Cause, str]] = field(default_factory=dict)

    def name(self, path: Path) -> str:
        """Return a file's name within the folder, as text that any table or record can hold."""
        return readable(path.relative_to(self.folder).as_posix())

    def report(self, path: Path, cause: Cause, reason: str) -> None:
        """Say why a file is left out, or used only in part. `reason` is a sentence without the file's name."""
        self.reasons[path] = cause, readable(reason)

    def in_use(self) -> list[Path]:
        """Return the `files` that have not been left out since."""
        left_out = {path for path, (cause, _) in self.reasons.items() if cause is not Cause.PARTLY_USED}
        return [path for path in self.files if path not in left_out]

    def read_each(self, read: Callable[[Path], Result]) -> dict[Path, Result]:
        """Return `read(path)` for each file in use. Those that cannot be read are left out."""

        def attempt(path: Path) -> Result | InputError | OSError:
            try:
                return read(path)
            except (InputError, OSError) as error:
                return error

        paths, results = self.in_use(), {}
        for path, result in zip(paths, parallel_map(attempt, paths), strict=True):
            if isinstance(result, InputError | OSError):
                self.report_unreadable(path, result)
            else:
                results[path] = result
        return results

    def report_unreadable(self, path: Path, error: InputError | OSError) -> None:
        """Leave a file out, with the reason that an error gives."""
        if isinstance(error, OSError):
            reason = f"it cannot be opened ({error.strerror}). Check its permissions."
        else:
            reason = str(error).removeprefix(str(path)).lstrip(":, ")
        self.report(path, Cause.UNREADABLE, reason)

    def notes(self, place: str = "") -> list[str]:
        """Return a short note for each cause, for the terminal. `place` tells two folders apart."""
        notes = []
        for cause in Cause:
            if entries := self._entries({cause}):
                sentences = [f"{cause.value.format(len(entries))}{place}."]
                for reason, alike in groupby(entries[:_NAMED_IN_A_NOTE], lambda entry: entry["reason"]):
                    sentences.append(f"{', '.join(entry['file'] for entry in alike)}: {reason}")
                if len(entries) > _NAMED_IN_A_NOTE:
                    sentences.append(f"There are {len(entries) - _NAMED_IN_A_NOTE} more.")
                notes.append(" ".join(sentences))
        return notes

    def facts(self) -> dict[str, list[dict[str, Any]]]:
        """Return `left_out` and `partly_used` for a result's record: every `file`, with its `reason`."""
        return {
            "left_out": self._entries(set(Cause) - {Cause.PARTLY_USED}),
            "partly_used": self._entries({Cause.PARTLY_USED}),
        }

    def refusal(self, problem: str, cure: str) -> InputError:
        """Return the error for a folder with too little to use. It says what was left out."""
        return InputError(" ".join([f"{self.folder}: {problem}", *self.notes(), cure]))

    def _entries(self, causes: Collection[Cause]) -> list[dict[str, Any]]:
        return [
            {"file": self.name(path), "reason": reason}
            for path, (cause, reason) in sorted(self.reasons.items())
            if cause in causes
        ]


def list_folder(
    folder: PathLike, kind: str, suffixes: Collection[str], *, recursive: bool = False
) -> Listing:
    """List the files with these suffixes, in order of name. `kind` is "picture" or "video".

    Hidden files, those that the operating system leaves behind, and our own results are skipped silently. Every
    other file that is left out is reported.
    """
    listing = Listing(Path(folder))
    if not listing.folder.is_dir():
        raise InputError(f"{folder}: no such folder. Give the folder that holds the {kind}s.")
    for path in _files(listing.folder, listing, recursive):
        suffix = path.suffix.lower()
        if suffix in suffixes:
            listing.files.append(path)
        elif suffix in _RAW_SUFFIXES and kind == "picture":
            listing.report(path, Cause.CAMERA_RAW, "camera RAW is not read. Export it as JPEG or TIFF.")
        elif not _is_our_record(path if suffix == ".json" else sidecar(path)):
            listing.report(path, Cause.OTHER_KIND, f"not a kind of {kind} file that is read.")
    if not listing.files:
        raise listing.refusal(f"holds no {kind}s ({', '.join(sorted(suffixes))}).", "Check the path.")
    return listing


def _files(folder: Path, listing: Listing, recursive: bool) -> Iterator[Path]:
    with os.scandir(folder) as found:
        entries = sorted(found, key=lambda entry: entry.name)
    for entry in entries:
        if is_litter(entry.name):
            continue
        path = folder / entry.name
        if not entry.is_dir():
            yield path
        elif recursive and entry.is_symlink():
            listing.report(path, Cause.SUBFOLDER, "a link to a folder is not followed.")
        elif not os.access(path, os.R_OK | os.X_OK):
            listing.report(path, Cause.SUBFOLDER, "it cannot be opened. Check its permissions.")
        elif recursive:
            yield from _files(path, listing, recursive)
        elif not is_clip_folder(path):
            listing.report(path, Cause.SUBFOLDER, "this command does not look in subfolders.")


def _is_our_record(path: Path) -> bool:
    try:
        versions = read_json(path).get("versions")
    except (InputError, OSError):
        return False
    return isinstance(versions, dict) and "surpriselab" in versions
