"""`mtv make`: from a folder of videos to MTV-style clips, their continuous controls and their table."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import takewhile
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np
import pandas as pd

from ..core.errors import InputError
from ..core.files import PathLike, checksum, exclusive, patiently, readable, write_json
from ..core.partials import remove_abandoned, staging_folder
from ..core.progress import track
from ..core.results import read_record, sidecar
from ..core.tables import write_table
from ..core.workers import parallel_map, using_workers, worker_count
from ..stimuli.folders import Cause, Listing
from ..stimuli.mtv.clips import KIND, TABLE_NAME, Clip, is_clip_folder, read_clips
from ..stimuli.mtv.plan import SHORTEST_S, Clippet, clippet_limits, plan_clips
from ..stimuli.mtv.render import ClipFormat, render_continuous
from ..stimuli.video.reading import Size, Video, list_videos, open_video
from ..stimuli.video.writing import splice


@dataclass(frozen=True)
class MadeClips:
    """The clips by file name, and notes on files left out and on departures from the paper's design."""

    folder: Path
    clips: dict[str, Clip]
    notes: list[str]


def make_mtv_clips(
    video_folder: PathLike,
    output: PathLike,
    *,
    seed: int = 0,
    size_px: Size = (640, 480),
    rate_hz: float = 30,
    letterbox: bool = False,
    workers: int | None = None,
) -> MadeClips:
    """Cut a folder's videos into clippets of 1-3 s and reassemble them into clips with jump cuts.

    `output` gets `mtv_NN.mp4`, `continuous_NN.mp4` and `frames.csv`. A source of another shape than
    `size_px` is cropped to its centre, or with `letterbox` shown whole between black bars.
    """
    with using_workers(workers):
        folder = Path(output)
        form = ClipFormat.checked(size_px, rate_hz, letterbox)
        rate = form.rate_hz
        usable, listing = _usable_videos(Path(video_folder), form)
        videos = list(usable.values())
        settings = {"seed": seed, "size_px": list(size_px), "rate_hz": float(rate), "letterbox": letterbox}
        sources = [{"source": video.path.name, "sha256": sha256} for sha256, video in usable.items()]
        lengths = [form.frame_count(video) for video in videos]
        plan = plan_clips(lengths, float(rate), seed)
        notes = [*listing.notes(), *_departures(plan, lengths)]
        remarks = {"notes": notes, **listing.facts()}
        controls = dict(_named("continuous", [[Clippet(index, 0, n)] for index, n in enumerate(lengths)]))
        shuffled = dict(_named("mtv", plan))
        check_folder = partial(_check_folder, folder, [*shuffled, *controls], settings, sources)
        check_folder()
        remove_abandoned(folder)
        if _is_intact(folder):  # another encoder version would write other bytes than people watched
            _update_record(folder, remarks)
            return MadeClips(folder, read_clips(folder), notes)
        with _staging(folder, check_folder) as staging:
            paths = [staging / name for name in controls]
            origins = _render(videos, paths, plan, form)
            for name, clippets in shuffled.items():
                splice(staging / name, [(paths[source], first, n) for source, first, n in clippets], rate)
            table, clips = _describe(staging, {"mtv": shuffled, "continuous": controls}, origins, rate)
            facts = {"sources": sources, "clips": clips, **remarks}
            write_table(table, staging / TABLE_NAME, KIND, settings, **facts)
        return MadeClips(folder, read_clips(folder), notes)


def _usable_videos(folder: Path, form: ClipFormat) -> tuple[dict[str, Video], Listing]:
    """Return the sources by checksum, and the listing that says why the other files are left out."""
    if is_clip_folder(folder):
        raise InputError(f"{folder}: holds clips that `mtv make` wrote. Give the folder of source videos.")
    usable: dict[str, Video] = {}
    listing = list_videos(folder)
    for path, video in listing.read_each(open_video).items():
        if form.frame_count(video) < clippet_limits(float(form.rate_hz))[0]:
            listing.report(path, Cause.TOO_SHORT, f"it is shorter than a clippet ({SHORTEST_S} s).")
        elif (first := usable.setdefault(checksum(path), video)) is not video:
            listing.report(path, Cause.DUPLICATE, f"it is a copy of {first.path.name}.")
    if not usable:
        raise listing.refusal("holds no usable video.", "Add other videos.")
    return usable, listing


def _departures(plan: list[list[Clippet]], lengths: list[int]) -> Iterator[str]:
    if len(plan) > len(lengths):
        yield (
            "Too few sources of this length to match them with clips that hold one clippet of each: made "
            f"{len(plan)} shorter clips from {len(lengths)} sources. Add videos to get longer clips."
        )
    if n_uncut := sum(len(clip) == 1 for clip in plan):
        yield f"{n_uncut} of the {len(plan)} MTV-style clips are a single clippet, with no jump cut."


