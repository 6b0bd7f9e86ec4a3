"""Pictures as cameras and scanners save them, read as upright 8-bit RGB."""

from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps

from ...core.files import PathLike, atomic_path, natural_key
from ...core.workers import using_workers
from ..folders import Cause, Listing, list_folder
from .colours import BACKGROUND, in_srgb
from .files import count_pictures, opened_picture

CELL_PX = 16  # a map has a cell for each square of this side
MAX_WIDTH_PX = 640  # the models see anything wider scaled down to this
PICTURE_SUFFIXES = frozenset(
    {".apng", ".avif", ".bmp", ".gif", ".jp2", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
    | {".jfif", ".jpe", ".jpeg", ".jpg", ".mpo"}
    | {".heic", ".heif", ".hif"}
)

_CROSS_HALF_LENGTH_PX = 8
_EXIF_ORIENTATION = 0x0112

Size = tuple[int, int]  # width and height, in pixels


def list_pictures(folder: PathLike, *, recursive: bool = False) -> Listing:
    """List a folder's pictures in natural order (2 before 10), and say why its other files are left out."""
    listing = list_folder(folder, "picture", PICTURE_SUFFIXES, recursive=recursive)
    listing.files.sort(key=lambda path: natural_key(path.as_posix()))
    return listing


def picture_sizes(listing: Listing) -> dict[Path, Size]:
    """Return the size of each picture in use, and leave out those whose header cannot be read."""
    with using_workers(1):  # reading a header is quicker than handing it to a thread
        return listing.read_each(partial(check_picture, listing))


def find_pictures(folder: PathLike, *, recursive: bool = False) -> list[Path]:
    """Return a folder's pictures in natural order. `list_pictures` also tells what else is there."""
    return list_pictures(folder, recursive=recursive).files


def picture_size(path: PathLike) -> Size:
    """Return a picture's upright size, from its header alone."""
    with opened_picture(path) as (image, _):
        return _upright_size(image)


def check_picture(listing: Listing, path: Path) -> Size:
    """Return a listed picture's upright size, and report it if it has more frames or pages than we use."""
    with opened_picture(path) as (image, file):
        size, count = _upright_size(image), count_pictures(image, file)
    if count > 1:
        reason = f"it holds {count} frames or pages, and only the one that a viewer shows first is used."
        listing.report(path, Cause.PARTLY_USED, reason)
    return size


def _upright_size(image: Image.Image) -> Size:
    return (image.height, image.width) if _lies_sideways(image) else image.size


def _lies_sideways(image: Image.Image) -> bool:
    # Pillow turns a TIFF itself, and would decode a whole PNG to look for EXIF that is not in its header.
    if image.format == "TIFF" or (image.format == "PNG" and "exif" not in image.info):
        return False
    return image.getexif().get(_EXIF_ORIENTATION) in (5, 6, 7, 8)


def read_picture(path: PathLike, size: Size | None = None) -> np.ndarray:
    """Read a picture as a viewer shows it: upright, and in sRGB. Of several frames or pages, this is the first.

    Parameters
    ----------
    path
        The picture's file.
    size
        A width and height in pixels. The picture is scaled to cover them, and cropped at its centre.

    Returns
    -------
    ndarray
        uint8 RGB, [y, x, 3].

    Examples
    --------
    >>> from surpriselab import stimuli
    >>> stimuli.read_picture("photos/animals/chelsea_000.jpg", (96, 64)).shape
    (64, 96, 3)
    """
    with opened_picture(path) as (image, file):
        if size and image.format in ("JPEG", "MPO"):
            image.draft(None, (2 * max(size), 2 * max(size)))  # a large JPEG decodes faster at reduced size
        pixels = shown_pixels(image, file)
    return fitted(pixels, size) if size else pixels


def shown_pixels(image: Image.Image, file: BinaryIO) -> np.ndarray:
    """Return an opened picture's current frame, upright and in uint8 sRGB."""
    shown = in_srgb(image, file)
    if (orientation := image.getexif().get(_EXIF_ORIENTATION, 1)) != 1:
        shown.getexif()[_EXIF_ORIENTATION] = orientation
        shown = ImageOps.exif_transpose(shown)
    return np.asarray(shown)


def fitted(pixels: np.ndarray, size: Size) -> np.ndarray:
    """Scale a picture to cover `size`, and crop what overhangs evenly from both sides."""
    if pixels.shape[1::-1] == tuple(size):
        return pixels
    return np.asarray(ImageOps.fit(Image.fromarray(pixels), size, Image.Resampling.LANCZOS))


def write_picture(path: PathLike, pixels: np.ndarray) -> None:
    """Write a lossless PNG, whole or not at all."""
    with atomic_path(path, sync=False) as partial:
        Image.fromarray(pixels).save(partial, "PNG", compress_level=1)


def blank_picture(width_px: int, height_px: int) -> np.ndarray:
    """Return the grey screen that the observer and the model see during a blank."""
    return np.full((height_px, width_px, 3), BACKGROUND, np.uint8)


def fixation_picture(width_px: int, height_px: int) -> np.ndarray:
    """Return what the observer and the model see before and after a stream: a black cross on grey.

    Parameters
    ----------
    width_px, height_px
        The picture's size.

    Returns
    -------
    ndarray
        uint8 RGB, [y, x, 3].

    Examples
    --------
    >>> from surpriselab import stimuli
    >>> stimuli.fixation_picture(384, 256).shape
    (256, 384, 3)
    """
    pixels = blank_picture(width_px, height_px)
    y, x, reach = height_px // 2, width_px // 2, _CROSS_HALF_LENGTH_PX
    pixels[y - 1 : y + 1, x - reach : x + reach] = pixels[y - reach : y + reach, x - 1 : x + 1] = 0
    return pixels


def limited_size(size_px: Size, max_width_px: int | None) -> Size:
    """Return a size scaled down, in proportion, to at most `max_width_px` wide."""
    width, height = size_px
    if max_width_px is None or width <= max_width_px:
        return size_px
    return max_width_px, max(1, round(height * max_width_px / width))
