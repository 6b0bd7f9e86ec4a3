"""From a folder of videos to MTV-style clips, their continuous controls and their table."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import takewhile
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...core.files import checksum, readable
from ...core.notebook import Brief, counted, with_notes
from ...core.partials import remove_abandoned
from ...core.progress import track
from ...core.tables import write_table
from ...core.workers import parallel_map, worker_count
from ..folders import Cause, Listing
from ..video.reading import Video, list_videos, open_video
from ..video.writing import splice
from .clips import KIND, TABLE_NAME, Clip, is_clip_folder, read_clips
from .folder import check_clip_folder, is_intact, staged_clips, update_record
from .plan import SHORTEST_S, Clippet, clippet_limits, plan_clips
from .render import ClipFormat, render_continuous


@dataclass(frozen=True, repr=False)
class MadeClips(Brief):
    """What `make_mtv_clips` returns. Any function that takes the clips' folder takes this too.

    `clips` has each clip by its file's name. `notes` tell of files left out, and of departures from the paper's design.
    """

    folder: Path
    clips: dict[str, Clip]
    notes: list[str]

    def __fspath__(self) -> str:
        return str(self.folder)

    def _summary(self) -> str:
        return with_notes(f"{counted(len(self.clips), 'clip')} in {self.folder}", len(self.notes))

    def _main_table(self) -> pd.DataFrame:
        rows = [
            (name, clip.condition, clip.duration_ms, len(clip.cuts_ms)) for name, clip in self.clips.items()
        ]
        return pd.DataFrame(rows, columns=["stimulus", "condition", "duration_ms", "cuts"])


def build_clips(video_folder: Path, folder: Path, form: ClipFormat, seed: int) -> MadeClips:
    """Plan the clips, render them and describe them, unless `folder` already holds these very clips."""
    rate = form.rate_hz
    usable, listing = _usable_videos(video_folder, form)
    videos = list(usable.values())
    settings = {
        "seed": seed,
        "size_px": list(form.size_px),
        "rate_hz": float(rate),
        "letterbox": form.letterbox,
    }
    sources = [{"source": video.path.name, "sha256": sha256} for sha256, video in usable.items()]
    lengths = [form.frame_count(video) for video in videos]
    plan = plan_clips(lengths, float(rate), seed)
    notes = [*listing.notes(), *_departures(plan, lengths)]
    remarks = {"notes": notes, **listing.facts()}
    controls = dict(_named("continuous", [[Clippet(index, 0, n)] for index, n in enumerate(lengths)]))
    shuffled = dict(_named("mtv", plan))
    check_folder = partial(check_clip_folder, folder, [*shuffled, *controls], settings, sources)
    check_folder()
    remove_abandoned(folder)
    if is_intact(folder):
        # Keep the files that people watched: another version of the encoder would write different bytes.
        update_record(folder, remarks)
        return MadeClips(folder, read_clips(folder), notes)
    with staged_clips(folder, check_folder) as staging:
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
    """Yield a note for each way in which the plan departs from the paper's design."""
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


def _render(
    videos: list[Video], paths: list[Path], plan: list[list[Clippet]], form: ClipFormat
) -> list[pd.DataFrame]:
    """Write the continuous clips, and return where each of their frames came from.

    A source can take minutes, so the encoding runs in the background. This thread shows progress and handles Ctrl-C.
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
