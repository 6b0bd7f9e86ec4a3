"""Observers whose answers look doubtful. They are pointed out, and kept unless the user excludes them."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
from scipy.special import ndtr

from ...core.arguments import argument, as_tuple
from ...core.errors import InputError
from ...core.labels import label_key, listed
from ...study.inclusion import listed_subjects
from .behaviour import usable
from .data import RsvpData

_LEAST_TRIALS = 10  # of each kind that a flag rests on
_LEAST_TRIALS_FOR_CHANCE = 20  # with fewer, many good observers would look like guessing
_ALPHA = 0.01
# Hits less false alarms. It spares those who did well in too few trials to prove it.
_CLEARLY_ABOVE_CHANCE = 0.25
_SAME_ANSWER_SHARE = 0.95
_FASTEST_MS = 150  # from a picture to a key that it caused
_TOO_FAST_SHARE = 0.25


def observer_flags(data: RsvpData) -> dict[str, str]:
    """Return what is doubtful about each observer who has anything doubtful."""
    trials = usable(data.trials)
    positions = {
        name: one.target_position for name, one in data.sequences.items() if data.rt_from_first_picture
    }
    onset_ms = (trials["sequence"].map(positions).astype(float).fillna(1) - 1) * (
        trials["picture_ms"] + trials["blank_ms"]
    )
    trials = trials.assign(after_target_ms=trials["rt_ms"] - onset_ms)
    flags = {
        str(subject): "; ".join(
            filter(None, [_accuracy_flag(own), _speed_flag(own["after_target_ms"].dropna())])
        )
        for subject, own in trials.groupby("subject")
    }
    return {subject: flag for subject, flag in flags.items() if flag}


def _accuracy_flag(trials: pd.DataFrame) -> str | None:
    targets, blanks = (trials["response"][trials["target_present"] == kind] for kind in (True, False))
    if min(len(targets), len(blanks)) < _LEAST_TRIALS:
        return None
    yes_rate, lead = trials["response"].mean(), targets.mean() - blanks.mean()
    rates = f"{targets.mean():.0%} hits, {blanks.mean():.0%} false alarms"
    error = (yes_rate * (1 - yes_rate) * (1 / len(targets) + 1 / len(blanks))) ** 0.5
    p_above = ndtr(-lead / error) if error else 0.5
    if 1 - p_above < _ALPHA:
        return f"below chance, as if the keys were swapped ({rates})"
    if p_above < _ALPHA or lead >= _CLEARLY_ABOVE_CHANCE:
        return None
    if max(yes_rate, 1 - yes_rate) >= _SAME_ANSWER_SHARE:
        return f"at chance, nearly always answering {'yes' if yes_rate > 0.5 else 'no'} ({rates})"
    if min(len(targets), len(blanks)) < _LEAST_TRIALS_FOR_CHANCE:
        return None
    return f"not clearly above chance ({rates})"


def _speed_flag(after_target_ms: pd.Series) -> str | None:
    share = (after_target_ms < _FASTEST_MS).mean()
    if len(after_target_ms) < _LEAST_TRIALS or share <= _TOO_FAST_SHARE:
        return None
    return f"impossibly fast ({share:.0%} of answers came too soon to be about the target)"


def with_observers_checked(data: RsvpData, exclude: Sequence[str], *, exclude_flagged: bool) -> RsvpData:
    """Leave out the observers that the user asked to, and add a note on each doubtful one who stays."""
    flags = observer_flags(data)
    excluded = dict.fromkeys(_named(data, exclude), "excluded by name")
    if exclude_flagged:
        excluded |= {subject: f"excluded as {flag}" for subject, flag in flags.items()}
    reasons = data.trials["subject"].map(excluded).dropna()
    if len(reasons) == len(data.trials):
        raise InputError(f"{data.source}: every observer would be excluded, so nothing is left to analyse.")
    flags = {subject: flag for subject, flag in flags.items() if subject not in excluded}
    notes = [f"{listed_subjects([subject])} is doubtful: {flag}." for subject, flag in flags.items()]
    if flags:
        notes.append(
            f"Doubtful observers are kept. Leave them out with {argument('exclude_flagged', True)}, "
            f"or by name with {argument('exclude')}."
        )
    return replace(
        data,
        trials=data.trials.drop(reasons.index),
        listing=data.listing.assign(left_out=reasons.combine_first(data.listing["left_out"])),
        notes=[*data.notes, *notes],
        flags=flags,
        excluded=excluded,
    )


def _named(data: RsvpData, names: Sequence[str]) -> list[str]:
    """Return the observers that the user means, however they typed their IDs."""

    def key(subject: str) -> str:
        return label_key(subject).removeprefix("sub-")

    subjects = {key(subject): subject for subject in data.listing["subject"].unique()}
    for name in as_tuple(names):
        if key(name) not in subjects:
            raise InputError(
                f"{data.source}: has no observer {name!r} to exclude. It has {listed(subjects.values())}."
            )
    included = set(data.trials["subject"])
    return [subjects[key(name)] for name in as_tuple(names) if subjects[key(name)] in included]
