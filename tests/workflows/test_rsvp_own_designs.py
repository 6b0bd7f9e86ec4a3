"""Designs of a lab's own, from `make` through to the report and the predictor."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from support.lab import bids_errors, new_study
from support.own_designs import CATEGORIES, own_set
from support.tutorial import DOCS, run_command, run_tutorial
from surpriselab.core import InputError
from surpriselab.modeling import load_stream
from surpriselab.stimuli import read_set
from surpriselab.study import ObserverModel, read_rsvp_trials
from surpriselab.workflows import (
    reorder_rsvp_set,
    report_rsvp,
    score_rsvp_set,
    show_rsvp_sets,
    simulate_rsvp_sessions,
    train_rsvp_predictor,
)

BLINK = "--length 12 --positions 2-4 --lags 1,3,7 --picture-ms 50,100 --blank-ms 16.7"


@pytest.fixture(scope="module")
def study(blotches, tmp_path_factory):
    study = new_study(tmp_path_factory.mktemp("blink"), "[rsvp]\nquestion = 'confidence'")
    path, (animals, others) = study / "set.csv", blotches
    make = ("rsvp", "make", "--targets", animals, "--distractors", others, "-n", 180, "--size", "64x48")
    run_command(*make, *BLINK.split(), "--present", 0.8, "--second-present", 0.75, "-o", path)
    pd.read_csv(path, dtype=str).assign(cue=["left", "right"] * 90).to_csv(path, index=False)
    run_command(
        "rsvp", "simulate", path, "--observers", 8, "--blink", 2, "--rate-effect", 1, "--target-sd", 0.5
    )
    run_command("rsvp", "report", study, "-o", study / "report.html")
    return study


@pytest.fixture(scope="module")
def report(study):
    return json.loads((study / "report.json").read_text())


@pytest.fixture(scope="module")
def tidy(study):
    return pd.read_csv(study / "report_files" / "trials.csv")


def test_the_manuals_example_runs_and_finds_its_blink(blotches, tmp_path):
    folders = [("../animals", str(blotches[0])), ("../others", f"{blotches[1]} --size 64x48")]
    assert "There was an attentional blink" in run_tutorial("own-designs.md", tmp_path, folders)


def test_a_decimal_comma_is_not_taken_for_two_durations(blotches, tmp_path):
    make = (
        "rsvp",
        "make",
        "--targets",
        blotches[0],
        "--distractors",
        blotches[1],
        "-n",
        4,
        "-o",
        tmp_path / "a.csv",
    )
    with pytest.raises(InputError, match="Write decimals with a point"):
        run_command(*make, "--picture-ms", "16,7")
    printed = run_command(*make, "--picture-ms", "8.3,50", "--lags", 2, "--present", 1, "--size", "64x48")
    assert (
        "8.3 ms or 50 ms" in printed
        and "the longest lag is 100 ms" in printed
        and "always the right" in printed
    )


def test_a_planted_blink_and_effect_of_rate_are_reported(study, report):
    assert report["blink"]["effect_found"] and report["hits_by"]["rate"]["effect_found"]
    assert report["hits_by"]["rate"]["hits"]["difference"] > 0
    lags = pd.DataFrame(report["blink"]["lags"])
    assert lags["lag"][lags.groupby("timing")["t2_given_t1"].idxmin()].tolist() == [3, 3]
    fast, slow = (row["area"] for row in report["roc"]["areas"] if row["target"] == "first target")
    assert 0.7 < fast < slow
    assert "50 ms + 16.7 ms blank or 100 ms" in report["methods"] and "We compared hits" in report["methods"]
    assert bids_errors(study) == []


def test_none_is_reported_where_none_was_planted_and_categories_are_counted(study, tmp_path):
    other = new_study(tmp_path, "[rsvp]\nquestion = 'category'")
    trials = simulate_rsvp_sessions(study / "set.csv", 8, study=other, model=ObserverModel(target_sd=0.5))
    report = report_rsvp(trials.assign(subject="p" + trials["subject"]), tmp_path / "r.html")
    assert not report["blink"]["effect_found"] and not report["hits_by"]["rate"]["effect_found"]
    confusions = pd.DataFrame(report["categories"]["confusions"]).set_index("shown")
    assert (
        sum(confusions.loc[name, f"named_{name}"] for name in CATEGORIES)
        == trials["response"][trials["target_present"]].sum()
    )
    assert confusions.to_numpy().sum() == len(trials)


def test_hits_are_given_by_position_and_by_the_labs_own_column(report, tidy):
    for column in ("target_position", "cue"):
        expected = tidy[tidy["target_present"]].groupby(column)["response"].mean()
        np.testing.assert_allclose(
            [row["hit_rate"] for row in report["hits_by"]["columns"][column]], expected, atol=1e-6
        )


def test_the_tidy_table_has_each_trials_design_masking_and_all_that_the_r_example_uses(study, tidy):
    scores = score_rsvp_set(study / "set.csv").set_index("sequence").loc[tidy["sequence"]]
    for column in ("masking", "second_masking", "picture_ms", "blank_ms", "lag"):
        np.testing.assert_allclose(tidy[column], scores[column].astype(float), atol=1e-6)
    assert tidy["confidence"].tolist() == read_rsvp_trials(study)["confidence"].tolist()
    script = (DOCS / "examples" / "mixed_model.R").read_text()
    used = re.findall(r"(?:as.logical\(|scale\(|\| )(?:targets\$)?(\w+)\)", script)
    assert len(used) == 6 and tidy[tidy["target_present"]][used].notna().all().all()


def test_the_tidy_table_as_excel_saves_it_gives_the_same_results_without_the_study(report, tidy, tmp_path):
    tidy.to_csv(tmp_path / "trials.csv", sep=";", decimal=",", index=False)
    again = report_rsvp(tmp_path / "trials.csv", tmp_path / "again.html")
    assert again["blink"]["summary"] == report["blink"]["summary"]
    assert again["hits_by"]["rate"]["summary"] == report["hits_by"]["rate"]["summary"]
    areas = [[row["area"] for row in each["roc"]["areas"]] for each in (again, report)]
    np.testing.assert_allclose(*areas, atol=1e-6)


def test_a_trial_without_a_duration_is_not_counted_under_a_guessed_one(tidy, tmp_path):
    table = tidy[["subject", "sequence", "target_present", "response", "picture_ms"]]
    table = table.assign(picture_ms=table["picture_ms"].mask(table.index == 3))
    with pytest.raises(InputError, match=f"not for those of {table['sequence'][3]}"):
        report_rsvp(table, tmp_path / "report.html")


def test_reordering_keeps_both_targets_and_the_design_and_equates_each_targets_masking(study, tmp_path):
    original = read_set(study / "set.csv")[:15]
    before = score_rsvp_set(original)[["masking", "second_masking"]]
    goal = round(before.stack().mean(), 3)
    equated = read_set(reorder_rsvp_set(original, tmp_path / "equal.csv", masking=goal).path)
    kept = ["target", "second_target", "focus_indices", "timing", "target_category", "second_target_category"]
    for old, new in zip(original, equated, strict=True):
        assert [getattr(new, name) for name in kept] == [getattr(old, name) for name in kept]
        assert sorted(new.pictures) == sorted(old.pictures)
    after, is_reached = (
        score_rsvp_set(equated),
        ~equated.to_frame()["out_of_reach"].astype(str).isin(["True", "1"]),
    )
    errors = (after[["masking", "second_masking"]] - goal).abs()
    assert (errors.max(axis=1) <= 0.0005).tolist() == is_reached.tolist() and is_reached.any()
    assert errors.stack().mean() < (before - goal).abs().stack().mean() / 4
    assert set(after["lag"]) == {1, 3, 7}
    assert show_rsvp_sets([original, equated], sequence=original[0].name).axes


def test_hard_orders_mask_both_targets(study):
    original = read_set(study / "set.csv")[:6]
    hard = reorder_rsvp_set(original, to="hard")
    for sequence, out_of_reach in zip(hard, hard.outcomes["out_of_reach"], strict=True):
        targets = load_stream(sequence).sides_of_targets(range(12), sequence.focus_indices)
        assert out_of_reach != all(side > 0 for sides in targets for side in sides.known)
    gain = score_rsvp_set(hard).filter(like="masking") - score_rsvp_set(original).filter(like="masking")
    assert (gain[["masking", "second_masking"]].mean() > 0).all()
    with pytest.raises(InputError, match="two targets"):
        reorder_rsvp_set(original, to="hard", side="forward")


def test_a_predictor_promises_each_trained_rate_its_own_hit_rate_and_nothing_for_another(
    blotches, study, tidy, tmp_path
):
    train_rsvp_predictor(study, tmp_path / "p.json", report=False)
    unseen = own_set(
        blotches, tmp_path, 90, length=12, picture_ms=[50, 100, 200], blank_ms=16.7, present=1, seed=1
    )
    scores = score_rsvp_set(unseen, predictor=tmp_path / "p.json")
    promised = scores.groupby("picture_ms")["hit_rate"].mean()
    observed = tidy[tidy["target_present"]].groupby("picture_ms")["response"].mean()
    np.testing.assert_allclose(promised[[50, 100]], observed, atol=0.06)
    assert observed[100] - observed[50] > 0.15
    assert scores["hit_rate"].isna().tolist() == (scores["picture_ms"] == 200).tolist()
    with pytest.raises(InputError, match="promises nothing for 200 ms"):
        reorder_rsvp_set(unseen, hit_rate=0.5, predictor=tmp_path / "p.json", trust_predictor=True)
