"""Who sees which ordering, and in what order: the plan of an RSVP session, made before it starts."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from ...stimuli.rsvp.sequences import RsvpSequence
from ...stimuli.rsvp.set_files import DESIGN_COLUMNS, design_table
from ...study.folder import Study
from ...study.locations import recorded_location, shareable_path
from ...study.record_formats import Entry
from ...study.rsvp.exposure import begun_trials, own_sessions
from ...study.rsvp.fingerprints import fingerprint
from ...study.session_names import SessionName
from ...study.sessions import Session, create_session
from .procedure import Procedure


class Planner:
    """Plans sessions so that they balance those already in the study. Use it inside `study.planning()`."""

    def __init__(self, study: Study, procedure: Procedure, sessions: Iterable[Session]) -> None:
        material = procedure.material
        self._study, self._material, self._procedure = study, material, procedure
        self._sessions: list[Session] = []
        # How often each sequence has been assigned, by (pilot, simulated, visit, sequence). Only sessions that were
        # given the same sets count: making up for an earlier group would leave this one without its originals.
        self._times_assigned: Counter[tuple[bool, bool, int, str]] = Counter()
        for session in sessions:
            self._add_session(session)
        self._index = {path: index for index, path in enumerate(material.checksums)}
        self._described = {name: facts for one in material.sets for name, facts in one.described().items()}
        self._facts = {
            "digest": material.digest,
            "sets": [
                {"locations": [recorded_location(Path(one.label), study.root)], "sha256": one.sha256}
                for one in material.sets
            ],
            "columns": list(dict.fromkeys(heading for one in material.sets for heading in one.extra_columns)),
            "design": list(design_table([*material.sequences, *material.practice])),
            **procedure.record(),
            "pictures": [
                {"path": shareable_path(path, study.root), "sha256": sha256}
                for path, sha256 in material.checksums.items()
            ],
        }

    def _add_session(self, session: Session) -> None:
        self._sessions.append(session)
        if session.plan["digest"] == self._material.digest:
            kind = (session.name.pilot, session.name.simulated, session.plan["visit"])
            self._times_assigned.update((*kind, trial["sequence"]) for trial in session.plan["trials"])

    def new_session(self, name: SessionName, **facts: object) -> Session:
        """Write the plan of a session: practice, then one ordering of each sequence, shuffled."""
        earlier = own_sessions(self._sessions, name)
        visit = 1 + sum(session.name.pilot == name.pilot for session in earlier)
        seen = [
            trial["sequence"]
            for session in earlier
            for trial in begun_trials(session)
            if not trial["practice"]
        ]
        chosen = self._counterbalanced(seen, (name.pilot, name.simulated, visit))
        generator = name.generator(self._study.settings.seed)
        trials = [
            self._trial(part[index], practice=part is not chosen)
            for part in (self._material.practice, chosen)
            for index in generator.permutation(len(part))
        ]
        session = create_session(self._study, name, trials, visit=visit, **self._facts, **facts)
        self._add_session(session)
        return session

    def _counterbalanced(self, seen: list[str], kind: tuple[bool, bool, int]) -> list[RsvpSequence]:
        """Choose one ordering from each family.

        Prefer the ordering that this observer has seen least often, and then the one that others with these
        sets were assigned least often on the same visit. Ties go to the condition that is rarest in this
        session so far. Any tie that remains is broken by rotating through the orderings, as in a Latin square.
        """
        times_seen, last_seen = Counter(seen), {name: index for index, name in enumerate(seen)}
        in_session: Counter[tuple[bool, str]] = Counter()
        chosen = []
        for number, family in enumerate(self._material.families):
            recency = [last_seen.get(one.name, -1) for one in family]
            # The rotation starts after the ordering seen last or, if none was seen, at the family's number.
            start = recency.index(max(recency)) + 1 if max(recency) >= 0 else number
            first = start % len(family)
            choice = min(
                family[first:] + family[:first],
                key=lambda one: (
                    times_seen[one.name],
                    self._times_assigned[*kind, one.name],
                    in_session[one.target_position is None, one.condition],
                ),
            )
            in_session[choice.target_position is None, choice.condition] += 1
            chosen.append(choice)
        return chosen

    def _trial(self, sequence: RsvpSequence, *, practice: bool) -> Entry:
        trial = {
            "sequence": sequence.name,
            "source_sequence": sequence.source,
            "condition": sequence.condition,
            "target_position": sequence.target_position,
            "focus_position": sequence.focus_position,
            "practice": practice,
            "item": self._material.item(sequence),
            "fingerprint": fingerprint(sequence, self._material.checksums),
            "pictures": [self._index[path] for path in sequence.pictures],
        }
        trial |= {name: value for name in (*DESIGN_COLUMNS, "lag") if (value := getattr(sequence, name))}
        if practice:
            return trial
        trial |= self._described[sequence.name]
        if ladder := self._procedure.ladder:
            condition = f"hold_{self._procedure.hold:g}"
            trial |= {"condition": condition, "hit_rate": None, "ladder": ladder.record(sequence.name)}
        return trial
