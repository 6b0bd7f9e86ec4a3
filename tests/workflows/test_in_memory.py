"""Each step takes what the step before returned, and gives what the same steps give through files."""

import json
import re
import shutil
import threading

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from support.fake_display import FakeDisplay
from support.lab import bids_errors, new_study, write_set
from support.scoring import moving_square, write_clip
from surpriselab import analysis, core, modeling, stimuli, study, workflows
from surpriselab.analysis.rsvp.data import load_rsvp_data
from surpriselab.core import InputError
from surpriselab.core.workers import parallel_map, worker_count

NOT_NUMBERS = ("settings", "notes", "account", "methods")


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = new_study(tmp_path_factory.mktemp("study"))
    sets = [write_set(folder, 24), write_set(folder, 24, condition="made_hard")]
    workflows.simulate_rsvp_sessions(sets, 6, study=folder)
    return folder


def numbers(report):
    return {name: value for name, value in report.items() if name not in NOT_NUMBERS}


def test_a_studys_data_frame_gives_the_studys_report(recorded, tmp_path):
    shuffled = study.read_rsvp_trials(recorded).sample(frac=1, random_state=0).reset_index(drop=True)
    of_frame, of_study = (
        workflows.report_rsvp(data, tmp_path / "report.html") for data in (shuffled, recorded)
    )
    assert of_frame["settings"]["data"] == "data frame"
    assert of_frame | {"settings": None} == of_study | {"settings": None}


def test_dropping_a_participant_equals_withdrawing_them_and_names_them(recorded, tmp_path):
    kept = study.read_rsvp_trials(recorded).query("subject != 'sim03'")
    dropped = workflows.report_rsvp(kept, tmp_path / "dropped.html")
    assert dropped["notes"] == ["Left out 24 trials of sub-sim03: not in the data frame that was given."]
    assert "sim03" not in set(pd.read_csv(tmp_path / "dropped_files" / "trials.csv")["subject"])
    copy = shutil.copytree(recorded, tmp_path / "copy")
    study.withdraw_participant("sim03", study=copy)
    withdrawn = workflows.report_rsvp(copy, tmp_path / "withdrawn.html")
    assert numbers(dropped) | {"files": None} == numbers(withdrawn) | {"files": None}


def test_edits_to_the_data_frame_reach_the_report(recorded, tmp_path):
    trials = study.read_rsvp_trials(recorded)
    before = workflows.report_rsvp(trials, tmp_path / "report.html")["behaviour"]
    edited = trials.assign(
        response=np.where(trials["response"], "no", "yes"),
        condition=trials["condition"].replace("made_hard", "masked"),
        hand="left",
    )
    after = workflows.report_rsvp(edited, tmp_path / "report.html")
    assert after["behaviour"]["hits"] == before["target_trials"] - before["hits"]
    assert [row["condition"] for row in after["retest"]["conditions"]] == ["original", "masked"]
    assert set(pd.read_csv(tmp_path / "report_files" / "trials.csv")["hand"]) == {"left"}
    with pytest.raises(InputError, match="data frame, row 0: response is 'perhaps'"):
        workflows.report_rsvp(trials.assign(response="perhaps"), tmp_path / "report.html")
    with pytest.raises(InputError, match="target_present is not what the study showed"):
        workflows.report_rsvp(trials.assign(target_present=True), tmp_path / "report.html")


def test_a_data_frame_that_no_longer_matches_its_study_is_read_as_a_table(recorded, tmp_path):
    trials = study.read_rsvp_trials(recorded)
    expected = workflows.report_rsvp(recorded, tmp_path / "report.html")
    trials.to_csv(tmp_path / "trials.csv", index=False)
    renamed = trials.assign(subject="p" + trials["subject"])
    for data in (renamed, pd.read_csv(tmp_path / "trials.csv"), tmp_path / "trials.csv"):
        report = workflows.report_rsvp(data, tmp_path / "report.html")
        for name in ("observers", "hits", "false_alarms", "median_rt_ms"):
            assert report["behaviour"][name] == expected["behaviour"][name]
        assert report["retest"]["contrasts"] == expected["retest"]["contrasts"]
        assert ("<h2>Viewer" in re.sub(r"<h2[^>]*>", "<h2>", report.path.read_text())) == (data is renamed)


