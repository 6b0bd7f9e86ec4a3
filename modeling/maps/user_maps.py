"""Maps that users bring from other models: arrays, grey pictures, folders of frames, or grey videos."""

import zipfile
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np

from ...core.cache import cached
from ...core.errors import InputError
from ...stimuli.file_names import file_finder
from ...stimuli.pictures.reading import CELL_PX, PICTURE_SUFFIXES, find_pictures, read_picture
from ...stimuli.stimulus import Stimulus
from ...stimuli.video.reading import VIDEO_SUFFIXES, open_video
from .stimulus_maps import MapBlock

LIMIT_NPZ_MB = 1000  # an .npz is read whole; an .npy of any size is read as needed

_BLOCK_FRAMES = 128
_GREY_TOLERANCE_LEVELS = 8  # compression can make a grey picture's channels differ by this much, on average
_LENGTH_TOLERANCE = 0.02

TimedMaps = Iterable[tuple[np.ndarray, float]]


def find_user_maps(folder: Path, stimuli: Mapping[str, Stimulus]) -> dict[str, Path]:
    """Return the file, or folder of frames, that has each stimulus's name with any suffix."""
    themselves = {stimulus.path.resolve() for stimulus in stimuli.values()}
    find = file_finder(folder, PICTURE_SUFFIXES | VIDEO_SUFFIXES | {".npy", ".npz"}, never=themselves)
    paths, owners = {}, {}
    for name in stimuli:
        stem = Path(name).with_suffix("").as_posix()
        path = find(name) or find(stem) or folder / stem
        if not path.exists():
            raise InputError(f"{folder}: no maps for {name}. Add {stem}.npy, or a grey picture or video.")
        if owners.setdefault(path, name) != name:
            raise InputError(f"{path}: fits both {owners[path]} and {name}. Name a file {name}.npy.")
        paths[name] = path
    return paths


def read_user_maps(name: str, path: Path, stimulus: Stimulus) -> Iterator[MapBlock]:
    """Yield the maps in `path` as the model `name`, averaged over the cells of the stimulus."""
    cells = ((_to_cells(path, frame, stimulus), time_ms) for frame, time_ms in _timed_maps(path, stimulus))
    while batch := list(islice(cells, _BLOCK_FRAMES)):
        maps, times_ms = zip(*batch, strict=True)
        yield MapBlock(np.array(times_ms), {name: np.array(maps)})


def _timed_maps(path: Path, stimulus: Stimulus) -> TimedMaps:
    suffix = path.suffix.lower()
    if path.is_dir() or suffix in PICTURE_SUFFIXES:
        pictures = find_pictures(path) if path.is_dir() else [path]
        times_ms = _frame_times_ms(path, len(pictures), stimulus)
        return zip((_grey(one, read_picture(one)) for one in pictures), times_ms, strict=True)
    if suffix in VIDEO_SUFFIXES:
        return _video_maps(path, stimulus)
    maps, times_ms = _read_arrays(path)
    if times_ms is None or len(maps) == 1:
        times_ms = _frame_times_ms(path, len(maps), stimulus)
    elif not _are_valid_onsets(times_ms, len(maps), stimulus.duration_ms or 0):
        raise InputError(
            f"{path}: time_ms must give each of the {len(maps)} maps its onset, rising from 0 "
            f"to near the end of {stimulus.path.name}. Check its unit."
        )
    return zip(maps, times_ms, strict=True)


def _are_valid_onsets(times_ms: np.ndarray, count: int, duration_ms: float) -> bool:
    """Tell whether these are `count` rising onsets that cover at least half of the stimulus, and end within it."""
    if times_ms.shape != (count,) or times_ms.dtype.kind not in "iuf":
        return False
    steps_ms = np.diff(times_ms.astype(float))
    ends_near = duration_ms / 2 <= times_ms[-1] + steps_ms.max() and times_ms[-1] <= duration_ms
    return bool(times_ms[0] >= 0 and (steps_ms > 0).all() and ends_near)


