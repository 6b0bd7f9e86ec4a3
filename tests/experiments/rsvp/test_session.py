import itertools
import os
import shutil
import signal
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from support.fake_display import FakeDisplay, willing
from support.lab import CONDITIONS, bids_errors, new_study, write_set
from support.sessions import answering, contents
from surpriselab.analysis.rsvp.data import load_rsvp_data
from surpriselab.core.errors import InputError, MissingExtraError
from surpriselab.core.files import checksum
from surpriselab.experiments.rig import RigError
from surpriselab.experiments.rsvp import pictures as rsvp_pictures
from surpriselab.stimuli.rsvp_sets import read_set
from surpriselab.study.folder import open_study
from surpriselab.study.rsvp.records import read_rsvp_trials
from surpriselab.workflows import run_rsvp_session


@pytest.fixture
def study(tmp_path):
    folder = new_study(tmp_path / "study")
    write_set(folder / "sets")
    return folder


def run(study, subject="01", display=None, sets=("set.csv",), **options):
    paths = [study / "sets" / name for name in sets]
    return run_rsvp_session(paths, subject, study=study, display=(display or FakeDisplay()).opener, **options)


def test_a_whole_session_with_practice_feedback_and_breaks(tmp_path):
    study = new_study(
        tmp_path, "[rsvp]\nbreak_every = 2\npractice_trials = 2\n[rsvp.text]\ncorrect = '正解 {x}'"
    )
    write_set(study / "sets", 6)
    write_set(study / "sets", name="set_practice", seed=1)
    texts = []
    summary = run(study, display=FakeDisplay(participant=lambda text: texts.append(text) or willing(text)))
    assert (summary.hits, summary.targets, summary.false_alarms, summary.blanks) == (3, 3, 3, 3)
    assert (summary.d_prime, summary.n_remaining) == (0, 0)
    assert {"正解 {x}", "There was no animal"} <= set(texts)
    assert [text[:6] for text in texts if "Rest" in text] == ["2 of 6", "4 of 6"]
    trials = read_rsvp_trials(study)
    assert trials["practice"].tolist() == [True] * 2 + [False] * 6
    assert trials["response_ms"].tolist() == pytest.approx([1100] * 8, abs=0.01)
    assert (trials["timing"] == "ok").all() and (trials["onset_s"].diff()[1:] > 2).all()


def test_each_picture_is_on_record_with_its_checksum_and_flip_time(study):
    run(study)
    pictures = pd.read_csv(next(study.rglob("pictures.tsv")), sep="\t")
    for sequence in read_set(study / "sets" / "set.csv").sequences:
        rows = pictures[pictures["sequence"] == sequence.name]
        assert [study / path for path in rows["picture"]] == list(sequence.pictures)
        assert rows["sha256"].tolist() == list(map(checksum, sequence.pictures))
        np.testing.assert_allclose(np.diff(rows["onset_s"]), 0.05, atol=1e-5)


def test_pictures_that_do_not_fit_in_memory_are_read_when_needed(study, monkeypatch):
    monkeypatch.setattr(rsvp_pictures, "MEMORY_BYTES", 20_000)
    shown = []
    trials = run(
        study, display=FakeDisplay(watch=lambda d: d.pixels is None or shown.append(d.pixels))
    ).trials
    first = next(s for s in read_set(study / "sets" / "set.csv").sequences if s.name == trials["sequence"][0])
    np.testing.assert_array_equal(shown[30:90:3], [Image.open(path) for path in first.pictures])


def hasty():
    """Press yes during each first fixation, no during the stream and the second fixation, and yes at the question."""

    def watch(display):
        if display.pixels is not None:
            flips.append(1)
            if key := {10: "y", 60: "n", 0: "n"}.get(len(flips) % 96):
                display.press(key)

    flips = []
    return FakeDisplay(watch=watch)


def test_keys_pressed_before_the_question_are_no_answers(study):
    trials = run(study, display=hasty()).trials
    assert trials["response"].all()
    assert trials["response_ms"].tolist() == pytest.approx([1100] * 4, abs=0.01)


def test_a_setting_lets_an_answer_during_the_stream_count_but_not_one_during_fixation(study):
    (study / "study.toml").write_text("[rsvp]\nearly_answers = true")
    trials = run(study, display=hasty()).trials
    assert not trials["response"].any()
    assert trials["response_ms"].tolist() == pytest.approx([29_000 / 60] * 4, abs=0.01)


