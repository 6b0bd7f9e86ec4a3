"""The report's viewer, which plays a sequence beside its surprise. Pictures are embedded once each, as JPEG."""

import base64
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from ....core.cache import Arrays, cached
from ....core.progress import track
from ....core.workers import parallel_map
from ....modeling.frame_statistics import STATISTICS
from ....modeling.rsvp.masking import FEATURES
from ....modeling.rsvp.statistics import sequence_statistics
from ....stimuli.pictures.reading import picture_size, read_picture
from ....stimuli.rsvp.sequences import RsvpSequence
from ...rsvp.agreement import answer_matrix, difficulty_classes
from ...rsvp.behaviour import is_held
from ..report import Block, Note, Section, Widget
from .parts import Part, ReportInputs

LIMIT_SEQUENCES = 4000


def thumbnail_side_px(pictures: int) -> int:
    """Return a longer side for thumbnails that keeps all of them within several megabytes."""
    if pictures <= 400:
        return 192
    return 128 if pictures <= 3000 else 64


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
                "second": sequence.second_target_position or 0,
                "frameMs": round(sequence.timing.soa_ms),
                "pictureMs": round(sequence.timing.picture_ms),
                "pictures": [index[path] for path in sequence.pictures],
                "means": means.round(4).tolist(),
                "maps": base64.b64encode(_jpeg(np.vstack(list(grey)))).decode(),
            }
        )
    pictures = [base64.b64encode(content).decode() for content in thumbnails.values()]
    return Widget("rsvp_viewer.html", {"sequences": entries, "pictures": pictures})


def _outcomes(trials: pd.DataFrame) -> dict[str, str]:
    wording = {
        True: "{class}, found by {hits} of {observers}",
        False: "no target, {hits} of {observers} said yes",
    }
    outcomes = {}
    for present, text in wording.items():
        classes = difficulty_classes(answer_matrix(trials[trials["target_present"] == present]))
        for row in classes.to_dict("records"):
            outcomes[row["sequence"]] = text.format_map(row)
    return outcomes


def viewer_part(inputs: ReportInputs) -> Part | None:
    """Return the viewer, if the pictures are at hand."""
    loaded, trials = inputs.data, inputs.usable_trials
    if loaded.picture_problem:
        return None
    held = loaded.trials[is_held(loaded.trials)]
    other_steps = set(held["sequence"]) - set(held.drop_duplicates("source")["sequence"])
    candidates = [sequence for name, sequence in loaded.sequences.items() if name not in other_steps]
    targets_first = sorted(candidates, key=lambda each: each.target_position is None)
    sequences = targets_first[:LIMIT_SEQUENCES]
    pictures = list(dict.fromkeys(path for sequence in sequences for path in sequence.pictures))
    side_px = thumbnail_side_px(len(pictures))

    def small(path: Path) -> bytes:
        def compute() -> Arrays:
            return {"jpeg": np.frombuffer(thumbnail(path, side_px), np.uint8)}

        return cached(compute, [path], "thumbnail", side_px)["jpeg"].tobytes()

    thumbnails = track(parallel_map(small, pictures), "Thumbnails", len(pictures))
    blocks: list[Block] = [
        "Each picture beside its combined surprise, on one scale within a sequence. Targets are outlined. "
        "A browser's timing is only approximate.",
        viewer_widget(
            sequences,
            sequence_statistics(sequences),
            dict(zip(pictures, thumbnails, strict=True)),
            _outcomes(trials),
        ),
    ]
    if other_steps:
        blocks.append(Note("Of a sequence's orders on the ladder, the viewer holds one."))
    if len(sequences) < len(candidates):
        blocks.append(
            Note(
                f"The viewer holds the first {LIMIT_SEQUENCES:,} sequences. Draw any other with `rsvp show`."
            )
        )
    return Section("Viewer", blocks), None
