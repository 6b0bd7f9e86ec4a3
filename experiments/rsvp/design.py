"""Who sees which ordering, and in what order: the plan of an RSVP session, made before it starts."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...core.arguments import argument
from ...core.errors import InputError
from ...core.files import PathLike, checksum
from ...stimuli.rsvp.sets import RsvpSequence, RsvpSet, practice_path, read_set, read_sets
from ...study.folder import Study
from ...study.locations import recorded_location, shareable_path
from ...study.record_formats import Entry
from ...study.rsvp.records import fingerprint, picture_checksums
from ...study.session_names import SessionName
from ...study.sessions import Session, create_session
from ..earlier_sessions import changed_trial


@dataclass(frozen=True)
class Material:
    """The sets of a session, its practice sequences, and the checksum of every picture."""

    sets: list[RsvpSet]
    practice: tuple[RsvpSequence, ...]
    checksums: dict[Path, str]

    @cached_property
    def sequences(self) -> list[RsvpSequence]:
        """The sequences of all sets."""
        return [sequence for one in self.sets for sequence in one.sequences]

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        """Each sequence's fingerprint, by name."""
        return {sequence.name: fingerprint(sequence, self.checksums) for sequence in self.sequences}

    @cached_property
    def digest(self) -> str:
        """A checksum of what the sets hold, whatever their order or the way they were saved."""
        rows = sorted((one.name, one.condition, self.fingerprints[one.name]) for one in self.sequences)
        return hashlib.sha256(repr(rows).encode()).hexdigest()

    @cached_property
    def families(self) -> list[list[RsvpSequence]]:
        """The orderings of each sequence, of which a session shows one.

        They share a source or, in sets made elsewhere, hold the same pictures in different files.
        """
        by_source: dict[str, list[RsvpSequence]] = {}
        sources_of: dict[tuple[object, ...], list[str]] = {}
        named = {sequence.source for sequence in self.sequences if sequence.source != sequence.name}
        for one in self.sets:
            taken: Counter[tuple[object, ...]] = Counter()
            for sequence in one.sequences:
                source = sequence.source
                if source not in named:
                    target = sequence.target_position and self.item(sequence)
                    content = (target, *sorted(self.checksums[path] for path in sequence.pictures))
                    sources_of.setdefault(content, []).append(source)
                    source = sources_of[content][taken[content]]
                    taken[content] += 1
                by_source.setdefault(source, []).append(sequence)
        families = [
            sorted(family, key=lambda one: (one.condition, one.name)) for family in by_source.values()
        ]
        return sorted(families, key=lambda family: (family[0].target_position is None, family[0].name))

    def item(self, sequence: RsvpSequence) -> str:
        """Name what a person could remember: the target picture or, without one, the sequence."""
        if sequence.target_position is None:
            return f"sequence {sequence.source}"
        return self.checksums[sequence.pictures[sequence.target_position - 1]][:16]


def read_material(set_paths: Sequence[PathLike], practice_trials: int = 0) -> Material:
    """Read sets, with up to `practice_trials` sequences of the first practice set that lies beside one."""
    if not set_paths:
        raise InputError("No set was given. Make one with `surpriselab rsvp make`.")
    sets = read_sets(set_paths)
    beside = next(filter(Path.is_file, map(practice_path, set_paths)), None)
    practice = _balanced(read_set(beside).sequences, practice_trials) if beside and practice_trials else ()
    sequences = [sequence for one in sets for sequence in one.sequences]
    return Material(sets, practice, picture_checksums([*sequences, *practice]))


def _balanced(sequences: Sequence[RsvpSequence], count: int) -> tuple[RsvpSequence, ...]:
    """Take sequences with and without a target in turn."""
    kinds = [[one for one in sequences if bool(one.target_position) == present] for present in (True, False)]
    ranked = sorted(
        ((rank, one) for kind in kinds for rank, one in enumerate(kind)), key=lambda pair: pair[0]
    )
    return tuple(one for _, one in ranked[:count])


