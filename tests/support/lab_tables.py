"""One short recording, and ways to write it as other labs' programs do."""

import gzip
import json

import numpy as np
import pandas as pd

SCREEN = (1920, 1080)
TARGETS = np.array([[960, 540], [400, 160], [1500, 200], [1450, 900], [600, 880], [900, 500]])


def looking(seed=0, targets=TARGETS):
    """Return 250 Hz gaze that rests on each target for 400 ms, in `time_ms`, `x_px` and `y_px`."""
    time_ms = 4.0 * np.arange(100 * len(targets))
    corners_ms = (400 * np.arange(len(targets))[:, None] + [0, 360]).ravel()
    noise = np.random.default_rng(seed).normal(0, 1, (2, len(time_ms)))
    x_px, y_px = noise + [np.interp(time_ms, corners_ms, axis.repeat(2)) for axis in np.transpose(targets)]
    return pd.DataFrame({"time_ms": time_ms, "x_px": x_px.round(2), "y_px": y_px.round(2)})


def from_centre(gaze, units):
    """Return x and y as a PsychoPy window in these units gives them, with 40 px in a degree."""
    across, down = {"pix": (1, 1), "height": (1080, 1080), "norm": (960, 540), "deg": (40, 40)}[units]
    return (gaze["x_px"] - 960) / across, (540 - gaze["y_px"]) / down


def write_table(path, columns, above="", **options):
    """Write columns as delimited text, below any lines `above`."""
    text = pd.DataFrame(columns).to_csv(index=False, lineterminator="\n", **options)
    path.write_text(above + text, encoding="utf-8")
    return path


def write_bids(folder, columns, physio=None, screen=None, events=None, events_sidecar=None):
    """Write one eye's BIDS files. The dictionaries replace or add fields of the usual sidecars."""
    display = {"ScreenResolution": SCREEN, "ScreenSize": [0.48, 0.27], "ScreenDistance": 0.573}
    sidecars = {
        "events": {"StimulusPresentation": display | {"ScreenOrigin": ["top", "left"]} | (screen or {})},
        "physio": {"Columns": list(columns), "SamplingFrequency": 250, "RecordedEye": "left"}
        | (physio or {}),
        "physioevents": {"Columns": list(events or {})} | (events_sidecar or {}),
    }
    for name, fields in sidecars.items():
        (folder / f"sub-1_{name}.json").write_text(json.dumps(fields))
    for name, table in {"physio": columns, "physioevents": events}.items():
        if table:
            text = pd.DataFrame(table).to_csv(sep="\t", header=False, index=False, na_rep="n/a")
            (folder / f"sub-1_{name}.tsv.gz").write_bytes(gzip.compress(text.encode()))
    return folder / "sub-1_physio.tsv.gz"


def assert_same_gaze(recording, gaze, eyes=1):
    """Assert that each eye of a recording has these times and positions."""
    found = recording.samples[["time_ms", "x_px", "y_px"]].to_numpy()
    np.testing.assert_allclose(found, gaze[["time_ms", "x_px", "y_px"]].to_numpy().repeat(eyes, 0), atol=1e-3)
