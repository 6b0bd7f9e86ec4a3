"""Small studies, sets and clips for tests of sessions, and the BIDS validator."""

import json
import shutil
import subprocess
import sysconfig
from fractions import Fraction

import numpy as np
from PIL import Image

from support.needs import need
from surpriselab.stimuli.rsvp.sequences import RsvpSequence
from surpriselab.stimuli.rsvp.set_files import set_table
from surpriselab.stimuli.video.writing import writing_video
from surpriselab.study.folder import create_study

CONDITIONS = ("original", "made_easy", "made_hard")


def new_study(folder, settings=""):
    """Make a study with a measured screen; `settings` is further TOML, which may go on under [screen]."""
    create_study(folder)
    (folder / "study.toml").write_text(
        f"[screen]\nwidth_cm = 40\ndistance_cm = 60\n{settings}", encoding="utf-8"
    )
    return folder


def write_set(folder, n=4, *, name="set", condition="original", size_px=(32, 32), seed=0):
    """Write a set of noise pictures, whose even rows have a target. A condition is a shuffle of the original."""
    folder.mkdir(parents=True, exist_ok=True)

    def picture(number):
        path = folder.resolve() / f"picture_{seed}_{number}.png"
        if not path.exists():
            noise = np.random.default_rng([seed, number]).integers(0, 256, (*size_px[::-1], 3), np.uint8)
            Image.fromarray(noise).save(path)
        return path

    distractors, sequences = [picture(number) for number in range(30)], []
    for row in range(n):
        chosen = np.random.default_rng(row).permutation(30)[:19]
        order = np.random.default_rng([row, CONDITIONS.index(condition)]).permutation(chosen)
        pictures, position = [distractors[index] for index in order], 6 + row % 10
        pictures.insert(position - 1, picture(100 + row) if row % 2 == 0 else picture(99))
        source = f"{name}{row}"
        positions = (position, None) if row % 2 == 0 else (None, position)
        own_name = source if condition == "original" else f"{source}_{condition}"
        sequences.append(RsvpSequence(own_name, tuple(pictures), *positions, source, condition))
    path = folder / (f"{name}.csv" if condition == "original" else f"{name}_{condition}.csv")
    set_table(sequences, path).to_csv(path, index=False)
    return path


def write_clips(folder, names=("a.mp4", "b.mp4", "c.mp4"), n_frames=30, rate_hz=30):
    """Write videos whose frames show their own number in binary, for `frame_number`."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        with writing_video(folder / name, (64, 48), Fraction(rate_hz), crf=10) as write:
            for frame in range(n_frames):
                pixels = np.zeros((48, 64, 3), np.uint8)
                pixels[:24] = np.repeat(255 * (frame >> np.arange(8) & 1), 8)[:, None]
                pixels[24:, :, 0] = 255
                write(pixels, frame)
    return folder


def frame_number(pixels):
    """Read the number off a frame of `write_clips`, at any size; None for anything else, or upside down."""
    if pixels is None:
        return None
    height, width, _ = pixels.shape
    red, green, _ = pixels[3 * height // 4, width // 2]
    if red < 200 or green > 60:
        return None
    return sum(int(pixels[height // 4, (2 * bit + 1) * width // 16, 1] > 127) << bit for bit in range(8))


def bids_errors(study):
    """Return the errors that the BIDS validator finds."""
    validator = shutil.which("bids-validator-deno", path=sysconfig.get_path("scripts"))
    need(validator, "bids-validator-deno")
    result = subprocess.run(
        [validator, str(study), "--format", "json"], capture_output=True, encoding="utf-8"
    )
    issues = json.loads(result.stdout)["issues"]["issues"]
    return [issue for issue in issues if issue["severity"] == "error"]
