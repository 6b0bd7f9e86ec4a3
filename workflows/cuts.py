"""`mtv cuts`: when each shot of a film starts."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ..core.cache import Arrays, cached
from ..core.files import PathLike, existing_file
from ..core.progress import track
from ..core.results import check_output
from ..core.tables import write_table
from ..core.workers import parallel_map, worker_count
from ..stimuli.cuts import THUMBNAIL_PX, find_cuts
from ..stimuli.folders import Listing
from ..stimuli.mtv.clips import clip_of
from ..stimuli.video.reading import list_videos, open_video

_KIND = "cuts"


def list_cuts(
    source: PathLike, output: PathLike | None = None, *, workers: int | None = None
) -> pd.DataFrame:
    """Find the hard cuts in a video or a folder of videos.

    Each row has the `stimulus`, and the `frame` (from 0) and `time_ms` at which a new shot starts. The
    table's `attrs["notes"]` name the files that were left out.
    """
    if output is not None:
        check_output(output, _KIND)
    if Path(source).is_dir():
        listing = list_videos(source)
        if not listing.read_each(open_video, workers):
            raise listing.refusal("holds no video that can be read.", "Check the path.")
    else:
        listing = Listing(Path(source).parent, [existing_file(source)])
    paths = listing.in_use()
    search = partial(_found_cuts, threads=max(1, worker_count(workers) // len(paths)))
    found = track(parallel_map(search, paths, workers=workers), "Finding cuts", len(paths))
    tables = [
        pd.DataFrame({"stimulus": listing.name(path)} | cuts) for path, cuts in zip(paths, found, strict=True)
    ]
    table = pd.concat(tables, ignore_index=True)
    table.attrs["notes"] = listing.notes()
    if output is not None:
        write_table(
            table.round(3), output, _KIND, {}, searched=list(map(listing.name, paths)), **listing.facts()
        )
    return table


def cut_times_ms(video_path: PathLike) -> np.ndarray:
    """Return the times of a video's cuts: the jump cuts of an MTV-style clip, else those found in it.

    The video's onset is not a cut. Results are cached by content.
    """
    clip = clip_of(video_path)
    if clip is not None and clip.condition == "mtv":
        return clip.cuts_ms
    return _found_cuts(existing_file(video_path))["time_ms"]


def _found_cuts(path: Path, threads: int = 1) -> Arrays:
    def search() -> Arrays:
        video = open_video(path)
        convert = video.converter(THUMBNAIL_PX)
        cuts = find_cuts((convert(frame), time_ms) for frame, time_ms in video.decode(threads))
        return {name: cuts[name].to_numpy() for name in ("frame", "time_ms")}

    return cached(search, [path], _KIND)
