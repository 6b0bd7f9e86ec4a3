"""`participants.tsv` as labs save it, correcting an ID, and withdrawing a participant."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from support.fake_display import FakeDisplay
from support.lab import bids_errors, new_study, write_clips, write_set
from support.sessions import account_of, contents, events_path, sit
from support.tutorial import run_command
from surpriselab.study import InputError, open_study, read_rsvp_trials, read_shown_clips, rename_participant
from surpriselab.study.participants import list_participants, read_groups
from surpriselab.workflows import run_mtv_session

SAVED = {
    "clean": b"participant_id\tgroup\nsub-01\tpatient\n",
    "quotes": b'"participant_id"\t"group"\r\n"sub-01"\t"patient"\r\n',
    "commas and a mark": b"\xef\xbb\xbfparticipant_id,group\r\nsub-01,patient",
    "no prefix": b"group;Participant ID\npatient;01\n",
    "zero dropped": b"participant_id\tgroup\n1\tpatient\n\t\n",
    "space and capitals": b"Our people\n\nparticipant_id\tgroup\nSub-01 \tpatient\n",
    "UTF-16": "participant_id\tgroup\r\nsub-01\tpatient\r\n".encode("utf-16"),
    "cp1251": 'participant_id\tgroup\tnote\nsub-01\tpatient\t"Иванов,\nочки"\n'.encode("cp1251"),
}


@pytest.fixture
def study(tmp_path):
    write_set(new_study(tmp_path / "study") / "sets")
    return tmp_path / "study"


@pytest.mark.parametrize("saved", SAVED)
def test_a_returning_person_keeps_their_row_and_a_new_one_is_only_added(tmp_path, saved):
    path = tmp_path / "participants.tsv"
    path.write_bytes(SAVED[saved])
    (tmp_path / "sub-01").mkdir()
    list_participants(tmp_path)
    assert path.read_bytes() == SAVED[saved]
    (tmp_path / "sub-02").mkdir()
    list_participants(tmp_path)
    added = path.read_bytes().removeprefix(SAVED[saved]).decode("utf-16-le" if saved == "UTF-16" else "ascii")
    assert added.count("sub-02") == 1 and "01" not in added
    assert read_groups(tmp_path, None, []) == {"01": "patient"}


def test_groups_have_one_spelling_and_survive_an_empty_second_row(tmp_path):
    rows = [
        "sub-1\tpatient",
        "sub-2\tPatient ",
        "sub-3\tpatient",
        "sub-4\tâgé",
        "sub-5\ta\u0302ge\u0301",
        "sub-1\tn/a",
    ]
    path, notes = tmp_path / "participants.tsv", []
    path.write_text("\n".join(["participant_id\tgroup", *rows]), encoding="utf-8")
    assert list(read_groups(tmp_path, None, notes).values()) == ["patient"] * 3 + ["âgé"] * 2
    assert notes[0] == "In the column group, 'Patient' was taken to be 'patient'."
    path.write_text("participant_id\tgroup\nsub-1\told\n1\tyoung\n")
    with pytest.raises(InputError, match="row 3: an earlier row gives sub-1 another group"):
        read_groups(tmp_path, None, [])


def test_a_corrected_id_is_nowhere_any_more_and_its_sessions_resume(study):
    sit(study, "typo", "y"), sit(study, "02")
    clips = write_clips(study / "clips", n_frames=6)
    run_mtv_session(clips, "typo", "simulated", study=study, display=FakeDisplay().opener)
    (study / "participants.tsv").write_text("participant_id\tage\nsub-typo\t25\nsub-02\t30\n")
    before = read_rsvp_trials(study)
    run_command("participant", "rename", "typo", "sub-01", "--study", study)
    assert not [path for path, content in contents(study).items() if b"typo" in content + bytes(path)]
    assert not list(study.rglob("*typo*"))
    assert read_rsvp_trials(study).equals(before.replace({"subject": {"typo": "01"}}))
    assert [clip.name.subject for clip in read_shown_clips(study)] == ["01"] * 3
    assert (study / "participants.tsv").read_text() == "participant_id\tage\nsub-01\t25\nsub-02\t30\n"
    assert sit(study).trials["trial"].tolist() == [1, 2, 3, 4]
    assert bids_errors(study) == []


def test_a_session_moves_between_people_and_exposure_follows(study):
    sit(study, "01"), sit(study, "10", delay_flips=1)
    before = contents(study)
    with pytest.raises(InputError, match="sub-01 has such a session already. Nothing was changed"):
        rename_participant("10", "01", study=study)
    assert contents(study).items() >= before.items()
    rename_participant("10", "01", session="1", new_session="2", study=study)
    assert read_rsvp_trials(study).groupby("session")["exposure"].agg(set).tolist() == [{0}, {1}]
    assert set(pd.read_csv(next(study.rglob("*ses-2*events.tsv")), sep="\t")["exposure"]) == {1}
    rename_participant("01", "03", session="2", study=study)
    assert set(read_rsvp_trials(study)["exposure"]) == {0}
    assert (study / "participants.tsv").read_text().split() == ["participant_id", "sub-01", "sub-03"]


def test_capitals_can_be_corrected(study):
    sit(study, "p1")
    rename_participant("p1", "P1", study=study)
    assert set(read_rsvp_trials(study)["subject"]) == {"P1"}


@pytest.mark.parametrize("n_moves", range(1, 6))
def test_a_correction_that_was_killed_finishes_when_given_again(study, monkeypatch, n_moves):
    sit(study, "10")
    moves, real_replace = [None] * n_moves, Path.replace
    with monkeypatch.context() as crash, pytest.raises(IndexError):
        crash.setattr(Path, "replace", lambda path, target: (moves.pop(), real_replace(path, target)))
        rename_participant("10", "01", study=study)
    rename_participant("10", "01", study=study)
    assert account_of(study) == (4, 4, "")


def test_a_backup_that_brings_back_the_old_id_does_not_count_twice(study, tmp_path):
    sit(study, "10")
    backup = shutil.copytree(study, tmp_path / "backup")
    rename_participant("10", "99", study=study)
    shutil.copytree(backup, study, dirs_exist_ok=True)
    on_disk, analysed, named = account_of(study)
    assert (on_disk, analysed) == (8, 4) and "sub-10_ses-1_task-rsvp: the same session as sub-99" in named


def test_a_withdrawn_participant_leaves_whole_and_stays_out(study, tmp_path):
    sit(study, "ann"), sit(study, "anna")
    (study / "participants.tsv").write_bytes(
        "participant_id,town\r\nann,Омск\r\nanna,Тула\r\n".encode("cp1251")
    )
    backup, theirs = shutil.copytree(study, tmp_path / "backup"), contents(study / "sourcedata" / "sub-ann")
    run_command("participant", "withdraw", "ann", "--study", study)
    outside = tmp_path / "study_withdrawn" / "sub-ann"
    assert contents(outside / "sourcedata" / "sub-ann") == theirs and events_path(outside, "ann").exists()
    assert (outside / "participants.tsv").read_text("cp1251").split() == ["participant_id,town", "ann,Омск"]
    assert (study / "participants.tsv").read_text("cp1251").split() == ["participant_id,town", "anna,Тула"]
    assert account_of(study) == (4, 4, "")
    shutil.copytree(backup, study, dirs_exist_ok=True)
    on_disk, analysed, named = account_of(study)
    assert (on_disk, analysed) == (8, 4) and "sub-ann_ses-1_task-rsvp: this session was withdrawn" in named
    run_command("participant", "withdraw", "ann", "--study", study)
    assert contents(outside.with_name("sub-ann_2") / "sourcedata" / "sub-ann") == theirs


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["withdraw", "02"], "has no sub-02"),
        (["withdraw", "../sets"], "BIDS allows only letters"),
        (["withdraw", "01", "--to", "old"], "lies inside the study"),
        (["rename", "02", "03"], "has no sub-02"),
        (["rename", "01", "01"], "has that ID already"),
        (["rename", "01", "02", "--session", "2"], "has no sub-01 with a session 2"),
        (["rename", "01", "02", "--new-session", "2"], "needs --session"),
    ],
)
def test_a_correction_that_makes_no_sense_changes_nothing(study, monkeypatch, arguments, message):
    sit(study)
    monkeypatch.chdir(study)
    before = contents(study)
    with pytest.raises(InputError, match=message):
        run_command("participant", *arguments)
    assert contents(study) == before


def test_nobody_is_renamed_during_their_session(study):
    sit(study, keys="y")
    with open_study(study).locked("sub-01_ses-1_task-rsvp", ""), pytest.raises(InputError, match="in use"):
        rename_participant("01", "02", study=study)


def test_withdrawing_also_moves_records_that_a_merge_left_one_level_down(study, tmp_path):
    sit(study, "ann")
    shutil.copytree(study / "sourcedata", study / "laptop" / "sourcedata")
    shutil.copy(study / "participants.tsv", study / "participants (1).tsv")
    other_study = new_study(study / "retest")
    (other_study / "sourcedata" / "sub-ann").mkdir(parents=True)
    printed = run_command("participant", "withdraw", "ann", "--study", study)
    assert list(study.rglob("sub-ann")) == [other_study / "sourcedata" / "sub-ann"]
    assert (tmp_path / "study_withdrawn" / "sub-ann" / "laptop" / "sourcedata" / "sub-ann").is_dir()
    assert "may still hold their data: participants (1).tsv, retest" in printed