class Planner:
    """Plans sessions so that they balance those already in the study. Use it inside `study.planning()`."""

    def __init__(self, study: Study, material: Material, sessions: Iterable[Session]) -> None:
        self._study, self._material = study, material
        self._sessions: list[Session] = []
        self._given: Counter[tuple[bool, bool, int, str]] = Counter()
        for session in sessions:
            self._note(session)
        self._index = {path: index for index, path in enumerate(material.checksums)}
        self._described = {name: facts for one in material.sets for name, facts in one.described().items()}
        self._facts = {
            "digest": material.digest,
            "sets": [
                {"locations": [recorded_location(one.path, study.root)], "sha256": checksum(one.path)}
                for one in material.sets
            ],
            "columns": list(dict.fromkeys(heading for one in material.sets for heading in one.extra_columns)),
            "pictures": [
                {"path": shareable_path(path, study.root), "sha256": sha256}
                for path, sha256 in material.checksums.items()
            ],
        }

    def _note(self, session: Session) -> None:
        self._sessions.append(session)
        kind = (session.name.pilot, session.name.simulated, session.plan["visit"])
        self._given.update((*kind, trial["sequence"]) for trial in session.plan["trials"])

    def new_session(self, name: SessionName, **facts: object) -> Session:
        """Write the plan of a session: practice, then one ordering of each sequence, shuffled."""
        earlier = own_sessions(self._sessions, name)
        visit = 1 + sum(session.name.pilot == name.pilot for session in earlier)
        seen = [
            trial["sequence"] for session in earlier for trial in _begun(session) if not trial["practice"]
        ]
        chosen = self._counterbalanced(seen, (name.pilot, name.simulated, visit))
        generator = name.generator(self._study.settings.seed)
        trials = [
            self._trial(part[index], practice=part is not chosen)
            for part in (self._material.practice, chosen)
            for index in generator.permutation(len(part))
        ]
        session = create_session(self._study, name, trials, visit=visit, **self._facts, **facts)
        self._note(session)
        return session

    def _counterbalanced(self, seen: list[str], kind: tuple[bool, bool, int]) -> list[RsvpSequence]:
        """Choose the ordering that this person has seen least, then that others had least on this visit.

        Ties go to the condition that is rarest in the session, then round in turn: a Latin square.
        """
        times_seen, last_seen = Counter(seen), {name: index for index, name in enumerate(seen)}
        in_session: Counter[tuple[bool, str]] = Counter()
        chosen = []
        for number, family in enumerate(self._material.families):
            recency = [last_seen.get(one.name, -1) for one in family]
            first = (recency.index(max(recency)) + 1 if max(recency) >= 0 else number) % len(family)
            choice = min(
                family[first:] + family[:first],
                key=lambda one: (
                    times_seen[one.name],
                    self._given[*kind, one.name],
                    in_session[one.target_position is None, one.condition],
                ),
            )
            in_session[choice.target_position is None, choice.condition] += 1
            chosen.append(choice)
        return chosen

    def _trial(self, sequence: RsvpSequence, *, practice: bool) -> Entry:
        return {
            "sequence": sequence.name,
            "source_sequence": sequence.source,
            "condition": sequence.condition,
            "target_position": sequence.target_position,
            "focus_position": sequence.focus_position,
            "practice": practice,
            "item": self._material.item(sequence),
            "fingerprint": fingerprint(sequence, self._material.checksums),
            "pictures": [self._index[path] for path in sequence.pictures],
        } | ({} if practice else self._described[sequence.name])


def own_sessions(sessions: Iterable[Session], name: SessionName) -> list[Session]:
    """Return the sessions of the same person. What they saw in a pilot, they have seen."""
    return [
        one for one in sessions if (one.name.subject, one.name.simulated) == (name.subject, name.simulated)
    ]


def exposures(sessions: Iterable[Session], name: SessionName) -> Counter[str]:
    """Count how often this person has been shown each `Material.item`."""
    return Counter(trial["item"] for session in own_sessions(sessions, name) for trial in _begun(session))


def _begun(session: Session) -> list[Entry]:
    """Return the plan of each trial that the person saw, whether or not its answer survived."""
    return session.plan["trials"][: session.history().n_begun]


def check_same_material(material: Material, name: SessionName, sessions: Sequence[Session]) -> None:
    """Refuse material that differs from what this session began with, or that is new under a name that others saw."""
    if changed := changed_trial(name, sessions, material.fingerprints, "sequence", "fingerprint"):
        sequence = next(one for one in material.sequences if one.name == changed[1]["sequence"])
        raise InputError(_change(material, sequence, *changed))
    for session in sessions:
        if session.name == name:
            _check_resumable(material, session)


def _check_resumable(material: Material, session: Session) -> None:
    if session.plan["digest"] != material.digest:
        began = ", ".join(used["locations"][0] for used in session.plan["sets"])
        raise InputError(
            f"{material.sets[0].path}: {session.name} began with other sets ({began}), or they have changed. "
            f"Give those as they were, or start another {argument('session')}."
        )
    at_hand, remaining = set(material.checksums.values()), session.plan["trials"][session.history().n_begun :]
    for picture in (session.plan["pictures"][index] for trial in remaining for index in trial["pictures"]):
        if picture["sha256"] not in at_hand:
            raise InputError(
                f"{session.root / picture['path']}: changed, or no longer among the practice trials, "
                f"since {session.name} began. Restore it."
            )


def _change(material: Material, sequence: RsvpSequence, session: Session, trial: Entry) -> str:
    shown = [session.plan["pictures"][index] for index in trial["pictures"]]
    for path, picture in zip(sequence.pictures, shown, strict=False):
        if path.name == Path(picture["path"]).name and material.checksums[path] != picture["sha256"]:
            return f"{path}: this picture's checksum has changed since {session.name} began. Restore it."
    path = next(one.path for one in material.sets if sequence in one.sequences)
    return (
        f"{path}: sequence {sequence.name!r} has changed since {session.name} began. "
        "Restore the set, or give the new one's sequences new names."
    )
