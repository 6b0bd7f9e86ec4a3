"""Two computers' studies are run, damaged, restored and merged at random. Nothing may be lost or miscounted."""

import csv
import json
import os
import random
import re
import shutil
from contextlib import suppress

import pandas as pd
import pytest

from support.lab import new_study, write_set
from support.sessions import contents, sit
from surpriselab.analysis.rsvp.data import load_rsvp_data
from surpriselab.study import (
    InputError,
    ObserverModel,
    read_rsvp_trials,
    rename_participant,
    withdraw_participant,
)
from surpriselab.study.inclusion import Inclusion
from surpriselab.workflows import simulate_rsvp_sessions

# Seed 37 leaves two copies of another session's journal. Set MISHAP_SEEDS for a longer search.
SEEDS = sorted({*range(int(os.environ.get("MISHAP_SEEDS", 3))), 37})
SUBJECTS = ("01", "02", "03")


def records(study):
    return {
        path: data for path, data in contents(study).items() if re.match("sub-|sourcedata|part", str(path))
    }


def rows_on_disk(study):
    """Count trials in the raw files: each showing in a journal, and each row of an events table that is in none."""
    showings, rows = {}, []
    for path, data in records(study).items():
        session = re.search(
            r"sub-(\w+?)[/_]ses-(\w+?)[/_]task-([a-z]+)(/[^/]+|_events\.tsv)$", path.as_posix()
        )
        session = session.groups()[:3] if session else path
        if path.suffix == ".jsonl":
            for part in re.split(b"[\n\r\0]", data):
                with suppress(ValueError, KeyError, TypeError):
                    entry = json.loads(part)
                    times = showings.setdefault((session, entry["trial"]), {})
                    times[entry["sitting_id"]] = entry.get("response_ms", times.get(entry["sitting_id"]))
        elif "_events" in path.name and path.suffix == ".tsv":
            table = csv.DictReader(data.replace(b"\0", b"").decode().splitlines(), delimiter="\t")
            whole = {row["trial"]: row for row in table if row.get("simulated") is not None}
            rows += [(session, int(trial), row["response_time"]) for trial, row in whole.items()]

    def is_in_a_journal(session, trial, time_s):
        times_ms = showings.get((session, trial), {}).values()
        return any(one is None or time_s == "n/a" or abs(one - 1000 * float(time_s)) < 1 for one in times_ms)

    return sum(map(len, showings.values())) + sum(not is_in_a_journal(*row) for row in rows)


