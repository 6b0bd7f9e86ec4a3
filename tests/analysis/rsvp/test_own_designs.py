"""The blink, the effect of rate and ROC curves, on trials whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from support.own_designs import blink_trials, count_findings
from surpriselab.analysis.rsvp.blink import blink_test, lag_table, with_first_target
from surpriselab.analysis.rsvp.breakdowns import own_levels, rate_effect
from surpriselab.analysis.rsvp.ratings import rated_trials, roc_curve
from surpriselab.analysis.rsvp.thresholds import order_effect_p


def test_a_planted_blink_and_effect_of_rate_are_found_and_neither_passes_for_the_other():
    rng = np.random.default_rng(0)
    blinks, rates = count_findings(rng, 20, blink=1.5)
    assert blinks >= 18 and rates <= 2
    blinks, rates = count_findings(rng, 20, rate=1.2)
    assert blinks <= 2 and rates >= 18


def test_t2_counts_only_where_t1_was_found():
    trials = blink_trials(np.random.default_rng(1), blink=1)
    expected = trials[trials["response"]].groupby(["picture_ms", "lag"])["second_response"].mean()
    np.testing.assert_allclose(lag_table(with_first_target(trials))["t2_given_t1"], expected)


def test_better_hits_at_short_lags_are_no_blink_and_one_lag_cannot_show_one():
    trials = with_first_target(blink_trials(np.random.default_rng(2), blink=-2))
    test = blink_test(trials)
    assert test["contrasts"][0]["p"] < 0.01 and not test["effect_found"]
    assert "cannot be tested" in blink_test(trials[trials["lag"] == 3])["summary"]


def test_a_rate_that_differs_only_between_people_is_no_effect_of_rate():
    trials = blink_trials(np.random.default_rng(3), rate=2)
    found = rate_effect(trials[(trials["subject"] < 6) == (trials["picture_ms"] == 100)])
    assert found["hits"]["differs"] and not found["effect_found"]


@pytest.mark.parametrize(
    "scale",
    [lambda rating: rating, lambda rating: 7 - rating, lambda rating: np.abs(rating - 3.5) + 0.5],
    ids=["from no to yes", "from yes to no", "how sure the answer was"],
)
def test_the_roc_area_is_scikit_learns_whichever_way_a_scale_runs(scale):
    rng = np.random.default_rng(4)
    subject, present = np.indices((3, 200)).reshape(2, -1) % [[3], [2]]
    rating = np.clip(np.round(rng.normal(2.8 + 1.5 * present, 1.3)), 1, 6)
    columns = {"subject": subject, "target_present": present > 0, "response": rating > 3}
    curve, summary = roc_curve(rated_trials(pd.DataFrame(columns).assign(confidence=scale(rating)), ""))
    areas = [roc_auc_score(present[subject == each], rating[subject == each]) for each in range(3)]
    assert summary["area"] == pytest.approx(np.mean(areas))
    np.testing.assert_allclose(curve["hit_rate"], [(rating[present > 0] >= 7 - n).mean() for n in range(7)])


def test_own_columns_become_levels_unless_they_name_people_or_trials():
    trials = pd.DataFrame({"subject": np.repeat(list("abcd"), 20)})
    own = pd.DataFrame(
        {"cue": ["Valid", "valid ", "none", "invalid"] * 20, "size": range(80), "name": trials["subject"] * 3}
    ).assign(note=[f"x{row}" for row in range(80)])
    levels = dict(own_levels(trials, own))
    assert levels["cue"].value_counts().tolist() == [40, 20, 20]
    assert list(levels["size"].cat.categories) == ["0 to 19", "20 to 39", "40 to 59", "60 to 79"]
    assert levels["note"] is None and "name" not in levels


def test_a_null_result_says_whether_it_rules_an_effect_out():
    few, many = (blink_trials(np.random.default_rng(5), targets=targets) for targets in (64, 8000))
    for trials, is_doubtful in ((few, True), (many, False)):
        for found in (blink_test(with_first_target(trials)), rate_effect(trials)):
            assert found["summary"].startswith("No ") and ("cannot rule" in found["summary"]) == is_doubtful
    assert "T1 was never found" in blink_test(with_first_target(few.assign(response=False)))["summary"]


def held_trials(rng, slope, observers=6):
    """Observers at 70% on the middle step, whose hits fall by `slope` with each step."""
    rows = []
    for subject in range(observers):
        step = 8.0
        for trial in range(100):
            is_hit = rng.random() < 0.7 - slope * (round(step) - 8)
            rows.append({"subject": subject, "trial": trial, "ladder_step": step, "response": is_hit})
            step = np.clip(step + (0.3 if is_hit else -0.7), 1, 15)
    return pd.DataFrame(rows).assign(hold=0.7, target_present=True, picture_ms=50.0, blank_ms=0.0)


def test_staircases_show_an_effect_of_order_only_if_there_is_one():
    rng = np.random.default_rng(6)
    null, real = (
        np.array([order_effect_p(held_trials(rng, slope)) for _ in range(20)]) for slope in (0, 0.1)
    )
    assert (null < 0.05).sum() <= 3 and 0.3 < null.mean() < 0.7
    assert (real < 0.05).sum() >= 18
