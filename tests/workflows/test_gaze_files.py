import json
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from support.planted_gaze import PX_PER_DEG, planted_gaze
from surpriselab.core.errors import InputError
from surpriselab.stimuli.video.writing import writing_video
from surpriselab.workflows import convert_gaze, extract_saccades

TRIALS_HEADER = "observer,stimulus,start_ms,end_ms,left_px,top_px,width_px,height_px\n"
ASC = (
    "MSG\t900 =SUM(A1)\nSTART\t1000 \tRIGHT\tSAMPLES\n1000\t 10.5\t 20.0\t 900.0\n1002\t .\t .\t 0.0\n"
    "ESACC R  1004\t1028\t26\t  100.0\t  200.0\t  160.0\t  280.0\t   2.50\t    200\nEND\t1030 \tRES\t 40.00\t 40.00\n"
)


@pytest.fixture
def planted(tmp_path):
    samples, truth = planted_gaze(500, seconds=10)
    samples.to_csv(tmp_path / "gaze.csv", index=False)
    return tmp_path / "gaze.csv", truth


def with_trials(path, rows, **options):
    (path.parent / "trials.csv").write_text(TRIALS_HEADER + rows)
    return extract_saccades(path, trials=path.parent / "trials.csv", px_per_deg=PX_PER_DEG, **options)


def test_convert_writes_samples_messages_and_events(cli, tmp_path):
    (tmp_path / "a.asc").write_text(ASC)
    printed = cli("gaze", "convert", "a.asc", "-o", "a.csv", cwd=tmp_path).stdout
    assert "Eye right: 2 samples at 500 Hz, 50.0% lost." in printed
    assert (
        tmp_path / "a.csv"
    ).read_text() == "time_ms,x_px,y_px,eye,pupil\n1000,10.5,20,right,900\n1002,,,right,\n"
    assert (tmp_path / "a_messages.csv").read_text() == "time_ms,text\n900.0,'=SUM(A1)\n"
    assert pd.read_csv(tmp_path / "a_events.csv")["kind"].tolist() == ["saccade"]
    assert "A degree is 40 px across" in extract_saccades(tmp_path / "a.csv").notes[0]


def test_convert_overwrites_nothing_of_the_users_and_leaves_nothing_half_done(tmp_path):
    (tmp_path / "a.asc").write_text(ASC)
    (tmp_path / "a_events.csv").write_text("mine")
    with pytest.raises(InputError, match="a_events.csv: exists"):
        convert_gaze(tmp_path / "a.asc", tmp_path / "a.csv")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.asc", "a_events.csv"]


def test_simulated_gaze_stays_marked(planted, tmp_path):
    pd.read_csv(planted[0]).assign(simulated=True).to_csv(planted[0], index=False)
    convert_gaze(planted[0], tmp_path / "samples.csv")
    extract_saccades(tmp_path / "samples.csv", tmp_path / "s.csv", px_per_deg=30, figure=tmp_path / "q.svg")
    assert pd.read_csv(tmp_path / "s.csv")["simulated"].all()
    assert "SIMULATED" in (tmp_path / "q.svg").read_text(encoding="utf-8")


def test_the_command_writes_the_saccades_with_their_settings(cli, planted, tmp_path):
    path, truth = planted
    printed = cli("gaze", "saccades", path, "--px-per-deg", PX_PER_DEG, "-o", tmp_path / "s.csv").stdout
    assert printed.startswith(f"{len(truth)} saccades.\n500 Hz")
    np.testing.assert_allclose(
        pd.read_csv(tmp_path / "s.csv")["amplitude_deg"], truth["amplitude_deg"], atol=0.1
    )
    assert json.loads((tmp_path / "s.csv.json").read_text())["settings"]["px_per_deg"] == PX_PER_DEG


def test_degrees_are_never_guessed(planted):
    with pytest.raises(InputError, match="does not tell how many pixels make a degree. Give `px_per_deg`"):
        extract_saccades(planted[0])


def test_a_file_without_samples_gives_the_trackers_saccades(tmp_path):
    (tmp_path / "a.asc").write_text("".join(line for line in ASC.splitlines(True) if not line[0].isdigit()))
    result = extract_saccades(tmp_path / "a.asc", px_per_deg=20)
    assert result.saccades[["onset_ms", "amplitude_deg", "peak_deg_per_s"]].values.tolist() == [
        [1004, 5, 400]
    ]
    assert "the saccades that the tracker marked" in result.notes[0]


