"""`gaze saccades`: the saccades in a gaze file or a study, placed on what was shown."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..analysis.gaze.detection import SaccadeSettings
from ..analysis.gaze.file_saccades import file_saccades
from ..analysis.gaze.found import Saccades, summarised
from ..analysis.gaze.quality import Quality
from ..analysis.readers.coordinates import check_px_per_deg
from ..analysis.readers.recording import Size
from ..core.arguments import argument
from ..core.errors import InputError
from ..core.files import PathLike, name_of
from ..core.results import check_output, result_file
from ..core.tables import plain, write_table
from ..study.inclusion import Inclusion

KIND = "saccades"

_FIGURE_KIND = "gaze quality figure"
_FIGURE_FORMATS = ("png", "svg", "pdf")


def extract_saccades(
    source: PathLike,
    output: PathLike | None = None,
    *,
    trials: PathLike | None = None,
    px_per_deg: float | None = None,
    stimuli: PathLike | None = None,
    observer: str | None = None,
    eye: str = "best",
    screen_px: Size | None = None,
    origin: str | None = None,
    units: str | None = None,
    figure: PathLike | None = None,
    include_pilot: bool = False,
    include_simulated: bool = False,
) -> Saccades:
    """Find the saccades in a gaze file of any format, or in a study recorded with `mtv run`.

    Parameters
    ----------
    trials
        A table of what was shown when, and where. Times and pixels are then the stimulus's.
    px_per_deg
        Screen pixels in a degree; by default what the file or the study says.
    stimuli
        The folder of the pictures and videos that were shown, for their own sizes, frames and cuts.
    observer
        Whose rows of the trials table, or whose sessions of the study, to use.
    eye
        `best`, `left`, `right` or `both`: see `find_saccades`.
    screen_px, origin, units
        What the file does not tell of its positions: see `read_gaze`.
    figure
        Where to draw the quality figure: a PNG, SVG or PDF file.
    include_pilot, include_simulated
        Use a study's pilot sessions, or its simulated ones beside people's.
    """
    _check_arguments(output, figure, px_per_deg)
    if Path(source).is_dir():
        from ..analysis.gaze.study_saccades import study_saccades  # it loads the video libraries

        if trials is not None:
            raise InputError(
                f"{source}: a study knows its own trials. Leave out {argument('trials')}, or give a gaze file."
            )
        inclusion = Inclusion(include_pilot, include_simulated, observer)
        found = study_saccades(Path(source), inclusion, px_per_deg=px_per_deg, stimuli=stimuli, eye=eye)
    else:
        found = file_saccades(
            Path(source), trials, px_per_deg, stimuli, observer, eye, screen_px, origin, units
        )
    result = summarised(found)
    settings = {"source": name_of(source), "trials": trials and name_of(trials), "px_per_deg": px_per_deg}
    settings |= {
        "observer": observer,
        "eye": eye,
        "screen_px": screen_px,
        "origin": origin,
        "units": units,
        "detector": SaccadeSettings()._asdict(),
    }
    if figure is not None:
        _write_figure(Path(figure), result, found.quality, settings)
    if output is not None:
        facts = {
            "simulated": result.simulated,
            "notes": result.notes,
            "account": found.account and found.account.record(),
            "quality": plain(result.quality.round(4)),
        }
        write_table(_rounded(result.saccades), output, KIND, settings, **facts)
    return result


def _check_arguments(output: PathLike | None, figure: PathLike | None, px_per_deg: float | None) -> None:
    check_px_per_deg(px_per_deg)
    if output is not None:
        check_output(output, KIND)
    if figure is not None and check_output(figure, _FIGURE_KIND).suffix.lower()[1:] not in _FIGURE_FORMATS:
        raise InputError(f"{figure}: give the figure a name that ends in .png, .svg or .pdf.")


def _rounded(saccades: pd.DataFrame) -> pd.DataFrame:
    """Round for the file; onsets go down, so that none moves into the next frame."""
    return saccades.assign(onset_ms=np.floor(saccades["onset_ms"] * 1000 + 1e-6) / 1000).round(3)


def _write_figure(path: Path, result: Saccades, quality: Quality, settings: dict) -> None:
    from ..analysis.reports.figures import figure_bytes
    from ..analysis.reports.gaze.quality_figure import quality_figure

    if not quality.rows:
        raise InputError(f"{settings['source']}: a quality figure needs samples. Convert the EDF with them.")
    drawn = figure_bytes(
        quality_figure(result.saccades, quality), path.suffix.lower()[1:], simulated=result.simulated
    )
    with result_file(path, _FIGURE_KIND, settings, simulated=result.simulated) as partial:
        partial.write_bytes(drawn)
