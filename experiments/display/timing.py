"""What flip times say about the refreshes that were missed."""

import numpy as np


def missed_refreshes(flips_s: np.ndarray, refresh_hz: float) -> np.ndarray:
    """Return how many refreshes were missed between each flip and the next.

    A missed refresh delays every later flip. A time stamp that was merely read late does not, so only the
    delay that lasts is counted.
    """
    delay_refreshes = (flips_s - flips_s[0]) * refresh_hz - np.arange(len(flips_s))
    lasting = np.minimum.accumulate(delay_refreshes[::-1])[::-1]
    return np.rint(np.diff(lasting)).astype(int)


def stream_verdict(
    durations: np.ndarray, missed: np.ndarray, refreshes_each: int, focus_position: int | None
) -> str:
    """Judge one stream from each picture's duration, in refreshes, and the refreshes missed during it.

    Returns
    -------
    str
        `too_fast` if the flips did not wait for the screen; `late_near_target` if the target (or decoy) or
        a neighbour stayed too long; `late` if another picture did; else `ok`.
    """
    if (durations - missed).sum() < len(durations) * refreshes_each - 1:
        return "too_fast"
    if focus_position is not None and missed[max(0, focus_position - 2) : focus_position + 1].any():
        return "late_near_target"
    return "late" if missed.any() else "ok"
