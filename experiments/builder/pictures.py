"""An export's pictures: PNG files that need no turning or colour conversion, since PsychoPy does neither."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ...core.errors import InputError
from ...core.progress import track
from ...core.workers import parallel_map
from ...stimuli.pictures.files import opened_picture
from ...stimuli.pictures.reading import Size, picture_size, shown_pixels, write_picture


def export_pictures(checksums: Mapping[Path, str], folder: Path) -> tuple[dict[Path, Path], Size]:
    """Write each picture into `folder` as `rsvp run` would show it. Return where each went, and their size."""
    folder.mkdir()
    first = next(iter(checksums))
    size_px = picture_size(first)
    copies = {path: folder / _name(path, sha256) for path, sha256 in checksums.items()}
    originals = {copy: path for path, copy in copies.items()}

    def export(copy: Path) -> None:
        path = originals[copy]
        with opened_picture(path) as (image, file):
            pixels = shown_pixels(image, file)
            is_plain = (image.format, image.mode) == ("PNG", "RGB") and not image.info
            is_plain = is_plain and np.array_equal(np.asarray(image), pixels)
        if pixels.shape[1::-1] != size_px:
            raise InputError(
                f"{path}: {pixels.shape[1]}x{pixels.shape[0]} px, but {first.name} is "
                f"{size_px[0]}x{size_px[1]}. Give all pictures one size, as `rsvp make` does."
            )
        if is_plain:  # encoding it again would take most of the export's time
            shutil.copyfile(path, copy)
        else:
            write_picture(copy, pixels)

    list(track(parallel_map(export, originals), "Writing pictures", len(originals)))
    return copies, size_px


def _name(path: Path, sha256: str) -> str:
    """Return a name that stands for the picture's content, and that every system and PsychoPy take as it is."""
    stem = re.sub("_[0-9a-f]{10}$", "", path.stem)
    return f"{re.sub('[^a-z0-9-]+', '_', stem.lower())[:40]}_{sha256[:10]}.png"
