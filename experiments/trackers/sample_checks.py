"""Mistakes in the samples of a lab's own tracker. They are caught at the first clip, before they spoil more."""

import pandas as pd

from ...study.mtv.viewings import Viewing

SAMPLE_COLUMNS = ("time_ms", "x_px", "y_px", "pupil", "eye")

_NO_PIXELS_UP_TO = 2


def missing_columns(samples: pd.DataFrame) -> list[str]:
    """Return the columns that a tracker's samples lack."""
    return [name for name in SAMPLE_COLUMNS if name not in samples]


def wrong_units(viewing: Viewing) -> str | None:
    """Say what is wrong, if the samples of a whole clip are on another clock, or not in pixels."""
    time_ms, gaze = viewing.samples["time_ms"], viewing.samples[["x_px", "y_px"]]
    if time_ms.min() > viewing.end_ms + 1000 or time_ms.max() < viewing.start_ms - 1000:
        return (
            f"Its samples run from {time_ms.min():.0f} to {time_ms.max():.0f}, but by its now_ms the clip began at "
            f"{viewing.start_ms:.0f}. Give both in milliseconds, on one clock."
        )
    if gaze.abs().max().max() <= _NO_PIXELS_UP_TO and gaze["x_px"].nunique() > 1:
        return f"All its gaze lies within {_NO_PIXELS_UP_TO} of 0. Give it in pixels, from the screen's top left."
    return None
