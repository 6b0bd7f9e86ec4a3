"""`surprise` and `saliency`: a stimulus's maps, streamed to disk."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.files import PathLike
from ..core.progress import track
from ..core.results import check_output, result_file
from ..core.workers import using_workers
from ..modeling.learned.cues import TERMS
from ..modeling.learned.model import GazeModel, load_gaze_model
from ..modeling.maps import files as map_files
from ..modeling.maps.stimulus_maps import (
    LEARNED_INPUTS,
    MapBlock,
    compute_maps,
    default_preset,
    map_stream,
    with_learned,
)
from ..modeling.saliency_model import SaliencySettings
from ..modeling.surprise_model import PRESETS
from ..stimuli.pictures.reading import MAX_WIDTH_PX
from ..stimuli.stimulus import PICTURE_MS, Stimulus, open_stimulus

_SALIENCY_MAPS = ("integrated", *SaliencySettings.channels, "variance")


@dataclass(frozen=True)
class WrittenMaps:
    """What was modelled, the names of the maps, and the files written, the archive first."""

    stimulus: Stimulus
    n_frames: int
    map_shape: tuple[int, ...]
    names: tuple[str, ...]
    paths: tuple[Path, ...]


def write_surprise(
    source: PathLike,
    output: PathLike,
    *,
    preset: str | None = None,
    frame_ms: float = PICTURE_MS,
    max_width_px: int = MAX_WIDTH_PX,
    overlay: PathLike | None = None,
    overlay_map: str | None = None,
    statistics: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> WrittenMaps:
    """Write the surprise maps of a video, a picture or a folder of pictures to an .npz file, with `time_ms`.

    Parameters
    ----------
    preset
        `rsvp` or `video`; by default `video` for a video and `rsvp` for pictures.
    frame_ms
        How long each picture of a folder lasts. A video's frames have their own times.
    overlay, overlay_map
        Where to write the stimulus with a map over it, and which map; `combined` by default.
    statistics
        Where to write the 2009 paper's statistics of each frame's maps, as CSV.
    """
    with using_workers(workers, scheduler):
        stimulus = open_stimulus(source, max_width_px=max_width_px, picture_ms=frame_ms)
        preset = preset or default_preset(stimulus)
        if preset not in PRESETS:
            raise InputError(f"There is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
        blocks = compute_maps(stimulus, [map_stream(preset)])
        settings = {"model": "surprise", "preset": preset, **asdict(PRESETS[preset])}
        return _write(stimulus, blocks, settings, output, overlay, overlay_map or "combined", statistics)


def write_saliency(
    source: PathLike,
    output: PathLike,
    *,
    learned: bool = False,
    weights: PathLike | None = None,
    frame_ms: float = PICTURE_MS,
    max_width_px: int = MAX_WIDTH_PX,
    overlay: PathLike | None = None,
    overlay_map: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> WrittenMaps:
    """Write the seven saliency maps of a video, a picture or a folder of pictures, as `write_surprise` does.

    With `learned`, or the `weights` that `gaze train` wrote, it adds `learned` and `learned_no_centre`.
    """
    with using_workers(workers, scheduler):
        stimulus = open_stimulus(source, max_width_px=max_width_px, picture_ms=frame_ms)
        settings: dict[str, Any] = {"model": "saliency", **asdict(SaliencySettings())}
        model = load_gaze_model(weights) if learned or weights else None
        names = LEARNED_INPUTS if model else ["saliency"]
        blocks = compute_maps(stimulus, [map_stream(name) for name in names])
        if model:
            blocks = _saliency_and_learned(stimulus, blocks, model)
            settings["learned"] = dict(zip(TERMS, model.weights, strict=True))
            settings |= {"credit": model.credit, "simulated": model.simulated}
        shown = overlay_map or ("learned" if model else "integrated")
        return _write(stimulus, blocks, settings, output, overlay, shown, None)


def _saliency_and_learned(
    stimulus: Stimulus, inputs: Iterable[MapBlock], model: GazeModel
) -> Iterator[MapBlock]:
    for block, learned in with_learned(stimulus, inputs, model):
        yield MapBlock(block.time_ms, {name: block.maps[name] for name in _SALIENCY_MAPS} | learned)


def _write(
    stimulus: Stimulus,
    blocks: Iterator[MapBlock],
    settings: dict[str, Any],
    output: PathLike,
    overlay: PathLike | None,
    overlay_map: str,
    statistics: PathLike | None,
) -> WrittenMaps:
    picture_or_video = (".png", ".jpg", ".jpeg") if stimulus.is_still else (".mp4",)
    outputs = [
        (_checked(path, kind, suffixes), kind, sink)
        for path, kind, suffixes, sink in (
            (output, "maps", (".npz",), map_files.archive),
            (
                overlay,
                "overlay",
                picture_or_video,
                lambda path: map_files.overlay(path, stimulus, overlay_map),
            ),
            (statistics, "map statistics", (".csv",), map_files.statistics),
        )
        if path is not None
    ]
    if overlay is not None and Path(overlay).resolve() == stimulus.path.resolve():
        raise InputError(f"{overlay}: this is the input. Give the overlay another name.")
    n_frames = 0
    with ExitStack() as stack:
        first = next(blocks)
        if overlay_map not in first.maps:
            raise InputError(
                f"There is no map {overlay_map!r} to draw. Choose from: {', '.join(first.maps)}."
            )
        facts = _facts(stimulus) | ({"overlay_map": overlay_map} if overlay else {})
        partials = [
            stack.enter_context(result_file(path, kind, settings, **facts)) for path, kind, _ in outputs
        ]
        sinks = [
            stack.enter_context(sink(partial)) for partial, (*_, sink) in zip(partials, outputs, strict=True)
        ]
        for _ in track(_fed(chain([first], blocks), sinks), "Frames", stimulus.n_frames):
            n_frames += 1
    paths = tuple(path for path, *_ in outputs)
    return WrittenMaps(stimulus, n_frames, first.maps[overlay_map].shape[1:], tuple(first.maps), paths)


def _fed(blocks: Iterable[MapBlock], sinks: Sequence[map_files.Sink]) -> Iterator[float]:
    """Give each block to every sink, then yield its frames' times to be counted."""
    for block in blocks:
        for sink in sinks:
            sink(block)
        yield from block.time_ms


def _checked(path: PathLike, kind: str, suffixes: Sequence[str]) -> Path:
    check_output(path, kind)
    if Path(path).suffix.lower() not in suffixes:
        raise InputError(f"{path}: cannot hold the {kind}. Give a name that ends in {' or '.join(suffixes)}.")
    return Path(path)


def _facts(stimulus: Stimulus) -> dict[str, Any]:
    return {
        "source": stimulus.path.name,
        "pictures": [path.name for path in stimulus.pictures],
        "size_px": stimulus.size_px,
        "model_size_px": stimulus.model_size_px,
        "duration_ms": stimulus.duration_ms,
        "repeated_frames": len(stimulus.repeats),
        **stimulus.listing.facts(),
    }
