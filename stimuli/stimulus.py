"""A video, a picture or a folder of pictures, as the timed frames that a model sees."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from ..core.errors import InputError
from ..core.files import PathLike, name_of
from ..core.notebook import Brief, counted
from ..core.workers import parallel_map, worker_count
from .folders import Listing
from .mtv.clips import clip_of
from .pictures.animation import is_animation, is_picture
from .pictures.reading import (
    CELL_PX,
    MAX_WIDTH_PX,
    Size,
    check_picture,
    limited_size,
    list_pictures,
    read_picture,
)
from .rsvp.timing import PAPER_PICTURE_MS
from .video.reading import LIMIT_SIDE_PX, Video, open_video

_USUAL_FIRST_STAMP_MS = 100  # an encoder's delay of two or three frames, which players hide
_THREADED_DECODING_PX = 10**6  # in frames with more pixels, decoding costs as much as a model


@dataclass(frozen=True, eq=False, repr=False)
class Stimulus(Brief):
    """A video, a picture or a folder of pictures. `size_px` is its own size; the models see `model_size_px`.

    `listing` tells which of a folder's files, and which of a file's pages, the models do not see.
    """

    path: Path
    size_px: Size
    model_size_px: Size
    listing: Listing
    video: Video | None = None
    pictures: tuple[Path, ...] = ()
    picture_ms: float = PAPER_PICTURE_MS

    @property
    def is_video(self) -> bool:
        """Whether it is a video file or an animated picture."""
        return self.video is not None

    @property
    def is_still(self) -> bool:
        """Whether it is a single picture."""
        return len(self.pictures) == 1

    @property
    def n_frames(self) -> int:
        """How many frames to expect."""
        return self.video.n_frames if self.video else len(self.pictures)

    @property
    def duration_ms(self) -> float | None:
        """When the last frame ends, or None for a still."""
        if self.is_still:
            return None
        return self.video.duration_ms if self.video else self.n_frames * self.picture_ms

    @property
    def files(self) -> tuple[Path, ...]:
        """The files from which the frames come."""
        return self.pictures or (self.path,)

    @cached_property
    def repeats(self) -> frozenset[int]:
        """The frames that `mtv make` flagged as repeats of the frame before."""
        clip = clip_of(self.path) if self.video else None
        return frozenset(np.flatnonzero(clip.frames["repeat"]).tolist() if clip else ())

    def _summary(self) -> str:
        return f"{self.path}, {counted(self.n_frames, 'frame')} of {self.size_px[0]}x{self.size_px[1]} px"

    def notes_on_gaze(self) -> list[str]:
        """Return what to know before matching another program's record of gaze to this stimulus."""
        notes = self.listing.notes()
        if self.video and abs(self.video.first_stamp_ms) > _USUAL_FIRST_STAMP_MS:
            first_ms = self.video.first_stamp_ms
            notes.append(
                f"The first frame of {name_of(self.path)} is stamped {first_ms / 1000:.3g} s, not 0. "
                "Gaze times are taken to count from that frame. If yours are the player's position in the file, "
                f"subtract {first_ms:.0f} ms."
            )
        return notes

    def frames(self) -> Iterator[tuple[np.ndarray, float]]:
        """Yield every frame's uint8 RGB pixels, at `model_size_px`, and its `time_ms`."""
        if self.video:
            threads = worker_count() if math.prod(self.size_px) > _THREADED_DECODING_PX else 1
            return self.video.frames(self.model_size_px[0], threads=threads)
        pictures = parallel_map(partial(read_picture, size=self.model_size_px), self.pictures)
        return ((pixels, index * self.picture_ms) for index, pixels in enumerate(pictures))


def open_stimulus(
    path: PathLike, *, max_width_px: int = MAX_WIDTH_PX, picture_ms: float = PAPER_PICTURE_MS
) -> Stimulus:
    """Check a video, a picture, or a folder whose pictures follow each other every `picture_ms`.

    Anything wider than `max_width_px` is scaled down to that for the models.
    """
    path = Path(path)
    if not 0 < picture_ms < math.inf:
        raise InputError(f"A picture cannot last {picture_ms} ms. Give a positive duration.")
    listing = list_pictures(path) if path.is_dir() else Listing(path.parent, [path])
    if path.is_dir() or (is_picture(path) and not is_animation(path)):
        video, pictures = None, tuple(listing.files)
        size_px = _common_size(listing)
    else:
        video, pictures = open_video(path), ()
        size_px = video.size_px
    width, height = limited_size(size_px, max_width_px)
    if min(width, height) < CELL_PX or max(width, height) > LIMIT_SIDE_PX:
        raise InputError(
            f"{path}: the models would see {width}x{height} px, but need sides of {CELL_PX} to "
            f"{LIMIT_SIDE_PX} px. Scale or crop it."
        )
    return Stimulus(path, size_px, (width, height), listing, video, pictures, picture_ms)


def _common_size(listing: Listing) -> Size:
    """Return the size that all the pictures share.

    A damaged picture is refused, since leaving it out would change the times of all that follow.
    """
    pictures = listing.files
    width, height = check_picture(listing, pictures[0])
    for path in pictures[1:]:
        if (size := check_picture(listing, path)) != (width, height):
            raise InputError(
                f"{path}: is {size[0]}x{size[1]} px, but {pictures[0].name} is {width}x{height}. A folder is "
                "modelled as one sequence: give its pictures one size, or model them one at a time."
            )
    return width, height
