"""The leaky integrator that turns one map a frame into a map at any instant, in closed form."""

from collections.abc import Iterable, Iterator

import numpy as np

from ..core.errors import InputError
from ..core.labelled import LabelledArray, labelled

TIME_CONSTANT_MS = 500.0


def leaky_maps(
    maps: np.ndarray, onsets_ms: np.ndarray, times_ms: np.ndarray, time_constant_ms: float = TIME_CONSTANT_MS
) -> LabelledArray:
    """Pass maps through the paper's leaky integrator, and return its level at any instants.

    Each frame's map drives `tau dV/dt = map - V` from its onset to the next frame's, and the last one from
    then on. V is zero up to the first onset, so a frame counts only after it has appeared.

    Parameters
    ----------
    maps
        [frame, y, x].
    onsets_ms
        When each frame appeared, in rising order.
    times_ms
        The instants, in any order. `np.arange(0, end_ms, 1000 / 240)` gives the paper's 240 Hz maps.
    time_constant_ms
        The integrator's tau.

    Returns
    -------
    LabelledArray
        float32, [time_ms, y, x].

    Examples
    --------
    >>> import numpy as np
    >>> from surpriselab import modeling
    >>> levels = modeling.leaky_maps(np.ones((1, 3, 4)), np.array([0.0]), np.array([0.0, 500.0]))
    >>> round(float(levels.sel(time_ms=500, y=0, x=0)), 2)
    0.63
    """
    out = np.zeros((len(times_ms), *maps.shape[1:]), np.float32)
    for instants, integrated in leaky_stream([(maps, onsets_ms)], times_ms, time_constant_ms):
        out[instants] = integrated
    return labelled(out, time_ms=np.asarray(times_ms).tolist(), y=None, x=None)


def leaky_stream(
    blocks: Iterable[tuple[np.ndarray, np.ndarray]],
    times_ms: np.ndarray,
    time_constant_ms: float = TIME_CONSTANT_MS,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Do what `leaky_maps` does, for successive blocks of maps, [frame, ...], with their onsets.

    Yields pairs: indices into `times_ms`, and the maps at those instants. Each instant comes exactly once.
    """
    times_ms = np.asarray(times_ms, float)
    if not np.isfinite(times_ms).all() or not time_constant_ms > 0:
        raise InputError("times_ms must be finite, and time_constant_ms positive.")
    waiting = np.argsort(times_ms, kind="stable")
    level = drive = np.zeros(0, np.float32)
    since_ms = -np.inf

    def level_at(instants_ms: np.ndarray) -> np.ndarray:
        charge = -np.expm1((since_ms - instants_ms) / time_constant_ms)
        return level + np.multiply.outer(charge.astype(np.float32), drive - level)

    for maps, onsets_ms in blocks:
        if len(onsets_ms) != len(maps) or not (np.diff(onsets_ms, prepend=since_ms) >= 0).all():
            raise InputError(
                f"onsets_ms must give a time for each of the {len(maps)} frames, in rising order."
            )
        if not level.size:
            level = drive = np.zeros(maps.shape[1:], np.float32)
        due = np.searchsorted(times_ms[waiting], onsets_ms, side="right")
        out, done = np.empty((due.max(initial=0), *level.shape), np.float32), 0
        for frame_map, onset_ms, stop in zip(maps, onsets_ms, due, strict=True):
            if stop > done:
                out[done:stop], done = level_at(times_ms[waiting[done:stop]]), stop
            level, drive, since_ms = level_at(np.asarray(onset_ms)), frame_map.astype(np.float32), onset_ms
        if done:
            yield waiting[:done], out
            waiting = waiting[done:]
    if len(waiting) and level.size:
        yield waiting, level_at(times_ms[waiting])
