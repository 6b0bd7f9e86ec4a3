"""What flip times say about the refreshes that were missed."""

from collections.abc import Iterable

import numpy as np


def judge_stream(
    flips_s: np.ndarray, starts: np.ndarray, refresh_hz: float, positions: Iterable[int]
) -> tuple[np.ndarray, int, str]:
    """Return the refreshes that were missed during each picture, all that were missed, and the `stream_verdict`.

    `starts` has the index of each picture's first flip, and then that of the flip which ended the stream.
    """
    missed, each = missed_refreshes(flips_s, refresh_hz), int(starts[1] - starts[0])
    by_picture = missed[starts[0] : starts[-1]].reshape(-1, each).sum(axis=1)
    verdict = stream_verdict(np.diff(flips_s[starts]) * refresh_hz, by_picture, each, positions)
    return by_picture, int(missed.sum()), verdict


def missed_refreshes(flips_s: np.ndarray, refresh_hz: float) -> np.ndarray:
    """Return how many refreshes were missed between each flip and the next.

    A missed refresh delays every later flip. A time stamp that was merely read late does not, so only the
    delay that lasts is counted.
    """
    delay_refreshes = (flips_s - flips_s[0]) * refresh_hz - np.arange(len(flips_s))
    lasting = np.minimum.accumulate(delay_refreshes[::-1])[::-1]
    return np.rint(np.diff(lasting)).astype(int)


def stream_verdict(
    durations: np.ndarray, missed: np.ndarray, refreshes_each: int, positions: Iterable[int]
) -> str:
    """Judge one stream from the refreshes that each picture took with its blank, and those missed meanwhile.

    Returns
    -------
    str
        `too_fast` if the flips did not wait for the screen; `late_near_target` if the target (or decoy) at one of
        `positions`, or a neighbour, stayed too long; `late` if another picture did; else `ok`.
    """
    if (durations - missed).sum() < len(durations) * refreshes_each - 1:
        return "too_fast"
    if any(missed[max(0, position - 2) : position + 1].any() for position in positions):
        return "late_near_target"
    return "late" if missed.any() else "ok"
