"""A saccade detector for 60 to 2,000 Hz, whose thresholds are in degrees, milliseconds and local noise."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...core.errors import InputError
from ...core.kernels import compiled
from ...study.gaze_traces import Trace
from ..readers.recording import SACCADE_COLUMNS
from .velocity import Motion, eye_motion

Scale = float | tuple[float, float]

_FEWEST_SAMPLES = 5
# In samples. Working in overlapping pieces bounds memory, and lets the smoothing adapt to each piece's noise.
_PIECE, _OVERLAP = 100_000, 5000
_RESTING_MS = 40.0  # how long before and after a movement we look for where the eye rested
_MOST_WOBBLE_SWINGS = 4  # how many movements on either side of a saccade may be its wobble


class SaccadeSettings(NamedTuple):
    """The detector's thresholds. The noise is the median speed over the second around a movement.

    The defaults were fitted to the labels of Andersson, Larsson, Holmqvist, Stridh & Nyström (2017).

    Attributes
    ----------
    smoothing_ms, quiet_deg_per_s
        The half-width of the smoothing window. It is widened until the noise is at most `quiet_deg_per_s`.
    peak_deg_per_s, peak_noises
        A saccade's peak speed must exceed `hypot(peak_deg_per_s, peak_noises * noise)`.
    onset_deg_per_s, onset_noises, offset_deg_per_s, offset_noises, edge_share
        A saccade begins where the speed in its direction rises above
        `onset_deg_per_s + onset_noises * noise + edge_share * peak`. Its end is found likewise, with the
        offset values.
    dip_share
        It also ends at a minimum of speed below this share of the peak.
    margin_ms
        Added at both ends, since the eye moves a little before any threshold can tell.
    min_amplitude_deg, shift_ms
        A saccade has at least this amplitude. The eye's resting positions before and after it must also be
        further apart than the noise, as a speed, would carry the eye in `shift_ms`.
    wobble_ms
        A smaller movement this soon after a saccade is a post-saccadic oscillation (wobble), and is dropped.
    calm_ms, calm_share
        A movement next to a blink counts as part of the blink, unless the eye is calm for `calm_ms` between
        them. Calm means slower than `calm_share` of the threshold for the peak speed.
    """

    smoothing_ms: float = 6.0
    quiet_deg_per_s: float = 13.5
    peak_deg_per_s: float = 30.0
    peak_noises: float = 4.5
    onset_deg_per_s: float = 22.0
    onset_noises: float = 2.2
    offset_deg_per_s: float = 5.0
    offset_noises: float = 1.0
    edge_share: float = 0.015
    dip_share: float = 0.1
    margin_ms: float = 1.7
    min_amplitude_deg: float = 0.25
    shift_ms: float = 50.0
    wobble_ms: float = 70.0
    calm_ms: float = 30.0
    calm_share: float = 0.7


def detect_saccades(
    time_ms: ArrayLike,
    x_px: ArrayLike,
    y_px: ArrayLike,
    px_per_deg: Scale,
    settings: SaccadeSettings | None = None,
) -> pd.DataFrame:
    """Find the saccades of one eye. Those that run into a blink or a gap have no known end, and are left out.

    Parameters
    ----------
    time_ms
        Time stamps in order. They may be uneven, and have pauses.
    x_px, y_px
        Gaze, NaN where lost.
    px_per_deg
        Pixels in a degree: one value, or a horizontal and a vertical one.
    settings
        The detector's thresholds, in place of the validated defaults.

    Returns
    -------
    DataFrame
        `onset_ms`, `offset_ms`, `start_x_px`, `start_y_px`, `end_x_px`, `end_y_px`, `amplitude_deg` and
        `peak_deg_per_s`, in time order.

    Examples
    --------
    >>> import numpy as np
    >>> from surpriselab.analysis import detect_saccades
    >>> time_ms = np.arange(0, 1000, 2.0)
    >>> x_px = np.interp(time_ms, [500, 540], [300, 700])
    >>> detect_saccades(time_ms, x_px, np.full(500, 400), px_per_deg=40)["amplitude_deg"].round().tolist()
    [10.0]
    """
    settings = SaccadeSettings(*map(float, settings or SaccadeSettings()))
    trace = _checked_trace(time_ms, x_px, y_px)
    scale = np.broadcast_to(np.asarray(px_per_deg, float), 2)[:, None]
    if not (np.isfinite(scale) & (scale > 0)).all():
        raise InputError(f"px_per_deg must be above 0, not {px_per_deg}.")
    rows = np.flatnonzero(trace.valid & (trace.period_ms > 0))
    found, done_ms = [np.empty((0, len(SACCADE_COLUMNS)))], -np.inf
    for start in range(0, len(rows) - _FEWEST_SAMPLES + 1, _PIECE):
        piece = rows[max(0, start - _OVERLAP) : start + _PIECE + _OVERLAP]
        saccades = _detect(trace, piece, scale, settings)
        # Two pieces may date a saccade at their seam a little differently; it must come exactly once.
        until_ms = (
            trace.time_ms[rows[start + _PIECE]] if start + _PIECE + _FEWEST_SAMPLES <= len(rows) else np.inf
        )
        found.append(saccades[(saccades[:, 0] >= done_ms) & (saccades[:, 0] < until_ms)])
        done_ms = max([until_ms - _RESTING_MS, *found[-1][-1:, 1]])
    return pd.DataFrame(np.concatenate(found), columns=list(SACCADE_COLUMNS))


def _detect(trace: Trace, rows: np.ndarray, scale: np.ndarray, settings: SaccadeSettings) -> np.ndarray:
    """Return the saccades in some valid rows of a trace: [saccade, column]."""
    position_deg = np.array([trace.x_px[rows], trace.y_px[rows]]) / scale
    motion = eye_motion(
        trace.time_ms[rows], position_deg, trace.period_ms, settings.smoothing_ms, settings.quiet_deg_per_s
    )
    first, last, peak = _saccade_spans(motion, settings)
    start, end = _end_points(motion, first, last)
    onset_ms, offset_ms = _edge_times(motion, first, last, settings.margin_ms)
    return np.column_stack([onset_ms, offset_ms, *start * scale, *end * scale, np.hypot(*end - start), peak])


def _checked_trace(time_ms: ArrayLike, x_px: ArrayLike, y_px: ArrayLike) -> Trace:
    time_ms, x_px, y_px = (np.asarray(values, float) for values in (time_ms, x_px, y_px))
    if time_ms.ndim != 1 or not time_ms.shape == x_px.shape == y_px.shape:
        shapes = f"{time_ms.shape}, {x_px.shape} and {y_px.shape}"
        raise InputError(f"time_ms, x_px and y_px must be flat and equally long, not {shapes}.")
    if not (np.isfinite(time_ms).all() and (time_ms[1:] >= time_ms[:-1]).all()):
        raise InputError("time_ms must be finite and in order. Sort the samples, and give one eye at a time.")
    return Trace("", time_ms, x_px, y_px)


def _saccade_spans(motion: Motion, settings: SaccadeSettings) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each saccade's first and last sample, and its peak speed."""
    threshold = np.sqrt(settings.peak_deg_per_s**2 + (settings.peak_noises * motion.noise) ** 2)
    fast = np.flatnonzero(motion.speed > threshold)
    fastest_first = fast[np.argsort(-motion.speed[fast], kind="stable")]
    spans = _movements(motion.velocity, motion.speed, motion.noise, motion.broken, fastest_first, settings)
    first, last, top = spans[np.argsort(spans[:, 0])].T
    amplitude_deg = np.hypot(*motion.position_deg[:, last] - motion.position_deg[:, first])
    restless = motion.speed > threshold * min(settings.calm_share, 1)
    keep = amplitude_deg >= settings.min_amplitude_deg
    keep &= _shift_deg(motion, first, last) > motion.noise[top] * settings.shift_ms / 1000
    keep &= ~_joins_break(motion, first, last, restless, settings.calm_ms)
    keep &= ~_is_wobble(motion.time_ms[first], motion.time_ms[last], amplitude_deg, settings.wobble_ms)
    return first[keep], last[keep], motion.speed[top[keep]]


