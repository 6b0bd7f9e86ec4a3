import numpy as np
import pandas as pd
import pytest

from support.videos import panning, scenery, write_video
from surpriselab.stimuli.cuts import cut_times_ms, find_cuts
from surpriselab.workflows import list_cuts

WHITE = np.full((96, 128, 3), 255, np.uint8)


@pytest.mark.parametrize(
    ("frames", "expected"),
    [
        pytest.param(panning(0, 20) + panning(1, 15) + panning(2, 20), [20, 35], id="moving shots"),
        pytest.param([scenery(0)] * 10 + [scenery(1)] * 10, [10], id="still shots"),
        pytest.param([*panning(0, 20), scenery(1)], [20], id="on the last frame"),
        pytest.param([scenery(0)] * 10 + panning(0, 20, 6), [], id="a pan starts"),
        pytest.param(np.repeat(panning(0, 12, 6), 3, axis=0), [], id="repeated frames"),
        pytest.param(panning(0, 10) + [WHITE] * 2 + panning(0, 22)[12:], [], id="a flash"),
        pytest.param([scenery(0) // 12 * np.uint8(n) for n in range(12)], [], id="a fade"),
        pytest.param([WHITE], [], id="one frame"),
    ],
)
def test_cuts_are_found_and_nothing_else(frames, expected):
    assert find_cuts((pixels, 40 * n) for n, pixels in enumerate(frames))["frame"].tolist() == expected


def test_command_writes_the_cuts(tmp_path, cli):
    path = write_video(tmp_path / "film.mp4", panning(0, 20) + panning(1, 20), 25)
    cli("mtv", "cuts", path, "-o", tmp_path / "cuts.csv")
    assert pd.read_csv(tmp_path / "cuts.csv").to_dict("records") == [
        {"stimulus": "film.mp4", "frame": 20, "time_ms": 800}
    ]
    assert cut_times_ms(path).tolist() == [800]


def test_real_cuts_are_found_to_the_frame_with_no_false_one(shared_data):
    found = list_cuts(shared_data / "video_gaze" / "videos")
    found = found[found["stimulus"] != "SlideEditing.mp4"]  # a screen recording, with no labels
    labelled = pd.read_csv(shared_data / "video_gaze" / "cuts.csv")
    assert found["stimulus"].tolist() == (labelled["video"] + ".mp4").tolist()
    assert found["frame"].tolist() == labelled["frame"].tolist()
