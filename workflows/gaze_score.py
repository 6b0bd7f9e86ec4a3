"""`gaze score`: how well each model predicts where saccades land."""

from collections.abc import Mapping, Sequence

from ..analysis.scoring.gaze_data import load_landings
from ..analysis.scoring.gaze_table import GazeSource, read_gaze_table
from ..analysis.scoring.model_scores import GazeScores, score_models
from ..analysis.scoring.models import choose_models
from ..core.argument_types import checks_types
from ..core.files import PathLike
from ..core.results import check_output
from ..core.tables import write_table
from ..core.workers import using_workers
from ..modeling.learned.model import GazeModelSource

_KIND = "gaze scores"


@checks_types
def score_gaze(
    table: GazeSource,
    stimuli: PathLike,
    output: PathLike | None = None,
    *,
    px_per_deg: float | None = None,
    models: str | Sequence[str] | None = None,
    maps: Mapping[str, PathLike] | PathLike | None = None,
    weights: GazeModelSource | None = None,
    leaky: bool = True,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
) -> GazeScores:
    """Score how well each model predicts where saccades land, as Carmi & Itti (2006) did.

    Parameters
    ----------
    table
        Saccades or fixations, as a file or a data frame, or what `extract_saccades` returned.
    stimuli
        The folder with the videos and pictures that the table names.
    output
        Where to write the table of scores, if anywhere.
    px_per_deg
        How many of the table's pixels make a degree. With it, or a column of that name, the aperture has a radius
        of 3.15 degrees. Without, it is the paper's mask of 49 cells.
    models
        Which built-in models to score: one name or several, and all by default. `paper` stands for the paper's
        seven. The floor (`centre`) and the ceiling (`other_observers`) are always scored.
    maps
        Other models, as {name: folder}. Each folder has a file of maps for each stimulus.
    weights
        What `train_gaze_model` returned, or its file, for the model `learned` in place of the weights that ship.
    leaky
        Whether maps of video pass through the paper's leaky integrator.
    seed
        The same seed gives the same standard errors.
    workers, scheduler
        How many cores to use, all by default; or the address of a Dask scheduler. See `core.using_workers`.

    Returns
    -------
    GazeScores
        Its `table` has a row for each model.

    Examples
    --------
    >>> from surpriselab import workflows
    >>> saccades = workflows.extract_saccades("mtv_study").saccades.query("observer != 'sim01'")
    >>> workflows.score_gaze(saccades, "clips", models="motion").table["model"].tolist()
    ['motion', 'centre', 'other_observers']
    """
    if output is not None:
        check_output(output, _KIND)
    with using_workers(workers, scheduler):
        data = load_landings(read_gaze_table(table), stimuli, px_per_deg=px_per_deg)
        scores = score_models(choose_models(data, models, maps, weights=weights, leaky=leaky), seed=seed)
    if output is not None:
        facts = {"left_out": scores.left_out, "notes": scores.notes, "simulated": scores.simulated}
        write_table(scores.table.round(6), output, _KIND, scores.settings, **facts)
    return scores
