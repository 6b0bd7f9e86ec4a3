import gzip
import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from surpriselab.analysis.readers.conversion import write_recording
from surpriselab.analysis.readers.cutoff import CUT_NOTE
from surpriselab.analysis.readers.read import read_gaze
from surpriselab.analysis.readers.recording import Recording, sample_table
from surpriselab.core.errors import InputError

SCREEN = (1000, 500)
EXPECTED = [[0, 100.5, 200], [10, np.nan, np.nan], [20, 120, 220.25]]


@pytest.fixture
def read(tmp_path):
    def read_text(text, name="gaze.csv", screen_px=None):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_gaze(tmp_path / name, screen_px)

    return read_text


def gaze(recording):
    return recording.samples[["time_ms", "x_px", "y_px"]].to_numpy()


@pytest.mark.parametrize(
    "text",
    [
        "time_ms,x_px,y_px\n0,100.5,200\n10,,\n20,120,220.25\n",
        "time_ms,x_px,y_px\n0,100.5,200\n10,110,\n20,120,220.25",
        "My study\n\nY px;Time ms;X px\n200;0;100,5\nNA;10;NA\n220,25;20;120\n",
        "time\tx\ty\n0\t100.5\t200\n0.01\tNaN\tNaN\n0.02\t120\t220.25\n",
        "Time [µs],Gaze X,Gaze Y\n0,100.5,200\n10000,.,.\n20000,120,220.25\n",
        "time_ms,x_px,y_px\n0,100.5,200\n20,120,220.25\n10,,\n",
        "time_s,x_norm,y_norm\n0,0.1005,0.4\n0.01,,\n0.02,0.12,0.4405\n",
        "Recording timestamp\tGaze point X\tGaze point Y\n0\t100,5\t200\n10000\t\t\n20000\t120\t220,25\n",
        "Computer timestamp [ms]\tGaze point X [DACS px]\tGaze point Y [DACS px]\n"
        "0\t100.5\t200\n10\t\t\n20\t120\t220.25\n",
        "RecordingTimestamp\tGazePointX (ADCSpx)\tGazePointY (ADCSpx)\n0\t100.5\t200\n10\t\t\n20\t120\t220.25\n",
        "TIME(2024/01/02 10:00:00.000),BPOGX,BPOGY,BPOGV,\n0,0.1005,0.4,1,\n0.01,0,0,0,\n0.02,0.12,0.4405,1,\n",
        "gaze_timestamp,x_norm,y_norm,on_surf,confidence\n0,0.1005,0.6,True,1\n0.01,0.3,0.3,True,0.1\n0.02,0.12,0.5595,True,1\n",
        "timestamp [ns],gaze position on surface x [normalized],gaze position on surface y [normalized]\n"
        "0,0.1005,0.4\n10000000,,\n20000000,0.12,0.4405\n",
        "# comment\nperiod = 100Hz\nppd = 23\ntrash = 1\n5 5 0\n100.5 200 0\n7 7 2\n120 220.25 1\n",
    ],
    ids=[
        "ours",
        "half a position and no last line end",
        "European spreadsheet",
        "seconds without saying so",
        "microseconds",
        "a sample that came late",
        "fractions of the screen",
        "Pro Lab without units",
        "Pro Lab with another clock",
        "Tobii Studio 3",
        "Gazepoint",
        "Pupil Core surface",
        "Pupil Cloud surface",
        "iLab",
    ],
)
def test_every_format_gives_the_same_samples(read, text):
    np.testing.assert_allclose(gaze(read(text, screen_px=SCREEN)), EXPECTED)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file is empty"),
        ("time_ms,x_px,y_px\n", "holds no gaze samples"),
        ("a,b\n1,2\n", "the columns time_ms, x_px, y_px"),
        ("time_ms,x_px\n0,1\n", "no column 'y_px'"),
        ("time_ms,x_px,y_px\n0,1,2\n2,left,2\n", "row 3: x_px is 'left'; expected a number"),
        ("time_ms,x_px,y_px\n0,1,2\n,1,2\n", "row 3: time_ms is empty"),
        ("time_ms,x_px,y_px\n0,1,5,2,5\n", "more cells than the header"),
        ("time_ms,x_px,y_px,eye\n0,1,2,third\n", "eye is 'third'; expected left, right"),
        ("time_ms,x_deg,y_deg\n0,1,2\n", "'x_deg' coordinates, which are not screen positions"),
        ("time,x,y\n0,0.5,0.5\n10,0.6,0.4\n", "screen_px=(1920, 1080)"),
        ("TIME,BPOGX,BPOGY\n0,0.5,0.5\n", "Gazepoint gives gaze as fractions"),
        ("gaze_timestamp,norm_pos_x,norm_pos_y\n0,0.5,0.5\n", "scene-camera coordinates"),
        ("recording id,timestamp [ns],gaze x [px],gaze y [px]\na,0,5,5\n", "scene-camera coordinates"),
        (
            "Recording timestamp\tGaze point X [MCS px]\tGaze point Y [MCS px]\n0\t1\t2\n",
            "MCS px]' coordinates",
        ),
        ("Recording timestamp\tGaze point X\tGaze point Y\tGaze point 3D X\n0\t1\t2\t3\n", "scene-camera"),
        ("time_ms,x_px,y_px\n" + 2 * "".join(f"{t},1,2\n" for t in range(50)), "runs back from 49 to 0 ms"),
        (
            "time_ms,x_px,y_px\n" + "".join(2 * f"{4 * t},1,2\n" for t in range(50)),
            "Add an 'eye' or 'observer'",
        ),
        ("period = fast\n1 2\n", "needs a line such as 'period = 240Hz'"),
        ("period = 240Hz\n1 2 0\n1 2\n1 2 0\n", "number of columns changed"),
    ],
    ids=lambda value: value[:30],
)
def test_what_cannot_be_read_is_refused_with_its_cause(read, text, message):
    with pytest.raises(InputError) as error:
        read(text)
    assert message in str(error.value)
    assert "gaze.csv" in str(error.value)


