import shutil
from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest

from support.videos import scenery, write_video
from surpriselab.analysis.scoring.cues import cue_contributions, score_weights, seen_in_training
from surpriselab.analysis.scoring.gaze_data import load_landings
from surpriselab.analysis.scoring.gaze_table import read_gaze_table
from surpriselab.core.errors import InputError
from surpriselab.modeling.learned.cues import TERMS
from surpriselab.modeling.learned.model import load_gaze_model
from surpriselab.modeling.maps.stimulus_maps import stimulus_maps
from surpriselab.stimuli.stimulus import open_stimulus
from surpriselab.workflows import make_mtv_clips, train_gaze_model, write_saliency

STARTS_PX = {"a.mp4": (30, 30), "b.mp4": (60, 110), "c.mp4": (100, 70)}  # of a ball that rolls to the right
ONSETS_MS = np.arange(200, 2400, 100)


def gaze(stimulus, x_px, y_px):
    places = {"onset_ms": ONSETS_MS, "end_x_px": x_px, "end_y_px": y_px, "stimulus": stimulus}
    return pd.concat([pd.DataFrame(places | {"observer": observer}) for observer in "123"])


def on_the_ball(name):
    return gaze(name, STARTS_PX[name][0] + ONSETS_MS / 40, STARTS_PX[name][1])


def table(folder, *parts):
    pd.concat(parts).to_csv(folder / "gaze.csv", index=False)
    return folder / "gaze.csv"


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    for seed, (name, (x, y)) in enumerate(STARTS_PX.items()):
        grey = np.dstack([scenery(seed, 192, 144)[..., 0] // 3 + 80] * 3)
        write_video(
            folder / name, [cv2.circle(grey.copy(), (x + n, y), 9, (0, 60, 255), -1) for n in range(60)], 25
        )
    shutil.copy(folder / "a.mp4", folder / "twin.mp4")
    return folder


@pytest.fixture(scope="module")
def trained(videos, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    path = table(folder, *map(on_the_ball, STARTS_PX), on_the_ball("a.mp4").assign(stimulus="twin.mp4"))
    return train_gaze_model(path, folder / "model.json", stimuli=videos, credit="Our lab"), folder


def test_what_draws_gaze_is_learned_and_the_same_footage_is_left_out_together(trained):
    result, _ = trained
    assert sorted(result.footage) == [["a.mp4", "twin.mp4"], ["b.mp4"], ["c.mp4"]]
    assert result.scores["nss"].min() > 4
    assert result.model.credit == "Our lab"


def test_scores_are_held_out(videos, tmp_path):
    """People follow the ball in one video and avoid it in the other, so neither predicts the other."""
    path = table(tmp_path, on_the_ball("a.mp4"), gaze("b.mp4", 170, 20))
    result = train_gaze_model(path, tmp_path / "model.json", stimuli=videos)
    fitted = score_weights(load_landings(read_gaze_table(path), videos), result.model.weights)
    assert result.scores["bits"][0] < 0 < 2 < fitted["learned"][:, 3].mean()


def test_one_piece_of_footage_is_fitted_but_given_no_score(videos, tmp_path, cli):
    path = table(tmp_path, on_the_ball("a.mp4"))
    printed = cli("gaze", "train", path, "--stimuli", videos, "-o", tmp_path / "model.json").stdout
    assert "Not cross-validated" in printed
    assert len(load_gaze_model(tmp_path / "model.json").weights) == len(TERMS)


def test_clips_are_split_by_source_and_recognised_as_training_footage(videos, trained, tmp_path):
    clips = make_mtv_clips(videos, tmp_path / "clips", size_px=(128, 96)).clips
    path = table(tmp_path, *(gaze(name, 60, 40) for name in clips if name.startswith("mtv")))
    result = train_gaze_model(path, tmp_path / "model.json", stimuli=tmp_path / "clips")
    assert sorted(result.footage) == [["a.mp4"], ["b.mp4"], ["c.mp4"]]
    data = load_landings(read_gaze_table(path), tmp_path / "clips")
    assert seen_in_training(data, trained[0].model) == list(data.stimuli)
    assert seen_in_training(data, load_gaze_model()) == []


def test_command_and_cached_maps_agree_with_the_maps_that_training_scores(videos, trained, tmp_path):
    result, folder = trained
    write_saliency(videos / "b.mp4", tmp_path / "maps.npz", weights=folder / "model.json")
    with np.load(tmp_path / "maps.npz") as archive:
        maps = archive["learned"]
    (block,) = stimulus_maps(open_stimulus(videos / "b.mp4"), result.model)
    np.testing.assert_allclose(maps, block.maps["learned"], rtol=1e-4)

    data = load_landings(read_gaze_table(table(tmp_path, on_the_ball("b.mp4"))), videos)
    onset_ms, x_px, y_px = data.landings.scored[["onset_ms", "x_px", "y_px"]].to_numpy(int).T
    bits = np.log2(maps[(onset_ms - 1) // 40, y_px // 16, x_px // 16] * maps[0].size)
    np.testing.assert_allclose(score_weights(data, result.model.weights)["learned"][:, 3], bits, atol=1e-3)


def test_a_cue_without_weight_adds_nothing(videos, trained):
    result, folder = trained
    model = replace(result.model, weights=np.array([term == "rare_color" for term in TERMS], float))
    added = cue_contributions(load_landings(read_gaze_table(folder / "gaze.csv"), videos), model)
    assert added["cue"][0] == "rare_color" and added["nss_added"][0] > 3
    assert (added["nss_added"][1:] == 0).all()


def test_too_little_gaze_and_an_occupied_output_are_refused(videos, tmp_path):
    path = table(tmp_path, on_the_ball("a.mp4")[:10])
    with pytest.raises(InputError, match="10 usable saccades are too few"):
        train_gaze_model(path, tmp_path / "model.json", stimuli=videos)
    with pytest.raises(InputError, match="gaze.csv: exists"):
        train_gaze_model(path, path, stimuli=videos)
