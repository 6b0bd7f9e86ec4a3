"""The frames of an animated GIF, PNG, WebP or AVIF, with the times at which a browser shows them."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence

from .files import count_pictures, is_heif, opened_picture
from .reading import PICTURE_SUFFIXES, shown_pixels

_ANIMATED_FORMATS = ("GIF", "PNG", "WEBP", "AVIF")
_TOO_BRIEF_MS, _SLOWED_MS = 10, 100  # browsers slow down frames that are this brief


def is_picture(path: Path) -> bool:
    """Tell whether a file is a picture, still or animated."""
    return path.suffix.lower() in PICTURE_SUFFIXES or is_heif(path)


def is_animation(path: Path) -> bool:
    """Tell whether a file is a picture with frames that are shown one after the other."""
    if not is_picture(path):
        return False
    with opened_picture(path) as (image, file):
        return image.format in _ANIMATED_FORMATS and count_pictures(image, file) > 1


def frame_durations_ms(path: Path) -> np.ndarray:
    """Return how long each frame lasts."""
    with opened_picture(path) as (image, _):
        durations_ms = np.array([frame.info.get("duration", 0) for frame in _frames(image)], float)
    return np.where(durations_ms <= _TOO_BRIEF_MS, _SLOWED_MS, durations_ms)


def animation_frames(path: Path) -> Iterator[np.ndarray]:
    """Yield each frame's uint8 sRGB pixels, once, however often the animation loops."""
    with opened_picture(path) as (image, file):
        for frame in _frames(image):
            position = file.tell()
            yield shown_pixels(frame, file)
            file.seek(position)  # Pillow reads the next frame from where it stopped


def _frames(image: Image.Image) -> Iterator[Image.Image]:
    # An animated PNG can start with a still for viewers that cannot animate, which is not one of its frames.
    n_skipped = 1 if image.info.get("default_image") else 0
    for frame in islice(ImageSequence.Iterator(image), n_skipped, None):
        frame.load()  # WebP and AVIF tell a frame's duration only then
        yield frame
