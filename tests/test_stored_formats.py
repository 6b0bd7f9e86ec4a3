"""What an earlier release stored still opens, whole."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from support.fake_display import FakeDisplay
from surpriselab import workflows
from surpriselab.modeling import load_gaze_model
from surpriselab.stimuli import read_clips
from surpriselab.study import InputError, open_study, read_rsvp_trials, read_shown_clips

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(FIXTURES / "format_1", tmp_path / "stored")


def test_every_trial_and_sample_is_read(stored):
    assert open_study(stored / "study").settings.screen.width_cm == 40
    trials = read_rsvp_trials(stored / "study").groupby("subject")
    assert trials.size().to_dict() == {"01": 16, "sim01": 24, "sim02": 24}
    totals = trials[["response", "practice", "interrupted", "late_frames", "response_ms"]].sum()
    assert totals.loc["01"].tolist() == pytest.approx([8, 2, 1, 3, 16533.334])
    viewings = {clip.clip: clip.viewing for clip in read_shown_clips(stored / "study")}
    assert {name: len(each.frames) for name, each in viewings.items()} == {
        "mtv_01.mp4": 100,
        "mtv_02.mp4": 104,
    }
    assert viewings["mtv_01.mp4"].samples["x_px"].sum() == pytest.approx(825907.85)
    assert len(read_clips(stored / "study" / "clips")) == 4


def test_the_study_is_analysed_with_its_pictures_and_clips(stored):
    numbers = workflows.report_rsvp(stored / "study", stored / "report.html")
    assert numbers["behaviour"]["trials"] == 14
    assert "easy_sequences" in numbers["surprise"]
    saccades = workflows.extract_saccades(stored / "study").saccades
    assert len(saccades) > 10
    assert saccades["since_cut_ms"].count() == 10


def flattened(numbers, prefix=""):
    if not isinstance(numbers, dict | list):
        return {prefix: numbers}
    items = numbers.items() if isinstance(numbers, dict) else enumerate(numbers)
    return {name: value for key, item in items for name, value in flattened(item, f"{prefix}/{key}").items()}


def test_the_reports_give_the_numbers_of_the_first_release(stored):
    study, expected = stored / "study", json.loads((stored / "numbers.json").read_bytes())
    rsvp = workflows.report_rsvp(study, stored / "rsvp.html", include_simulated=True)
    mtv = workflows.report_mtv(study, stored / "mtv.html", models=["paper"]).numbers
    for name, numbers in (("rsvp", rsvp), ("mtv", mtv)):
        wanted, found = flattened(expected[name]), flattened(numbers)
        for key, value in wanted.items():
            assert found[key] == (pytest.approx(value, rel=1e-3) if isinstance(value, float) else value), key
    again = workflows.report_rsvp(
        stored / "rsvp_files" / "trials.csv", stored / "again.html", include_simulated=True
    )
    assert again["behaviour"]["hits"] == rsvp["behaviour"]["hits"] and again["account"]["analysed"] == 61


def test_a_study_of_format_2_opens_whole_and_resumes(stored):
    study = shutil.copytree(FIXTURES / "format_2", stored / "study", dirs_exist_ok=True)
    trials = read_rsvp_trials(study).query("subject == '02'")
    assert trials["response"].tolist() == [True, False, True, pd.NA]
    assert trials["Animal kind"].tolist() == ["cat"] * 4
    clips = [clip for clip in read_shown_clips(study, include_cut_short=True) if clip.name.subject == "02"]
    assert [(clip.cut_short, len(clip.viewing.frames), len(clip.viewing.samples)) for clip in clips] == [
        (True, 28, 61),
        (True, 41, 87),
    ]
    summary = workflows.run_rsvp_session(
        [study / "kinds.csv"], "02", study=study, display=FakeDisplay().opener
    )
    assert summary.trials["trial"].tolist() == list(range(1, 7))


def test_the_unfinished_session_resumes(stored):
    study = stored / "study"
    summary = workflows.run_rsvp_session([study / "set.csv"], "01", study=study, display=FakeDisplay().opener)
    assert (summary.n_remaining, len(summary.trials), summary.trials["sequence"].nunique()) == (0, 26, 26)
    assert pd.read_csv(summary.events_path, sep="\t")["trial"].tolist() == list(range(1, 27))
    assert len(read_rsvp_trials(study)) == 74


@pytest.mark.parametrize(
    ("name", "hit_rates"),
    [
        ("predictor.json", [0.6856, 0.9511, 0.9511, 0.2751, 0.1606, 0.9382]),
        ("network.json", [0.98, 0.9559, 0.8817, 0.3865, 0.2515, 0.98]),
    ],
)
def test_a_predictor_predicts_what_it_did(stored, name, hit_rates):
    scores = workflows.score_rsvp_set(stored / "study" / "set.csv", predictor=stored / name)
    assert scores["hit_rate"].dropna().head(6).tolist() == pytest.approx(hit_rates, abs=0.002)


def test_a_predictor_reorders_as_it_did(stored):
    reordered = workflows.reorder_rsvp_set(
        stored / "study" / "set.csv", hit_rate=0.3, predictor=stored / "predictor.json"
    )
    orders = ["7c9f20", "395f0c", "a8dc93", "5fabad", "629974", "f68f94", "74d5c1", "efd736"]
    assert [each.name[-6:] for each in reordered][:8] == orders


def test_a_resumed_session_takes_early_answers_as_it_did(stored):
    study = stored / "study"
    display = FakeDisplay(watch=lambda display: display.pixels is None or display.press("n"))
    trials = workflows.run_rsvp_session([study / "set.csv"], "01", study=study, display=display.opener).trials
    assert not trials["response"][16:].any()


def test_a_gaze_model_keeps_its_weights(stored):
    assert load_gaze_model(stored / "gaze_model.json").weights[[0, 7, -1]].tolist() == [
        -0.0295,
        0.5461,
        0.2428,
    ]


def test_a_file_from_a_later_release_is_refused_by_name(stored):
    path = stored / "predictor.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"format_version": 99}))
    with pytest.raises(InputError, match="predictor.json: written by a later surpriselab"):
        workflows.score_rsvp_set(stored / "study" / "set.csv", predictor=path)
