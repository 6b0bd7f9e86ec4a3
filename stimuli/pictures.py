"""Pictures as cameras and scanners save them, read as upright 8-bit RGB."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps

from ..study.errors import InputError
from ..study.files import PathLike, atomic_path, existing_file

BACKGROUND = 128  # the grey of the screen, which also shows through transparent pixels
LIMIT_MEGAPIXELS = 160
CELL_PX = 16  # a map has a cell for each square of this side
MAX_WIDTH_PX = 640  # the models see anything wider scaled down to this
PICTURE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".jp2", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
    | {".jfif", ".jpe", ".jpeg", ".jpg"}
)

_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "GIF", "WEBP", "PPM", "JPEG2000", "AVIF")
_CROSS_HALF_LENGTH_PX = 8
_EXIF_ORIENTATION = 0x0112

Size = tuple[int, int]  # width and height, in pixels

# We refuse oversized pictures ourselves, at a limit that admits a medium-format camera's.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def find_pictures(folder: PathLike, *, recursive: bool = False) -> list[Path]:
    """Return a folder's pictures in natural order (2 before 10), leaving out hidden and other files."""
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder. Check the path.")
    found = [
        path
        for path in folder.glob("**/*" if recursive else "*")
        if path.suffix.lower() in PICTURE_SUFFIXES
        and not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
        and not path.is_dir()
    ]
    if not found:
        raise InputError(
            f"{folder}: holds no pictures ({', '.join(sorted(PICTURE_SUFFIXES))}). Check the path."
        )
    return sorted(found, key=lambda path: natural_key(path.as_posix()))


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Return a key that sorts numbers inside names by value, whatever the case of the letters."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


@contextmanager
def _opened(path: PathLike) -> Iterator[Image.Image]:
    with existing_file(path).open("rb") as file:
        try:
            with Image.open(file, formats=_FORMATS) as image:
                if image.width * image.height > LIMIT_MEGAPIXELS * 1e6:
                    raise Image.DecompressionBombError
                yield image
        except Image.DecompressionBombError as error:
            raise InputError(
                f"{path}: larger than the limit of {LIMIT_MEGAPIXELS} megapixels. Scale it down."
            ) from error
        except (OSError, ValueError, SyntaxError, EOFError) as error:
            raise InputError(f"{path}: damaged, or not a picture. Replace or remove it.") from error


def picture_size(path: PathLike) -> Size:
    """Return a picture's upright size, from its header alone."""
    with _opened(path) as image:
        return (image.height, image.width) if _lies_sideways(image) else image.size


def _lies_sideways(image: Image.Image) -> bool:
    # Pillow turns a TIFF itself, and would decode a whole PNG to look for EXIF that is not in its header.
    if image.format == "TIFF" or (image.format == "PNG" and "exif" not in image.info):
        return False
    return image.getexif().get(_EXIF_ORIENTATION) in (5, 6, 7, 8)


def read_picture(path: PathLike, size: Size | None = None) -> np.ndarray:
    """Return a picture as uint8 sRGB, [y, x, 3]; with `size`, scaled to cover it and cropped at the centre."""
    with _opened(path) as stored:
        if size:
            stored.draft(None, (2 * max(size), 2 * max(size)))  # a large JPEG decodes faster at a fraction
        ImageOps.exif_transpose(stored, in_place=True)
        pixels = np.asarray(_srgb(stored))
    return fitted(pixels, size) if size else pixels


def _srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        image = _eight_bit(image)
    alpha = None
    if image.has_transparency_data:
        image = image.convert("RGBA")
        alpha = image.getchannel("A")
    if image.mode not in ("RGB", "CMYK"):
        image = image.convert("RGB")
    transform = _to_srgb(profile, image.mode) if profile else None
    image = transform.apply(image) if transform else image.convert("RGB")
    return Image.composite(image, Image.new("RGB", image.size, (BACKGROUND,) * 3), alpha) if alpha else image


def _eight_bit(image: Image.Image) -> Image.Image:
    """Scale deep grey levels down; Pillow's own conversion clips them to white."""
    levels = np.nan_to_num(np.asarray(image, dtype=np.float32))
    white = 65535 if image.mode != "F" else next((top for top in (1, 255) if levels.max() < 1.5 * top), 65535)
    return Image.fromarray(np.rint(np.clip(levels * (255 / white), 0, 255)).astype(np.uint8))


@lru_cache(maxsize=16)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Return the transform from an embedded profile, or None if that is sRGB already or does not apply."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if "srgb" in ImageCms.getProfileDescription(source).lower():
            return None
        return ImageCms.buildTransform(
            source, ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except (OSError, ImageCms.PyCMSError):
        return None


def fitted(pixels: np.ndarray, size: Size) -> np.ndarray:
    """Scale a picture to cover `size`, and crop what overhangs evenly from both sides."""
    if pixels.shape[1::-1] == tuple(size):
        return pixels
    return np.asarray(ImageOps.fit(Image.fromarray(pixels), size, Image.Resampling.LANCZOS))


def write_picture(path: PathLike, pixels: np.ndarray) -> None:
    """Write a lossless PNG, whole or not at all."""
    with atomic_path(path, sync=False) as partial:
        Image.fromarray(pixels).save(partial, "PNG", compress_level=1)


def fixation_picture(width_px: int, height_px: int) -> np.ndarray:
    """Return what the observer and the model see before and after a stream: a black cross on grey."""
    pixels = np.full((height_px, width_px, 3), BACKGROUND, np.uint8)
    y, x, reach = height_px // 2, width_px // 2, _CROSS_HALF_LENGTH_PX
    pixels[y - 1 : y + 1, x - reach : x + reach] = pixels[y - reach : y + reach, x - 1 : x + 1] = 0
    return pixels


def limited_size(size_px: Size, max_width_px: int | None) -> Size:
    """Return a size scaled down, in proportion, to at most `max_width_px` wide."""
    width, height = size_px
    if max_width_px is None or width <= max_width_px:
        return size_px
    return max_width_px, max(1, round(height * max_width_px / width))
