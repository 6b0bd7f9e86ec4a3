"""The models against the authors' toolkit, and against stored maps of our own, within 1e-3 of each map's peak."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from surpriselab.modeling.saliency_model import SaliencySettings, saliency
from surpriselab.modeling.surprise_model import PRESETS, SurpriseSettings, surprise

VIDEOS = ["pan_cut_360x300", "motion_640x480"]
CHANNELS = ["intensity", "color", "orientation", "flicker", "motion"]
RSVP_LEAVES = {
    "intensity": "intensity",
    "red_green": "h2",
    "blue_yellow": "h1",
    **{f"orientation_{45 * index}": f"ori_{index}" for index in range(4)},
}


@pytest.fixture
def reference(shared_data):
    def load(name):
        with np.load(shared_data / "original_toolkit" / f"{name}.npz") as archive:
            return dict(archive)

    return load


def assert_matches(ours, theirs):
    assert ours.dtype == np.float32
    assert ours.shape == theirs.shape
    error, peak = np.abs(ours - theirs).max(axis=(1, 2)), theirs.max(axis=(1, 2))
    assert (error <= 1e-3 * peak).all(), error / peak


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("rsvp", partial(surprise, preset="rsvp")),
        ("video", partial(surprise, preset="video", frame_ms=1000 / 60)),
        ("saliency", partial(saliency, frame_ms=1000 / 30)),
    ],
)
def test_our_own_stored_maps(name, model):
    """This needs no reference data, so it runs in any clone."""
    with np.load(Path(__file__).parents[1] / "fixtures" / "maps" / "pan_and_cut.npz") as stored:
        maps = model(stored["frames"])
        assert {f"{name}/{each}" for each in maps} == {key for key in stored if key.startswith(name)}
        for each, values in maps.items():
            assert values.max() > 0
            assert_matches(values, stored[f"{name}/{each}"])


def test_rsvp_preset(reference):
    stored = reference("rsvp_384x256")
    maps = surprise(stored["frames"], preset="rsvp", frame_ms=50)
    assert set(maps) == {"combined", *RSVP_LEAVES}
    assert_matches(maps["combined"], stored["surprise_HIO_6stages/final"])
    for name, leaf in RSVP_LEAVES.items():
        assert_matches(maps[name], stored[f"surprise_HIO_6stages/chan/{leaf}"])


@pytest.mark.parametrize(
    ("config", "settings"),
    [
        ("surprise_HIO", replace(PRESETS["rsvp"], stages=5)),
        ("surprise_CIO", SurpriseSettings(channels=("color", "intensity", "orientation"), stages=5)),
    ],
)
def test_varied_settings(reference, config, settings):
    stored = reference("rsvp_384x256")
    assert_matches(surprise(stored["frames"], settings)["combined"], stored[f"{config}/final"])


@pytest.mark.parametrize("video", VIDEOS)
def test_video_preset(reference, video):
    stored = reference(video)
    maps = surprise(stored["frames"], preset="video", frame_ms=float(stored["frame_ms"]))
    assert set(maps) == {"combined", *CHANNELS}
    assert_matches(maps["combined"], stored["surprise_CFIOM/final"])
    for name in CHANNELS:
        assert_matches(maps[name], stored[f"surprise_CFIOM/chan/{name}"])


@pytest.mark.parametrize("video", VIDEOS)
@pytest.mark.parametrize("normalisation", ["fancy", "maxnorm"])
def test_saliency(reference, video, normalisation):
    stored = reference(video)
    settings = SaliencySettings(normalisation=normalisation)
    maps = saliency(stored["frames"], frame_ms=float(stored["frame_ms"]), settings=settings)
    assert set(maps) == {"integrated", "variance", *CHANNELS}
    assert_matches(maps["integrated"], stored[f"saliency_{normalisation}/final"])
    assert_matches(maps["variance"], 255 * (255 * stored["variance/final"]) ** 2)
    for name in CHANNELS:
        assert_matches(maps[name], stored[f"saliency_{normalisation}/chan/{name}"])
