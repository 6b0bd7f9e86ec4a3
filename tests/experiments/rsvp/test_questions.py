"""Sessions with timings and questions of a lab's own."""

import itertools

import numpy as np
import pandas as pd
import pytest

from support.lab import new_study, write_set
from support.own_designs import CATEGORIES, own_set, pressing
from surpriselab.core import InputError
from surpriselab.experiments import RigError
from surpriselab.stimuli import read_picture
from surpriselab.study import read_rsvp_trials
from surpriselab.workflows import run_rsvp_session


def study_asking(folder, settings):
    return new_study(folder, f"[rsvp]\npractice_trials = 0\n{settings}")


def run(study, display, **options):
    return run_rsvp_session(study / "set.csv", "01", study=study, display=display.opener, **options)


@pytest.mark.parametrize("refresh_hz", [60, 120])
def test_each_picture_and_blank_lasts_its_own_time_and_the_callback_gets_each_onset(
    blotches, tmp_path, refresh_hz
):
    study, flips, called = study_asking(tmp_path, ""), [], []
    made = own_set(blotches, study, 4, picture_ms=[33.3, 100], blank_ms=16.7, lags=[2], present=1)
    display = pressing(
        "y" * 8, refresh_hz=refresh_hz, watch=lambda now: flips.append((now.time_s, now.pixels))
    )
    trials = run(study, display, on_picture=called.append).trials
    on_screen, stored = dict(flips), pd.read_csv(next(study.rglob("pictures.tsv")), sep="\t")
    assert len(called) == len(stored) == 32
    for shown in called:
        sequence = made[shown.sequence]
        np.testing.assert_array_equal(
            on_screen[shown.flip_s], read_picture(sequence.pictures[shown.position - 1])
        )
        since = [pixels for flip_s, pixels in flips if flip_s >= shown.flip_s]
        lasts = [
            len(list(group)) for _, group in itertools.groupby(since[:40], key=lambda each: each is None)
        ]
        assert lasts[:2] == [round(sequence.picture_ms * refresh_hz / 1000), refresh_hz // 60]
        roles = {sequence.target_position: "target", sequence.second_target_position: "second_target"}
        assert shown.role == roles.get(shown.position, "distractor")
    np.testing.assert_allclose(stored["duration_ms"], np.repeat(trials["picture_ms"], 8), atol=0.05)
    np.testing.assert_allclose(stored["blank_ms"], 16.7, atol=0.05)


def test_a_duration_that_the_screen_cannot_give_is_refused(blotches, tmp_path):
    study = study_asking(tmp_path, "")
    own_set(blotches, study, picture_ms=[50, 75])
    with pytest.raises(RigError, match="75"):
        run(study, pressing(""))


def test_a_late_frame_beside_the_second_target_spoils_the_trial(blotches, tmp_path):
    study, now = study_asking(tmp_path, ""), []
    own_set(blotches, study, 2, length=12, positions=[3], lags=[6], present=1)
    display = pressing("y" * 4, drops=lambda flip: int(bool(now) and now.pop() in [(1, 10), (2, 6)]))
    trials = run(study, display, on_picture=lambda shown: now.append((shown.trial, shown.position))).trials
    assert trials["timing"].tolist() == ["late_near_target", "late"]


def test_a_rating_above_the_middle_is_a_yes_and_other_keys_are_ignored(blotches, tmp_path):
    study, texts = (
        study_asking(tmp_path, "question = 'confidence'\nconfidence_keys = ['1', '2', '3', '4']"),
        [],
    )
    own_set(blotches, study, 4, present=0.75)
    trials = run(study, pressing("1y2534", texts)).trials
    assert trials["confidence"].tolist() == [1, 2, 3, 4]
    assert trials["response"].tolist() == [False, False, True, True]
    assert any("75% of the streams" in text and "4 = sure yes" in text for text in texts)


def test_only_the_targets_own_category_is_a_hit(blotches, tmp_path):
    study, texts = study_asking(tmp_path, "question = 'category'"), []
    own_set(blotches, study)
    trials = run(study, pressing("123n" * 3, texts)).trials
    assert trials["category_response"].tolist() == [*CATEGORIES, "none"] * 3
    is_named = trials["category_response"] == trials["target_category"]
    expected = np.where(trials["target_present"], is_named, trials["category_response"] != "none")
    assert trials["response"].tolist() == expected.tolist() and 0 < is_named.sum() < 6
    assert any("1 = bird" in text and "N = none" in text for text in texts)


def test_a_question_about_categories_needs_a_set_that_has_them(tmp_path):
    study = study_asking(tmp_path, "question = 'category'")
    write_set(study)
    with pytest.raises(InputError, match="Put each photo in a subfolder"):
        run(study, pressing(""))


def test_a_stop_between_the_two_questions_keeps_the_first_answer(blotches, tmp_path):
    study = study_asking(tmp_path, "question = 'confidence'\nsecond_question = 'yes_no'")
    own_set(blotches, study, 4, lags=[1, 3], present=1)
    run(study, pressing("6n2"))
    run(study, pressing("5y1n"), confirm_resume=lambda question: True)
    trials = read_rsvp_trials(study)
    assert trials["confidence"].tolist() == [6, 2, 5, 1] and trials["sequence"].is_unique
    assert trials["second_response"].tolist() == [False, pd.NA, True, False]
    assert trials["interrupted"].tolist() == [False, True, False, False]


def test_a_session_is_not_resumed_with_another_question(blotches, tmp_path):
    study = study_asking(tmp_path, "")
    own_set(blotches, study, lags=[2])
    run(study, pressing("yn"))
    for changed in ("question = 'confidence'", "second_question = 'confidence'"):
        (study / "study.toml").write_text(f"[rsvp]\npractice_trials = 0\n{changed}")
        with pytest.raises(InputError, match="question"):
            run(study, pressing(""), confirm_resume=lambda question: True)


def test_practice_gives_feedback_on_both_questions(blotches, tmp_path):
    study, texts = new_study(tmp_path, "[rsvp]\nquestion = 'category'\nsecond_question = 'yes_no'"), []
    made = own_set(blotches, study, lags=[2], present=1)
    trials = run(study, pressing("1n" * len(made.practice), texts)).trials.query("practice")
    for category in trials["target_category"]:
        first = "Correct" if category == "bird" else f"It was: {category}"
        assert f"First question: {first}\n\nSecond question: There was a second target" in texts
    assert trials["target_category"].nunique() > 1
