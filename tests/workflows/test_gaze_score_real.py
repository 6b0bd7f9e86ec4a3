"""Scores of real people's gaze. benchmarks/gaze_scoring.py uses all of the videos."""

import pandas as pd
import pytest

from support.scoring import lund_saccades
from surpriselab.modeling.maps.gaze_models import DYNAMIC, STATIC
from surpriselab.workflows import score_gaze


def test_dynamic_models_beat_static_ones_on_video(shared_data, tmp_path):
    folder = shared_data / "video_gaze"
    videos, fixations = pd.read_csv(folder / "videos.csv"), pd.read_csv(folder / "fixations.csv")
    short = videos["video"][videos["frames"] <= 300] + ".mp4"
    fixations[fixations["stimulus"].isin(short)].to_csv(tmp_path / "gaze.csv", index=False)
    doh = score_gaze(tmp_path / "gaze.csv", folder / "videos", models=["paper"]).table.set_index("model")[
        "doh"
    ]
    assert 0 < doh[list(STATIC)].max() < doh[list(DYNAMIC)].min() < doh["other_observers"], doh


def test_the_floor_on_stills_matches_the_one_measured_with_the_data(shared_data):
    folder = shared_data / "still_gaze"
    table = score_gaze(folder / "fixations.csv", folder / "images", models=["integrated"]).table.set_index(
        "model"
    )
    assert (table["n"] == 19852).all()
    assert table.loc["centre", ["auc", "shuffled_auc", "nss"]].tolist() == pytest.approx(
        [0.728, 0.501, 0.81], abs=0.01
    )
    assert (
        table["shuffled_auc"]["centre"]
        < table["shuffled_auc"]["integrated"]
        < table["shuffled_auc"]["other_observers"]
    )


def test_the_whole_way_from_raw_samples_and_video(shared_data, tmp_path):
    videos = shared_data / "labelled_saccades" / "videos"
    scores = score_gaze(lund_saccades(shared_data, tmp_path), videos, models=["paper"])
    table = scores.table.set_index("model")
    assert scores.settings["aperture"] == "3.15 degrees"
    assert table["n"]["integrated"] > 10 * sum(scores.left_out.values())
    assert table["doh"]["integrated"] > 2 * table["doh_se"]["integrated"]
    assert table["doh"][list(DYNAMIC)].mean() > table["doh"][list(STATIC)].mean()
