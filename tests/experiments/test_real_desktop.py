"""PsychoPy itself, under Xvfb: beside another window, in other languages, with sound, and as Builder sets it up."""

import json

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from support.fake_sound import write_film
from support.lab import new_study, write_set
from support.virtual_screen import lab_python, run_on_screen
from surpriselab.study import read_shown_clips

SETTINGS = "[rsvp]\npause_ms = 0\n[mtv]\nsound = true\nvideo_width_px = 32"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = new_study(tmp_path_factory.mktemp("desktop"), SETTINGS)
    write_film(folder / "films" / "film.mp4", 1)
    write_set(folder, 4, size_px=(64, 48))
    result = run_on_screen(
        lab_python(), tmp_path_factory.mktemp("home"), "-m", "support.real_desktop", folder
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return folder


@pytest.fixture(scope="module")
def seen(study):
    return json.loads((study / "desktop.json").read_text())


def ink(study, name):
    return np.asarray(Image.open(study / f"{name}.png").convert("L")) < 100


def test_typing_in_another_window_gives_no_answer_and_marks_the_trial_but_escape_stops(seen):
    first, second, third = seen["trials"]
    assert first["response"] is second["response"] is False and third["interrupted"]
    assert first["timing"] != "focus_lost" == second["timing"]


def test_a_window_that_never_had_the_focus_takes_no_keys_until_it_has(seen):
    assert seen["builder"]["elsewhere"] == []
    assert [name for name, _ in seen["builder"]["presses"]] == ["n"]


def test_flips_keys_and_the_clock_agree_after_builder_replaces_the_clock(seen):
    assert 0 < seen["builder"]["presses"][0][1] < seen["builder"]["since_flip_s"] < 3


def test_the_mouse_is_in_pixels_whatever_the_windows_units(seen):
    assert seen["builder"]["mouse"] == pytest.approx([200, 100], abs=1)


def test_on_a_null_device_the_sound_starts_within_a_refresh_of_when_the_first_frame_is_due(study):
    first = next(read_shown_clips(study)).viewing.frames.iloc[0]
    assert abs(first["sound_offset_ms"] * 60 / 1000 + first["late_refreshes"]) < 1


def test_a_denied_keyboard_gets_our_advice(seen):
    assert "Input Monitoring" in seen["denied"]


@pytest.mark.parametrize("language", ["hebrew", "arabic", "chinese"])
def test_a_long_text_fills_its_lines_from_the_top_and_stays_on_the_screen(study, language):
    pixels = ink(study, language)
    lines = ndimage.find_objects(ndimage.label(pixels.sum(axis=1) > 12)[0])
    *full, last = [
        np.ptp(np.flatnonzero(pixels[rows].any(axis=0))) for (rows,) in lines if rows.stop - rows.start > 4
    ]
    assert len(full) >= 2 and all(540 < width <= 640 for width in full) and last < 540


def test_chinese_is_drawn_with_its_own_letters_and_not_as_boxes(study):
    assert ink(study, "hawk").sum() > 4 * ink(study, "one").sum() > 0
