"""Folders of photos, turned into distinct pictures of one size."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..study.errors import InputError
from ..study.files import checksum
from ..study.parallel import parallel_map
from ..study.progress import track
from .pictures import Size, picture_size, read_picture, write_picture

LANDSCAPE_PX = (384, 256)
UPRIGHT_PX = (256, 384)

_SAMPLE_FOR_SHAPE = 500


def default_size(photos: Sequence[Path]) -> Size:
    """Return 384x256, or 256x384 if most of the photos are upright."""
    lean = 0
    for path in photos[:: 1 + len(photos) // _SAMPLE_FOR_SHAPE]:
        with suppress(InputError):
            width, height = picture_size(path)
            lean += (height > width) - (height < width)
    return UPRIGHT_PX if lean > 0 else LANDSCAPE_PX


def safe_name(text: str) -> str:
    """Return a short name that every file system, spreadsheet and conditions file leaves alone."""
    return re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")[:40]


class PicturePool:
    """Prepares photos in a staging folder, and keeps a list of those that it has to leave out.

    A prepared picture is named after its pixels, so one name never stands for two pictures.
    """

    def __init__(self, staging: Path, destination: Path, size: Size, workers: int | None) -> None:
        self._staging, self._destination, self._size, self._workers = staging, destination, size, workers
        self._by_pixels: dict[str, Path] = {}
        self.sources: dict[Path, Path] = {}  # from a prepared picture to its photo
        self.duplicates: list[tuple[Path, Path]] = []  # a photo, and the one that it repeats
        self.unreadable: list[Path] = []

    def without_copies(self, *groups: Sequence[Path]) -> list[list[Path]]:
        """Return the groups of photos without any file that is a copy of an earlier one."""
        sizes = [[path.stat().st_size if path.exists() else 0 for path in group] for group in groups]
        size_counts = Counter(size for group in sizes for size in group)
        first_with: dict[str, Path] = {}

        def is_new(path: Path, size: int) -> bool:
            if not size or size_counts[size] == 1:
                return True
            key = checksum(path)
            if key in first_with:
                self.duplicates.append((path, first_with[key]))
                return False
            first_with[key] = path
            return True

        return [
            [path for path, size in zip(group, group_sizes, strict=True) if is_new(path, size)]
            for group, group_sizes in zip(groups, sizes, strict=True)
        ]

    def take(self, photos: Sequence[Path], count: int, label: str) -> list[Path]:
        """Prepare the first `count` usable photos, or all there are; return where their pictures will lie."""
        taken: list[Path] = []
        while photos and len(taken) < count:
            batch, photos = photos[: count - len(taken)], photos[count - len(taken) :]
            prepared = parallel_map(
                partial(_prepare, self._staging, self._size), batch, workers=self._workers
            )
            for result, photo in zip(track(prepared, label, len(batch)), batch, strict=True):
                if result is None:
                    self.unreadable.append(photo)
                elif result[0] in self._by_pixels:
                    self.duplicates.append((photo, self._by_pixels[result[0]]))
                else:
                    self._by_pixels[result[0]] = photo
                    taken.append(self._destination / result[1])
                    self.sources[taken[-1]] = photo
        return taken

    def staged(self, picture: Path) -> Path:
        """Return where a prepared picture lies until `publish`."""
        return self._staging / picture.name

    def publish(self, pictures: set[Path]) -> None:
        """Move these prepared pictures to their destination."""
        self._destination.mkdir(exist_ok=True)
        for picture in pictures:
            self.staged(picture).replace(picture)


def _prepare(staging: Path, size: Size, photo: Path) -> tuple[str, str] | None:
    """Return the checksum of the prepared pixels and their file's name, or None for an unreadable photo."""
    try:
        pixels = read_picture(photo, size)
    except InputError:
        return None
    digest = hashlib.sha256(repr(size).encode() + pixels.tobytes()).hexdigest()
    name = f"{safe_name(photo.stem) or 'picture'}_{digest[:10]}.png"
    write_picture(staging / name, pixels)
    return digest, name
