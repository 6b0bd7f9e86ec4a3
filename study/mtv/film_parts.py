"""Going on with a long film where it stopped. What is shown of it in one sitting is a part."""

from typing import NamedTuple

from ..record_formats import Entry
from ..sessions import Session
from .viewings import MissingViewingError, load_viewing


class FilmPlace(NamedTuple):
    """A frame's number, from 0, and its time in the video."""

    frame: int
    video_ms: float


def first_frame(trial: Entry) -> FilmPlace:
    """Return where a clip, or a part of one, starts."""
    return FilmPlace(trial.get("first_frame", 0), trial.get("first_frame_ms", 0.0))


def next_part(session: Session, trial: Entry) -> Entry:
    """Return the journal's fields for the part that follows this one. It starts on the last frame that is on record."""
    try:
        last = load_viewing(session, trial, needs_gaze=False).frames.iloc[-1]
        place = FilmPlace(int(last["frame"]), float(last["video_ms"]))
    except MissingViewingError:
        place = first_frame(trial)
    return {"part": trial.get("part", 1) + 1, "first_frame": place.frame, "first_frame_ms": place.video_ms}
