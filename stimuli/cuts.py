"""Finding hard cuts: single changes that are large, stand out from the motion around them, and last."""

from collections import deque
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from ..core.cache import Arrays, cached
from ..core.files import PathLike, existing_file
from ..core.progress import track
from ..core.workers import parallel_map, worker_count
from .folders import Listing
from .mtv.clips import clip_of
from .video.reading import open_video

THUMBNAIL_PX = (64, 48)

_LEAST_CHANGE = 8  # mean absolute difference, in levels of 255
_LEAST_COLOUR_CHANGE = 0.15  # share of the colour histogram that moves
_CHANGE_RATIO, _COLOUR_RATIO = 2.5, 5  # how many times larger than in the frames around it a cut's change is
_AROUND_MS, _AROUND_FRAMES = 250, 3
_REPEAT_SHARE = 0.05  # a neighbour with less than this share of the change is a repeated or still frame
_FLASH_FRAMES = 4  # a picture that is back within this many frames was only interrupted


def find_cuts(frames: Iterable[tuple[np.ndarray, float]]) -> pd.DataFrame:
    """Find the hard cuts among some frames. Fades, dissolves and flashes are not cuts.

    Parameters
    ----------
    frames
        Pairs of a uint8 RGB frame and its onset in ms, such as `Video.frames` yields.

    Returns
    -------
    DataFrame
        The `frame` (from 0) and `time_ms` at which each new shot starts.

    Examples
    --------
    >>> import numpy as np
    >>> from surpriselab import stimuli
    >>> frames = [(np.full((48, 64, 3), 50 if frame < 10 else 200, np.uint8), 40.0 * frame) for frame in range(20)]
    >>> stimuli.find_cuts(frames).to_dict("records")
    [{'frame': 10, 'time_ms': 400.0}]
    """
    times_ms, changes, colour_changes = _measure(frames)
    steps = changes[:, 0]
    cuts = [
        frame
        for frame in np.flatnonzero(steps >= _LEAST_CHANGE).tolist()
        if _lasts(changes, frame) and _stands_out(times_ms, steps, colour_changes, frame)
    ]
    return pd.DataFrame({"frame": np.array(cuts, int), "time_ms": times_ms[cuts]})


def _measure(frames: Iterable[tuple[np.ndarray, float]]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each frame's time, its differences from earlier frames as [frame, lag - 1], and its colour change."""
    recent: deque[np.ndarray] = deque(maxlen=_FLASH_FRAMES + 1)
    rows, previous_colours = [], None
    for pixels, time_ms in frames:
        small = cv2.resize(pixels, THUMBNAIL_PX, interpolation=cv2.INTER_AREA)
        if not recent:
            recent.extend([small] * (_FLASH_FRAMES + 1))
        colours = np.bincount((small // 8 + np.array([0, 32, 64])).ravel(), minlength=96) / small.size
        moved = 0 if previous_colours is None else np.abs(colours - previous_colours).sum() / 2
        rows.append([time_ms, moved, *(cv2.norm(small, old, cv2.NORM_L1) / small.size for old in recent)])
        recent.appendleft(small)
        previous_colours = colours
    table = np.array(rows).reshape(-1, _FLASH_FRAMES + 3)
    return table[:, 0], table[:, 2:], table[:, 1]


def _lasts(changes: np.ndarray, frame: int) -> bool:
    """Tell whether no frame just after the change resembles one just before it."""
    following = changes[frame : frame + _FLASH_FRAMES + 1]
    return min(lags[later:].min() for later, lags in enumerate(following)) > changes[frame, 0] / 2


def _stands_out(times_ms: np.ndarray, steps: np.ndarray, colour_changes: np.ndarray, frame: int) -> bool:
    """Tell whether a change is much larger than the median change before it and after it.

    Only the side with more motion counts, so that the start of a pan is not taken for a cut.
    """
    first, last = np.searchsorted(times_ms, times_ms[frame] + np.array([-_AROUND_MS, _AROUND_MS]))
    before = np.arange(max(0, min(first, frame - _AROUND_FRAMES)), frame)
    after = np.arange(frame + 1, min(len(steps), max(last, frame + _AROUND_FRAMES + 1)))
    moving = [side[steps[side] > _REPEAT_SHARE * steps[frame]] for side in (before, after)]

    def usual(values: np.ndarray) -> float:
        return max((float(np.median(values[side])) for side in moving if len(side)), default=0)

    return bool(
        steps[frame] > _CHANGE_RATIO * usual(steps)
        or colour_changes[frame] > max(_LEAST_COLOUR_CHANGE, _COLOUR_RATIO * usual(colour_changes))
    )


def cut_times_ms(video_path: PathLike) -> np.ndarray:
    """Return the times of a video's cuts: the jump cuts of an MTV-style clip, else those found in it.

    The video's onset is not a cut. Results are cached by content.
    """
    clip = clip_of(video_path)
    if clip is not None and clip.condition == "mtv":
        return clip.cuts_ms
    return _cached_cuts(existing_file(video_path))["time_ms"]


def cuts_table(listing: Listing) -> pd.DataFrame:
    """Return a row for each cut in a listing's videos: its `stimulus`, `frame` and `time_ms`."""
    paths = listing.in_use()
    search = partial(_cached_cuts, threads=max(1, worker_count() // len(paths)))
    found = track(parallel_map(search, paths), "Finding cuts", len(paths))
    tables = [
        pd.DataFrame({"stimulus": listing.name(path)} | cuts) for path, cuts in zip(paths, found, strict=True)
    ]
    return pd.concat(tables, ignore_index=True)


def _cached_cuts(path: Path, threads: int = 1) -> Arrays:
    def search() -> Arrays:
        video = open_video(path)
        convert = video.converter(THUMBNAIL_PX)
        cuts = find_cuts((convert(frame), time_ms) for frame, time_ms in video.decode(threads))
        return {name: cuts[name].to_numpy() for name in ("frame", "time_ms")}

    return cached(search, [path], "cuts")
