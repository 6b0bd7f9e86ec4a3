"""Videos for the demo, animated from the open photographs that come inside scikit-image."""

from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np

from ...core.files import atomic_path
from ..pictures.reading import fitted
from ..video.writing import writing_video
from .photos import bundled_photo

SCENES = {  # a background, and what drifts across it
    "coffee.png": "chelsea.png",
    "rocket.jpg": "astronaut.png",
    "motorcycle_left.png": "retina.jpg",
    "hubble_deep_field.jpg": "rocket.jpg",
}
VIDEO_SIZE_PX = (320, 240)
_DISC_PX = 48
_PAN_PX = 40
VIDEO_RATE_HZ = 12
_N_FRAMES = 60


def write_scene(folder: Path, background: str) -> None:
    """Pan slowly over one photo while a disc cut from another wanders across it."""
    (width, height), phase = VIDEO_SIZE_PX, list(SCENES).index(background)
    scene = fitted(bundled_photo(background), (width + _PAN_PX, height))
    disc = fitted(bundled_photo(SCENES[background]), (_DISC_PX, _DISC_PX))
    inside = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, disc.shape[:2])[..., None] > 0
    with (
        atomic_path(folder / f"{Path(background).stem}.mp4", sync=False) as path,
        writing_video(path, VIDEO_SIZE_PX, Fraction(VIDEO_RATE_HZ), crf=18) as write,
    ):
        for frame, share in enumerate(np.linspace(0, 1, _N_FRAMES)):
            pixels = scene[:, round(share * _PAN_PX) :][:, :width].copy()
            x = round((width - _DISC_PX) * (1 + np.sin(4 * share + 2 * phase)) / 2)
            y = round((height - _DISC_PX) * (1 + np.cos(7 * share + phase)) / 2)
            np.copyto(pixels[y : y + _DISC_PX, x : x + _DISC_PX], disc, where=inside)
            write(pixels, frame)
