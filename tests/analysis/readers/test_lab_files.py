"""Files as trackers really write them."""

import gzip
import shutil

import numpy as np
import pytest

from surpriselab.analysis.readers.read import read_gaze
from surpriselab.core.errors import InputError
from surpriselab.study.gaze_traces import eye_traces

BIDS = "bids/eyetracking_eeg_ds007338/sub-EP10/ses-01/eeg/sub-EP10_ses-01_task-dots_run-01"


@pytest.fixture(scope="module")
def files(shared_data):
    return shared_data / "lab_files"


def test_every_asc_sample_equals_its_line(files):
    paths = [path for path in files.rglob("*.asc*") if "HREF" not in path.name]
    assert len(paths) == 16
    for path in paths:
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        rows = [line.split() for line in content.splitlines() if line[:1].isdigit()]
        traces = sorted(eye_traces(read_gaze(path).samples), key=lambda trace: trace.eye)
        assert len(traces) == (0 if not rows else 2 if len(rows[0]) == 8 else 1), path
        for eye, trace in enumerate(traces):
            expected = [
                [np.nan if word == b"." else float(word) for word in row[1 + 3 * eye :][:2]] for row in rows
            ]
            np.testing.assert_array_equal(np.column_stack([trace.x_px, trace.y_px]), expected)
            np.testing.assert_allclose(trace.time_ms, [float(row[0]) for row in rows], rtol=0, atol=0.5)


@pytest.mark.parametrize(
    ("name", "eyes", "count", "rate_hz"),
    [
        ("eyelink/eyelinker/mono2000.asc.gz", 1, 8976, 2000),
        ("tobii/prolab_120hz.tsv", 2, 4910, 120),
        ("tobii/prolab_right_eye.tsv", 2, 4872, 300),
        ("tobii/studio_50hz_all_data.tsv", 2, 1231, 50),
        ("tobii/studio_with_preamble.tsv", 2, 8, 60),
        ("gazepoint/User 1_all_gaze.csv", 1, 1165, 61),
        (f"{BIDS}_recording-eye1_physio.tsv.gz", 1, 51, 10),
    ],
)
def test_every_sample_loads_at_the_rate_of_its_stamps(files, name, eyes, count, rate_hz):
    traces = eye_traces(read_gaze(files / name, (1920, 1080)).samples)
    assert [(len(trace.time_ms), round(1000 / trace.period_ms)) for trace in traces] == [
        (count, rate_hz)
    ] * eyes


@pytest.mark.parametrize(
    ("name", "cause"),
    [("eyelink/mne/test_eyelink_HREF.asc", "HREF"), ("pupil_labs/gaze_positions.csv", "scene-camera")],
)
def test_gaze_off_the_screen_is_refused_by_name(files, name, cause):
    with pytest.raises(InputError, match=f"{cause} coordinates"):
        read_gaze(files / name)


def test_an_edf_keeps_its_pauses(files):
    time_ms = read_gaze(files / "eyelink/eyelinkio/test_raw.edf").samples["time_ms"]
    assert (len(time_ms), time_ms.max() - time_ms.min()) == (66827, 115172)


def test_an_edf_with_any_name_and_text_agrees_with_its_asc(files, tmp_path):
    path = tmp_path / "Zoë 猫.edf"
    path.write_bytes(
        (files / "eyelink/freeview/freeview.edf").read_bytes().replace(b"woods", "wöds".encode())
    )
    edf, asc = read_gaze(path), read_gaze(files / "eyelink/freeview/freeview.asc")
    assert edf.messages["time_ms"].equals(asc.messages["time_ms"])
    assert (
        edf.messages["text"].str.contains("wöds").sum()
        == asc.messages["text"].str.contains("woods").sum()
        > 0
    )
    assert edf.events[["kind", "eye", "onset_ms"]].equals(asc.events[["kind", "eye", "onset_ms"]])
    np.testing.assert_allclose(edf.events.filter(like="_px"), asc.events.filter(like="_px"), atol=0.06)
    fixation = asc.events[asc.events["kind"] == "fixation"].iloc[3]
    during = edf.samples[edf.samples["time_ms"].between(fixation["onset_ms"], fixation["offset_ms"])]
    assert during["x_px"].mean() == pytest.approx(fixation["x_px"], abs=0.2)


def test_an_edf_with_garbage_in_it_says_so(files, tmp_path):
    content = bytearray((files / "eyelink/freeview/freeview.edf").read_bytes())
    content[200_000:203_000] = np.random.default_rng(0).bytes(3000)
    (tmp_path / "garbled.edf").write_bytes(content)
    assert "corrupted" in read_gaze(tmp_path / "garbled.edf").notes[0]


def test_a_damaged_edf_is_refused_and_prints_nothing(files, tmp_path, capfd):
    path = shutil.copy(files / "eyelink/freeview/freeview.edf", tmp_path / "cut.edf")
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match="damaged or cut short"):
        read_gaze(path)
    assert capfd.readouterr() == ("", "")
