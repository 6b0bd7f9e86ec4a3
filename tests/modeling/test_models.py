"""What surprise and saliency must do on any input."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surpriselab.modeling import (
    SaliencySettings,
    SurpriseSettings,
    leaky_maps,
    saliency,
    surprise,
    tidy_statistics,
)
from surpriselab.modeling.features import frames as frame_module
from surpriselab.modeling.features.filters import filtered, from_matrices
from surpriselab.modeling.features.normalisation import fancy, maxnorm
from surpriselab.modeling.features.pixel_planes import h2sv2_planes, opponent_planes
from surpriselab.modeling.leaky import leaky_stream
from surpriselab.study import InputError

MODELS = {
    "saliency": saliency,
    "rsvp": surprise,
    "video": lambda frames, **options: surprise(frames, preset="video", **options),
}
ODD_ONE = (2, 5)  # row and column in a grid of 64 px squares


def drifting_noise(count, height=70, width=101):
    blocks = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8).repeat(4, 0).repeat(4, 1)
    return np.stack([blocks[step : step + height, 2 * step : 2 * step + width] for step in range(count)])


def grid(draw):
    picture = np.full((384, 512, 3), 100, np.uint8)
    for row, column in np.ndindex(6, 8):
        draw(picture[64 * row : 64 * row + 64, 64 * column : 64 * column + 64], (row, column) == ODD_ONE)
    return picture


def winner(saliency_map):
    return tuple(int(index) // 4 for index in np.unravel_index(saliency_map.argmax(), saliency_map.shape))


def test_a_colour_pops_out_in_its_channel_alone():
    def disc(cell, odd):
        cell[20:44, 20:44] = (220, 40, 40) if odd else (90, 120, 90)  # all as bright as the ground

    maps = saliency(grid(disc))
    assert winner(maps["color"][0]) == winner(maps["integrated"][0]) == ODD_ONE
    assert not maps["intensity"].any()
    assert not maps["orientation"].any()


def test_an_orientation_pops_out():
    def bar(cell, odd):
        (cell.swapaxes(0, 1) if odd else cell)[29:35, 12:52] = 255

    assert winner(saliency(grid(bar))["orientation"][0]) == ODD_ONE


def test_a_moving_item_pops_out():
    def frame(shift):
        def square(cell, odd):
            cell[24:40, 20 + odd * shift : 36 + odd * shift] = 255

        return grid(square)

    maps = saliency([frame(0), frame(4)])
    assert winner(maps["motion"][1]) == winner(maps["flicker"][1]) == winner(maps["integrated"][1]) == ODD_ONE
    assert not maps["motion"][0].any()


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
@pytest.mark.parametrize("frame_ms", [10, 40])
def test_blocks_workers_and_streaming_change_nothing(model, frame_ms, monkeypatch):
    frames = drifting_noise(21)

    def camera():
        buffer = np.empty_like(frames[0])
        for frame in frames:
            buffer[:] = frame
            yield buffer

    streamed = model(camera(), frame_ms=frame_ms, workers=2)
    monkeypatch.setattr(frame_module, "_BLOCK_FRAMES", 100)
    for name, whole in model(frames, frame_ms=frame_ms, workers=1).items():
        np.testing.assert_array_equal(streamed[name], whole, name)


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
@pytest.mark.parametrize("shape", [(16, 16), (17, 300), (48, 64), (240, 320), (256, 256)])
def test_black_and_tiny_frames_give_finite_maps(model, shape):
    frames = np.random.default_rng(1).integers(0, 256, (4, *shape, 3), np.uint8)
    frames[:2] = 0
    for maps in model(frames).values():
        assert maps.shape == (4, shape[0] // 16, shape[1] // 16)
        assert np.isfinite(maps).all()
        assert maps.min() >= 0


@pytest.mark.parametrize("colour", [(255, 255, 255), (251, 17, 90), (77, 77, 77)])
def test_nothing_is_salient_in_a_blank_picture(colour):
    for name, maps in saliency(np.full((2, 301, 417, 3), colour, np.uint8)).items():
        assert not maps.any(), name


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: saliency(np.zeros((2, 64, 64, 3))), "must be uint8 RGB"),
        (lambda: saliency(np.zeros((2, 64, 64), np.uint8)), "must be uint8 RGB"),
        (lambda: surprise(np.zeros((2, 8, 64, 3), np.uint8)), "64x8 px cannot be modelled"),
        (
            lambda: surprise([np.zeros((n, 64, 3), np.uint8) for n in (64, 32)]),
            "one is 64x32, the first 64x64",
        ),
        (lambda: surprise([]), "no frames"),
        (lambda: surprise(drifting_noise(1), preset="movie"), "must be rsvp or video"),
        (lambda: saliency(drifting_noise(1), frame_ms=0), "positive duration"),
        (lambda: SurpriseSettings(forgetting=1), "forgetting must be from 0.3 to 0.95"),
        (lambda: SurpriseSettings(channels=("colour",)), "channels must be some of intensity, color"),
        (lambda: SaliencySettings(weights={"h2sv2": 2}), "weights must be 0 or more"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_channel_with_no_weight_leaves_the_integrated_map():
    frames = drifting_noise(2, 128, 128)
    still = ("intensity", "color")
    weighted = saliency(frames, settings=SaliencySettings(channels=(*still, "motion"), weights={"motion": 0}))
    np.testing.assert_array_equal(
        weighted["integrated"], saliency(frames, settings=SaliencySettings(still))["integrated"]
    )
    assert weighted["motion"].any()


@given(st.tuples(*[st.integers(1, 70)] * 4), st.integers(0, 70))
def test_a_filter_is_its_two_matrix_products(sizes, band):
    rng = np.random.default_rng(0)
    rows, columns = (np.triu(np.tril(rng.normal(size=size), band), -band) for size in (sizes[:2], sizes[2:]))
    images = rng.normal(size=(2, sizes[1], sizes[3])).astype(np.float32)
    np.testing.assert_allclose(
        filtered(images, from_matrices(rows, columns)), rows @ images @ columns.T, atol=1e-3
    )


def test_colours_are_the_toolkits(shared_data):
    stored = np.loadtxt(shared_data / "original_toolkit" / "colour.csv", delimiter=",", skiprows=1).T
    pixels = frame_module.flat_pixels(np.ascontiguousarray(stored[:3].T, np.uint8))
    intensity, h2, h1, saturation, value, rg, by = np.empty((7, stored.shape[1]), np.float32)
    h2sv2_planes(pixels, intensity, h2, h1, saturation, value)
    opponent_planes(pixels, intensity, rg, by)
    np.testing.assert_allclose([h1 / 85, h2 / 85, saturation, value / 85], stored[3:7], atol=1e-6)
    np.testing.assert_allclose([rg, by], stored[7:], atol=1e-4)


@pytest.mark.parametrize(
    ("name", "normalise"),
    [
        ("maxnorm_0_10", lambda maps: maxnorm(maps, 10)),
        ("fancy_0_10", lambda maps: fancy(maps, 10)),
        ("fancyone_norange", lambda maps: fancy(maps, iterations=1)),
        ("fancyweak2_norange", lambda maps: fancy(maps, iterations=2, strength=0.5)),
    ],
)
def test_normalisation_is_the_toolkits(shared_data, name, normalise):
    with np.load(shared_data / "original_toolkit" / "normalisation.npz") as stored:
        for ours, theirs in zip(normalise(stored["maps"].astype(np.float32)), stored[name], strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-4 * theirs.max())


def test_frame_statistics_of_a_worked_example():
    maps = np.zeros((2, 4, 5), np.float32)
    maps[0, 0, 0], maps[1, 3, 4] = 10, 20
    table = tidy_statistics({"combined": maps, "intensity": maps + 1})
    assert table[["frame", "feature"]].to_numpy().tolist() == [
        [frame, name] for frame in (1, 2) for name in ("combined", "intensity")
    ]
    assert table.iloc[2, 2:].tolist() == pytest.approx([20, 0, 1, 19**0.5, 4, 3, 5])
    assert table.iloc[0, 2:].tolist() == pytest.approx([10, 0, 0.5, 4.75**0.5, 0, 0, 0])


def test_leaky_integration_is_the_limit_of_the_toolkits_euler_steps():
    maps, onsets_ms = (
        np.random.default_rng(0).random((6, 2, 3), np.float32),
        np.array([0, 33, 70, 200, 240, 250]),
    )
    steps_ms, level, stepped = np.arange(4000) / 10, np.zeros((2, 3)), []
    for time_ms in steps_ms:
        stepped.append(level)
        level = level + 0.1 / 500 * (maps[np.searchsorted(onsets_ms, time_ms, "right") - 1] - level)
    chosen = np.random.default_rng(1).permutation(4000)[:300]
    closed = leaky_maps(maps, onsets_ms, steps_ms[chosen])
    np.testing.assert_allclose(closed, np.array(stepped)[chosen], atol=1e-4)
    for instants, part in leaky_stream(
        [(maps[:2], onsets_ms[:2]), (maps[2:], onsets_ms[2:])], steps_ms[chosen]
    ):
        np.testing.assert_array_equal(part, closed[instants])


def test_a_frame_counts_only_after_its_onset():
    maps = np.array([0, 1], np.float32).reshape(2, 1, 1)
    levels = leaky_maps(maps, np.array([0, 40]), np.array([-5, 0, 40, 540])).ravel()
    assert levels.tolist() == pytest.approx([0, 0, 0, 1 - np.exp(-1)])
