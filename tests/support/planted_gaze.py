"""Gaze with saccades at known times and places."""

import numpy as np
import pandas as pd

PX_PER_DEG = 30.0


def planted_gaze(rate_hz, *, seconds=20, noise_deg=0.02, pursuit_deg_per_s=0, blinks=0, seed=0):
    """Return a samples table, and the saccades in it, which follow the main sequence."""
    generator = np.random.default_rng(seed)
    time_ms = np.arange(0, seconds * 1000, 1000 / rate_hz)
    centre = np.array([17.0, 13.0])
    position = np.tile(centre, (len(time_ms), 1))
    position[:, 0] += pursuit_deg_per_s / np.pi * np.sin(np.pi * time_ms / 1000)
    rows, onset_ms, place = [], 400.0, centre
    while onset_ms < time_ms[-1] - 400:
        amplitude = generator.uniform(2, 12)
        angle = np.arctan2(*(centre - place)[::-1]) + generator.uniform(-1.2, 1.2)
        shift, duration_ms = amplitude * np.array([np.cos(angle), np.sin(angle)]), 21 + 2.2 * amplitude
        phase = np.clip((time_ms - onset_ms) / duration_ms, 0, 1)
        position += np.outer(phase**3 * (10 - 15 * phase + 6 * phase**2), shift)
        place = place + shift
        rows.append((onset_ms, onset_ms + duration_ms, *place * PX_PER_DEG, amplitude))
        onset_ms += duration_ms + generator.uniform(400, 500) if blinks else generator.uniform(250, 500)
    truth = pd.DataFrame(rows, columns=["onset_ms", "offset_ms", "end_x_px", "end_y_px", "amplitude_deg"])
    truth["peak_deg_per_s"] = 1875 * truth["amplitude_deg"] / (truth["offset_ms"] - truth["onset_ms"])
    for middle_ms in generator.choice(truth["offset_ms"][:-1], blinks, replace=False) + 200:
        away_ms = np.abs(time_ms - middle_ms)
        position[:, 1] += 6 * np.clip((85 - away_ms) / 35, 0, 1) ** 2  # the lid drags the pupil down
        position[away_ms < 50] = np.nan
    x_px, y_px = ((position + generator.normal(0, noise_deg, position.shape)) * PX_PER_DEG).T
    return pd.DataFrame({"time_ms": time_ms, "x_px": x_px, "y_px": y_px}), truth
