import gc
import itertools

import numpy as np
import pytest

from support.fake_display import FakeDisplay
from surpriselab.core.errors import InputError
from surpriselab.experiments.display.timing import missed_refreshes
from surpriselab.experiments.rig import measure_rig
from surpriselab.experiments.rsvp_stream import RsvpStream

PICTURES = [np.full((32, 32, 3), index, np.uint8) for index in range(20)]


def loaded_stream(display, **options):
    stream = RsvpStream(display, measure_rig(display), (32, 32), **options)
    stream.load(PICTURES)
    return stream


@pytest.mark.parametrize(("refresh_hz", "each"), [(60, 3), (100, 5), (120, 6), (144, 7), (240, 12)])
def test_every_injected_drop_is_reported_on_its_picture_and_no_other(refresh_hz, each):
    display = FakeDisplay(refresh_hz, jitter_ms=0.8)
    stream, generator = loaded_stream(display), np.random.default_rng(refresh_hz)
    fixation = round(refresh_hz / 2)
    for chance in [0, 0.01, 0.05, 0.3] * 10:
        n_flips = fixation + 22 * each
        missed = generator.integers(1, 4, n_flips) * (generator.random(n_flips) < chance)
        planted = dict(enumerate(missed, start=display.n_flips + 2))
        display.drops = lambda flip, planted=planted: planted.get(flip, 0)
        timing = stream.play()
        by_picture = missed[fixation : fixation + 20 * each].reshape(20, each).sum(axis=1)
        assert timing.late_frames == missed.sum()
        assert timing.late_by_picture.tolist() == by_picture.tolist()
        np.testing.assert_allclose(np.diff(timing.flips_s), (each + by_picture) / refresh_hz, atol=0.0009)


def test_a_time_stamp_read_late_is_no_drop():
    flips_s = np.arange(10) / 60
    flips_s[4] += 0.8 / 60
    assert not missed_refreshes(flips_s, 60).any()


@pytest.mark.parametrize(
    ("late_position", "verdict"),
    [
        (None, "ok"),
        (8, "late"),
        (9, "late_near_target"),
        (10, "late_near_target"),
        (11, "late_near_target"),
        (12, "late"),
    ],
)
def test_the_verdict_depends_on_where_the_drop_fell(late_position, verdict):
    display = FakeDisplay()
    stream = loaded_stream(display)
    display.drops = lambda flip: (
        display.pixels is not None
        and late_position is not None
        and display.pixels is PICTURES[late_position - 1]
    )
    assert stream.play(focus_position=10).verdict == verdict


def test_sync_lost_during_a_session_is_noticed():
    display = FakeDisplay()
    stream = loaded_stream(display)
    display.vsync, display.draw_s = False, 0.012
    assert stream.play(10).verdict == "too_fast"


def test_the_photodiode_patch_changes_with_every_picture_and_no_garbage_is_collected():
    display, log = FakeDisplay(), []
    stream = loaded_stream(display, photodiode=True)
    display.watch = lambda d: d.shown and log.append((int(d.shown[1].pixels.max()), gc.isenabled()))
    stream.play()
    runs = [(level, len(list(flips))) for (level, _), flips in itertools.groupby(log)]
    assert runs == [(0, 30), *[(255, 3), (0, 3)] * 9, (255, 3), (0, 9)]
    assert not any(collecting for _, collecting in log) and gc.isenabled()


def test_pictures_are_scaled_only_on_request_and_must_fit():
    assert loaded_stream(FakeDisplay()).rectangle == (384, 284, 32, 32)
    assert loaded_stream(FakeDisplay(), width_px=16).rectangle == (392, 292, 16, 16)
    with pytest.raises(InputError, match="700x700 px does not fit the screen's 800x600 px"):
        loaded_stream(FakeDisplay(), width_px=700)