@compiled()
def _movements(
    velocity: np.ndarray,
    speed: np.ndarray,
    noise: np.ndarray,
    broken: np.ndarray,
    seeds: np.ndarray,
    settings: SaccadeSettings,
) -> np.ndarray:
    """Grow a movement from each seed, a fast step, for as long as the eye keeps its direction.

    Returns a row for each movement: its first sample, its last sample and its seed.
    """
    taken = broken.copy()
    spans = np.empty((len(seeds), 3), np.int64)
    count = 0
    for seed in seeds:
        if taken[seed]:
            continue
        taken[seed] = True
        peak = speed[seed]
        across, down = velocity[0, seed] / peak, velocity[1, seed] / peak
        onset_floor = settings.onset_deg_per_s + settings.onset_noises * noise[seed]
        offset_floor = settings.offset_deg_per_s + settings.offset_noises * noise[seed]
        for side in range(2):
            way, floor = (1, offset_floor) if side else (-1, onset_floor)
            step, previous = seed, peak
            while 0 <= step + way < len(taken) and not taken[step + way]:
                along = across * velocity[0, step + way] + down * velocity[1, step + way]
                past_a_dip = previous < min(along, settings.dip_share * peak)
                if along < floor + settings.edge_share * peak or past_a_dip:
                    break
                step, previous = step + way, along
                taken[step] = True
            spans[count, side] = step + side
        spans[count, 2] = seed
        count += 1
    return spans[:count]


