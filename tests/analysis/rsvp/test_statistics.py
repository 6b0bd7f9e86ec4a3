import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from surpriselab.analysis.rsvp.agreement import (
    difficulty_classes,
    hit_distribution,
    hit_rate_reliability,
    pairwise_agreement,
)
from surpriselab.analysis.rsvp.behaviour import signal_detection
from surpriselab.analysis.rsvp.crossed import crossed_difference, crossed_mean
from surpriselab.analysis.rsvp.time_courses import class_comparison, flanker_table


def test_d_prime_and_criterion_match_a_worked_example_and_stay_finite():
    assert signal_detection(84, 100, 16, 100) == pytest.approx((1.9889, 0), abs=1e-4)
    assert signal_detection(10, 10, 5, 10) == pytest.approx((1.6449, -0.8224), abs=1e-4)
    assert signal_detection(3, 4, 0, 0) is None


@pytest.mark.parametrize(
    ("observers", "hard_up_to", "easy_from"), [(8, 1, 7), (4, 0, 4), (16, 2, 14), (12, 1, 11)]
)
def test_classes_scale_with_the_number_of_observers(observers, hard_up_to, easy_from):
    answers = pd.DataFrame(np.tril(np.ones((observers + 1, observers)), -1)).assign(absent=np.nan)
    hits = difficulty_classes(answers).groupby("class")["hits"]
    assert (hits.max()["hard"], hits.min()["easy"]) == (hard_up_to, easy_from)


def test_agreement_with_unequal_observers_matches_counting_pairs():
    rng = np.random.default_rng(0)
    answers = np.where(rng.random((60, 5)) < 0.8, rng.random((60, 5)) < rng.random((60, 1)), np.nan)
    rates = np.nanmean(answers, axis=0)
    pairs = [
        (row[a] == row[b], rates[a] * rates[b] + (1 - rates[a]) * (1 - rates[b]))
        for row in answers
        for a, b in itertools.combinations(np.flatnonzero(~np.isnan(row)), 2)
    ]
    found = pairwise_agreement(answers)
    assert (found["observed"], found["if_independent"]) == pytest.approx(np.mean(pairs, axis=0))
    assert hit_distribution(answers)[["sequences", "if_independent"]].sum().tolist() == pytest.approx(
        [60, 60]
    )


def test_independent_observers_give_the_binomial_and_no_reliability():
    answers = (np.random.default_rng(1).random((4000, 8)) < 0.6).astype(float)
    expected = 4000 * stats.binom.pmf(range(9), 8, answers.mean())
    assert hit_distribution(answers)["if_independent"].tolist() == pytest.approx(expected, rel=0.01)
    assert pairwise_agreement(answers)["p"] > 0.05
    assert abs(hit_rate_reliability(answers, np.random.default_rng(0))["split_half_r"]) < 0.03


def test_the_noise_ceiling_is_the_correlation_of_the_true_rates():
    rng = np.random.default_rng(2)
    truth = rng.beta(1.2, 0.8, 3000)
    answers = np.where(
        np.arange(8) < rng.integers(2, 9, (3000, 1)), rng.random((3000, 8)) < truth[:, None], np.nan
    )
    ceiling = hit_rate_reliability(answers, rng)["noise_ceiling_r"]
    assert ceiling == pytest.approx(np.corrcoef(truth, np.nanmean(answers, axis=1))[0, 1], abs=0.015)


def test_time_course_tests_match_scipy():
    rng = np.random.default_rng(3)
    easy, hard = rng.normal(0, 1, (12, 11, 8, 3)), rng.normal(0.5, 2, (7, 11, 8, 3))
    row = (
        class_comparison(easy, hard, 50)
        .query("statistic == 'std' and feature == 'red_green' and time_ms == -50")
        .iloc[0]
    )
    welch = stats.ttest_ind(easy[:, 4, 2, 1], hard[:, 4, 2, 1], equal_var=False)
    assert (row["t"], row["p"], row["p_bonferroni"]) == pytest.approx((*welch, min(1, 11 * welch.pvalue)))
    row = flanker_table({"easy": easy}).query("statistic == 'std' and feature == 'red_green'").iloc[0]
    paired = stats.ttest_rel(easy[:, 5, 2, 1], easy[:, [4, 6], 2, 1].mean(axis=1))
    assert (row["t_easy"], row["p_easy"]) == pytest.approx(tuple(paired))


def test_a_difference_is_least_squares_and_a_mean_reduces_to_a_t_test_over_observers():
    rng = np.random.default_rng(4)
    observers, sources, exposure, treated = (rng.integers(0, levels, 300) for levels in (6, 25, 3, 2))
    answers = rng.random(300) < 0.5
    design = np.column_stack([treated, *(np.eye(25)[factor] for factor in (observers, sources, exposure))])
    found = crossed_difference(answers, treated, observers, sources, [observers, exposure])
    assert found.value == pytest.approx(np.linalg.lstsq(design, answers)[0][0])

    rates = rng.random(6)
    found = crossed_mean(np.repeat(rates, 10), np.repeat(range(6), 10), np.tile(range(10), 6))
    assert found.interval == pytest.approx(tuple(stats.ttest_1samp(rates, 0).confidence_interval()))
