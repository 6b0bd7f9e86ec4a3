"""From sessions and tables of responses to the re-test's verdict, and to the flags on observers."""

import numpy as np
import pandas as pd
import pytest

from support.lab import CONDITIONS, new_study, write_set
from support.tutorial import run_command
from surpriselab.core import InputError
from surpriselab.stimuli import read_set
from surpriselab.study import ObserverModel, read_rsvp_trials
from surpriselab.workflows import report_rsvp, simulate_rsvp_sessions, train_rsvp_predictor


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sets")
    return [write_set(folder, 60, condition=condition) for condition in CONDITIONS]


def test_a_better_second_cohort_sees_the_originals_too_and_is_no_effect_of_order(sets, tmp_path):
    study = new_study(tmp_path / "study")
    simulate_rsvp_sessions(sets[:1], 8, study=study, model=ObserverModel(0.4, masking_effect=0))
    second = simulate_rsvp_sessions(sets, 12, study=study, model=ObserverModel(0.8, masking_effect=0))
    assert set(second.groupby(["subject", "condition"]).size()) == {20}
    assert set(second.groupby("sequence").size()) == {4}
    retest = report_rsvp(study, tmp_path / "report.html")["retest"]
    assert not retest["effect_found"]
    assert [(row["design"], row["observers"]) for row in retest["contrasts"]] == [
        ("within observers", 12)
    ] * 3
    assert [row["observers"] for row in retest["conditions"]] == [12] * 3
    assert all(row["low"] < 0 < row["high"] for row in retest["contrasts"])


def responses(sets, chance_of_a_hit):
    """Twelve observers see the sets in rotation, and make 10% false alarms."""
    rng, shown = np.random.default_rng(0), [read_set(path) for path in sets]
    rows = []
    for subject in range(12):
        for row in range(len(shown[0])):
            which = (subject + row // 2) % len(shown)
            sequence = shown[which][row]
            chance = chance_of_a_hit[which] if sequence.target else 0.1
            rows.append((f"p{subject:02}", sequence.name, rng.random() < chance, rng.uniform(400, 900)))
    return pd.DataFrame(rows, columns=["subject", "sequence", "response", "rt_ms"])


def test_only_sets_that_differ_in_order_alone_can_show_an_effect_of_order(sets, tmp_path):
    trials = responses(sets[1:], [0.9, 0.4])
    assert report_rsvp(trials, tmp_path / "report.html", sets=sets[1:])["retest"]["effect_found"]
    cluttered = read_set(sets[2]).to_frame().assign(image_01=lambda table: table["image_02"])
    retest = report_rsvp(trials, tmp_path / "report.html", sets=[sets[1], cluttered])["retest"]
    assert not retest["effect_found"] and retest["finding"] == "not orderings"


def test_conditions_run_in_blocks_show_an_effect_only_if_their_order_varied(sets, tmp_path):
    def retest(trials):
        return report_rsvp(trials, tmp_path / "report.html", sets=sets[1:])["retest"]

    trials = responses(sets[1:], [0.9, 0.4])
    is_hard = trials["sequence"].str.endswith("hard")
    in_blocks = trials.loc[is_hard.sort_values(kind="stable").index]
    assert "every observer's rows of made_easy come before those of made_hard" in retest(in_blocks)["summary"]
    assert "rows of" not in retest(trials)["summary"]
    assert (
        retest(in_blocks.assign(Trial=in_blocks.groupby("subject").cumcount()))["finding"]
        == "cannot be tested"
    )
    assert retest(trials.assign(trial=trials.index + 1000 * (is_hard == (trials["subject"] < "p06"))))[
        "effect_found"
    ]


@pytest.fixture
def doubtful(sets):
    trials = responses(sets[:1], [0.8])
    of = {number: trials["subject"] == f"p{number:02}" for number in range(4)}
    trials.loc[of[0], "rt_ms"] = 120
    trials.loc[of[1], "response"] = True
    trials.loc[of[2], "response"] = ~trials["response"]
    trials.loc[of[3], "response"] = np.arange(60) % 4 < 2
    return trials


def test_doubtful_observers_are_flagged_and_kept(doubtful, sets, tmp_path):
    doubtful.to_csv(tmp_path / "data.csv", index=False)
    printed = run_command(
        "rsvp", "report", tmp_path / "data.csv", "--set", sets[0], "-o", tmp_path / "r.html"
    )
    flags = [line for line in printed.splitlines() if "is doubtful" in line]
    assert [line.split(" (")[0] for line in flags] == [
        "sub-p00 is doubtful: impossibly fast",
        "sub-p01 is doubtful: at chance, nearly always answering yes",
        "sub-p02 is doubtful: below chance, as if the keys were swapped",
        "sub-p03 is doubtful: not clearly above chance",
    ]
    assert "Observers: 12. Trials: 720, of which 720 analysed" in printed
    assert "as if the keys were swapped" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_excluded_observers_are_named_in_the_account_the_methods_and_the_trials(doubtful, sets, tmp_path):
    report = report_rsvp(doubtful, tmp_path / "r.html", sets=sets[0], exclude="sub-P11", exclude_flagged=True)
    kept = doubtful[doubtful["subject"].between("p04", "p10")]
    assert report["behaviour"]["observers"] == 7 and not report["behaviour"]["flagged"]
    assert report["behaviour"]["hits"] + report["behaviour"]["false_alarms"] == kept["response"].sum()
    assert (report["account"]["on_disk"], report["account"]["analysed"]) == (720, 420)
    assert "We left out 5 further observers: sub-p11, excluded by name" in report["methods"]
    assert "damaged" not in report["methods"]
    reasons = pd.read_csv(tmp_path / "r_files" / "trials.csv").groupby("subject")["left_out"].first()
    assert reasons["p02"].startswith("excluded as below chance")
    trained = train_rsvp_predictor(doubtful, sets=sets[0], exclude_flagged=True)
    assert {row["trials"] for row in trained.predictor.validation["held_out"]} == {8}
    with pytest.raises(InputError, match="has no observer 'p99' to exclude"):
        report_rsvp(doubtful, tmp_path / "r.html", sets=sets[0], exclude=["p99"])


def test_in_a_study_an_answer_before_the_target_is_impossibly_fast(sets, tmp_path):
    study = new_study(tmp_path / "study")
    simulate_rsvp_sessions(sets[:1], 4, study=study, model=ObserverModel(0.8, masking_effect=0))
    assert not report_rsvp(study, tmp_path / "r.html")["behaviour"]["flagged"]
    trials = read_rsvp_trials(study)
    trials.loc[trials["subject"] == "sim02", "response_ms"] = 466
    assert list(report_rsvp(trials, tmp_path / "r.html")["behaviour"]["flagged"]) == ["sim02"]