def _named(condition: str, clips: list[list[Clippet]]) -> Iterator[tuple[str, list[Clippet]]]:
    digits = max(2, len(str(len(clips))))
    return ((f"{condition}_{number:0{digits}}.mp4", clip) for number, clip in enumerate(clips, 1))


def _check_folder(folder: Path, names: list[str], settings: dict[str, Any], sources: list[Any]) -> None:
    """Allow only the same clips to be made again: recordings refer to clips by name."""
    if folder.is_file():
        raise InputError(f"{folder}: this is a file. Give the name of a folder to write the clips into.")
    if is_clip_folder(folder):
        record = read_record(sidecar(folder / TABLE_NAME), KIND)
        if (record.get("settings"), record.get("sources")) != (settings, sources):
            raise InputError(
                f"{folder}: holds clips from other videos or settings, which people may have watched. "
                "Choose another folder, or delete this one."
            )
    elif taken := [name for name in (*names, TABLE_NAME) if (folder / name).exists()]:
        raise InputError(f"{folder / taken[0]}: exists, and would be overwritten. Choose another folder.")


def _is_intact(folder: Path) -> bool:
    try:
        for clip in read_clips(folder).values():
            clip.verify()
    except InputError:
        return False
    return True


def _update_record(folder: Path, remarks: dict[str, Any]) -> None:
    """The clips stay as they are, but other files may lie beside their sources by now."""
    path = sidecar(folder / TABLE_NAME)
    record = read_record(path, KIND)
    if any(record.get(name, []) != value for name, value in remarks.items()):
        write_json(path, record | remarks)


@contextmanager
def _staging(folder: Path, check_folder: Callable[[], None]) -> Iterator[Path]:
    """Yield a hidden folder whose files move into `folder` if the block succeeds, the record last."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with staging_folder(folder) as staging:
            yield staging
            with exclusive(folder / ".lock", str(folder), wait_s=10):
                check_folder()  # another command may have finished first
                for path in sorted(staging.iterdir(), key=lambda path: path.suffix == ".json"):
                    patiently(partial(path.replace, folder / path.name))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder)) from error  # a name that the user knows
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()  # succeeds only if nothing was made


def _render(
    videos: list[Video], paths: list[Path], plan: list[list[Clippet]], form: ClipFormat
) -> list[pd.DataFrame]:
    """Write the continuous clips, and return where each of their frames came from.

    A source can take minutes, so this thread stays free to count frames and to pass on Ctrl-C.
    """
    frames_done: SimpleQueue[bool] = SimpleQueue()
    abandoned = threading.Event()

    def render(source: int) -> pd.DataFrame:
        key_frames = {part.first_frame for clip in plan for part in clip if part.source == source}
        rows = []
        with closing(render_continuous(videos[source], paths[source], form, key_frames)) as frames:
            for origin in takewhile(lambda _: not abandoned.is_set(), frames):
                rows.append((readable(videos[source].path.name), *origin))
                frames_done.put(True)
        return pd.DataFrame(rows, columns=["source", "source_frame", "source_time_ms"])

    with ThreadPoolExecutor(1) as background:
        job = background.submit(list, parallel_map(render, range(len(videos)), workers=worker_count()))
        job.add_done_callback(lambda _: frames_done.put(False))
        try:
            for _ in track(iter(frames_done.get, False), "Encoding", sum(map(form.frame_count, videos))):
                pass
        finally:
            abandoned.set()
        return job.result()


def _describe(
    folder: Path, conditions: dict[str, dict[str, list[Clippet]]], origins: list[pd.DataFrame], rate: Fraction
) -> tuple[pd.DataFrame, list[dict[str, Any]]]:
    """Return the table of all frames, and the record's entry for each clip."""
    tables, clips = [], []
    for condition, group in conditions.items():
        for name, clippets in group.items():
            entry = {"stimulus": name, "condition": condition}
            tables.append(_frame_table(entry, clippets, origins, rate))
            clips.append(entry | {"n_frames": len(tables[-1]), "sha256": checksum(folder / name)})
    return pd.concat(tables), clips


def _frame_table(
    entry: dict[str, str], clippets: list[Clippet], origins: list[pd.DataFrame], rate: Fraction
) -> pd.DataFrame:
    rows = pd.concat([origins[source][first : first + n] for source, first, n in clippets], ignore_index=True)
    clippet = np.repeat(np.arange(1, len(clippets) + 1), [part.n_frames for part in clippets])
    since_cut = rows.groupby(clippet).cumcount()
    columns = {
        "frame": rows.index,
        "time_ms": rows.index * float(1000 / rate),
        "clippet": clippet,
        "source": rows["source"],
        "source_frame": rows["source_frame"],
        "source_time_ms": rows["source_time_ms"],
        "time_since_cut_ms": since_cut * float(1000 / rate),
        "repeat": ((since_cut > 0) & (rows["source_frame"].diff() == 0)).astype(int),
    }
    return pd.DataFrame(entry | columns).round(3)
