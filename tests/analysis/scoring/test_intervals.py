import numpy as np
import pandas as pd
import pytest

from surpriselab.analysis.scoring.intervals import Bootstrap

OBSERVERS, STIMULI = (index.ravel() for index in np.indices((12, 15, 8))[:2])


def bootstrap(seed=0):
    return Bootstrap(pd.Series(OBSERVERS), pd.Series(STIMULI), seed)


@pytest.mark.parametrize("cluster", [OBSERVERS, STIMULI], ids=["observers", "stimuli"])
def test_the_error_is_that_of_the_clusters_not_of_their_saccades(cluster):
    effects = np.random.default_rng(0).normal(size=cluster.max() + 1)
    estimate = bootstrap().estimate(effects[cluster, None])
    assert estimate.value == pytest.approx(effects.mean())
    assert estimate.se == pytest.approx(effects.std() / np.sqrt(len(effects)), rel=0.07)
    assert estimate.se > 5 * estimate.saccade_se


def test_intervals_cover_the_truth():
    generator = np.random.default_rng(1)
    studies = generator.normal(size=(12, 400))[OBSERVERS] + generator.normal(size=(15, 400))[STIMULI]
    low, high = bootstrap().estimate(studies + generator.normal(0, 3, studies.shape)).interval
    assert 0.93 <= np.mean((low < 0) & (high > 0)) <= 0.99


def test_one_observer_on_one_clip_has_the_error_of_the_saccades():
    values = np.random.default_rng(2).normal(size=(50, 1))
    estimate = Bootstrap(pd.Series(["a"] * 50), pd.Series(["b"] * 50)).estimate(values)
    assert estimate.se == pytest.approx(values.std(ddof=1) / np.sqrt(50))
    assert estimate.degrees_of_freedom == 49


def test_a_contrast_within_observers_is_free_of_their_differences():
    generator = np.random.default_rng(3)
    first = STIMULI < 7
    values = (10 * generator.normal(size=12)[OBSERVERS] + first + generator.normal(size=len(first)))[:, None]
    draws = bootstrap()
    one, other = draws.estimate(values, which=first), draws.estimate(values, which=~first)
    assert (one - other).value == pytest.approx(1, abs=0.2)
    assert (one - other).se < one.se / 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [0, 1])
def test_too_few_saccades_have_no_error(count):
    estimate = bootstrap().estimate(np.ones((len(STIMULI), 1)), which=np.arange(len(STIMULI)) < count)
    assert estimate.n == count
    assert np.isnan(estimate.value[0]) == (count == 0)
    assert np.isnan([estimate.se, *estimate.interval, estimate.p]).all()


def test_the_seed_fixes_the_draws():
    values = np.random.default_rng(4).normal(size=(len(STIMULI), 1))
    errors = [bootstrap(seed).estimate(values).se[0] for seed in (0, 0, 1)]
    assert errors[0] == errors[1] != errors[2]
