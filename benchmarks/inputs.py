"""Inputs of three sizes for the commands' benchmark, made from real photos, footage and gaze."""

import shutil
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from surpriselab.core.workers import parallel_map
from surpriselab.stimuli.pictures.reading import find_pictures
from surpriselab.stimuli.video.reading import open_video
from surpriselab.stimuli.video.writing import splice, writing_video

_RATE_HZ = Fraction(30)
_FOOTAGE = ("BQMall", "Kimono", "FourPeople", "Tennis")
_FRAMES_EACH = 220


@dataclass(frozen=True)
class Scale:
    """How much there is of everything."""

    sequences: int
    distractors: int
    observers: int
    videos: int
    frames_each: int
    asc_copies: int  # of a minute of binocular gaze at 500 Hz
    fixation_copies: int  # of 12,000 fixations; 0 for one observer on one photo


SCALES = {
    "tiny": Scale(
        sequences=20, distractors=32, observers=4, videos=2, frames_each=30, asc_copies=1, fixation_copies=0
    ),
    "paper": Scale(1000, 2000, 8, 50, 660, 35, 1),
    "tenfold": Scale(10_000, 20_000, 8, 500, 660, 350, 10),
}


def write_inputs(data: Path, folder: Path, scale: Scale) -> None:
    """Fill a folder with animals/, others/, videos/, film.mp4, excerpt.mp4, gaze.asc, fixations.csv, stimuli/."""
    photos = data / "animal_photos"
    _write_crops(photos / "animal", folder / "animals", scale.sequences // 2 + 5)
    _write_crops(photos / "no_animal", folder / "others", scale.distractors)
    _write_videos(data / "video_gaze" / "videos", folder, scale)
    lengthened(data / "lab_files/eyelink/mne/test_eyelink.asc", scale.asc_copies, folder / "gaze.asc")
    shutil.copytree(
        data / "video_gaze" / "videos" if scale.fixation_copies else data / "still_gaze" / "images",
        folder / "stimuli",
        copy_function=shutil.copyfile,
        dirs_exist_ok=True,
    )
    if scale.fixation_copies:
        fixations = pd.read_csv(data / "video_gaze" / "fixations.csv")
        copies = [
            fixations.assign(observer=fixations["observer"] + 100 * n) for n in range(scale.fixation_copies)
        ]
        pd.concat(copies).to_csv(folder / "fixations.csv", index=False)
    else:
        pd.read_csv(data / "still_gaze" / "fixations.csv").head(400).to_csv(
            folder / "fixations.csv", index=False
        )


def _write_crops(source: Path, folder: Path, count: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    list(parallel_map(partial(_write_crop, find_pictures(source), folder), range(count)))


def _write_crop(photos: list[Path], folder: Path, number: int) -> None:
    with Image.open(photos[number % len(photos)]) as photo:
        left, top, right, bottom = np.random.default_rng(number).uniform(0, 0.2, 4) * (photo.size * 2)
        box = (left, top, photo.width - right, photo.height - bottom)
        photo.resize((256, 384), box=box).save(folder / f"{number}.jpg", quality=90)


def _write_videos(source: Path, folder: Path, scale: Scale) -> None:
    """Write footage at 640x480 and 30 Hz, as separate videos and as one film."""
    shots, shot_frames = [folder / f"{name}.mp4" for name in _FOOTAGE], min(_FRAMES_EACH, scale.frames_each)
    for shot in shots:
        video = open_video(source / shot.name)
        convert = video.converter((640, 480))
        with writing_video(shot, (640, 480), _RATE_HZ, crf=23) as write:
            for tick, (frame, _) in zip(range(shot_frames), video.decode(), strict=False):
                write(convert(frame), tick)
    (folder / "videos").mkdir(exist_ok=True)
    film = []
    for number in range(scale.videos):
        # Some end a few frames early, so that no two videos are the same file.
        pieces = [
            (shots[(number + n) % len(shots)], 0, shot_frames)
            for n in range(scale.frames_each // shot_frames)
        ]
        splice(
            folder / "videos" / f"{number}.mp4",
            [*pieces[:-1], (pieces[-1][0], 0, shot_frames - number // 4 % 200)],
            _RATE_HZ,
        )
        film += pieces
    splice(folder / "film.mp4", film, _RATE_HZ)
    splice(folder / "excerpt.mp4", film[: max(1, len(film) // 15)], _RATE_HZ)


def lengthened(source: Path, copies: int, path: Path) -> Path:
    """Write a real recording with its samples and events repeated, each copy later than the last."""
    lines = source.read_text().splitlines()
    first = next(index for index, line in enumerate(lines) if line[:1].isdigit())
    end = next(index for index, line in enumerate(lines) if line.startswith("END"))
    span_ms = 2 * sum(line[:1].isdigit() for line in lines)
    stamps = {"SFIX": [2], "SSACC": [2], "SBLINK": [2], "EFIX": [2, 3], "ESACC": [2, 3], "EBLINK": [2, 3]}

    def later(line: str, shift_ms: int) -> str:
        if line[:1].isdigit():
            stamp, rest = line.split("\t", 1)
            return f"{int(stamp) + shift_ms}\t{rest}\n"
        words = line.split()
        for index in stamps.get(words[0], [1]):
            words[index] = str(int(words[index]) + shift_ms)
        return "\t".join(words) + "\n"

    with path.open("w") as file:
        file.write("\n".join(lines[:first]) + "\n")
        for copy in range(copies):
            file.writelines(later(line, copy * span_ms) for line in lines[first:end])
        file.write(later(lines[end], (copies - 1) * span_ms))
    return path
