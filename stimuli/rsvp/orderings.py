"""Which sequences are orderings of one another. Together, the orderings of one sequence are a family."""

import hashlib
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ...core.labels import numbered
from .sequences import RsvpSequence
from .sets import RsvpSet


def family_key(keys: Sequence[str], *foci: int) -> str:
    """Return a key that all orderings of these pictures share, if they keep the pictures at `foci` in place."""
    kept = (part for focus in foci for part in (keys[focus], focus))
    return hashlib.sha256(repr((sorted(keys), *kept)).encode()).hexdigest()[:16]


def families(sets: Sequence[RsvpSet], checksums: Mapping[Path, str]) -> list[list[RsvpSequence]]:
    """Group the sequences of sets that are run together into families, those with a target first.

    Orderings share a source or, in sets made elsewhere, hold the same pictures under different names.
    """
    by_source: dict[str, list[RsvpSequence]] = {}
    sources_of: dict[tuple[object, ...], list[str]] = {}
    named = {sequence.source for one in sets for sequence in one if sequence.source != sequence.name}
    for one in sets:
        taken: Counter[tuple[object, ...]] = Counter()  # two sequences of one set are never one family
        for sequence in one:
            source = sequence.source
            if source not in named:
                target = sequence.target and checksums[sequence.target]
                content = (target, *sorted(checksums[path] for path in sequence.pictures))
                sources_of.setdefault(content, []).append(source)
                source = sources_of[content][taken[content]]
                taken[content] += 1
            by_source.setdefault(source, []).append(sequence)
    grouped = [sorted(family, key=lambda one: (one.condition, one.name)) for family in by_source.values()]
    return sorted(grouped, key=lambda family: (family[0].target_position is None, family[0].name))


class Shown(NamedTuple):
    """What `family_names` needs to know about a sequence that was shown.

    `content` identifies its target or, without one, its pictures. `source` is the name that its set gives the
    family. `sets` identifies the sets that were run together, since other sets may use that name for another
    family.
    """

    content: Hashable
    source: str
    sets: Hashable = None


def family_names(sequences: Iterable[Shown]) -> Iterator[str]:
    """Yield, for an analysis, a name that the orderings of each sequence share.

    Sequences that show the same target get the same name, whatever their sets call them, since the answers to
    them are not independent.
    """
    known: dict[Hashable, str] = {}
    taken: Counter[str] = Counter()
    for content, source, sets in sequences:
        name = known.get(content) or known.get((sets, source)) or numbered(source, taken)
        known.setdefault((sets, source), name)
        yield known.setdefault(content, name)
