"""The code inside an export, held against that of `rsvp run`."""

import ast
import csv
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from support.builder_people import pressing, take_part, task_of
from support.fake_display import FakeDisplay
from support.lab import CONDITIONS, new_study, write_set
from surpriselab.experiments.builder.runtime.errors import CannotRun
from surpriselab.experiments.builder.runtime.plan import Plan
from surpriselab.experiments.builder.runtime.refresh import Refresh
from surpriselab.experiments.builder.runtime.schedule import Schedule
from surpriselab.experiments.rig import check_duration, measure_rig
from surpriselab.experiments.rsvp_stream import RsvpStream
from surpriselab.study import read_rsvp_trials
from surpriselab.workflows import export_rsvp_experiment, run_rsvp_session

SCREENS = {
    **{f"{rate_hz} Hz": {"refresh_hz": rate_hz} for rate_hz in (59.94, 60, 75, 100, 120, 144, 165, 240)},
    "no vsync": {"vsync": False},
    "jitter": {"jitter_ms": 5},
    "drops": {"drops": lambda flip: flip % 10 == 0},
}


@pytest.fixture
def exported(tmp_path):
    write_set(tmp_path, 2, name="set_practice", seed=1)
    sets = [write_set(tmp_path, 6, condition=condition) for condition in CONDITIONS]
    return export_rsvp_experiment(sets, tmp_path / "exported").path.parent


def plan_of(folder, participant, session="1", *, is_pilot=False):
    return Plan(folder, task_of(folder), participant, session, is_pilot=is_pilot)


def sequences_in(path):
    return set(pd.read_csv(path).query("practice == 0")["sequence"])


@pytest.mark.parametrize("duration_ms", [50, 16.7, 100])
@pytest.mark.parametrize("screen", SCREENS)
def test_it_refuses_the_screens_that_rsvp_run_refuses(screen, duration_ms):
    rig, display = measure_rig(FakeDisplay(**SCREENS[screen])), FakeDisplay(**SCREENS[screen])
    findings = [*rig.findings, check_duration(rig, "picture_ms", duration_ms)]
    failed = [finding.topic for finding in findings if finding.level == "fail"]
    refresh = Refresh(display.flip, display.wait)
    assert refresh.rate_hz == pytest.approx(rig.refresh_hz)
    if failed:
        cause = {"vsync": "no vertical sync", "refresh": "unsteady", "RSVP rate": f"for {duration_ms} ms"}
        with pytest.raises(CannotRun, match=f"{cause[failed[0]]}.*Pilot"):
            refresh.require([duration_ms, 0])
    else:
        refresh.require([duration_ms, 0])


def test_slow_drawing_at_a_steady_60_hz_is_not_taken_for_vertical_sync():
    display = FakeDisplay(vsync=False)
    display.draw_s = 1 / 60
    with pytest.raises(CannotRun, match="no vertical sync.*60 Hz"):
        Refresh(display.flip, display.wait).require([50])


@pytest.mark.parametrize("blank", [0, 2])
def test_its_verdict_and_flip_times_are_those_of_rsvp_run(blank):
    display, generator, verdicts = FakeDisplay(jitter_ms=0.5), np.random.default_rng(0), set()
    rig = measure_rig(display)
    stream = RsvpStream(display, rig, (32, 32))
    stream.load([np.zeros((32, 32, 3), np.uint8)] * 20, picture_ms=50, blank_ms=blank * 1000 / 60)
    display.drops = lambda flip: generator.random() < 0.015
    for number in range(100):
        flips_s, display.vsync = [], number > 0
        ours = stream.play(8, on_flip=flips_s.append)
        schedule = Schedule(20, before=30, picture=3, blank=blank, after=6)
        assert len(schedule.screens()) == len(flips_s) - 1  # the last one shows the question
        columns = schedule.timing_columns(flips_s, rig.refresh_hz, 8)
        assert (columns["timing"], columns["late_frames"]) == (ours.verdict, ours.late_frames)
        assert columns["flips_ms"] == pytest.approx(1000 * (ours.flips_s - ours.flips_s[0]), abs=0.001)
        offsets_ms = columns.get("offsets_ms", columns["flips_ms"][1:])
        assert offsets_ms == pytest.approx(1000 * (ours.offsets_s - ours.flips_s[0]), abs=0.001)
        verdicts.add(ours.verdict)
    assert verdicts == {"ok", "late", "late_near_target", "too_fast"}


