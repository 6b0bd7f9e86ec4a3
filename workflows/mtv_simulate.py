"""Record a simulated eye in a study, with no window, through the code that records people."""

import pandas as pd

from ..core.argument_types import checks_types
from ..core.files import PathLike
from ..core.workers import using_workers
from ..experiments.mtv.design import read_playlist
from ..experiments.mtv.simulation import simulate_sessions
from ..modeling.maps.stimulus_maps import integrated_saliency
from ..study.folder import open_study


@checks_types
def simulate_mtv_sessions(
    clips: PathLike,
    observers: int,
    *,
    study: PathLike | None = None,
    session: str | int = "1",
    condition: str = "mtv",
    saliency_share: float = 0.5,
    seed: int = 0,
    workers: int | None = None,
) -> pd.DataFrame:
    """Add simulated eyes to a study. Their data is marked as simulated.

    A model's score on such data shows that the analysis works, and says nothing about people.

    Parameters
    ----------
    clips
        What `make_mtv_clips` returned, or its folder, or any folder of videos.
    observers
        How many eyes to simulate.
    study
        The study or its folder. By default, the nearest at or above the working folder.
    session
        The label of this visit.
    condition
        Which of `make_mtv_clips`'s clips to show: `mtv`, `continuous` or `all`.
    saliency_share
        The share of saccades, from 0 to 1, that go to salient places. The rest scatter about the centre.
    seed
        The same seed gives the same gaze.
    workers
        How many cores to use; all by default.

    Returns
    -------
    DataFrame
        A row for each clip that each observer watched. `extract_saccades`, `report_mtv` and `train_gaze_model` take
        it in place of the study, also filtered. Its `attrs["notes"]` name any files that were not shown.

    Examples
    --------
    >>> from surpriselab import study, workflows
    >>> watched = workflows.simulate_mtv_sessions("clips", 2, study=study.create_study("rehearsal"))
    >>> workflows.extract_saccades(watched).quality["observer"].unique().tolist()
    ['sim01', 'sim02']
    """
    opened = open_study(study, holding=clips)
    with using_workers(workers):
        playlist = read_playlist(clips, condition)
        return simulate_sessions(
            opened, playlist, observers, str(session), saliency_share, integrated_saliency, seed
        )
