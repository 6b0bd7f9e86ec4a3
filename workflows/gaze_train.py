"""`gaze train`: fit the learned model to gaze, and test it on footage that it has not seen."""

from ..analysis.scoring.gaze_table import GazeSource
from ..analysis.scoring.mtv_gaze import load_mtv_gaze
from ..analysis.scoring.training import train_on_gaze
from ..core.argument_types import checks_types
from ..core.files import PathLike
from ..core.results import check_output
from ..core.workers import using_workers
from ..modeling.learned.model import KIND, TrainedModel
from ..study.inclusion import Inclusion


@checks_types
def train_gaze_model(
    source: GazeSource,
    output: PathLike | None = None,
    *,
    stimuli: PathLike | None = None,
    include_pilot: bool = False,
    credit: str = "",
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
) -> TrainedModel:
    """Fit the `learned` model to gaze, and test it on footage that was left out of the fit.

    Parameters
    ----------
    source
        A study; a table of saccades or fixations, as a file or a data frame; or what `extract_saccades` returned.
    output
        Where to write the model as JSON, if anywhere.
    stimuli
        The folder of the videos or pictures: needed with a table, or if a study's clips have moved.
    include_pilot
        Use a study's pilot sessions too.
    credit
        Whose data this is. It is stored with the weights.
    seed
        The same seed gives the same weights.
    workers, scheduler
        How many cores to use, all by default; or the address of a Dask scheduler. See `core.using_workers`.

    Returns
    -------
    TrainedModel
        It goes wherever the argument `weights` takes a file.

    Examples
    --------
    >>> from surpriselab import workflows
    >>> trained = workflows.train_gaze_model("mtv_study")
    >>> trained.scores["model"].tolist()
    ['learned', 'learned_no_centre']
    """
    if output is not None:
        check_output(output, KIND, record_path=output)
    with using_workers(workers, scheduler):
        gaze = load_mtv_gaze(source, stimuli, inclusion=Inclusion(include_pilot))
        trained = train_on_gaze(gaze, credit, seed)
    if output is not None:
        trained.write(output)
    return trained
