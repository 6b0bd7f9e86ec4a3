import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from support.scoring import FRAME_MS, HEIGHT, WIDTH, moving_square, saccade_table, write_clip
from support.videos import scenery
from surpriselab.analysis.scoring.metrics import ideal_doh
from surpriselab.core.errors import InputError
from surpriselab.modeling.leaky import leaky_maps
from surpriselab.modeling.maps.gaze_models import all_models
from surpriselab.stimuli.file_names import file_finder
from surpriselab.workflows import score_gaze

N_FRAMES = 30


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    for seed, name in enumerate(("a.mp4", "b.mp4")):
        write_clip(folder / name, moving_square(N_FRAMES, seed)[0])
    Image.fromarray(scenery(0, 1280, 960)).save(folder / "still.png")
    return folder


@pytest.fixture
def following(tmp_path):
    """Three observers who follow the square in both videos."""
    observers, stimuli, frames = (index.ravel() for index in np.indices((3, 2, 5)))
    frames = 4 + 5 * frames + observers
    x_px, y_px = moving_square(N_FRAMES)[1][frames].T
    names = np.array(["a.mp4", "b.mp4"])[stimuli]
    return saccade_table(tmp_path / "gaze.csv", frames * FRAME_MS + 20, x_px, y_px, names, observers)


def test_the_command_writes_a_row_for_each_model_with_floor_and_ceiling(cli, videos, following, tmp_path):
    result = cli("gaze", "score", following, "--stimuli", videos, "-o", tmp_path / "scores.csv")
    table = pd.read_csv(tmp_path / "scores.csv", index_col="model")
    assert list(table.index) == [*all_models(), "centre", "other_observers"]
    assert list(table)[:7] == ["n", "doh", "doh_se", "auc", "shuffled_auc", "nss", "kl"]
    assert table.notna().all(axis=None) and (table["n"] == 30).all()
    assert (table["auc"][["color", "motion", "integrated", "other_observers"]] > 0.8).all()
    assert table["auc"]["centre"] < 0.5
    assert "Left out: nothing" in result.stdout
    assert json.loads((tmp_path / "scores.csv.json").read_text())["settings"]["seed"] == 0


@pytest.mark.parametrize("leaky", [True, False])
def test_no_frame_shown_after_a_saccade_began_can_change_its_score(tmp_path, leaky):
    frames, _ = moving_square(12)
    altered = np.concatenate([frames[:6], moving_square(6, seed=5)[0][:, ::-1]])
    change_ms = 6 * FRAME_MS
    table = saccade_table(tmp_path / "gaze.csv", [change_ms - 1, change_ms, change_ms + 1], 90, 24)
    scores = [
        score_gaze(table, write_clip(tmp_path / name / "a.mp4", clip).parent, leaky=leaky).scoreboard.models
        for name, clip in {"one": frames, "other": altered}.items()
    ]
    for model in all_models():
        one, other = (version[model] for version in scores)
        np.testing.assert_equal(one.take(np.arange(2)), other.take(np.arange(2)), err_msg=model)
        assert one.nss[2] != other.nss[2], f"{model} ignores the frame on the screen"


@pytest.mark.parametrize("leaky", [True, False])
def test_each_saccade_gets_the_map_of_its_instant_across_blocks_of_frames(tmp_path, leaky):
    generator = np.random.default_rng(0)
    write_clip(tmp_path / "videos" / "a.mp4", np.zeros((300, 32, 48, 3), np.uint8))
    maps = generator.random((300, 2, 3), np.float32)
    np.save(tmp_path / "a.npy", maps)
    onsets_ms = np.sort([*generator.uniform(0, 12000, 20), 5100, 5120, 5121, 11999])
    table = saccade_table(tmp_path / "gaze.csv", onsets_ms, 20, 20)
    scores = score_gaze(table, tmp_path / "videos", models=(), maps={"mine": tmp_path}, leaky=leaky)
    held = maps[np.ceil(onsets_ms / FRAME_MS).astype(int) - 1]
    seen = leaky_maps(maps, np.arange(300) * FRAME_MS, onsets_ms) if leaky else held
    expected = (seen[:, 1, 1] - seen.mean(axis=(1, 2))) / seen.std(axis=(1, 2))
    assert scores.scoreboard.models["mine"].nss == pytest.approx(expected, abs=1e-4)


def test_degrees_set_the_aperture_in_the_frame_that_the_model_saw(videos, tmp_path):
    table = saccade_table(tmp_path / "gaze.csv", [10, 20], [0, 1279], [0, 959], "still.png")
    unknown = score_gaze(table, videos, models=())
    known = score_gaze(table, videos, models=(), px_per_deg=1280 / 28)
    assert unknown.settings["ideal_doh"] == pytest.approx(0.8633, abs=1e-4)
    assert known.settings["ideal_doh"] == pytest.approx(ideal_doh(4.5, (30, 40)))


def test_degrees_that_contradict_the_table_are_pointed_out(videos, tmp_path):
    table = saccade_table(tmp_path / "gaze.csv", [10, 20], 9, 9, px_per_deg=10)
    assert "own column says 10" in score_gaze(table, videos, models=(), px_per_deg=20).notes[0]


