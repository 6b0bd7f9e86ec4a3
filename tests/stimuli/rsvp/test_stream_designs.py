"""Sets of any length, timing and number of targets."""

import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.own_designs import CATEGORIES, own_set
from surpriselab.core import InputError
from surpriselab.stimuli import read_set
from surpriselab.stimuli.rsvp.design import crossed_levels


@given(st.lists(st.integers(1, 8), min_size=1, max_size=3), st.integers(1, 300))
def test_each_factor_is_balanced_and_crossed_with_those_before_it(sizes, count):
    factors = list(map(range, sizes))
    rows = crossed_levels(factors, count, np.random.default_rng(0))
    for which in [*([each] for each in range(len(sizes))), *(range(n + 1) for n in range(len(sizes)))]:
        counts = Counter(tuple(row[each] for each in which) for row in rows)
        cells = [counts[cell] for cell in itertools.product(*(factors[each] for each in which))]
        assert max(cells) - min(cells) <= 1


def test_a_blink_set_crosses_lags_with_durations_and_uses_each_target_once(blotches, tmp_path):
    design = {"lags": [1, 2, 3, 8], "picture_ms": [50, 100], "blank_ms": 20, "positions": [3, 4, 5]}
    made = own_set(blotches, tmp_path, 96, length=14, present=0.75, second_present=2 / 3, **design)
    assert read_set(made.path).sequences == made.sequences
    for has_targets, each in {(True, True): 6, (True, False): 3, (False, False): 3}.items():
        own = [one for one in made if (bool(one.target), bool(one.second_target)) == has_targets]
        cells = Counter((one.lag, one.picture_ms) for one in own)
        assert cells == dict.fromkeys(itertools.product([1, 2, 3, 8], [50, 100]), each)
        assert Counter(one.focus_position for one in own) == dict.fromkeys([3, 4, 5], len(own) // 3)
    assert {(len(set(one.pictures)), one.blank_ms) for one in [*made, *made.practice]} == {(14, 20)}
    shown = Counter(picture for one in [*made, *made.practice] for picture in one.pictures)
    targets = [target for one in made for target in (one.target, one.second_target) if target]
    assert len(targets) == 120 and {shown[target] for target in targets} == {1}
    assert any(one.second_target for one in made.practice)


def test_categories_are_the_subfolders_and_come_equally_often(blotches, tmp_path):
    made = own_set(blotches, tmp_path, 30, present=1)
    assert Counter(one.target_category for one in made) == dict.fromkeys(CATEGORIES, 10)
    assert all(made.facts["photos"][one.target.name].split("/")[1] == one.target_category for one in made)


def test_second_targets_can_have_a_folder_of_their_own(blotches, tmp_path):
    animals, others = blotches
    made = own_set((animals / "bird", others), tmp_path, lags=[2], second_targets=animals / "fish", present=1)
    numbers = [
        [int(each.name[1:].split("_")[0]) % 3 for each in (one.target, one.second_target)] for one in made
    ]
    assert numbers == [[0, 2]] * 12


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"length": 10, "lags": [8]}, "lag 8 does not fit in 10 pictures"),
        ({"positions": [9]}, "position 9 does not fit in 8 pictures"),
        ({"length": 10**9}, "from 3 to 99 pictures"),
        ({"lags": [0]}, "count from 1"),
        ({"present": 75}, "a share above 0 and up to 1"),
        ({"picture_ms": [0.05]}, "from 2 to 5,000 milliseconds, not 0.05"),
        ({"blank_ms": -1}, "from 2 to 5,000 milliseconds"),
        ({"second_present": 0.5}, "goes with `lags`"),
        ({"length": 20, "lags": range(1, 9)}, "each of the 8 lags needs one"),
    ],
)
def test_a_design_that_cannot_be_made_gets_one_line_and_writes_nothing(blotches, tmp_path, design, message):
    with pytest.raises(InputError, match=message) as refusal:
        own_set(blotches, tmp_path, **design)
    assert "\n" not in str(refusal.value) and not list(tmp_path.iterdir())


def test_a_set_saved_with_decimal_commas_keeps_its_design(blotches, tmp_path):
    made = own_set(blotches, tmp_path, picture_ms=[33.3, 66.7], blank_ms=16.7, lags=[1, 2])
    pd.read_csv(made.path).rename(columns=str.upper).to_csv(
        tmp_path / "excel.csv", sep=";", decimal=",", index=False
    )
    assert read_set(tmp_path / "excel.csv").sequences == made.sequences


@pytest.mark.parametrize(
    ("column", "value"),
    [("picture_ms", 0.05), ("blank_ms", -5), ("second_target_position", 1), ("picture_ms", "fast")],
)
def test_an_impossible_cell_is_refused_with_its_row(blotches, tmp_path, column, value):
    made = own_set(blotches, tmp_path, picture_ms=[50], blank_ms=20, lags=[2], present=1)
    table = pd.read_csv(made.path).astype({column: object})
    table.loc[1, column] = value
    table.to_csv(made.path, index=False)
    with pytest.raises(InputError, match="row 3"):
        read_set(made.path)
