"""Ordinary films: their frame rates, their sound, and going on where one stopped."""

import itertools
import json
import os
import signal
import sys
import time
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from support.fake_display import FakeDisplay, use_in_place_of_psychopy
from support.fake_sound import SoundCard, write_film
from support.lab import bids_errors, frame_number, new_study, write_clips
from support.sessions import record_folder
from support.tutorial import run_command
from surpriselab.core.errors import SurpriselabError
from surpriselab.experiments import RigError
from surpriselab.experiments.mtv import playback
from surpriselab.stimuli import open_video
from surpriselab.stimuli.video.writing import writing_video
from surpriselab.study import InputError, read_shown_clips, rename_participant
from surpriselab.workflows import check_rig, extract_saccades, report_mtv, run_mtv_session

OWN_TRACKER = """
import numpy as np
import pandas as pd
from surpriselab.experiments import Tracker

class Unfinished(Tracker):
    def now_ms(self):
        return 1000 * self.display.now_s()

class Still(Unfinished):
    name, sample_rate_hz = "still", 100

    def start(self, video, rectangle):
        self.start_ms = self.now_ms()

    def stop(self, *, completed):
        time_ms = np.arange(self.start_ms, self.now_ms(), 10)
        return pd.DataFrame({"time_ms": time_ms, "x_px": 123.0, "y_px": 45.0, "pupil": 1.0, "eye": "left"})
"""


@pytest.fixture(autouse=True)
def patient_display(monkeypatch):
    monkeypatch.setattr(playback.Decoder, "ready", True)  # no decoder keeps up with a fake clock
    monkeypatch.setattr(sys, "path", list(sys.path))


def run(study, display=None, tracker="simulated", **options):
    display = display or FakeDisplay()
    return run_mtv_session(study / "clips", "01", tracker, study=study, display=display.opener, **options)


def listening(monkeypatch, card, refresh_hz=60, at_flash=lambda display, count: None, **options):
    """Return a display that drives a sound card, and the list in which it notes when each flash appears."""
    flashes_s, was_white = [], [False]

    def watch(display):
        card.run(display)
        is_white = display.pixels is not None and display.pixels.min() > 240
        if is_white and not was_white[0]:
            flashes_s.append(display.time_s)
            at_flash(display, len(flashes_s))
        was_white[0] = is_white

    card.display = FakeDisplay(refresh_hz, watch=watch, **options)
    monkeypatch.setitem(sys.modules, "sounddevice", card.module())
    return card.display, flashes_s


def study_with_sound(folder, duration_s=3, name="film.mp4", settings="", **options):
    write_film(new_study(folder, f"[mtv]\nsound = true\n{settings}") / "clips" / name, duration_s, **options)
    return folder


def about_to_show(display):
    """Return the level of the darkest pixel in the picture that is drawn, or 0 without one."""
    return int(np.min(getattr(display.drawn[0], "pixels", 0))) if display.drawn else 0


def at_frame(frame, action):
    return FakeDisplay(watch=lambda display: frame_number(display.pixels) == frame and action(display))


