"""`rsvp export`: an experiment that runs with PsychoPy alone."""

from ..core.argument_types import checks_types
from ..core.files import PathLike
from ..core.workers import using_workers
from ..experiments.builder.export import BuilderExperiment, write_experiment
from ..stimuli.rsvp_sets import SetSources, read_sets, set_files
from ..study.folder import SETTINGS_FILE, nearest_study, open_study
from ..study.settings import default_settings


@checks_types
def export_rsvp_experiment(
    sets: SetSources, output: PathLike, *, study: PathLike | None = None, workers: int | None = None
) -> BuilderExperiment:
    """Write a PsychoPy Builder experiment that shows these sets, and needs no surpriselab to run.

    It covers one target, at any rate. `report_rsvp` and `train_rsvp_predictor` take its folder as their data.

    Parameters
    ----------
    sets
        One set or several, each a set, its file or its data frame. Of several orderings of a sequence, a participant
        sees one, chosen by their number.
    output
        The folder to write. An earlier export is replaced only if it has no data, and nobody has changed it.
    study
        The study whose settings and texts to use. By default, the nearest one or, if there is none, the defaults.
    workers
        How many cores to use; all by default.

    Returns
    -------
    BuilderExperiment

    Examples
    --------
    >>> from surpriselab import workflows
    >>> experiment = workflows.export_rsvp_experiment(["sample.csv", "hard.csv"], "for_the_lab")
    >>> experiment.path.name, experiment.n_groups
    ('rsvp.psyexp', 2)
    """
    shown = read_sets(sets)
    if (root := nearest_study(set_files(shown)) if study is None else study) is None:
        settings, note = default_settings(), "There is no study here, so the keys and texts are the defaults."
    else:
        opened = open_study(root)
        settings, note = (
            opened.settings,
            f"The settings and texts are those of {opened.root / SETTINGS_FILE}.",
        )
    with using_workers(workers):
        return write_experiment(shown, settings, output, [note])
