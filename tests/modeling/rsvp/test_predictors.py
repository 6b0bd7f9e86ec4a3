from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.special import expit

from surpriselab.modeling import Stream
from surpriselab.modeling.rsvp.predictors.binomial import Counts, Whitening
from surpriselab.modeling.rsvp.predictors.fitting import Examples, Regression
from surpriselab.modeling.rsvp.predictors.held_out import split_by_target
from surpriselab.modeling.rsvp.predictors.inputs import PROPERTIES, SHUFFLES, Inputs, Surroundings
from surpriselab.modeling.rsvp.predictors.neighbours import NEIGHBOUR_INPUTS, NEIGHBOUR_LAGS, neighbour_inputs
from surpriselab.modeling.rsvp.predictors.network import network_output, principal_components, train_network
from surpriselab.modeling.rsvp.predictors.scores import (
    held_out_scores,
    paper_gain,
    paper_score,
    with_gain_intervals,
)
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


@pytest.mark.parametrize(("mean_rate", "has_gain"), [(0.8, True), (0.59, False)])
def test_eq_10_has_an_interval_and_is_withheld_where_it_divides_by_nearly_nothing(mean_rate, has_gain):
    rng = np.random.default_rng(0)
    rates = rng.beta(2 * mean_rate, 2 * (1 - mean_rate), 200)
    counts, base_rate = (
        Counts(rng.binomial(8, rates), np.full(200, 8), np.arange(200)),
        np.full(200, mean_rate),
    )
    plain = held_out_scores(rates, base_rate, counts.hits, counts.trials)
    scores = with_gain_intervals(plain, rates, base_rate, counts, seed=0)
    low, high = scores["lead_over_bayes_interval"]
    assert 0 < low < scores["paper_score"] - scores["bayes_score"] < high
    assert plain["gain_over_bayes"] is not None
    if has_gain:
        low, high = scores["gain_over_bayes_interval"]
        assert low < scores["gain_over_bayes"] < high
    else:
        assert (
            scores["gain_over_bayes"] is None
            and "not clearly above 0" in scores["undefined"]["gain_over_bayes"]
        )


def test_likeness_is_a_correlation_with_the_target_and_appearance_is_of_the_grey_picture():
    target, other = (
        np.random.default_rng(0).integers(0, 256, (2, 8, 8, 3), np.uint8).repeat(8, 1).repeat(8, 2)
    )
    pictures = [target, 255 - target, other, np.full_like(target, 90)]
    table = pd.DataFrame(neighbour_inputs(Stream.from_pixels(pictures).pictures, 0), columns=NEIGHBOUR_INPUTS)
    grey = np.array([np.asarray(Image.fromarray(each).convert("L")).ravel() for each in pictures])
    assert table["likeness in pixels"].tolist() == pytest.approx(
        [1, -1, np.corrcoef(grey[[0, 2]])[0, 1], 0], abs=0.01
    )
    assert table["likeness in edges"][:2].tolist() == pytest.approx([1, 1], abs=1e-4)
    assert (
        table.filter(like="likeness").iloc[[0, 3]].to_numpy().T.tolist()
        == [pytest.approx([1, 0], abs=1e-4)] * 7
    )
    assert table["luminance"].tolist() == pytest.approx(grey.mean(axis=1), abs=0.2)
    assert table["contrast"].tolist() == pytest.approx(grey.std(axis=1), abs=0.2)


def test_whitening_makes_the_noise_of_one_targets_sequences_independent():
    rng = np.random.default_rng(0)
    target, trials = np.repeat(np.arange(3000), 2), np.tile([2, 6], 3000)
    counts = Counts(rng.binomial(trials, rng.beta(1, 1, 3000)[target]), trials, target)
    whiten, errors = Whitening(counts), counts.hits / trials - 0.5
    assert np.corrcoef(errors.reshape(-1, 2).T)[0, 1] > 0.55
    assert np.cov(whiten(errors).reshape(-1, 2).T) == pytest.approx(np.eye(2), abs=0.13)
    assert whiten.undo(whiten(errors)) == pytest.approx(errors, abs=1e-5)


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


