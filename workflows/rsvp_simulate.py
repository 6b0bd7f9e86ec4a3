"""Record simulated observers in a study, through the code that records people."""

import pandas as pd

from ..core.argument_types import checks_types
from ..core.files import PathLike
from ..core.workers import using_workers
from ..experiments.rsvp.material import read_material
from ..experiments.rsvp.procedure import Procedure
from ..experiments.rsvp.simulation import simulate_sessions
from ..modeling.rsvp.ladder import build_ladder
from ..modeling.rsvp.statistics import masking_table
from ..stimuli.rsvp_sets import SetSources, read_sets, set_files
from ..study.folder import open_study
from ..study.rsvp.exposure import views_so_far as views_so_far
from ..study.rsvp.observers import ObserverModel


@checks_types
def simulate_rsvp_sessions(
    sets: SetSources,
    observers: int,
    *,
    study: PathLike | None = None,
    session: str | int = "1",
    model: ObserverModel | None = None,
    hold: float | None = None,
    seed: int = 0,
    workers: int | None = None,
) -> pd.DataFrame:
    """Add simulated observers to a study. Their data is marked as simulated.

    Parameters
    ----------
    sets
        One set or several, each a set, its file or its data frame. Of several orderings of a sequence, a session
        shows one. A set that has no file is first written into the study's folder `sets`.
    observers
        How many. They are the first of `sim01`, `sim02`... who have not had this `session`, so that another
        session brings the same ones back.
    study
        The study or its folder. By default, the nearest at or above the working folder.
    session
        The label of this visit.
    model
        How they answer.
    hold
        Hold each at this hit rate, as `run_rsvp_session` does.
    seed
        Fixes each observer's sensitivity, each target's difficulty, and the answers.
    workers
        How many cores to use; all by default.

    Returns
    -------
    DataFrame
        Their trials, in the form of `read_rsvp_trials`.

    Examples
    --------
    >>> from surpriselab import study, workflows
    >>> trials = workflows.simulate_rsvp_sessions("sample.csv", 3, study=study.create_study("rehearsal"))
    >>> trials["subject"].unique().tolist(), len(trials)
    (['sim01', 'sim02', 'sim03'], 24)
    """
    shown = read_sets(sets)
    opened, model = open_study(study, holding=set_files(shown)), model or ObserverModel()
    with using_workers(workers):
        procedure = Procedure.of(read_material(shown, opened), opened.settings, hold, build_ladder)
        return simulate_sessions(opened, procedure, observers, str(session), model, masking_table, seed)
