"""Reading any gaze file into milliseconds and screen pixels."""

import tempfile
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ...core.argument_types import checks_types
from ...core.errors import InputError
from ...core.files import existing_file
from ...core.tables import DATA_FRAME, LIMIT_MB, TableSource, source_path
from .coordinates import GazeOptions, to_screen_px
from .formats import read_by_format
from .order import in_time_order
from .plausibility import check_plausible
from .reading import Reading
from .recording import Recording, Size


@checks_types
def read_gaze(
    path: TableSource,
    screen_px: Size | None = None,
    *,
    origin: str | None = None,
    units: str | None = None,
    px_per_deg: float | None = None,
    allow_only_fixations: bool = True,
) -> Recording:
    """Read an eye tracker's file into milliseconds and screen pixels, counted from the top left.

    Parameters
    ----------
    path
        EyeLink ASC (also gzipped) or EDF; a Tobii Pro Lab, Tobii Studio, Gazepoint or Pupil Labs export; a
        PyGaze log; a PsychoPy ioHub or Builder table; a BIDS `_physio.tsv.gz`; an iLab `.e-ceyeS`; or a table
        of `time_ms`, `x_px` and `y_px`. A table may also be a data frame.
    screen_px
        The screen's width and height in pixels, if the file does not tell them.
    origin
        Where the file's (0, 0) is: `top-left`, `bottom-left`, `centre` (y points up) or `centre-down`.
    units
        What the file's positions are in: PsychoPy's `pix`, `height`, `norm` or `deg`, or `fraction` (0 to 1).
    px_per_deg
        Screen pixels in a degree, in place of what the file says. Positions in degrees need it.
    allow_only_fixations
        If false, a file with neither samples nor saccades is refused.

    Returns
    -------
    Recording
        Its `samples`, `messages` and `events` are data frames.

    Raises
    ------
    InputError
        If the file cannot be read, holds no gaze, or holds gaze that no eye tracker could have recorded.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from surpriselab import analysis
    >>> gaze = pd.DataFrame({"time_ms": np.arange(0, 1000, 2.0), "y_px": 400.0})
    >>> gaze["x_px"] = np.interp(gaze["time_ms"], [500, 540], [300, 700])  # one saccade, of 400 px
    >>> analysis.read_gaze(gaze).samples.columns.tolist()
    ['time_ms', 'x_px', 'y_px', 'eye', 'pupil']
    """
    options = GazeOptions(screen_px, origin, units, px_per_deg)
    reading = (
        _read_frame(path)
        if isinstance(path, pd.DataFrame)
        else read_by_format(existing_file(path, limit_mb=LIMIT_MB))
    )
    path = source_path(path)
    recording = reading.recording
    if recording.samples.empty and recording.events.empty:
        raise InputError(f"{path}: holds no gaze samples or events. Check the path, or export it again.")
    if not allow_only_fixations:
        refuse_only_fixations(recording, path)
    recording = replace(
        recording,
        samples=in_time_order(path, recording.samples),
        screen_px=recording.screen_px or screen_px,
        path=path,
    )
    if px_per_deg is not None:
        recording = replace(recording, px_per_deg=(px_per_deg, px_per_deg), observers_px_per_deg={})
    reading = to_screen_px(path, replace(reading, recording=recording), options)
    return check_plausible(path, reading, options)


def refuse_only_fixations(recording: Recording, path: Path) -> None:
    """Refuse a recording in which no saccade could be found, having neither samples nor the tracker's saccades."""
    if recording.samples.empty and "saccade" not in set(recording.events["kind"]):
        raise InputError(
            f"{path}: holds only fixations, with no samples in which to find saccades. Give the file of samples, "
            "such as Gazepoint's all_gaze export, or get the fixations with `gaze convert`."
        )


def _read_frame(frame: pd.DataFrame) -> Reading:
    """Pass a data frame through a file, so that every format's reader takes it just as it takes that file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "samples.csv")
        frame.to_csv(path, index=any(frame.index.names))
        try:
            return read_by_format(path)
        except InputError as error:
            raise InputError(str(error).replace(str(path), f"{DATA_FRAME} (as a CSV file)")) from error
