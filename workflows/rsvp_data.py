"""The trials of an RSVP analysis, from a study or from tables, joined to the sequences that were shown."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..analysis.rsvp.responses import ResponseFormat, read_responses
from ..stimuli.pictures import natural_key
from ..stimuli.rsvp_sets import RsvpSequence, RsvpSet, read_sets
from ..study.errors import InputError
from ..study.files import PathLike, existing_file
from ..study.folder import is_study
from ..study.rsvp_records import check_unchanged, read_rsvp_trials, recorded_sets
from ..study.sessions import read_sessions

_TIMING_FAULTS = {
    "late_near_target": "timing: the target or a neighbour stayed on screen too long",
    "too_fast": "timing: the stream ran too fast",
}
_COLUMNS = ("subject", "sequence", "source", "condition", "target_present", "response", "rt_ms", "exposure")


@dataclass(frozen=True)
class RsvpData:
    """Trials, and what is known of their sequences.

    Attributes
    ----------
    trials
        A row for each trial: `subject`, `sequence`, `source`, `condition`, `target_present`, `response`,
        `rt_ms`, `exposure` (earlier views of the target), `hit_rate` (what the set promised) and
        `exclusion` (why it does not count, or empty).
    sequences
        Those that were shown and are in a set, by name.
    picture_problem
        Why their pictures cannot be analysed, if they cannot.
    sessions
        The plans of a study's sessions, with their settings and screens.
    """

    trials: pd.DataFrame
    sequences: dict[str, RsvpSequence]
    picture_problem: str | None
    simulated: bool
    notes: list[str]
    sessions: Sequence[dict[str, Any]] = ()


def load_rsvp_data(
    data: PathLike,
    sets: Sequence[PathLike] = (),
    *,
    layout: ResponseFormat | None = None,
    include_simulated: bool = False,
    include_pilot: bool = False,
) -> RsvpData:
    """Read a study folder, a table of responses or a folder of tables, with the sets that were shown.

    A study knows its own sets. Simulated observers are left out where there are people, and pilot sessions
    always, unless asked for.
    """
    if Path(data).is_dir() and is_study(data):
        return _load_study(Path(data), sets, include_simulated, include_pilot)
    trials, notes = read_responses(data, layout)
    trials = _chosen_observers(trials, include_simulated, notes)
    shown_sets = read_sets(sets, check_pictures=False)
    trials = _with_answers(_with_sets(trials, shown_sets, notes))
    late = ~trials["timing_ok"].fillna(True) if "timing_ok" in trials else False
    exclusion = np.select([trials["response"].isna(), late], ["no answer", "timing: marked as faulty"], "")
    return _finished(trials.assign(exclusion=exclusion, exposure=_exposures(trials)), shown_sets, notes)


def _load_study(
    study: Path, sets: Sequence[PathLike], include_simulated: bool, include_pilot: bool
) -> RsvpData:
    trials, notes = read_rsvp_trials(study), []
    trials = trials[~trials["practice"]]
    if pilots := int(trials["pilot"].sum()):
        cure = "Add --include-pilot to analyse them."
        notes.append(
            f"{pilots:,} pilot trials are " + ("included." if include_pilot else f"left out. {cure}")
        )
        trials = trials[include_pilot | ~trials["pilot"]]
    if trials.empty:
        raise InputError(" ".join([f"{study}: no trials to analyse, practice aside.", *notes]))
    shown = _chosen_observers(trials, include_simulated, notes)
    recorded = trials.loc[shown.index]
    shown_sets, problem = read_sets(sets, check_pictures=False), None
    try:
        shown_sets = shown_sets or read_sets(recorded_sets(study, recorded), check_pictures=False)
    except InputError as error:
        problem = str(error)
    exclusion = shown["timing"].map(_TIMING_FAULTS).mask(shown["interrupted"], "interrupted").fillna("")
    shown = shown.rename(columns={"source_sequence": "source", "response_ms": "rt_ms"})
    shown = _with_sets(shown.assign(exclusion=exclusion, place=str(study)), shown_sets, notes)
    loaded = _finished(shown, shown_sets, notes)
    problem = problem or loaded.picture_problem or _changes(recorded, list(loaded.sequences.values()))
    keys = ["subject", "session", "pilot", "simulated"]
    used = set(recorded[keys].itertuples(index=False, name=None))
    plans = [each.plan for each in read_sessions(study, "rsvp") if tuple(map(each.plan.get, keys)) in used]
    return replace(loaded, picture_problem=problem, sessions=plans)


def _changes(trials: pd.DataFrame, sequences: Sequence[RsvpSequence]) -> str | None:
    try:
        check_unchanged(trials, sequences)
    except InputError as error:
        return str(error)
    return None


def _chosen_observers(trials: pd.DataFrame, include_simulated: bool, notes: list[str]) -> pd.DataFrame:
    """Keep people and simulated observers apart, unless asked to mix them."""
    simulated = (
        trials.reindex(columns=["simulated"])["simulated"].astype("boolean").fillna(False).astype(bool)
    )
    trials = trials.assign(simulated=simulated)
    if simulated.all() or not simulated.any():
        return trials
    if include_simulated:
        notes.append("People and simulated observers are mixed, as asked.")
        return trials.assign(subject=trials["subject"].mask(simulated, trials["subject"] + " (simulated)"))
    notes.append(
        f"{simulated.sum():,} simulated trials are left out. Add --include-simulated to mix them in."
    )
    return trials[~simulated]


def _with_sets(trials: pd.DataFrame, sets: Sequence[RsvpSet], notes: list[str]) -> pd.DataFrame:
    """Complete the trials from the sets, which must agree with them about where there is a target."""
    optional = ["source", "condition", "target_present", "hit_rate", "rt_ms"]
    trials = trials.reindex(columns=trials.columns.union(optional))
    trials = trials.astype({"source": object, "condition": object, "target_present": "boolean"})
    if sets:
        known = _set_facts(sets).reindex(trials["sequence"]).set_axis(trials.index)
        _refuse(
            trials,
            trials["target_present"] != known["target_present"],
            "contradicts its set about the target",
        )
        unknown = trials["sequence"][known["source"].isna()]
        if len(unknown) == len(trials):
            _refuse(trials, known["source"].isna(), "is in none of the sets", "Give the set that was shown.")
        if len(unknown):
            notes.append(
                f"{unknown.nunique():,} sequences, such as {unknown.iloc[0]!r}, are in none of the sets."
            )
        names_orderings = trials.groupby(known["source"])["condition"].nunique().max() >= 2
        if not names_orderings:
            trials["condition"] = None
        trials = trials.assign(**{name: known[name].fillna(trials[name]) for name in known.columns})
    cause = "is in none of the sets" if sets else "has no target_present"
    _refuse(
        trials, trials["target_present"].isna(), cause, "Give its set with --set, or fill target_present."
    )
    first = trials.groupby("sequence")["target_present"].transform("first")
    _refuse(trials, trials["target_present"] != first, "has a target in some rows and none in others")
    if "target_position" in trials:
        position = trials["target_position"].where(trials["target_present"].astype(bool)).astype("Float64")
        first = position.groupby(trials["sequence"]).transform("first")
        _refuse(
            trials, position != first, "has two target positions", "Give each sequence a name of its own."
        )
    filled = trials.fillna({"source": trials["sequence"], "condition": "original"})
    filled["condition"] = filled["condition"].str.lower()
    return filled.astype({"target_present": bool, "hit_rate": float, "rt_ms": float})


def _set_facts(sets: Sequence[RsvpSet]) -> pd.DataFrame:
    """Describe each sequence. Those that show one target share a source, whatever their sets call it."""
    parts, source_of_target = [], {}
    for one in sets:
        sources = [
            source_of_target.setdefault(each.pictures[each.target_position - 1], each.source)
            if each.target_position
            else each.source
            for each in one.sequences
        ]
        facts = {
            "source": sources,
            "condition": [_condition(each, one) for each in one.sequences],
            "target_present": pd.array(
                [each.target_position is not None for each in one.sequences], "boolean"
            ),
            "hit_rate": one.table.numbers("hit_rate").to_numpy() if "hit_rate" in one.table else np.nan,
        }
        parts.append(pd.DataFrame(facts, [each.name for each in one.sequences]))
    return pd.concat(parts)


def _condition(sequence: RsvpSequence, rsvp_set: RsvpSet) -> str | None:
    """Return the condition as far as the set tells it. Where it does not, the responses may."""
    if "condition" in rsvp_set.table:
        return sequence.condition
    return None if sequence.source == sequence.name else "reordered"


def _refuse(trials: pd.DataFrame, wrong: pd.Series, cause: str, cure: str = "Check the names.") -> None:
    for trial in trials[wrong.fillna(False).astype(bool)].head(1).itertuples():
        raise InputError(f"{trial.place}: sequence {trial.sequence!r} {cause}. {cure}")


def _with_answers(trials: pd.DataFrame) -> pd.DataFrame:
    """Turn right or wrong, where that is all that a table has, into yes or no."""
    answers = trials.reindex(columns=["response", "correct"]).astype("boolean")
    return trials.assign(response=answers["response"].fillna(answers["correct"] == trials["target_present"]))


def _exposures(trials: pd.DataFrame) -> pd.Series:
    """Count each observer's earlier views of a target, taking sessions and then rows in order."""
    if "session" in trials:
        sessions = trials["session"].fillna("")
        rank = {name: index for index, name in enumerate(sorted(set(sessions), key=natural_key))}
        trials = trials.iloc[np.argsort(sessions.map(rank).to_numpy(), kind="stable")]
    counted = trials.groupby(["subject", "source"]).cumcount()
    return (trials["earlier_views"].fillna(counted) if "earlier_views" in trials else counted).astype(int)


def _finished(trials: pd.DataFrame, sets: Sequence[RsvpSet], notes: list[str]) -> RsvpData:
    shown = set(trials["sequence"])
    sequences = {each.name: each for one in sets for each in one.sequences if each.name in shown}
    problem = None if sequences else "No set was given. Name the sets that were shown with --set."
    try:
        for picture in dict.fromkeys(picture for each in sequences.values() for picture in each.pictures):
            existing_file(picture)
    except InputError as error:
        problem = str(error)
    kept = trials[[*_COLUMNS, "hit_rate", "exclusion"]].sort_values("exposure", kind="stable")
    return RsvpData(kept.reset_index(drop=True), sequences, problem, bool(trials["simulated"].any()), notes)
