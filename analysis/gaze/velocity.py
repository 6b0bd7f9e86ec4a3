"""From one eye's samples to its velocity, freed of spikes and smooth pursuit, with the local noise."""

from typing import NamedTuple

import numpy as np

from ...core.kernels import compiled

_FASTEST_DEG_PER_S = 1500.0  # no eye is this fast, so a faster step is a tracking artefact
_PURSUIT_WINDOW_MS = 240.0
_NOISE_WINDOW_MS = 1200.0
_WIDEST_REACH_MS = 28.0
_VALUES_PER_MEDIAN = 48
_LONGEST_BRIDGE_MS = 12.0


class Motion(NamedTuple):
    """Valid samples, and the movement in each step from one to the next (so one value fewer)."""

    time_ms: np.ndarray
    position_deg: np.ndarray  # [2, sample]
    velocity: np.ndarray  # [2, step], degrees a second, with smooth pursuit subtracted
    speed: np.ndarray
    noise: np.ndarray  # the median speed around each step
    broken: np.ndarray  # steps across a blink, a pause or an impossible jump
    period_ms: float
    reach_ms: float  # how far the smoothing looks each way


def eye_motion(
    time_ms: np.ndarray, position_deg: np.ndarray, period_ms: float, reach_ms: float, quiet_deg_per_s: float
) -> Motion:
    """Return the velocity and noise of valid samples.

    The smoothing starts at `reach_ms` each way, and is widened until the noise is at most `quiet_deg_per_s`.
    """
    step_ms = np.diff(time_ms)
    gap = step_ms > period_ms + max(_LONGEST_BRIDGE_MS, 1.5 * period_ms)
    position_deg = _without_spikes(position_deg, gap)
    jump_deg = _length(np.diff(position_deg))
    broken = gap | (jump_deg > _FASTEST_DEG_PER_S / 1000 * np.maximum(step_ms, max(period_ms, 4.0)))
    while True:
        velocity = _slopes(time_ms, position_deg, broken, reach_ms)
        velocity -= [_running_median(axis, _PURSUIT_WINDOW_MS / period_ms) for axis in velocity]
        speed = _length(velocity)
        noise = _running_median(speed, _NOISE_WINDOW_MS / period_ms)
        excess = float(np.median(noise[:: 1 + len(noise) // 1000])) / quiet_deg_per_s
        if excess <= 1 or reach_ms >= _WIDEST_REACH_MS:
            return Motion(time_ms, position_deg, velocity, speed, noise, broken, period_ms, reach_ms)
        # White noise in a slope falls as the window's width to the power 1.5.
        reach_ms = min(max(reach_ms, period_ms) * max(excess ** (2 / 3), 1.1), _WIDEST_REACH_MS)


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(vectors[0] ** 2 + vectors[1] ** 2)


def _without_spikes(position: np.ndarray, gap: np.ndarray) -> np.ndarray:
    """Remove one-sample spikes with a three-sample median, which leaves any steady movement as it is."""
    before, after = position[:, :-2], position[:, 2:]
    median = np.clip(position[:, 1:-1], np.minimum(before, after), np.maximum(before, after))
    cleaned = position.copy()
    np.copyto(cleaned[:, 1:-1], median, where=~(gap[:-1] | gap[1:]))
    return cleaned


def _running_median(values: np.ndarray, window: float) -> np.ndarray:
    """Return the median over `window` values, worked out at every quarter window and interpolated."""
    window = min(max(window, 9), len(values))
    offsets = np.linspace(0, window - 1, min(int(window), _VALUES_PER_MEDIAN) | 1).astype(int)
    starts = np.linspace(0, len(values) - window, 1 + int(4 * len(values) / window)).astype(int)
    medians = np.sort(values[starts[:, None] + offsets])[:, len(offsets) // 2]
    return np.interp(np.arange(len(values), dtype=float), starts + (window - 1) / 2, medians)


@compiled(error_model="numpy")
def _slopes(time_ms: np.ndarray, position: np.ndarray, broken: np.ndarray, reach_ms: float) -> np.ndarray:
    """Fit a weighted line around each step, on the true time stamps and never across a break."""
    velocity = np.zeros((2, len(broken)))
    for step in range(len(broken)):
        if broken[step]:
            continue
        middle = (time_ms[step] + time_ms[step + 1]) / 2
        reach = max(reach_ms, time_ms[step + 1] - time_ms[step])
        first, last = step, step + 1
        while first > 0 and not broken[first - 1] and middle - time_ms[first - 1] < reach:
            first -= 1
        while last < len(broken) and not broken[last] and time_ms[last + 1] - middle < reach:
            last += 1
        per_ms = 1 / reach
        total = t = tt = x = y = tx = ty = 0.0
        for sample in range(first, last + 1):
            lag = time_ms[sample] - middle
            weight = 1 - abs(lag) * per_ms
            total += weight
            t += weight * lag
            tt += weight * lag * lag
            x += weight * position[0, sample]
            y += weight * position[1, sample]
            tx += weight * lag * position[0, sample]
            ty += weight * lag * position[1, sample]
        spread = total * tt - t * t
        if spread > 1e-9:
            velocity[0, step] = 1000 * (total * tx - t * x) / spread
            velocity[1, step] = 1000 * (total * ty - t * y) / spread
    return velocity
