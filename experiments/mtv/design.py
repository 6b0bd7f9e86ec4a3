"""Which clips a participant sees, in what order and how large: the plan of a free-viewing session."""

import math
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from ...core.arguments import argument
from ...core.errors import InputError
from ...core.files import PathLike, checksum
from ...stimuli.mtv.clips import CONDITIONS, is_clip_folder, read_clips
from ...stimuli.video.reading import Video, list_videos, open_video
from ...study.folder import Study
from ...study.locations import recorded_location
from ...study.screen import Rectangle, Screen
from ...study.session_names import SessionName
from ...study.sessions import Session, create_session
from ...study.settings import MtvSettings
from ..earlier_sessions import changed_trial

PAPER_WIDTH_DEG = 28

_ASSUMED_WIDTH_DEG, _ASSUMED_DISTANCE_CM = 40, 60.0


@dataclass(frozen=True)
class Playlist:
    """The videos of a session, and their checksums, by file name. `notes` name the folder's other files."""

    folder: Path
    videos: dict[str, Video]
    checksums: dict[str, str]
    notes: list[str]


def read_playlist(folder: PathLike, condition: str = "mtv") -> Playlist:
    """Open the clips of one condition (or `all`) that `mtv make` wrote, or any other folder's videos."""
    if condition not in (*CONDITIONS, "all"):
        raise InputError(f"There is no condition {condition!r}. Choose {', '.join(CONDITIONS)} or all.")
    if is_clip_folder(folder):
        clips = [clip for clip in read_clips(folder).values() if condition in (clip.condition, "all")]
        if not clips:
            raise InputError(f"{folder}: holds no {condition} clips. Choose another {argument('condition')}.")
        for clip in clips:
            clip.verify()
        checksums, notes = {clip.name: clip.sha256 for clip in clips}, []
    else:
        listing = list_videos(folder)
        checksums, notes = {path.name: checksum(path) for path in listing.files}, listing.notes()
    folder = Path(folder).resolve()
    return Playlist(folder, {name: open_video(folder / name) for name in checksums}, checksums, notes)


def with_geometry(screen: Screen) -> Screen:
    """Assume a typical size and distance for a screen that was not measured.

    Only for pilots and simulations, where degrees need not be exact.
    """
    if screen.measured:
        return screen
    width_cm = round(2 * _ASSUMED_DISTANCE_CM * math.tan(math.radians(_ASSUMED_WIDTH_DEG / 2)), 1)
    return replace(screen, width_cm=width_cm, distance_cm=_ASSUMED_DISTANCE_CM)


def video_rectangle(screen: Screen, size_px: tuple[int, int], settings: MtvSettings) -> Rectangle:
    """Return where a video is drawn."""
    if settings.video_width_deg is not None:
        return screen.centred(size_px, screen.extent_px(settings.video_width_deg))
    widest_px = min(screen.width_px, screen.height_px * size_px[0] // size_px[1])
    return screen.centred(
        size_px, settings.video_width_px or min(widest_px, screen.extent_px(PAPER_WIDTH_DEG))
    )


def new_mtv_session(
    study: Study, name: SessionName, playlist: Playlist, screen: Screen, refresh_hz: float, **facts: object
) -> Session:
    """Write the plan of a session, with the clips in an order drawn from the study's seed."""
    trials = [
        {
            "clip": clip,
            "sha256": playlist.checksums[clip],
            "size_px": video.size_px,
            "n_frames": video.n_frames,
            "rectangle": video_rectangle(screen, video.size_px, study.settings.mtv),
        }
        | ({"resumable": True} if video.duration_ms > 1000 * study.settings.mtv.resume_over_s else {})
        for clip, video in playlist.videos.items()
    ]
    order = name.generator(study.settings.seed).permutation(len(trials))
    return create_session(
        study,
        name,
        [trials[index] for index in order],
        clips_folder=[recorded_location(playlist.folder, study.root)],
        screen=asdict(screen),
        refresh_hz=refresh_hz,
        **facts,
    )


def check_same_clips(playlist: Playlist, name: SessionName, sessions: list[Session]) -> None:
    """Refuse clips that have changed since this session began, or since other observers saw them."""
    own = (
        (session, trial) for session in sessions if session.name == name for trial in session.plan["trials"]
    )
    missing = next((pair for pair in own if pair[1]["clip"] not in playlist.checksums), None)
    if faulty := missing or changed_trial(name, sessions, playlist.checksums, "clip", "sha256"):
        session, trial = faulty
        raise InputError(
            f"{playlist.folder / trial['clip']}: not among the clips given, or changed, since "
            f"{session.name} began. Give the clips as they were, or use another study for new ones."
        )
