"""Folders of photos, turned into distinct pictures of one size."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from ...core.errors import InputError
from ...core.files import checksum, name_of, patiently
from ...core.progress import track
from ...core.workers import parallel_map
from ..folders import Cause, Listing
from ..pictures.reading import Size, read_picture, write_picture

LANDSCAPE_PX = (384, 256)
UPRIGHT_PX = (256, 384)

_SAMPLE_FOR_SHAPE = 500

Photo = tuple[Listing, Path]


def default_size(photo_sizes: Sequence[Size]) -> Size:
    """Return 384x256, or 256x384 if most of the photos are upright."""
    sample = photo_sizes[:: 1 + len(photo_sizes) // _SAMPLE_FOR_SHAPE]
    n_upright = sum(height > width for width, height in sample)
    n_landscape = sum(height < width for width, height in sample)
    return UPRIGHT_PX if n_upright > n_landscape else LANDSCAPE_PX


def safe_name(text: str) -> str:
    """Return a short name that every file system, spreadsheet and conditions file leaves alone."""
    return re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")[:40]


def leave_out_copies(listings: Iterable[Listing]) -> None:
    """Leave out each file that is a copy of an earlier one, in its own listing or in another."""
    photos = [(listing, path) for listing in listings for path in listing.in_use()]
    sizes = [path.stat().st_size for _, path in photos]
    size_counts = Counter(sizes)
    first_with: dict[str, Photo] = {}
    for photo, size in zip(photos, sizes, strict=True):
        if size_counts[size] > 1 and (first := first_with.setdefault(checksum(photo[1]), photo)) is not photo:
            _report_duplicate(photo, "it is a copy of", first)


def _report_duplicate(photo: Photo, relation: str, first: Photo) -> None:
    (listing, path), (first_listing, first_path) = photo, first
    place = "" if first_listing is listing else " in the other folder"
    listing.report(path, Cause.DUPLICATE, f"{relation} {first_listing.name(first_path)}{place}.")


class PicturePool:
    """Prepares photos in a staging folder, and reports those that it has to leave out to their listing.

    A prepared picture is named after its pixels, so one name never stands for two pictures.
    """

    def __init__(self, staging: Path, destination: Path, size: Size) -> None:
        self._staging, self._destination, self.size_px = staging, destination, size
        self._by_pixels: dict[str, Photo] = {}
        self.sources: dict[Path, str] = {}  # from a prepared picture to its photo's name
        self.photos: dict[Path, Path] = {}  # and to that photo's file

    def take(self, listing: Listing, photos: Sequence[Path], count: int, label: str) -> list[Path]:
        """Prepare the first `count` usable photos, or all there are; return where their pictures will lie."""
        taken: list[Path] = []
        while photos and len(taken) < count:
            batch, photos = photos[: count - len(taken)], photos[count - len(taken) :]
            prepared = parallel_map(partial(_prepare, self._staging, self.size_px), batch)
            for result, photo in zip(track(prepared, label, len(batch)), batch, strict=True):
                if isinstance(result, InputError):
                    listing.report_unreadable(photo, result)
                    continue
                digest, name = result
                if digest in self._by_pixels:
                    _report_duplicate((listing, photo), "it has the same pixels as", self._by_pixels[digest])
                else:
                    self._by_pixels[digest] = listing, photo
                    taken.append(self._destination / name)
                    self.photos[taken[-1]] = photo
                    self.sources[taken[-1]] = f"{name_of(listing.folder)}/{listing.name(photo)}"
        return taken

    def staged(self, picture: Path) -> Path:
        """Return where a prepared picture lies until `publish`."""
        return self._staging / picture.name

    def publish(self, pictures: set[Path]) -> None:
        """Move these prepared pictures to their destination."""
        self._destination.mkdir(exist_ok=True)
        for picture in pictures:
            patiently(partial(self.staged(picture).replace, picture))


def _prepare(staging: Path, size: Size, photo: Path) -> tuple[str, str] | InputError:
    """Return the checksum of the prepared pixels and their file's name, or why the photo is unreadable."""
    try:
        pixels = read_picture(photo, size)
    except InputError as error:
        return error
    digest = hashlib.sha256(repr(size).encode() + pixels.tobytes()).hexdigest()
    name = f"{safe_name(photo.stem) or 'picture'}_{digest[:10]}.png"
    write_picture(staging / name, pixels)
    return digest, name
