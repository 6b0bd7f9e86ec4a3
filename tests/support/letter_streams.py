"""People's reports from streams of letters (Goodbourn & Holcombe, 2015), as a table of responses and its sets."""

import numpy as np
import pandas as pd

from surpriselab.stimuli import read_set


def letter_study(shared_data, rows=slice(None)):
    """Return the trials, and a set for each length of stream. Every sequence was seen once."""
    folder = shared_data / "letter_streams"
    reports = pd.read_csv(folder / "trials.csv")[rows]
    trials = reports[["observer", "target", "target_position", "hit"]].set_axis(
        ["subject", "letter", "target_position", "response"], axis=1
    )
    trials["sequence"] = [f"stream_{row}" for row in trials.index]
    sets = []
    for _, streams in reports["stream"].groupby(reports["stream"].str.len()):
        files = [[str(folder / "pictures" / f"{letter}.png") for letter in stream] for stream in streams]
        pictures = pd.DataFrame(files, streams.index).rename(columns=lambda index: f"image_{index + 1:02}")
        sets.append(read_set(pictures.join(trials[["sequence", "target_position"]])))
    return trials, sets


def order_gap(trials, predicted):
    """Return the points between the fifths predicted easiest and hardest, at equal observer, letter and position."""
    means = pd.get_dummies(trials[["subject", "letter", "target_position"]].astype(str)).to_numpy(float)
    values = np.column_stack([predicted, trials["response"]]).astype(float)
    predicted, hits = (values - means @ np.linalg.lstsq(means, values)[0]).T
    low, high = np.quantile(predicted, [0.2, 0.8])
    return 100 * (hits[predicted >= high].mean() - hits[predicted <= low].mean())
