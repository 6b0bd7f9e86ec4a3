"""`gaze convert`: any tracker's file as the one samples table, with its messages and events beside it."""

from pathlib import Path

import pandas as pd

from ..analysis.readers.conversion import Conversion, check_conversion_output, describe_eyes, write_recording
from ..analysis.readers.read import read_gaze
from ..analysis.readers.recording import Size
from ..core.argument_types import checks_types
from ..core.files import PathLike, checksum
from ..core.tables import TableSource, source_name


@checks_types
def convert_gaze(
    path: TableSource,
    output: PathLike | None = None,
    *,
    screen_px: Size | None = None,
    origin: str | None = None,
    units: str | None = None,
    px_per_deg: float | None = None,
) -> Conversion:
    """Turn an eye tracker's file into a table of samples, in milliseconds and pixels from the screen's top left.

    Parameters
    ----------
    path
        Any file or data frame that `analysis.read_gaze` takes.
    output
        The CSV file for the samples, if any. Messages and events go beside it, as NAME_messages.csv and
        NAME_events.csv.
    screen_px
        The screen's width and height in pixels, if the file does not tell them.
    origin
        Where the file's (0, 0) is: `top-left`, `bottom-left`, `centre` (y points up) or `centre-down`.
    units
        What the file's positions are in: PsychoPy's `pix`, `height`, `norm` or `deg`, or `fraction` (0 to 1).
    px_per_deg
        Screen pixels in a degree, in place of what the file says. Positions in degrees need it.

    Returns
    -------
    Conversion
        The `recording`, and how well each of the `eyes` was tracked.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from surpriselab import workflows
    >>> gaze = pd.DataFrame({"time_ms": np.arange(0, 1000, 2.0), "y_px": 400.0})
    >>> gaze["x_px"] = np.interp(gaze["time_ms"], [500, 540], [300, 700])  # one saccade, of 400 px
    >>> workflows.convert_gaze(gaze, "samples.csv").eyes["rate_hz"].tolist()
    [500.0]
    """
    if output is not None:
        check_conversion_output(output, path)
    recording = read_gaze(path, screen_px, origin=origin, units=units, px_per_deg=px_per_deg)
    eyes = describe_eyes(recording)
    if output is None:
        return Conversion(recording, eyes, ())
    settings = {
        "source": source_name(path),
        "sha256": None if isinstance(path, pd.DataFrame) else checksum(path),
    }
    settings |= {"screen_px": screen_px, "origin": origin, "units": units, "px_per_deg": px_per_deg}
    return Conversion(recording, eyes, write_recording(recording, eyes, Path(output), settings))
