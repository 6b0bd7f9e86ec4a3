"""Recording simulated observers in a study, through the code that records people."""

import hashlib
import itertools
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ...core.progress import track
from ...stimuli.rsvp.sequences import RsvpSequence
from ...stimuli.rsvp.timing import pictures_ms
from ...study.folder import Study
from ...study.rsvp.bids import write_rsvp_files
from ...study.rsvp.exposure import views_so_far
from ...study.rsvp.observers import ObserverModel
from ...study.sessions import Session, read_sessions, simulated_names
from ...study.study_frames import from_study
from .design import Planner
from .material import Material, check_same_material

_TRIAL_S = 3.0
_DECISION_MS = 450  # the median, after the stream


MaskingScorer = Callable[[Sequence[RsvpSequence]], np.ndarray]


def simulate_sessions(
    study: Study,
    material: Material,
    n_observers: int,
    session: str,
    model: ObserverModel,
    masking_of: MaskingScorer,
    seed: int,
) -> pd.DataFrame:
    """Add simulated sessions to a study, and return their trials in the form of `read_rsvp_trials`."""
    traits = pd.DataFrame(
        {
            "difficulty_z": _difficulty_z(material, seed),
            "masking_z": _masking_z(material, masking_of) if model.masking_effect else 0.0,
        },
        index=[sequence.name for sequence in material.sequences],
    )
    tables = []
    with study.planning():
        names = simulated_names(study, "rsvp", session, n_observers)
        earlier = read_sessions(study.root, "rsvp")
        check_same_material(material, next(iter(names.values())), earlier)
        planner = Planner(study, material, earlier)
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


def _difficulty_z(material: Material, seed: int) -> np.ndarray:
    """Return each sequence's target difficulty, as a standard score; 0 without a target.

    The targets are ranked by a hash of their picture and given evenly spaced normal quantiles. A target
    therefore has the same difficulty in every ordering.
    """
    items = [material.item(sequence) if sequence.target_position else "" for sequence in material.sequences]
    ranked = sorted(set(items) - {""}, key=lambda item: hashlib.sha256(f"{seed} {item}".encode()).digest())
    scores = dict(zip(ranked, ndtri((np.arange(len(ranked)) + 0.5) / len(ranked)), strict=True))
    return np.array([scores.get(item, 0.0) for item in items])


def _masking_z(material: Material, masking_of: MaskingScorer) -> np.ndarray:
    """Return each sequence's masking, as a standard score; 0 without a target.

    The mean and standard deviation are those of the original orderings or, if there are fewer than two, of
    all sequences with a target.
    """
    present = np.array([sequence.target_position is not None for sequence in material.sequences])
    scores = np.zeros(len(present))
    if present.sum() > 1:
        targets = list(itertools.compress(material.sequences, present))
        masking = masking_of(targets)
        original = masking[[sequence.condition == "original" for sequence in targets]]
        reference = original if len(original) > 1 else masking
        scores[present] = (masking - reference.mean()) / (reference.std() or np.inf)
    return scores


def _answer(
    record: Session,
    model: ObserverModel,
    sensitivity_z: float,
    traits: pd.DataFrame,
    seen: Counter[str],
    seed: int,
) -> None:
    """Simulate one observer's responses to all trials of a session, and write them to its journal."""
    trials, generator = record.plan["trials"], record.name.generator(seed).spawn(1)[0]
    shown = traits.loc[[trial["sequence"] for trial in trials]]
    present = np.array([trial["target_position"] is not None for trial in trials])
    chance = model.yes_probability(
        present, np.array(sensitivity_z), shown["difficulty_z"].to_numpy(), shown["masking_z"].to_numpy()
    )
    responses = (generator.random(len(trials)) < chance).tolist()
    decisions_ms = (_DECISION_MS * generator.lognormal(0, 0.3, len(trials))).tolist()
    entries = []
    for index, trial in enumerate(trials):
        duration_ms = pictures_ms(record.plan["settings"]["rsvp"]["rate_hz"], len(trial["pictures"]))
        entries.append(
            {
                "event": "end",
                "trial": index + 1,
                "onset_s": index * _TRIAL_S,
                "duration_ms": duration_ms,
                "exposure": seen[trial["item"]],
                "late_frames": 0,
                "timing": "ok",
                "interrupted": False,
                "response": responses[index],
                "response_ms": round(duration_ms + decisions_ms[index], 3),
                "simulated": True,
            }
        )
        seen[trial["item"]] += 1
    record.append(record.begin_sitting(), *entries)
