import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surpriselab.stimuli.mtv.plan import plan_clips
from surpriselab.stimuli.mtv.render import at_constant_rate


def clip_lengths(plan):
    return [sum(clippet.n_frames for clippet in clip) for clip in plan]


@given(st.lists(st.integers(30, 1000), min_size=1, max_size=10), st.integers(0, 99))
def test_any_sources_are_used_whole_once_and_apart(lengths, seed):
    plan = plan_clips(lengths, 30, seed)
    used = [
        (part.source, part.first_frame + n) for clip in plan for part in clip for n in range(part.n_frames)
    ]
    assert sorted(used) == [(source, n) for source, length in enumerate(lengths) for n in range(length)]
    assert all(30 <= part.n_frames <= 90 for clip in plan for part in clip)
    assert all(len({part.source for part in clip}) == len(clip) > 0 for clip in plan)
    assert clip_lengths(plan) == lengths or len(plan) > len(lengths)


def test_the_paper_s_design_is_matched_to_the_frame_with_unpredictable_cuts():
    lengths = np.random.default_rng(0).integers(135, 901, 50).tolist()
    plan = plan_clips(lengths, 30, seed=1)
    seconds = np.array([part.n_frames for clip in plan for part in clip]) / 30
    assert clip_lengths(plan) == lengths
    assert seconds.mean() == pytest.approx(2, abs=0.1)
    assert seconds.std() == pytest.approx(0.57, abs=0.06)


@pytest.mark.parametrize("lengths", [[300] * 4, [180] * 2, [40, 45, 150, 170, 200]])
def test_few_sources_are_still_matched_where_that_is_possible(lengths):
    assert clip_lengths(plan_clips(lengths, 30, seed=0)) == lengths


def test_too_few_sources_give_more_and_shorter_clips():
    plan = plan_clips([600] * 3, 30, seed=0)
    assert [len(clip) for clip in plan] == [3] * 10


def test_the_seed_decides_the_plan():
    assert plan_clips([200] * 6, 30, 1) == plan_clips([200] * 6, 30, 1) != plan_clips([200] * 6, 30, 2)


@pytest.mark.parametrize(
    ("times_ms", "expected"),
    [
        pytest.param(np.arange(12) * 20, [0, 2, 4, 6, 8, 10], id="twice the rate"),
        pytest.param(np.arange(3) * 80, [0, 0, 1, 1, 2, 2], id="half the rate"),
        pytest.param([0, 43, 78, 124, 157, 202], [0, 1, 2, 3, 4, 5], id="jitter"),
        pytest.param([0, 200], [0, 0, 0, 0, 0, 1], id="a long pause"),
    ],
)
def test_rates_are_converted_by_dropping_and_repeating(times_ms, expected):
    ticks = at_constant_rate(((None, time_ms) for time_ms in times_ms), 40, 6)
    assert [number for _, number, _ in ticks] == expected