def invented(log_odds, count=200, seed=0, shuffles=SHUFFLES):
    """Return examples and their true hit rates. `log_odds` gets the surroundings shown, and the pictures' surprise."""
    rng, rows = np.random.default_rng(seed), np.arange(count)
    of_pictures = rng.normal(size=(count, 1, 11, 8, 4))
    orders = Surroundings(
        (of_pictures + rng.normal(size=(count, 1 + shuffles, 11, 8, 4))).astype(np.float32),
        rng.normal(size=(count, 1 + shuffles, len(NEIGHBOUR_LAGS), len(NEIGHBOUR_INPUTS))).astype(np.float32),
        rng.integers(1, 13, (count, 1 + shuffles, 2)),
    )
    families, targets = (np.char.add(f"{kind} {seed}-", rows.astype(str)) for kind in ("family", "target"))
    inputs = Inputs(
        orders, rng.normal(size=(count, len(PROPERTIES))), families, targets, np.tile([50.0, 0], (count, 1))
    )
    shown = Surroundings(*(each[:, 0] for each in orders))
    rates = expit(log_odds(shown, of_pictures[:, 0]) + rng.normal(0, 0.8, count))
    counts = Counts(rng.binomial(8, rates), np.full(count, 8), rows)
    return Examples(inputs, counts, np.ones(count, bool), np.zeros((count, 0))), rates


def by_order(shown, _):
    return -1.5 * vertical_masking(shown.windows)


def by_likeness(shown, _):
    return -shown.neighbours[:, NEIGHBOUR_LAGS.index(1), NEIGHBOUR_INPUTS.index("likeness in pixels")]


@pytest.mark.parametrize(("log_odds", "surprise_adds"), [(by_order, True), (by_likeness, False)])
def test_training_says_whether_surprise_adds_to_the_neighbours(log_odds, surprise_adds):
    found = train_model(invented(log_odds)[0])
    assert found.order_matters and (found.validation["surprise_gain"]["low"] > 0) == surprise_adds


def test_a_picture_that_recurs_gets_an_effect_as_the_flanker_that_it_was():
    examples, _ = invented(lambda shown, _: -2.0 * (shown.flankers[:, 1] == 7), 400, shuffles=1)
    found = train_model(examples)
    effects = pd.DataFrame(found.model.flanker_effects, ["before", "after"]).stack()
    assert found.order_matters and effects.idxmin() == ("after", 7)
    assert effects.min() == pytest.approx(-1.6, abs=0.5)


def test_predictions_are_calibrated_and_their_intervals_cover():
    found = train_model(invented(by_order)[0])
    fresh, truth = invented(by_order, 2000, seed=1)
    predicted = found.model.predict(fresh.inputs)
    assert found.order_matters
    assert found.model.terms[np.argmin(found.model.order_weights)].name == "masking (orientation_90 mean)"
    for low in (0.2, 0.4, 0.6):
        band = (low < predicted["hit_rate"]) & (predicted["hit_rate"] < low + 0.2)
        assert truth[band].mean() == pytest.approx(predicted["hit_rate"][band].mean(), abs=0.05)
    # Coverage is a property of the method over studies: each estimates the targets' spread with some error.
    studies = [
        train_model(invented(by_order, seed=seed)[0]).model.predict(fresh.inputs) for seed in (2, 3, 4)
    ]
    covered = [
        (each["hit_rate_low"] < truth) & (truth < each["hit_rate_high"]) for each in (predicted, *studies)
    ]
    assert 0.9 < np.mean(covered) < 0.995


def test_masking_that_belongs_to_the_pictures_is_not_credited_to_order():
    found = train_model(invented(lambda _, pictures: -2.5 * vertical_masking(pictures))[0])
    assert found.has_skill and not found.order_matters and not found.model.order_weights.any()


def test_blind_observers_give_no_skill_and_one_hit_rate():
    examples, _ = invented(lambda *_: 0.5)
    found = train_model(examples)
    assert not found.has_skill and np.ptp(found.model.predict(examples.inputs)["hit_rate"]) == 0


def test_no_weight_is_learned_from_held_out_answers():
    examples, rows = invented(by_order, 90)[0], np.arange(90) < 60
    hits = np.append(examples.counts.hits[rows], examples.counts.hits[~rows][::-1])
    other = replace(examples, counts=replace(examples.counts, hits=hits))
    first, second = (Regression(each).fit(rows)[-1].parts(examples.inputs)[1] for each in (examples, other))
    assert first.std() > 0.3 and first == pytest.approx(second, abs=1e-6)


def test_repeated_views_do_not_inflate_the_prediction_for_a_first_view():
    repeated = np.arange(200) % 2
    examples = replace(invented(lambda *_: 2.0 * repeated)[0], covariates=repeated[:, None].astype(float))
    base = train_model(examples).model
    assert base.predict(examples.inputs)["hit_rate"].mean() == pytest.approx(0.5, abs=0.06)


def test_a_prediction_is_the_groups_mean_hit_rate_when_each_sequence_had_one_observer():
    observers = np.eye(10)[np.arange(1000) % 10]
    examples, rates = invented(lambda *_: observers @ np.linspace(-3.5, 0.5, 10), 1000, shuffles=1)
    model = train_model(replace(examples, covariates=observers - 0.1)).model
    assert model.predict(examples.inputs)["hit_rate"].mean() == pytest.approx(rates.mean(), abs=0.015)
