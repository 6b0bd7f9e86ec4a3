"""Awkward pictures and videos, through the commands."""

import json
import shutil
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from support.tutorial import run_command
from support.videos import BLUE, GREEN, GREY, RED, corner_colours, quadrants, write_video
from surpriselab.experiments.mtv.playback import Decoder, frame_rate_hz
from surpriselab.stimuli.video.reading import open_video
from surpriselab.study.mtv.film_parts import FilmPlace
from surpriselab.study.screen import Rectangle


@pytest.fixture
def awkward(shared_data):
    return shared_data / "awkward_inputs"


def make_set(folder, output):
    folders = ("--targets", folder / "targets", "--distractors", folder / "others")
    run_command("rsvp", "make", *folders, "-n", 4, "--size", "96x64", "-o", output)


def first_continuous_frame(videos, clips, size):
    run_command("mtv", "make", videos, "-o", clips, "--size", size)
    video = open_video(clips / "continuous_01.mp4")
    return video.converter(video.size_px, accurate=True)(next(video.decode())[0])


def test_profiles_with_srgb_in_their_names_are_applied(awkward, tmp_path):
    make_set(awkward / "icc-name-has-srgb", tmp_path / "set.csv")
    for name, centre in (("pixel_p3", (203, 82, 48)), ("gimp_linear", (128, 128, 128))):
        with Image.open(next((tmp_path / "set_pictures").glob(f"{name}_*"))) as picture:
            assert picture.getpixel((48, 32)) == centre


def test_phone_photos_are_read(awkward, tmp_path):
    make_set(awkward / "heic-ignored", tmp_path / "set.csv")
    record = json.loads((tmp_path / "set.csv.json").read_text())
    assert sum(photo.endswith(".HEIC") for photo in record["photos"].values()) == 3
    assert record["left_out"] == []


@pytest.mark.parametrize("command", ["surprise", "saliency"])
def test_a_tiled_heic_has_the_maps_of_the_whole_picture(awkward, tmp_path, command):
    for name in ("IMG_0001.HEIC", "same_picture.png"):
        run_command(command, awkward / "heic-one-tile" / name, "-o", tmp_path / f"{name}.npz")
    heic, png = (
        np.load(path)["combined" if command == "surprise" else "integrated"]
        for path in sorted(tmp_path.glob("*.npz"))
    )
    assert heic.shape == png.shape == (1, 32, 32)
    assert heic.argmax() == png.argmax()
    # The HEIC file is lossy at the edge of its disc, and saliency's colour map is sensitive to that.
    assert np.corrcoef(heic.ravel(), png.ravel())[0, 1] > (0.999 if command == "surprise" else 0.95)


def test_hlg_highlights_stay_distinct(awkward, tmp_path):
    pixels = first_continuous_frame(awkward / "hlg-clipped" / "videos", tmp_path, "320x240")
    np.testing.assert_allclose(pixels[120, 20::40, 1], [61, 136, 188, 217, 228, 238, 245, 255], atol=1)


def test_hd_without_tags_becomes_a_small_clip_in_the_right_colours(tmp_path):
    write_video(tmp_path / "hd.mp4", [quadrants(1280, 720)] * 6, 5, matrix="ITU709")
    pixels = first_continuous_frame(tmp_path, tmp_path / "clips", "128x72")
    np.testing.assert_allclose(corner_colours(pixels), [RED, GREEN, BLUE, GREY], atol=3)


def test_stamps_out_of_order_give_50_even_frames_everywhere(awkward, tmp_path):
    source, even_ms = awkward / "stamps-out-of-order" / "remuxed.mp4", 40 * np.arange(50)
    for command in ("surprise", "saliency"):
        run_command(command, source, "-o", tmp_path / "maps.npz")
        np.testing.assert_allclose(np.load(tmp_path / "maps.npz")["time_ms"], even_ms)
    assert run_command("mtv", "cuts", source) == "No cuts found.\n"

    shutil.copy(source, tmp_path)
    run_command("mtv", "make", tmp_path, "-o", tmp_path / "clips", "--size", "160x120", "--rate", 25)
    frames = pd.read_csv(tmp_path / "clips" / "frames.csv").query("condition == 'continuous'")
    np.testing.assert_allclose(frames[["source_frame", "source_time_ms"]].T, [range(50), even_ms])

    video = open_video(source)
    with closing(Decoder(video, Rectangle(0, 0, 160, 120), FilmPlace(0, 0))) as decoder:
        np.testing.assert_allclose([frame.time_ms for frame in iter(decoder.take, None)], even_ms)
    assert frame_rate_hz(video) == pytest.approx(25)
