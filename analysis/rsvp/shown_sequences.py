"""The sequences that a study's participants saw, as their sessions recorded them. The sets may have changed since."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from ...core.arguments import argument
from ...core.errors import InputError
from ...core.files import readable
from ...core.labels import version_names
from ...core.snapshot import current_checksum
from ...core.workers import parallel_map
from ...stimuli.rsvp.orderings import Shown, family_names
from ...stimuli.rsvp.sequences import RsvpSequence
from ...stimuli.rsvp.set_files import DESIGN_COLUMNS
from ...stimuli.rsvp.sets import RsvpSet
from ...stimuli.rsvp_sets import read_set
from ...study.inclusion import listed_subjects
from ...study.locations import possible_places
from ...study.record_formats import Entry
from ...study.rsvp.records import trial_column_names, trial_timing
from ...study.sessions import Session

Picture = tuple[str, str]  # the path that a session recorded, and the checksum
Version = tuple[str, str]  # a sequence's name and its fingerprint


@dataclass(frozen=True)
class ShownSequences:
    """What `shown_sequences` found.

    Attributes
    ----------
    facts
        A row for each trial, with `sequence`, `source`, `condition` and `hit_rate`. Different sequences that
        were shown under one name are given distinct names here, and so are their sources.
    own_columns
        A row for each trial, with the sets' own columns.
    sequences
        By name, those whose pictures were found.
    """

    facts: pd.DataFrame
    own_columns: pd.DataFrame
    sequences: dict[str, RsvpSequence]
    picture_problem: str | None
    notes: list[str]


def shown_sequences(trials: Sequence[tuple[Session, Entry]], given_sets: Sequence[RsvpSet]) -> ShownSequences:
    """Describe some trials of a study. Sets help to find pictures that have moved, and add what a record lacks."""
    first_shown: dict[Version, tuple[Session, Entry]] = {}
    for session, trial in trials:
        first_shown.setdefault(_version(trial), (session, trial))
    stimuli = _Stimuli(list({session.name: session for session, _ in trials}.values()), given_sets)
    pictures = {version: _pictures(*shown) for version, shown in first_shown.items()}
    found = stimuli.find_pictures({picture for each in pictures.values() for picture in each})
    paths = {
        version: tuple(found[one] for one in each)
        for version, each in pictures.items()
        if found.keys() >= set(each)
    }
    names = version_names(sorted(first_shown, key=lambda version: version not in paths))
    from_sets = {
        version: stimuli.described(shown[1], pictures[version]) for version, shown in first_shown.items()
    }
    rows = [_facts(trial, from_sets[_version(trial)]) for _, trial in trials]
    shown = [_as_shown(session, trial, pictures[_version(trial)]) for session, trial in trials]
    facts = pd.DataFrame(rows, columns=["condition", "hit_rate"]).assign(
        sequence=[names[_version(trial)] for _, trial in trials], source=list(family_names(shown))
    )
    own_columns = pd.DataFrame([row["columns"] for row in rows], dtype="str")
    own_columns = own_columns.rename(columns=trial_column_names(own_columns.columns))
    firsts = facts.drop_duplicates("sequence").set_index("sequence").to_dict("index")
    sequences = {
        names[version]: _sequence(names[version], *first_shown[version], shown, firsts[names[version]])
        for version, shown in paths.items()
    }
    notes = [*_version_notes(trials, names, set(paths)), *_condition_notes(facts)]
    return ShownSequences(
        facts, own_columns, sequences, _picture_problem(first_shown, set(paths), found), notes
    )


def _version(trial: Entry) -> Version:
    return trial["sequence"], trial["fingerprint"]


def _pictures(session: Session, trial: Entry) -> list[Picture]:
    recorded = session.plan["pictures"]
    return [(recorded[index]["path"], recorded[index]["sha256"]) for index in trial["pictures"]]


def _facts(trial: Entry, from_set: dict[str, Any]) -> dict[str, Any]:
    """Return what the session recorded of a trial. The set, as it is today, only fills in what is missing."""
    unnamed = (
        "columns" not in trial
        and trial["condition"] == "original"
        and not from_set.get("names_conditions", True)
    )
    return {
        "condition": from_set["condition"] if unnamed else trial["condition"],
        "hit_rate": trial.get("hit_rate") or from_set.get("hit_rate"),
        "columns": from_set.get("columns", {}) | trial.get("columns", {}),
    }


def _sequence(
    name: str, session: Session, trial: Entry, pictures: tuple[Path, ...], facts: dict[Any, Any]
) -> RsvpSequence:
    decoy = None if trial["target_position"] else trial["focus_position"]
    design = {column: trial[column] for column in DESIGN_COLUMNS if column in trial}
    design["picture_ms"], design["blank_ms"] = trial_timing(session.plan, trial)
    return RsvpSequence(
        name, pictures, trial["target_position"], decoy, facts["source"], facts["condition"], **design
    )


def _as_shown(session: Session, trial: Entry, pictures: list[Picture]) -> Shown:
    source = trial["source_sequence"]
    content = (
        trial["item"] if trial["target_position"] else (source, frozenset(sha256 for _, sha256 in pictures))
    )
    return Shown(content, source, session.plan["digest"])


def _version_notes(
    trials: Sequence[tuple[Session, Entry]], names: dict[Version, str], with_pictures: set[Version]
) -> Iterator[str]:
    others = {version for version, name in names.items() if name != version[0]}
    if not others:
        return
    shared_names = {name for name, _ in others}
    who: dict[bool, list[str]] = defaultdict(list)
    for session, trial in trials:
        if trial["sequence"] in shared_names:
            who[_version(trial) in others].append(session.name.subject)
    yield (
        f"{listed_subjects(who[True])} saw other pictures than {listed_subjects(who[False])} under "
        f"{len(shared_names):,} of the sequences' names, such as {min(shared_names)!r}. They are analysed as "
        f"different sequences, such as {names[min(others)]!r}."
    )
    if absent := len(others - with_pictures):
        yield (
            f"The pictures of {absent:,} of those are not here, so they count only in behaviour. "
            f"Give the other computer's set with {argument('sets')}."
        )


def _condition_notes(facts: pd.DataFrame) -> Iterator[str]:
    conditions = facts.drop_duplicates(["sequence", "condition"]).groupby("sequence")["condition"].agg(list)
    renamed = conditions[conditions.map(len) > 1]
    if len(renamed):
        yield (
            f"{len(renamed):,} sequences were run under more than one condition, such as {renamed.index[0]!r} "
            f"({' and '.join(renamed.iloc[0])}). Each trial keeps the condition that it was run under."
        )


def _picture_problem(
    first_shown: dict[Version, tuple[Session, Entry]], with_pictures: set[Version], found: dict[Picture, Path]
) -> str | None:
    found_names = {name for name, _ in with_pictures}
    for (name, _), (session, trial) in first_shown.items():
        if name not in found_names:
            path = next(picture[0] for picture in _pictures(session, trial) if picture not in found)
            n_others = (
                len({one for shown in first_shown.values() for one in _pictures(*shown)} - found.keys()) - 1
            )
            others = f"The same goes for {n_others:,} more. " if n_others else ""
            return (
                f"{readable(Path(path).name)}, a picture of sequence {name!r}, is missing or has changed since "
                f"sub-{session.name.subject} saw it. {others}Put it back, or give the set that was shown "
                f"with {argument('sets')}."
            )
    return None


def sets_on_disk(sessions: Sequence[Session]) -> list[RsvpSet]:
    """Return those of the sessions' sets that can still be found and read."""
    used = {(tuple(one["locations"]), one["sha256"]) for session in sessions for one in session.plan["sets"]}
    sets = []
    for path in dict.fromkeys(path for each in sorted(used) for path in _set_files(sessions[0].root, *each)):
        with suppress(InputError):
            sets.append(read_set(path, check_pictures=False))
    return sets


