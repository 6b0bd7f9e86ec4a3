"""The cues that saliency and surprise lack, such as faces, skin and object motion.

They are slow to compute, so they are measured only in a sample of the frames (a glance), about eight times a
second, and held until the next.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy import float32 as f32

from ...core.workers import cluster_map
from ...stimuli.pictures.reading import CELL_PX
from ..features.frames import Maps, TimedFrame, checked_frame
from .faces import face_map
from .footage import fingerprint

_GLANCE_MS = 119  # just under three frames at 25 Hz
_SMALL_AREA_PX = 15_000
_FLOW_PATCH_PX = 32  # the least side that the optical flow accepts
_CUT_CHANGE, _CUT_RATIO, _CUT_MEMORY_FRAMES = 12, 2.5, 4
_SKIN_CR_CB, _SKIN_SIGMA = np.array([150, 112], f32), 10


class _Glance(NamedTuple):
    pixels: np.ndarray
    earlier: np.ndarray | None  # the glance before, unless this one opens a shot
    shot_onset_ms: float
    seeks_faces: bool  # true in every second glance: faces cost more than all other cues together
    n_frames: int  # for how many frames its cues hold


def scene_stream(frames: Iterable[TimedFrame]) -> Iterator[Maps]:
    """Yield the scene's cue maps for every frame, with its `shot_onset_ms` and `fingerprint`."""
    latest: Maps = {}
    for cues, n_frames in cluster_map(_scene_cues, _glances(frames)):
        latest |= cues
        yield {name: np.broadcast_to(cue, (n_frames, *cue.shape)) for name, cue in latest.items()}


def _glances(frames: Iterable[TimedFrame]) -> Iterator[_Glance]:
    """Pick the frames to measure, always including the first after a cut.

    Unlike `find_cuts`, this detects cuts without looking ahead.
    """
    changes: deque[float] = deque(maxlen=_CUT_MEMORY_FRAMES)
    glance, glance_ms, before = None, 0.0, None
    for frame, time_ms in frames:
        pixels = checked_frame(frame)
        sample = cv2.resize(pixels, (64, 48), interpolation=cv2.INTER_NEAREST)
        change = np.inf if before is None else cv2.norm(sample, before, cv2.NORM_L1) / sample.size
        is_cut, before = change > max(_CUT_CHANGE, _CUT_RATIO * max(changes, default=0)), sample
        changes.append(change)
        if glance and not is_cut and time_ms - glance_ms < _GLANCE_MS:
            glance = glance._replace(n_frames=glance.n_frames + 1)
            continue
        if glance:
            yield glance
        if glance and not is_cut:
            glance = _Glance(pixels, glance.pixels, glance.shot_onset_ms, not glance.seeks_faces, 1)
        else:
            glance = _Glance(pixels, None, time_ms, True, 1)
        glance_ms = time_ms
    if glance:
        yield glance


def _scene_cues(glance: _Glance) -> tuple[Maps, int]:
    height, width = glance.pixels.shape[:2]
    shape = height // CELL_PX, width // CELL_PX

    def cells(plane: np.ndarray) -> np.ndarray:
        return cv2.resize(plane.astype(f32), shape[::-1], interpolation=cv2.INTER_AREA)

    small = _small(glance.pixels)
    grey, small_grey = _grey(glance.pixels), _grey(small)
    edges = cells(cv2.magnitude(*(cv2.Sobel(small_grey, cv2.CV_32F, x, 1 - x) for x in (0, 1))))
    fine_detail = cells(np.abs(cv2.Laplacian(grey, cv2.CV_16S)))
    corners = cells(np.sqrt(cv2.cornerMinEigenVal(small_grey.astype(f32), 3).clip(0))) / 5
    if glance.earlier is None:
        # A shot's first frame has no motion to measure. Edges stand in for the change that skin is weighted by.
        object_motion, change = np.zeros(shape, f32), edges / 30
    else:
        object_motion, change = map(cells, _motion(small_grey, _grey(_small(glance.earlier))))
    cues = {
        "skin": cells(_skin(small)) * np.sqrt(change / 4),
        "object_motion": object_motion,
        "rare_color": cells(_rarity(small)),
        "sharpness": 6 * _blurred(fine_detail, 0.7) / (_blurred(edges, 0.7) + 15),
        "corners": corners,
        "shot_onset_ms": np.array(glance.shot_onset_ms),
        "fingerprint": fingerprint(grey),
    }
    if glance.seeks_faces:
        cues["faces"] = face_map(grey, shape)
    return cues, glance.n_frames


def _small(pixels: np.ndarray) -> np.ndarray:
    height, width = pixels.shape[:2]
    scale = (_SMALL_AREA_PX / (width * height)) ** 0.5
    size = [max(_FLOW_PATCH_PX, round(side * scale)) for side in (width, height)]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def _grey(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def _blurred(plane: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(plane, (0, 0), sigma)


def _motion(grey: np.ndarray, earlier: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return how fast things move against their surroundings, and the change that no movement explains."""
    matcher = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    matcher.setFinestScale(0)
    flow = matcher.calc(grey, earlier, np.zeros((*grey.shape, 2), f32))
    y, x = np.indices(grey.shape, f32)
    followed = cv2.remap(
        earlier, x + flow[..., 0], y + flow[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    relative = flow - _blurred(flow, 10)
    return np.hypot(relative[..., 0], relative[..., 1]), cv2.absdiff(followed, grey)


def _skin(pixels: np.ndarray) -> np.ndarray:
    """Return how near each pixel's chroma is to that of skin. Lightness plays no part."""
    offset = (cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb)[..., 1:] - _SKIN_CR_CB) / _SKIN_SIGMA
    return np.exp(-np.minimum(offset[..., 0] ** 2 + offset[..., 1] ** 2, 60) / 2)


def _rarity(pixels: np.ndarray) -> np.ndarray:
    """Return the information, in nats, of each pixel's colour within its frame."""
    lightness, a, b = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab))
    bins = np.ravel_multi_index((a // 8, b // 8, lightness // 32), (32, 32, 8))
    shares = np.bincount(bins.ravel(), minlength=32 * 32 * 8).astype(f32) / bins.size
    smooth = _blurred(shares.reshape(32, 32, 8), 0.6)
    return -np.log(np.minimum(smooth + f32(1e-4), 1)).ravel()[bins]
