"""When each frame of a video is shown, also where the file's time stamps restart or are out of order."""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import TypeVar

import numpy as np

Frame = TypeVar("Frame")

_MOST_REORDERED = 16  # H.264 and HEVC move a frame by at most this many places
_RESTART_S = 0.5  # a smaller step back is jitter
_LONGEST_GAP_S = 10  # FFmpeg's own player closes longer gaps in a broadcast recording
_SAME_S = 1e-6


def clock_shifts_s(decode_s: np.ndarray, spans_s: np.ndarray, *, close_gaps: bool) -> np.ndarray:
    """Return what to add to each packet's stamp, so that recordings that were joined follow each other.

    Parameters
    ----------
    decode_s, spans_s
        Each packet's decoding time, and the start and end of its showing, in the order of the file.
    close_gaps
        Whether the format lets its clock jump ahead. In other formats a gap means that a frame stays on.
    """
    steps_s = np.diff(decode_s)
    jumps = np.flatnonzero((steps_s < -_RESTART_S) | (close_gaps & (steps_s > _LONGEST_GAP_S))) + 1
    parts = np.split(spans_s, sorted({*jumps, *_other_sides_of_strays(decode_s, jumps)}))
    gaps_s = [before[:, 1].max() - after[:, 0].min() for before, after in pairwise(parts)]
    return np.repeat(np.cumsum([0, *gaps_s]), [len(part) for part in parts])


def _other_sides_of_strays(decode_s: np.ndarray, jumps: np.ndarray) -> Iterator[int]:
    """Yield the jump ahead that lies next to a jump back where just one stamp is wrong. It must be closed too."""
    for jump in jumps:
        if jump >= 2 and decode_s[jump - 2] < decode_s[jump] < decode_s[jump - 1]:
            yield jump - 1
        elif jump + 1 < len(decode_s) and decode_s[jump] < decode_s[jump - 1] < decode_s[jump + 1]:
            yield jump + 1


def with_sorted_stamps(
    frames: Iterable[tuple[Frame, float]], expected_s: np.ndarray
) -> Iterator[tuple[Frame, float]]:
    """Keep the frames in the decoder's order, which is always right, and hand out their stamps in rising order.

    `expected_s` holds all the stamps, sorted. Frames wait only while an earlier stamp is still to come.
    """
    waiting: deque[Frame] = deque()
    stamps_s: list[float] = []
    n_passed = 0
    for frame, stamp_s in frames:
        waiting.append(frame)
        heapq.heappush(stamps_s, stamp_s)
        while waiting:
            is_next = n_passed == len(expected_s) or stamps_s[0] <= expected_s[n_passed] + _SAME_S
            if not is_next and len(waiting) <= _MOST_REORDERED:
                break
            n_passed = int(expected_s.searchsorted(stamps_s[0] + _SAME_S))
            yield waiting.popleft(), heapq.heappop(stamps_s)
    yield from zip(waiting, sorted(stamps_s), strict=True)