def test_trials_give_the_stimuluss_time_and_pixels(planted):
    path, truth = planted
    result = with_trials(path, "007,a.png,0,3000,0,0,1024,768\n007,b.png,5000,12000,200,100,400,300\n")
    found, expected = result.saccades.query("stimulus == 'b.png'"), truth[truth["onset_ms"] >= 5000]
    np.testing.assert_allclose(found["onset_ms"], expected["onset_ms"] - 5000, atol=3)
    np.testing.assert_allclose(found["end_x_px"], expected["end_x_px"] - 200, atol=3)
    inside = expected["end_x_px"].between(200, 600) & expected["end_y_px"].between(100, 400)
    assert found["on_stimulus"].tolist() == inside.tolist()
    assert set(found["observer"]) == {"007"}
    np.testing.assert_allclose(result.quality["lost_share"], [0, 2 / 7], atol=0.001)


def test_the_video_itself_gives_frames_cuts_and_its_own_pixels(planted, tmp_path):
    path, truth = planted
    scenes = np.random.default_rng(0).integers(0, 255, (2, 6, 8, 3), np.uint8).repeat(8, 1).repeat(8, 2)
    with writing_video(tmp_path / "film.mp4", (64, 48), Fraction(25), crf=20) as write:
        for frame in range(100):
            write(scenes[int(frame >= 50)], frame)
    found = with_trials(path, "a,film.mp4,0,4000,192,144,640,480\n", stimuli=tmp_path).saccades
    assert found["frame"].tolist() == (found["onset_ms"] // 40).tolist()
    np.testing.assert_allclose(
        found["since_cut_ms"], (found["onset_ms"] - 2000).where(found["onset_ms"] > 2000)
    )
    expected = truth[truth["onset_ms"] < 4000]
    np.testing.assert_allclose(found["end_y_px"], (expected["end_y_px"] - 144) / 10, atol=0.3)
    np.testing.assert_allclose(found["end_y_deg"], (expected["end_y_px"] - 384) / PX_PER_DEG, atol=0.1)


def test_one_persons_gaze_is_not_given_to_everybody(planted):
    rows = "ann,a.png,0,5000,0,0,9,9\nbob,a.png,100,5000,0,0,9,9\n"
    with pytest.raises(InputError, match="Say whose it is, as in observer='ann'"):
        with_trials(planted[0], rows)
    assert set(with_trials(planted[0], rows, observer="bob").saccades["observer"]) == {"bob"}


def test_a_table_of_several_people_is_matched_to_their_trials(tmp_path):
    people = {name: planted_gaze(250, seconds=5, seed=seed) for seed, name in enumerate(["ann", "bob"])}
    table = pd.concat(samples.assign(subject=name) for name, (samples, _) in people.items())
    table.to_csv(tmp_path / "all.csv", index=False)
    found = with_trials(tmp_path / "all.csv", "ann,a,0,5000,0,0,9,9\nbob,a,0,5000,0,0,9,9\n").saccades
    for name, (_, truth) in people.items():
        np.testing.assert_allclose(
            found.loc[found["observer"] == name, "onset_ms"], truth["onset_ms"], atol=5
        )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,a.png,500,100,0,0,9,9\n", "row 2: end_ms is '100'; expected a time after start_ms"),
        ("a,a.png,0,100,0,0,0,9\n", "row 2: width_px is '0'"),
        (2 * "a,a.png,0,100,0,0,9,9\n", "row 3: repeats an earlier row"),
        ("a,a.png,70000,80000,0,0,9,9\n", "Give times on the tracker's clock"),
        ("", "has no rows"),
    ],
)
def test_bad_trials_are_refused(planted, rows, message):
    with pytest.raises(InputError, match=message):
        with_trials(planted[0], rows)


def test_gaze_too_noisy_for_small_saccades_is_pointed_out(planted):
    assert not extract_saccades(planted[0], px_per_deg=PX_PER_DEG).notes
    assert "small saccades are missed" in extract_saccades(planted[0], px_per_deg=PX_PER_DEG / 100).notes[0]
