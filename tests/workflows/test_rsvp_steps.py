"""From a set through its sessions to the report, when the set changes meanwhile or the files are shared."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from support.lab import bids_errors, new_study, write_clips, write_set
from support.sessions import contents, events_path, sit
from support.tutorial import run_command
from surpriselab.stimuli.demo.photos import write_demo_photos
from surpriselab.study import ObserverModel, read_rsvp_trials
from surpriselab.study.locations import shareable_path
from surpriselab.workflows import report_rsvp, simulate_rsvp_sessions, train_rsvp_predictor


@pytest.fixture
def study(tmp_path):
    write_set(new_study(tmp_path / "study") / "sets", 24)
    return tmp_path / "study"


def simulate(study, name="set.csv", observers=4, **options):
    model = ObserverModel(masking_effect=0, target_sd=3)
    simulate_rsvp_sessions([study / "sets" / name], observers, study=study, model=model, **options)


def text_of(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False, sep="\t" if path.suffix == ".tsv" else ",")


def test_a_set_that_is_made_again_after_it_was_shown_leaves_the_report_as_it_was(study, tmp_path):
    animals, others = write_demo_photos(tmp_path / "photos", 6, 40)
    make = ["rsvp", "make", "--targets", animals, "--distractors", others, "-n", 12, "--size", "48x32"]
    run_command(*make, "-o", study / "sets" / "made.csv")
    simulate(study, "made.csv")
    before = report_rsvp(study, tmp_path / "report.html")
    run_command(*make, "-o", study / "sets" / "made.csv", "--seed", 1, "--overwrite")
    assert "easy_sequences" in before["surprise"]
    assert report_rsvp(study, tmp_path / "report.html") == before


def test_a_set_and_a_part_of_it_train_together(study, tmp_path):
    text_of(study / "sets" / "set.csv").head(10).to_csv(study / "sets" / "short.csv", index=False)
    simulate(study), simulate(study, "short.csv", 2)
    trained = train_rsvp_predictor(study, tmp_path / "predictor.json")
    assert len(trained.predictor.trained_on) == 12
    account = json.loads((tmp_path / "predictor_training.json").read_bytes())["account"]
    assert (account["on_disk"], account["analysed"]) == (4 * 24 + 2 * 10, 4 * 12 + 2 * 5)
    read_rsvp_trials(study).to_csv(tmp_path / "trials.csv", index=False)
    sets = [study / "sets" / name for name in ("set.csv", "short.csv")]
    from_table = train_rsvp_predictor(
        tmp_path / "trials.csv", tmp_path / "again.json", sets=sets, report=False
    )
    assert from_table.predictor.validation == trained.predictor.validation


def test_a_condition_renamed_in_the_set_leaves_earlier_trials_alone(study, tmp_path):
    simulate(study, observers=1)
    text_of(study / "sets" / "set.csv").assign(condition="drug").to_csv(
        study / "sets" / "set.csv", index=False
    )
    simulate(study, observers=1)
    notes = report_rsvp(study, tmp_path / "report.html")["notes"]
    trials = text_of(tmp_path / "report_files" / "trials.csv")
    assert trials.groupby("subject")["condition"].agg(set).tolist() == [{"original"}, {"drug"}]
    assert notes[0].startswith("24 sequences were run under more than one condition")


def test_a_sets_own_columns_travel_through_every_step_unchanged(study, tmp_path):
    path, own = study / "sets" / "set.csv", {"Animal Kind": "Œuf, tacheté", "code": "007", "offset": "-1.50"}
    text_of(path).head(4).assign(**own, response="left").to_csv(path, index=False)
    run_command("rsvp", "reorder", path, "--to", "hard", "-o", study / "sets" / "hard.csv")
    run_command("rsvp", "score", study / "sets" / "hard.csv", "-o", tmp_path / "scores.csv")
    sit(study, sets=("set.csv", "hard.csv"))
    shutil.rmtree(study / "sets")
    report_rsvp(study, tmp_path / "report.html")
    tables = [tmp_path / "scores.csv", events_path(study), tmp_path / "report_files" / "trials.csv"]
    for table in (*map(text_of, tables), read_rsvp_trials(study)):
        assert table[list(own)].to_dict("records") == [own] * 4
        assert set(table.get("set_response", table["response"])) == {"left"}
    assert bids_errors(study) == []


def test_sessions_at_other_rates_are_analysed_apart_on_their_own_time_axis(study, tmp_path):
    for rate_hz, observers in ((10, 8), (30, 2)):
        (study / "study.toml").write_text(f"[rsvp]\nrate_hz = {rate_hz}")
        simulate(study, observers=observers)
    numbers = report_rsvp(study, tmp_path / "report.html")
    assert numbers["behaviour"]["observers"] == 8
    assert numbers["notes"] == [
        "Left out 48 trials of sub-sim09, sub-sim10: shown at 30 Hz, not 10 Hz. "
        "Add rate_hz=30.0 to analyse those, or all_rates=True for all."
    ]
    assert [row["time_ms"] for row in numbers["surprise"]["gain"]] == list(range(-500, 501, 100))
    assert re.search(r'"frameMs":100\b', (tmp_path / "report.html").read_text(encoding="utf-8"))
    assert "Observers: 2." in run_command(
        "rsvp", "report", study, "--rate-hz", 30, "-o", tmp_path / "report.html"
    )


def test_nothing_that_a_lab_shares_holds_an_absolute_path(tmp_path):
    private, study = tmp_path / "home" / "jane.doe", new_study(tmp_path / "lab" / "study")
    animals, others = write_demo_photos(private / "photos", 12, 40)
    (others / "broken.png").write_text("?")
    clips, made = write_clips(private / "clips", n_frames=60), private / "set.csv"
    run_command(
        "rsvp", "make", "--targets", animals, "--distractors", others, "-n", 24, "--size", "48x32", "-o", made
    )
    for command in (
        ["rsvp", "simulate", made, "--observers", 3, "--study", study],
        ["rsvp", "score", made, "-o", study / "scores.csv"],
        ["rsvp", "show", made, "-o", study / "figure.svg"],
        ["rsvp", "train", study, "--set", made, "-o", study / "predictor.json"],
        ["rsvp", "report", study, "--predictor", study / "predictor.json", "-o", study / "report.html"],
        ["rsvp", "reorder", made, "--masking", 0, "-o", private / "equal.csv"],
        ["mtv", "make", clips, "--size", "64x48", "-o", private / "mtv"],
        ["mtv", "cuts", clips, "-o", study / "cuts.csv"],
        ["saliency", clips / "a.mp4", "-o", study / "maps.npz"],
        ["mtv", "simulate", private / "mtv", "--observers", 2, "--study", study],
        ["gaze", "saccades", study, "-o", study / "saccades.csv"],
        ["gaze", "score", study / "saccades.csv", "--stimuli", private / "mtv", "-o", study / "gaze.csv"],
        ["mtv", "report", study, "--models", "none", "-o", study / "mtv.html"],
    ):
        run_command(*command)
    assert "easy_sequences" in json.loads((study / "report.json").read_bytes())["surprise"]
    sit(study, sets=[made], keys="y")
    (tmp_path / "data").mkdir()
    read_rsvp_trials(study).to_csv(tmp_path / "data" / "all.csv", index=False)
    (tmp_path / "data" / "other.csv").write_text("a,b\n1,2\n")
    shutil.rmtree(private / "set_pictures")
    run_command("rsvp", "report", study, "-o", study / "no_pictures.html")
    run_command("rsvp", "report", tmp_path / "data", "--set", made, "-o", study / "tables.html")
    leaks = re.compile(rf"jane\.doe|{tmp_path.name}".encode())
    assert [path for path, content in contents(tmp_path).items() if leaks.search(content)] == []


@pytest.mark.parametrize(
    ("path", "root", "expected"),
    [
        ("/home/ann/study/sets/a.csv", "/home/ann/study", "sets/a.csv"),
        ("/home/ann/stimuli/a.csv", "/home/ann/study", "../stimuli/a.csv"),
        ("/home/ann/a.csv", "/home/bob/study", "a.csv"),
        ("/mnt/c/Users/Ann/a.csv", "/mnt/d/study", "a.csv"),
        ("/media/stick/a.csv", "/data/study", "a.csv"),
    ],
)
def test_a_recorded_path_never_leads_through_a_home_folder(path, root, expected):
    assert shareable_path(Path(path), Path(root)) == expected
