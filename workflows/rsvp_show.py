"""`rsvp show`: a picture of one sequence in its orderings, or of whole sets around their targets."""

from matplotlib.figure import Figure

from ..analysis.reports.figure_files import check_figure_output, write_figure
from ..analysis.reports.rsvp.set_figure import set_figure
from ..core.argument_types import checks_types
from ..core.files import PathLike
from ..core.workers import using_workers
from ..stimuli.rsvp.sequences import RsvpSequence
from ..stimuli.rsvp_sets import SetSources, read_sets, set_names, timed_sequences

FIGURE_KIND = "RSVP figure"


@checks_types
def show_rsvp_sets(
    set_paths: SetSources,
    output: PathLike | None = None,
    *,
    sequence: str | RsvpSequence | None = None,
    workers: int | None = None,
) -> Figure:
    """Draw the surprise in RSVP sets.

    Parameters
    ----------
    set_paths
        One set or several, such as a set and its reorderings. Each is a set, its file or its data frame.
    output
        Where to write the figure, if anywhere: a .png, .svg or .pdf file.
    sequence
        A sequence or its name. The figure then has the film strip, maps and time course of each of its orderings
        in the sets. If they hold only one, its easy and hard orderings are found. Without `sequence`, the figure
        has each condition's average around the target.
    workers
        How many cores to use; all by default.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from surpriselab import stimuli, workflows
    >>> first = stimuli.read_set("sample.csv")[0]
    >>> figure = workflows.show_rsvp_sets(["sample.csv", "hard.csv"], sequence=first)
    >>> figure.axes[-1].get_xlabel()
    'Position (50 ms each)'
    """
    if output is not None:
        check_figure_output(output, FIGURE_KIND)
    sets = read_sets(set_paths)
    name = sequence.name if isinstance(sequence, RsvpSequence) else sequence
    with using_workers(workers):
        figure = set_figure(timed_sequences(sets), name)
    if output is not None:
        write_figure(figure, output, FIGURE_KIND, {"sets": set_names(sets), "sequence": name})
    return figure
