"""The levels of pictures with more than 8 bits, which Pillow clips, cuts to 8 bits or cannot open."""

from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image

_TAG = ExifTags.Base
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB = 0, 1, 2  # TIFF's photometric interpretations
_PREMULTIPLIED = 1
_PNG_DEPTH_AT = 24  # the place of the bit depth in the file
_DECODED = "deep_levels"  # the key under which `open_deep_tiff` leaves its levels in the image's info


def is_deep_grey(image: Image.Image) -> bool:
    """Tell whether Pillow holds this picture as grey levels of more than 8 bits."""
    return image.mode.startswith(("I", "F"))


def deep_levels(image: Image.Image, file: BinaryIO) -> np.ndarray | None:
    """Return uint16 [y, x, 3] without alpha, or None if there is no more to be had than Pillow's 8 bits."""
    if _DECODED in image.info:
        return image.info[_DECODED]
    if is_deep_grey(image):
        return np.broadcast_to(_deep_grey(image)[..., None], (image.height, image.width, 3))
    file.seek(0)
    if image.format == "HEIF" and image.info["bit_depth"] > 8:
        from pillow_heif import open_heif

        return np.array(open_heif(file, convert_hdr_to_8bit=False))[..., :3]
    if image.format == "PNG" and image.tell() == 0 and file.read(_PNG_DEPTH_AT + 1)[-1] == 16:
        return _decoded_by_opencv(file)[..., :3]
    if image.format == "TIFF" and _bits(tags := _tiff_tags(file)) > 8 and _opencv_reads(tags):
        return _decoded_by_opencv(file)[..., :3]
    return None


def eight_bit(levels: np.ndarray) -> np.ndarray:
    """Round uint16 levels to uint8."""
    return np.rint(levels / np.float32(257)).astype(np.uint8)


def open_deep_tiff(file: BinaryIO, limit_megapixels: float) -> Image.Image:
    """Decode a TIFF that Pillow cannot open, such as one with colours in floating point."""
    tags = _tiff_tags(file)
    if _TAG.ImageWidth not in tags:
        raise ValueError("no TIFF header")
    if tags[_TAG.ImageWidth] * tags.get(_TAG.ImageLength, 0) > limit_megapixels * 1e6:
        raise Image.DecompressionBombError
    if not _opencv_reads(tags):
        raise NotImplementedError("this kind of TIFF")
    profile = tags.get(_TAG.InterColorProfile)
    levels = _sixteen_bit(_decoded_by_opencv(file), has_profile=bool(profile))
    image = Image.fromarray(eight_bit(levels))
    image.format = "TIFF"
    image.info.update({"icc_profile": profile, _DECODED: levels[..., :3]})
    return image


def _deep_grey(image: Image.Image) -> np.ndarray:
    levels = np.asarray(image)
    tags = getattr(image, "tag_v2", {})
    if _bits(tags) == 12:
        levels = np.rint(levels * (65535 / 4095)).astype(np.uint16)
    elif image.mode == "I" and tags.get(_TAG.SampleFormat, (1,)) == (1,):
        levels = levels.view(np.uint32)  # Pillow reads unsigned numbers as signed ones
    levels = _sixteen_bit(levels, has_profile=bool(image.info.get("icc_profile")))
    return 65535 - levels if tags.get(_TAG.PhotometricInterpretation) == _WHITE_IS_ZERO else levels


def _sixteen_bit(levels: np.ndarray, *, has_profile: bool) -> np.ndarray:
    """Scale levels to uint16. Files with 32 bits do not say which level is white, so we go by their values."""
    if levels.dtype.kind != "f":
        white = 65535 if levels.max() <= 65535 else np.iinfo(levels.dtype).max
    elif has_profile:
        white = 1
    else:
        # A colour photo's highlights can be far above white, while a grey map can be nearly all black.
        level = np.nanmax(levels) if levels.ndim == 2 else np.nanmean(levels)
        white = next((top for top in (1, 255) if level < 1.5 * top), 65535)
    scaled = np.nan_to_num(levels.astype(np.float32) * (65535 / white))
    return np.rint(np.clip(scaled, 0, 65535)).astype(np.uint16)


def _tiff_tags(file: BinaryIO) -> Image.Exif:
    tags = Image.Exif()
    file.seek(0)
    tags.load_from_fp(file)
    return tags


def _bits(tags: Mapping[int, Any]) -> int:
    return int(np.max(tags.get(_TAG.BitsPerSample, 1)))


def _opencv_reads(tags: Mapping[int, Any]) -> bool:
    """Tell whether OpenCV gets a TIFF right. It scrambles separate planes, and drops the alpha of grey."""
    layout = tags.get(_TAG.PhotometricInterpretation), tags.get(_TAG.SamplesPerPixel, 1)
    is_half_float = _bits(tags) == 16 and np.max(tags.get(_TAG.SampleFormat, 1)) == 3
    return (
        layout in ((_BLACK_IS_ZERO, 1), (_RGB, 3), (_RGB, 4))
        and _bits(tags) > 8
        and not is_half_float
        and tags.get(_TAG.PlanarConfiguration, 1) == 1
        and np.max(tags.get(_TAG.ExtraSamples, 0)) != _PREMULTIPLIED
    )


def _decoded_by_opencv(file: BinaryIO) -> np.ndarray:
    """Return RGB or RGBA in the file's own type. Like Pillow, OpenCV turns a TIFF upright, but not a PNG."""
    import cv2  # slow to load, and ordinary pictures do without it

    file.seek(0)
    levels = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if levels is None:
        raise ValueError("OpenCV cannot decode it")
    if levels.ndim == 2:
        return levels[..., None].repeat(3, axis=2)
    return levels[..., [2, 1, 0, 3][: levels.shape[2]]]
