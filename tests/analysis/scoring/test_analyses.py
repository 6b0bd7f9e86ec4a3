import numpy as np
import pandas as pd
import pytest

from surpriselab.analysis.scoring.analyses import analyse
from surpriselab.analysis.scoring.covariates import spread, timing
from surpriselab.analysis.scoring.gaze_table import gaze_table
from surpriselab.analysis.scoring.landings import Extent, find_landings
from surpriselab.analysis.scoring.metrics import score_maps
from surpriselab.analysis.scoring.references import OthersGaze, centre_map, shuffled_negatives
from surpriselab.analysis.scoring.summary import Scoreboard

VIDEO, STILL = Extent((640, 480), (640, 480), 3000), Extent((1280, 480), (640, 240), None)
EXTENTS = {"a": VIDEO, "b": VIDEO, "c": VIDEO, "still": STILL}


def landings_of(**columns):
    defaults = {"observer": "1", "stimulus": "a", "end_x_px": 320, "end_y_px": 240}
    return find_landings(gaze_table(pd.DataFrame(defaults | columns), "gaze.csv"), EXTENTS)


def test_saccades_are_numbered_after_each_cut_with_those_left_out():
    landings = landings_of(onset_ms=[500, 1000, 1100, 1400, 2250], end_x_px=[5, 5, -5, 5, 5])
    times = timing(landings, {"a": np.array([1000, 2000])})
    np.testing.assert_equal(times["since_cut_ms"].to_numpy(), [np.nan, np.nan, 100, 400, 250])
    np.testing.assert_equal(times["number_after_cut"].to_numpy(), [np.nan, np.nan, 1, 2, 1])
    assert times["number_after_onset"].tolist() == [1, 2, 3, 4, 5]


def test_spread_is_the_rectangle_round_everyone_as_the_saccade_lands():
    landings = landings_of(
        observer=["1", "2", "3"],
        onset_ms=[100, 200, 300],
        end_x_px=[100, 140, 200],
        end_y_px=[50, 70, 10],
        px_per_deg=10,
    )
    areas = spread(landings, EXTENTS)
    np.testing.assert_allclose(areas["area_deg2"], [np.nan, 4 * 2, 10 * 6])
    assert areas["n_others"].tolist() == [0, 1, 2]


@pytest.mark.parametrize("stimulus", ["a", "still"])
def test_the_ceiling_never_sees_the_observers_own_gaze(stimulus):
    landings = landings_of(observer=["1", "2"], stimulus=stimulus, onset_ms=[900, 900], end_x_px=[0, 630])
    maps = OthersGaze(landings.fixations, EXTENTS[stimulus], 1).maps(
        np.array(["1", "2"]), np.array([930, 930])
    )
    rows, columns = EXTENTS[stimulus].cells(landings.scored["x_share"].to_numpy(), np.full(2, 0.5))
    assert maps[[0, 1], rows, columns].tolist() == [0, 0]
    assert maps[[1, 0], rows, columns].tolist() == [maps.max()] * 2


def test_the_ceiling_on_video_holds_only_gaze_near_the_instant():
    landings = landings_of(observer="2", onset_ms=[100, 2000], end_x_px=[0, 630])
    (picture,) = OthersGaze(landings.fixations, VIDEO, 1).maps(np.array(["1"]), np.array([1900]))
    assert picture[15, [0, 39]] == pytest.approx([350, 150])


def test_shuffled_negatives_are_the_other_stimuli_at_the_same_relative_place():
    scored = landings_of(stimulus=["a", "a", "still"], onset_ms=[9, 99, 9], end_x_px=[0, 0, 1270]).scored
    negatives = shuffled_negatives(scored, EXTENTS)
    assert negatives["a"][15, 39] == negatives["a"].sum() == 1
    assert negatives["still"][7, 0] == negatives["still"].sum() == 2


def test_the_centre_has_a_sigma_of_a_quarter_of_each_side():
    picture = centre_map((21, 41))
    assert picture[10, 20] == 1
    assert picture[[0, 10], [20, 0]] == pytest.approx(np.exp(-0.5 * np.array([10 / 5.25, 20 / 10.25]) ** 2))


def planted(groups):
    """A model that is ideal in the first 250 ms after a cut for group x, and otherwise flat."""
    observer, stimulus, step = (index.ravel() for index in np.indices((4, 3, 4)))
    landings = landings_of(
        observer=observer,
        stimulus=np.array(list("abc"))[stimulus],
        onset_ms=np.array([500, 1200, 1400, 1900])[step] + observer,
        end_x_px=320 + 7 * observer + stimulus,
        end_y_px=240 + 5 * observer,
        start_x_px=320,
        start_y_px=240,
        group=np.array(groups)[observer],
    )
    scored = landings.scored
    rows, columns = VIDEO.cells(scored["x_share"].to_numpy(), scored["y_share"].to_numpy())
    maps = np.zeros((len(scored), 30, 40))
    maps[range(len(scored)), rows, columns] = scored["onset_ms"].between(1000, 1250) & (
        scored["group"] == "x"
    )
    models = dict.fromkeys(("centre", "other_observers"), score_maps(centre_map((30, 40)), rows, columns))
    scoreboard = Scoreboard(scored, models | {"planted": score_maps(maps, rows, columns)})
    analyses = analyse(scoreboard, landings, EXTENTS, dict.fromkeys("abc", np.array([1000])))
    return {
        name: table[table["model"] == "planted"]
        for name, table in analyses.tables.items()
        if "model" in table
    }


@pytest.mark.filterwarnings("error")
def test_an_effect_planted_after_cuts_is_found_there_and_empty_bins_have_no_score():
    tables = planted(list("xxxx"))
    assert tables["table_1"]["doh"].item() == pytest.approx(25)
    np.testing.assert_allclose(tables["time_after_cut"]["doh"][:5], [100, 0, np.nan, 0, np.nan])
    assert tables["time_after_cut"]["n"][:5].tolist() == [12, 12, 0, 12, 0]
    np.testing.assert_allclose(tables["number_after_cut"]["doh"][:4], [100, 0, 0, np.nan])
    np.testing.assert_allclose(tables["number_after_onset"]["doh"][:4], [0, 100, 0, 0])
    assert tables["fastest"]["n"].item() == 12
    assert tables["table_2"][["n", "doh"]].to_numpy().tolist() == [[3, pytest.approx(100)]]
    assert tables["agreement"]["n"].sum() == 48
    assert tables["agreement"]["up_to_area_share"].is_monotonic_increasing


@pytest.mark.parametrize(("groups", "has_error"), [("xxyy", True), ("xxxy", False)])
def test_groups_differ_as_planted_and_one_person_is_no_group(groups, has_error):
    (row,) = planted(list(groups))["group_differences"].itertuples()
    assert (row.first, row.second, row.difference) == ("x", "y", pytest.approx(25))
    assert np.isfinite([row.se, row.low, row.p]).tolist() == [has_error] * 3