def _video_maps(path: Path, stimulus: Stimulus) -> TimedMaps:
    """Read maps from a grey video.

    If it has as many frames as the stimulus, it takes the stimulus's times, since its own rate is often just
    the default of the program that wrote it.
    """
    video = open_video(path)
    frames = ((_grey(path, pixels), time_ms) for pixels, time_ms in video.frames(stimulus.model_size_px[0]))
    if video.n_frames == stimulus.n_frames:
        return zip((frame for frame, _ in frames), _onsets_ms(stimulus), strict=False)
    if abs(video.duration_ms - (stimulus.duration_ms or 0)) > _LENGTH_TOLERANCE * video.duration_ms:
        raise InputError(
            f"{path}: has neither the length nor the {stimulus.n_frames} frames of {stimulus.path.name}. "
            "Give a map for every frame."
        )
    return frames


def _frame_times_ms(path: Path, count: int, stimulus: Stimulus) -> np.ndarray:
    onsets_ms = np.zeros(1) if count == 1 else _onsets_ms(stimulus)
    if count != len(onsets_ms):
        raise InputError(
            f"{path}: holds {count} maps, but {stimulus.path.name} has {len(onsets_ms)} frames. "
            "Give one map, a map for every frame as [frame, y, x], or an .npz file with time_ms."
        )
    return onsets_ms


def _onsets_ms(stimulus: Stimulus) -> np.ndarray:
    video = stimulus.video
    if video is None:
        return np.zeros(1)
    return cached(lambda: {"time_ms": video.onsets_ms()}, [video.path], "frame onsets")["time_ms"]


def _read_arrays(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """Return a NumPy file's maps as [frame, y, x], and their onsets if it has them."""
    try:
        loaded = np.load(path, mmap_mode="r")
        maps, times_ms = (loaded, None) if isinstance(loaded, np.ndarray) else _read_archive(path, loaded)
    except InputError:
        raise
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: damaged, or not an array of numbers. Save it with numpy.save.") from error
    if maps.ndim not in (2, 3) or maps.dtype.kind not in "biuf" or not maps.size:
        raise InputError(
            f"{path}: holds {maps.dtype} of shape {maps.shape}; expected [y, x] or [frame, y, x]."
        )
    return maps[None] if maps.ndim == 2 else maps, times_ms


def _read_archive(path: Path, archive: np.lib.npyio.NpzFile) -> tuple[np.ndarray, np.ndarray | None]:
    with archive:
        names = ["maps"] if "maps" in archive else [name for name in archive if name != "time_ms"]
        if len(names) != 1:
            raise InputError(f"{path}: holds {len(names)} arrays. Name the one to score 'maps'.")
        with zipfile.ZipFile(path) as packed:
            if sum(member.file_size for member in packed.infolist()) > LIMIT_NPZ_MB * 1e6:
                raise InputError(f"{path}: unpacks to over the limit of {LIMIT_NPZ_MB} MB. Save it as .npy.")
        return np.asarray(archive[names[0]]), archive.get("time_ms")


def _grey(path: Path, pixels: np.ndarray) -> np.ndarray:
    sample = pixels[::4, ::4]
    if np.ptp(sample, axis=2).mean() > _GREY_TOLERANCE_LEVELS:
        raise InputError(f"{path}: is in colour, which has no order from low to high. Give the map in grey.")
    return pixels[..., 1]


def _to_cells(path: Path, frame: np.ndarray, stimulus: Stimulus) -> np.ndarray:
    width, height = stimulus.model_size_px
    shapes = (stimulus.size_px, (width, height), (width // CELL_PX, height // CELL_PX))
    if frame.shape in shapes and frame.shape[0] != frame.shape[1]:
        raise InputError(f"{path}: a map of shape {frame.shape} lies sideways. Transpose it to [y, x].")
    with np.errstate(over="ignore", invalid="ignore"):
        cells = _averaging(frame.shape[0], height) @ frame @ _averaging(frame.shape[1], width).T
        cells = cells.astype(np.float32)
    if not np.isfinite(cells).all():
        raise InputError(f"{path}: holds NaN or infinite values. Replace them with numbers.")
    return cells


@lru_cache(maxsize=16)
def _averaging(n_values: int, side_px: int) -> np.ndarray:
    """Return the [cell, value] weights along one side. Values that are already cells stay as they are."""
    n_cells = side_px // CELL_PX
    if n_values == n_cells:
        return np.eye(n_cells)
    edges = np.append(np.arange(n_cells) * CELL_PX, side_px)[:, None] * n_values / side_px
    overlap = np.diff(np.clip(edges - np.arange(n_values), 0, 1), axis=0)
    return overlap / overlap.sum(axis=1, keepdims=True)
