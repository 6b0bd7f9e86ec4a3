from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from surpriselab.modeling.rsvp.predictors.binomial import Counts
from surpriselab.modeling.rsvp.predictors.fitting import Examples, fit_scopes
from surpriselab.modeling.rsvp.predictors.held_out import split_by_target
from surpriselab.modeling.rsvp.predictors.inputs import PROPERTY_PRIORS, SHUFFLES, Inputs
from surpriselab.modeling.rsvp.predictors.network import (
    gradients,
    network_output,
    principal_components,
    train_network,
)
from surpriselab.modeling.rsvp.predictors.scores import held_out_scores, paper_gain, paper_score
from surpriselab.modeling.rsvp.predictors.training import train_model


def test_the_papers_score_lets_errors_cancel_and_log_loss_does_not():
    hits, eight = np.tile([2.0, 2, 6, 6], 5), np.full(20, 8)
    pushed = (hits + np.tile([2, -2], 10)) / 8
    exact, wrong = (held_out_scores(rates, np.full(20, 0.5), hits, eight) for rates in (hits / 8, pushed))
    assert exact["paper_score"] == wrong["paper_score"] == 1
    assert wrong["log_loss"] > exact["log_loss"] + 0.2
    assert exact["naive_score"] == 0.75
    assert exact["gain_over_bayes"] is None and "no better" in exact["undefined"]["gain_over_bayes"]


def test_eq_7_on_a_worked_example_and_eq_10_on_the_papers_figures():
    # Rank 4 is predicted as 8 and 2: 10/8 - 8/8. Rank 8 is predicted as 5: 3/8.
    assert paper_score(np.array([1.2, 0.26, 0.6]), np.array([0.5, 0.5, 1])) == pytest.approx(1 - (5 / 8) / 3)
    assert paper_gain(79.5, 67.1, 71.7) == pytest.approx(2.7, abs=0.005)


def test_back_propagation_matches_finite_differences():
    rng = np.random.default_rng(0)
    layers, inputs, rates = (
        [rng.normal(size=shape) for shape in ((5, 6), (7, 3), (4, 1))],
        rng.normal(size=(9, 4)),
        rng.random(9),
    )
    steps = [1e-6 * rng.normal(size=weights.shape) for weights in layers]
    before, after = (
        np.mean(
            (network_output([w + sign * step for w, step in zip(layers, steps, strict=True)], inputs) - rates)
            ** 2
        )
        / 2
        for sign in (-1, 1)
    )
    slopes = gradients(layers, inputs, rates)
    assert (after - before) / 2 == pytest.approx(sum(map(np.vdot, slopes, steps)), rel=1e-5)


def test_the_network_learns_a_curve():
    rng = np.random.default_rng(1)
    inputs = rng.normal(size=(300, 3)).astype(np.float32)
    rates = expit(3 * inputs[:, 0] - inputs[:, 1] + rng.normal(0, 0.5, 300))
    layers, _ = train_network((inputs[:100], rates[:100]), (inputs[100:200], rates[100:200]), (20, 3), rng)
    assert np.corrcoef(network_output(layers, inputs[200:]), rates[200:])[0, 1] > 0.95


@pytest.mark.parametrize(("rows", "components"), [(288, 170), (60, 59)])
def test_components_are_capped_by_the_training_rows(rows, components):
    assert principal_components(np.random.default_rng(2).normal(size=(rows, 528))).axes.shape == (
        528,
        components,
    )


def test_no_target_falls_on_both_sides_of_a_split():
    targets = np.random.default_rng(3).integers(0, 50, 200)
    parts = split_by_target(targets, 3, np.random.default_rng(0))
    assert len(set(zip(targets, parts, strict=True))) == len(set(targets)) and set(parts) == {0, 1, 2}


def vertical_masking(windows):
    return ((windows[..., 4, 6, 0] + windows[..., 6, 6, 0]) / 2 - windows[..., 5, 6, 0]) / np.sqrt(3)


def invented(log_odds, count=200, seed=0):
    """Return examples and their true hit rates. `log_odds` gets the windows as shown, and the pictures' own part."""
    rng = np.random.default_rng(seed)
    of_pictures = rng.normal(size=(count, 1, 11, 8, 4))
    windows = (of_pictures + rng.normal(size=(count, 1 + SHUFFLES, 11, 8, 4))).astype(np.float32)
    rows = np.arange(count)
    inputs = Inputs(
        windows[:, 0],
        windows[:, 1:],
        rng.normal(size=(count, len(PROPERTY_PRIORS))),
        np.char.add(f"{seed}-", rows.astype(str)),
    )
    rates = expit(log_odds(windows[:, 0], of_pictures[:, 0]) + rng.normal(0, 0.8, count))
    counts = Counts(rng.binomial(8, rates), np.full(count, 8), rows)
    return Examples(inputs, counts, rows, np.ones(count, bool), np.zeros((count, 0))), rates


def by_order(shown, _):
    return -1.5 * vertical_masking(shown)


def test_predictions_are_calibrated_and_their_intervals_cover():
    found = train_model(invented(by_order)[0])
    fresh, truth = invented(by_order, 2000, seed=1)
    predicted = found.model.predict(fresh.inputs)
    assert found.order_matters
    assert found.model.terms[np.argmin(found.model.order_weights)].name == "masking (orientation_90 mean)"
    for low in (0.2, 0.4, 0.6):
        band = (low < predicted["hit_rate"]) & (predicted["hit_rate"] < low + 0.2)
        assert truth[band].mean() == pytest.approx(predicted["hit_rate"][band].mean(), abs=0.05)
    assert 0.9 < np.mean((predicted["hit_rate_low"] < truth) & (truth < predicted["hit_rate_high"])) < 0.995


def test_masking_that_belongs_to_the_pictures_is_not_credited_to_order():
    found = train_model(invented(lambda _, pictures: -2.5 * vertical_masking(pictures))[0])
    assert found.has_skill and not found.order_matters and not found.model.order_weights.any()


def test_blind_observers_give_no_skill_and_one_hit_rate():
    examples, _ = invented(lambda *_: 0.5)
    found = train_model(examples)
    assert not found.has_skill and np.ptp(found.model.predict(examples.inputs)["hit_rate"]) == 0


def test_nothing_is_learned_from_held_out_rows():
    examples, other = invented(by_order, 60)[0], invented(by_order, 60, seed=1)[0]
    rows = np.arange(60) < 40
    for name in ("windows", "shuffled", "properties"):
        getattr(other.inputs, name)[rows] = getattr(examples.inputs, name)[rows]
    other.counts.hits[rows] = examples.counts.hits[rows]
    first, second = (fit_scopes(each, rows)[-1].parts[:, rows] for each in (examples, other))
    assert first == pytest.approx(second, abs=1e-6)


def test_repeated_views_do_not_inflate_the_prediction_for_a_first_view():
    repeated = np.arange(200) % 2
    examples = replace(invented(lambda *_: 2.0 * repeated)[0], covariates=repeated[:, None].astype(float))
    base = fit_scopes(examples, np.ones(200, bool))[0].model
    assert base.predict(examples.inputs)["hit_rate"].mean() == pytest.approx(0.5, abs=0.06)
