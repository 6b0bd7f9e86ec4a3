"""A ladder of orders for each sequence, from easy to hard, for holding people at one hit rate."""

import math
from collections.abc import Sequence

import numpy as np

from ...core.cache import Arrays
from ...stimuli.rsvp.design import with_decoys
from ...stimuli.rsvp.sequences import RsvpSequence
from ...study.rsvp.staircase import N_STEPS, Ladder
from .masking import Stream
from .search import Order, search_order
from .streams import map_streams

_EVALUATIONS = 150  # toward each end
_END_QUANTILE = 0.25  # this share of the targets could go beyond each end of the ladder


def build_ladder(sequences: Sequence[RsvpSequence]) -> Ladder:
    """Search each sequence's easiest and hardest orders. Each step then takes the order met that is nearest to it."""
    found = map_streams(_tried_orders, with_decoys(sequences), "Preparing the ladder", "ladder").results
    of_targets = [each["masking"] for each, one in zip(found, sequences, strict=True) if one.target_position]
    lowest = np.quantile([masking.min() for masking in of_targets], _END_QUANTILE)
    highest = np.quantile([masking.max() for masking in of_targets], 1 - _END_QUANTILE)
    levels = np.linspace(lowest, highest, N_STEPS)
    usual = np.median([masking[0] for masking in of_targets])
    orders, maskings = {}, {}
    for sequence, tried in zip(sequences, found, strict=True):
        nearest = np.abs(tried["masking"] - levels[:, None]).argmin(axis=1)
        orders[sequence.name], maskings[sequence.name] = tried["orders"][nearest], tried["masking"][nearest]
    return Ladder(levels, 1 + int(np.abs(levels - usual).argmin()), orders, maskings)


def _tried_orders(sequence: RsvpSequence, stream: Stream) -> Arrays:
    """Return the `orders` that the searches tried, the sequence's own first, and the first target's `masking`."""
    foci, tried = sequence.focus_indices, {}
    # A second target at a longer lag does not change this masking.
    near = [focus for focus in foci if focus - foci[0] <= 1]

    def masking(order: Order) -> float:
        tried[order] = stream.sides_of_targets(order, near)[0].mean
        return tried[order]

    for goal in (-math.inf, math.inf):
        search_order(masking, len(stream), foci[0], goal, keep=foci, evaluations=_EVALUATIONS)
    return {"orders": np.array(list(tried), np.int8), "masking": np.array(list(tried.values()))}
