"""`mtv report`: all of Carmi & Itti's analyses of some gaze, on one page."""

from collections.abc import Mapping, Sequence

from ..analysis.reports.gaze.page import MtvReport, analysed_gaze, gaze_report
from ..analysis.reports.report import check_report_output, write_report
from ..analysis.scoring.gaze_table import GazeSource
from ..analysis.scoring.models import choose_models
from ..analysis.scoring.mtv_gaze import load_mtv_gaze
from ..core.argument_types import checks_types
from ..core.arguments import as_tuple
from ..core.files import PathLike
from ..core.workers import using_workers
from ..modeling.learned.model import GazeModelSource
from ..study.inclusion import Inclusion

_KIND = "MTV report"


@checks_types
def report_mtv(
    data: GazeSource,
    output: PathLike,
    *,
    stimuli: PathLike | None = None,
    px_per_deg: float | None = None,
    group: str | None = None,
    models: str | Sequence[str] | None = None,
    maps: Mapping[str, PathLike] | PathLike | None = None,
    weights: GazeModelSource | None = None,
    leaky: bool = True,
    view: str | Sequence[str] = (),
    include_pilot: bool = False,
    include_simulated: bool = False,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
) -> MtvReport:
    """Write a page on how well saliency predicts gaze, after cuts above all.

    Parameters
    ----------
    data
        A study; a table of saccades or fixations, as a file or a data frame; or what `extract_saccades` returned.
    output
        The page to write. Its numbers go beside it as JSON, and its tables and figures in a folder.
    stimuli
        The folder of the videos: needed with a table, or if a study's clips have moved.
    px_per_deg
        How many of the table's pixels make a degree. With it, or a column of that name, the aperture has a radius
        of 3.15 degrees. Without, it is the paper's mask of 49 cells.
    group
        The column, of the table or of the study's participants.tsv, whose groups to compare.
    models
        Which built-in models to score: one name or several, and all by default. `paper` stands for the paper's
        seven. The floor (`centre`) and the ceiling (`other_observers`) are always scored.
    maps
        Other models, as {name: folder}. Each folder has a file of maps for each stimulus.
    weights
        What `train_gaze_model` returned, or its file, for the model `learned` in place of the weights that ship.
    leaky
        Whether maps of video pass through the paper's leaky integrator.
    view
        Which stimulus or stimuli the viewer plays; by default as many as fit.
    include_pilot, include_simulated
        Use a study's pilot sessions, or its simulated ones beside people's.
    seed
        The same seed gives the same standard errors.
    workers, scheduler
        How many cores to use, all by default; or the address of a Dask scheduler. See `core.using_workers`.

    Returns
    -------
    MtvReport

    Examples
    --------
    >>> from surpriselab import workflows
    >>> report = workflows.report_mtv("mtv_study", "gaze.html", models="paper", view="mtv_01")
    >>> report.tables["by_condition"]["condition"].unique().tolist()
    ['mtv', 'continuous']
    """
    path = check_report_output(output, _KIND)
    with using_workers(workers, scheduler):
        inclusion = Inclusion(include_pilot, include_simulated)
        gaze = load_mtv_gaze(data, stimuli, inclusion=inclusion, px_per_deg=px_per_deg, group=group)
        chosen = choose_models(gaze.data, models, maps, weights=weights, leaky=leaky)
        analysed = analysed_gaze(gaze, chosen, as_tuple(view), seed)
        report = gaze_report(analysed)
    settings = {"include_pilot": include_pilot, "include_simulated": include_simulated, "group": group}
    record = write_report(report, path, _KIND, analysed.scores.settings | settings)
    return MtvReport(path, analysed.scores, analysed.tables, record)
