"""The pictures of a session, checked before it starts and kept ready."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ...core.errors import InputError
from ...core.progress import track
from ...core.workers import parallel_map
from ...stimuli.pictures.reading import picture_size, read_picture

MEMORY_BYTES = 600_000_000  # 2,000 pictures of 384x256


class PictureStore:
    """Decodes every picture before the session, to find damaged ones early, and keeps as many as fit in memory.

    Pictures are looked up by checksum, since their folders may have moved since the session began.
    """

    def __init__(self, checksums: Mapping[Path, str]) -> None:
        self._paths = {sha256: path for path, sha256 in checksums.items()}
        self._kept: dict[str, np.ndarray] = {}
        first = next(iter(checksums))
        self.size_px = picture_size(first)
        decoded = track(
            parallel_map(read_picture, self._paths.values()), "Checking pictures", len(self._paths)
        )
        for (sha256, path), pixels in zip(self._paths.items(), decoded, strict=True):
            if pixels.shape[1::-1] != self.size_px:
                raise InputError(
                    f"{path}: {pixels.shape[1]}x{pixels.shape[0]} px, but {first.name} is "
                    f"{self.size_px[0]}x{self.size_px[1]}. Give all pictures one size, as `rsvp make` does."
                )
            if len(self._kept) * pixels.nbytes < MEMORY_BYTES:
                self._kept[sha256] = pixels

    def pixels(self, checksums: Sequence[str]) -> list[np.ndarray]:
        """Return the pictures with these checksums."""
        missing = [sha256 for sha256 in checksums if sha256 not in self._kept]
        read = dict(
            zip(missing, parallel_map(read_picture, map(self._paths.__getitem__, missing)), strict=True)
        )
        return [read[sha256] if sha256 in read else self._kept[sha256] for sha256 in checksums]
