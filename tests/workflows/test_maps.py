import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from support.videos import panning, scenery, write_video
from surpriselab.core.cache import cache_folder
from surpriselab.core.errors import InputError
from surpriselab.modeling.features.frames import joined
from surpriselab.modeling.frame_statistics import tidy_statistics
from surpriselab.modeling.maps import stimulus_maps as maps_module
from surpriselab.modeling.maps.stimulus_maps import stimulus_maps
from surpriselab.modeling.saliency_model import saliency, saliency_stream
from surpriselab.modeling.surprise_model import surprise
from surpriselab.stimuli.stimulus import Stimulus, open_stimulus
from surpriselab.stimuli.video.reading import open_video
from surpriselab.workflows import make_mtv_clips, write_saliency, write_surprise

TIMES_MS = np.cumsum([0, *np.random.default_rng(0).integers(10, 60, 29)])


@pytest.fixture(autouse=True)
def short_blocks(monkeypatch):
    monkeypatch.setattr(maps_module, "_BLOCK_CELLS", 7 * 6 * 8)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "film.mp4"
    return write_video(path, panning(0, 30, 3), times_ms=TIMES_MS.tolist())


@pytest.fixture
def pictures(tmp_path):
    (tmp_path / "pictures").mkdir()
    for number in range(12):
        Image.fromarray(scenery(number)).save(tmp_path / "pictures" / f"{number}.png")
    return tmp_path / "pictures"


def saved(path):
    with np.load(path) as archive:
        return dict(archive)


def assert_same_maps(found, expected):
    assert list(found) == list(expected)
    for name, maps in expected.items():
        np.testing.assert_allclose(found[name], maps, atol=1e-5 * np.max(maps), err_msg=name)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_streamed_video_has_the_maps_of_the_whole_and_its_own_times(video, tmp_path, workers):
    write_saliency(video, tmp_path / "maps.npz", workers=workers)
    expected = joined(saliency_stream(open_video(video).frames()))
    assert_same_maps(saved(tmp_path / "maps.npz"), expected | {"time_ms": TIMES_MS})


def test_a_video_gets_the_video_preset_and_an_overlay_with_its_times(video, tmp_path, cli):
    cli("surprise", video, "-o", tmp_path / "maps.npz", "--overlay", tmp_path / "heat.mp4")
    frames = [pixels for pixels, _ in open_video(video).frames()]
    found = saved(tmp_path / "maps.npz")
    np.testing.assert_allclose(found["motion"], surprise(frames, "video")["motion"], rtol=1e-4)
    assert found["combined"].dtype == np.float32
    np.testing.assert_allclose([t for _, t in open_video(tmp_path / "heat.mp4").frames()], TIMES_MS, atol=0.1)


def test_a_folder_is_a_sequence_in_natural_order_with_the_2009_statistics(pictures, tmp_path):
    write_surprise(pictures, tmp_path / "maps.npz", statistics=tmp_path / "statistics.csv")
    expected = surprise([scenery(number) for number in range(12)], "rsvp")
    assert_same_maps(saved(tmp_path / "maps.npz"), expected | {"time_ms": 50 * np.arange(12)})
    table = pd.read_csv(tmp_path / "statistics.csv")
    pd.testing.assert_frame_equal(table.drop(columns="time_ms"), tidy_statistics(expected), atol=1e-6)
    assert (table["time_ms"] == 50 * (table["frame"] - 1)).all()


def test_a_wide_picture_is_scaled_and_its_overlay_marks_the_pop_out(tmp_path):
    pixels = np.full((900, 1280, 3), 128, np.uint8)
    pixels[192:256, 896:960] = (255, 0, 0)
    Image.fromarray(pixels).save(tmp_path / "a.png")
    write_saliency(tmp_path / "a.png", tmp_path / "maps.npz", overlay=tmp_path / "heat.png")
    assert saved(tmp_path / "maps.npz")["integrated"].shape == (1, 28, 40)
    assert json.loads((tmp_path / "maps.npz.json").read_text())["model_size_px"] == [640, 450]
    heat = np.asarray(Image.open(tmp_path / "heat.png"))
    y, x = np.unravel_index(heat[..., 1].argmax(), (450, 640))
    assert (y, x) == pytest.approx((112, 464), abs=24)
    assert (heat[-50:, :50] == 128).all()


