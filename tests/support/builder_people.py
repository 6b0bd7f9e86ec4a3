"""Participants in an exported experiment, without a window: the export's own plan and record, with no PsychoPy."""

import json

from surpriselab.experiments.builder.runtime.plan import Plan
from surpriselab.experiments.builder.runtime.record import Record


class Experiment:
    """The part of PsychoPy's ExperimentHandler that a `Record` uses."""

    def __init__(self, stem, info):
        self.dataFileName, self.extraInfo, self.entries, self.thisEntry = str(stem), info, [], {}
        self.dataNames = []

    def nextEntry(self):
        self.entries.append(self.thisEntry | self.extraInfo)
        self.thisEntry = {}

    def getAllEntries(self):
        return [*self.entries, self.thisEntry]


def task_of(folder):
    return json.loads((folder / "conditions" / "task.json").read_text(encoding="utf-8"))


def take_part(
    folder,
    participant,
    key_for=lambda conditions: "y",
    *,
    session="1",
    is_pilot=False,
    to_the_end=True,
    **info,
):
    """Run a session, and return its file. It stops in the middle of a trial for which `key_for` gives None."""
    task, stem = task_of(folder), folder / "data" / f"run_{len(list(folder.glob('data/*.csv'))):02}"
    plan, experiment = Plan(folder, task, participant, session, is_pilot=is_pilot), Experiment(stem, info)
    record = Record(experiment, task, plan, is_pilot=is_pilot)
    blocks = [block for block in (plan.practice, plan.trials) if block and block.n_repeats]
    for conditions in [one.conditions[row] for one in blocks for row in one.rows or range(one.n_trials)]:
        record.begin(conditions)
        record.add_timing({"timing": "ok", "late_frames": 0})
        if (key := key_for(conditions)) is None:
            break
        record.add_answer(key, 1500 + int(conditions["sequence_number"]), focus_lost=False)
        experiment.nextEntry()
    else:
        if to_the_end:
            record.finish()
    return stem.with_suffix(".csv")


def pressing(keys):
    keys = iter(keys)
    return lambda conditions: next(keys, None)
