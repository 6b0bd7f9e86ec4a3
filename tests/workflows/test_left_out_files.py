"""Each file in a folder of stimuli is used, or named with a reason."""

import json
import os
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from support.tutorial import run_command
from support.videos import panning, scenery, write_video
from surpriselab.modeling.recognition import scores
from surpriselab.stimuli.pictures.reading import list_pictures
from surpriselab.study import InputError

LATIN_1_NAME = os.fsdecode(b"caf\xe9") if sys.platform == "linux" else None
only_on_linux = pytest.mark.skipif(LATIN_1_NAME is None, reason="other systems keep names in Unicode")


def with_strays(folder):
    (folder / "more").mkdir(parents=True)
    for name in ("IMG_1.CR2", "notes.txt", ".DS_Store", "._0.png", "Thumbs.db", "desktop.ini"):
        (folder / name).write_bytes(b"stray")
    return folder


def photos(folder, seeds):
    folder.mkdir(exist_ok=True)
    for seed in seeds:
        Image.fromarray(scenery(seed)).save(folder / f"{seed}.png")
    return folder


def add_damaged(folder):
    (folder / "empty.jpg").touch()
    (folder / "more" / "cut.png").write_bytes((folder / "0.png").read_bytes()[:500])


def reasons(result, printed, key="left_out"):
    """Return the record's reasons by file, after checking that the terminal gave them too."""
    entries = json.loads(result.with_name(f"{result.name}.json").read_text(encoding="utf-8"))[key]
    assert str(result.parents[1]) not in str(entries)
    assert all(entry["file"] in printed and entry["reason"] in printed for entry in entries)
    return {entry["file"]: entry["reason"] for entry in entries}


def make_set(tmp_path):
    folders = ("--targets", tmp_path / "animals", "--distractors", tmp_path / "others")
    return run_command("rsvp", "make", *folders, "-n", 4, "--size", "48x32", "-o", tmp_path / "set.csv")


@pytest.fixture
def no_network(monkeypatch):
    """Stand in for the network and its readout, which have tests of their own."""

    class Readout:
        def scores(self, features):
            return np.ones((len(features), 2))

    monkeypatch.setattr(scores, "load_network", lambda model: None)
    monkeypatch.setattr(scores, "picture_features", lambda network, pictures: pictures)
    monkeypatch.setattr(scores, "shipped_readout", Readout)
    monkeypatch.setattr(scores.cache, "store", lambda key, arrays: None)


def test_rsvp_make_names_what_it_leaves_out(tmp_path):
    animals, others = (
        photos(with_strays(tmp_path / "animals"), range(3)),
        photos(tmp_path / "others", range(10, 35)),
    )
    add_damaged(animals)
    shutil.copy(animals / "1.png", others / "misfiled.png")
    Image.fromarray(scenery(5)).save(
        others / "moving.gif", save_all=True, append_images=[Image.fromarray(scenery(6))]
    )
    printed = make_set(tmp_path)
    assert reasons(tmp_path / "set.csv", printed) == {
        "IMG_1.CR2": "camera RAW is not read. Export it as JPEG or TIFF.",
        "empty.jpg": "damaged, or not a picture. Replace or remove it.",
        "more/cut.png": "damaged, or not a picture. Replace or remove it.",
        "notes.txt": "not a kind of picture file that is read.",
        "misfiled.png": "it is a copy of 1.png in the other folder.",
    }
    assert "it holds 2 frames" in reasons(tmp_path / "set.csv", printed, "partly_used")["moving.gif"]


def test_recognise_goes_on_past_damaged_photos_and_ignores_its_own_result(tmp_path, no_network):
    add_damaged(photos(with_strays(tmp_path / "in"), range(2)))
    output = tmp_path / "in" / "scores.csv"
    for _ in range(2):
        printed = run_command("rsvp", "recognise", output.parent, "-o", output)
        assert set(reasons(output, printed)) == {"IMG_1.CR2", "empty.jpg", "more/cut.png", "notes.txt"}
    assert pd.read_csv(output)["picture"].tolist() == ["0.png", "1.png"]


@pytest.mark.parametrize("command", ["surprise", "saliency"])
def test_maps_of_a_folder_name_what_is_not_in_the_sequence(tmp_path, command):
    printed = run_command(
        command, photos(with_strays(tmp_path / "in"), range(2)), "-o", tmp_path / "maps.npz"
    )
    found = reasons(tmp_path / "maps.npz", printed)
    assert set(found) == {"IMG_1.CR2", "more", "notes.txt"}
    assert found["more"] == "this command does not look in subfolders."


def test_mtv_make_goes_on_past_a_damaged_video_and_keeps_its_record_current(tmp_path):
    folder = with_strays(tmp_path / "in")
    write_video(folder / "good.mp4", panning(0, 30))
    (folder / "cut.mp4").write_bytes((folder / "good.mp4").read_bytes()[:900])
    command, table = (
        ("mtv", "make", folder, "-o", folder / "clips", "--size", "64x48"),
        folder / "clips" / "frames.csv",
    )
    found = reasons(table, run_command(*command))
    assert set(found) == {"IMG_1.CR2", "cut.mp4", "more", "notes.txt"}
    assert "truncated" in found["cut.mp4"]
    (folder / "later.rm").touch()
    assert set(reasons(table, run_command(*command))) == {*found, "later.rm"}


def test_the_terminal_is_brief_and_the_record_is_full(tmp_path):
    for number in range(40):
        (tmp_path / f"{number:02}.NEF").touch()
    with pytest.raises(
        InputError, match=r"holds no pictures.*Left out 40 camera RAW file.*04\.NEF: .*35 more"
    ):
        list_pictures(tmp_path)
    assert len(list_pictures(photos(tmp_path, [0])).facts()["left_out"]) == 40


@only_on_linux
def test_links_that_give_no_pictures_are_named(tmp_path, no_network):
    folder = photos(tmp_path / "in", [0])
    (folder / "linked").symlink_to(photos(tmp_path / "elsewhere", [1]))
    (folder / "gone.png").symlink_to(tmp_path / "nowhere.png")
    printed = run_command("rsvp", "recognise", folder, "-o", tmp_path / "scores.csv")
    assert set(reasons(tmp_path / "scores.csv", printed)) == {"linked", "gone.png"}


@only_on_linux
def test_names_that_are_not_utf_8_work(tmp_path, no_network, cli):
    animals = photos(tmp_path / "animals", range(2))
    photos(tmp_path / "others", range(10, 35))
    (animals / "0.png").rename(animals / f"{LATIN_1_NAME}.png")
    write_video(tmp_path / "a.mp4", panning(0, 30)).rename(animals / f"{LATIN_1_NAME}.mp4")

    assert list(reasons(tmp_path / "set.csv", make_set(tmp_path))) == ["caf%E9.mp4"]
    run_command("rsvp", "recognise", animals, "-o", tmp_path / "scores.csv")
    assert pd.read_csv(tmp_path / "scores.csv")["picture"].tolist() == ["1.png", "caf%E9.png"]
    for source, n_frames in ((animals, 2), (animals / f"{LATIN_1_NAME}.mp4", 30)):
        assert run_command("saliency", source, "-o", tmp_path / "maps.npz").startswith(f"{n_frames} frames")
    folder = animals.rename(tmp_path / LATIN_1_NAME)
    for _ in range(2):  # the second run must recognise its own sources
        cli("mtv", "make", folder, "-o", folder / "clips", "--size", "64x48")
    assert set(pd.read_csv(folder / "clips" / "frames.csv")["source"]) == {"caf%E9.mp4"}
