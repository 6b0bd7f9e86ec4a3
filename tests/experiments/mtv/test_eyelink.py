"""The EyeLink as its documents describe it, in a session and in the rig check."""

import json
import math
import sys
from pathlib import Path

import eyelinkio
import pytest

from support.fake_display import FakeDisplay, press_what_is_asked
from support.fake_pylink import ESC_KEY, Host
from support.lab import bids_errors, frame_number, new_study, write_clips
from support.needs import SHARED_DATA, need
from support.sessions import contents, record_folder
from surpriselab.experiments import RigError
from surpriselab.experiments.trackers.eyelink_validation import validation_errors_deg
from surpriselab.study import InputError, open_study, read_shown_clips, rename_participant
from surpriselab.workflows import check_rig, extract_saccades, fetch_edf_files, run_mtv_session


@pytest.fixture
def study(tmp_path):
    write_clips(new_study(tmp_path / "study") / "clips")
    return tmp_path / "study"


def run(study, host, display=None, **options):
    display = display or FakeDisplay()
    host.now_s = display.now_s
    return run_mtv_session(study / "clips", "01", "eyelink", study=study, display=display.opener, **options)


def checked(study, host, **options):
    display = FakeDisplay(
        participant=lambda text: press_what_is_asked(text) if "Keyboard" in text else "space"
    )
    host.now_s = display.now_s
    return {one.topic: one for one in check_rig(study, eyelink=True, display=display.opener, **options)}


def sidecar_errors_deg(study):
    sidecars = [json.loads(path.read_text()) for path in sorted(study.rglob("*_physio.json"))]
    return [(one["RecordedEye"], one.get("AverageCalibrationError")) for one in sidecars]


def test_somebody_who_does_only_what_the_screen_says_gets_through_with_no_key_ignored(study, host):
    to_press = []

    def participant(text):
        to_press[:] = ["space"] * text.count("SPACE")
        return to_press.pop() if to_press else None

    host.wait_for_key = lambda: to_press.pop() if to_press else None
    host.drift_results.append(ESC_KEY)
    assert run(study, host, FakeDisplay(participant=participant)).n_remaining == 0
    assert host.n_calibrations == 2 and host.ignored_keys == []


@pytest.mark.parametrize("rate_hz", [250, 500, 2000])
def test_a_rate_that_the_operator_changed_is_recorded_and_no_gaze_counts_as_lost(study, host, rate_hz):
    host.in_setup = lambda host: setattr(host, "rate_hz", rate_hz)
    summary = run(study, host)
    assert summary.clips["gaze_lost"].max() < 0.005
    assert f"recorded at {rate_hz} Hz, not at the 1000 Hz" in summary.notes[-1]
    assert {clip.sample_rate_hz for clip in read_shown_clips(study)} == {rate_hz}
    assert json.loads(next(study.rglob("*_physio.json")).read_text())["SamplingFrequency"] == rate_hz


def test_each_eye_gets_its_own_validation_error_and_a_new_calibration_voids_it(tmp_path, host):
    write_clips(new_study(tmp_path, "[mtv]\nbreak_every = 1") / "clips")
    setups = iter(
        [Host.calibrate_and_validate, lambda host: host.write("!CAL VALIDATION LR ABORTED"), Host.calibrate]
    )
    host.eyes, host.in_setup = ("left", "right"), lambda host: next(setups)(host)
    assert run(tmp_path, host).clips["validation_error_deg"].fillna(0).tolist() == [0.41, 0.41, 0]
    assert sidecar_errors_deg(tmp_path) == [("left", 0.21), ("right", 0.41)] * 2 + [
        ("left", None),
        ("right", None),
    ]
    assert bids_errors(tmp_path) == []


def test_the_validation_error_also_comes_with_a_file_that_is_fetched_later(study, host):
    cut = FakeDisplay(watch=lambda d: frame_number(d.pixels) == 10 and setattr(host, "link_up", False))
    assert math.isnan(run(study, host, cut).clips["validation_error_deg"].item())
    host.link_up = True
    fetch_edf_files(study)
    (clip,) = read_shown_clips(study, include_cut_short=True)
    assert clip.cut_short and clip.validation_error_deg == 0.41
    assert sidecar_errors_deg(study) == [("right", 0.41)]


def test_validation_errors_are_read_from_real_files():
    files = Path(eyelinkio.__file__).parent / "tests" / "data"
    errors_deg = validation_errors_deg((files / "test_raw.edf").read_bytes())
    calibration = eyelinkio.read_edf(files / "test_raw.edf")["info"]["calibrations"][-1]
    assert errors_deg[1] == errors_deg[5] == {"left": 0.29}
    assert calibration["validation"]["offset"].mean() == pytest.approx(0.29, abs=0.1)
    assert validation_errors_deg((files / "test_raw_binocular.edf").read_bytes())[1] == {}  # only calibrated
    freeview = SHARED_DATA / "lab_files" / "eyelink" / "freeview" / "freeview.edf"
    need(freeview.exists(), "the shared data")
    assert validation_errors_deg(freeview.read_bytes() + b"TRIALID 1")[1] == {"right": 0.36}


