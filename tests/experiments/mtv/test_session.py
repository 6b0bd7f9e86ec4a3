import itertools
import os
import signal
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from support.fake_display import FakeDisplay
from support.fake_pylink import ESC_KEY
from support.lab import bids_errors, frame_number, new_study, write_clips
from surpriselab.analysis.gaze.detection import detect_saccades
from surpriselab.core.errors import InputError, SurpriselabError
from surpriselab.experiments.mtv import playback
from surpriselab.experiments.trackers.eyelink_link import Link
from surpriselab.experiments.trackers.simulated import simulate_gaze
from surpriselab.experiments.trackers.tracker import TrackerError
from surpriselab.stimuli.video.writing import writing_video
from surpriselab.study.folder import create_study
from surpriselab.study.mtv.records import read_shown_clips
from surpriselab.study.screen import Rectangle
from surpriselab.workflows import (
    extract_saccades,
    fetch_edf_files,
    run_mtv_session,
    simulate_mtv_sessions,
)


@pytest.fixture
def study(tmp_path):
    folder = new_study(tmp_path / "study")
    write_clips(folder / "clips")
    return folder


def run(study, host, display=None, tracker="eyelink", subject="01", **options):
    display = display or FakeDisplay()
    host.now_s = display.now_s
    return run_mtv_session(study / "clips", subject, tracker, study=study, display=display.opener, **options)


def during_second_clip(action):
    flips = itertools.count()
    return FakeDisplay(watch=lambda d: frame_number(d.pixels) == 10 and next(flips) == 2 and action(d))


@pytest.mark.parametrize("refresh_hz", [60, 120])
def test_with_a_drifting_clock_and_dropped_frames_every_saccade_is_on_its_frame(study, host, refresh_hz):
    write_clips(study / "clips", n_frames=120)
    generator, planted = np.random.default_rng(1), []

    def watch(display):
        frame = frame_number(display.pixels)
        if frame is not None and frame < 115 and host.clock_ms() > host.saccades[-1][0] + 250:
            host.plant_saccade(display.now_s() + 0.003, (300.0 + 200 * (len(planted) % 2), 300.0))
            planted.append(frame)

    def drops(flip):
        return generator.integers(1, 7) if display.pixels is not None and generator.random() < 0.03 else 0

    display = FakeDisplay(refresh_hz, watch=watch, drops=drops)
    summary = run(study, host, display)
    assert (summary.clips[["late_frames", "skipped_frames"]].sum() > 0).all()
    assert len(planted) > 35
    assert extract_saccades(study).saccades["frame"].tolist() == planted
    frames = pd.concat(clip.viewing.frames for clip in read_shown_clips(study))
    sent = [(time_ms, int(text.split()[2]) - 1) for time_ms, text in host.messages if "VFRAME" in text]
    np.testing.assert_allclose(frames[["flip_ms", "frame"]], sent, rtol=0, atol=0.6)


def test_a_late_frame_is_reported_and_the_clip_keeps_to_its_clock(study, host):
    display = FakeDisplay()
    display.drops = lambda flip: (
        3 * (frame_number(getattr(next(iter(display.drawn), None), "pixels", None)) == 10)
    )
    summary = run(study, host, display)
    assert summary.clips[["late_frames", "skipped_frames"]].to_numpy().tolist() == [[1, 1]] * 3
    viewing = next(read_shown_clips(study)).viewing
    assert viewing.frames["frame"].tolist() == [*range(11), *range(12, 30)]
    assert viewing.frames["late_refreshes"].tolist() == [0] * 10 + [3] + [0] * 18
    assert viewing.end_ms - viewing.start_ms == pytest.approx(1002, abs=0.01)
    held_ms = viewing.start_ms + np.array([310, 380, -1, 1003])
    assert viewing.frame_at(held_ms).tolist() == [9, 9, -1, -1]
    assert viewing.video_ms(held_ms[:2]) == pytest.approx([309.4, 333.33], abs=0.01)


