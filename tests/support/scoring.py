"""Small stimuli and tables of gaze on them."""

import numpy as np
import pandas as pd
import scipy.io

from support.videos import scenery, write_video
from surpriselab.workflows import extract_saccades

WIDTH, HEIGHT = 192, 168  # 12 by 10 cells, and a remainder at the bottom
FRAME_MS = 40


def moving_square(n_frames, seed=0):
    """Return frames in which a red square crosses dim scenery, and its centre (x, y) in each."""
    frames = np.repeat(scenery(seed, WIDTH, HEIGHT)[None] // 8 + 100, n_frames, axis=0)
    centres = np.column_stack([np.linspace(16, WIDTH - 16, n_frames), np.full(n_frames, 24)]).astype(int)
    for frame, (x, y) in zip(frames, centres, strict=True):
        frame[y - 8 : y + 8, x - 8 : x + 8] = 255, 0, 0
    return frames, centres


def write_clip(path, frames):
    """Write frames without loss, so that no frame depends on a later one."""
    path.parent.mkdir(exist_ok=True)
    return write_video(path, frames, 1000 // FRAME_MS, options={"qp": "0", "preset": "ultrafast"})


def saccade_table(path, onset_ms, x_px, y_px, stimulus="a.mp4", observer="1", **more):
    columns = {
        "observer": observer,
        "stimulus": stimulus,
        "onset_ms": onset_ms,
        "end_x_px": x_px,
        "end_y_px": y_px,
    }
    pd.DataFrame(columns | more).to_csv(path, index=False)
    return path


def lund_saccades(shared_data, scratch):
    """Detect the saccades in the Lund recordings of two videos, as a user would, and return their table."""
    folder = shared_data / "labelled_saccades"
    index = pd.read_csv(folder / "index.csv").drop_duplicates(["observer", "stimulus"])
    tables = []
    for row in index[index["stimulus"].isin(["BergoDalbana", "triple_jump"])].itertuples():
        recording = scipy.io.loadmat(folder / "gaze" / row.file, squeeze_me=True, struct_as_record=False)
        time_us, _, _, x_px, y_px, _ = recording["ETdata"].pos.T
        samples = pd.DataFrame({"time_ms": time_us / 1000, "x_px": x_px, "y_px": y_px})
        samples.to_csv(scratch / "samples.csv", index=False)
        trial = {"observer": row.observer, "stimulus": f"{row.stimulus}.avi"}
        trial |= {"start_ms": time_us[0] / 1000, "end_ms": time_us[-1] / 1000}
        trial |= {"left_px": 152, "top_px": 96, "width_px": 720, "height_px": 576}
        pd.DataFrame([trial]).to_csv(scratch / "trials.csv", index=False)
        tables.append(
            extract_saccades(scratch / "samples.csv", trials=scratch / "trials.csv", px_per_deg=31.5).saccades
        )
    pd.concat(tables).to_csv(scratch / "saccades.csv", index=False)
    return scratch / "saccades.csv"
