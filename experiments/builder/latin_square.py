"""Which ordering of each sequence each group of participants sees."""

import math
from collections import Counter
from collections.abc import Sequence

from ...stimuli.rsvp.sequences import RsvpSequence


def latin_square(families: Sequence[Sequence[RsvpSequence]]) -> list[list[RsvpSequence]]:
    """Return a row for each group, with one ordering from each family.

    `rsvp run` looks at earlier sessions, which a folder that is copied to several computers cannot do. So the rows
    are fixed: each takes every family's next ordering, and successive families start at successive conditions.
    """
    starts, n_alike = [], Counter[tuple[str, ...]]()
    for family in families:
        conditions = tuple(one.condition for one in family)
        starts.append(n_alike[conditions])
        n_alike[conditions] += 1
    return [
        [family[(start + row) % len(family)] for start, family in zip(starts, families, strict=True)]
        for row in range(math.lcm(*map(len, families)))
    ]
