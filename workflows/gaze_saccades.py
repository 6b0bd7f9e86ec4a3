"""`gaze saccades`: the saccades in a gaze file or a study, placed on what was shown."""

from dataclasses import asdict

from ..analysis.gaze.detection import SaccadeSettings
from ..analysis.gaze.file_saccades import SampleSource, file_saccades, sample_source_name
from ..analysis.gaze.found import Saccades, summarised
from ..analysis.readers.conversion import Conversion
from ..analysis.readers.coordinates import GazeOptions
from ..analysis.readers.recording import Recording, Size
from ..analysis.reports.figure_files import check_figure_output, write_figure
from ..core.argument_types import checks_types
from ..core.arguments import argument
from ..core.errors import InputError
from ..core.files import PathLike
from ..core.results import check_output
from ..core.tables import TableSource, plain, source_name, source_path, write_table
from ..study.inclusion import Inclusion
from ..study.study_frames import is_study_source

KIND = "saccades"

_FIGURE_KIND = "gaze quality figure"


@checks_types
def extract_saccades(
    source: SampleSource | Conversion,
    output: PathLike | None = None,
    *,
    trials: TableSource | None = None,
    px_per_deg: float | None = None,
    stimuli: PathLike | None = None,
    observer: str | None = None,
    eye: str = "best",
    screen_px: Size | None = None,
    origin: str | None = None,
    units: str | None = None,
    detector: SaccadeSettings | None = None,
    figure: PathLike | None = None,
    include_pilot: bool = False,
    include_simulated: bool = False,
) -> Saccades:
    """Find the saccades in a gaze file or a study, and place them on what was shown.

    Parameters
    ----------
    source
        A study; any file or data frame that `analysis.read_gaze` takes; or what that or `convert_gaze` returned.
    output
        Where to write the table of saccades, if anywhere.
    trials
        A table, as a file or a data frame, of what was shown when, and where. Times and pixels are then the
        stimulus's.
    px_per_deg
        Screen pixels in a degree; by default what the file or the study says.
    stimuli
        The folder of the pictures and videos that were shown, for their own sizes, frames and cuts.
    observer
        Whose rows of the trials table, or whose sessions of the study, to use.
    eye
        `best`, `left`, `right` or `both`: see `analysis.find_saccades`.
    screen_px, origin, units
        What the file does not tell of its positions: see `analysis.read_gaze`.
    detector
        The detector's thresholds, in place of the validated defaults.
    figure
        Where to draw traces, the main sequence and gaze loss: a .png, .svg or .pdf file.
    include_pilot, include_simulated
        Use a study's pilot sessions, or its simulated ones beside people's.

    Returns
    -------
    Saccades
        The table of `saccades`, the `quality` of each trial, and `notes`. It goes wherever a table of saccades does.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from surpriselab import workflows
    >>> gaze = pd.DataFrame({"time_ms": np.arange(0, 1000, 2.0), "y_px": 400.0})
    >>> gaze["x_px"] = np.interp(gaze["time_ms"], [500, 540], [300, 700])  # one saccade, of 400 px
    >>> workflows.extract_saccades(gaze, px_per_deg=40).saccades["amplitude_deg"].round().tolist()
    [10.0]
    """
    options, detector = GazeOptions(screen_px, origin, units, px_per_deg), detector or SaccadeSettings()
    if output is not None:
        check_output(output, KIND)
    if figure is not None:
        check_figure_output(figure, _FIGURE_KIND)
    if isinstance(source, Conversion):
        source = source.recording
    if not isinstance(source, Recording) and is_study_source(source):
        from ..analysis.gaze.study_saccades import study_saccades  # it loads the video libraries

        if trials is not None:
            raise InputError(
                f"{source_path(source)}: a study knows its own trials. Leave out {argument('trials')}, or "
                "give a gaze file."
            )
        inclusion = Inclusion(include_pilot, include_simulated, observer)
        found = study_saccades(
            source, inclusion, px_per_deg=px_per_deg, stimuli=stimuli, eye=eye, settings=detector
        )
    else:
        found = file_saccades(source, trials, stimuli, observer, eye, options, detector)
    result = summarised(found)
    settings = {
        "source": sample_source_name(source),
        "trials": None if trials is None else source_name(trials),
        "observer": observer,
        "eye": eye,
        **asdict(options),
        "detector": detector._asdict(),
    }
    if figure is not None:
        from ..analysis.reports.gaze.quality_figure import quality_figure  # it loads Matplotlib

        if not found.quality.rows:
            raise InputError(
                f"{settings['source']}: a quality figure needs samples. Convert the EDF with them."
            )
        drawn = quality_figure(result.saccades, found.quality)
        write_figure(drawn, figure, _FIGURE_KIND, settings, simulated=result.simulated)
    if output is not None:
        facts = {
            "simulated": result.simulated,
            "notes": result.notes,
            "account": found.account and found.account.record(),
            "quality": plain(result.quality.round(4)),
        }
        write_table(result.rounded(), output, KIND, settings, **facts)
    return result
