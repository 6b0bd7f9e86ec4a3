"""`mtv cuts`: when each shot of a film starts."""

import pandas as pd

from ..core.argument_types import checks_types
from ..core.files import PathLike
from ..core.results import check_output
from ..core.tables import write_table
from ..core.workers import using_workers
from ..stimuli.cuts import cuts_table
from ..stimuli.video.reading import readable_videos

_KIND = "cuts"


@checks_types
def list_cuts(
    source: PathLike, output: PathLike | None = None, *, workers: int | None = None
) -> pd.DataFrame:
    """Find the hard cuts in footage that already has them.

    Parameters
    ----------
    source
        A video, or a folder of videos.
    output
        Where to write the table, if anywhere.
    workers
        How many cores to use; all by default.

    Returns
    -------
    DataFrame
        A row for each cut: the `stimulus`, and the `frame` (from 0) and `time_ms` at which the new shot starts.
        Its `attrs["notes"]` name the files that were left out.

    Examples
    --------
    >>> from surpriselab import workflows
    >>> workflows.list_cuts("clips/mtv_01.mp4").columns.tolist()
    ['stimulus', 'frame', 'time_ms']
    """
    if output is not None:
        check_output(output, _KIND)
    with using_workers(workers):
        listing = readable_videos(source)
        table = cuts_table(listing)
    table.attrs["notes"] = listing.notes()
    if output is not None:
        searched = list(map(listing.name, listing.in_use()))
        write_table(table.round(3), output, _KIND, {}, searched=searched, **listing.facts())
    return table
