"""`mtv make`: from a folder of videos to MTV-style clips, their continuous controls and their table."""

from pathlib import Path

from ..core.argument_types import checks_types
from ..core.files import PathLike
from ..core.workers import using_workers
from ..stimuli.mtv.build import MadeClips, build_clips
from ..stimuli.mtv.render import ClipFormat
from ..stimuli.video.reading import Size


@checks_types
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
    """Cut videos into clippets of 1-3 s, and reassemble them into clips with jump cuts.

    Parameters
    ----------
    video_folder
        The source videos.
    output
        The folder that gets `mtv_NN.mp4`, the controls `continuous_NN.mp4`, and `frames.csv`.
    seed
        The same seed and sources give the same clips.
    size_px, rate_hz
        The clips' width and height in pixels, and their frames a second.
    letterbox
        Show a source of another shape whole, between black bars. By default it is cropped to its centre.
    workers
        How many cores to use; all by default.

    Returns
    -------
    MadeClips
        It goes wherever its folder does.

    Examples
    --------
    >>> from surpriselab import workflows
    >>> made = workflows.make_mtv_clips("videos", "small_clips", size_px=(160, 120), rate_hz=12)
    >>> made.clips["continuous_01.mp4"].duration_ms
    5000.0
    """
    with using_workers(workers):
        return build_clips(
            Path(video_folder), Path(output), ClipFormat.checked(size_px, rate_hz, letterbox), seed
        )
