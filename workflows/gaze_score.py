"""`gaze score`: how well each model predicts where saccades land."""

from collections.abc import Mapping, Sequence

from ..analysis.scoring.gaze_data import load_landings
from ..analysis.scoring.gaze_table import read_gaze_table
from ..analysis.scoring.model_scores import GazeScores, score_models
from ..analysis.scoring.models import MODELS, choose_models
from ..core.files import PathLike
from ..core.results import check_output
from ..core.tables import write_table
from ..core.workers import using_workers

_KIND = "gaze scores"


def score_gaze(
    table: PathLike,
    stimuli: PathLike,
    output: PathLike | None = None,
    *,
    px_per_deg: float | None = None,
    models: Sequence[str] = MODELS,
    maps: Mapping[str, PathLike] | None = None,
    weights: PathLike | None = None,
    leaky: bool = True,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
) -> GazeScores:
    """Score models against a table of saccades or fixations, as Carmi & Itti (2006) did.

    Parameters
    ----------
    stimuli
        The folder with the videos and pictures that the table names.
    px_per_deg
        Of the table's pixels. With it, or a column of that name, the aperture has a radius of 3.15
        degrees; without, it is the paper's mask of 49 cells.
    models
        Which built-in models to score; `paper` stands for its seven. The floor (`centre`) and the ceiling
        (`other_observers`) are always scored.
    maps
        Other models, as name: folder with a file of maps for each stimulus.
    weights
        A file from `gaze train`, for the model `learned` in place of the weights that ship.
    leaky
        Whether maps of video pass through the paper's leaky integrator.
    """
    with using_workers(workers, scheduler):
        if output is not None:
            check_output(output, _KIND)
        data = load_landings(read_gaze_table(table), stimuli, px_per_deg=px_per_deg)
        chosen = choose_models(data, models, maps or {}, weights=weights, leaky=leaky)
        scores = score_models(chosen, seed=seed)
        if output is not None:
            facts = {"left_out": scores.left_out, "notes": scores.notes, "simulated": scores.simulated}
            write_table(scores.table.round(6), output, _KIND, scores.settings, **facts)
        return scores
