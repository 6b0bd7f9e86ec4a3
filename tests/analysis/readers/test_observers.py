"""Several people or recordings in one file."""

import numpy as np
import pandas as pd
import pytest

from support.lab_tables import SCREEN, TARGETS, from_centre, looking, write_table
from surpriselab.analysis.readers.read import read_gaze
from surpriselab.core.errors import InputError
from surpriselab.workflows import convert_gaze, extract_saccades

PATHS = [TARGETS, TARGETS[::-1]]


def cloud(gaze, number):
    return {
        "section id": f"s{number}",
        "recording id": "ab"[number],
        "timestamp [ns]": (1_700_000_000_000 + gaze["time_ms"].astype(int) + 2400 * number) * 10**6,
        "gaze position on surface x [normalized]": gaze["x_px"] / 1920,
        "gaze position on surface y [normalized]": gaze["y_px"] / 1080,
        "fixation id": 1 + gaze["time_ms"] // 400,
    }


def pro_lab(gaze, number, person=None):
    samples = {
        "Recording timestamp [ms]": gaze["time_ms"],
        "Sensor": "Eye Tracker",
        "Gaze point left X [DACS px]": gaze["x_px"],
        "Gaze point left Y [DACS px]": gaze["y_px"],
        "Gaze point left X [DACS mm]": gaze["x_px"] / 4,
        "Eye position left Z [DACS mm]": 573 * (1 + number / 4),
        "Eye movement type": "Fixation",
    }
    start = pd.DataFrame([{"Recording timestamp [ms]": 0, "Event": "Start", "Event value": f"take {number}"}])
    names = {"Participant name": person or "ab"[number], "Recording name": f"Rec {number}"}
    return pd.concat([start, pd.DataFrame(samples)]).assign(**names)


def gazepoint(gaze, number):
    position = {"BPOGX": gaze["x_px"] / 1920, "BPOGY": gaze["y_px"] / 1080}
    return {"Participant": "ab"[number], "MEDIA_NAME": "film", "TIME": gaze["time_ms"] / 1000} | position


def iohub(gaze, number):
    x, y = from_centre(gaze, "pix")
    return {
        "session_id": number + 1,
        "event_id": 0,
        "time": gaze["time_ms"] / 1000,
        "gaze_x": x,
        "gaze_y": y,
        "status": 0,
    }


def both(folder, layout):
    parts = [pd.DataFrame(layout(looking(number, PATHS[number]), number)) for number in (0, 1)]
    return write_table(folder / "export.csv", pd.concat(parts))


@pytest.mark.parametrize(
    ("layout", "names"),
    [
        (cloud, ["a", "b"]),
        (pro_lab, ["a", "b"]),
        (lambda gaze, number: pro_lab(gaze, number, "ann"), ["ann_Rec 0", "ann_Rec 1"]),
        (gazepoint, ["a", "b"]),
        (iohub, ["1", "2"]),
        (lambda gaze, number: dict(gaze, recording_id="ab"[number]), ["a", "b"]),
        (lambda gaze, number: dict(gaze, subject_nr=["007", "7"][number]), ["007", "7"]),
        (lambda gaze, number: dict(gaze, observer="=a,b", session=number), ["=a,b_0", "=a,b_1"]),
    ],
    ids=[
        "Pupil Cloud",
        "Tobii",
        "one person twice",
        "Gazepoint",
        "ioHub",
        "recordings",
        "subjects",
        "sessions",
    ],
)
def test_recordings_stay_apart_through_convert_and_saccades(tmp_path, layout, names):
    source = both(tmp_path, layout)
    converted = convert_gaze(source, tmp_path / "gaze.csv", screen_px=SCREEN).files[0]
    for path in (source, converted):
        saccades = extract_saccades(path, px_per_deg=40, screen_px=SCREEN).saccades
        assert saccades["observer"].tolist() == np.repeat(names, 5).tolist()
        landings = np.concatenate([targets[1:] for targets in PATHS])
        np.testing.assert_allclose(saccades[["end_x_px", "end_y_px"]], landings, atol=4)


def test_each_recording_keeps_its_messages_events_and_scale(tmp_path):
    converted = convert_gaze(both(tmp_path, pro_lab), tmp_path / "gaze.csv").files[0]
    a, b = read_gaze(converted).by_observer().values()
    assert [part.messages["text"].tolist() for part in (a, b)] == [["Start take 0"], ["Start take 1"]]
    assert [part.events[["onset_ms", "offset_ms"]].values.tolist() for part in (a, b)] == [[[0, 2396]]] * 2
    assert (a.px_per_deg, b.px_per_deg) == ((40, 40), (50, 50))
    amplitudes = extract_saccades(converted).saccades.groupby("observer")["amplitude_deg"].sum()
    assert amplitudes["a"] / amplitudes["b"] == pytest.approx(1.25, abs=0.01)


def test_pupil_clouds_sections_may_overlap(tmp_path):
    rows = pd.DataFrame(cloud(looking(), 0))
    sections = pd.concat([rows[:400], rows[200:].assign(**{"section id": "later"})])
    recording = read_gaze(write_table(tmp_path / "gaze.csv", sections), SCREEN)
    assert (len(recording.samples), len(recording.events)) == (600, 6)


def test_a_persons_sessions_on_one_clock_stay_one_observer(tmp_path):
    gaze = looking()
    path = write_table(tmp_path / "a.csv", dict(gaze, observer="ann", session=gaze["time_ms"] // 1200))
    assert list(read_gaze(path).by_observer()) == ["ann"]


def test_peoples_rows_may_take_turns(tmp_path):
    rows = pd.concat(looking(seed).assign(observer=name) for seed, name in enumerate("ba"))
    people = read_gaze(write_table(tmp_path / "a.csv", rows.sort_values("time_ms"))).by_observer()
    assert people["a"].samples["x_px"].tolist() == looking(1)["x_px"].tolist()


def test_a_row_of_nobodys_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("time_ms,x_px,y_px,observer\n0,1,2,a\n4,1,2,\n")
    with pytest.raises(InputError, match="row 3: observer is empty"):
        read_gaze(tmp_path / "a.csv")


def test_a_scripts_sessions_that_each_start_at_0_are_recordings(tmp_path):
    header = "Session Start\nTimeStamp\tGazePointXLeft\tGazePointYLeft\tValidityLeft\n"
    sessions = [
        f"{header}0.0\t{x}\t0.25\t1\n16.7\tnan\tnan\t0\nTimeStamp\tEvent\n5.0\tshown {x}\nSession End\n\n"
        for x in (0.5, -0.5)
    ]
    above = "Recording resolution:\t1920 x 1080\nEvent recording mode:\tSeparated\n\n"
    (tmp_path / "a.tsv").write_text(above + "".join(sessions))
    first, second = read_gaze(tmp_path / "a.tsv", units="height").by_observer().values()
    np.testing.assert_array_equal(second.samples[["x_px", "y_px"]], [[420, 270], [np.nan, np.nan]])
    assert [part.messages["text"].tolist() for part in (first, second)] == [["shown 0.5"], ["shown -0.5"]]