@pytest.mark.parametrize("header", ["time_ms,x_px,y_px", "Time ms,X px,Y px"])
@pytest.mark.parametrize("last", ["6", "60,10", "60,100.5,", "60,100.5,20", "60,100.5,200.2"])
def test_a_table_cut_off_gives_its_whole_rows(read, header, last):
    recording = read(f"{header}\n0,100.5,200.25\n20,100.5,200.25\n40,100.5,200.25\n{last}")
    assert (len(recording.samples), recording.notes) == (3, (CUT_NOTE,))


def test_eyes_stay_apart_in_long_and_wide_tables(read):
    long = read("time_ms,x_px,y_px,eye\n0,1,2,L\n4,5,6,L\n0,3,4,Right\n4,7,8,Right\n").samples
    wide = read("time_ms,left_x_px,left_y_px,right_x_px,right_y_px\n0,1,2,3,4\n4,5,6,7,8\n").samples
    assert long.equals(wide)
    assert long["eye"].tolist() == ["left", "right", "left", "right"]


def test_tobii_rows_out_of_order_are_sorted_and_events_are_not_samples(read):
    recording = read(
        "Recording timestamp [ms]\tSensor\tEvent\tEvent value\tGaze point left X\tGaze point left Y\tValidity left\n"
        "0\tEye Tracker\t\t\t1\t2\tValid\n25\t\tVideoStimulusStart\ta.mp4\t\t\t\n20\tEye Tracker\t\t\t3\t4\tValid\n"
        "12\tMouse\t\t\t\t\t\n10\tEye Tracker\t\t\t-1\t-1\tInvalid\n5\t\tKey\t\t\t\t\n"
    )
    np.testing.assert_array_equal(gaze(recording), [[0, 1, 2], [10, np.nan, np.nan], [20, 3, 4]])
    assert recording.messages.values.tolist() == [[5, "Key"], [25, "VideoStimulusStart a.mp4"]]


def test_gazepoint_time_that_restarts_with_each_stimulus_follows_the_ticks(read):
    text = "MEDIA_NAME,TIME(2024/01/02),TIMETICK(f=10000),BPOGX,BPOGY\na,0,500,.5,.5\na,.016,660,.5,.5\nb,0,900,.5,.5\n"
    recording = read(text, screen_px=SCREEN)
    assert recording.samples["time_ms"].tolist() == [0, 16, 40]
    assert recording.messages.values.tolist() == [[0, "a"], [40, "b"]]


@pytest.mark.parametrize(
    ("header", "row"),
    [("", "{x} 9 300 {status} 0 0 0 0"), ("cols = status *amp y x\n", "{status} 0 9 {x}")],
    ids=["eight columns", "named columns"],
)
def test_ilab_status_becomes_events(read, header, row):
    rows = [row.format(x=10 * n, status=status) for n, status in enumerate([0, 0, 1, 6, 1, 0, 2, 3])]
    recording = read(
        f"period = 250Hz\nppd = 23,24\ntrash = 0\n{header}" + "\n".join(rows) + "\n", "a.e-ceyeS"
    )
    assert recording.px_per_deg == (23, 24)
    assert recording.events["kind"].tolist() == ["fixation", "saccade", "fixation", "blink"]
    assert recording.events.loc[1, ["onset_ms", "offset_ms", "end_x_px"]].tolist() == [8, 16, 40]