@pytest.mark.parametrize(("refresh_hz", "flips"), [(59.94, 2), (120, 4), (240, 8)])
def test_every_frame_is_shown_equally_long(study, host, refresh_hz, flips):
    seen = []
    run(
        study,
        host,
        FakeDisplay(refresh_hz, jitter_ms=0.5, watch=lambda d: seen.append(frame_number(d.pixels))),
        "mouse",
    )
    assert [frame for frame in seen if frame is not None] == np.repeat(range(30), flips).tolist() * 3
    clip = next(read_shown_clips(study))
    assert clip.name.simulated and set(clip.viewing.samples["x_px"]) == {300}


def test_a_decoder_that_falls_behind_makes_frames_late_and_does_not_freeze_the_clip(study, host, monkeypatch):
    monkeypatch.setattr(playback.Decoder, "ready", False)
    display = FakeDisplay()
    display.drops = lambda flip: 5 * (frame_number(display.pixels) is not None)
    clips = run(study, host, display, "simulated").clips
    assert (clips["skipped_frames"] == 0).all() and (clips["late_frames"] == 29).all()


def test_a_binocular_session_with_blinks_breaks_and_recalibration(tmp_path, host):
    study = new_study(tmp_path, "[mtv]\nbreak_every = 2")
    write_clips(study / "clips", ("a.mp4", "b.mp4", "9 ünï\u4e2d" + "x" * 130 + ".mp4"))
    host.eyes, requests = ("left", "right"), ["c"]
    host.drift_results.extend([0, ESC_KEY])
    display = FakeDisplay(
        participant=lambda text: requests.pop() if requests and "Clip 1" in text else "space",
        watch=lambda d: (
            frame_number(d.pixels) == 5 and host.blinks_ms.append((host.clock_ms(), host.clock_ms() + 83))
        ),
    )
    summary = run(study, host, display)
    assert summary.problem is None
    assert summary.clips["validation_error_deg"].tolist() == [0.42, 0.43, 0.44]
    assert summary.clips["gaze_lost"].tolist() == pytest.approx([0.1] * 3, abs=0.003)
    assert [path.read_bytes() for path in study.rglob("*.edf")] == list(host.files.values())
    assert any(text == "!V VFRAME 1 101 76 ../../../../clips/a.mp4" for _, text in host.messages)
    assert len(list(study.rglob("*_physio.tsv.gz"))) == 6
    assert bids_errors(study) == []


def test_the_order_of_clips_follows_the_seed_and_the_participant(tmp_path):
    clips = write_clips(tmp_path / "clips", [f"{number}.mp4" for number in range(6)], n_frames=3)
    first, same = (
        simulate_mtv_sessions(clips, 2, study=new_study(tmp_path / name), saliency_share=0) for name in "ab"
    )
    assert first.equals(same)
    assert first.groupby("subject")["clip"].agg(tuple).nunique() == 2


def test_a_lost_link_stops_cleanly_and_the_edf_is_fetched_later(study, host):
    summary = run(study, host, during_second_clip(lambda display: setattr(host, "link_up", False)))
    assert "Check its PC and the cable" in summary.problem and "mtv fetch" in summary.problem
    assert summary.clips["interrupted"].tolist() == [False, True]
    assert bids_errors(study) == []
    with pytest.raises(TrackerError, match="No EyeLink answers"):
        fetch_edf_files(study)
    host.link_up = host.truncate_downloads = True
    with pytest.raises(TrackerError, match=r"Fetched 0 of 1.*arrived damaged from the EyeLink \(30 of"):
        fetch_edf_files(study)
    assert not list(study.rglob("*.edf"))
    host.truncate_downloads = False
    assert [path.read_bytes() for path in fetch_edf_files(study)] == list(host.files.values())
    assert fetch_edf_files(study) == []
    assert run(study, host).problem is None
    assert [clip.trial for clip in read_shown_clips(study)] == [1, 3]


