"""Completing a table of responses from the sets that were shown."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ...core.arguments import argument, wording
from ...core.errors import InputError
from ...core.labels import label_key
from ...stimuli.rsvp.orderings import Shown, family_names
from ...stimuli.rsvp.sequences import RsvpSequence
from ...stimuli.rsvp.sets import RsvpSet


def sequences_by_name(sets: Sequence[RsvpSet]) -> dict[str, tuple[RsvpSequence, RsvpSet]]:
    """Return each sequence with its first set. A set may repeat another's sequences, but not reuse their names."""
    known: dict[str, tuple[RsvpSequence, RsvpSet]] = {}
    for one in sets:
        for sequence in one.sequences:
            first, first_set = known.setdefault(sequence.name, (sequence, one))
            if (first.pictures, first.target_position) != (sequence.pictures, sequence.target_position):
                raise InputError(
                    f"{one.label}: sequence {sequence.name!r} is also in {first_set.label}, with other pictures. "
                    "Give each sequence a name of its own."
                )
    return known


def named_as_in_sets(sequences: pd.Series, sets: Sequence[RsvpSet]) -> pd.Series:
    """Spell names as the sets do, where they differ only in capitals, spaces or Unicode form."""
    names = {sequence.name for one in sets for sequence in one.sequences}
    by_key = {label_key(name): name for name in sorted(names)}
    return sequences.map(lambda name: name if name in names else by_key.get(label_key(str(name)), name))


def completed(trials: pd.DataFrame, sets: Sequence[RsvpSet], notes: list[str]) -> pd.DataFrame:
    """Add what the sets know to the trials, which must agree with them about where there is a target."""
    optional = ["source", "condition", "target_present", "hit_rate", "rt_ms"]
    trials = trials.reindex(columns=trials.columns.union(optional))
    trials = trials.astype({"source": object, "condition": object, "target_present": "boolean"})
    if sets:
        trials = _with_set_facts(
            trials, _set_facts(sets).reindex(trials["sequence"]).set_axis(trials.index), notes
        )
    cause = "is in none of the sets" if sets else "has no target_present"
    _refuse(
        trials,
        trials["target_present"].isna(),
        cause,
        f"Give its set with {argument('sets')}, or fill target_present.",
    )
    first = trials.groupby("sequence")["target_present"].transform("first")
    _refuse(trials, trials["target_present"] != first, "has a target in some rows and none in others")
    if "target_position" in trials:
        position = trials["target_position"].where(trials["target_present"].astype(bool)).astype("Float64")
        first = position.groupby(trials["sequence"]).transform("first")
        _refuse(
            trials, position != first, "has two target positions", "Give each sequence a name of its own."
        )
    # Some tables say only whether the answer was right.
    answers = trials.reindex(columns=["response", "correct"]).astype("boolean")
    trials["response"] = answers["response"].fillna(answers["correct"] == trials["target_present"])
    _check_not_reversed(trials)
    return trials.fillna({"source": trials["sequence"], "condition": "original"})


def _check_not_reversed(trials: pd.DataFrame) -> None:
    """Refuse responses that all contradict the table's own `correct` column: yes and no must be swapped.

    This happens with numbered buttons, which count from 0, so that 1 can mean no.
    """
    marked = trials.reindex(columns=["marked_correct"])["marked_correct"].astype("boolean")
    agrees = (marked == (trials["response"] == trials["target_present"])).dropna()
    if len(agrees) and marked.any() and not agrees.any():
        example = wording(python="layout=ResponseFormat(yes='0', no='1')", command_line="--yes 0 --no 1")
        raise InputError(
            f"{trials['place'].iloc[0]}: the column 'correct' contradicts this response and every other. "
            f"Say which values mean what, as in {example}."
        )


def _with_set_facts(trials: pd.DataFrame, known: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    _refuse(
        trials, trials["target_present"] != known["target_present"], "contradicts its set about the target"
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
        trials = trials.assign(condition=None)
    return trials.assign(**{name: known[name].fillna(trials[name]) for name in known.columns})


def _described(sets: Sequence[RsvpSet]) -> dict[str, dict[str, Any]]:
    """Return `RsvpSet.described` of several sets. Where they repeat a sequence, the first set counts."""
    return {name: facts for one in reversed(sets) for name, facts in one.described().items()}


def _set_facts(sets: Sequence[RsvpSet]) -> pd.DataFrame:
    """Describe each sequence, and name its family in `source`."""
    described, known = _described(sets), sequences_by_name(sets)
    sources = family_names(Shown(one.target or one.name, one.source) for one, _ in known.values())
    rows = {}
    for (name, (sequence, its_set)), source in zip(known.items(), sources, strict=True):
        # If the set gives no condition, the table of responses may give one.
        is_unsaid = "condition" not in its_set.table and sequence.source == name
        rows[name] = {
            "source": source,
            "condition": None if is_unsaid else described[name]["condition"],
            "target_present": sequence.target_position is not None,
            "hit_rate": described[name]["hit_rate"],
        }
    return pd.DataFrame.from_dict(rows, orient="index").astype(
        {"target_present": "boolean", "hit_rate": float}
    )


def own_columns_of_sets(sequences: pd.Series, sets: Sequence[RsvpSet]) -> pd.DataFrame:
    """Return the sets' own columns, with a row for each of `sequences`."""
    cells = {name: facts["columns"] for name, facts in _described(sets).items()}
    return pd.DataFrame([cells.get(name, {}) for name in sequences], sequences.index, dtype="str")


def _refuse(trials: pd.DataFrame, wrong: pd.Series, cause: str, cure: str = "Check the names.") -> None:
    faulty = trials[wrong.fillna(False).astype(bool)]
    if len(faulty):
        trial = faulty.iloc[0]
        raise InputError(f"{trial['place']}: sequence {trial['sequence']!r} {cause}. {cure}")
