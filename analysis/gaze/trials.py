"""Trials tables, and saccades in the time and pixels of what was shown."""

import numpy as np
import pandas as pd

from ...core.labels import one_spelling
from ...core.tables import TableSource, column_key, read_table
from ...study.screen import Rectangle, to_picture_px

TRIAL_COLUMNS = ("observer", "stimulus", "start_ms", "end_ms", *Rectangle._fields)
TRACKED_COLUMNS = ("tracked_from_ms", "tracked_until_ms")
LONGEST_GAP_MS = 100  # a longer gap in gaze holds a blink or lost tracking, not just a saccade
SAME_SACCADE_MS = 50.0  # the two eyes' saccades are one if they come this close

_MOST_TRIALS = 200_000
_SMALLEST_SIDE_PX = 4  # a smaller size must be a fraction of the screen, or 1920 written as "1.920"


def read_trials(source: TableSource, notes: list[str] | None = None) -> pd.DataFrame:
    """Read a trials table. Its index is the file's row numbers, and its other columns stay text, as they are."""
    table = read_table(source, TRIAL_COLUMNS, most_rows=_MOST_TRIALS)
    trials = pd.DataFrame(
        {name: table.text(name, required=True) for name in TRIAL_COLUMNS[:2]}
        | {name: table.numbers(name, required=True) for name in TRIAL_COLUMNS[2:]}
    )
    trials["observer"] = one_spelling(trials["observer"], [] if notes is None else notes)
    table.require(trials["end_ms"] > trials["start_ms"], "end_ms", "a time after start_ms")
    for side in ("width_px", "height_px"):
        table.require(
            trials[side] >= _SMALLEST_SIDE_PX, side, f"a size in pixels, at least {_SMALLEST_SIDE_PX}"
        )
    repeated = trials.duplicated()
    if repeated.any():
        table.fail(
            repeated.idxmax(), "repeats an earlier row, which would count its saccades twice. Delete it."
        )
    others = table.cells.drop(columns=list(TRIAL_COLUMNS)).rename(columns=table.headings)
    trials = trials.join(others.rename(columns=lambda name: "trial" if column_key(name) == "trial" else name))
    return trials if "trial" in trials else trials.assign(trial=trials.groupby("observer").cumcount() + 1)


def begun_between(saccades: pd.DataFrame, start_ms: float, end_ms: float) -> pd.DataFrame:
    """Return the saccades, of a table sorted by onset, that began while a stimulus was shown."""
    return saccades.iloc[slice(*np.searchsorted(saccades["onset_ms"], [start_ms, end_ms]))]


def overlaps(events: pd.DataFrame, others: pd.DataFrame, margin_ms: float = SAME_SACCADE_MS) -> np.ndarray:
    """Tell which events coincide with one of `others`, or come within `margin_ms` of it."""
    begun = np.searchsorted(np.sort(others["onset_ms"]), events["offset_ms"] + margin_ms)
    return begun > np.searchsorted(np.sort(others["offset_ms"]), events["onset_ms"] - margin_ms)


def on_stimulus(
    saccades: pd.DataFrame,
    onset_ms: np.ndarray,
    rectangle: Rectangle,
    size_px: tuple[int, int],
    px_per_deg: tuple[float, float],
) -> dict[str, np.ndarray | float]:
    """Return the columns of saccades on a stimulus of `size_px` that was drawn in `rectangle`.

    Parameters
    ----------
    onset_ms
        When each saccade began, in the stimulus's time.
    px_per_deg
        In pixels of the screen. Degrees count from the stimulus's centre, to the right and downwards.
    """
    screen = {str(name): values.to_numpy() for name, values in saccades.items()}
    columns = screen | {
        "onset_ms": onset_ms,
        "offset_ms": onset_ms + screen["offset_ms"] - screen["onset_ms"],
    }
    scale = px_per_deg[0] * size_px[0] / rectangle.width_px, px_per_deg[1] * size_px[1] / rectangle.height_px
    for end in ("start", "end"):
        point = to_picture_px(screen[f"{end}_x_px"], screen[f"{end}_y_px"], rectangle, size_px)
        for axis, values, side, per_deg in zip("xy", point, size_px, scale, strict=True):
            columns[f"{end}_{axis}_px"] = values
            columns[f"{end}_{axis}_deg"] = (values - side / 2) / per_deg
    x_px, y_px = columns["end_x_px"], columns["end_y_px"]
    columns["on_stimulus"] = (x_px >= 0) & (x_px < size_px[0]) & (y_px >= 0) & (y_px < size_px[1])
    return columns | {
        "width_px": size_px[0],
        "height_px": size_px[1],
        "px_per_deg": (scale[0] * scale[1]) ** 0.5,
    }


def last_cut_ms(onset_ms: np.ndarray, cuts_ms: np.ndarray) -> np.ndarray:
    """Return the time of the last cut before each saccade began, or NaN before the first cut.

    A video's start is not a cut. A saccade that begins at the very instant of a cut cannot be a response to
    it, so it belongs to the cut before.
    """
    cuts_ms = np.sort(cuts_ms)
    return np.append(np.nan, cuts_ms)[np.searchsorted(cuts_ms, onset_ms)]


def since_cut_ms(onset_ms: np.ndarray, cuts_ms: np.ndarray) -> np.ndarray:
    """Return the time since `last_cut_ms`."""
    return onset_ms - last_cut_ms(onset_ms, cuts_ms)