def test_a_still_has_no_motion_and_one_observer_no_ceiling(videos, tmp_path):
    scores = score_gaze(saccade_table(tmp_path / "gaze.csv", [10, 20], [5, 700], 300, "still.png"), videos)
    table = scores.table.set_index("model")
    assert table.loc["motion", ["doh", "auc", "nss", "n_flat"]].tolist() == [0, 0.5, 0, 2]
    assert table["n"]["other_observers"] == 0 and np.isnan(table["doh"]["other_observers"])
    assert table["shuffled_auc"].isna().all()
    for words in ("score chance: flicker, motion", "no ceiling", "needs a second stimulus"):
        assert words in " ".join(scores.notes)


def test_black_video_scores_chance(tmp_path):
    write_clip(tmp_path / "a.mp4", np.zeros((4, HEIGHT, WIDTH, 3), np.uint8))
    table = score_gaze(saccade_table(tmp_path / "gaze.csv", [50, 99], 9, 9), tmp_path, models=["paper"]).table
    assert table.loc[:6, ["doh", "auc", "nss", "kl"]].to_numpy().tolist() == [[0, 0.5, 0, 0]] * 7


def test_gaze_off_the_picture_is_counted_and_changes_no_score(videos, following, tmp_path):
    on = pd.read_csv(following)
    off = on[:8].assign(end_x_px=[-1, WIDTH, 5, 5] * 2, end_y_px=[5, 5, -0.1, HEIGHT] * 2, observer=9)
    pd.concat([off, on]).to_csv(tmp_path / "more.csv", index=False)
    clean, mixed = (
        score_gaze(path, videos, models=["motion"]) for path in (following, tmp_path / "more.csv")
    )
    pd.testing.assert_frame_equal(clean.table, mixed.table)
    assert mixed.left_out["off_picture"] == 8
    assert mixed.notes[0] == "Nothing of observer 9 is scored (starts or ends off the picture: 8)."
    assert "not of the screen" in mixed.notes[1]


@pytest.mark.parametrize("n_videos", [2, 4], ids=["frames shared out", "a video for each core"])
def test_the_result_is_the_same_for_any_workers_and_order_of_rows(following, tmp_path, monkeypatch, n_videos):
    gaze = pd.read_csv(following).query("stimulus == 'a.mp4'")
    gaze = pd.concat([gaze.assign(stimulus=f"{number}.mp4") for number in range(n_videos)])
    for number in range(n_videos):
        write_clip(tmp_path / "videos" / f"{number}.mp4", moving_square(N_FRAMES, number)[0])
    tables = []
    for workers, rows in ((1, gaze), (2, gaze.sample(frac=1, random_state=0))):
        cache = tmp_path / f"cache{workers}"  # or the second run would only read the maps of the first
        monkeypatch.setenv("SURPRISELAB_CACHE", str(cache))
        tables.append(score_gaze(rows, tmp_path / "videos", workers=workers).table)
        assert any(cache.rglob("*-0"))
    pd.testing.assert_frame_equal(*tables)


def test_simulated_gaze_is_marked_and_kept_apart(videos, tmp_path):
    table = saccade_table(tmp_path / "gaze.csv", [50, 90], 9, 9, simulated=True)
    assert score_gaze(table, videos, models=()).table["simulated"].all()
    with pytest.raises(InputError, match="row 3: simulated gaze among people's"):
        score_gaze(saccade_table(table, [50, 90], 9, 9, simulated=[False, True]), videos)


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"stimulus": "c.mp4"}, {}, "row 2: no video or picture named 'c.mp4'"),
        ({"stimulus": "../videos/../c"}, {}, "no video or picture named"),
        ({"onset_ms": [9e6]}, {}, "no saccade can be scored .began before the video or after its end: 1"),
        ({}, {"models": ["moton"]}, "no model 'moton'. Choose from: variance"),
        ({}, {"px_per_deg": 0}, "must be a number above 0"),
        ({}, {"maps": {"motion": "."}}, "cannot be called 'motion'"),
        ({}, {"models": (), "weights": "w.json"}, "weights for the model 'learned'"),
    ],
)
def test_bad_input_is_refused_and_nothing_written(videos, tmp_path, changes, options, message):
    table = saccade_table(tmp_path / "gaze.csv", **{"onset_ms": [50], "x_px": 9, "y_px": 9} | changes)
    with pytest.raises(InputError, match=message):
        score_gaze(table, videos, tmp_path / "scores.csv", **options)
    assert list(tmp_path.iterdir()) == [table]


def test_the_gaze_table_is_never_overwritten(videos, following):
    with pytest.raises(InputError, match="not an earlier gaze scores result"):
        score_gaze(following, videos, following)


def test_stimuli_are_found_as_tables_name_them(tmp_path):
    for name in ("Cafe\u0301.mp4", "x/a.mp4", "y/a.mp4", "b.mp4", "x/b.mp4", ".trash/c.mp4"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    find = file_finder(tmp_path, frozenset({".mp4"}))
    assert find("caf\u00e9") == find("CAF\u00c9.MP4") == tmp_path / "Cafe\u0301.mp4"
    assert find("C:\\lab\\y\\a.mp4") == tmp_path / "y/a.mp4"
    assert (find("b.mp4"), find("c.mp4")) == (tmp_path / "b.mp4", None)
    with pytest.raises(InputError, match="'a.mp4' could be"):
        find("a.mp4")
