"""Recording simulated observers in a study, through the code that records people."""

from collections import Counter

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...core.progress import track
from ...study.folder import Study
from ...study.rsvp.bids import write_rsvp_files
from ...study.rsvp.exposure import views_so_far
from ...study.rsvp.observers import ObserverModel
from ...study.rsvp.records import trial_timing
from ...study.rsvp.staircase import Staircases
from ...study.sessions import Session, read_sessions, simulated_names
from ...study.study_frames import from_study
from .design import Planner
from .material import check_same_material
from .procedure import Procedure
from .simulated_answers import MaskingScorer, SimulatedAnswers, TargetTraits, target_traits

_BETWEEN_STREAMS_S = 2.0
_DECISION_MS = 450  # the median, for each question


def simulate_sessions(
    study: Study,
    procedure: Procedure,
    n_observers: int,
    session: str,
    model: ObserverModel,
    masking_of: MaskingScorer,
    seed: int,
) -> pd.DataFrame:
    """Add simulated sessions to a study, and return their trials in the form of `read_rsvp_trials`."""
    if model.blink and len(procedure.questions) < 2:
        raise InputError(
            f"{procedure.material.sets[0].label}: has no second targets, so there can be no blink."
        )
    traits = target_traits(procedure, masking_of if model.masking_effect else None, seed)
    procedure.prepare()
    tables = []
    with study.planning():
        names = simulated_names(study, "rsvp", session, n_observers)
        earlier = read_sessions(study.root, "rsvp")
        check_same_material(procedure.material, next(iter(names.values())), earlier)
        planner = Planner(study, procedure, earlier)
        for number, name in track(names.items(), "Simulating observers"):
            record = planner.new_session(name, simulation={"seed": seed, **vars(model)})
            _answer(record, model, _sensitivity_z(number, seed), traits, views_so_far(earlier, name), seed)
            tables.append(write_rsvp_files(record).trials)
    return from_study(pd.concat(tables, ignore_index=True), study)


def _sensitivity_z(number: int, seed: int) -> float:
    """Return an observer's sensitivity, as a standard score.

    Observers come in pairs with opposite scores, so that even a small group has the hit rate asked for.
    """
    return (-1) ** number * np.random.default_rng([seed, (number + 1) // 2]).normal()


def _answer(
    record: Session,
    model: ObserverModel,
    sensitivity_z: float,
    traits: list[TargetTraits],
    seen: Counter[str],
    seed: int,
) -> None:
    """Simulate one observer's responses to all trials of a session, and write them to its journal."""
    trials, generator = record.plan["trials"], record.name.generator(seed).spawn(1)[0]
    soas_ms = [sum(trial_timing(record.plan, trial)) for trial in trials]
    answers, decisions_ms = [], []
    for of_target in traits:
        answers.append(SimulatedAnswers(model, sensitivity_z, of_target, trials, soas_ms, generator))
        decisions_ms.append((_DECISION_MS * generator.lognormal(0, 0.3, len(trials))).tolist())
    staircases, entries, onset_s = Staircases(record.plan), [], 0.0
    for index, trial in enumerate(trials):
        duration_ms = response_ms = soas_ms[index] * len(trial["pictures"])
        entry = staircases.choose(trial) | {
            "event": "end",
            "trial": index + 1,
            "onset_s": round(onset_s, 6),
            "duration_ms": duration_ms,
            "exposure": seen[trial["item"]],
            "late_frames": 0,
            "timing": "ok",
            "interrupted": False,
            "simulated": True,
        }
        for of_question, its_decisions_ms in zip(answers, decisions_ms, strict=True):
            response_ms += its_decisions_ms[index]
            entry |= of_question.fields(index, trial | entry)
            entry[f"{of_question.prefix}response_ms"] = round(response_ms, 3)
        entries.append(entry)
        staircases.update(trial | entry)
        seen[trial["item"]] += 1
        onset_s += duration_ms / 1000 + _BETWEEN_STREAMS_S
    record.append(record.begin_sitting(), *entries)
