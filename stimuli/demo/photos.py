"""Photos for the demo: varied crops of the open photographs that come inside scikit-image."""

import importlib.resources
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from ..pictures.reading import read_picture
from ..rsvp.picture_pool import LANDSCAPE_PX

_ANIMALS = ("chelsea.png",)
_OTHERS = (
    "astronaut.png",
    "brick.png",
    "camera.png",
    "coffee.png",
    "coins.png",
    "grass.png",
    "gravel.png",
    "hubble_deep_field.jpg",
    "ihc.png",
    "motorcycle_left.png",
    "retina.jpg",
    "rocket.jpg",
)


@cache
def bundled_photo(name: str) -> np.ndarray:
    """Return one of scikit-image's photos, by file name; `skimage.data` itself might try a download."""
    return read_picture(str(importlib.resources.files("skimage") / "data" / name))


def write_demo_photos(folder: Path, n_targets: int, n_distractors: int, seed: int = 0) -> tuple[Path, Path]:
    """Write crops of a cat, and of other things, into two subfolders; return those."""
    rng = np.random.default_rng(seed)
    groups = {"animals": (_ANIMALS, n_targets, 0.55), "others": (_OTHERS, n_distractors, 0.3)}
    for subfolder, (names, count, least_share) in groups.items():
        (folder / subfolder).mkdir(parents=True, exist_ok=True)
        for number in range(count):
            name = names[number % len(names)]
            crop = _random_crop(Image.fromarray(bundled_photo(name)), least_share, rng)
            crop.save(folder / subfolder / f"{Path(name).stem}_{number:03}.jpg", quality=92)
    return folder / "animals", folder / "others"


def _random_crop(photo: Image.Image, least_share: float, rng: np.random.Generator) -> Image.Image:
    aspect = LANDSCAPE_PX[0] / LANDSCAPE_PX[1]
    width = min(photo.width, photo.height * aspect) * rng.uniform(least_share, 1)
    left, top = rng.uniform(0, photo.width - width), rng.uniform(0, photo.height - width / aspect)
    crop = photo.resize(
        LANDSCAPE_PX, Image.Resampling.BICUBIC, (left, top, left + width, top + width / aspect)
    )
    gain = rng.uniform(0.7, 1.25)
    crop = crop.point([min(255, round(level * gain)) for level in range(256)] * 3)
    return crop.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if rng.random() < 0.5 else crop
