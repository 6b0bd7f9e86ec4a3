"""The MTV part of `demo`: source videos, clips, simulated eyes and their report."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from ..core.files import PathLike, atomic_path
from ..core.workers import parallel_map
from ..stimuli.demo.photos import bundled_photo
from ..stimuli.pictures.reading import fitted
from ..stimuli.video.writing import writing_video
from ..study.folder import create_study, is_study
from ..study.sessions import read_sessions
from .mtv_make import make_mtv_clips
from .mtv_report import report_mtv
from .mtv_simulate import simulate_mtv_sessions

_SCENES = {  # a background, and what drifts across it
    "coffee.png": "chelsea.png",
    "rocket.jpg": "astronaut.png",
    "motorcycle_left.png": "retina.jpg",
    "hubble_deep_field.jpg": "rocket.jpg",
}
_SIZE_PX = (320, 240)
_DISC_PX = 48
_PAN_PX = 40
_RATE_HZ = 12
_N_FRAMES = 60
_N_OBSERVERS = 5


def run_mtv_demo(folder: PathLike, *, workers: int | None = None) -> Iterator[str]:
    """Make a small simulated MTV study in `folder`, yielding a line on each thing made."""
    folder = Path(folder)
    videos, clips, study = folder / "videos", folder / "clips", folder / "mtv_study"
    list(parallel_map(partial(_write_scene, videos), _SCENES, workers=workers))
    yield f"{len(_SCENES)} short videos, animated from open photos: {videos}"
    make_mtv_clips(videos, clips, size_px=_SIZE_PX, rate_hz=_RATE_HZ, workers=workers)
    yield f"MTV-style clips and their continuous controls: {clips}"
    if not is_study(study):
        create_study(study, width_cm=53, distance_cm=80)
    if not read_sessions(study, "mtv"):  # a second run would add observers
        simulate_mtv_sessions(clips, _N_OBSERVERS, study=study, condition="all", workers=workers)
    yield f"A study with {_N_OBSERVERS} simulated eyes: {study}"
    report = report_mtv(study, folder / "mtv_report.html", workers=workers)
    yield f"Its report, with a viewer: {report.path}"


def _write_scene(folder: Path, background: str) -> None:
    """Pan slowly over one photo while a disc cut from another wanders across it."""
    (width, height), phase = _SIZE_PX, list(_SCENES).index(background)
    scene = fitted(bundled_photo(background), (width + _PAN_PX, height))
    disc = fitted(bundled_photo(_SCENES[background]), (_DISC_PX, _DISC_PX))
    inside = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, disc.shape[:2])[..., None] > 0
    with (
        atomic_path(folder / f"{Path(background).stem}.mp4", sync=False) as path,
        writing_video(path, _SIZE_PX, Fraction(_RATE_HZ), crf=18) as write,
    ):
        for frame, share in enumerate(np.linspace(0, 1, _N_FRAMES)):
            pixels = scene[:, round(share * _PAN_PX) :][:, :width].copy()
            x = round((width - _DISC_PX) * (1 + np.sin(4 * share + 2 * phase)) / 2)
            y = round((height - _DISC_PX) * (1 + np.cos(7 * share + phase)) / 2)
            np.copyto(pixels[y : y + _DISC_PX, x : x + _DISC_PX], disc, where=inside)
            write(pixels, frame)
