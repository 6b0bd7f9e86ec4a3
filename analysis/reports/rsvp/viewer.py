"""The report's viewer, which plays a sequence beside its surprise. Pictures are embedded once each, as JPEG."""

import base64
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ....modeling.frame_statistics import STATISTICS
from ....modeling.rsvp.masking import FEATURES
from ....stimuli.pictures.reading import picture_size, read_picture
from ....stimuli.rsvp.sets import RsvpSequence
from ..report import Widget

LIMIT_SEQUENCES = 4000


def thumbnail_side_px(pictures: int) -> int:
    """Return a longer side for thumbnails that keeps all of them within several megabytes."""
    return 192 if pictures <= 400 else 128 if pictures <= 3000 else 64


def thumbnail(path: Path, side_px: int) -> bytes:
    """Return a picture as a small JPEG file."""
    size = picture_size(path)
    scale = min(1, side_px / max(size))
    return _jpeg(read_picture(path, (max(1, round(size[0] * scale)), max(1, round(size[1] * scale)))))


def _jpeg(pixels: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=70, optimize=True)
    return file.getvalue()


def viewer_widget(
    sequences: Sequence[RsvpSequence],
    statistics: Sequence[Mapping[str, np.ndarray]],
    thumbnails: Mapping[Path, bytes],
    outcomes: Mapping[str, str],
    picture_ms: float,
) -> Widget:
    """Return the viewer. `outcomes` says in a few words how observers answered each sequence."""
    index = {path: number for number, path in enumerate(thumbnails)}
    entries: list[dict[str, Any]] = []
    for sequence, computed in zip(sequences, statistics, strict=True):
        maps = computed["combined"][: len(sequence.pictures)].astype(np.float32)
        grey = np.rint(255 * maps / max(maps.max(), 1e-9)).astype(np.uint8)
        means = computed["surprise"][: len(maps), FEATURES.index("combined"), STATISTICS.index("mean")]
        entries.append(
            {
                "name": sequence.name,
                "about": f"{sequence.condition}, {outcomes.get(sequence.name, 'no usable answer')}",
                "target": sequence.target_position or 0,
                "pictures": [index[path] for path in sequence.pictures],
                "means": means.round(4).tolist(),
                "maps": base64.b64encode(_jpeg(np.vstack(list(grey)))).decode(),
            }
        )
    pictures = [base64.b64encode(content).decode() for content in thumbnails.values()]
    return Widget("rsvp_viewer.html", {"frameMs": picture_ms, "sequences": entries, "pictures": pictures})
