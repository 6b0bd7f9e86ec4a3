"""The cache answers only with what the same pictures and settings would give."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from support.lab import write_clips, write_set
from surpriselab.core import cache
from surpriselab.core.progress import showing_progress
from surpriselab.modeling import PRESETS, SaliencySettings
from surpriselab.modeling.maps.stimulus_maps import stimulus_maps
from surpriselab.modeling.rsvp.statistics import _masking
from surpriselab.modeling.rsvp.streams import _load_picture, map_streams
from surpriselab.stimuli import read_set
from surpriselab.stimuli.stimulus import open_stimulus
from surpriselab.study import InputError
from surpriselab.workflows import reorder_rsvp_set, score_rsvp_set


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SURPRISELAB_CACHE", str(tmp_path / "cache"))


def test_settings_cannot_be_changed_in_place():
    weights = {"orientation": 2}
    settings = [replace(PRESETS["rsvp"], weights=weights), SaliencySettings(weights=weights)]
    weights["orientation"] = 3
    assert [each.weights for each in settings] == [{"orientation": 2}] * 2
    for mapping in (PRESETS, PRESETS["rsvp"].weights, settings[1].weights):
        with pytest.raises(TypeError):
            mapping["rsvp"] = settings[0]


def test_a_run_with_other_settings_leaves_the_default_results_alone(tmp_path):
    path = write_set(tmp_path, size_px=(64, 64))
    sequences, other = read_set(path).sequences, replace(PRESETS["rsvp"], stages=2, narrow_sigma_cells=1)
    changed = map_streams(_masking, sequences, "", "masking", settings=other).stacked("masking")[:, 0]
    default = score_rsvp_set(path)["masking"]
    shutil.rmtree(cache.cache_folder())
    assert default.equals(score_rsvp_set(path)["masking"])
    assert not np.allclose(default, changed)


def test_a_picture_replaced_during_a_reordering_leaves_nothing_behind(tmp_path):
    path, picture = write_set(tmp_path, size_px=(64, 64)), tmp_path / "picture_0_102.png"
    original = picture.read_bytes()
    _load_picture.cache_clear()  # features that are in memory stay right, whatever becomes of their file

    def replace_the_picture(items, label, total):
        shutil.copy(tmp_path / "picture_0_0.png", picture)
        return items

    with showing_progress(replace_the_picture), pytest.raises(InputError, match="102.png: changed while"):
        reorder_rsvp_set(path, tmp_path / "hard.csv", to="hard", workers=1)
    picture.write_bytes(original)
    resumed = reorder_rsvp_set(path, tmp_path / "hard.csv", to="hard")
    shutil.rmtree(cache.cache_folder())
    assert resumed.n_resumed == 2
    assert resumed.outcomes.equals(reorder_rsvp_set(path, tmp_path / "again.csv", to="hard").outcomes)


def test_a_file_replaced_and_restored_while_it_is_read_is_not_cached(tmp_path):
    path = tmp_path / "file"
    path.write_text("first")

    def compute():
        path.rename(tmp_path / "kept")
        path.write_text("other")
        return {"text": np.array(path.read_text())}

    with pytest.raises(InputError, match="file: changed while it was in use"):
        cache.cached(compute, [path])
    (tmp_path / "kept").replace(path)
    assert cache.cached(lambda: {"text": np.array(path.read_text())}, [path])["text"] == "first"


def test_a_video_replaced_between_blocks_is_not_cached(tmp_path):
    video = write_clips(tmp_path, ["a.mp4"], n_frames=520) / "a.mp4"
    blocks = stimulus_maps(open_stimulus(video), "saliency")
    next(blocks)
    shutil.copy(video, tmp_path / "copy").replace(video)
    with pytest.raises(InputError, match="a.mp4: changed while it was in use"):
        next(blocks)


def test_a_picture_replaced_during_uncached_work_is_noticed_too(tmp_path):
    sequence = read_set(write_set(tmp_path, size_px=(64, 64)))[0]

    def replace_the_target(*_):
        shutil.copy(sequence.pictures[0], sequence.target)
        return {}

    with pytest.raises(InputError, match="100.png: changed while"):
        map_streams(replace_the_target, [sequence], "", None)
