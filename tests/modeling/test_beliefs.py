"""The fast float32 kernel against the exact formulas, and those against the toolkit's vectors."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy import float32 as f32
from scipy.signal import correlate
from scipy.special import digamma, gammaln

from surpriselab.modeling.beliefs import Learning, gamma_surprise, observe, settled_beliefs
from surpriselab.modeling.features.neighbourhood import with_neighbourhoods
from surpriselab.modeling.surprise_model import PRESETS, SurpriseSettings


def exact_kl_bits(shape, rate, prior_shape, prior_rate):
    nats = (
        shape * (prior_rate / rate - 1)
        + prior_shape * np.log(rate / prior_rate)
        + gammaln(prior_shape)
        - gammaln(shape)
        + (shape - prior_shape) * digamma(shape)
    )
    return nats / np.log(2)


def exact_surprise(features, settings):
    """The model as published, in float64, for one feature map a frame."""
    height, width = features.shape[1:]
    y, x = np.ogrid[-height : height + 1, -width : width + 1]
    wide, narrow = settings.wide_sigma_fraction * max(height, width), settings.narrow_sigma_cells
    weights = np.exp(-(x**2 + y**2) / (2 * wide**2)) - 1.5 * np.exp(-(x**2 + y**2) / (2 * narrow**2))
    weights[weights <= 0.01 * weights.max()] = 0
    rate = 1 / (1 - settings.forgetting)

    def update(shape, value, factor):
        return exact_kl_bits(factor * shape + value, factor * rate + 1, factor * shape, factor * rate)

    shapes, maps = np.full((settings.stages, height, width), 5 * rate), []
    for frame in features:
        value, product = frame + 5.0, 1
        for shape in shapes:
            around = correlate(value, weights, "same") / correlate(np.ones_like(value), weights, "same")
            product = product * (
                settings.temporal_weight * update(shape, value, settings.forgetting)
                + settings.spatial_weight * update(around * rate, value, settings.spatial_forgetting)
            )
            shape[:] = settings.forgetting * shape + value
            value = shape / rate
        maps.append(product ** (1 / (3 * settings.stages)))
    return np.array(maps)


def fast_surprise(features, settings):
    inputs = with_neighbourhoods(
        features.astype(f32), settings.wide_sigma_fraction, settings.narrow_sigma_cells
    )
    beliefs = settled_beliefs(1, settings.stages, features[0].size)
    learning = Learning(*(f32(getattr(settings, name)) for name in Learning._fields))
    surprise = np.zeros((len(features), 1, features[0].size), f32)
    observe(
        beliefs, inputs, np.arange(len(features)), np.ones(len(features), bool), learning, -1, surprise, True
    )
    return surprise.reshape(features.shape), beliefs[0, :, : features[0].size]


def fast_kl_bits(prior_shape, value, kept):
    return gamma_surprise(f32(prior_shape), f32(value), f32(kept), f32(np.log(kept))) / np.log(2)


def test_the_exact_formula_is_the_toolkits(shared_data):
    rows = pd.read_csv(shared_data / "original_toolkit" / "gamma_kl.csv")
    bits = exact_kl_bits(rows.post_shape, rows.post_rate, rows.prior_shape, rows.prior_rate)
    np.testing.assert_allclose(bits, rows.kl_bits, rtol=1e-8)


def test_the_kernel_gives_the_toolkits_kl_for_priors_that_the_model_can_hold(shared_data):
    rows = pd.read_csv(shared_data / "original_toolkit" / "gamma_kl.csv")
    rows = rows[(rows.prior_shape >= 5) & (rows.post_shape > rows.prior_shape)]
    assert len(rows) > 50
    for row in rows.itertuples():
        bits = fast_kl_bits(row.prior_shape, row.post_shape - row.prior_shape, row.prior_rate / row.post_rate)
        assert bits == pytest.approx(row.kl_bits, rel=3e-4)


def test_the_update_is_the_toolkits(shared_data):
    steps = pd.read_csv(shared_data / "original_toolkit" / "gamma_update.csv")
    compared = 0
    for (decay, _), series in steps.groupby(["decay", "series"]):
        settings = SurpriseSettings(stages=1, forgetting=decay, spatial_weight=0)
        surprise, means = fast_surprise(series.x.to_numpy()[:, None, None] - 5, settings)
        assert means.item() == pytest.approx(
            series.shape_after.iloc[-1] / series.rate_after.iloc[-1], rel=1e-5
        )
        # Some series go below the background, to beliefs that no feature map can cause.
        possible = ((series.x >= 5).cummin()).to_numpy()
        np.testing.assert_allclose(surprise.ravel()[possible] ** 3, series.surprise_bits[possible], rtol=3e-4)
        compared += possible.sum()
        prior_shape, prior_rate = series.shape_after - series.x, series.rate_after - 1
        exact = exact_kl_bits(series.shape_after, series.rate_after, prior_shape, prior_rate)
        np.testing.assert_allclose(exact, series.surprise_bits, rtol=1e-6)
    assert compared > len(steps) / 2


@pytest.mark.parametrize(
    "run", ["default", "six_stages_equal_weights", "temporal_only", "spatial_only", "other"]
)
def test_surprise_maps_are_the_toolkits(shared_data, run):
    with np.load(shared_data / "original_toolkit" / "surprise_map.npz") as stored:
        forgetting, stages, spatial_forgetting, wide, narrow, temporal, spatial = stored[f"{run}/params"]
        settings = SurpriseSettings(
            stages=int(stages),
            forgetting=forgetting,
            spatial_forgetting=spatial_forgetting,
            temporal_weight=temporal,
            spatial_weight=spatial,
            wide_sigma_fraction=wide,
            narrow_sigma_cells=narrow,
        )
        np.testing.assert_allclose(
            fast_surprise(stored["features"], settings)[0], stored[f"{run}/surprise"], rtol=1e-4
        )


@given(
    seed=st.integers(0, 10**6),
    scale=st.sampled_from([0.01, 1, 30, 1000]),
    shape=st.tuples(st.integers(9, 20), st.integers(9, 27)),
    stages=st.integers(1, 10),
    forgetting=st.floats(0.3, 0.95),
    spatial_forgetting=st.floats(0.3, 0.95),
    spatial_weight=st.floats(0, 2),
)
@example(
    seed=0, scale=1000, shape=(9, 9), stages=10, forgetting=0.375, spatial_forgetting=0.5, spatial_weight=2
)
def test_the_kernel_agrees_with_scipy_on_random_input(seed, scale, shape, **varied):
    features = scale * np.random.default_rng(seed).exponential(size=(5, *shape)) ** 2
    settings = replace(PRESETS["rsvp"], **varied)
    np.testing.assert_allclose(
        fast_surprise(features, settings)[0], exact_surprise(features, settings), rtol=5e-4
    )
