"""Triggers, through pyserial on a pseudo-terminal, and on a fake of PsychoPy's parallel port."""

import os
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from support.fake_display import FakeDisplay, press_what_is_asked
from support.lab import bids_errors, new_study
from support.own_designs import own_set, pressing
from support.serial_loop import serial_line
from support.sessions import account_of
from surpriselab.core import InputError
from surpriselab.experiments import TriggerError, triggers
from surpriselab.stimuli import read_picture
from surpriselab.study import read_rsvp_trials
from surpriselab.workflows import check_rig, run_rsvp_session


@pytest.fixture
def line():
    with serial_line() as far_end:
        yield far_end


@pytest.fixture
def parallel(monkeypatch):
    """The pins of a port at 0x0378. As with PsychoPy's, another address takes any write and reads all ones."""
    written = []

    def port(address):
        if address != "0x0378":
            return SimpleNamespace(setData=lambda code: None, readData=lambda: 255)
        return SimpleNamespace(setData=written.append, readData=lambda: written[-1])

    monkeypatch.setitem(sys.modules, "psychopy.parallel", SimpleNamespace(ParallelPort=port))
    return written


def study_with(folder, settings):
    return new_study(folder, f"[rsvp]\npractice_trials = 0\nquestion = 'confidence'\n[triggers]\n{settings}")


def run(study, display, **options):
    return run_rsvp_session(study / "set.csv", "01", study=study, display=display.opener, **options)


def finding(study, monkeypatch):
    monkeypatch.setattr(triggers, "_TEST_GAP_S", 0.02)
    monkeypatch.setattr(triggers, "_SLOWEST_WRITE_MS", 1000)  # how busy this computer is must not matter
    findings = check_rig(study, display=FakeDisplay(participant=press_what_is_asked).opener)
    return next(each for each in findings if each.topic == "triggers")


def test_each_trigger_is_sent_between_its_pictures_first_flip_and_the_next(blotches, tmp_path, line):
    study, flips, arrived = study_with(tmp_path, f"serial_port = '{line.port}'"), [], []
    made = own_set(blotches, study, 8, lags=[1, 3], picture_ms=[16.7, 50], present=0.75, second_present=0.67)

    def watch(display):
        arrived.extend((code, len(flips) - 1) for code in line.received())
        flips.append(None if display.pixels is None else display.pixels.tobytes())

    trials = run(
        study, pressing("1625" * 4, watch=watch, drops=lambda flip: flip % 37 == 0 and bool(arrived[1:]))
    ).trials
    expected = []
    for trial in trials.itertuples():
        one = made[trial.sequence]
        pictures = {1: one.pictures[0], 2: one.target, 4: one.second_target}
        expected += [(code, read_picture(path).tobytes()) for code, path in pictures.items() if path]
        expected += [(32 + trial.confidence, None), (64 + trial.second_confidence, None)]
    sent = [(code, flip) for code, flip in arrived if code]
    assert [(code, flips[flip]) for code, flip in sent] == expected
    assert all(flips[flip] != flips[flip - 1] for code, flip in sent if code < 32) and arrived[-1][0] == 0
    listed = pd.read_csv(next(study.rglob("triggers.tsv")), sep="\t")
    assert listed["code"].tolist() == [code for code, _ in sent]
    np.testing.assert_allclose(listed.query("event == 'stream'")["onset_s"], trials["onset_s"], atol=1e-5)
    assert trials["late_frames"].sum() > 0 and bids_errors(study) == []


def test_a_parallel_port_goes_back_to_0_after_each_code(blotches, tmp_path, parallel):
    study = study_with(tmp_path, "parallel_port = '0x0378'\ndecoy = 8\nanswer = 0")
    own_set(blotches, study, 2)
    trials = run(study, pressing("66")).trials
    codes = [code for present in trials["target_present"] for code in (1, 0, 2 if present else 8, 0)]
    assert parallel == [0, *codes, 0]


def test_a_pulled_cable_stops_the_session_after_the_trial_and_loses_no_answer(blotches, tmp_path, line):
    study = study_with(tmp_path, f"serial_port = '{line.port}'")
    own_set(blotches, study, 4)
    with pytest.raises(TriggerError, match="All answers are saved"):
        run(study, pressing("1234"), on_picture=lambda shown: shown.trial == 2 and line.unplug())
    assert read_rsvp_trials(study)["confidence"].tolist() == [1, 2]
    assert "triggers.tsv" not in account_of(study)[2]


def test_a_missing_port_refuses_a_session_but_not_a_pilot(blotches, tmp_path, line, monkeypatch):
    study = study_with(tmp_path, f"serial_port = '{tmp_path / 'unplugged'}'")
    own_set(blotches, study, 2)
    with pytest.raises(TriggerError, match="cannot be opened"):
        run(study, pressing("11"))
    assert not list(study.rglob("sub-*")) and finding(study, monkeypatch).level == "fail"
    assert any("No triggers were sent" in note for note in run(study, pressing("11"), pilot=True).notes)


def test_one_code_for_two_things_is_refused(blotches, tmp_path, parallel):
    study = study_with(tmp_path, "parallel_port = '0x0378'\ntarget = 35")
    own_set(blotches, study, 2)
    with pytest.raises(InputError, match="would send 35, which also stands for"):
        run(study, pressing(""))


def test_check_reads_back_a_looped_serial_port(tmp_path, line, monkeypatch):
    study, done = study_with(tmp_path, f"serial_port = '{line.port}'"), threading.Event()
    assert "read back" not in finding(study, monkeypatch).text
    assert line.received() == [0, 1, 0, 2, 0, 4, 0, 32, 0, 64, 0, 0]

    def loop_back():
        while not done.is_set():
            os.write(line.handle, bytes(line.received(0.01)))

    (wire := threading.Thread(target=loop_back)).start()
    monkeypatch.setattr(triggers.time, "sleep", lambda seconds, sleep=triggers.time.sleep: sleep(0.1))
    found = finding(study, monkeypatch)
    done.set()
    wire.join()
    assert found.level == "ok" and "All were read back" in found.text


@pytest.mark.parametrize(("address", "level"), [("0x0378", "ok"), ("0x0278", "fail")])
def test_check_reads_a_parallel_ports_pins(tmp_path, parallel, monkeypatch, address, level):
    assert finding(study_with(tmp_path, f"parallel_port = '{address}'"), monkeypatch).level == level
