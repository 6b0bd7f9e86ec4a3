"""`rsvp export`, and the analysis of what its experiment records."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from support.builder_people import pressing, take_part, task_of
from support.lab import CONDITIONS, new_study, write_set
from support.own_designs import own_set
from support.pictures import P3_COLORANTS, rgb_profile
from support.sessions import contents
from surpriselab.analysis.rsvp.breakdowns import own_levels
from surpriselab.analysis.rsvp.data import load_rsvp_data
from surpriselab.core.errors import InputError
from surpriselab.experiments.builder.runtime.data_file import save_rows
from surpriselab.stimuli import read_picture, read_set
from surpriselab.study.inclusion import Inclusion
from surpriselab.study.settings import Keys, RsvpSettings, ScreenSettings
from surpriselab.workflows import export_rsvp_experiment, report_rsvp, train_rsvp_predictor


@pytest.fixture
def exported(tmp_path):
    return export_rsvp_experiment(write_set(tmp_path, 6), tmp_path / "exported").path.parent


def left_out(data):
    return load_rsvp_data(data).account().lines()


def test_from_export_to_report_and_training_with_no_options(blotches, cli, tmp_path):
    made = own_set(blotches, tmp_path, 40, picture_ms=[100])
    printed = cli("rsvp", "export", "set.csv", "-o", "first", cwd=tmp_path).stdout
    assert "40 trials, after 10 for practice" in printed and "defaults" in printed
    assert not [name for name, data in contents(tmp_path / "first").items() if bytes(tmp_path) in data]
    folder = shutil.move(tmp_path / "first", tmp_path / "moved")
    shutil.rmtree(tmp_path / "set_pictures")
    generator, hits = np.random.default_rng(0), []

    def key_for(conditions):
        says_yes = generator.random() < (0.7 if conditions["target_position"] else 0.1)
        if conditions["target_position"] and int(conditions["sequence_number"]) > 10:
            hits.append(says_yes)
        return "y" if says_yes else "n"

    for participant in "123":
        path = take_part(folder, participant, key_for, group="patients")
        for suffix in (".log", ".psydat"):
            path.with_suffix(suffix).write_text("PsychoPy's")
    report = report_rsvp(folder, tmp_path / "report.html")
    assert (report["behaviour"]["hits"], report["behaviour"]["target_trials"]) == (sum(hits), 60)
    assert report["notes"] == ["Left out 30 trials of sub-1, sub-2, sub-3: practice."]
    trials = pd.read_csv(tmp_path / "report_files" / "trials.csv").query("analysed")
    assert set(trials["sequence"]) == {one.name for one in made} and trials["masking"].notna().all()
    assert set(trials["picture_ms"]) == {100} and set(trials["group"]) == {"patients"}
    cli("rsvp", "train", "data", "-o", "predictor.json", cwd=folder)
    assert (folder / "predictor.json").is_file()
    assert "sub-1, sub-2, sub-3: practice" in train_rsvp_predictor(folder).notes[0]


def test_pictures_are_turned_and_converted_as_rsvp_run_shows_them(tmp_path):
    path = write_set(tmp_path, 2)
    table, noise = pd.read_csv(path), Image.open(tmp_path / "picture_0_0.png")
    turned = Image.Exif()
    turned[0x0112] = 6
    noise.save(tmp_path / "[turned].jpg", exif=turned)
    noise.save(tmp_path / "wide é.png", icc_profile=rgb_profile("P3", P3_COLORANTS))
    noise.convert("L").save(tmp_path / "Wide é.tif")
    table.loc[0, ["image_01", "image_02", "image_03"]] = ["[turned].jpg", "wide é.png", "Wide é.tif"]
    table.to_csv(path, index=False)
    folder = export_rsvp_experiment(path, tmp_path / "exported").path.parent
    row = pd.read_csv(folder / "conditions" / "group_1.csv").filter(like="image_").iloc[0]
    for cell, original in zip(row, read_set(path)[0].pictures, strict=True):
        assert cell.isascii() and np.array_equal(Image.open(folder / cell), read_picture(original))


def test_sets_in_memory_keep_their_own_columns(tmp_path):
    frame = read_set(write_set(tmp_path, 4)).to_frame().assign(rating=["a", "b", "c", "007"])
    made = export_rsvp_experiment(frame, tmp_path / "exported")
    assert "no NAME_practice.csv" in made.notes[-1] and "practice" not in made.path.read_text()
    take_part(made.path.parent, "1")
    assert sorted(load_rsvp_data(made.path.parent).listing["rating"]) == ["007", "a", "b", "c"]
    assert not list(tmp_path.glob(".partial*"))


def test_sequences_with_two_or_three_orderings_are_all_balanced(tmp_path):
    sets = [write_set(tmp_path, n, condition=each) for n, each in zip((12, 12, 6), CONDITIONS, strict=True)]
    made = export_rsvp_experiment(sets, tmp_path / "exported")
    trials = pd.concat(pd.read_csv(take_part(made.path.parent, str(number))) for number in range(1, 7))
    assert made.n_groups == 6 and trials.groupby(["participant", "source_sequence"]).size().eq(1).all()
    assert trials["sequence"].value_counts().value_counts().to_dict() == {2: 18, 3: 12}
    assert trials.groupby(["participant", "condition"]).size().tolist() == [5, 2, 5] * 6


@pytest.mark.parametrize(
    ("question", "keys", "column"),
    [("confidence", "1436", "confidence"), ("category", "n123", "category_response")],
)
def test_ratings_and_categories_are_read_as_in_a_study(blotches, tmp_path, question, keys, column):
    study = new_study(tmp_path / "study", f"[rsvp]\nquestion = '{question}'\npractice_trials = 0")
    folder = export_rsvp_experiment(own_set(blotches, study), tmp_path / "exported").path.parent
    take_part(folder, "1", pressing(keys * 3))
    trials = load_rsvp_data(folder).trials.sort_values("trial")
    assert set(trials["question"]) == {question}
    if question == "confidence":
        assert (
            trials[column].tolist() == [1, 4, 3, 6] * 3 and trials["response"].tolist() == [False, True] * 6
        )
    else:
        assert trials[column].fillna("none").tolist() == ["none", "bird", "cat", "fish"] * 3
        targets = trials[trials["target_present"]]
        assert targets["response"].tolist() == (targets[column] == targets["target_category"]).tolist()


def test_the_studys_settings_reach_the_experiment(tmp_path):
    rsvp = "rate_hz = 10\npause_ms = 750\nbreak_every = 7\nearly_answers = true\npicture_width_deg = 4.0"
    study = new_study(
        tmp_path, f"number = 2\nfont = 'Noto Sans'\n[keys]\nyes = 'j'\nno = 'f'\n[rsvp]\n{rsvp}"
    )
    made = export_rsvp_experiment(write_set(study), tmp_path / "exported")
    text, task = made.path.read_text(), task_of(made.path.parent)
    for part in ("pause_ms=750", "every=7", "early_answers=True", "J = yes", '"Screen" val="2"', "Noto Sans"):
        assert part in text
    assert (task["answer_keys"], task["picture_width_deg"], task["distance_cm"]) == (["j", "f"], 4, 60)
    assert set(pd.read_csv(made.path.parent / "conditions" / "group_1.csv")["picture_ms"]) == {100}


def test_a_new_setting_is_not_dropped_in_silence():
    """If this fails, make the export follow the new setting, or refuse it in `_check_design`."""
    followed = """rate_hz picture_width_deg picture_width_px practice_trials break_every pause_ms early_answers question
        confidence_keys category_keys text width_cm distance_cm number photodiode font focus_notice yes no proceed"""
    of_other_tasks = {"second_question", "recalibrate"}
    settings = {name for section in (RsvpSettings, ScreenSettings, Keys) for name in section.model_fields}
    assert settings - of_other_tasks == set(followed.split())


def test_a_practice_set_among_the_sets_is_refused(tmp_path):
    sets = [write_set(tmp_path), write_set(tmp_path, name="set_practice", seed=1)]
    with pytest.raises(InputError, match="set_practice.csv: this is a practice set"):
        export_rsvp_experiment(sets, tmp_path / "exported")


def test_an_unfinished_session_is_named_and_bookkeeping_is_no_factor(exported):
    for participant in "123":
        take_part(exported, participant)
    take_part(exported, "4", pressing("yy"))
    for path in (exported / "data").glob("*.csv"):
        pd.read_csv(path).assign(thisN=lambda rows: rows.index, block=lambda rows: rows.index // 3).to_csv(
            path, index=False
        )
    loaded = load_rsvp_data(exported)
    assert loaded.notes == ["Not finished: 4, session 1 (3 of 6)."]
    assert [name for name, _ in own_levels(loaded.trials, loaded.listing[loaded.own_columns])] == ["block"]


def test_two_targets_are_refused_by_name(blotches, tmp_path):
    made = own_set(blotches, tmp_path, lags=[2])
    with pytest.raises(InputError, match=r"set.csv: is a design with two targets \(attentional blink\)"):
        export_rsvp_experiment(made, tmp_path / "exported")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("[triggers]\nserial_port = 'COM3'", "set.csv: study.toml asks for EEG triggers on COM3"),
        ("[rsvp]\nquestion = 'category'", "set.csv: study.toml asks for the target's category"),
        ("[keys]\nyes = 'Left Arrow'", "PsychoPy has no key 'left arrow'"),
        ("[keys]\nproceed = 'enter'", "PsychoPy has no key 'enter'"),
        ("[rsvp]\npicture_width_deg = 4.0", "needs the screen's geometry"),
    ],
)
def test_settings_that_it_cannot_follow_are_refused(tmp_path, settings, message):
    (tmp_path / "study.toml").write_text(settings)
    with pytest.raises(InputError, match=message):
        export_rsvp_experiment(write_set(tmp_path), tmp_path / "exported")
    assert not (tmp_path / "exported").exists()


@pytest.mark.parametrize("fault", ["cut short", "other size"])
def test_a_bad_picture_leaves_an_earlier_export_as_it_was(exported, tmp_path, fault):
    before, picture = contents(exported), tmp_path / "picture_0_104.png"
    if fault == "cut short":
        picture.write_bytes(picture.read_bytes()[:900])
    else:
        Image.new("RGB", (40, 32)).save(picture)
    with pytest.raises(InputError, match="picture_0_104.png"):
        export_rsvp_experiment(tmp_path / "set.csv", exported)
    assert contents(exported) == before and not list(tmp_path.glob(".partial*"))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("data/1_rsvp.csv", "holds participants' data"),
        ("data/pc2/1_rsvp.psydat", "holds participants' data"),
        ("rsvp.psyexp", "rsvp.psyexp was added or changed"),
        ("consent.pdf", "consent.pdf was added or changed"),
        ("export.json", "is no earlier export"),
    ],
)
def test_nobodys_data_or_work_is_replaced(exported, tmp_path, name, message):
    (exported / name).parent.mkdir(exist_ok=True)
    (exported / name).write_text("mine")
    with pytest.raises(InputError, match=message):
        export_rsvp_experiment(tmp_path / "set.csv", exported)
    assert (exported / name).read_text() == "mine"


def test_an_export_that_was_only_tried_is_replaced_whole(exported, tmp_path):
    (exported / "rsvp_lastrun.py").touch()
    (exported / "data" / "anna_rsvp.log").touch()
    other = write_set(tmp_path, 2, name="other", seed=1)
    export_rsvp_experiment(other, exported)
    assert contents(exported) == contents(export_rsvp_experiment(other, tmp_path / "fresh").path.parent)


def test_every_file_is_analysed_or_named(exported):
    with pytest.raises(InputError, match="there is no data yet"):
        load_rsvp_data(exported)
    take_part(exported, "1")
    take_part(exported, "2", pressing("yy"))
    take_part(exported, "2")
    for _ in range(2):
        take_part(exported, "pilot", is_pilot=True)
    save_rows([], exported / "data" / "run_empty.csv")
    (exported / "data" / "lost.psydat").touch()
    loaded = load_rsvp_data(exported)
    assert loaded.trials["subject"].value_counts().to_dict() == {"1": 6, "2": 6} and not loaded.notes
    assert loaded.account().lines() == [
        "lost.psydat: not a CSV, TSV or .xlsx table.",
        "run_empty.csv: not read: this run showed no trial.",
        "Left out 6 trials of run_04.csv: a copy of run_03.csv.",
        "Left out 1 trial of sub-2: no answer.",
        "Left out 6 trials of sub-pilot: pilot. Add include_pilot=True to analyse them.",
    ]
    assert load_rsvp_data(exported, inclusion=Inclusion(pilot=True)).account().analysed == 17
    assert len(load_rsvp_data(exported / "data" / "run_00.csv").sequences) == 6


@pytest.mark.parametrize("n_saves", [3, 4, 11])
def test_a_file_that_gets_locked_loses_no_trial_and_counts_none_twice(exported, monkeypatch, n_saves):
    replace, saves = Path.replace, []

    def locking(path, target):
        saves.append(target)
        if len(saves) > n_saves and not target.stem.endswith("_latest"):
            raise PermissionError
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", locking)
    take_part(exported, "1")
    assert load_rsvp_data(exported).account().analysed == 6
    assert [line.partition(" of ")[2] for line in left_out(exported)] == [
        "run_00.csv: a copy of run_00_latest.csv."
    ]


def test_faulty_timing_is_left_out_with_its_reason(exported):
    path = take_part(exported, "1")
    table = pd.read_csv(path)
    table.loc[:1, ["timing", "timing_ok"]] = [["late_near_target", 0], ["late", 1]]
    table.to_csv(path, index=False)
    assert left_out(exported) == [
        "Left out 1 trial of sub-1: timing: the target or a neighbour stayed on screen too long."
    ]


def test_data_from_another_export_with_the_same_names_is_refused(exported, tmp_path):
    other = export_rsvp_experiment(write_set(tmp_path / "other", 6, seed=1), tmp_path / "second").path.parent
    shutil.copy(take_part(other, "1"), exported / "data")
    with pytest.raises(InputError, match="run_00.csv, row 2: sequence 'set0' was shown with other pictures"):
        load_rsvp_data(exported)
    assert load_rsvp_data(exported, tmp_path / "other" / "set.csv").account().analysed == 6
    assert json.loads((other / "export.json").read_text())["sets"] == ["sets/1_set.csv"]
