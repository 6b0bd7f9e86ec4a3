from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from support.retests import (
    CONDITIONS,
    NULL_WORLDS,
    count_claims,
    later_cohort_without_originals,
    originals_first,
    retest,
    verdict_of,
)
from support.tutorial import run_command
from surpriselab.analysis.rsvp.contrasts import BETWEEN, CONFOUNDED, WITHIN, compare_conditions, holm
from surpriselab.analysis.rsvp.retest import promise_table
from surpriselab.core import InputError
from surpriselab.workflows import plan_retest

STORED = Path(__file__).parents[2] / "fixtures" / "retest"


def simulated(seed=0, **world):
    return retest(np.random.default_rng(seed), **{"observers": 12, "targets": 150} | world)


def test_holm():
    assert holm(np.array([0.03, np.nan, 0.01, 0.04])) == pytest.approx(
        [0.06, np.nan, 0.03, 0.06], nan_ok=True
    )


@pytest.mark.parametrize(("study", "most_larger"), [("complete", 1e-9), ("dropouts", 0.06)])
def test_standard_errors_agree_with_those_of_the_sandwich_package_in_r(study, most_larger):
    trials, expected = (
        pd.read_csv(STORED / name).loc[lambda table: table["study"] == study]
        for name in ("trials.csv", "standard_errors.csv")
    )
    found = compare_conditions(trials.assign(target_present=True, exposure=0, visit=0), CONDITIONS).hits
    assert found["difference"].tolist() == pytest.approx(expected["difference"].tolist())
    excess = found["se"].to_numpy() / expected["se"].to_numpy() - 1
    assert excess.min() > -1e-9 and excess.max() < most_larger


def test_d_prime_is_that_of_the_mean_rates_with_a_jackknife_error():
    def change(trials):
        z_scores = (
            trials.groupby(["condition", "target_present"])["response"].mean().apply(stats.norm.ppf).unstack()
        )
        d_prime = z_scores[True] - z_scores[False]
        return d_prime["made_easy"] - d_prime["made_hard"]

    trials = simulated(effect=0.2, personal=0.3)
    without_each = [change(trials[trials["subject"] != subject]) for subject in range(12)]
    found = compare_conditions(trials, CONDITIONS).d_prime.iloc[1]
    assert (found["difference"], found["se"]) == pytest.approx(
        (change(trials), np.sqrt(11 * np.var(without_each)))
    )
    assert found["p"] == pytest.approx(stats.t.sf(found["difference"] / found["se"], 11))


@pytest.mark.parametrize("name", NULL_WORLDS)
def test_without_an_effect_of_order_at_most_one_study_in_twenty_claims_one(name):
    effects, differences = count_claims(np.random.default_rng(5), NULL_WORLDS[name], 100)
    assert effects <= 10  # the 99th percentile of a binomial with p = 0.05
    assert differences > 90 if "criterion" in name else differences <= 10


def test_a_real_effect_is_found_with_its_direction():
    verdict = verdict_of(simulated(effect=0.5))
    assert verdict.contrasts["effect"][1] and verdict.contrasts["low"][1] > 0.15
    assert verdict.summary.startswith(
        "Order changed the hit rate: made_easy was easier than made_hard, as intended."
    )
    assert "In false alarms it is" in verdict.summary and "In d' it is +0." in verdict.summary


def test_a_reordering_that_worked_backwards_is_called_so():
    summary = verdict_of(simulated(effect=-0.5)).summary
    assert summary.startswith("Reordering worked backwards. Order changed the hit rate: made_hard was easier")


@pytest.mark.parametrize(("promised", "finding"), [(0.7, "effect"), (0.4, "effect, opposite to the aim")])
def test_the_aim_of_a_promised_hit_rate_counts_from_its_originals(promised, finding):
    trials = simulated(effect=0.7).query("condition != 'made_hard'").replace({"made_easy": "mine"})
    trials.loc[trials["condition"] == "mine", ["hit_rate", "hit_rate_before"]] = promised, 0.55
    assert verdict_of(trials).finding == finding


def test_no_effect_is_told_from_too_few_to_tell():
    assert verdict_of(simulated(observers=60, targets=300)).summary.startswith(
        "Order had no effect of 5 points or more"
    )
    for observers in (3, 6):
        assert verdict_of(simulated(observers=observers, targets=30)).summary.startswith("There are too few")


@pytest.mark.parametrize("blanks_are_paired", [True, False])
def test_a_shift_of_criterion_is_no_effect_of_order(blanks_are_paired):
    trials = simulated(criterion=0.35, target_sd=0)
    if not blanks_are_paired:
        trials["source"] = trials["source"].where(trials["target_present"], trials["sequence"] + 1000)
    verdict = verdict_of(trials)
    assert verdict.contrasts["differs"][1] and not verdict.contrasts["effect"].any()
    assert verdict.summary.startswith("Hits and false alarms differ, but no effect of order is shown")


