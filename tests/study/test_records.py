"""RSVP records under mishaps: backups, merges, damage and locked files."""

import errno
import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

from support.lab import bids_errors, new_study, write_set
from support.sessions import account_of, contents, events_path, record_folder, sit
from support.tutorial import run_command
from surpriselab.core import files
from surpriselab.core.partials import staging_folder
from surpriselab.study import InputError, read_rsvp_trials
from surpriselab.workflows import report_rsvp

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format_1" / "study"


def lab_study(folder, seed=0):
    write_set(new_study(folder) / "sets", 6, seed=seed)
    return folder


@pytest.fixture
def study(tmp_path):
    return lab_study(tmp_path / "study")


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(files, "_PAUSES_S", (0, 0))


def lock(monkeypatch, name_ending, times=10**6):
    """Refuse to write or replace a file, as Windows does while another program has it open."""
    refusals, real_open, real_replace = iter(range(times)), Path.open, Path.replace

    def check(path):
        if str(path).endswith(name_ending) and next(refusals, None) is not None:
            raise PermissionError(errno.EACCES, "Permission denied", str(path))

    def opening(path, mode="r", *arguments, **options):
        return ("r" not in mode and check(path)) or real_open(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", opening)
    monkeypatch.setattr(Path, "replace", lambda path, target: check(target) or real_replace(path, target))


@pytest.fixture
def restored(study):
    """A study whose journal went back from four trials to two. Returns the newer journal."""
    journal = record_folder(study) / "journal.jsonl"
    sit(study, keys="y")
    older = journal.read_bytes()
    sit(study, keys="n")
    newer = journal.read_bytes()
    journal.write_bytes(older)
    return newer


def test_an_older_journal_shrinks_nothing_when_resuming_is_declined(study, restored):
    before, questions = contents(study), []
    with pytest.raises(InputError, match="left as it is"):
        sit(study, confirm_resume=questions.append)
    assert contents(study) == before
    assert "stopped after trial 4 of 6. 2 trial(s) cannot be analysed" in questions[0]
    on_disk, analysed, named = account_of(study)
    assert (on_disk, analysed) == (4, 1)
    assert "Left out 2 trials of sub-01_ses-1_task-rsvp: they are in the session's other files" in named


def test_after_an_older_journal_no_trial_is_shown_again_and_the_newer_one_can_be_put_back(study, restored):
    before = events_path(study).read_bytes()
    assert sit(study).trials["trial"].tolist() == [1, 2, 5, 6]
    assert events_path(study).read_bytes().startswith(before)
    for table in (events_path(study), record_folder(study) / "pictures.tsv"):
        assert pd.read_csv(table, sep="\t")["trial"].unique().tolist() == [1, 2, 3, 4, 5, 6]
    (record_folder(study) / "journal-2.jsonl").write_bytes(restored)
    assert read_rsvp_trials(study)["response"].tolist() == [True, pd.NA, False, pd.NA, True, True]


@pytest.mark.parametrize("name", ["journal (Ann's conflicted copy).jsonl", "journal.sync-conflict-1-A.jsonl"])
def test_a_conflict_copy_of_the_journal_is_read_with_it(study, restored, name):
    (record_folder(study) / name).write_bytes(restored)
    assert account_of(study)[:2] == (4, 2)
    (record_folder(study) / "journal.jsonl").unlink()
    assert account_of(study)[:2] == (4, 2)


def test_journals_that_disagree_about_an_answer_are_named(study):
    sit(study, keys="yn")
    journal = record_folder(study) / "journal.jsonl"
    journal.with_stem("journal-2").write_text(
        journal.read_text().replace('"response": false', '"response": true')
    )
    assert "journal-2.jsonl has another answer to trial 2" in account_of(study)[2]


def test_a_trial_shown_on_two_computers_counts_once_and_the_other_is_named(study, tmp_path):
    sit(study, keys="y")
    other = shutil.copytree(study, tmp_path / "other")
    sit(study), sit(other, keys="nnnn")
    shutil.copy(record_folder(other) / "journal.jsonl", record_folder(study) / "journal-LAB2.jsonl")
    on_disk, analysed, named = account_of(study)
    assert (on_disk, analysed) == (
        10,
        5,
    ) and "Left out 4 trials of sub-01_ses-1_task-rsvp: shown a second" in named


@pytest.mark.parametrize("swapped", ["journal.jsonl", "session.json"])
def test_a_journal_is_never_read_against_another_computers_plan(study, tmp_path, swapped):
    other = lab_study(tmp_path / "other")  # the same set, seed and ID give the very same order
    sit(study, keys="yyy"), sit(study, "02"), sit(other, keys="nnn")
    shutil.copy(record_folder(other) / swapped, record_folder(study) / swapped)
    before = contents(study)
    on_disk, analysed, named = account_of(study)
    assert (on_disk, analysed) == (10, 6)
    assert "Left out 4 trials of sub-01_ses-1_task-rsvp: journal.jsonl does not belong with this" in named
    with pytest.raises(InputError, match="does not belong.*give another `session`"):
        sit(study)
    assert contents(study) == before


@pytest.mark.parametrize("evidence", ["time", "events"])
def test_a_journal_of_format_1_is_checked_against_its_plan_too(tmp_path, evidence):
    study = shutil.copytree(FORMAT_1, tmp_path / "study")
    path = record_folder(study) / "session.json"
    plan = json.loads(path.read_bytes())
    if evidence == "time":
        plan["created"] = plan["created"].replace("T05", "T04")
    else:
        plan["trials"].reverse()
    path.write_text(json.dumps(plan))
    assert (
        "Left out 16 trials of sub-01_ses-1_task-rsvp: journal.jsonl does not belong" in account_of(study)[2]
    )


def test_another_computers_events_table_is_named_and_not_added_to(study, tmp_path):
    other = lab_study(tmp_path / "other")
    sit(study, keys="yy"), sit(other, delay_flips=3)
    shutil.copy(events_path(other), events_path(study))
    assert account_of(study)[:2] == (8, 2)
    with pytest.raises(InputError, match="another computer's session of the same name"):
        sit(study)
    events_path(study).unlink()
    assert sit(study).trials["trial"].tolist() == [1, 2, 3, 4, 5, 6]


def without_key(path, key):
    path.write_text(json.dumps({k: v for k, v in json.loads(path.read_bytes()).items() if k != key}))


DAMAGE = {
    "empty journal": (lambda folder: (folder / "journal.jsonl").write_text(""), "not in its journal.jsonl"),
    "no journal": (lambda folder: (folder / "journal.jsonl").unlink(), "not in its journal.jsonl"),
    "no plan": (lambda folder: (folder / "session.json").unlink(), "its session.json is missing"),
    "empty plan": (lambda folder: (folder / "session.json").write_text(""), "its session.json is damaged"),
    "plan lacks a field": (lambda folder: without_key(folder / "session.json", "sets"), "is damaged"),
    "later format": (lambda folder: (folder / "session.json").write_text('{"format_version": 99}'), "later"),
    "no source data": (lambda folder: shutil.rmtree(folder.parents[1]), "folder under sourcedata is missing"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_session_is_named_everywhere_and_blocks_nobody_else(study, tmp_path, damage):
    (spoil, reason), report = DAMAGE[damage], tmp_path / "report.html"
    sit(study, "anna")
    spoil(record_folder(study, "anna"))
    assert sit(study, "02").n_remaining == 0
    printed = run_command("rsvp", "report", study, "-o", report)
    assert "Trials: 12, of which 6 analysed" in printed
    for text in (printed, report.read_text(encoding="utf-8")):
        assert "Left out 6 trials of sub-anna_ses-1_task-rsvp" in text and reason in text
    with pytest.warns(UserWarning, match="sub-anna"):
        assert len(read_rsvp_trials(study)) == 6
    assert sit(study, "anna", session="2").n_remaining == 0


def test_copied_folders_stray_files_and_people_without_data_are_named(study):
    sit(study)
    shutil.copytree(study / "sourcedata" / "sub-01", study / "sourcedata" / "sub-01 (1)")
    shutil.copytree(study / "sourcedata" / "sub-01", study / "sourcedata" / "sub-07")
    shutil.copytree(study / "sourcedata" / "sub-01", study / "from lab 2" / "sourcedata" / "sub-01")
    shutil.copytree(record_folder(study), study / "sourcedata" / "sub-01 (1)" / "ses-1" / "task-mtv")
    (events_path(study).parent / "notes.txt").write_text("sleepy")
    (events_path(study).parent / ".DS_Store").write_text("")
    with (study / "participants.tsv").open("a") as table:
        table.write("sub-09\n")
    on_disk, analysed, named = account_of(study)
    assert (on_disk, analysed) == (24, 6)
    for name in ("sub-01 (1)/", "from lab 2/", "sub-07_ses-1_task-rsvp: its session.json is that of sub-01"):
        assert name in named
    assert "notes.txt: not part of" in named and "sub-09: in participants.tsv" in named and "DS_" not in named


@pytest.mark.parametrize(
    ("spoil", "n_answers"),
    [
        (lambda data: data[:-40] + b"\0" * 20 + data[-20:], 3),
        (lambda data: data[: data.index(b'"end", "trial": 3')].ljust(len(data), b"\0"), 2),
        (lambda data: data.replace(b'"start", "trial": 2', b"\xff\xfe"), 3),
        (lambda data: data.replace(b'"event": "sitting"', b""), 3),
        (lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n").rstrip(), 3),
    ],
    ids=["zeros in the last line", "zeros over several", "a start", "the sitting", "saved by Notepad"],
)
@pytest.mark.filterwarnings("ignore:.*sub-01")
def test_damage_to_a_journal_costs_only_its_lines_and_the_session_resumes(study, spoil, n_answers):
    sit(study, keys="yyy")
    journal = record_folder(study) / "journal.jsonl"
    journal.write_bytes(damaged := spoil(journal.read_bytes()))
    assert account_of(study)[:2] == (4, n_answers)
    sit(study)
    assert account_of(study)[:2] == (6, n_answers + 2)
    assert journal.read_bytes().startswith(damaged)
    assert pd.read_csv(events_path(study), sep="\t")["response"].count() == 5


@pytest.mark.parametrize(
    "name", ["session.json", "journal.jsonl", "events.tsv", "events.json", "participants.tsv"]
)
def test_a_file_that_is_held_for_a_moment_changes_nothing(study, monkeypatch, name):
    lock(monkeypatch, name, times=1)
    summary = sit(study)
    assert (summary.hits, summary.n_remaining) == (3, 0) and "could not" not in " ".join(summary.notes)
    assert len(pd.read_csv(events_path(study), sep="\t")) == 6


@pytest.mark.parametrize("name", ["events.tsv", "pictures.tsv", "participants.tsv"])
def test_a_table_that_stays_open_in_excel_stops_no_session_and_catches_up(
    study, monkeypatch, impatient, name
):
    sit(study, "00"), sit(study, keys="y")
    (study / "participants.tsv").write_text("participant_id\nsub-00\n")
    with monkeypatch.context() as excel:
        lock(excel, name)
        summary = sit(study)
    assert summary.n_remaining == 0 and f"{name} could not be written" in summary.notes[-1]
    with pytest.raises(InputError, match="already finished"):
        sit(study)
    assert len(pd.read_csv(events_path(study), sep="\t")) == 6
    assert bids_errors(study) == []


def test_a_journal_that_stays_locked_loses_no_answer(study, monkeypatch, impatient):
    sit(study, keys="y")
    lock(monkeypatch, "journal.jsonl")
    sit(study, keys="nynn")
    assert read_rsvp_trials(study)["response"].tolist() == [True, pd.NA, False, True, False, False]


def test_an_events_table_that_the_lab_edited_keeps_its_edits(study):
    sit(study, keys="yy")
    edited = pd.read_csv(events_path(study), sep="\t").assign(remark="Ωk").iloc[::-1]
    edited.to_csv(
        events_path(study), sep=";", decimal=",", index=False, encoding="utf-16", lineterminator="\r\n"
    )
    sit(study)
    table = pd.read_csv(events_path(study), sep=";", encoding="utf-16")
    assert table["trial"].tolist() == [3, 2, 1, 4, 5, 6] and table["remark"].count() == 3
    assert account_of(study)[:2] == (6, 5)


def merged_with_other_pictures(study, tmp_path):
    other = lab_study(tmp_path / "other", seed=1)
    sit(study, "01"), sit(study, "02"), sit(other, "03", keys="nnnnnn")
    for folder in ("sub-03", "sourcedata/sub-03"):
        shutil.copytree(other / folder, study / folder)
    return other


def test_other_pictures_under_one_name_are_never_pooled(study, tmp_path):
    other = merged_with_other_pictures(study, tmp_path)
    numbers = report_rsvp(study, tmp_path / "report.html")
    assert numbers["notes"][0].startswith("sub-03 saw other pictures than sub-01, sub-02 under 6 of the")
    assert "The pictures of 6 of those are not here" in numbers["notes"][1]
    sequences = pd.read_csv(tmp_path / "report_files" / "sequences.csv")
    assert sorted(zip(sequences["hits"], sequences["observers"], strict=True)) == [(0, 1)] * 3 + [(2, 2)] * 3
    assert pd.read_csv(tmp_path / "report_files" / "trials.csv")["source_sequence"].nunique() == 12
    with_both = report_rsvp(study, tmp_path / "report.html", sets=[other / "sets" / "set.csv"])
    assert len(with_both["notes"]) == 1 and with_both["surprise"]["hard_sequences"] == 3


def test_a_merged_study_goes_on_with_either_set_but_not_a_third(study, tmp_path):
    merged_with_other_pictures(study, tmp_path)
    assert sit(study, "04").n_remaining == 0
    assert bids_errors(study) == []
    write_set(study / "sets", 6, seed=2)
    with pytest.raises(InputError, match="has changed since sub-01"):
        sit(study, "05")


def test_a_person_who_came_back_to_another_computer_has_seen_the_targets(study, tmp_path):
    other = lab_study(tmp_path / "other")
    sit(study), sit(other, session="2")
    shutil.copytree(other, study, dirs_exist_ok=True)
    assert read_rsvp_trials(study).groupby("session")["exposure"].agg(set).tolist() == [{0}, {1}]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="kills a forked copy of this process")
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")
def test_what_a_killed_command_left_is_removed_but_not_the_work_of_a_running_one(study):
    if (child := os.fork()) == 0:
        with staging_folder(study), files.atomic_path(study / "maps.npz") as partial:
            partial.touch()
            os._exit(0)
    os.waitpid(child, 0)
    (study / ".partial-k3x9_a1b").mkdir()
    assert len(list(study.glob(".partial-*"))) == 3
    with staging_folder(study) as running:
        run_command("rsvp", "score", study / "sets" / "set.csv", "-o", study / "scores.csv")
        assert list(study.glob(".partial-*")) == [running]
