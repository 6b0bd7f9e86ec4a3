"""`check`, `rsvp run` and `mtv run` as a lab types them, on a fake display."""

import pytest

from support.fake_display import press_what_is_asked, use_in_place_of_psychopy
from support.lab import new_study, write_clips, write_set
from support.tutorial import run_command
from surpriselab.core import InputError, SurpriselabError
from surpriselab.study import read_rsvp_trials, read_shown_clips


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(new_study(tmp_path, "[mtv]\nvideo_width_px = 64"))
    use_in_place_of_psychopy(monkeypatch)
    return tmp_path


def test_check_passes_a_good_rig(study, monkeypatch):
    use_in_place_of_psychopy(monkeypatch, participant=press_what_is_asked)
    lines = run_command("check").splitlines()
    assert "OK    RSVP rate   3 refreshes at 60.0 Hz last 50.0 ms." in lines
    assert not [line for line in lines if line.startswith("FAIL")]


def test_check_fails_a_rig_that_cannot_give_the_rate_but_only_reports_on_a_pilots(study, monkeypatch):
    use_in_place_of_psychopy(monkeypatch, refresh_hz=75, participant=press_what_is_asked)
    with pytest.raises(SurpriselabError, match="not ready for a participant.*4 refreshes at 75.0 Hz"):
        run_command("check")
    assert "FAIL  RSVP rate" in run_command("check", "--pilot")


def test_rsvp_run_stops_at_escape_resumes_and_then_refuses_the_same_session(study, monkeypatch):
    write_set(study, 6)
    command, answers = ("rsvp", "run", "set.csv", "--subject", "01"), iter(["y", "y", "escape"])
    use_in_place_of_psychopy(
        monkeypatch, participant=lambda text: next(answers) if text.startswith("Animal?") else "space"
    )
    assert "sub-01, session 1: stopped with 3 trials to go" in run_command(*command)
    use_in_place_of_psychopy(monkeypatch)
    printed = run_command(*command)
    trials = read_rsvp_trials(study)
    assert trials["interrupted"].tolist() == [False, False, True, False, False, False]
    n_targets = (trials["target_present"] & ~trials["interrupted"]).sum()
    assert "session 1: finished." in printed and f"Hits          {n_targets} of {n_targets} (100%)" in printed
    with pytest.raises(InputError, match="already finished.*give another --session"):
        run_command(*command)


def test_rsvp_run_refuses_a_bad_rig_and_marks_a_pilot_on_it(study, monkeypatch):
    write_set(study)
    use_in_place_of_psychopy(monkeypatch, refresh_hz=75)
    with pytest.raises(SurpriselabError, match="run with --pilot"):
        run_command("rsvp", "run", "set.csv", "--subject", "01")
    assert run_command("rsvp", "run", "set.csv", "--subject", "01", "--pilot").startswith("PILOT sub-01")
    assert read_rsvp_trials(study)["pilot"].all()


def test_mtv_run_records_each_clip_and_prints_its_quality(study):
    write_clips(study / "clips")
    printed = run_command("mtv", "run", "clips", "--subject", "01", "--tracker", "mouse")
    assert printed.startswith("SIMULATED sub-01, session 1: finished.")
    assert sorted(line.split()[-1] for line in printed.splitlines() if "0.0%" in line) == [
        "a.mp4",
        "b.mp4",
        "c.mp4",
    ]
    for clip in read_shown_clips(study):
        assert len(clip.viewing.frames) == 30 and set(clip.viewing.samples["x_px"]) == {300}


def test_mtv_run_lists_the_trackers(study):
    assert "eyelink|mouse|simulated" in run_command("mtv", "run", "--help")
    with pytest.raises(InputError, match="no tracker 'tobii'. Choose one of: eyelink, mouse, simulated"):
        run_command("mtv", "run", "clips", "--subject", "01", "--tracker", "tobii")


def test_check_writes_one_report_also_when_it_breaks_off(study, monkeypatch):
    use_in_place_of_psychopy(monkeypatch, participant=press_what_is_asked)
    assert str(study / "rig-check.txt") in run_command("check")
    report = (study / "rig-check.txt").read_text()
    assert all(
        part in report for part in ("OK    RSVP rate", "a fake keyboard", '"width_cm": 40', "\nnumpy ")
    )
    use_in_place_of_psychopy(monkeypatch, watch=lambda display: (study / "missing").read_text())
    with pytest.raises(FileNotFoundError):
        run_command("check")
    report = (study / "rig-check.txt").read_text()
    assert "OK    disk" in report and "FileNotFoundError" in report and "experiments/rig.py" in report
    assert str(study) not in report and 'File "/' not in report
    with pytest.raises(InputError, match="not the report of a rig check"):
        run_command("check", "-o", "study.toml")