def _around(motion: Motion, first: np.ndarray, last: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the median position over `count` samples up to each `first`, and from each `last` on."""
    lags = np.arange(count)
    before, after = np.maximum(first[:, None] - lags, 0), np.minimum(last[:, None] + lags, len(motion.speed))
    return np.median(motion.position_deg[:, before], axis=2), np.median(motion.position_deg[:, after], axis=2)


def _shift_deg(motion: Motion, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Return the distance between the eye's resting positions before and after each movement.

    This tells a saccade from a burst of noise, after which the eye is still where it was.
    """
    before, after = _around(motion, first, last, int(np.clip(_RESTING_MS / motion.period_ms, 7, 200)))
    return np.hypot(*after - before)


def _end_points(motion: Motion, first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where saccades began and landed. The noisier the gaze, the more samples each median covers."""
    return _around(motion, first, last, int(np.clip(motion.reach_ms / motion.period_ms, 1, 200)))


def _joins_break(
    motion: Motion, first: np.ndarray, last: np.ndarray, restless: np.ndarray, calm_ms: float
) -> np.ndarray:
    """Tell which movements run into a blink, a gap or the recording's end, with no calm between."""
    busy = np.flatnonzero(restless | motion.broken)
    calm_before = motion.time_ms[busy] - motion.time_ms[np.roll(busy, 1) + 1] >= calm_ms
    bout = np.cumsum(calm_before)
    spoiled = np.bincount(bout, motion.broken[busy]) > 0
    touching = np.concatenate([[True], motion.broken, [True]])
    return spoiled[bout[np.searchsorted(busy, first)]] | touching[first] | touching[last + 1]


def _is_wobble(
    onset_ms: np.ndarray, offset_ms: np.ndarray, amplitude_deg: np.ndarray, wobble_ms: float
) -> np.ndarray:
    """Tell which movements are wobble: those that come soon after a larger one, or directly before it."""
    wobble = np.zeros(len(onset_ms), bool)
    for lag in range(1, _MOST_WOBBLE_SWINGS + 1):
        apart_ms = onset_ms[lag:] - offset_ms[:-lag]
        smaller = amplitude_deg[lag:] < amplitude_deg[:-lag]
        wobble[lag:] |= smaller & (apart_ms < wobble_ms)
        wobble[:-lag] |= ~smaller & (apart_ms < wobble_ms / 3)
    return wobble


def _edge_times(
    motion: Motion, first: np.ndarray, last: np.ndarray, margin_ms: float
) -> tuple[np.ndarray, np.ndarray]:
    """Estimate onsets and offsets more finely than the sampling period.

    The eye moved during only part of a saccade's first and last step. The slower that step is than its
    neighbour inside the saccade, the smaller the part.
    """
    time_ms, speed = motion.time_ms, motion.speed
    margin_ms += min(motion.period_ms, 8) / 4  # sparse samples hide more of the slow start

    def moving_ms(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
        share = np.cbrt(speed[outer] / np.maximum(speed[inner], speed[outer]))
        return share * (time_ms[outer + 1] - time_ms[outer]) + margin_ms

    onset_ms = time_ms[first + 1] - moving_ms(first, np.minimum(first + 1, last - 1))
    return onset_ms, time_ms[last - 1] + moving_ms(last - 1, np.maximum(last - 2, first))
