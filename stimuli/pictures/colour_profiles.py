"""Colours that a picture describes by an ICC profile, converted to sRGB by Little CMS."""

import io
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, product

import numpy as np
from PIL import Image, ImageCms

from ..colour_spaces import strips

_MODES = {b"GRAY": "L", b"RGB ": "RGB", b"CMYK": "CMYK"}
_ROUNDING_LEVELS = 1  # the makers of sRGB profiles round their numbers differently


def profile_mode(profile: bytes) -> str | None:
    """Return the Pillow mode of the pictures that a profile is for, as its header states."""
    return _MODES.get(profile[16:20])


@dataclass(frozen=True)
class Profile:
    """A profile that is not sRGB. Get one from `read_profile`."""

    mode: str
    _transform: ImageCms.ImageCmsTransform

    def to_srgb(self, levels: np.ndarray) -> np.ndarray:
        """Convert uint8 or uint16 [y, x, channel] to uint8 sRGB."""
        if self.mode == "L":
            levels = levels[..., :1]
        if levels.dtype == np.uint8:
            return self._converted(levels)
        return np.concatenate([self._interpolated(levels[rows]) for rows in strips(levels)])

    def _converted(self, levels: np.ndarray) -> np.ndarray:
        image = Image.frombytes(self.mode, levels.shape[1::-1], levels.tobytes())
        return np.asarray(self._transform.apply(image))

    def _interpolated(self, deep_levels: np.ndarray) -> np.ndarray:
        """Interpolate between the nearest 8-bit colours (tetrahedral interpolation).

        Pillow converts only 8 bits, and a linear profile's darkest 8-bit step is 13 levels of sRGB.
        """
        levels = deep_levels.astype(np.float32) / 257
        below = np.minimum(levels, 254).astype(np.uint8)
        fractions = levels - below
        steps = [0, *np.split(np.sort(fractions, axis=2), fractions.shape[2], axis=2), 1]
        corners = (
            (high - low) * self._converted(below + (fractions >= high)) for low, high in pairwise(steps)
        )
        return np.rint(sum(corners)).astype(np.uint8)


@lru_cache(maxsize=16)
def read_profile(profile: bytes, mode: str) -> Profile | None:
    """Return a profile, or None if it changes nothing, or is damaged, in which case viewers ignore it too."""
    # Little CMS's shortcut for grey is a coarse table, which is several levels off in the shadows.
    flags = ImageCms.Flags.NOCACHE | (ImageCms.Flags.NOOPTIMIZE if mode == "L" else ImageCms.Flags.NONE)
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB", flags=flags)
    except (OSError, ImageCms.PyCMSError):
        return None
    found = Profile(mode, transform)
    return None if _is_srgb(found) else found


def _is_srgb(profile: Profile) -> bool:
    """Tell by what a profile does to a set of colours. Its name is no guide: "Linear sRGB" is not sRGB."""
    if profile.mode == "CMYK":
        return False
    colours = [(level,) * 3 for level in range(256)]
    if profile.mode == "RGB":  # not the purest colours, where sRGB's steep start magnifies the rounding
        colours += product((64, 128, 192, 255), repeat=3)
    levels = np.array([colours], np.uint8)
    return bool(np.abs(profile.to_srgb(levels).astype(int) - levels).max() <= _ROUNDING_LEVELS)