def test_hits_alone_can_show_an_effect_but_not_rule_out_the_criterion():
    trials = simulated(effect=0.5)
    for data in (
        trials.query("target_present"),
        trials.assign(response=trials["response"] & trials["target_present"]),
    ):
        verdict = verdict_of(data)
        assert verdict.finding == "effect" and "A shift of criterion is not ruled out" in verdict.summary


def test_a_sparse_test_within_observers_is_not_called_one_between_them():
    """Two people saw every condition, on a few targets. A third stopped after two trials of one condition."""
    for seed in range(10):
        trials = simulated(seed, observers=3, targets=9).query("target_present")
        is_third = trials["subject"] == trials["subject"].iloc[-1]
        stopped = trials[is_third & (trials["condition"] == CONDITIONS[0])].head(2)
        sparse = pd.concat([trials[~is_third], stopped])
        assert BETWEEN not in verdict_of(sparse).contrasts["design"].tolist()


def test_a_better_cohort_is_no_effect_of_order():
    verdict = verdict_of(simulated(condition_of=later_cohort_without_originals, observers=20, cohort=1))
    assert verdict.contrasts["design"].tolist() == [BETWEEN, WITHIN, BETWEEN]
    assert verdict.contrasts["p"][0] < 0.01 and not verdict.contrasts["effect"].any()
    assert "the groups may simply differ" in verdict.summary


def test_learning_is_no_effect_of_order():
    table = verdict_of(simulated(condition_of=originals_first, sessions=2, learning=1)).contrasts
    assert table["design"].tolist() == [CONFOUNDED, WITHIN, CONFOUNDED]
    assert table["p"][0] < 0.01 and not table["effect"].any()


def test_practice_is_no_effect_of_order_even_with_new_targets_in_each_session():
    trials = simulated(condition_of=lambda subject, source, visit: 1 - visit, sessions=2, learning=1)
    trials = trials[(trials["subject"] + trials["source"]) % 2 == trials["visit"]].assign(exposure=0)
    verdict = verdict_of(trials)
    assert verdict.contrasts["p"][0] < 0.001 and verdict.finding == "cannot be tested"


def test_a_variable_of_the_labs_own_is_compared_but_is_not_order():
    trials = simulated(effect=0.5).query("condition != 'original'")
    trials = trials.replace({"made_easy": "drug", "made_hard": "placebo"}).assign(sequence=trials["source"])
    verdict = verdict_of(trials)
    assert verdict.contrasts["differs"].all() and not verdict.contrasts["effect"].any()
    assert "say nothing about order. In hits, drug minus placebo is +" in verdict.summary


@pytest.mark.parametrize(
    ("observers", "error", "exposure", "verdict"),
    [
        (150, 0, 0, "within 5 points"),
        (6, 0, 0, "undecided"),
        (150, 0.06, 0, "undecided"),
        (30, 0.25, 0, "missed"),
        (30, 0.25, 1, "untested: the observers had seen"),
    ],
)
def test_a_promise_is_kept_or_missed_only_when_its_interval_says_so(observers, error, exposure, verdict):
    trials = simulated(observers=observers, targets=600).query("target_present and condition == 'made_hard'")
    table = promise_table(trials.assign(hit_rate=trials["response"].mean() + error, exposure=exposure))
    assert table["verdict"].item().startswith(verdict)


def test_a_plan_names_its_contrast_and_a_smaller_one_needs_more_observers():
    options = {"hit_rates": (0.3, 0.5, 0.75), "targets": 90, "workers": 1}
    wide, narrow = plan_retest(**options), plan_retest(**options, contrast=["Condition 2", "condition 3"])
    assert (wide.contrast, narrow.contrast) == (
        ("condition 1", "condition 3"),
        ("condition 2", "condition 3"),
    )
    assert wide.observers < narrow.observers
    assert narrow.power["power"].iloc[-1] >= 0.8 > narrow.power["power"].iloc[:-1].max()
    assert narrow.power["power"].equals(narrow.power["condition 2 against condition 3"])
    printed = run_command("rsvp", "plan", "--hit-rate", 0.2, "--hit-rate", 0.8, "--targets", 60)
    assert "difference between condition 1 and condition 2, in both hits and d'" in printed
    with pytest.raises(InputError, match="`contrast` takes two of these conditions: 'condition 1'"):
        plan_retest(**options, contrast=["easy", "hard"])


def test_conditions_that_were_shown_at_different_rates_are_no_effect_of_order():
    trials = retest(np.random.default_rng(0), effect=1).assign(picture_ms=50.0, blank_ms=0.0)
    assert verdict_of(trials).finding == "effect"
    durations_ms = trials["condition"].map(dict(zip(CONDITIONS, [100, 50, 33], strict=True)))
    assert verdict_of(trials.assign(picture_ms=durations_ms)).finding == "not orderings"
