"""What no eye tracker could have recorded is refused, and so is what would not fit in memory."""

import gzip

import numpy as np
import pytest

from support.lab_tables import SCREEN, assert_same_gaze, looking, write_table
from surpriselab.analysis.readers import asc_lines, rows
from surpriselab.analysis.readers.read import read_gaze
from surpriselab.core import table_cells, table_files
from surpriselab.core.errors import InputError

GAZE = looking()
TIME_MS, X, Y = (GAZE[name] for name in GAZE)
RANDOM = np.random.default_rng(0)
FIXATIONS = {"x": RANDOM.uniform(0, 1920, 50), "y": RANDOM.uniform(0, 1080, 50)}
STARTS_MS = RANDOM.uniform(200, 400, 50).cumsum()

IMPLAUSIBLE = {
    "samples a second, which is too few": dict(GAZE, time_ms=TIME_MS * 125),
    "samples a second, which is too many": dict(GAZE, time_ms=TIME_MS / 1000),
    "its rows seem to be fixations": FIXATIONS | {"time": STARTS_MS / 1000},
    "seem to be fixations or other events": FIXATIONS | {"time_ms": STARTS_MS / 2, "duration": 120},
    "not samples": FIXATIONS | {"time": STARTS_MS / 9000, "logged_time": 0, "type": 53},
    "its units cannot be pixels": dict(GAZE, x_px=X / 1920, y_px=Y / 1080),
    "of the gaze is off the screen of 1920x1080": dict(GAZE, x_px=X * 4, y_px=Y * 4),
    "100% of the gaze is off the screen": {"TIME": TIME_MS / 1000, "BPOGX": X, "BPOGY": Y},
}


@pytest.mark.parametrize("cause", IMPLAUSIBLE)
def test_the_implausible_is_refused_with_its_cause(tmp_path, cause):
    with pytest.raises(InputError, match=cause):
        read_gaze(write_table(tmp_path / "a.csv", IMPLAUSIBLE[cause]), SCREEN)


def test_a_user_who_gives_origin_and_units_is_believed(tmp_path):
    away = GAZE.assign(y_px=Y + 1080)
    recording = read_gaze(write_table(tmp_path / "a.csv", away), SCREEN, origin="top-left", units="pix")
    assert_same_gaze(recording, away)
    assert "100% of the gaze is off the screen" in recording.notes[0]


@pytest.mark.parametrize("rate_hz", [5, 24, 2000])
def test_slow_and_fast_trackers_are_read(tmp_path, rate_hz):
    gaze = GAZE.assign(time_ms=GAZE.index * 1000 / rate_hz)
    assert_same_gaze(read_gaze(write_table(tmp_path / "a.csv", gaze)), gaze)


@pytest.mark.parametrize("column", ["recording id", "validity_left", "gaze_timestamp", "computer timestamp"])
def test_a_column_that_a_tracker_also_has_does_not_make_a_table_that_trackers(tmp_path, column):
    recording = read_gaze(write_table(tmp_path / "a.csv", {column: 1, "time": TIME_MS, "x": X, "y": Y}))
    assert recording.format == "table"
    assert_same_gaze(recording, GAZE)


def test_the_eyes_position_in_the_camera_is_not_taken_for_gaze(tmp_path):
    camera = dict.fromkeys(["left_eye_x", "left_eye_y", "right_eye_x", "right_eye_y", "eye_x", "eye_y"], 7)
    columns = camera | {"recording_time": "14:52", "timestamps": TIME_MS, "gaze_x": X, "gaze_y": Y}
    assert_same_gaze(read_gaze(write_table(tmp_path / "a.csv", columns)), GAZE)


def test_a_table_may_straddle_the_pieces_in_which_it_is_read(tmp_path, monkeypatch):
    columns = dict(GAZE, observer=np.where(TIME_MS < 1000, "Zoë\nB", "007"))
    path = write_table(tmp_path / "a.csv", columns, "A title\n", sep=";", decimal=",")
    whole = read_gaze(path).samples
    monkeypatch.setattr(table_files, "_PIECE_BYTES", 997)
    monkeypatch.setattr(table_cells, "_CELLS_AT_ONCE", 400)
    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        (tmp_path / "b.csv").write_bytes(path.read_bytes().decode().encode(encoding))
        assert read_gaze(tmp_path / "b.csv").samples.equals(whole)
    assert whole["observer"].value_counts().to_dict() == {"007": 350, "Zoë\nB": 250}


@pytest.mark.parametrize("counted_first", [True, False])
@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.asc"])
def test_too_many_samples_are_refused(tmp_path, monkeypatch, name, counted_first):
    for module in (rows, asc_lines):
        monkeypatch.setattr(module, "MOST_SAMPLES", 599)
    if counted_first:
        monkeypatch.setattr(table_files, "_QUICKLY_READ_MB", 0)
    text = GAZE.assign(pupil=900).to_csv(sep="\t", index=False).encode()
    (tmp_path / name).write_bytes(gzip.compress(text) if name.endswith(".gz") else text)
    with pytest.raises(InputError, match="more than the limit of .* samples"):
        read_gaze(tmp_path / name)
