"""From a picture's stored levels to the sRGB pixels that a viewer with colour management shows."""

from typing import BinaryIO

import numpy as np
from PIL import Image

from ..colour_spaces import SRGB, SRGB_PRIMARIES, ColourSpace
from .colour_profiles import Profile, profile_mode, read_profile
from .deep_levels import deep_levels, eight_bit, is_deep_grey

BACKGROUND = 128  # the grey of the screen, which also shows through transparent pixels

_CHROMATICITY_TOLERANCE = 0.002
_GAMMA_TOLERANCE = 0.005


def in_srgb(image: Image.Image, file: BinaryIO) -> Image.Image:
    """Return an opened picture as 8-bit sRGB, on the screen's grey. An sRGB picture keeps its pixels."""
    image.load()
    colours = _stated_colours(image, file)
    # Without a conversion, the 8 bits that Pillow keeps of a colour picture are all that a screen shows.
    levels = deep_levels(image, file) if colours or is_deep_grey(image) else None
    alpha = _alpha(image)
    if levels is not None and colours:
        shown = Image.fromarray(colours.to_srgb(levels))
    elif levels is not None:
        shown = Image.fromarray(eight_bit(levels[..., 0])).convert("RGB")
    elif colours:
        stored = image if image.mode == "CMYK" else _rgb(image)
        shown = Image.fromarray(colours.to_srgb(np.asarray(stored)))
    else:
        shown = _rgb(image)
    return Image.composite(shown, Image.new("RGB", shown.size, (BACKGROUND,) * 3), alpha) if alpha else shown


def _rgb(image: Image.Image) -> Image.Image:
    if image.has_transparency_data:
        image = image.convert("RGBA")
    return image if image.mode == "RGB" else image.convert("RGB")


def _alpha(image: Image.Image) -> Image.Image | None:
    if not image.has_transparency_data:
        return None
    if is_deep_grey(image):
        return Image.fromarray(np.asarray(image) != image.info["transparency"])
    return image.convert("RGBA").getchannel("A")


def _stated_colours(image: Image.Image, file: BinaryIO) -> Profile | ColourSpace | None:
    """Return the colour space that the file states, or None for sRGB.

    Where a file states it in several ways, they are tried in the order that its format prescribes.
    """
    if image.format == "PNG" and (tags := _png_chunk(file, b"cICP")) and len(tags) == 4:
        space = ColourSpace.from_tags(tags[0], tags[1], full_range=bool(tags[3]))
    elif profile := image.info.get("icc_profile"):
        mode = profile_mode(profile)
        return read_profile(profile, mode) if mode and _profile_applies(mode, image) else None
    elif image.format == "PNG":
        space = _png_gamma_and_primaries(image)
    elif image.format == "AVIF":
        space = _avif_tags(file)
    elif nclx := image.info.get("nclx_profile"):
        space = ColourSpace.from_tags(nclx["color_primaries"], nclx["transfer_characteristics"])
    else:
        return None
    return None if space == SRGB else space


def _profile_applies(mode: str, image: Image.Image) -> bool:
    """Tell whether a profile for `mode` applies. Editors can leave one behind when they change the mode."""
    if image.mode in ("CMYK", "LAB") or mode == "CMYK":
        return mode == image.mode == "CMYK"  # Lab needs no profile
    if mode == "RGB" or Image.getmodebase(image.mode) == "L":
        return True
    pixels = np.asarray(_rgb(image))  # Pillow opens some grey pictures as colour ones
    return bool((pixels == pixels[..., :1]).all())


def _png_chunk(file: BinaryIO, name: bytes) -> bytes | None:
    """Return a chunk that comes before the pixels. Pillow passes over those that it does not know."""
    file.seek(8)
    while len(head := file.read(8)) == 8 and head[4:] != b"IDAT":
        length = int.from_bytes(head[:4])
        if head[4:] == name:
            return file.read(length)
        file.seek(length + 4, 1)
    return None


def _png_gamma_and_primaries(image: Image.Image) -> ColourSpace:
    if "srgb" in image.info:
        return SRGB
    gamma, primaries = image.info.get("gamma"), image.info.get("chromaticity", ())
    # Programs write a gamma of 1/2.2 to mean sRGB, whose curve this chunk cannot express.
    curve = 1 / gamma if gamma and abs(gamma - 1 / 2.2) > _GAMMA_TOLERANCE else "sRGB"
    if not _is_gamut(primaries) or np.allclose(primaries, SRGB_PRIMARIES, atol=_CHROMATICITY_TOLERANCE):
        primaries = SRGB_PRIMARIES
    return ColourSpace(primaries, curve)


def _is_gamut(chromaticities: tuple[float, ...]) -> bool:
    """Tell whether these are a white and three different primaries. Some programs write zeros."""
    if len(chromaticities) != 8 or chromaticities[1] <= 0:
        return False
    red, green, blue = np.reshape(chromaticities[2:], (3, 2))
    return bool(np.linalg.matrix_rank([green - red, blue - red]) == 2)


def _avif_tags(file: BinaryIO) -> ColourSpace:
    """Ask FFmpeg for the tags, which Pillow does not pass on."""
    import av

    file.seek(0)
    with av.open(file, "r", format="mp4") as container:
        codec = container.streams.video[0].codec_context
        return ColourSpace.from_tags(codec.color_primaries, codec.color_trc)
