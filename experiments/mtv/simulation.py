"""Recording a simulated eye in a study, with no window, through the code that records people."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...core.progress import track
from ...core.workers import parallel_map
from ...stimuli.video.reading import Video
from ...study.folder import Study
from ...study.mtv.records import clip_quality, record_viewing
from ...study.mtv.viewings import MARGIN_MS, Viewing
from ...study.record_formats import Entry
from ...study.screen import Rectangle, Screen
from ...study.sessions import Session, read_sessions, simulated_names
from ...study.study_frames import from_study
from ..trackers.simulated import RATE_HZ, Interest, SimulatedTracker, simulate_gaze
from .design import Playlist, check_same_clips, new_mtv_session, with_geometry

_SCREEN_PX = (1920, 1080)
_REFRESH_HZ = 60.0
_CLIPS_APART_MS = 3_600_000  # on the simulated tracker's clock
_SALIENCY_EXPONENT = 4  # a cell's chance of being looked at is proportional to its saliency to this power

# Given a video's path, returns its frame onsets in ms and a saliency map for each frame.
SaliencyOf = Callable[[Path], tuple[np.ndarray, np.ndarray]]


def simulate_sessions(
    study: Study,
    playlist: Playlist,
    observers: int,
    session: str,
    saliency_share: float,
    saliency_of: SaliencyOf,
    seed: int,
) -> pd.DataFrame:
    """Add simulated sessions to a study, and return their clips in the form of `clip_quality`."""
    if not 0 <= saliency_share <= 1:
        raise InputError(f"The saliency share must be from 0 to 1, not {saliency_share}.")
    screen = with_geometry(
        Screen(*_SCREEN_PX, study.settings.screen.width_cm, study.settings.screen.distance_cm)
    )
    with study.planning():
        names = simulated_names(study, "mtv", session, observers).values()
        check_same_clips(playlist, next(iter(names)), read_sessions(study.root, "mtv"))
        simulation = {"seed": seed, "saliency_share": saliency_share}
        records = [
            new_mtv_session(study, name, playlist, screen, _REFRESH_HZ, simulation=simulation)
            for name in names
        ]
        sittings = [record.begin_sitting(tracker=SimulatedTracker.name) for record in records]
        generators = [name.generator(seed).spawn(1)[0] for name in names]
        timed = _onsets_and_saliency(playlist.videos.values(), saliency_share, saliency_of)
        clips_shown = track(playlist.videos.items(), "Simulating gaze")
        for (clip, video), (video_ms, saliency) in zip(clips_shown, timed, strict=True):
            for record, sitting, generator in zip(records, sittings, generators, strict=True):
                interest = saliency.interest(saliency_share, generator) if saliency else None
                _watch(record, sitting, clip, np.append(video_ms, video.duration_ms), generator, interest)
    shown = pd.concat(map(clip_quality, records), ignore_index=True)
    shown.attrs["notes"] = playlist.notes
    return from_study(shown, study)


class _Saliency:
    """One video's saliency maps, as something for the simulated eye to follow."""

    def __init__(self, time_ms: np.ndarray, maps: np.ndarray) -> None:
        self.time_ms, self._maps = time_ms, maps

    def interest(self, share: float, generator: np.random.Generator) -> Interest:
        def place(time_ms: float) -> tuple[float, float] | None:
            current = self._maps[max(0, np.searchsorted(self.time_ms, time_ms, side="right") - 1)]
            weights = current.astype(float).ravel() ** _SALIENCY_EXPONENT
            if generator.random() >= share or not weights.any():
                return None
            row, column = divmod(generator.choice(weights.size, p=weights / weights.sum()), current.shape[1])
            x_cells, y_cells = column + generator.random(), row + generator.random()
            return x_cells / current.shape[1], y_cells / current.shape[0]

        return place


def _onsets_and_saliency(
    videos: Iterable[Video], saliency_share: float, saliency_of: SaliencyOf
) -> Iterator[tuple[np.ndarray, _Saliency | None]]:
    """Yield each video's frame onsets, with its saliency maps if the simulated eye follows them.

    Computing the maps also gives the onsets, so these are only read separately when no maps are needed.
    """
    if not saliency_share:
        return ((onsets_ms, None) for onsets_ms in parallel_map(Video.onsets_ms, videos))
    saliencies = (_Saliency(*saliency_of(video.path)) for video in videos)
    return ((saliency.time_ms, saliency) for saliency in saliencies)


def _watch(
    record: Session,
    sitting: Entry,
    clip: str,
    edges_ms: np.ndarray,
    generator: np.random.Generator,
    interest: Interest | None,
) -> None:
    """Simulate and record the gaze on one clip. `edges_ms` has each frame's onset, and then the clip's end."""
    number, trial = next((n, t) for n, t in enumerate(record.plan["trials"], start=1) if t["clip"] == clip)
    time_ms = np.arange(-MARGIN_MS, edges_ms[-1] + MARGIN_MS, 1000 / RATE_HZ)
    px_per_deg, start_ms = Screen(**record.plan["screen"]).px_per_deg, number * _CLIPS_APART_MS
    samples = simulate_gaze(time_ms, Rectangle(*trial["rectangle"]), px_per_deg, generator, interest).samples
    video_ms = edges_ms[:-1]
    frames = {
        "frame": range(len(video_ms)),
        "video_ms": video_ms,
        "flip_ms": start_ms + video_ms,
        "late_refreshes": 0,
    }
    viewing = Viewing(
        pd.DataFrame(frames), start_ms + edges_ms[-1], samples.assign(time_ms=start_ms + time_ms)
    )
    start = {"event": "start", "trial": number, "validation_error_deg": None, "sample_rate_hz": RATE_HZ}
    record.append(sitting, start)
    record_viewing(record, sitting, start, viewing, cut_short=False)