@pytest.mark.parametrize(("rate_hz", "cadence"), [(24, [2, 3]), (25, [2, 3, 2, 3, 2])])
def test_cinemas_rates_play_at_60_hz_with_each_frames_true_flip(tmp_path, rate_hz, cadence):
    write_clips(new_study(tmp_path) / "clips", ["a.mp4"], n_frames=100, rate_hz=rate_hz)
    seen = []
    summary = run(
        tmp_path, FakeDisplay(watch=lambda d: seen.append((frame_number(d.pixels), d.time_s))), "mouse"
    )
    runs = [
        list(flips) for frame, flips in itertools.groupby(seen, lambda flip: flip[0]) if frame is not None
    ]
    assert [len(flips) for flips in runs] == cadence * (100 // len(cadence))
    frames = next(read_shown_clips(tmp_path)).viewing.frames
    np.testing.assert_allclose(
        frames[["frame", "flip_ms"]], [(one[0][0], 1000 * one[0][1]) for one in runs], atol=1e-3
    )
    assert not summary.clips[["late_frames", "skipped_frames"]].any(axis=None)
    assert "frames stay for 2 or 3 refreshes" in summary.notes[0]


def test_a_study_can_refuse_uneven_frames_and_its_pilot_warns_of_that(tmp_path):
    write_clips(new_study(tmp_path, "[mtv]\nallow_uneven_frames = false") / "clips", ["a.mp4"], rate_hz=25)
    with pytest.raises(RigError, match="25 frames a second on a display at 60.0 Hz is uneven"):
        run(tmp_path)
    assert run(tmp_path, pilot=True).notes[0].startswith("A real session would be refused. Video at 25")


def test_a_variable_rate_does_not_pass_as_even(tmp_path):
    (new_study(tmp_path) / "clips").mkdir()
    with writing_video(tmp_path / "clips" / "phone.mp4", (64, 48), Fraction(60), crf=20) as write:
        for tick in np.cumsum([0, *[1, 3] * 30]):  # 30 frames a second on average
            write(np.zeros((48, 64, 3), np.uint8), int(tick))
    assert "The frame rate varies in phone.mp4" in run(tmp_path).notes[0]
    (tmp_path / "study.toml").write_text("[mtv]\nallow_uneven_frames = false")
    with pytest.raises(RigError, match="The frame rate varies"):
        run(tmp_path, session=2)


@pytest.mark.parametrize(
    ("name", "film", "card"),
    [
        ("film.mp4", {}, {"wakes_in_s": 1.9}),
        ("film.mkv", {"codec": "libopus", "sound_hz": 48_000}, {"latency_s": 0.3}),
        ("film.ts", {"codec": "mp2", "rate_hz": 24}, {"tells_times": False}),
        ("film.mov", {"codec": "pcm_s16le", "sound_from_s": 1}, {}),
    ],
)
def test_the_sound_starts_with_the_first_frame_and_its_offset_is_stored(
    tmp_path, monkeypatch, name, film, card
):
    card = SoundCard(**card)
    display, flashes_s = listening(monkeypatch, card)
    summary = run(study_with_sound(tmp_path, name=name, **film), display)
    np.testing.assert_allclose(card.beeps_s(), flashes_s[film.get("sound_from_s", 0) :], atol=0.002, rtol=0)
    assert abs(summary.clips["sound_offset_ms"].item()) < 0.1
    events = pd.read_csv(next(tmp_path.rglob("*_events.tsv")), sep="\t")
    assert (
        4 < events["sound_offset_ms"].abs().max() < 1000 / 60
    )  # an uneven frame is up to half a refresh off
    assert card.callback is None and bids_errors(tmp_path) == []


@pytest.mark.parametrize(("rate_hz", "drift"), [(24, 3e-4), (30, -3e-4)])
def test_sound_and_picture_stay_within_20_ms_for_ten_minutes(tmp_path, monkeypatch, rate_hz, drift):
    """Left alone, they would end 180 ms apart at 24 frames a second, and 420 ms apart at 30."""
    card, chance = SoundCard(drift=drift, jitter_ms=4), np.random.default_rng(0)
    display, flashes_s = listening(monkeypatch, card, 59.94, jitter_ms=1)
    display.drops = lambda flip: (
        20 < about_to_show(display) < 30 and chance.random() < 0.02
    )  # between flashes
    study = study_with_sound(tmp_path, 600, "film.mov", rate_hz=rate_hz, codec="pcm_s16le", sound_hz=8000)
    run(study, display, "mouse")
    offsets_ms = 1000 * (card.beeps_s() - flashes_s)
    assert len(offsets_ms) == 600 and np.abs(offsets_ms).max() < 20
    frames = next(read_shown_clips(tmp_path)).viewing.frames
    assert frames["late_refreshes"].any()
    np.testing.assert_allclose(frames["sound_offset_ms"][frames["frame"] % rate_hz == 0], offsets_ms, atol=4)


def test_after_a_dropout_or_a_late_first_frame_they_are_in_step_again(tmp_path, monkeypatch):
    card = SoundCard()
    display, flashes_s = listening(
        monkeypatch, card, at_flash=lambda d, count: count == 2 and card.drop_out(0.15)
    )
    display.drops = lambda flip: not flashes_s and about_to_show(display) > 240
    summary = run(study_with_sound(tmp_path, 4), display)
    assert summary.clips[["late_frames", "sound_offset_ms"]].iloc[0].tolist() == pytest.approx(
        [1, -16.7], abs=0.1
    )
    np.testing.assert_allclose(card.beeps_s()[2:], flashes_s[2:], atol=0.002, rtol=0)


def test_where_sound_is_off_the_run_says_so_before_and_after(tmp_path, caplog):
    write_film(new_study(tmp_path) / "clips" / "film.mp4", 1, rate_hz=30)
    said_before = []
    summary = run(tmp_path, FakeDisplay(participant=lambda text: said_before.append(caplog.text) or "space"))
    assert summary.notes[0].startswith("Sound is off, though there is some in film.mp4.")
    assert summary.notes[0] in said_before[0]


def test_without_a_sound_device_one_line_comes_before_the_window_opens(tmp_path, monkeypatch):
    card = SoundCard()
    display, _ = listening(monkeypatch, card)
    card.is_plugged_in = False
    with pytest.raises(
        SurpriselabError, match=r"^No sound device can be opened .* set sound = false in study.toml.$"
    ):
        run(study_with_sound(tmp_path), display)
    assert display.n_flips == 0 and not list(tmp_path.rglob("sub-*"))
    assert [one.level for one in check_rig(tmp_path, display=display.opener) if one.topic == "sound"] == [
        "fail"
    ]


def test_a_device_that_is_unplugged_before_a_clip_does_not_use_the_clip_up(tmp_path, monkeypatch):
    def participant(text):
        if text.startswith("Clip"):
            card.is_plugged_in = False
            display.wait(10)
        return "space"

    display, _ = listening(monkeypatch, card := SoundCard(), participant=participant)
    summary = run(study_with_sound(tmp_path), display)
    assert summary.problem.startswith("The sound device has stopped") and summary.n_remaining == 1


def test_a_sound_device_that_stops_ends_the_sitting_and_the_film_goes_on_in_step(tmp_path, monkeypatch):
    card, study = SoundCard(), study_with_sound(tmp_path, 12, settings="resume_over_s = 5")
    display, _ = listening(
        monkeypatch, card, at_flash=lambda d, n: n == 6 and setattr(card, "is_plugged_in", False)
    )
    summary = run(study, display)
    assert summary.problem.startswith("The sound device has stopped") and summary.n_remaining == 1
    display, flashes_s = listening(monkeypatch, card := SoundCard())
    assert run(study, display).n_remaining == 0
    assert len(flashes_s) in (3, 4)
    np.testing.assert_allclose(card.beeps_s(), flashes_s, atol=1 / 120 + 0.002, rtol=0)


@pytest.mark.parametrize("name", ["film.mp4", "film.mkv", "film.ts", "film.avi"])
def test_decoding_from_the_middle_gives_the_same_frames(tmp_path, name):
    video = open_video(write_film(tmp_path / name, 8, codec="mp2"))
    whole = [(time_ms, frame.to_ndarray().tobytes()) for frame, time_ms in video.decode()]
    for first in (1, 39, 40, 131, 199):
        rest = video.decode(start_ms=whole[first][0])
        assert [(time_ms, frame.to_ndarray().tobytes()) for frame, time_ms in rest] == whole[first:]


@pytest.fixture
def long_films(tmp_path):
    write_clips(new_study(tmp_path, "[mtv]\nresume_over_s = 5") / "clips", ["a.mp4", "b.mp4"], n_frames=240)
    return tmp_path


def test_a_long_film_goes_on_where_it_stopped_and_every_part_is_analysed(long_films, host):
    study, asked, seen = long_films, [], []
    for last in (100, 200):
        display = at_frame(last, lambda display: display.press("escape"))
        host.now_s = display.now_s
        assert run(study, display, "eyelink").n_remaining == 2
    assert "Not finished: sub-01_ses-1_task-mtv (0 of 2)." in extract_saccades(study).notes
    display = FakeDisplay(watch=lambda display: seen.append(frame_number(display.pixels)))
    host.now_s = display.now_s
    summary = run(study, display, "eyelink", confirm_resume=lambda question: asked.append(question) or True)
    assert "stopped during trial 1 of 2" in asked[0]
    assert [frame for frame in seen if frame is not None][::2] == [*range(200, 240), *range(240)]
    assert summary.clips[["trial", "part"]].to_numpy().tolist() == [[1, 1], [1, 2], [1, 3], [2, 1]]
    assert summary.clips["interrupted"].tolist() == [True, True, False, False]
    assert summary.clips["validation_error_deg"].tolist() == [0.41, 0.42, 0.43, 0.43]
    assert not summary.clips["skipped_frames"].any()
    assert [text for _, text in host.messages].count("VIDEO_START") == 4
    rename_participant("01", "02", study=study)
    frames = [clip.viewing.frames for clip in read_shown_clips(study, include_cut_short=True)]
    assert [(one["frame"].iloc[0], one["frame"].iloc[-1]) for one in frames[:3]] == [
        (0, 100),
        (100, 200),
        (200, 239),
    ]
    np.testing.assert_allclose(frames[2]["video_ms"], frames[2]["frame"] * 1000 / 30, atol=1e-3)
    assert bids_errors(study) == []


def test_saccades_of_a_resumed_film_are_on_the_films_own_clock_and_are_scored(long_films):
    run(long_films, at_frame(100, lambda display: display.press("escape")))
    run(long_films)
    result = extract_saccades(long_films)
    second = result.saccades.query("part == 2")
    assert len(second) > 5 and second["frame"].min() >= 100
    np.testing.assert_array_equal(second["onset_ms"] // (1000 / 30), second["frame"])
    assert any("were resumed where they had stopped" in note for note in result.notes)
    assert not any("Left out" in note or "not read" in note for note in result.notes)
    report_mtv(long_films, long_films / "report.html")
    assert "were resumed where they had stopped" in (long_films / "report.html").read_text()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="kills a forked copy of this process")
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")
@pytest.mark.parametrize("tracker", ["simulated", "own:Still"])
def test_after_a_kill_at_most_the_last_second_is_shown_again(long_films, tracker):
    (long_films / "own.py").write_text(OWN_TRACKER)

    def kill(display):
        time.sleep(0.2)  # the fake clock outruns the disk
        os.kill(os.getpid(), signal.SIGKILL)

    if (child := os.fork()) == 0:
        try:
            run(long_films, at_frame(150, kill), tracker)
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
    assert run(long_films, tracker=tracker).n_remaining == 0
    assert 130 <= next(read_shown_clips(long_films)).viewing.frames["frame"][0] <= 150


def test_a_part_that_a_restored_journal_lacks_is_named_and_not_overwritten(long_films):
    run(long_films, at_frame(100, lambda display: display.press("escape")))
    journal = next(long_films.rglob("journal.jsonl"))
    backup = journal.read_bytes()
    run(long_films, at_frame(200, lambda display: display.press("escape")))
    journal.write_bytes(backup)
    summary = run(long_films)
    assert summary.clips["trial"].tolist() == [1, 2] and "but not in its journal.jsonl" in summary.notes[-1]


def test_a_film_that_cannot_be_decoded_further_does_not_stop_every_sitting(long_films, monkeypatch):
    take = playback.Decoder.take

    def failing(decoder):
        if (frame := take(decoder)) and frame.number == 50:
            raise InputError("damaged")
        return frame

    with monkeypatch.context() as patched, pytest.raises(InputError, match="damaged"):
        patched.setattr(playback.Decoder, "take", failing)
        run(long_films)
    assert run(long_films).clips[["trial", "part"]].to_numpy().tolist() == [[1, 1], [2, 1]]


def test_a_clip_during_which_another_window_had_the_keyboard_is_marked(tmp_path):
    write_clips(new_study(tmp_path) / "clips", ["a.mp4", "b.mp4"], n_frames=60)
    display = at_frame(10, lambda display: display.focus.n_losses or display.focus.lose())
    display.participant = lambda text: display.focus.gain() if "Click" in text else "space"
    assert run(tmp_path, display).clips["focus_lost"].tolist() == [True, False]
    assert extract_saccades(tmp_path).saccades.groupby("trial")["focus_lost"].all().tolist() == [True, False]
    assert json.loads(next(tmp_path.rglob("*run-001_events.json")).read_text())["FocusLost"]


def test_the_command_takes_a_labs_own_tracker(tmp_path, monkeypatch):
    write_clips(new_study(tmp_path) / "clips", ["a.mp4"])
    (tmp_path / "lab_tracker.py").write_text(OWN_TRACKER)
    use_in_place_of_psychopy(monkeypatch)
    monkeypatch.chdir(tmp_path)
    command = ("mtv", "run", "clips", "--subject", "01", "--tracker")
    for name, message in {
        "lab_traker:Still": "No module named 'lab_traker'",
        "lab_tracker:Stil": "has no attribute 'Stil'",
        "lab_tracker:np": "is not a tracker",
        "lab_tracker:Unfinished": "has no start and no stop and no name",
    }.items():
        with pytest.raises(InputError, match=message):
            run_command(*command, name)
    run_command(*command, "lab_tracker:Still")
    assert set(next(read_shown_clips(tmp_path)).viewing.samples["x_px"]) == {123}
    assert record_folder(tmp_path, task="mtv").is_dir()
