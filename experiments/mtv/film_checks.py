"""Whether a rig can show a session's films as they are: their frame rates, and their sound."""

from collections.abc import Iterable

from ...core.files import readable
from ...core.labels import listed
from ...stimuli.video.reading import Video
from ..rig import Finding, Rig, check_video_rate
from .playback import frame_rate_hz
from .sound import describe_sound_device


def rate_findings(rig: Rig, videos: Iterable[Video], *, allow_uneven: bool) -> list[Finding]:
    """Judge whether all the frames of each video can be shown for equally long."""
    videos = list(videos)
    findings = [
        check_video_rate(rig, frame_rate_hz(video), allow_uneven=allow_uneven)
        for video in videos
        if video.has_steady_rate
    ]
    if unsteady := _names(video for video in videos if not video.has_steady_rate):
        given = f"The frame rate varies in {unsteady}, so its frames stay for unequal times."
        if allow_uneven:
            findings.append(Finding("video rate", "note", f"{given} Each frame's flip is recorded."))
        else:
            cure = (
                "Export it at a constant rate, or accept that with allow_uneven_frames = true in study.toml."
            )
            findings.append(Finding("video rate", "fail", f"{given} {cure}"))
    return findings


def sound_finding(videos: Iterable[Video], *, is_on: bool) -> Finding:
    """Say what will be heard. If sound is to be played, raise unless the device opens and each track can be read."""
    videos = list(videos)
    with_sound = [video for video in videos if video.has_sound]
    if not is_on:
        if not with_sound:
            return Finding("sound", "ok", "No video has any.")
        cure = "To play it, set sound = true under [mtv] in study.toml."
        return Finding("sound", "note", f"Sound is off, though there is some in {_names(with_sound)}. {cure}")
    for video in with_sound:
        next(video.sound(48_000), None)
    played = f"Sound is played through {describe_sound_device()}."
    if silent := _names(video for video in videos if not video.has_sound):
        return Finding("sound", "note", f"{played} There is none in {silent}.")
    return Finding("sound", "ok", played)


def _names(videos: Iterable[Video]) -> str:
    return listed(readable(video.path.name) for video in videos)