@pytest.mark.parametrize("size", [(16, 16), (200, 20), (33, 47)])
def test_black_and_tiny_video_gives_finite_maps(tmp_path, size):
    path = write_video(tmp_path / "a.mp4", [np.zeros((*size, 3), np.uint8)] * 6, pix_fmt="yuv444p")
    write_saliency(path, tmp_path / "a.npz", learned=True, overlay=tmp_path / "heat.mp4")
    write_surprise(path, tmp_path / "b.npz")
    assert all(np.isfinite(maps).all() for name in "ab" for maps in saved(tmp_path / f"{name}.npz").values())


def test_a_repeat_is_one_frame_shown_for_longer(tmp_path):
    write_video(tmp_path / "slow.mp4", panning(0, 15, 3), 15)
    clip = make_mtv_clips(tmp_path, tmp_path / "clips", size_px=(128, 96)).clips["mtv_01.mp4"]
    write_saliency(clip.path, tmp_path / "maps.npz")
    distinct = saliency([pixels for pixels, _ in open_video(clip.path).frames()][::2], 1000 / 15)
    expected = {name: np.repeat(maps, 2, axis=0) for name, maps in distinct.items()}
    assert_same_maps(saved(tmp_path / "maps.npz"), expected | {"time_ms": np.arange(30) * 1000 / 30})
    assert all(expected[name][2:].max(axis=(1, 2)).min() > 0 for name in ("flicker", "motion"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"output": "maps.csv"}, "ends in .npz"),
        ({"overlay": "heat.png"}, "ends in .mp4"),
        ({"overlay": "heat.mp4", "overlay_map": "faces"}, "no map 'faces'.*combined"),
        ({"preset": "film"}, "no preset 'film'.*rsvp, video"),
        ({"max_width_px": 16}, "would see 16x12 px"),
        ({"frame_ms": 0}, "positive duration"),
    ],
)
def test_bad_options_get_one_line_and_leave_nothing(video, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        write_surprise(video, **{"output": "maps.npz"} | options)
    assert not list(tmp_path.iterdir())


def test_the_overlay_cannot_replace_a_video(video, tmp_path):
    with pytest.raises(InputError, match="film.mp4: exists"):
        write_saliency(video, tmp_path / "maps.npz", overlay=video)


def test_a_damaged_picture_late_in_a_folder_leaves_nothing(pictures, tmp_path):
    (pictures / "11.png").write_bytes((pictures / "11.png").read_bytes()[:500])
    with pytest.raises(InputError, match="11.png: damaged"):
        write_saliency(pictures, tmp_path / "maps.npz", overlay=tmp_path / "heat.mp4", workers=1)
    assert list(tmp_path.iterdir()) == [pictures]


def test_pictures_of_two_sizes_are_refused(pictures):
    Image.fromarray(scenery(0, 96, 128)).save(pictures / "5.png")
    with pytest.raises(InputError, match="5.png: is 96x128 px, but 0.png is 128x96"):
        open_stimulus(pictures)


def test_the_cache_answers_by_content_and_mends_itself(video, tmp_path, monkeypatch):
    monkeypatch.setenv("SURPRISELAB_CACHE", str(tmp_path))

    def maps_of(path):
        return joined(block.maps for block in stimulus_maps(open_stimulus(path), "surprise"))

    fresh = maps_of(video)
    sorted(cache_folder().iterdir())[2].write_bytes(b"damaged")
    assert_same_maps(maps_of(video), fresh)
    monkeypatch.delattr(Stimulus, "frames")
    (tmp_path / "renamed.mp4").write_bytes(video.read_bytes())
    assert_same_maps(maps_of(tmp_path / "renamed.mp4"), fresh)