def test_escape_during_a_clip_ends_the_trial_properly_and_fetches_the_edf(study, host):
    summary = run(study, host, during_second_clip(lambda display: display.press("escape")))
    assert (summary.problem, summary.n_remaining, len(list(study.rglob("*.edf")))) == (None, 1, 1)
    assert [text for _, text in host.messages if "RESULT" in text] == ["TRIAL_RESULT 0", "TRIAL_RESULT -1"]
    write_clips(study / "clips", ["b.mp4"], n_frames=31)
    for subject in ("01", "02"):
        with pytest.raises(InputError, match="b.mp4: not among the clips given, or changed"):
            run(study, host, subject=subject)
    (study / "clips" / "b.mp4").unlink()
    with pytest.raises(InputError, match="b.mp4: not among the clips given"):
        run(study, host)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="kills a forked copy of this process")
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")
def test_killed_during_a_clip_the_finished_one_is_kept(study, host):
    if (child := os.fork()) == 0:
        try:
            run(
                study,
                host,
                during_second_clip(lambda display: os.kill(os.getpid(), signal.SIGKILL)),
                "simulated",
            )
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
    (kept,) = read_shown_clips(study)
    assert bids_errors(study) == []
    run(study, host, tracker="simulated")
    first, last = read_shown_clips(study)
    assert first.viewing.samples.equals(kept.viewing.samples) and last.trial == 3


def test_eye_tracking_needs_a_measured_screen(tmp_path, host):
    write_clips(create_study(tmp_path).root / "clips")
    with pytest.raises(InputError, match="eye tracking needs width_cm and distance_cm"):
        run(tmp_path, host)


@pytest.mark.parametrize(
    ("pylink", "message"), [(None, "needs the 'eyelink' extra"), (object(), "not SR Research's")]
)
def test_a_missing_or_wrong_pylink_is_named_before_a_window_opens(study, host, monkeypatch, pylink, message):
    monkeypatch.setitem(sys.modules, "pylink", pylink)
    display = FakeDisplay()
    with pytest.raises(SurpriselabError, match=message):
        run(study, host, display)
    assert display.n_flips == 0


def test_a_closed_link_sends_nothing(host):
    link = Link("the fake")
    link.close()
    with pytest.raises(TrackerError, match="closed"):
        link.message("late")


def test_the_simulated_eye_makes_saccades_that_the_detector_recovers():
    samples, planted = simulate_gaze(
        np.arange(0, 60_000, 2.0), Rectangle(0, 0, 1120, 840), 40, np.random.default_rng(0)
    )
    found = detect_saccades(samples["time_ms"], samples["x_px"], samples["y_px"], 40)
    assert 120 < len(planted) < 200 and 0.005 < samples["x_px"].isna().mean() < 0.05
    np.testing.assert_allclose(found["onset_ms"], planted["onset_ms"], atol=8)
    assert found["peak_deg_per_s"][found["amplitude_deg"].between(9, 11)].median() == pytest.approx(
        420, abs=40
    )


def test_the_simulated_eye_follows_saliency_as_far_as_asked(tmp_path):
    (tmp_path / "clips").mkdir()
    with writing_video(tmp_path / "clips" / "spot.mp4", (320, 240), Fraction(5), crf=20) as write:
        for frame in range(50):
            pixels = np.full((240, 320, 3), 128, np.uint8)
            pixels[30:50, 250:270] = (255 * (frame % 2), 0, 0)
            write(pixels, frame)
    near = []
    for share in (0, 0.8):
        study = new_study(tmp_path / str(share))
        simulate_mtv_sessions(tmp_path / "clips", 3, study=study, saliency_share=share)
        saccades = extract_saccades(study).saccades
        near.append((np.hypot(saccades["end_x_px"] - 260, saccades["end_y_px"] - 40) < 45).mean())
    assert near[0] < 0.1 and near[1] > 0.5


def test_a_simulation_without_a_window_is_marked_and_valid_bids(study, cli):
    result = cli("mtv", "simulate", "clips", "--observers", 2, "--saliency-share", 0, cwd=study)
    assert result.stdout == "SIMULATED: 6 clips, by sub-sim01 to sub-sim02.\n"
    assert extract_saccades(study).saccades["simulated"].all()
    assert bids_errors(study) == []
