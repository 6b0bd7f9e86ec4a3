"""Checksums of what a sequence shows, by which a changed set is noticed."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from ...core.files import checksum
from ...core.workers import parallel_map

_DESIGN_FIELDS = (
    "picture_ms",
    "blank_ms",
    "second_target_position",
    "target_category",
    "second_target_category",
)


class PictureSequence(Protocol):
    """What the records need to know of a sequence."""

    @property
    def pictures(self) -> Sequence[Path]: ...


def picture_checksums(sequences: Iterable[PictureSequence]) -> dict[Path, str]:
    """Return the SHA-256 of each picture, reading it once however many sequences use it."""
    paths = list(dict.fromkeys(path for sequence in sequences for path in sequence.pictures))
    return dict(zip(paths, parallel_map(checksum, paths), strict=True))


def fingerprint(sequence: PictureSequence, checksums: Mapping[Path, str]) -> str:
    """Return a checksum of what a sequence shows: its pictures, their order, its targets and any timing of its own."""
    return trial_fingerprint(vars(sequence), [checksums[path] for path in sequence.pictures])


def trial_fingerprint(trial: Mapping[str, Any], checksums: Sequence[str]) -> str:
    """Return the `fingerprint` of a planned trial, given the checksums of its pictures."""
    design = "".join(f" {name}={trial[name]}" for name in _DESIGN_FIELDS if trial.get(name))
    return hashlib.sha256(f"{''.join(checksums)}{trial['target_position']}{design}".encode()).hexdigest()[:16]
