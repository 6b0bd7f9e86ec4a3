"""Opening a picture file by its content, and telling how many pictures it holds."""

import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from PIL import ExifTags, Image, ImageSequence, TiffImagePlugin, UnidentifiedImageError

from ...core.errors import InputError
from ...core.files import PathLike, existing_file
from .deep_levels import open_deep_tiff

LIMIT_MEGAPIXELS = 160

_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "GIF", "WEBP", "PPM", "JPEG2000", "AVIF")
_HEIC_BRANDS = {b"heic", b"heix", b"heim", b"heis"}
_HEIF_BRANDS = {*_HEIC_BRANDS, b"avif", b"mif1"}
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, IndexError, struct.error)
_HEADER_BYTES = 128
_BIG_TIFF = 43  # the version in the header of a TIFF with 64-bit offsets
_REDUCED = 1  # the flag of a TIFF page that is a small copy of another

# We refuse oversized pictures ourselves, at a limit that admits a medium-format camera's.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


@contextmanager
def opened_picture(path: PathLike) -> Iterator[tuple[Image.Image, BinaryIO]]:
    """Yield the picture that a viewer shows first, and its file. Decoding errors become an `InputError`."""
    with existing_file(path).open("rb") as file:
        try:
            with _identified(file) as image:
                if image.width * image.height > LIMIT_MEGAPIXELS * 1e6:
                    raise Image.DecompressionBombError
                yield image, file
        except Image.DecompressionBombError as error:
            raise InputError(
                f"{path}: larger than the limit of {LIMIT_MEGAPIXELS} megapixels. Scale it down."
            ) from error
        except NotImplementedError as error:
            raise InputError(f"{path}: {error} cannot be read. Save it as PNG.") from error
        except _DAMAGE as error:
            raise InputError(f"{path}: damaged, or not a picture. Replace or remove it.") from error


def _identified(file: BinaryIO) -> Image.Image:
    header = file.read(_HEADER_BYTES)
    file.seek(0)
    if _brands(header) & _HEIC_BRANDS:
        from pillow_heif import HeifImageFile  # most runs never meet a HEIC file

        return HeifImageFile(file)
    try:
        return Image.open(file, formats=_FORMATS)
    except UnidentifiedImageError:
        if not header.startswith(tuple(TiffImagePlugin.PREFIXES)):
            raise
        return open_deep_tiff(file, LIMIT_MEGAPIXELS)


def _brands(header: bytes) -> set[bytes]:
    """Return the formats (brands) listed in the header of an MP4-like file, such as HEIC or AVIF."""
    box = header[8 : int.from_bytes(header[:4])] if header[4:8] == b"ftyp" else b""
    return {box[start : start + 4] for start in range(0, len(box), 4)}


def is_heif(path: PathLike) -> bool:
    """Tell whether a file is HEIC or AVIF, whatever its name. FFmpeg takes such a photo's tiles for videos."""
    with existing_file(path).open("rb") as file:
        return bool(_brands(file.read(_HEADER_BYTES)) & _HEIF_BRANDS)


def count_pictures(image: Image.Image, file: BinaryIO) -> int:
    """Count a file's frames or pages. Small previews and an HDR photo's gain map are not pictures."""
    if image.format == "MPO":
        return 1 + _count_further_views(image)
    if image.format == "TIFF":
        return max(1, sum(not page.get(ExifTags.Base.NewSubfileType, 0) & _REDUCED for page in _pages(file)))
    return getattr(image, "n_frames", 1)


def _count_further_views(image: Image.Image) -> int:
    first, count = (image.size, image.mode), 0
    with suppress(*_DAMAGE):  # editors drop the further views, but keep their index
        for view in ImageSequence.Iterator(image):
            if view.tell() > 0 and (view.size, view.mode) == first:
                count += 1
    return count


def _pages(file: BinaryIO) -> Iterator[TiffImagePlugin.ImageFileDirectory_v2]:
    """Yield the tags of each page of a TIFF, also of pages that Pillow could not decode."""
    file.seek(0)
    header = file.read(16)
    tags = TiffImagePlugin.ImageFileDirectory_v2(header if header[2] == _BIG_TIFF else header[:8])
    seen = set()
    while tags.next and tags.next not in seen:
        seen.add(tags.next)
        file.seek(tags.next)
        tags.load(file)
        yield tags