def test_a_predictor_and_a_reordering_in_memory_equal_those_in_files(recorded, tmp_path):
    in_memory = workflows.train_rsvp_predictor(study.read_rsvp_trials(recorded))
    workflows.train_rsvp_predictor(recorded, tmp_path / "p.json", report=False)
    original = stimuli.read_set(recorded / "set.csv")[:4]
    goal = {"hit_rate": 0.4, "trust_predictor": True}
    workflows.reorder_rsvp_set(
        original.write(tmp_path / "few.csv").path, tmp_path / "a.csv", predictor=tmp_path / "p.json", **goal
    )
    reordered = workflows.reorder_rsvp_set(original.to_frame(), predictor=in_memory, **goal)
    assert reordered.write(tmp_path / "b.csv").path.read_bytes() == (tmp_path / "a.csv").read_bytes()
    pd.testing.assert_frame_equal(
        workflows.score_rsvp_set(reordered, predictor=in_memory.write(tmp_path / "q.json")),
        workflows.score_rsvp_set(tmp_path / "a.csv", predictor=tmp_path / "p.json"),
    )
    assert reordered.to_frame()["masking_after"].tolist() == reordered.outcomes["masking_after"].tolist()


@pytest.fixture
def unwritten(tmp_path, monkeypatch):
    """A set whose pictures lie only in the cache."""
    monkeypatch.setenv("SURPRISELAB_CACHE", str(tmp_path / "cache"))
    for number, pixels in enumerate(np.random.default_rng(0).integers(0, 256, (34, 32, 32, 3), np.uint8)):
        folder = tmp_path / ("animals" if number < 4 else "others")
        folder.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(folder / f"{number}.png")
    return workflows.make_rsvp_set(tmp_path / "animals", tmp_path / "others", 4, size_px=(32, 32))


def test_a_set_that_is_written_later_does_not_depend_on_the_cache(unwritten, tmp_path):
    written = unwritten.write(tmp_path / "later" / "set.csv")
    at_once = workflows.make_rsvp_set(
        tmp_path / "animals", tmp_path / "others", 4, tmp_path / "now" / "set.csv", size_px=(32, 32)
    )
    shutil.rmtree(tmp_path / "cache")
    assert written.path.read_bytes() == at_once.path.read_bytes()
    assert len(stimuli.read_set(written.path)) == len(stimuli.read_set(written.practice_path)) == 4


def test_a_session_of_an_unwritten_set_resumes_from_the_studys_own_copy(unwritten, tmp_path):
    folder = new_study(tmp_path / "study", "[rsvp]\npractice_trials = 2")
    stopping = FakeDisplay(participant=lambda text: "escape" if text.startswith("Animal?") else "space")
    assert workflows.run_rsvp_session(unwritten, "01", study=folder, display=stopping.opener).n_remaining == 5
    shutil.rmtree(tmp_path / "cache")
    (saved,) = (path for path in (folder / "sets").glob("*.csv") if "practice" not in path.name)
    summary = workflows.run_rsvp_session(saved, "01", study=folder, display=FakeDisplay().opener)
    assert summary.n_remaining == 0 and summary.targets == 2
    assert "Viewer" in workflows.report_rsvp(summary.trials, tmp_path / "report.html").path.read_text()
    assert bids_errors(folder) == []


def test_a_set_whose_file_changed_is_run_as_it_is_in_memory(tmp_path):
    folder = new_study(tmp_path / "study")
    held = stimuli.read_set(write_set(folder, 4))
    write_set(folder, 4, seed=1)
    trials = workflows.simulate_rsvp_sessions(held, 1, study=folder)
    assert stimuli.read_set(*(folder / "sets").glob("*.csv")).sequences == held.sequences
    assert len(trials) == 4


def test_a_saved_set_gives_away_no_users_name(tmp_path):
    original = stimuli.read_set(write_set(tmp_path / "home" / "alice", 4))
    folder = new_study(tmp_path / "data" / "study")
    workflows.simulate_rsvp_sessions(original[:3], 1, study=folder)
    assert not [path for path in folder.rglob("*.*") if path.is_file() and b"alice" in path.read_bytes()]


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("watched")
    for seed in range(3):
        write_clip(folder / "videos" / f"{seed}.mp4", moving_square(100, seed)[0])
    clips = workflows.make_mtv_clips(folder / "videos", folder / "clips", size_px=(128, 96))
    return clips, workflows.simulate_mtv_sessions(clips, 4, study=study.create_study(folder / "study"))


