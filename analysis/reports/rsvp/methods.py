"""A methods paragraph, filled from what was measured."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from ....core.labels import spans
from ....core.notebook import counted
from ....core.results import software_versions
from ....stimuli.rsvp.sequences import RsvpSequence
from ....stimuli.rsvp.timing import BLINK_MS, Timing
from ....study.inclusion import listed_subjects
from ....study.rsvp.records import takes_early_answers
from ....study.rsvp.staircase import N_STEPS
from ...rsvp.behaviour import is_held
from ...rsvp.thresholds import RUN_IN_SHARE
from ..report import Section
from .parts import Part, ReportInputs


def methods_text(
    trials: pd.DataFrame,
    sequences: Sequence[RsvpSequence],
    sessions: Sequence[Mapping[str, Any]],
    numbers: Mapping[str, Any],
    *,
    simulated: bool,
    n_other_trials: int,
    excluded: Mapping[str, str],
) -> str:
    """Describe the study. `numbers` are the report's, and `sessions` the plans that a study recorded.

    `n_other_trials` were recorded as part of the study, but are not among `trials`. Nor are the observers who were
    `excluded`.
    """
    sentences = [
        _observers(trials, simulated),
        *_stimuli(trials, sequences, sessions),
        *_procedure(trials),
        _exclusions(trials),
    ]
    if n_other_trials:
        sentences.append(
            f"That does not count {n_other_trials:,} further trials, which were damaged, duplicated or shown at "
            "another rate."
        )
    if excluded:
        reasons = "; ".join(f"{listed_subjects([subject])}, {reason}" for subject, reason in excluded.items())
        sentences.append(f"We left out {counted(len(excluded), 'further observer')}: {reasons}.")
    if numbers["behaviour"]["d_prime"] is not None:
        sentences.append(
            "We computed d' and the criterion for each observer, moving rates of 0 or 1 by half a trial."
        )
    sentences += _design_analyses(numbers)
    if "reason" not in numbers["difficulty"]:
        sentences.append(
            "A sequence was hard if at most 1 in 8 observers found its target, and easy if at least 7 in 8 did."
        )
    if "table_1" in numbers["surprise"]:
        sentences.append(
            "Bayesian surprise in intensity, colour and orientation was computed at six time scales, as in Mundhenk, "
            "Einh\u00e4user and Itti (2009), and analysed within five pictures of the target in original orderings."
        )
    if "time_courses" in numbers["surprise"]:
        sentences.append(
            "Easy and hard sequences were compared by Welch's t tests with Bonferroni's correction."
        )
    if "contrasts" in numbers["retest"]:
        designs = "; ".join(dict.fromkeys(numbers["retest"]["contrasts"]["design"]))
        sentences.append(
            f"Conditions were compared on the same targets by a linear probability model ({designs}), with standard "
            "errors that treat both observers and targets as samples, and Holm's correction."
        )
        if numbers["retest"]["d_prime_contrasts"]["p"].notna().any():
            sentences.append(
                "False alarms were compared likewise, and d' of the mean rates by a one-sided jackknife "
                "test over observers. An effect of order needed hits and d' to differ in the same direction."
            )
    return " ".join([*sentences, f"Analyses used surpriselab {software_versions()['surpriselab']}."])


def _span(values: Iterable[float], specification: str = ",g") -> str:
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(format(value, specification) for value in (ordered[0], ordered[-1])))


def _observers(trials: pd.DataFrame, simulated: bool) -> str:
    counts = trials["subject"].value_counts()
    noun = "simulated observer" if simulated else "observer"
    who = f"{len(counts)} {noun}s" if len(counts) > 1 else f"{len(counts)} {noun}"
    task = "which target was in rapid streams of photographs"
    if "category_response" not in trials:
        task = "whether rapid streams of photographs held a target"
    return (
        f"{who} reported {task}, in {_span(counts)} trials each. "
        f"There were {trials['sequence'].mask(is_held(trials), trials['source']).nunique():,} sequences, and "
        f"{trials['target_present'].mean():.0%} of trials had a target."
    )


def _stimuli(
    trials: pd.DataFrame, sequences: Sequence[RsvpSequence], sessions: Sequence[Mapping[str, Any]]
) -> list[str]:
    sentences = []
    if positions := [each.target_position for each in sequences if each.target_position]:
        lengths = _span(len(each.pictures) for each in sequences)
        sentences.append(f"Each had {lengths} pictures, with the target at position {_span(positions)}.")
    timings = sorted(set(map(Timing, trials["picture_ms"], trials["blank_ms"])))
    # The paper's timing may only have been assumed, for a table that gives none.
    if timings != [Timing()] or any(each.picture_ms for each in sequences):
        sentences.append(f"Each picture was shown for {' or '.join(map(str, timings))}.")
    if on_screen := [plan for plan in sessions if plan.get("refresh_hz")]:
        rate = _span((timing.rate_hz for timing in timings), ".4g")
        refresh = _span((plan["refresh_hz"] for plan in on_screen), ".1f")
        distances = [plan["screen"]["distance_cm"] for plan in on_screen]
        viewed = f", viewed from {_span(distances)} cm" if all(distances) else ""
        sentences.append(
            f"They were shown at {rate} Hz on a display measured at {refresh} Hz{viewed}. "
            "Response times count from the first picture."
        )
        n_early = sum(map(takes_early_answers, on_screen))
        if n_early in (0, len(on_screen)):
            sentences.append(
                f"Keys pressed before the question {'counted as answers' if n_early else 'were ignored'}."
            )
        else:
            sentences.append(
                f"Keys pressed before the question counted as answers in {n_early} of the {len(on_screen)} sessions."
            )
    return sentences


def _procedure(trials: pd.DataFrame) -> list[str]:
    """Describe what goes beyond one target and a yes or no."""
    sentences = []
    if "second_response" in trials and "lag" in trials:
        both = trials[trials["second_target_present"].fillna(False).astype(bool)]
        sentences.append(
            f"In {len(both) / len(trials):.0%} of trials a second target followed, at lag "
            f"{spans(map(int, both['lag'].dropna()))}, and a second question asked about it."
        )
    for prefix, target in (("", "the target"), ("second_", "the second target")):
        if f"{prefix}category_response" in trials:
            sentences.append(f"Observers named the category of {target}, and a hit needed the right one.")
        if f"{prefix}confidence" in trials:
            sentences.append(f"Observers rated their confidence about {target}.")
    if "question" in trials and not trials.filter(like="confidence").empty:
        sentences.append("Ratings above the middle of the scale counted as yes.")
    if is_held(trials).any():
        sentences.append(
            "A weighted up-down staircase (Kaernbach, 1991) aimed at a hit rate of "
            f"{_span(trials['hold'].dropna(), '.0%')}, by choosing among {N_STEPS} orders of each sequence "
            "that differed "
            f"in masking. Thresholds are the mean masking shown after the first {RUN_IN_SHARE:.0%} of targets."
        )
    return sentences


def _design_analyses(numbers: Mapping[str, Any]) -> list[str]:
    sentences, compared = [], []
    if "areas" in numbers.get("roc", {}):
        sentences.append("The area under each observer's ROC curve was found by the trapezoid rule.")
    if pd.notna(numbers.get("hits_by", {}).get("rate", {}).get("hits", {}).get("p")):
        compared.append("hits at the slowest and the fastest rate")
    if any("reason" not in test for test in numbers.get("blink", {}).get("contrasts", [])):
        compared.append("T2 given T1 at {} to {} ms after T1 and at longer lags".format(*BLINK_MS))
    if "hold" in numbers:
        sentences.append(
            "Whether order affected hits was tested by replaying the staircases with shuffled answers."
        )
    if compared:
        sentences.append(
            f"We compared {', and '.join(compared)}, by a linear probability model with standard errors that treat "
            "both observers and targets as samples, and Holm's correction."
        )
    return sentences


def _exclusions(trials: pd.DataFrame) -> str:
    reasons = trials["exclusion"][trials["exclusion"] != ""].value_counts()
    if reasons.empty:
        return "None of their trials was left out."
    listed = "; ".join(f"{reason}, {count:,}" for reason, count in reasons.items())
    verb = "was" if reasons.sum() == 1 else "were"
    return (
        f"{counted(reasons.sum(), 'trial')} ({reasons.sum() / len(trials):.1%}) {verb} left out ({listed})."
    )


def methods_part(inputs: ReportInputs) -> Part:
    """Return the methods, which quote the numbers of the other parts."""
    data = inputs.data
    text = methods_text(
        data.trials,
        list(data.sequences.values()),
        data.sessions,
        inputs.numbers,
        simulated=data.simulated,
        n_other_trials=data.n_other_trials,
        excluded=data.excluded,
    )
    return Section("Methods", [text]), text