def test_escape_marks_the_trial_and_resuming_goes_on_after_it_in_a_moved_study(study, tmp_path):
    assert run(study, display=answering("n")).n_remaining == 2
    (study / "report.html").write_text("<p>")
    for name in ("sets/predictor.json", "participants.xlsx", "stimuli/a.png", "derivatives/x/scores.csv"):
        (study / name).parent.mkdir(parents=True, exist_ok=True)
        (study / name).write_text("{}")
    assert bids_errors(study) == []
    study = shutil.move(study, tmp_path / "moved")
    questions = []
    trials = run(study, confirm_resume=lambda question: not questions.append(question)).trials
    assert questions == ["sub-01, session 1, stopped after trial 2 of 4. Resume?"]
    assert trials["interrupted"].tolist() == [False, True, False, False]
    assert trials["sequence"].is_unique and trials["onset_s"].is_monotonic_increasing
    assert load_rsvp_data(study).picture_problem is None


def test_nothing_changes_if_resuming_is_declined_or_the_session_is_finished(study):
    run(study, "done")
    run(study, "half", answering("y"))
    before = contents(study)
    with pytest.raises(InputError, match="sub-done has already finished session 1"):
        run(study, "done")
    with pytest.raises(InputError, match="differs from sub-DONE only in capitals"):
        run(study, "DONE")
    with pytest.raises(InputError, match="left as it is"):
        run(study, "half", confirm_resume=lambda question: False)
    run(study, "half", FakeDisplay(participant=lambda text: "escape" if "resume" in text else "space"))
    assert {path: content for path, content in contents(study).items() if path in before} == before
    assert len(read_rsvp_trials(study)) == 6


def test_bids_files_without_their_record_are_not_overwritten(study):
    run(study)
    shutil.rmtree(study / "sourcedata")
    with pytest.raises(InputError, match="already has data"):
        run(study)


def test_one_session_cannot_run_twice_at_once(study):
    with open_study(study).locked("sub-01_ses-1_task-rsvp", ""), pytest.raises(InputError, match="in use"):
        run(study)


@pytest.mark.parametrize("subject", ["01", "02"], ids=["on resuming", "for the next participant"])
def test_a_changed_picture_is_noticed(study, subject):
    run(study, display=answering("y"))
    Image.new("RGB", (32, 32)).save(study / "sets" / "picture_0_100.png")
    with pytest.raises(
        InputError, match=r"picture_0_100.png: this picture's checksum has changed since sub-01"
    ):
        run(study, subject)


def test_an_analysis_can_notice_a_changed_picture(study):
    run(study)
    Image.new("RGB", (32, 32)).save(study / "sets" / "picture_0_100.png")
    problem = load_rsvp_data(study).picture_problem
    assert (
        "picture_0_100.png, a picture of sequence 'set0', is missing or has changed since sub-01" in problem
    )


def test_resuming_needs_the_same_set_settings_and_display(study):
    run(study, display=answering("y"))
    with pytest.raises(InputError, match="at 120 Hz, but .* began with 800x600 px at 60 Hz"):
        run(study, display=FakeDisplay(120))
    write_set(study / "sets", 6)
    with pytest.raises(InputError, match=r"began with other sets \(sets/set.csv\), or they have changed"):
        run(study)
    (study / "study.toml").write_text("[rsvp]\nrate_hz = 10")
    with pytest.raises(InputError, match="rate_hz is 10.0, but was 20.0"):
        run(study)


def test_a_set_saved_again_by_a_spreadsheet_resumes(study):
    run(study, display=answering("y"))
    path = study / "sets" / "set.csv"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b",", b";").replace(b"\n", b"\r\n"))
    assert run(study).n_remaining == 0


def test_a_line_torn_by_a_power_cut_is_passed_over(study):
    run(study, display=answering("y"))
    with next(study.rglob("journal.jsonl")).open("ab") as journal:
        journal.write(b'{"event": "start", "tri\0\0\0')
    with pytest.warns(UserWarning, match="journal.jsonl is damaged at line 6"):
        assert len(read_rsvp_trials(study)) == 2
    assert run(study).trials["interrupted"].sum() == 1


def test_a_damaged_or_odd_sized_picture_is_found_before_the_window_opens(study):
    display, path = FakeDisplay(), study / "sets" / "picture_0_102.png"
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="picture_0_102.png: damaged"):
        run(study, display=display)
    Image.new("RGB", (40, 32)).save(path)
    with pytest.raises(InputError, match="picture_0_102.png: 40x32 px, but"):
        run(study, display=display)
    assert display.n_flips == 0