def test_participants_in_turn_see_the_orderings_that_rsvp_run_gives_them(exported, tmp_path):
    study, sets = new_study(tmp_path / "study"), sorted(tmp_path.glob("set_made*.csv"))
    for subject in "1234":
        run_rsvp_session([tmp_path / "set.csv", *sets], subject, study=study, display=FakeDisplay().opener)
    trials = read_rsvp_trials(study).query("not practice")
    for subject, rows in trials.groupby("subject"):
        assert sequences_in(take_part(exported, f"P0{subject}")) == set(rows["sequence"])


def test_a_persons_three_sessions_show_every_ordering_once(exported):
    seen = [sequences_in(take_part(exported, "2", session=session)) for session in ("1", "002", "3")]
    assert len(set.union(*seen)) == 18
    assert len({plan_of(exported, "5", session).seed for session in "123"}) == 3


@pytest.mark.parametrize(
    ("participant", "session", "message"),
    [
        ("anna", "1", "participant 'anna' has no number"),
        (" ", "1", "No participant was given"),
        ("=1+2", "1", "may hold only letters"),
        ("1", "pre", "session 'pre' has no number"),
    ],
)
def test_a_name_that_picks_no_row_is_refused(exported, participant, session, message):
    with pytest.raises(CannotRun, match=message):
        plan_of(exported, participant, session)


def test_a_finished_session_is_refused_however_its_id_is_spelled_but_a_pilot_uses_up_nothing(exported):
    take_part(exported, "P07", is_pilot=True)
    assert len(sequences_in(take_part(exported, "P07"))) == 6
    with pytest.raises(CannotRun, match="P07 has already finished session 1"):
        plan_of(exported, "p7", "01")
    assert plan_of(exported, "P07", is_pilot=True).n_begun == plan_of(exported, "P70").n_begun == 0


def test_a_session_that_stopped_in_a_last_questionnaire_resumes_there_once(exported):
    take_part(exported, "7", to_the_end=False)
    plan = plan_of(exported, "7")
    assert (plan.n_begun, plan.trials.n_repeats) == (8, 0)
    take_part(exported, "7")
    with pytest.raises(CannotRun, match="already finished"):
        plan_of(exported, "7")


def test_a_session_resumes_from_a_file_that_a_spreadsheet_saved_again(exported):
    path = take_part(exported, "07", pressing("yyyy"))
    pd.read_csv(path).astype({"trial": float}).to_csv(path, sep=";", decimal=",", index=False)
    plan = plan_of(exported, "07")
    assert (plan.practice.n_repeats, plan.trials.rows, plan.n_begun) == (0, [3, 4, 5], 5)


def test_a_dialog_field_goes_into_every_row_unless_it_would_overwrite_a_column(exported):
    text = 'said "no", then\nleft'
    with take_part(exported, "1", remark=text).open(encoding="utf-8-sig", newline="") as file:
        assert {row["remark"] for row in csv.DictReader(file)} == {text}
    with pytest.raises(CannotRun, match="field 'condition'"):
        take_part(exported, "2", condition="tired")


def test_it_imports_only_what_psychopy_installs(exported):
    allowed = {*sys.stdlib_module_names, "numpy", "PIL", "psychopy", "cv2"}
    for path in Path(exported, "rsvp_code").glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"), feature_version=(3, 10))):
            if isinstance(node, ast.Import):
                assert {alias.name.split(".")[0] for alias in node.names} <= allowed, path
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 1 or (not node.level and node.module.split(".")[0] in allowed), path
