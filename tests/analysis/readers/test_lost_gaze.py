"""Validity flags, and positions that stand for lost gaze."""

import numpy as np
import pytest

from support.lab_tables import SCREEN, assert_same_gaze, from_centre, looking, write_bids, write_table
from surpriselab.analysis.readers.read import read_gaze

GAZE = looking()
TIME_MS, X, Y = (GAZE[name] for name in GAZE)
LOST = TIME_MS.between(500, 600)
WITH_LOSS = GAZE.assign(x_px=X.mask(LOST), y_px=Y.mask(LOST))
TOBII = {"TimeStamp": TIME_MS, "GazePointXLeft": X, "GazePointYLeft": Y}
CLOUD = {
    "timestamp [ns]": TIME_MS * 1e6,
    "gaze position on surface x [normalized]": X / 1920,
    "gaze position on surface y [normalized]": Y / 1080,
}
PYGAZE_REPORT = (
    "pygaze initiation report start\ndisplay resolution: 1920x1080\ndisplay size in cm: 48.0x27.0\n"
    "pygaze calibration report start\ndistance between participant and display: 57.3 cm\n"
)


def flag(lost, good):
    return np.where(LOST, lost, good)


FLAGGED = {
    "valid": dict(GAZE, valid=flag(0, 1)),
    "is_valid in words": dict(GAZE, is_valid=flag("FALSE", "TRUE")),
    "validity in Tobii's codes": dict(GAZE, validity=flag(4, 0)),
    "blink": dict(GAZE, blink=flag(1.0, 0.0)),
    "Data Viewer": {"TIMESTAMP": TIME_MS, "LEFT_GAZE_X": X, "LEFT_GAZE_Y": Y, "LEFT_IN_BLINK": flag(1, 0)},
    "a script's Tobii log": TOBII | {"ValidityLeft": flag(0, 1)},
    "the older Tobii SDK": TOBII | {"ValidityLeft": flag(4, 0)},
    "Studio's average": {"RecordingTimestamp": TIME_MS, "GazePointX (ADCSpx)": X, "GazePointY (ADCSpx)": Y}
    | {"ValidityLeft": 4, "ValidityRight": flag(4, 0)},
    "ioHub": dict(zip(["gaze_x", "gaze_y"], from_centre(GAZE, "pix"), strict=True))
    | {"time": TIME_MS / 1000, "pupil_measure1": 3, "status": flag(2, 0)},
    "Gazepoint's left eye": {
        "TIME": TIME_MS / 1000,
        "LPOGX": X / 1920,
        "LPOGY": Y / 1080,
        "LPOGV": flag(0, 1),
    },
    "Pupil Cloud's blinks": CLOUD | {"blink id": flag(7, np.nan)},
    "Pupil Cloud not worn": CLOUD | {"worn": flag(0.0, 1.0)},
}


@pytest.mark.parametrize("name", FLAGGED)
def test_flagged_samples_are_lost_wherever_they_lie(tmp_path, name):
    assert_same_gaze(read_gaze(write_table(tmp_path / "a.csv", FLAGGED[name]), SCREEN), WITH_LOSS)


def test_a_bids_file_may_have_a_flag_too(tmp_path):
    columns = {"timestamp": TIME_MS, "x_coordinate": X, "y_coordinate": Y, "validity": flag(0, 1)}
    assert_same_gaze(read_gaze(write_bids(tmp_path, columns)), WITH_LOSS)


@pytest.mark.parametrize(
    "columns",
    [
        dict(GAZE, trial=TIME_MS // 400, validity=np.where(TIME_MS < 800, "invalid", "valid")),
        TOBII | {"ValidityLeft": 0},
    ],
    ids=["a cue's validity", "Tobii's best code throughout"],
)
def test_what_only_looks_like_a_flag_loses_nothing(tmp_path, columns):
    assert_same_gaze(read_gaze(write_table(tmp_path / "a.csv", columns)), GAZE)


def test_iohubs_status_tells_which_eye_was_lost(tmp_path):
    x, y = from_centre(GAZE.head(4), "pix")
    columns = {"time": TIME_MS[:4] / 1000, "status": [0, 2, 20, 22]}
    columns |= {"left_gaze_x": x, "left_gaze_y": y, "right_gaze_x": x, "right_gaze_y": y}
    samples = read_gaze(write_table(tmp_path / "a.csv", columns), SCREEN, units="pix").samples
    assert samples["x_px"].isna().to_numpy().reshape(4, 2).tolist() == [[0, 0], [0, 1], [1, 0], [1, 1]]


def test_a_pygaze_log_with_reports_and_tabs_among_its_samples(tmp_path):
    (tmp_path / "a.tsv").write_text(
        f"{PYGAZE_REPORT}TimeStamp\tEvent\tGazePointXLeft\tGazePointYLeft\tValidityLeft\tPupilSizeLeft\t"
        "PupilValidityLeft\n0\tvar\tcolour\tred\t1\t2\t3\t4\n1\t\t10\t20\t1\t3.5\t1\n"
        "pygaze calibration report start\nsamplerate: 60 Hz\n17\t\t11\t21\t1\t9.9\t0\n34\t\t-1\t-1\t0\t3.6\t1\n"
    )
    recording = read_gaze(tmp_path / "a.tsv")
    expected = [[1, 10, 3.5], [17, 11, np.nan], [34, np.nan, 3.6]]
    np.testing.assert_array_equal(recording.samples[["time_ms", "x_px", "pupil"]], expected)
    assert (recording.messages.values.tolist(), recording.px_per_deg) == ([[0, "var"]], (40, 40))


@pytest.mark.parametrize("code", [(-1, -1), (0, 0), (-1920, -1080), (-32768, 500), (1e8, 1e8), (-500, -500)])
@pytest.mark.parametrize("decimals", [0, 2])
def test_stand_ins_are_lost(tmp_path, code, decimals):
    written = WITH_LOSS.round(decimals).fillna({"x_px": code[0], "y_px": code[1]})
    assert_same_gaze(read_gaze(write_table(tmp_path / "a.csv", written), SCREEN), WITH_LOSS.round(decimals))


def test_a_stand_in_that_another_program_moved_to_the_centre_is_lost(tmp_path):
    written = WITH_LOSS.fillna({"x_px": 960, "y_px": 540})
    assert_same_gaze(read_gaze(write_table(tmp_path / "a.csv", written)), WITH_LOSS)


def test_zeros_do_not_become_the_screens_centre(tmp_path):
    x, y = (axis.mask(LOST, 0) for axis in from_centre(GAZE, "height"))
    path = write_table(tmp_path / "a.csv", {"time_ms": TIME_MS, "x": x, "y": y})
    assert_same_gaze(read_gaze(path, SCREEN, units="height"), WITH_LOSS)


def test_whole_pixels_at_the_centre_are_gaze(tmp_path):
    x, y = from_centre(GAZE.round(), "pix")
    assert ((x == 0) & (y == 0)).sum() > 5
    path = write_table(tmp_path / "a.csv", {"time_ms": TIME_MS, "x": x, "y": y})
    assert_same_gaze(read_gaze(path, SCREEN, origin="centre"), GAZE.round())


def test_gaze_without_noise_may_rest_at_one_position(tmp_path):
    sweep = np.interp(TIME_MS, [1000, 1200], [0, 300])
    path = write_table(tmp_path / "a.csv", {"time_ms": TIME_MS, "x": sweep, "y": sweep})
    assert_same_gaze(
        read_gaze(path, SCREEN, origin="centre"), GAZE.assign(x_px=960 + sweep, y_px=540 - sweep)
    )