def test_a_refused_rig_runs_as_a_pilot_which_is_marked_and_leaves_the_id_free(study):
    with pytest.raises(RigError, match="7 refreshes at 144.0 Hz last 48.6 ms.*pilot=True"):
        run(study, display=FakeDisplay(144))
    assert not (study / "sourcedata").exists()
    pilot = run(study, display=FakeDisplay(vsync=False), pilot=True)
    assert "task-rsvppilot" in pilot.events_path.name
    assert "no vertical sync" in pilot.notes[0] and "no practice" in pilot.notes[1]
    run(study)
    trials = read_rsvp_trials(study)
    assert trials.groupby("pilot")["exposure"].agg(set).to_dict() == {True: {0}, False: {1}}


def test_a_size_in_degrees_follows_the_geometry(tmp_path):
    study, widths = new_study(tmp_path, "[rsvp]\npicture_width_deg = 10"), set()
    write_set(study / "sets")
    run(
        study,
        display=FakeDisplay(watch=lambda d: d.pixels is None or widths.add(d.shown[0].rectangle.width_px)),
    )
    assert widths == {210}  # 2 x 60 cm x tan(5 degrees), at 20 px a cm


def test_without_psychopy_the_error_says_how_to_install_it(study, monkeypatch):
    monkeypatch.setitem(sys.modules, "psychopy.logging", None)
    with pytest.raises(MissingExtraError, match=r"needs (the 'lab' extra|PsychoPy).*pip install .*\[lab\]"):
        run_rsvp_session([study / "sets" / "set.csv"], "01", study=study)


def test_a_returning_participant_gets_each_target_in_another_condition(study):
    sets = [write_set(study / "sets", 6, condition=condition).name for condition in CONDITIONS]
    for session in "123":
        run(study, sets=sets, session=session)
    trials = read_rsvp_trials(study)
    assert trials.groupby("source_sequence")["condition"].agg(sorted).tolist() == [sorted(CONDITIONS)] * 6
    assert (trials["exposure"] == trials["session"].astype(int) - 1).all()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="kills forked copies of this process")
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")
def test_killed_at_50_random_moments_a_session_loses_no_answer_and_repeats_no_trial(study, tmp_path):
    sequences = read_set(write_set(study / "sets", 210)).sequences
    names = {tuple(np.asarray(Image.open(p))[0, 0].tobytes() for p in s.pictures): s.name for s in sequences}
    witness, generator = tmp_path / "witness.txt", np.random.default_rng(0)

    def sitting(kill_after_s):
        """Note each stream that was shown, and each answer once the program has moved on from it."""
        log, frames, answered = witness.open("a", buffering=1), [], []
        questions = itertools.count()

        def watch(display):
            log.writelines(answered)
            answered.clear()
            if display.pixels is not None:
                frames.append(display.pixels[0, 0].tobytes())

        def participant(text):
            if "You will see" in text and kill_after_s:
                signal.signal(signal.SIGPROF, signal.SIG_DFL)  # ends the process with no cleaning up
                signal.setitimer(signal.ITIMER_PROF, kill_after_s)
            if willing(text) != "y":
                return "space"
            name, key = names[tuple(frames[30:90:3])], "yn"[frames[30][0] % 2]
            frames.clear()
            while kill_after_s and next(questions) >= 3:
                pass  # the participant hesitates until the kill, so that the set lasts for all 50
            log.write(f"shown {name} -\n")
            answered.append(f"answered {name} {key}\n")
            return key

        with log:
            run(study, display=FakeDisplay(participant=participant, watch=watch))

    for kill_after_s in generator.uniform(0.001, 0.2, 50):  # of processor time, which spans a few trials
        if (child := os.fork()) == 0:
            try:
                sitting(kill_after_s)
            finally:
                os._exit(1)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGPROF
    assert bids_errors(study) == []
    sitting(None)
    trials = read_rsvp_trials(study).set_index("sequence")
    events = [line.split() for line in witness.read_text().splitlines()]
    answers = {name: key == "y" for event, name, key in events if event == "answered"}
    assert max(Counter(name for event, name, _ in events if event == "shown").values()) == 1
    assert trials.loc[list(answers), "response"].to_dict() == answers
    assert sorted(trials.index) == sorted(names.values())
    assert 0 < trials["interrupted"].sum() <= 50
    assert len(pd.read_csv(next(study.rglob("*events.tsv")), sep="\t")) == 210
