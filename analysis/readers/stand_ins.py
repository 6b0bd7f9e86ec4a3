"""Stand-ins: positions such as (-1, -1), which programs write where gaze was lost."""

import numpy as np
import pandas as pd

from .excerpt import Excerpt, excerpt_of
from .recording import Size

Position = tuple[float, float]

_USUAL_CODES = (0, -1, -99, -999, -1000)
_CODES_ON_EITHER_AXIS = (-9999, 9999, -99999, 99999, -32768, -32767, 32767, 65535)
_BEYOND_ANY_GAZE = 1e6
_TIMES_AS_COMMON = 5
_MOST_OWN_CODES = 3
_FEWEST_HELD_SAMPLES = 15


def usual_stand_ins(screen_px: Size | None) -> list[Position]:
    """Return the stand-ins that programs are known to write. Tobii's is minus the screen's size."""
    positions: list[Position] = [(code, code) for code in _USUAL_CODES]
    return [*positions, (-screen_px[0], -screen_px[1])] if screen_px else positions


def empty_far_codes(samples: pd.DataFrame) -> int:
    """Empty the samples that hold a code such as -32768, and return how many there were."""
    count = 0
    for axis in ("x_px", "y_px"):
        values = samples[axis].to_numpy()
        far = np.flatnonzero((values >= 9999) | (values <= -9999))
        is_code = np.isin(values[far], _CODES_ON_EITHER_AXIS) | (np.abs(values[far]) >= _BEYOND_ANY_GAZE)
        count += _empty(samples, far[is_code])
    return count


def frozen_positions(samples: pd.DataFrame) -> list[Position]:
    """Return whole-numbered positions that recur far more often than any other, in gaze that is otherwise noisy.

    A real eye is never measured at exactly one place for long, so these are codes, wherever they lie.
    """
    excerpt = excerpt_of(samples)
    if not (excerpt.positions % 1 == 0).all(axis=1).any():
        return []
    values, counts = np.unique(excerpt.positions @ [1, 1j], return_counts=True)  # each (x, y) as x + yj
    commonest = np.argsort(-counts)[: _MOST_OWN_CODES + 1]
    standing_out = np.flatnonzero(counts[commonest[:-1]] > _TIMES_AS_COMMON * counts[commonest[1:]])
    candidates = [(value.real, value.imag) for value in values[commonest]]
    frozen = candidates[: standing_out.max(initial=-1) + 1]
    # If gaze is rounded to whole pixels, real positions recur often too. A code can still be told from them:
    # it usually has x equal to y, and stays unchanged from one sample to the next.
    frozen += [(x, y) for x, y in candidates[len(frozen) :] if x == y and _is_held(excerpt, x)]
    frozen = [(x, y) for x, y in frozen if x % 1 == y % 1 == 0]
    return frozen if frozen and excerpt_of(samples, without=frozen).is_noisy() else []


def is_finely_measured(excerpt: Excerpt) -> bool:
    """Tell whether gaze is noisy and has so many digits that it would hardly ever hit a stand-in by chance."""
    if not excerpt.is_noisy() or (excerpt.positions % 1 == 0).mean() > 0.2:
        return False
    return len(np.unique(excerpt.positions @ [1, 1j])) > 0.3 * len(excerpt.positions)


def empty_positions(samples: pd.DataFrame, positions: list[Position]) -> dict[Position, int]:
    """Empty the samples at some positions, and return how many there were at each that occurs."""
    x, y = samples["x_px"].to_numpy(), samples["y_px"].to_numpy()
    near = np.flatnonzero(x <= max((position[0] for position in positions), default=-np.inf))
    found = {position: near[(x[near] == position[0]) & (y[near] == position[1])] for position in positions}
    return {position: _empty(samples, rows) for position, rows in found.items() if len(rows)}


def _is_held(excerpt: Excerpt, code: float) -> bool:
    steps = excerpt.steps[(excerpt.positions == code).all(axis=1)]
    return len(steps) >= _FEWEST_HELD_SAMPLES and bool((steps == 0).all(axis=1).mean() > 0.85)


def _empty(samples: pd.DataFrame, rows: np.ndarray) -> int:
    if len(rows):
        samples.loc[rows, ["x_px", "y_px", "pupil"]] = np.nan
    return len(rows)
