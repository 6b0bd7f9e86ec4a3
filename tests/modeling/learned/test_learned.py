import json

import cv2
import numpy as np
import pytest
from skimage import data

from support.videos import panning, scenery
from surpriselab.core.errors import InputError
from surpriselab.core.workers import using_workers
from surpriselab.modeling.features.frames import joined
from surpriselab.modeling.learned.cues import TERMS, Memory
from surpriselab.modeling.learned.faces import face_windows
from surpriselab.modeling.learned.fitting import choices, fit_weights
from surpriselab.modeling.learned.footage import fingerprint, footage_groups
from surpriselab.modeling.learned.model import SHIPPED_WEIGHTS, load_gaze_model, probability_maps
from surpriselab.modeling.learned.scene import scene_stream
from surpriselab.modeling.saliency_model import saliency
from surpriselab.modeling.surprise_model import surprise


def scene(frames, workers=1):
    with using_workers(workers):
        return joined(scene_stream((pixels, 40.0 * n) for n, pixels in enumerate(frames)))


def learned(frames, workers=1):
    maps = surprise(frames, "video", 40) | saliency(frames, 40) | scene(frames, workers)
    return load_gaze_model().maps(Memory().recall(40.0 * np.arange(len(frames)), maps).terms())


def peak(cells):
    return np.unravel_index(cells.argmax(), cells.shape)


def test_maps_are_probabilities_that_owe_nothing_to_later_frames():
    frames = panning(0, 20, 2)
    one, other = learned(frames), learned(frames[:10] + panning(1, 10), workers=2)
    for name, maps in one.items():
        np.testing.assert_allclose(maps.sum(axis=(1, 2)), 1, rtol=1e-5)
        np.testing.assert_allclose(maps[:10], other[name][:10], rtol=1e-4)
        assert not np.allclose(maps[10], other[name][10], rtol=0.1)


def test_only_the_centre_prior_shapes_the_map_of_a_blank_screen():
    maps = learned([np.zeros((144, 176, 3), np.uint8)])
    assert peak(maps["learned"][0]) == (4, 5)
    np.testing.assert_allclose(maps["learned_no_centre"], 1 / 99, rtol=1e-3)


def test_a_face_is_found_and_draws_the_map():
    astronaut = data.astronaut()
    windows = face_windows(cv2.cvtColor(astronaut, cv2.COLOR_RGB2GRAY))
    assert (np.abs(windows - (222, 115, 100)) < 20).all(axis=1).sum() >= 2
    assert peak(learned([astronaut])["learned"][0]) == pytest.approx((115 / 16, 222 / 16), abs=2)


def test_an_object_that_the_camera_follows_counts_as_moving():
    frames = panning(0, 4, 1, width=256, height=192)
    for frame in frames:
        frame[48:96, 160:208] = scenery(1, 48, 48)
    assert peak(scene(frames)["object_motion"][3]) == pytest.approx((4, 11), abs=1)


def test_a_cut_is_noticed_on_its_own_frame_and_clears_the_memory():
    face = data.astronaut()[20:212, 100:356]
    frames = [face] * 7 + panning(0, 3, width=256, height=192)
    maps = surprise(frames, "video", 40) | saliency(frames, 40) | scene(frames)
    recall = Memory().recall(40.0 * np.arange(10), maps)
    assert recall.since_cut_ms.tolist() == [0, 40, 80, 120, 160, 200, 240, 0, 40, 80]
    faces = recall.terms()[:, TERMS.index("faces"), 6, 7]
    assert faces[6] > 2 and faces[7] < 0.01


def test_fitting_recovers_planted_weights_from_any_start():
    rng = np.random.default_rng(0)
    terms, planted = rng.normal(size=(3000, 3, 8, 10)).astype(np.float32), np.array([1, -0.5, 0])
    chances = probability_maps(terms, planted).reshape(3000, -1)
    rivals = choices(terms, (chances.cumsum(axis=1) > rng.random((3000, 1))).argmax(axis=1), 31, rng)
    weights = fit_weights(rivals, np.ones(3000))
    np.testing.assert_allclose(weights, planted, atol=0.07)
    np.testing.assert_allclose(fit_weights(rivals, np.ones(3000), np.array([-4.0, 4, 4])), weights, atol=1e-3)


def test_footage_is_recognised_scaled_cropped_or_captioned_but_blank_frames_match_nothing():
    original, other = (scenery(seed, 320, 176)[..., 0].copy() for seed in (0, 1))
    captioned, blank = original.copy(), np.zeros_like(original)
    captioned[-18:] = 255
    videos = [[original, blank], [other, blank], [captioned], [cv2.resize(original[:, 43:-43], (640, 480))]]
    assert footage_groups([np.array([fingerprint(f) for f in video]) for video in videos]).tolist() in (
        [0, 1, 0, 0],
        [1, 0, 1, 1],
    )


def test_the_shipped_weights_credit_their_data():
    model = load_gaze_model()
    assert "Xu, Jiang, Sun, Ye & Wang (2017)" in model.credit and not model.simulated


@pytest.mark.parametrize(
    "damage",
    [{"weights": {"faces": 1}}, {"weights": dict.fromkeys(TERMS)}, {"fingerprints": {"a": ["++"]}}],
)
def test_a_damaged_model_gets_one_line(tmp_path, damage):
    record = json.loads(SHIPPED_WEIGHTS.read_text())
    (tmp_path / "model.json").write_text(json.dumps(record | damage))
    with pytest.raises(InputError, match="model.json: the gaze model is damaged.*gaze train"):
        load_gaze_model(tmp_path / "model.json")
