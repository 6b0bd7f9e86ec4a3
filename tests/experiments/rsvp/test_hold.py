"""Holding each person at one hit rate, from the ladder through a session to the report."""

import json

import numpy as np
import pandas as pd
import pytest

from support.lab import bids_errors, new_study
from support.own_designs import own_set, pressing
from support.tutorial import run_command
from surpriselab.core import InputError
from surpriselab.modeling import load_stream
from surpriselab.stimuli import read_picture
from surpriselab.study import read_rsvp_trials
from surpriselab.workflows import run_rsvp_session

SETTINGS = "[rsvp]\npractice_trials = 0\nbreak_every = 0"


@pytest.fixture(scope="module")
def made(blotches, tmp_path_factory):
    return own_set(blotches, tmp_path_factory.mktemp("set"), 40, length=6, present=0.75)


def run(made, study, keys, **options):
    display = pressing(keys, watch=options.pop("watch", None))
    options = {"hold": 0.7, "confirm_resume": lambda question: True} | options
    return run_rsvp_session(made, "01", study=study, display=display.opener, **options)


def test_the_screen_shows_the_order_whose_masking_is_on_record_with_or_without_a_target(made, tmp_path):
    study, now, streams = new_study(tmp_path, SETTINGS), [], {}

    def on_picture(shown):
        streams.setdefault(shown.trial, []).append(now[-1].tobytes())

    summary = run(
        made, study, "yyn" * 4, watch=lambda display: now.append(display.pixels), on_picture=on_picture
    )
    for trial in summary.trials.itertuples():
        sequence = made[trial.source_sequence]
        pictures = [read_picture(path).tobytes() for path in sequence.pictures]
        order = [pictures.index(pixels) for pixels in streams[trial.trial]]
        assert sorted(order) == list(range(6)) and order[sequence.focus_index] == sequence.focus_index
        masking = load_stream(sequence).masking(order, sequence.focus_index)
        assert trial.ladder_masking == pytest.approx(masking, abs=1e-6)
    trials = summary.trials[:-1]
    moves = np.where(trials["target_present"], np.where(trials["response"], 0.3, -0.7), 0)
    np.testing.assert_allclose(np.diff(summary.trials["ladder_step"]), moves, atol=1e-6)
    assert not trials["target_present"].all()


def test_a_resumed_session_goes_on_exactly_where_it_stopped(made, tmp_path):
    keys, columns = "yynyyyn" * 6, ["sequence", "fingerprint", "response", "ladder_step"]
    whole = run(made, new_study(tmp_path / "whole", SETTINGS), keys).trials
    study = new_study(tmp_path / "parts", SETTINGS.replace("every = 0", "every = 15"))
    display = pressing(keys)
    answer = display.participant
    display.participant = lambda text: "escape" if "Rest" in text else answer(text)
    run_rsvp_session(made, "01", study=study, display=display.opener, hold=0.7)
    assert len(read_rsvp_trials(study)) == 15
    for other in (None, 0.8):
        with pytest.raises(InputError, match="began with hold=0.7"):
            run(made, study, keys, hold=other)
    pd.testing.assert_frame_equal(run(made, study, keys[15:]).trials[columns], whole[columns])
    assert bids_errors(study) == []


@pytest.mark.parametrize(("key", "hold", "reach"), [("y", 0.4, "above"), ("n", 0.7, "below")])
def test_a_person_beyond_the_ladder_gets_no_threshold(made, tmp_path, key, hold, reach):
    (row,) = run(made, new_study(tmp_path, SETTINGS), key * 40, hold=hold).thresholds.itertuples()
    assert row.reach == reach and np.isnan(row.threshold)


def test_a_percentage_is_refused(made, tmp_path):
    with pytest.raises(InputError, match="between 0 and 1, such as 0.7; not 70"):
        run(made, new_study(tmp_path), "", hold=70)


def test_observers_who_differ_widely_are_held_and_the_better_get_higher_thresholds(blotches, tmp_path):
    study = new_study(tmp_path)
    path = own_set(blotches, study, 160, length=10, present=150 / 160).path
    simulate = (
        "rsvp",
        "simulate",
        path,
        "--observers",
        8,
        "--observer-sd",
        0.7,
        "--masking-effect",
        1.5,
        "--seed",
        1,
    )
    assert "the median staircase was" in run_command(*simulate, "--hold", 0.7)
    run_command(*simulate, "--session", 2)
    run_command("rsvp", "report", study, "-o", study / "report.html")
    targets = read_rsvp_trials(study).query("target_present")
    held = targets.query("session == '1'").groupby("subject").tail(120).groupby("subject")["response"].mean()
    free = targets.query("session == '2'").groupby("subject")["response"].mean()
    assert (held - 0.7).abs().median() < 0.03 and free.std() > 0.05
    report = json.loads((study / "report.json").read_text())
    table = pd.DataFrame(report["hold"]["thresholds"]).set_index("subject")
    np.testing.assert_allclose(table["hit_rate"], held.astype(float), atol=1e-6)
    assert table["threshold"].astype(float).corr(free.astype(float)) > 0.8
    assert report["hold"]["order_p"] < 0.05 and not report["retest"]["effect_found"]