@pytest.fixture
def bids(tmp_path):
    def write(rows, origin=("top", "left"), **sidecar):
        folder = tmp_path / "sub-1" / "beh"
        folder.mkdir(parents=True)
        inherited = {"Columns": ["timestamp", "x_coordinate", "y_coordinate"], "SamplingFrequency": 100}
        screen = {
            "ScreenResolution": SCREEN,
            "ScreenOrigin": origin,
            "ScreenSize": [0.5, 0.25],
            "ScreenDistance": 0.573,
        }
        (tmp_path / "task-a_physio.json").write_text(json.dumps(inherited | {"RecordedEye": "left"}))
        (tmp_path / "task-a_events.json").write_text(json.dumps({"StimulusPresentation": screen}))
        (tmp_path / "task-b_physio.json").write_text("{ of another task")
        (folder / "sub-1_task-a_recording-eye1_physio.json").write_text(json.dumps(sidecar))
        path = folder / "sub-1_task-a_recording-eye1_physio.tsv.gz"
        path.write_bytes(gzip.compress(rows.encode()))
        return path

    return write


@pytest.mark.parametrize(
    ("origin", "rows"),
    [
        (("top", "left"), "0\t100.5\t200\n0.01\tn/a\tn/a\n0.02\t120\t220.25\n"),
        (("bottom", "left"), "0\t100.5\t300\n10\tn/a\tn/a\n20\t120\t279.75\n"),
        (("center", "center"), "0\t-399.5\t50\n10\tn/a\tn/a\n20\t-380\t29.75\n"),
    ],
)
def test_bids_inherits_its_sidecars_and_honours_the_origin(bids, origin, rows):
    recording = read_gaze(bids(rows, origin, RecordedEye="right", Simulated=True))
    np.testing.assert_allclose(gaze(recording), EXPECTED)
    assert set(recording.samples["eye"]) == {"right"}
    assert recording.px_per_deg == (20, 20)
    assert recording.simulated


@pytest.mark.parametrize(
    ("rows", "sidecar", "message"),
    [
        ("0\t1\t2\n", {"SampleCoordinateSystem": "eye-in-head"}, "'eye-in-head' coordinates"),
        ("0\t1\t2\n", {"Columns": ["cardiac"]}, "names the columns x_coordinate"),
        ("0\t1\t2\n9\t1\t2\n", {"SamplingFrequency": "fast"}, "Run the BIDS validator"),
        ("timestamp\tx\ty\n0\t1\t2\n", {}, "not rows without a header"),
        ("0\t1\t2\t3\n1\t1\t2\t3\n", {}, "has 4 columns, but its sidecar names 3"),
    ],
)
def test_bad_bids_is_refused(bids, rows, sidecar, message):
    with pytest.raises(InputError, match=message):
        read_gaze(bids(rows, **sidecar))


@given(st.lists(st.floats(-2e14, 2e14) | st.floats(-2, 2) | st.just(np.nan), min_size=1))
@example([-0.00001, 4.22145, 1.7e12 + 0.25])
def test_written_numbers_read_back_within_four_decimals(tmp_path_factory, values):
    samples = sample_table([(np.arange(len(values)), {"cyclopean": (values, values, 3.0)})])
    path = tmp_path_factory.mktemp("written") / "samples.csv"
    write_recording(Recording("table", samples), pd.DataFrame(), path, {})
    assert not re.search("[0-9]e|-0,", path.read_text())  # no exponents, and no minus zero
    header, *rows = (line.split(",") for line in path.read_text().splitlines())
    written = pd.DataFrame(rows, columns=header)
    np.testing.assert_allclose(
        [float(x or "nan") for x in written["x_px"]], values, rtol=1e-15, atol=5.001e-5
    )
    assert set(written["eye"]) == {"cyclopean"}


def test_a_tobii_export_to_which_a_spreadsheet_added_thousands_separators(read):
    recording = read(
        "Recording timestamp [ms]\tRecording resolution\tGaze point X\tGaze point Y\n"
        "1,000\t1,920 x 1,080\t1,440\t200.5\n1,010\t1,920 x 1,080\t1,441\t201\n"
    )
    assert gaze(recording).tolist() == [[1000, 1440, 200.5], [1010, 1441, 201]]
    assert recording.screen_px == (1920, 1080)
