"""`mtv cuts`: when each shot of a film starts."""

from functools import partial
from pathlib import Path

import pandas as pd

from ..core.files import PathLike, existing_file
from ..core.progress import track
from ..core.results import check_output
from ..core.tables import write_table
from ..core.workers import parallel_map, using_workers, worker_count
from ..stimuli.cuts import cached_cuts
from ..stimuli.folders import Listing
from ..stimuli.video.reading import list_videos, open_video

_KIND = "cuts"


def list_cuts(
    source: PathLike, output: PathLike | None = None, *, workers: int | None = None
) -> pd.DataFrame:
    """Find the hard cuts in a video or a folder of videos.

    Each row has the `stimulus`, and the `frame` (from 0) and `time_ms` at which a new shot starts. The
    table's `attrs["notes"]` name the files that were left out.
    """
    with using_workers(workers):
        if output is not None:
            check_output(output, _KIND)
        if Path(source).is_dir():
            listing = list_videos(source)
            if not listing.read_each(open_video):
                raise listing.refusal("holds no video that can be read.", "Check the path.")
        else:
            listing = Listing(Path(source).parent, [existing_file(source)])
        paths = listing.in_use()
        search = partial(cached_cuts, threads=max(1, worker_count() // len(paths)))
        found = track(parallel_map(search, paths), "Finding cuts", len(paths))
        tables = [
            pd.DataFrame({"stimulus": listing.name(path)} | cuts)
            for path, cuts in zip(paths, found, strict=True)
        ]
        table = pd.concat(tables, ignore_index=True)
        table.attrs["notes"] = listing.notes()
        if output is not None:
            write_table(
                table.round(3), output, _KIND, {}, searched=list(map(listing.name, paths)), **listing.facts()
            )
        return table