def _set_files(root: Path, locations: Sequence[str], sha256: str) -> list[Path]:
    """Return the likeliest file, which may have been edited since, and the one that was shown."""
    places = possible_places(root, locations)
    first = list(islice(places, 1))
    return first + list(islice((path for path in chain(first, places) if _checksum(path) == sha256), 1))


class _Stimuli:
    """The sets and pictures that are on the disk today."""

    def __init__(self, sessions: Sequence[Session], given_sets: Sequence[RsvpSet]) -> None:
        self._root, self._sets = sessions[0].root, [*given_sets, *sets_on_disk(sessions)]
        self._by_name = defaultdict(list)
        for one in self._sets:
            with suppress(InputError):
                described = one.described()
                for sequence in one.sequences:
                    facts = described[sequence.name] | {"names_conditions": "condition" in one.table}
                    self._by_name[sequence.name].append((sequence, facts))

    def find_pictures(self, pictures: set[Picture]) -> dict[Picture, Path]:
        """Return the file of each picture that is still there, with the content that was shown."""
        places = {picture: Path(os.path.normpath(self._root / picture[0])) for picture in pictures}
        checksums = dict(zip(places, parallel_map(_checksum, places.values()), strict=True))
        found = {picture: path for picture, path in places.items() if checksums[picture] == picture[1]}
        for picture in pictures - found.keys():
            namesakes = (folder / Path(picture[0]).name for folder in self._folders)
            path = self._by_content.get(picture[1]) or next(
                (one for one in namesakes if _checksum(one) == picture[1]), None
            )
            if path is not None:
                found[picture] = path
        return found

    @cached_property
    def _by_content(self) -> dict[str | None, Path]:
        paths = list(
            dict.fromkeys(path for one in self._sets for each in one.sequences for path in each.pictures)
        )
        return dict(zip(parallel_map(_checksum, paths), paths, strict=True))

    @cached_property
    def _folders(self) -> set[Path]:
        return {path.parent for path in self._by_content.values()}

    def described(self, trial: Entry, pictures: list[Picture]) -> dict[str, Any]:
        """Return what the sets say of a sequence, if it is still the one that was shown."""
        for sequence, facts in self._by_name[trial["sequence"]]:
            if (
                sequence.target_position == trial["target_position"]
                and len(sequence.pictures) == len(pictures)
                and all(map(_is_same_picture, sequence.pictures, pictures))
            ):
                return facts
        return {}


def _is_same_picture(path: Path, picture: Picture) -> bool:
    checksum = _checksum(path)
    return checksum == picture[1] if checksum else path.name == Path(picture[0]).name


def _checksum(path: Path) -> str | None:
    try:
        return current_checksum(path)
    except (OSError, ValueError):
        return None
