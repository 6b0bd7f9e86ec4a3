"""PsychoPy itself, under Xvfb. It has no vertical sync, so these test pixels, order and keys, not timing."""

import itertools
import json
import signal
import zlib
from functools import partial

import numpy as np
import pandas as pd
import pytest

from support.lab import bids_errors, new_study, write_clips, write_set
from support.own_designs import own_set
from support.virtual_screen import TESTS, lab_python, run_on_screen
from surpriselab.analysis.gaze.detection import detect_saccades
from surpriselab.stimuli.pictures.reading import fixation_picture, read_picture
from surpriselab.stimuli.rsvp_sets import read_set
from surpriselab.study.mtv.records import read_shown_clips
from surpriselab.study.rsvp.records import read_rsvp_trials

DETECTOR_ERROR_MS = 5


@pytest.fixture(scope="module")
def on_screen(tmp_path_factory):
    return partial(run_on_screen, lab_python(), tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="module")
def study(tmp_path_factory, on_screen, blotches):
    settings = "photodiode = true\n[rsvp]\npause_ms = 0\n[mtv]\nvideo_width_px = 64"
    folder = new_study(tmp_path_factory.mktemp("studies") / "study", settings)
    write_set(folder, 6, size_px=(384, 256))
    write_clips(folder / "clips", ("a.mp4", "b.mp4"), n_frames=60)
    design = {"lags": [1, 3], "picture_ms": [33.3, 100], "blank_ms": 16.7, "present": 1}
    own_set(blotches, new_study(folder.parent / "blink"), 4, **design)
    killed = on_screen("-m", "support.real_window", folder, "blink")
    assert killed.returncode == 128 + signal.SIGKILL, killed.stdout + killed.stderr
    result = on_screen("-m", "support.real_window", folder)
    assert result.returncode == 0, result.stdout + result.stderr
    return folder


@pytest.fixture(scope="module")
def seen(study):
    return json.loads((study / "seen.json").read_text())


def test_the_screen_shows_each_picture_bit_for_bit_in_order_for_three_flips(study, seen):
    sequences = {sequence.name: sequence for sequence in read_set(study / "set.csv").sequences}
    fixation, blank = (
        zlib.crc32(p.tobytes()) for p in (fixation_picture(384, 256), np.full((256, 384, 3), 128, "u1"))
    )
    expected = []
    for name in read_rsvp_trials(study)["sequence"]:
        pictures = [(zlib.crc32(read_picture(path).tobytes()), 3) for path in sequences[name].pictures]
        expected += [(fixation, 30), *pictures, (fixation, 6)]
    runs = [(checksum, len(list(flips))) for checksum, flips in itertools.groupby(seen["rsvp"])]
    assert [run for run in runs if run[0] not in (None, blank)] == expected


def test_two_targets_at_mixed_rates_show_each_picture_and_blank_for_its_refreshes_with_its_trigger(study):
    blink = study.parent / "blink"
    fixation, blank = (
        zlib.crc32(p.tobytes()) for p in (fixation_picture(64, 48), np.full((48, 64, 3), 128, "u1"))
    )
    codes_before, checksums = zip(
        *map(json.loads, (study.parent / "flips.jsonl").read_text().splitlines()), strict=True
    )
    flips = [
        (checksum, [*filter(None, codes)])
        for checksum, codes in zip(checksums, codes_before[1:], strict=False)
    ]
    start, trials = 0, read_rsvp_trials(blink)
    for sequence in read_set(blink / "set.csv")[trials["sequence"].tolist()]:
        codes = {1: [1], sequence.target_position: [2], sequence.second_target_position: [4]}
        n_each, expected = {33.3: 2, 100: 6}[sequence.picture_ms], [(fixation, [])] * 30
        for position, path in enumerate(sequence.pictures, start=1):
            picture = zlib.crc32(read_picture(path).tobytes())
            expected += [(picture, codes.get(position, [])), *[(picture, [])] * (n_each - 1), (blank, [])]
        expected += [(fixation, [])] * 2 * n_each
        start = checksums.index(fixation, start)
        assert flips[start : start + len(expected)] == expected
        start += len(expected)
    assert set(trials["picture_ms"]) == {33.3, 100}


def test_killed_between_two_ratings_and_resumed_it_loses_none_and_is_valid_bids(study):
    trials = read_rsvp_trials(study.parent / "blink")
    assert trials["confidence"].tolist() == [1, 2, 5, 4] and trials["sequence"].is_unique
    assert trials["second_confidence"].fillna(0).tolist() == [6, 0, 3, 6]
    events = pd.read_csv(next((study.parent / "blink").rglob("*events.tsv")), sep="\t")
    assert events["confidence"].tolist() == [1, 2, 5, 4] and bids_errors(study.parent / "blink") == []


def test_real_keys_answer_and_escape_stops(study):
    trials = read_rsvp_trials(study)
    assert trials["response"][:4].tolist() == [True, False, True, True]
    assert trials["interrupted"].tolist() == [False] * 4 + [True]
    assert trials["pilot"].all()


def test_every_quick_tap_and_a_held_key_arrive_once(seen):
    assert "".join(seen["taps"]["names"]) == "yn" * 10 + "f"


def test_an_enlarged_picture_does_not_fade_at_its_edges(seen):
    assert seen["taps"]["darkest"] == 255


def test_the_mouse_counts_from_the_top_left(seen):
    assert seen["taps"]["mouse"] == pytest.approx([200, 100], abs=1)


def test_every_planted_saccade_is_found_on_the_frame_that_was_on_the_screen(study, seen):
    flips_ms, frames = zip(*seen["mtv"]["flips"], strict=True)
    found = []
    for clip in read_shown_clips(study):
        viewing, samples = clip.viewing, clip.viewing.samples
        shown = [flip for flip in seen["mtv"]["flips"] if viewing.start_ms - 1 < flip[0] < viewing.end_ms - 1]
        onsets = [next(group) for _, group in itertools.groupby(shown, key=lambda flip: flip[1])]
        np.testing.assert_allclose(viewing.frames[["flip_ms", "frame"]], onsets, rtol=0, atol=0.5)
        assert viewing.frames["late_refreshes"].any() or len(viewing.frames) < 60  # the planted stall
        saccades = detect_saccades(samples["time_ms"], samples["x_px"], samples["y_px"], clip.px_per_deg)
        found += viewing.frame_at(saccades["onset_ms"].to_numpy()).tolist()
    assert seen["mtv"]["problem"] is None
    assert len(found) == len(seen["mtv"]["onsets_ms"]) >= 4
    for frame, onset_ms in zip(found, seen["mtv"]["onsets_ms"], strict=True):
        first, last = np.searchsorted(flips_ms, [onset_ms - DETECTOR_ERROR_MS, onset_ms + DETECTOR_ERROR_MS])
        assert frame in frames[first - 1 : last]


def test_the_study_is_valid_bids(study):
    assert bids_errors(study) == []


def test_a_display_without_vsync_is_refused_before_anything_is_recorded(study, on_screen):
    result = on_screen(
        "-m", "surpriselab.cli", "rsvp", "run", study / "set.csv", "--subject", "02", "--study", study
    )
    assert result.returncode == 1
    assert "no vertical sync" in result.stderr and "--pilot" in result.stderr
    assert "Traceback" not in result.stderr
    assert not list(study.rglob("*sub-02*"))


def test_the_example_script_runs(study, on_screen):
    result = on_screen(TESTS.parent / "docs" / "examples" / "own_experiment.py", study / "set.csv")
    assert result.returncode == 0, result.stderr
    assert all(f"set{row} " in result.stdout for row in range(3))