def test_saccades_go_on_to_scoring_and_training_as_they_are(watched, tmp_path):
    clips, shown = watched
    found = workflows.extract_saccades(shown, tmp_path / "saccades.csv")
    trained = workflows.train_gaze_model(found, stimuli=clips)
    trained.write(tmp_path / "weights.json")
    expected = workflows.score_gaze(
        tmp_path / "saccades.csv", clips.folder, models=["learned"], weights=tmp_path / "weights.json"
    )
    for saccades in (found, found.saccades):
        scores = workflows.score_gaze(saccades, clips, models="learned", weights=trained)
        pd.testing.assert_frame_equal(scores.table, expected.table, rtol=1e-4)


def test_the_clips_that_a_data_frame_lacks_are_left_out_and_named(watched, tmp_path):
    _, shown = watched
    report = workflows.report_mtv(shown.query("subject != 'sim02'"), tmp_path / "report.html", models="none")
    assert {row["observer"] for row in report.numbers["trials"]} == {"sim01", "sim03", "sim04"}
    assert "clips of sub-sim02: not in the data frame that was given." in report.scores.notes[0]


def test_samples_and_trials_may_be_data_frames_or_what_a_reader_returned(tmp_path):
    gaze = pd.DataFrame({"time_ms": np.arange(0, 2000, 2.0), "y_px": 400.0})
    gaze["x_px"] = np.interp(gaze["time_ms"], [500, 540, 1500, 1540], [300, 700, 700, 500])
    place = {"left_px": 100, "top_px": 0, "width_px": 800, "height_px": 600}
    trials = pd.DataFrame(
        {"observer": 7, "stimulus": ["a", "b"], "start_ms": [0, 1000], "end_ms": [1000, 2000], **place}
    )
    gaze.to_csv(tmp_path / "gaze.csv", index=False)
    trials.to_csv(tmp_path / "trials.csv", index=False)
    expected = workflows.extract_saccades(
        tmp_path / "gaze.csv", trials=tmp_path / "trials.csv", px_per_deg=40
    )
    assert expected.saccades["end_x_px"].round().tolist() == [600, 400]
    for source in (gaze, analysis.read_gaze(gaze), workflows.convert_gaze(tmp_path / "gaze.csv")):
        found = workflows.extract_saccades(source, trials=trials, px_per_deg=40)
        pd.testing.assert_frame_equal(found.saccades, expected.saccades)
    with pytest.raises(InputError, match=r"^data frame \(as a CSV file\)"):
        analysis.read_gaze(gaze.rename(columns={"x_px": "across", "y_px": "down"}))


def test_the_detectors_settings_are_used_and_recorded(watched, tmp_path):
    _, shown = watched
    strict = analysis.SaccadeSettings(min_amplitude_deg=5)
    found = workflows.extract_saccades(shown, tmp_path / "large.csv", detector=strict).saccades
    assert 0 < len(found) < len(workflows.extract_saccades(shown).saccades)
    assert found["amplitude_deg"].min() >= 5
    assert json.loads((tmp_path / "large.csv.json").read_text())["settings"]["detector"] == strict._asdict()


def test_maps_in_memory_equal_those_that_are_written(watched, tmp_path):
    video = watched[0].clips["mtv_01.mp4"].path
    kept, written = workflows.write_surprise(video), workflows.write_surprise(video, tmp_path / "maps.npz")
    assert kept.paths == () and np.array_equal(kept.time_ms, written.time_ms)
    with np.load(tmp_path / "maps.npz") as stored:
        assert all(np.array_equal(kept.maps[name], stored[name]) for name in kept.names)


def test_one_name_works_where_a_list_is_expected(recorded):
    assert analysis.ResponseFormat(yes="left", no=0) == analysis.ResponseFormat(yes=["left"], no=["0"])
    assert modeling.SaliencySettings(channels="color").channels == ("color",)
    assert len(core.read_table(recorded / "set.csv", "sequence")) == 24


def test_workers_are_chosen_once_for_all_the_work_inside():
    def threads_used():
        return set(parallel_map(lambda _: threading.get_ident(), range(8)))

    with core.using_workers(1):
        assert threads_used() == {threading.get_ident()}
    with core.using_workers(3), core.using_workers(None):
        assert threading.get_ident() not in threads_used()
        assert worker_count() == 3 and set(parallel_map(lambda _: worker_count(), range(4))) == {1}


def test_a_few_columns_of_a_studys_data_frame_keep_all_that_the_study_knows(recorded, tmp_path):
    few = study.read_rsvp_trials(recorded).sort_values("response")[["subject", "sequence", "response"]]
    expected = workflows.report_rsvp(recorded, tmp_path / "report.html")
    for frame in (few, few.set_index("subject")):
        report = workflows.report_rsvp(frame, tmp_path / "report.html")
        assert report["simulated"] and numbers(report) == numbers(expected)
    with pytest.raises(InputError, match="cannot be matched.*these columns.*: simulated"):
        workflows.report_rsvp(few.assign(subject="p" + few["subject"]), tmp_path / "report.html")


