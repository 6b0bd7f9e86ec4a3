import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import maximum_filter
from scipy.stats import entropy
from sklearn.metrics import roc_auc_score

from surpriselab.analysis.scoring.metrics import ideal_doh, score_maps
from surpriselab.core.errors import InputError


def random_cells(generator, count, shape=(30, 40), margin=0):
    return [generator.integers(margin, side - margin, count) for side in shape]


def test_the_papers_mask_gives_the_papers_ideal():
    assert ideal_doh(4, (30, 40)) == pytest.approx(0.9 * (1 - 49 / 1200))
    assert ideal_doh(4, (30, 40)) == pytest.approx(0.8633, abs=1e-4)


def test_the_papers_degrees_on_the_papers_screen_make_a_larger_aperture():
    assert ideal_doh(3.15 * (640 / 28) / 16, (30, 40)) == pytest.approx(0.9 * (1 - 69 / 1200))


@pytest.mark.parametrize("radius", [0, 2.5, 4, 6.2])
def test_an_ideal_map_scores_100(radius):
    rows, columns = random_cells(np.random.default_rng(0), 50, margin=7)
    maps = np.zeros((50, 30, 40))
    maps[np.arange(50), rows, columns] = 3
    assert score_maps(maps, rows, columns, radius_cells=radius).doh() == pytest.approx(100)


def test_a_random_map_scores_chance():
    generator = np.random.default_rng(1)
    scores = score_maps(generator.random((3000, 30, 40)) ** 40, *random_cells(generator, 3000))
    se = 100 * scores.shift.std() / np.sqrt(3000) / 0.8633
    assert abs(scores.doh()) < 3 * se < 2
    assert scores.auc.mean() == pytest.approx(0.5, abs=0.02)
    assert scores.nss.mean() == pytest.approx(0, abs=0.06)
    assert scores.kl() < 0.01


def test_a_worked_example():
    picture = np.array([[0, 0, 2, 10]])  # mean 3, variance 17; the apertures hold 0, 2, 10 and 10
    scores = score_maps(picture, [0, 0], [1, 2], radius_cells=1, negatives=np.array([[1, 0, 2, 1]]))
    assert scores.bin.tolist() == [2, 9]
    assert scores.baseline[0].tolist() == [0.25, 0, 0.25, 0, 0, 0, 0, 0, 0, 0.5]
    assert scores.doh() == pytest.approx(100 * (0.6 - 0.55) / (0.9 * (1 - 3 / 4)))
    assert scores.kl() == pytest.approx(0.5 * np.log(2))
    assert scores.auc.tolist() == [1 / 4, 2.5 / 4]
    assert scores.shuffled_auc.tolist() == [0.5 / 4, 2 / 4]
    assert scores.nss == pytest.approx([-3 / 17**0.5, -1 / 17**0.5])


@given(st.integers(1, 14), st.integers(2, 14), st.floats(0, 16), st.integers(0, 1000))
def test_the_metrics_agree_with_scipy_and_scikit_learn(height, width, radius, seed):
    generator = np.random.default_rng(seed)
    maps = generator.integers(0, 8, (3, height, width)).astype(float)  # many ties
    maps[:, 0, :2] = 0, 7
    negatives = generator.integers(1, 4, (height, width))
    rows, columns = random_cells(generator, 3, (height, width))
    scores = score_maps(maps, rows, columns, radius_cells=radius, negatives=negatives)
    y, x = np.ogrid[-13:14, -13:14]
    for i, picture in enumerate(maps):
        value = picture[rows[i], columns[i]]
        labels, predictions = [1] + [0] * picture.size, [value, *picture.ravel()]
        assert scores.auc[i] == pytest.approx(roc_auc_score(labels, predictions))
        shuffled = roc_auc_score(labels, predictions, sample_weight=[1, *negatives.ravel()])
        assert scores.shuffled_auc[i] == pytest.approx(shuffled)
        assert scores.nss[i] == pytest.approx((value - picture.mean()) / picture.std())
        peaks = maximum_filter(picture, footprint=np.hypot(y, x) <= radius + 1e-9, mode="constant") / 7
        assert scores.baseline[i] == pytest.approx(np.histogram(peaks, 10, (0, 1))[0] / picture.size)
        assert scores.bin[i] == min(int(10 * peaks[rows[i], columns[i]]), 9)
    assert scores.kl() == pytest.approx(entropy(*scores.histograms()))


@pytest.mark.parametrize("level", [0, 0.1, -2])
def test_a_flat_map_scores_chance(level):
    scores = score_maps(np.full((30, 40), level), [0, 29], [39, 3], negatives=np.ones((30, 40)))
    assert (scores.doh(), scores.kl()) == (0, 0)
    assert [*scores.auc, *scores.shuffled_auc, *scores.nss] == [0.5] * 4 + [0, 0]
    assert scores.flat.all()


def test_the_aperture_never_wraps_round():
    picture = np.zeros((30, 40))
    picture[29, 39] = picture[10, 39] = 1
    assert score_maps(picture, [0, 0, 29, 10, 11], [0, 39, 0, 0, 0]).bin.tolist() == [0] * 5


def test_negative_values_are_raised_to_start_at_zero():
    picture = np.random.default_rng(0).integers(0, 50, (30, 40))
    assert score_maps(picture - 70, [3], [4]).doh() == score_maps(picture, [3], [4]).doh()


def test_what_cannot_be_scored_is_not_a_number():
    nobody = score_maps(np.eye(20), [], [])
    assert np.isnan([nobody.doh(), nobody.kl()]).all()
    covered = score_maps(np.eye(3), [1], [1])
    assert np.isnan([covered.doh(), *covered.shuffled_auc]).all()


@pytest.mark.parametrize(("row", "column"), [(-1, 0), (0, -1), (30, 0), (0, 40)])
def test_a_cell_off_the_map_is_refused(row, column):
    with pytest.raises(InputError, match="lands off the map"):
        score_maps(np.ones((30, 40)), [row], [column])


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_map_that_is_not_finite_is_refused(value):
    picture = np.ones((30, 40))
    picture[7, 9] = value
    with pytest.raises(InputError, match="NaN or infinite"):
        score_maps(picture, [0], [0])