def test_the_cameras_videos_are_kept_beside_the_edf_and_not_taken_for_it(study, host):
    host.records_camera = True
    assert run(study, host).problem is None
    assert [path.read_bytes() for path in study.rglob("*.edf")] == list(host.files.values())
    rename_participant("01", "02", study=study)
    assert len(list(record_folder(study, "02", "mtv").glob("sub-02_*.evf"))) == 2
    assert not [note for note in extract_saccades(study).notes if "evf" in note]


def test_on_a_wide_screen_the_targets_stay_in_the_trackers_range(study, host):
    (study / "study.toml").write_text("[screen]\nwidth_cm = 53\ndistance_cm = 60")
    run(study, host)
    areas = [command.split()[2:] for command in host.commands if "_area_proportion" in command]
    assert areas == [["0.64", "0.66"]] * 2  # 2 x 60 cm x tan(16 and 12.5 degrees), of 53 and 39.75 cm


def test_targets_beyond_the_range_are_refused_and_a_video_beyond_it_is_noted(study, host):
    settings = "[screen]\nwidth_cm = 53\ndistance_cm = 60\n[mtv]\nvideo_width_deg = 40\n[eyelink]\n"
    (study / "study.toml").write_text(settings + "calibration_area = [0.88, 0.83]")
    with pytest.raises(RigError, match=r"spans 47.7 x 36.7 degrees and the calibration targets 42.5 x 30.7"):
        run(study, host)
    (study / "study.toml").write_text(settings)
    assert run(study, host).notes[0].startswith("A video spans 40 x 30.5 degrees, but the tracker follows")


def test_a_labs_commands_are_sent_last_and_one_that_the_tracker_refuses_is_named(tmp_path, host):
    commands = ["sample_rate = 500", "no_such_setting = 1"]
    write_clips(new_study(tmp_path, f"[eyelink]\ncommands = {commands}") / "clips")
    summary = run(tmp_path, host)
    assert host.commands[-2:] == commands
    assert "could not take 'no_such_setting = 1'" in summary.problem and summary.n_remaining == 3


@pytest.mark.parametrize("command", [r"a\nb", "100%s", "é"])
def test_a_command_that_is_not_one_plain_line_is_refused(tmp_path, command):
    with pytest.raises(InputError, match="which the tracker cannot take"):
        open_study(new_study(tmp_path, f'[eyelink]\ncommands = ["{command}"]'))


def test_the_check_rehearses_a_session_and_leaves_nothing_in_the_study(study, host):
    host.eyes, before = ("left", "right"), contents(study)
    findings = checked(study, host)
    assert {one.level for one in findings.values()} == {"ok"}
    assert findings["recording"].text == "1000 Hz, left and right eye, 0% of the gaze lost."
    assert "0.21 degrees in the left eye, 0.41 degrees in the right eye" in findings["validation"].text
    assert {"gaze range", "calibration", "drift check", "EDF file"} <= findings.keys()
    assert {
        path: content for path, content in contents(study).items() if ".locks" not in path.parts
    } == before
    assert host.open_file is None and run(study, host).problem is None


@pytest.mark.parametrize(
    ("fault", "topic", "level", "text"),
    [
        ({"link_up": False}, "EyeLink", "fail", "No EyeLink answers"),
        ({"truncate_downloads": True}, "EyeLink", "fail", "arrived damaged"),
        ({"eyes": ()}, "recording", "fail", "Only 0 samples came"),
        ({"blinks_ms": [(0, math.inf)]}, "recording", "note", "100% of the gaze lost"),
        ({"in_setup": lambda host: setattr(host, "rate_hz", 500)}, "recording", "note", "asks for 1000 Hz"),
        ({"in_setup": Host.calibrate}, "validation", "note", "holds none"),
    ],
)
def test_the_check_finds_each_fault(study, host, fault, topic, level, text):
    vars(host).update(fault)
    finding = checked(study, host)[topic]
    assert finding.level == level and text in finding.text


def test_the_check_finds_missing_calibration_graphics_and_an_unmeasured_screen(study, host, monkeypatch):
    monkeypatch.setitem(sys.modules, "EyeLinkCoreGraphicsPsychoPy", None)
    assert "needs the 'eyelink' extra" in checked(study, host)["EyeLink"].text
    (study / "study.toml").write_text("")
    assert "Set width_cm and distance_cm" in checked(study, host)["EyeLink"].text
