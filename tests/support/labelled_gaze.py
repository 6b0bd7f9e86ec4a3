"""The Lund recordings (Andersson et al., 2017), and agreement with their two coders."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.io

_SACCADE = 2


class Labelled(NamedTuple):
    observer: str
    kind: str
    samples: pd.DataFrame
    in_saccade: np.ndarray  # [coder, sample]


def labelled_recordings(shared_data):
    """Return the recordings on images and video as they are, with (0, 0) for lost gaze."""
    folder = shared_data / "labelled_saccades"
    index = pd.read_csv(folder / "index.csv").dropna(subset="timestamp_hz")
    recordings = []
    for (observer, kind, _), files in index.groupby(["observer", "kind", "stimulus"])["file"]:
        coded = [
            scipy.io.loadmat(folder / "gaze" / name, squeeze_me=True, struct_as_record=False)["ETdata"].pos
            for name in files
        ]
        time_us, _, _, x_px, y_px, _ = coded[0].T
        samples = pd.DataFrame({"time_ms": (time_us - time_us[0]) / 1000, "x_px": x_px, "y_px": y_px})
        recordings.append(Labelled(observer, kind, samples, np.array(coded)[:, :, 5] == _SACCADE))
    return recordings


def confusion(recording, saccades):
    """Count samples by what the coders and the detector say: [no-no, no-yes, yes-no, yes-yes]."""
    time_ms = recording.samples["time_ms"].to_numpy()
    begun = np.searchsorted(saccades["onset_ms"], time_ms, side="right")
    detected = begun > np.searchsorted(saccades["offset_ms"], time_ms)
    return np.bincount((2 * recording.in_saccade + detected).ravel(), minlength=4)


def kappa(counts):
    """Return Cohen's kappa."""
    shares = counts.reshape(2, 2) / counts.sum()
    chance = shares.sum(axis=0) @ shares.sum(axis=1)
    return (shares.trace() - chance) / (1 - chance)
