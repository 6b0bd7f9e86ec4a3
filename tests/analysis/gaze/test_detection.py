import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.labelled_gaze import confusion, kappa, labelled_recordings
from support.planted_gaze import PX_PER_DEG, planted_gaze
from surpriselab.analysis.gaze import detection
from surpriselab.analysis.gaze.detection import SACCADE_COLUMNS, detect_saccades
from surpriselab.analysis.gaze.saccades import find_saccades
from surpriselab.core.errors import InputError

RATES_HZ = [60, 120, 250, 500, 1000, 2000]


def detect(samples, px_per_deg=PX_PER_DEG):
    return detect_saccades(samples["time_ms"], samples["x_px"], samples["y_px"], px_per_deg)


@pytest.mark.parametrize("rate_hz", RATES_HZ)
def test_planted_saccades_are_found_where_and_when_they_were(rate_hz):
    samples, truth = planted_gaze(rate_hz)
    found = detect(samples)
    for name in ("onset_ms", "offset_ms"):
        np.testing.assert_allclose(found[name], truth[name], atol=3 + 1000 / rate_hz)
    for name in ("end_x_px", "end_y_px"):
        np.testing.assert_allclose(found[name], truth[name], atol=0.25 * PX_PER_DEG)
    if rate_hz >= 250:
        np.testing.assert_allclose(found["peak_deg_per_s"], truth["peak_deg_per_s"], rtol=0.1)


@pytest.mark.parametrize("rate_hz", RATES_HZ)
@pytest.mark.parametrize(
    "trouble", [{"noise_deg": 0}, {"noise_deg": 0.2}, {"pursuit_deg_per_s": 25}, {"blinks": 10}], ids=str
)
def test_noise_pursuit_and_blinks_neither_add_nor_hide_saccades(rate_hz, trouble):
    samples, truth = planted_gaze(rate_hz, seed=1, **trouble)
    np.testing.assert_allclose(detect(samples)["onset_ms"], truth["onset_ms"], atol=17)


def test_a_childs_data_with_many_gaps_gives_only_true_saccades():
    samples, truth = planted_gaze(60, seconds=60, noise_deg=0.15)
    samples.loc[np.random.default_rng(0).random(len(samples)) < 0.3, ["x_px", "y_px"]] = np.nan
    found = detect(samples)["onset_ms"].to_numpy()
    assert len(found) > len(truth) / 2
    assert np.abs(found[:, None] - truth["onset_ms"].to_numpy()).min(axis=1).max() < 40


def test_whole_degrees_with_the_last_two_thirds_empty():
    x_deg = pd.Series([0] * 50 + [2, 6] + [8] * 48 + [None] * 200, dtype="Int64")
    found = detect_saccades(4 * np.arange(300), x_deg, x_deg * 0, 1)
    assert found[["start_x_px", "end_x_px", "amplitude_deg"]].values.tolist() == [[0, 8, 8]]


@pytest.mark.parametrize("lost_as", ["no rows", "zeros"])
def test_a_change_of_place_across_a_gap_is_no_saccade(lost_as):
    samples, truth = planted_gaze(500)
    gap = samples["time_ms"].between(truth["onset_ms"][5] - 50, truth["offset_ms"][5] + 50)
    samples.loc[gap, ["x_px", "y_px"]] = 0
    found = detect(samples[~gap] if lost_as == "no rows" else samples)
    np.testing.assert_allclose(found["onset_ms"], truth["onset_ms"].drop(5), atol=4)


@pytest.mark.parametrize("piece", [197, 203, 1000, 4999])
def test_the_pieces_of_a_long_recording_give_each_saccade_once(piece, monkeypatch):
    samples, truth = planted_gaze(500, seconds=10)
    monkeypatch.setattr(detection, "_PIECE", piece)
    monkeypatch.setattr(detection, "_OVERLAP", 300)
    np.testing.assert_allclose(detect(samples)["onset_ms"], truth["onset_ms"], atol=4)


def test_spikes_are_no_saccades():
    samples, truth = planted_gaze(250)
    samples.loc[(truth["offset_ms"] // 4).astype(int) + 30, "x_px"] += 60
    assert len(detect(samples)) == len(truth)


@pytest.mark.parametrize("rate_hz", [300, 1200, 2000])
def test_stamps_rounded_to_milliseconds_do_no_harm(rate_hz):
    samples, truth = planted_gaze(rate_hz)
    found = detect(samples.assign(time_ms=samples["time_ms"] // 1 + 1.7e12))
    np.testing.assert_allclose(found["onset_ms"] - 1.7e12, truth["onset_ms"], atol=5)


def test_each_saccade_of_two_eyes_comes_once_from_the_eye_that_saw_it():
    left, truth = planted_gaze(500)
    right = left.assign(x_px=left["x_px"] + 20, eye="right")[left["time_ms"] < 12_000]
    left.loc[left["time_ms"] < truth["onset_ms"][3] - 100, "x_px"] = np.nan
    samples = pd.concat([left.assign(eye="left"), right])
    found = find_saccades(samples, PX_PER_DEG)
    assert found["eye"].tolist() == ["right"] * 3 + ["left"] * (len(truth) - 3)
    assert len(find_saccades(samples, PX_PER_DEG, "both")) > 1.4 * len(truth)
    assert set(find_saccades(samples, PX_PER_DEG, "right")["eye"]) == {"right"}


@given(
    st.lists(
        st.tuples(st.sampled_from([0, 1, 2, 2, 2, 17, 900]), st.floats(-99, 99) | st.just(np.nan)),
        max_size=80,
    )
)
def test_any_samples_give_saccades_in_order(rows):
    steps_ms, x_px = np.reshape(rows, (-1, 2)).T
    found = detect_saccades(np.cumsum(steps_ms), x_px, x_px / 2, 30)
    assert tuple(found) == SACCADE_COLUMNS
    assert np.isfinite(found).all(axis=None)
    assert (np.diff(found[["onset_ms", "offset_ms"]].to_numpy().ravel()) > 0).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 1], [0], [0], 30), "equally long"),
        (([1, 0], [0, 0], [0, 0], 30), "in order"),
        (([0, 1], [0, 0], [0, 0], 0), "px_per_deg must be above 0"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        detect_saccades(*arguments)


@pytest.mark.parametrize(("kind", "target"), [("img", 0.87), ("video", 0.86)])
def test_agreement_with_the_experts_labels(shared_data, kind, target):
    recordings = [recording for recording in labelled_recordings(shared_data) if recording.kind == kind]
    assert kappa(sum(confusion(each, detect(each.samples, 31.5)) for each in recordings)) >= target
