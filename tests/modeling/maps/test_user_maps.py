import numpy as np
import pytest
from PIL import Image

from support.scoring import FRAME_MS, HEIGHT, WIDTH, saccade_table, write_clip
from surpriselab.cli.gaze_scores import model_options
from surpriselab.core.errors import InputError
from surpriselab.workflows import score_gaze

CELLS = [(4, 4), (5, 7), (4, 6)]  # where the saccade during each frame lands
IDEAL = np.zeros((3, 10, 12))
IDEAL[range(3), *zip(*CELLS, strict=True)] = 255
PIXELS = np.pad(IDEAL.repeat(16, 1).repeat(16, 2), ((0, 0), (0, 8), (0, 0))).astype(np.uint8)


@pytest.fixture
def score(tmp_path):
    write_clip(tmp_path / "videos" / "a.mp4", np.zeros((3, HEIGHT, WIDTH, 3), np.uint8))
    y_px, x_px = np.transpose(CELLS) * 16 + 8
    table = saccade_table(tmp_path / "gaze.csv", np.arange(3) * FRAME_MS + 20, x_px, y_px)

    def run(write):
        (tmp_path / "maps").mkdir()
        write(tmp_path / "maps" / "a")
        options = {"models": (), "maps": {"mine": tmp_path / "maps"}, "leaky": False}
        return score_gaze(table, tmp_path / "videos", **options).table.set_index("model").loc["mine"]

    return run


def write_frames(stem):
    stem.mkdir()
    for number, frame in zip((9, 10, 11), PIXELS, strict=True):
        Image.fromarray(frame).save(stem / f"{number}.png")


FORMS = {
    "cells": lambda stem: np.save(stem, IDEAL),
    "pixels": lambda stem: np.save(stem, PIXELS),
    "half size": lambda stem: np.save(stem, PIXELS[:, ::2, ::2] > 0),
    "logs": lambda stem: np.save(stem, np.log(IDEAL + 1e-3)),
    "timed": lambda stem: np.savez(stem, maps=IDEAL.repeat(2, 0), time_ms=np.arange(6) * 20, other=[1]),
    "frames": write_frames,
    "video": lambda stem: write_clip(stem.with_suffix(".mkv"), PIXELS[..., None].repeat(3, 3)),
}


@pytest.mark.parametrize("form", FORMS)
def test_an_ideal_map_scores_100_in_every_form(score, form):
    row = score(FORMS[form])
    assert row["doh"] == pytest.approx(100)
    assert row["nss"] == pytest.approx(np.sqrt(119))


def test_one_picture_stands_for_every_frame(score):
    row = score(lambda stem: Image.fromarray(PIXELS.max(axis=0)).save(stem.with_suffix(".png")))
    assert row["auc"] == pytest.approx(1 - 1.5 / 120)


def test_a_constant_map_of_any_size_stays_flat(score):
    assert score(lambda stem: np.save(stem, np.full((77, 91), 0.3)))["n_flat"] == 3


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda stem: None, "no maps for a.mp4"),
        (lambda stem: np.save(stem, IDEAL[:2]), "holds 2 maps, but a.mp4 has 3 frames"),
        (lambda stem: np.save(stem, IDEAL * np.nan), "a.npy: holds NaN"),
        (lambda stem: np.save(stem, IDEAL.swapaxes(1, 2)), "lies sideways"),
        (lambda stem: np.save(stem, IDEAL[None]), r"expected \[y, x\] or \[frame, y, x\]"),
        (lambda stem: np.save(stem, np.array([{}])), "not an array of numbers"),
        (lambda stem: stem.with_suffix(".npz").write_text("text"), "damaged"),
        (lambda stem: np.savez(stem, one=IDEAL, two=IDEAL), "Name the one to score 'maps'"),
        (lambda stem: np.savez(stem, maps=IDEAL, time_ms=[0, 0.04, 0.08]), "Check its unit"),
        (lambda stem: Image.new("RGB", (20, 20), "blue").save(stem.with_suffix(".png")), "is in colour"),
        (
            lambda stem: write_clip(stem.with_suffix(".mp4"), np.zeros((9, 16, 16, 3), np.uint8)),
            "neither the",
        ),
    ],
)
def test_maps_that_could_be_misread_are_refused(score, write, message):
    with pytest.raises(InputError, match=message):
        score(write)


def test_the_command_line_names_maps_after_their_folder_unless_told(tmp_path):
    options = model_options("paper, learned", [str(tmp_path / "gbvs"), f"deep={tmp_path}"])
    assert options == {"models": ["paper", "learned"], "maps": {"gbvs": tmp_path / "gbvs", "deep": tmp_path}}
    with pytest.raises(InputError, match="two folders of maps are called 'out'"):
        model_options(None, ["one/out", "two/out"])
