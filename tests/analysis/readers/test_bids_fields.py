"""The forms that BIDS and its drafts allow a sidecar's fields."""

import pytest

from support.lab_tables import SCREEN, assert_same_gaze, looking, write_bids
from surpriselab.analysis.readers.read import read_gaze
from surpriselab.core.errors import InputError

GAZE = looking().assign(time_ms=lambda gaze: gaze["time_ms"] + 2_000_000)
COLUMNS = {"timestamp": GAZE["time_ms"], "x_coordinate": GAZE["x_px"], "y_coordinate": GAZE["y_px"]}


@pytest.mark.parametrize(
    ("screen", "px_per_deg"),
    [
        ({"ScreenDistance": [0, 0, 0.573]}, (40, 40)),
        ({"ScreenDistance": [0, 0.3438, -0.4584]}, (40, 40)),
        ({"ScreenDistance": "n/a"}, None),
        ({"ScreenSize": "n/a"}, None),
        ({"ScreenResolution": "n/a"}, None),
        ({"ScreenDistance": 57.3}, None),
    ],
    ids=str,
)
def test_the_screens_geometry(tmp_path, screen, px_per_deg):
    recording = read_gaze(write_bids(tmp_path, COLUMNS, screen=screen))
    assert recording.px_per_deg == px_per_deg
    assert_same_gaze(recording, GAZE)


@pytest.mark.parametrize(("units", "factor"), [("seconds", 1e-3), ("\u03bcs", 1e3), ("n/a", 1e3)])
def test_the_stamps_units(tmp_path, units, factor):
    columns = COLUMNS | {"timestamp": GAZE["time_ms"] * factor}
    assert_same_gaze(read_gaze(write_bids(tmp_path, columns, {"timestamp": {"Units": units}}), SCREEN), GAZE)


@pytest.mark.parametrize(
    ("stated", "eye"), [("Right", "right"), ("cyclopean", "cyclopean"), (None, "unknown")]
)
def test_the_eye(tmp_path, stated, eye):
    assert set(read_gaze(write_bids(tmp_path, COLUMNS, {"RecordedEye": stated})).samples["eye"]) == {eye}


def events(onsets, durations):
    kinds = {"trial_type": [None, "fixation", "saccade"], "message": ["go", None, None]}
    return {"onset": onsets, "duration": [None, *durations]} | kinds


@pytest.mark.parametrize(
    ("sidecar", "onsets", "durations"),
    [
        ({"OnsetSource": "timestamp"}, [1_999_992, 2_000_000, 2_000_360], [0.36, 0.04]),
        ({"OnsetSource": "timestamp"}, [1_999_992, 2_000_000, 2_000_360], [360, 40]),
        (
            {"ForeignIndexColumn": "timestamp", "duration": {"Units": "ms"}},
            [1_999_992, 2e6, 2_000_360],
            [360, 40],
        ),
        ({}, [1_999_992, 2_000_000, 2_000_360], [360, 40]),
        ({}, [-2, 0, 90], [0.36, 0.04]),
        ({"OnsetSource": "n/a"}, [-2, 0, 90], [0.36, 0.04]),
        ({"OnsetSource": "frame"}, [496, 500, 680], [0.36, 0.04]),
        ({"OnsetSource": "timestamp", "onset": {"Units": "s"}}, [-0.008, 0, 0.36], [0.36, 0.04]),
    ],
)
def test_every_way_to_time_events_gives_the_same(tmp_path, sidecar, onsets, durations):
    columns = COLUMNS | {"frame": 500 + 2 * GAZE.index}
    recording = read_gaze(
        write_bids(tmp_path, columns, events=events(onsets, durations), events_sidecar=sidecar)
    )
    assert recording.messages["time_ms"].tolist() == [1_999_992]
    times_ms = recording.events[["onset_ms", "offset_ms"]] - 2_000_000
    assert times_ms.values.tolist() == [[0, 360], [360, 400]]


def test_events_on_another_clock_are_refused(tmp_path):
    marks = events([100, 200, 560], [0.36, 0.04])
    with pytest.raises(InputError, match="its events run from 200 to 560 ms, outside its samples"):
        read_gaze(write_bids(tmp_path, COLUMNS, events=marks, events_sidecar={"OnsetSource": "timestamp"}))
