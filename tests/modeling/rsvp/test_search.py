import itertools
import math
from functools import partial

import numpy as np
import pytest

from surpriselab.modeling import Stream, search_order, surprise
from surpriselab.stimuli import fixation_picture
from surpriselab.stimuli.demo.photos import bundled_photo
from surpriselab.study import InputError


def crops(count, seed):
    rng = np.random.default_rng(seed)
    photos = [
        bundled_photo(name)[::2, ::2] for name in ("astronaut.png", "coffee.png", "rocket.jpg", "chelsea.png")
    ]
    corners = rng.integers(0, 50, (count, 2))
    return [photos[index % 4][y : y + 96, x : x + 128] for index, (y, x) in enumerate(corners)]


@pytest.mark.parametrize("index", [0, 3, 7])
def test_masking_is_what_the_model_gives_on_the_frames_that_the_observer_sees(index):
    pictures, order, cross = crops(8, 0), [5, 2, 7, 0, 1, 6, 3, 4], fixation_picture(128, 96)
    maps = surprise([cross] * 10 + [pictures[place] for place in order] + [cross] * 2)
    before, target, after = maps["combined"][9 + index : 12 + index].mean(axis=(1, 2))
    stream = Stream.from_pixels(pictures)
    assert stream.masking(order, index) == pytest.approx((before + after) / 2 - target, abs=1e-6)
    np.testing.assert_array_equal(stream.maps(order, 0, 9)["red_green"], maps["red_green"][10:])


@pytest.mark.parametrize("index", [0, 3, 7])
def test_the_model_sees_the_blank_after_each_picture(index):
    pictures, cross, grey = crops(8, 0), fixation_picture(128, 96), np.full((96, 128, 3), 128, np.uint8)
    frames = [cross] * 10 + [frame for picture in pictures for frame in (picture, grey)] + [cross] * 2
    course = surprise(frames)["combined"].mean(axis=(1, 2))
    before, target, after = course[[9, *range(10, 28, 2)]][index : index + 3]
    sides = Stream.from_pixels(pictures, blanks=True).sides(range(8), index)
    assert sides == pytest.approx((before - target, after - target), abs=1e-6)


def test_at_lag_1_only_the_outer_flankers_count():
    stream, order = Stream.from_pixels(crops(8, 0)), range(8)
    first, second = stream.sides_of_targets(order, [3, 4])
    assert (first.mean, second.mean) == (stream.sides(order, 3).forward, stream.sides(order, 4).backward)
    assert stream.sides_of_targets(order, [3, 5]) == [stream.sides(order, 3), stream.sides(order, 5)]


@pytest.mark.parametrize(("order", "index"), [([0, 1, 9], 1), ([0, -1, 2], 1), ([0, 1, 2], 4), ([], 0)])
def test_an_impossible_order_is_refused(order, index):
    with pytest.raises(InputError, match="an order must hold|outside the sequence"):
        Stream.from_pixels(crops(3, 0)).masking(order, index)


def test_the_search_finds_the_exhaustive_optimum_of_eight_pictures():
    found = []
    for seed, focus in enumerate([2, 3, 3, 4, 4]):
        masking = partial(Stream.from_pixels(crops(8, seed)).masking, index=focus)
        others = [index for index in range(8) if index != focus]
        every = [
            masking((*some[:focus], focus, some[focus])) for some in itertools.permutations(others, focus + 1)
        ]
        found.append(search_order(masking, 8, focus, math.inf).after == max(every))
        found.append(search_order(masking, 8, focus, -math.inf).after == min(every))
    assert np.mean(found) >= 0.9


def test_any_objective_will_do_and_the_focus_stays():
    def objective(order):
        return float(np.dot(order, np.arange(7)))

    found = search_order(objective, 7, 2, -math.inf, frames_after=4)
    assert found.order == (6, 5, 2, 4, 3, 1, 0)
    assert (found.before, found.after) == (91, objective(found.order))


def test_the_search_stops_at_its_goal_or_its_budget():
    def first(order):
        return float(order[0])

    assert search_order(first, 20, 9, 0).evaluations == 1
    assert search_order(first, 20, 9, 13.2, tolerance=0.5).after == 13
    assert search_order(first, 20, 9, 100, evaluations=40).evaluations == 40
