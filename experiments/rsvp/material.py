"""The sets that a session shows, and the check that they have not changed since earlier sessions."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ...core.arguments import argument
from ...core.errors import InputError
from ...core.files import checksum, text_checksum
from ...core.tables import table_text
from ...stimuli.rsvp.orderings import families
from ...stimuli.rsvp.picture_pool import safe_name
from ...stimuli.rsvp.sequences import RsvpSequence
from ...stimuli.rsvp.set_files import practice_path, set_table
from ...stimuli.rsvp.set_pictures import copy_pictures, is_in_cache, planned_copies, with_copies
from ...stimuli.rsvp.sets import RsvpSet
from ...stimuli.rsvp_sets import read_set, set_files
from ...study.folder import Study
from ...study.locations import is_shareable
from ...study.record_formats import Entry
from ...study.rsvp.fingerprints import fingerprint, picture_checksums
from ...study.session_names import SessionName
from ...study.sessions import Session
from ..earlier_sessions import changed_trial

_SAVED_SETS = "sets"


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
        """The orderings of each sequence. A session shows one ordering from each family."""
        return families(self.sets, self.checksums)

    def item(self, sequence: RsvpSequence) -> str:
        """Name what a person could remember: the target picture or, without one, the sequence."""
        return self.checksums[sequence.target][:16] if sequence.target else f"sequence {sequence.source}"


def read_material(sets: Sequence[RsvpSet], study: Study, practice_trials: int = 0) -> Material:
    """Gather the sets and their pictures' checksums, with up to `practice_trials` practice sequences.

    These come from the first practice set that is found beside one of the sets.
    """
    if not sets:
        raise InputError("No set was given. Make one with `surpriselab rsvp make`.")
    sets = [one if _is_on_disk(one) else _saved_in(study, one) for one in sets]
    beside = next(filter(Path.is_file, map(practice_path, set_files(sets))), None)
    practice = _balanced(read_set(beside).sequences, practice_trials) if beside and practice_trials else ()
    sequences = [sequence for one in sets for sequence in one.sequences]
    return Material(sets, practice, picture_checksums([*sequences, *practice]))


def _is_on_disk(rsvp_set: RsvpSet) -> bool:
    return (
        rsvp_set.path is not None and rsvp_set.path.is_file() and checksum(rsvp_set.path) == rsvp_set.sha256
    )


def _saved_in(study: Study, rsvp_set: RsvpSet) -> RsvpSet:
    """Write a set that is only in memory into the study, so that its sessions can be resumed and analysed later.

    Its pictures are copied too if they lie in the cache, or if their path would give away a user's name.
    """
    folder = study.root / _SAVED_SETS

    def needs_copies(pictures: Path) -> bool:
        return is_in_cache(pictures) or not is_shareable(pictures, study.root)

    copies = planned_copies(rsvp_set.sequences, needs_copies, folder / "pictures")
    copy_pictures(copies)
    rsvp_set = replace(rsvp_set, sequences=with_copies(rsvp_set.sequences, copies))
    content = table_text(set_table(rsvp_set.sequences, folder / "set.csv", rsvp_set.extra_columns))
    digest = text_checksum(content)[:8]
    return rsvp_set.write(folder / f"{safe_name(rsvp_set[0].condition) or 'set'}_{digest}.csv")


def _balanced(sequences: Sequence[RsvpSequence], count: int) -> tuple[RsvpSequence, ...]:
    """Take up to `count` sequences, alternating between those with and without a target."""
    kinds = [[one for one in sequences if bool(one.target_position) == present] for present in (True, False)]
    ranked = sorted(
        ((rank, one) for kind in kinds for rank, one in enumerate(kind)), key=lambda pair: pair[0]
    )
    return tuple(one for _, one in ranked[:count])


def check_same_material(material: Material, name: SessionName, sessions: Sequence[Session]) -> None:
    """Refuse sequences that have changed since this session began, or since other observers saw them."""
    if changed := changed_trial(name, sessions, material.fingerprints, "sequence", "fingerprint"):
        sequence = next(one for one in material.sequences if one.name == changed[1]["sequence"])
        raise InputError(_describe_change(material, sequence, *changed))
    for session in sessions:
        if session.name == name:
            _check_resumable(material, session)


def _check_resumable(material: Material, session: Session) -> None:
    if session.plan["digest"] != material.digest:
        began = ", ".join(used["locations"][0] for used in session.plan["sets"])
        raise InputError(
            f"{material.sets[0].label}: {session.name} began with other sets ({began}), or they have changed. "
            f"Give those as they were, or start another {argument('session')}."
        )
    at_hand, remaining = set(material.checksums.values()), session.plan["trials"][session.history().n_begun :]
    for picture in (session.plan["pictures"][index] for trial in remaining for index in trial["pictures"]):
        if picture["sha256"] not in at_hand:
            raise InputError(
                f"{session.root / picture['path']}: changed, or no longer among the practice trials, "
                f"since {session.name} began. Restore it."
            )


def _describe_change(material: Material, sequence: RsvpSequence, session: Session, trial: Entry) -> str:
    shown = [session.plan["pictures"][index] for index in trial["pictures"]]
    for path, picture in zip(sequence.pictures, shown, strict=False):
        if path.name == Path(picture["path"]).name and material.checksums[path] != picture["sha256"]:
            return f"{path}: this picture's checksum has changed since {session.name} began. Restore it."
    path = next(one.label for one in material.sets if sequence in one.sequences)
    return (
        f"{path}: sequence {sequence.name!r} has changed since {session.name} began. "
        "Restore the set, or give the new one's sequences new names."
    )