class Lab:
    def __init__(self, folder, seed):
        self.random, self.folder, self.backups = random.Random(seed), folder, {}
        self.studies = [new_study(folder / name) for name in ("a", "b")]
        for study, pictures in zip(self.studies, (0, seed % 2), strict=True):
            write_set(study / "sets", 5, seed=pictures)
        self.given, self.n_sittings = set(), 0

    def note_answers(self, trials):
        self.given |= set(trials[["fingerprint", "response", "response_ms"]].dropna().itertuples(index=False))

    def run(self, study):
        self.n_sittings += 1  # each sitting has a response time of its own
        options = {"session": self.random.choice("112"), "pilot": self.random.random() < 0.1}
        options["confirm_resume"] = lambda question: self.random.random() < 0.8
        keys = self.random.choices("yn", k=self.random.randint(0, 5))
        summary = sit(study, self.random.choice(SUBJECTS), keys, delay_flips=self.n_sittings, **options)
        self.note_answers(summary.trials[summary.trials["response_ms"] > 1099 + 1000 / 60 * self.n_sittings])

    def simulate(self, study):
        model = ObserverModel(masking_effect=0)
        self.note_answers(simulate_rsvp_sessions([study / "sets" / "set.csv"], 1, study=study, model=model))

    def rename(self, study):
        rename_participant(
            *self.random.sample(SUBJECTS, 2), session=self.random.choice([None, "1"]), study=study
        )

    def withdraw(self, study):
        withdraw_participant(self.random.choice(SUBJECTS), study=study)

    def back_up(self, study):
        self.backups[study] = records(study)

    def restore(self, study):
        self.copy_in(study, self.backups.get(study, {}), share=self.random.choice([0.4, 1]))

    def merge(self, study):
        other = next(each for each in self.studies if each != study)
        self.copy_in(study, records(other), share=self.random.choice([0.6, 1]))

    def copy_in(self, study, files, share):
        clash = self.random.choice(["replace", "skip", "keep both"])
        for path, data in sorted(files.items()):
            target = study / path
            if target.exists() and clash == "keep both":
                target = target.with_stem(f"{target.stem} (conflicted copy)")
            if self.random.random() < share and not (target.exists() and clash == "skip"):
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(data)

    def damage(self, study):
        for path, data in self.random.sample(sorted(records(study).items()), min(2, len(records(study)))):
            cut, kind = (
                self.random.randint(0, len(data)),
                self.random.choice(["gone", "empty", "cut", "zeros"]),
            )
            if kind == "gone":
                (study / path).unlink()
            else:
                (study / path).write_bytes(
                    {"empty": b"", "cut": data[:cut]}.get(kind, data[:cut].ljust(len(data), b"\0"))
                )

    def lose_folder(self, study):
        folders = sorted([*study.glob("sub-*"), *study.glob("sourcedata/sub-*")])
        if folders:
            shutil.rmtree(self.random.choice(folders))

    def check_account(self, study):
        expected, subjects = (
            rows_on_disk(study),
            {path.name for path in study.rglob("sub-*") if path.is_dir()},
        )
        try:
            loaded = load_rsvp_data(study, inclusion=Inclusion(simulated=True))
        except InputError as error:
            said = str(error)
            assert sum(map(int, re.findall(r"Left out (\d+) trial", said))) == expected, said
        else:
            account = loaded.account()
            analysed = loaded.listing[loaded.listing["left_out"] == ""]
            assert len(analysed) + sum(each.trials for each in account.left_out) == expected, account.lines()
            said = " ".join([*account.lines(), *("sub-" + analysed["subject"])])
            self.check_answers(study, analysed)
        assert all(subject in said for subject in subjects), said

    def check_answers(self, study, analysed):
        """Each answer was really given, to the pictures that it is analysed with, and is analysed once."""
        trials = read_rsvp_trials(study).loc[analysed.index]
        answers = list(trials[["fingerprint", "response", "response_ms"]].itertuples(index=False))
        assert set(answers) <= self.given
        assert pd.Series(answers)[~trials["simulated"].to_numpy()].is_unique
        assert (trials["fingerprint"].groupby(analysed["sequence"]).nunique() == 1).all()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", SEEDS)
def test_rows_on_disk_are_analysed_or_named_and_no_record_shrinks(tmp_path, seed):
    lab = Lab(tmp_path, seed)
    commands = [lab.run] * 6 + [lab.simulate]
    corrections = [lab.rename, lab.withdraw]
    mishaps = [lab.back_up, lab.restore, lab.merge, lab.damage] * 2 + [lab.lose_folder]
    opening = [lab.run, lab.run, lab.back_up]
    steps = [(step, study) for step in opening for study in lab.studies]
    steps += [
        (lab.random.choice(commands + corrections + mishaps), lab.random.choice(lab.studies))
        for _ in range(20)
    ]
    for step, study in steps:
        before = records(study)
        journals = sorted(data for path, data in contents(tmp_path).items() if path.suffix == ".jsonl")
        with suppress(InputError):
            step(study)
        if step in commands:
            after = records(study)
            for path, data in before.items():
                assert after[path].startswith(data.rstrip(b"\0")) and len(after[path]) >= len(data), path
        if step in corrections:
            assert (
                sorted(data for path, data in contents(tmp_path).items() if path.suffix == ".jsonl")
                == journals
            )
        unread = records(study)
        lab.check_account(study)
        assert records(study) == unread
