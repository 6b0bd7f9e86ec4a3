"""The three model paths on one thread, beside the authors' C++, and their agreement with it.

python benchmarks/models.py ../shared/data
"""

import itertools
import sys
from functools import partial
from pathlib import Path

import numpy as np
from yardstick import ORIGINAL_Y, cpu_seconds, yardstick_seconds

from surpriselab.modeling import saliency, surprise
from surpriselab.stimuli import open_video, read_picture
from surpriselab.stimuli.pictures.reading import find_pictures, fitted

FRAMES = 200

# The stored outputs: a file, the toolkit's configuration, and our name for each of its maps.
_CHANNELS = {name: f"chan/{name}" for name in ("intensity", "color", "orientation", "flicker", "motion")}
_LEAVES = {"intensity": "chan/intensity", "red_green": "chan/h2", "blue_yellow": "chan/h1"} | {
    f"orientation_{45 * index}": f"chan/ori_{index}" for index in range(4)
}
_VIDEOS = ("pan_cut_360x300", "motion_640x480")
PATHS = {
    "RSVP surprise": (
        partial(surprise, preset="rsvp"),
        ["rsvp_384x256"],
        "surprise_HIO_6stages",
        {"combined": "final", **_LEAVES},
    ),
    "video surprise": (
        partial(surprise, preset="video"),
        _VIDEOS,
        "surprise_CFIOM",
        {"combined": "final", **_CHANNELS},
    ),
    "saliency": (saliency, _VIDEOS, "saliency_fancy", {"integrated": "final", **_CHANNELS}),
}


def main(data: Path) -> None:
    photos = np.stack(
        [read_picture(path, (384, 256)) for path in find_pictures(data / "animal_photos" / "animal")[:FRAMES]]
    )
    videos = sorted((data / "video_gaze" / "videos").iterdir())[-8:]
    shots = (itertools.islice(open_video(path).frames(), FRAMES // len(videos)) for path in videos)
    film = np.stack([fitted(pixels, (640, 480)) for shot in shots for pixels, _ in shot])
    yardstick_s = yardstick_seconds()
    print(f"Y = {1000 * yardstick_s:.1f} ms")
    for name, (model, files, config, maps) in PATHS.items():
        errors = []
        for file in files:
            stored = np.load(data / "original_toolkit" / f"{file}.npz")
            result = model(stored["frames"], frame_ms=float(stored["frame_ms"]))
            for ours, theirs in maps.items():
                pairs = zip(result[ours], stored[f"{config}/{theirs}"], strict=True)
                errors += [np.abs(a - b).max() / b.max() for a, b in pairs if b.any()]
        frames, frame_ms = (photos, 50) if name == "RSVP surprise" else (film, 1000 / 30)
        frame_s = cpu_seconds(partial(model, frames, frame_ms=frame_ms, workers=1), repeats=7) / len(frames)
        print(
            f"{name}: {1000 * frame_s:.2f} ms = {frame_s / yardstick_s:.4f} Y a frame, "
            f"{ORIGINAL_Y[name] * yardstick_s / frame_s:.1f}x the original; "
            f"largest error {max(errors):.1e} of a map's peak"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
