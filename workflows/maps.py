"""`surprise` and `saliency`: a stimulus's maps, streamed to disk."""

from ..core.argument_types import checks_types
from ..core.files import PathLike
from ..core.workers import using_workers
from ..modeling.learned.model import GazeModelSource, load_gaze_model
from ..modeling.maps.runs import saliency_run, surprise_run
from ..modeling.maps.writing import WrittenMaps, write_maps
from ..stimuli.pictures.reading import MAX_WIDTH_PX
from ..stimuli.rsvp.timing import PAPER_PICTURE_MS
from ..stimuli.stimulus import open_stimulus


@checks_types
def write_surprise(
    source: PathLike,
    output: PathLike | None = None,
    *,
    preset: str | None = None,
    frame_ms: float = PAPER_PICTURE_MS,
    max_width_px: int = MAX_WIDTH_PX,
    overlay: PathLike | None = None,
    overlay_map: str | None = None,
    statistics: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> WrittenMaps:
    """Compute the surprise maps of a stimulus on disk. For frames in memory, see `modeling.surprise`.

    Parameters
    ----------
    source
        A video, a picture, or a folder whose pictures form one sequence.
    output
        The .npz file to write, which also gets `time_ms`. Without it the maps are kept in memory.
    preset
        `rsvp` or `video`; by default `video` for a video and `rsvp` for pictures.
    frame_ms
        How long each picture of a folder lasts. A video's frames have their own times.
    max_width_px
        Anything wider is scaled down to this.
    overlay, overlay_map
        Where to write the stimulus with a map drawn over it, and which map; the overall one by default.
    statistics
        Where to write the 2009 paper's statistics of each frame's maps, as CSV.
    workers, scheduler
        How many cores to use, all by default; or the address of a Dask scheduler. See `core.using_workers`.

    Returns
    -------
    WrittenMaps
        Its `maps` and `time_ms` hold the result, whether or not it was written.

    Examples
    --------
    >>> from surpriselab import workflows
    >>> workflows.write_surprise("videos/coffee.mp4", "surprise.npz").maps["combined"]
    <LabelledArray [frame: 60, y: 15, x: 20] of float32>
    """
    stimulus = open_stimulus(source, max_width_px=max_width_px, picture_ms=frame_ms)
    with using_workers(workers, scheduler):
        return write_maps(surprise_run(stimulus, preset), output, overlay, overlay_map, statistics)


@checks_types
def write_saliency(
    source: PathLike,
    output: PathLike | None = None,
    *,
    learned: bool = False,
    weights: GazeModelSource | None = None,
    frame_ms: float = PAPER_PICTURE_MS,
    max_width_px: int = MAX_WIDTH_PX,
    overlay: PathLike | None = None,
    overlay_map: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> WrittenMaps:
    """Compute the seven saliency maps of a stimulus on disk. For frames in memory, see `modeling.saliency`.

    Parameters
    ----------
    source
        A video, a picture, or a folder whose pictures form one sequence.
    output
        The .npz file to write, which also gets `time_ms`. Without it the maps are kept in memory.
    learned
        Add the maps `learned` and `learned_no_centre`, from the gaze model that ships.
    weights
        Add them from this model instead: what `train_gaze_model` returned, or its file.
    frame_ms
        How long each picture of a folder lasts. A video's frames have their own times.
    max_width_px
        Anything wider is scaled down to this.
    overlay, overlay_map
        Where to write the stimulus with a map drawn over it, and which map; the overall one by default.
    workers, scheduler
        How many cores to use, all by default; or the address of a Dask scheduler. See `core.using_workers`.

    Returns
    -------
    WrittenMaps
        Its `maps` and `time_ms` hold the result, whether or not it was written.

    Examples
    --------
    >>> from surpriselab import workflows
    >>> workflows.write_saliency("videos/coffee.mp4").maps
    <FrameMaps: 60 frames of 20x15 cells: integrated, intensity, color, orientation, flicker, motion, variance>
    """
    stimulus = open_stimulus(source, max_width_px=max_width_px, picture_ms=frame_ms)
    model = load_gaze_model(weights) if learned or weights else None
    with using_workers(workers, scheduler):
        return write_maps(saliency_run(stimulus, model), output, overlay, overlay_map)
