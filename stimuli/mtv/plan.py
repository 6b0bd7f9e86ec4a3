"""Which frames go into which MTV-style clip (Carmi & Itti 2006, section 2.2).

A plan is a matrix of lengths in frames, [source, clip], with 0 where a clip has nothing of a source. Its
rows add up to the sources' lengths. The clips match the sources when its columns add up to the same.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow

SHORTEST_S, LONGEST_S = 1, 3

_MEAN_LENGTHS_S = (2.0, 2.2, 1.8, 2.4, 1.6, 2.6, 1.4, 3.0, 1.0)  # the paper's mean first
_DEALS_PER_MEAN = 4
_FRAMES_PER_MOVE = 2  # small moves spread the correction, and leave the lengths unpredictable

Limits = tuple[int, int]  # the fewest and the most frames in a clippet


class Clippet(NamedTuple):
    """A run of frames of one continuous clip. `source` and `first_frame` count from 0."""

    source: int
    first_frame: int
    n_frames: int


def clippet_limits(rate_hz: float) -> Limits:
    """Return the fewest and the most frames that last 1 to 3 s."""
    return math.ceil(SHORTEST_S * rate_hz), math.floor(LONGEST_S * rate_hz)


def plan_clips(source_frames: Sequence[int], rate_hz: float, seed: int) -> list[list[Clippet]]:
    """Cut sources of these lengths, each at least 1 s, into clippets of 1-3 s and deal them into clips.

    Every frame is used once, and no clip has two clippets of one source. Clip i is as long as source i, to
    the frame; where the sources are too few or too unequal for that, there are more and shorter clips.
    """
    rng = np.random.default_rng(seed)
    totals = np.array(source_frames)
    lengths = _matched_lengths(totals, rate_hz, rng)
    if lengths is None:
        lengths = _shorter_clips(totals, rate_hz, rng)
    clips: list[list[Clippet]] = [[] for _ in lengths.T]
    for source, row in enumerate(lengths):
        first_frame = 0
        for clip in rng.permutation(np.flatnonzero(row)):
            clips[clip].append(Clippet(source, first_frame, int(row[clip])))
            first_frame += int(row[clip])
    return [[clip[index] for index in rng.permutation(len(clip))] for clip in clips]


def _matched_lengths(totals: np.ndarray, rate_hz: float, rng: np.random.Generator) -> np.ndarray | None:
    """Return a plan in which clip i is as long as source i, or None if none is found."""
    limits = clippet_limits(rate_hz)
    divisible = totals >= 2 * limits[0]  # a shorter source is one clippet, and the clip that matches it
    lengths, shared = np.diag(totals), totals[divisible]
    for mean_s in np.repeat(_MEAN_LENGTHS_S, _DEALS_PER_MEAN):
        counts = _clippet_counts(shared, mean_s * rate_hz, limits, n_clips=len(shared))
        dealt = _deal(shared, counts, counts, limits, rng)
        if dealt is not None and _balance(dealt, shared, limits):
            lengths[np.ix_(divisible, divisible)] = dealt
            return lengths
    return None


def _shorter_clips(totals: np.ndarray, rate_hz: float, rng: np.random.Generator) -> np.ndarray:
    """Plan more and shorter clips, for sources that are too few or too unequal to be matched in length."""
    limits = clippet_limits(rate_hz)
    counts = _clippet_counts(totals, _MEAN_LENGTHS_S[0] * rate_hz, limits, n_clips=int(totals.sum()))
    n_clips = min(max(counts.max(), len(totals) + 1), counts.sum())
    room = np.bincount(np.arange(counts.sum()) % n_clips)
    lengths = _deal(totals, counts, room, limits, rng)
    assert lengths is not None  # dealing cannot fail when the room is spread evenly over enough clips
    return lengths


def _clippet_counts(totals: np.ndarray, mean_frames: float, limits: Limits, n_clips: int) -> np.ndarray:
    """Return how many clippets each source gives: two or more if it can, so that its clip has a cut."""
    wished = np.minimum(np.maximum(np.rint(totals / mean_frames), 2), n_clips).astype(int)
    return np.clip(wished, -(-totals // limits[1]), totals // limits[0])


def _deal(
    totals: np.ndarray, counts: np.ndarray, room: np.ndarray, limits: Limits, rng: np.random.Generator
) -> np.ndarray | None:
    """Give each source's clippets to the clips with the most room left, or return None if they do not fit.

    `counts` is the number of clippets of each source, and `room` that of each clip. If this greedy rule fails,
    so would any other.
    """
    lengths = np.zeros((len(totals), len(room)), int)
    room = room.copy()
    for source in rng.permutation(len(totals)):
        clips = np.argsort(rng.random(len(room)) - room)[: counts[source]]
        if np.count_nonzero(room[clips]) < counts[source]:
            return None
        room[clips] -= 1
        lengths[source, clips] = _random_lengths(int(totals[source]), len(clips), limits, rng)
    return lengths


def _random_lengths(total: int, count: int, limits: Limits, rng: np.random.Generator) -> np.ndarray:
    """Draw `count` lengths within the limits that add up to `total`.

    They start equal. Then random pairs repeatedly split their frames between them at random.
    """
    lengths = (total + np.arange(count)) // count
    for _ in range(12):
        first, second = rng.permutation(count)[: count // 2 * 2].reshape(2, -1)
        both = lengths[first] + lengths[second]
        low, high = np.maximum(limits[0], both - limits[1]), np.minimum(limits[1], both - limits[0])
        lengths[first] = rng.integers(low, high, endpoint=True)
        lengths[second] = both - lengths[first]
    return lengths


def _balance(lengths: np.ndarray, totals: np.ndarray, limits: Limits) -> bool:
    """Move frames between each source's clippets until the clips have the lengths `totals`, if they can.

    Frames flow from clips that are too long, through the sources, to clips that are too short.
    """
    n = len(totals)
    sources, clips = np.nonzero(lengths)
    start, end = 2 * n, 2 * n + 1  # the nodes before these are the clips, then the sources
    tails = np.concatenate([clips, n + sources, np.full(n, start), np.arange(n)])
    heads = np.concatenate([n + sources, clips, np.arange(n), np.full(n, end)])
    while (excess := lengths.sum(axis=0) - totals).any():
        now = lengths[sources, clips]
        slack = np.minimum(np.concatenate([now - limits[0], limits[1] - now]), _FRAMES_PER_MOVE)
        capacity = np.concatenate([slack, excess.clip(0), (-excess).clip(0)]).astype(np.int32)
        moved = maximum_flow(csr_array((capacity, (tails, heads)), (end + 1, end + 1)), start, end)
        if not moved.flow_value:
            return False
        lengths[sources, clips] -= moved.flow[clips, n + sources]
    return True
