"""Gaze that was recorded is kept and counted, however a session ends and whatever happens to its files."""

import itertools
import json
import os
import shutil
import signal
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from support.fake_display import FakeDisplay
from support.lab import bids_errors, frame_number, new_study, write_clips
from support.sessions import contents, record_folder
from support.tutorial import run_command
from surpriselab.core import files
from surpriselab.experiments import Tracker, simulate_gaze
from surpriselab.experiments.mtv import playback
from surpriselab.study import InputError, read_shown_clips, rename_participant
from surpriselab.workflows import extract_saccades, fetch_edf_files, report_mtv, run_mtv_session, score_gaze

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="kills a forked copy of this process")
pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")


class OwnTracker(Tracker):
    """A lab's tracker with only the three methods that it must have. It delivers `share` of its samples."""

    name, sample_rate_hz, share = "own", 1000, 1.0

    def now_ms(self):
        return 1000 * self.display.now_s()

    def start(self, video, rectangle):
        self.start_ms, self.rectangle = self.now_ms(), rectangle

    def stop(self, *, completed):
        generator = np.random.default_rng(round(self.start_ms))
        samples = simulate_gaze(
            np.arange(self.start_ms, self.now_ms()), self.rectangle, 20, generator
        ).samples
        return samples.fillna(300)[generator.random(len(samples)) < self.share]


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.setenv("SURPRISELAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(playback, "AHEAD_FRAMES", 200)  # no decoder keeps up with a fake clock
    write_clips(new_study(tmp_path / "study") / "clips", ("a.mp4", "b.mp4"), n_frames=90)
    return tmp_path / "study"


def run(study, tracker=OwnTracker, subject="01", action=None, host=None, **options):
    """Run a session, and do `action(display)` once, 2.5 s into its first clip."""
    times = itertools.count()
    display = FakeDisplay(
        watch=lambda d: action and frame_number(d.pixels) == 75 and not next(times) and action(d)
    )
    if host:
        host.now_s = display.now_s
    return run_mtv_session(study / "clips", subject, tracker, study=study, display=display.opener, **options)


def recorded_ms(study):
    (clip,) = (clip for clip in read_shown_clips(study, include_cut_short=True) if clip.cut_short)
    assert clip.viewing.frames["frame"].tolist() == list(range(len(clip.viewing.frames)))
    assert np.diff(clip.viewing.frames["flip_ms"]) == pytest.approx(33.4, abs=0.1)
    return clip.viewing.samples["time_ms"].max() - clip.viewing.start_ms


def interrupt(display):
    raise KeyboardInterrupt


@pytest.mark.parametrize("tracker", [OwnTracker, "eyelink", "mouse", "simulated"])
@pytest.mark.parametrize(
    "action", [lambda display: display.press("escape"), interrupt], ids=["Escape", "Ctrl-C"]
)
def test_a_clip_that_is_stopped_keeps_its_gaze(study, host, tracker, action):
    summary = run(study, tracker, action=action, host=host)
    assert summary.clips["interrupted"].tolist() == [True] and summary.clips["gaze_lost"][0] < 0.1
    assert recorded_ms(study) == pytest.approx(2500, abs=20)
    assert list(read_shown_clips(study)) == []
    assert json.loads(next(study.rglob("*_physio.json")).read_bytes())["CutShort"] is True


def test_a_clip_that_was_cut_short_is_analysed_as_far_as_it_goes(study):
    run(study, action=lambda display: display.press("escape"))
    run(study)
    found = extract_saccades(study)
    cut_short = found.saccades[found.saccades["cut_short"]]
    assert len(cut_short) > 3 and cut_short["tracked_until_ms"].max() == pytest.approx(2500, abs=20)
    assert found.notes[0].startswith("1 clip(s) of sub-01 were cut short")
    assert bids_errors(study) == []


def test_a_lost_link_keeps_the_gaze_that_came_over_it(study, host):
    run(study, "eyelink", action=lambda display: setattr(host, "link_up", False), host=host)
    assert recorded_ms(study) == pytest.approx(2485, abs=20)


@needs_fork
@pytest.mark.parametrize(
    ("tracker", "kill", "least_ms"),
    [
        ("eyelink", "SIGKILL", 1950),
        ("simulated", "SIGKILL", 1950),
        ("mouse", "SIGKILL", 1950),
        (OwnTracker, "SIGTERM", 2480),
    ],
)
def test_a_kill_loses_at_most_half_a_second(study, host, tracker, kill, least_ms):
    def killed(display):
        os.system("sleep 0.2")  # the fake clock outruns the disk
        os.kill(os.getpid(), getattr(signal, kill))

    if (child := os.fork()) == 0:
        try:
            run(study, tracker, action=killed, host=host)
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    for log in study.rglob("*so-far.npy"):
        log.write_bytes(log.read_bytes() + log.read_bytes()[:300])  # and a last piece that is torn
    assert least_ms < recorded_ms(study) < 2520
    assert run(study, tracker, host=host).clips["gaze_lost"].max() < 0.1
    assert len(list(study.rglob("*_physio.tsv.gz"))) == 2


def test_no_failed_rename_costs_a_clip(study, monkeypatch):
    real_replace = Path.replace

    def replace(path, target):
        if Path(target).name != "session.json":
            raise PermissionError(13, "Permission denied", str(path))
        return real_replace(path, target)

    with monkeypatch.context() as scanner:
        scanner.setattr(files, "_PAUSES_S", ())
        scanner.setattr(Path, "replace", replace)
        summary = run(study)
    assert (
        summary.clips["interrupted"].tolist() == [False, False] and "could not be written" in summary.notes[0]
    )
    with pytest.raises(InputError, match="already finished"):
        run(study)
    assert len(list(study.rglob("*_physio.tsv.gz"))) == 2


def test_after_an_older_journal_no_clip_or_edf_file_is_replaced(study, host):
    journal = record_folder(study, task="mtv") / "journal.jsonl"
    run(study, "eyelink", action=lambda display: display.press("escape"), host=host)
    journal.write_text("")
    before = contents(study)
    assert run(study, "eyelink", host=host).clips["trial"].tolist() == [2]
    assert all(content.startswith(before.get(path, b"")) for path, content in contents(study).items())
    assert len(list(study.rglob("*.edf"))) == 2
    assert (
        extract_saccades(study).notes[0].startswith("Left out 1 clip of sub-01_ses-1_task-mtv: they are in")
    )


def test_an_edf_file_is_fetched_after_the_id_is_corrected(study, host):
    run(study, "eyelink", action=lambda display: setattr(host, "link_up", False), host=host)
    rename_participant("01", "02", study=study)
    host.link_up = True
    assert [path.name for path in fetch_edf_files(study)] == ["sub-02_ses-1_task-mtv_sitting-1.edf"]


def test_damaged_swapped_and_unknown_clips_are_named_and_the_rest_is_reported(study, tmp_path):
    other = new_study(tmp_path / "other")
    write_clips(other / "clips", ("a.mp4", "b.mp4"), n_frames=60)
    run(study, subject="01"), run(study, subject="02"), run(other, subject="03")
    shutil.copytree(other / "sourcedata", study / "sourcedata", dirs_exist_ok=True)
    first, second = (record_folder(study, subject, "mtv") for subject in ("01", "02"))
    shutil.copy(second / "clip-001.npz", first)
    (second / "clip-002.npz").write_bytes(b"PK")
    report = report_mtv(study, tmp_path / "report.html", models=["none"])
    assert [report.numbers["account"][name] for name in ("on_disk", "analysed")] == [6, 2]
    for words in (
        "1 clip of sub-01: clip-001.npz of session 1 is that of another clip or session",
        "1 clip of sub-02: clip-002.npz of session 1 is missing or damaged",
        "2 clips of sub-03: the video was shown, but is not found",
        "sub-03 saw other videos than sub-01, sub-02",
    ):
        assert words in report.path.read_text(encoding="utf-8")
    both = report_mtv(study, tmp_path / "report.html", models=["none"], stimuli=other / "clips")
    assert {"a.mp4 (version 2)", "b.mp4 (version 2)"} < set(both.tables["quality_by_stimulus"]["stimulus"])


def test_a_clips_file_under_another_clips_name_is_not_analysed(study):
    run(study)
    folder = record_folder(study, task="mtv")
    shutil.copy(folder / "clip-001.npz", folder / "clip-002.npz")
    found = extract_saccades(study)
    assert (
        set(found.saccades["trial"]) == {1}
        and "clip-002.npz of session 1 is that of another" in found.notes[0]
    )


def test_a_clip_has_one_figure_for_lost_gaze(study):
    summary = run(study, type("Lossy", (OwnTracker,), {"share": 0.34}))
    reported = extract_saccades(study).quality["lost_share"]
    assert (
        summary.clips["gaze_lost"].tolist()
        == reported.round(4).tolist()
        == pytest.approx([0.66] * 2, abs=0.02)
    )


@pytest.mark.parametrize("tracker", [OwnTracker, "simulated"])
def test_a_study_of_pilots_alone_needs_the_option(study, tmp_path, tracker):
    run(study, tracker, pilot=True)
    for command in (
        ["gaze", "saccades", "-o", tmp_path / "s.csv"],
        ["mtv", "report", "-o", tmp_path / "r.html"],
    ):
        with pytest.raises(InputError, match="Left out 2 clips of sub-01: pilot. Add --include-pilot"):
            run_command(*command, study)
    assert "Pilot sessions are included: sub-01." in extract_saccades(study, include_pilot=True).notes


def test_a_pilot_and_the_real_session_are_separate_viewings(study, tmp_path):
    run(study, pilot=True), run(study)
    extract_saccades(study, tmp_path / "saccades.csv", include_pilot=True)
    from_table = score_gaze(tmp_path / "saccades.csv", study / "clips", models=["none"])
    from_study = report_mtv(study, tmp_path / "report.html", models=["none"], include_pilot=True).scores
    for scores in (from_table, from_study):
        assert scores.scoreboard.saccades["viewing"].nunique() == 4
        assert "Pilot sessions are included: sub-01." in scores.notes


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_video_whose_name_is_not_utf_8_goes_through_every_step(study, tmp_path):
    (study / "clips" / "a.mp4").rename(study / "clips" / os.fsdecode(b"caf\xe9.mp4"))
    (study / "clips" / "notes.txt").touch()
    assert "notes.txt: not a kind of video" in run_command(
        "mtv", "simulate", study / "clips", "--observers", 2
    )
    run(study, "simulated")
    run_command("mtv", "report", study, "-o", tmp_path / "report.html", "--models", "none")
    run_command("gaze", "saccades", study, "-o", tmp_path / "saccades.csv")
    scores = score_gaze(tmp_path / "saccades.csv", study / "clips", models=["none"])
    reported = pd.read_csv(tmp_path / "report_files" / "saccades.csv")
    assert set(scores.scoreboard.saccades["stimulus"]) == set(reported["stimulus"]) == {"b.mp4", "caf%E9.mp4"}


@pytest.mark.parametrize(
    ("mistake", "message", "kept"),
    [
        (lambda rows: rows.rename(columns={"x_px": "x"}), "without x_px", "samples_sitting-1.csv"),
        (lambda rows: rows.assign(time_ms=rows["time_ms"] / 1000), "in milliseconds", "clip-001.npz"),
        (lambda rows: rows.assign(x_px=rows["x_px"] / 800, y_px=0.5), "in pixels", "clip-001.npz"),
    ],
)
def test_a_mistake_in_a_labs_tracker_is_named_after_one_clip_whose_samples_are_kept(
    study, mistake, message, kept
):
    class Mistaken(OwnTracker):
        def stop(self, *, completed):
            return mistake(super().stop(completed=completed))

    summary = run(study, Mistaken)
    assert message in summary.problem and summary.n_remaining == 1
    assert (summary.folder / kept).stat().st_size > 10_000
