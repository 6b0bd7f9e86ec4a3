"""Time the video commands, from an H.264 file to their results on disk.

    python benchmarks/video.py SHARED_DATA [--hour]

`--hour` also runs `saliency` and `surprise` on an hour of video, for their memory. That needs 8 GB of disk.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from fractions import Fraction
from pathlib import Path

from yardstick import yardstick_seconds

from surpriselab.stimuli.video import open_video
from surpriselab.stimuli.video_writer import splice, writing_video

RATE_HZ = Fraction(30)
FOOTAGE = ("BQMall", "Kimono", "FourPeople", "Tennis")
FRAMES_EACH = 240


def write_sources(videos: Path, folder: Path) -> list[Path]:
    """Write real footage at 640x480 and 30 Hz, compressed as a camera would."""
    folder.mkdir()
    for name in FOOTAGE:
        video = open_video(videos / f"{name}.mp4")
        convert = video.converter((640, 480))
        with writing_video(folder / f"{name}.mp4", (640, 480), RATE_HZ, crf=23) as write:
            for tick, (frame, _) in zip(range(FRAMES_EACH), video.decode(), strict=False):
                write(convert(frame), tick)
    return sorted(folder.iterdir())


def film(sources: list[Path], n_frames: int) -> Path:
    path = sources[0].parent.with_name(f"{n_frames}.mp4")
    starts = range(0, n_frames, FRAMES_EACH)
    pieces = [
        (sources[n % len(sources)], 0, min(FRAMES_EACH, n_frames - start)) for n, start in enumerate(starts)
    ]
    splice(path, pieces, RATE_HZ)
    return path


def measure(label: str, n_frames: int, yardstick_s: float, *arguments: object) -> None:
    """Print a command's speed, start-up included, and its peak memory."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "surpriselab.cli", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    wall_s, cpu_s = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    if status:
        sys.exit(f"{label} failed")
    print(
        f"{label:19}{n_frames:7} frames {wall_s:6.1f} s {n_frames / wall_s:5.0f} frames/s "
        f"{1000 * cpu_s / n_frames:7.2f} CPU ms/frame ({cpu_s / n_frames / yardstick_s:.4f} Y) "
        f"{usage.ru_maxrss / 1024:4.0f} MB",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared_data", type=Path)
    parser.add_argument("--hour", action="store_true")
    options = parser.parse_args()
    yardstick_s = yardstick_seconds()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["SURPRISELAB_CACHE"] = str(folder / "cache")
        sources = write_sources(options.shared_data / "video_gaze" / "videos", folder / "sources")
        measure(
            "(compiling)",
            1,
            yardstick_s,
            "saliency",
            "--learned",
            film(sources, 1),
            "-o",
            folder / "maps.npz",
        )
        for n_frames in (30, 3000, *[108_000] * options.hour):
            path = film(sources, n_frames)
            for command in ("saliency", "surprise", *["saliency --learned"] * (n_frames <= 3000)):
                measure(command, n_frames, yardstick_s, *command.split(), path, "-o", folder / "maps.npz")
                (folder / "maps.npz").unlink()
            measure("mtv cuts", n_frames, yardstick_s, "mtv", "cuts", path)
        n_frames = FRAMES_EACH * len(sources)
        measure("mtv make", n_frames, yardstick_s, "mtv", "make", folder / "sources", "-o", folder / "clips")


if __name__ == "__main__":
    main()