def test_repeated_views_are_told_apart_however_the_rows_are_sorted(tmp_path):
    path = write_set(new_study(tmp_path))
    for session in (1, 2):
        workflows.simulate_rsvp_sessions(path, 2, study=tmp_path, session=session)
    trials = study.read_rsvp_trials(tmp_path)
    with pytest.raises(InputError, match="could be several of the study's trials. Keep session"):
        load_rsvp_data(trials[["subject", "sequence", "response"]])
    renamed = trials.assign(subject="p" + trials["subject"]).drop(columns="session")[::-1]
    loaded = load_rsvp_data(renamed)
    assert loaded.listing["exposure"].tolist() == renamed["exposure"].tolist() == [1] * 8 + [0] * 8
    assert "is read as a table of its own, with 16 rows" in loaded.notes[0]


def test_joined_data_frames_never_merge_two_people_or_count_a_trial_twice(recorded, tmp_path):
    trials, sets = study.read_rsvp_trials(recorded), sorted(recorded.glob("set*.csv"))
    others = workflows.simulate_rsvp_sessions(sets, 2, study=new_study(tmp_path), seed=1)
    for both in (pd.concat([trials, others]), pd.concat([trials, trials])):
        with pytest.raises(InputError, match="same subject, session and trial twice"):
            load_rsvp_data(both, sets)
    both = pd.concat([trials, others.assign(subject="b" + others["subject"])])
    assert load_rsvp_data(both, sets).trials["subject"].nunique() == 8


def test_a_set_with_the_right_names_and_other_orders_is_refused(recorded):
    trials = study.read_rsvp_trials(recorded).query("condition == 'original'")
    merged = trials.merge(pd.DataFrame({"subject": trials["subject"].unique(), "group": "a"}))
    shown = stimuli.read_set(recorded / "set.csv").to_frame()
    assert load_rsvp_data(merged, shown).picture_problem is None
    with pytest.raises(InputError, match="was shown with other pictures, or in another order"):
        load_rsvp_data(merged, shown.rename(columns={"image_01": "image_02", "image_02": "image_01"}))


def test_a_reorderings_columns_are_numbers_and_booleans_in_its_scores(recorded):
    hard = workflows.reorder_rsvp_set(stimuli.read_set(recorded / "set.csv")[:2], masking=5)
    scores = workflows.score_rsvp_set(hard)
    assert scores["out_of_reach"].tolist() == [True, True]
    assert scores["masking_after"].tolist() == pytest.approx(scores["masking"].tolist())


def test_gaze_that_is_in_no_group_or_is_not_scored_is_pointed_out(watched, tmp_path):
    clips, shown = watched
    saccades = workflows.extract_saccades(shown).saccades
    saccades["group"] = saccades["observer"].map({"sim01": "a", "sim02": "a", "sim03": "b"})
    saccades.loc[:2, "end_x_px"] = -5
    report = workflows.report_mtv(saccades, tmp_path / "report.html", stimuli=clips, models="motion")
    assert "The table gives no group for sim04, so no group includes them." in report.scores.notes
    assert "with 3 rows left out" in repr(report)
    assert report.scores.scoreboard.compare("motion", "centre")["first"].item() == "motion"
    with pytest.raises(InputError, match="two different columns are named 'end_x_px'"):
        workflows.score_gaze(pd.concat([saccades[["end_x_px"]] / 2, saccades], axis=1), clips)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda gaze: gaze.assign(time_ms=gaze["time_ms"] / 1000), "in seconds"),
        (
            lambda gaze: gaze.assign(time_ms=pd.to_timedelta(gaze["time_ms"], "ms")),
            "time_ms of plain numbers",
        ),
        (lambda gaze: gaze.set_index("time_ms"), "needs a column time_ms"),
        (lambda gaze: gaze.assign(observer=gaze.index // 250), "more than one observer"),
    ],
)
def test_samples_in_which_the_detector_would_silently_fail_are_refused(edit, message):
    gaze = pd.DataFrame({"time_ms": np.arange(0, 1000, 2.0), "x_px": 300.0, "y_px": 400.0})
    with pytest.raises(InputError, match=message):
        analysis.find_saccades(edit(gaze), 40)
