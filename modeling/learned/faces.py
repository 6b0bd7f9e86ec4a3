"""Evidence of frontal faces, from the boosted cascade of local binary patterns that scikit-image bundles.

The cascade is OpenCV's. We evaluate it ourselves, since scikit-image takes thirty times as long.
"""

from functools import cache
from importlib.metadata import distribution
from typing import NamedTuple
from xml.etree import ElementTree

import cv2
import numpy as np

from ...stimuli.pictures.reading import CELL_PX
from ..features.compiled import inlined, kernel

_CASCADE_FILE = "skimage/data/lbpcascade_frontalface_opencv.xml"
_WINDOW_PX = 24
_STEP_PX = 2
_SCALE_STEP = 1.25


class _Cascade(NamedTuple):
    blocks: np.ndarray  # [test, (x, y, width, height)] of the top left block of its 3 x 3 pattern
    votes: np.ndarray  # [test, pattern]
    stage_ends: np.ndarray
    thresholds: np.ndarray


def face_map(grey: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Return a map, in cells, with a Gaussian on each window that passes as a face. A clear face gets many."""
    x_cells, y_cells, side_cells = face_windows(grey).T[..., None] / CELL_PX
    sigma = np.maximum(side_cells / 4, 0.6)
    down, across = (
        np.exp(-np.minimum(((np.arange(length) + 0.5 - middle) / sigma) ** 2, 60) / 2)
        for length, middle in zip(shape, (y_cells, x_cells), strict=True)
    )
    return (down.T @ across).astype(np.float32)


def face_windows(grey: np.ndarray) -> np.ndarray:
    """Return a row for each square window that passes as a face: its centre's x and y, and its side, in pixels."""
    found = [np.empty((0, 3))]
    full_height, full_width = grey.shape
    while min(grey.shape) >= _WINDOW_PX:
        x_scale, y_scale = full_width / grey.shape[1], full_height / grey.shape[0]
        passed = np.zeros([(side - _WINDOW_PX) // _STEP_PX + 1 for side in grey.shape], bool)
        _run_cascade(cv2.integral(grey), *_cascade(), passed)
        y, x = np.argwhere(passed).T * _STEP_PX + _WINDOW_PX / 2
        found.append(np.column_stack([x * x_scale, y * y_scale, np.full(len(x), _WINDOW_PX * x_scale)]))
        grey = cv2.resize(grey, None, fx=1 / _SCALE_STEP, fy=1 / _SCALE_STEP)
    return np.concatenate(found)


@cache
def _cascade() -> _Cascade:
    root = ElementTree.parse(str(distribution("scikit-image").locate_file(_CASCADE_FILE)))

    def numbers(tag: str) -> np.ndarray:
        return np.array([(node.text or "").split() for node in root.iter(tag)], float)

    tests, leaves = numbers("internalNodes").astype(np.int64), numbers("leafValues")
    patterns = np.arange(256)
    in_subset = (tests[:, 3 + patterns // 32] >> (patterns % 32)) & 1
    return _Cascade(
        numbers("rect").astype(np.uint32)[tests[:, 2]],
        np.ascontiguousarray(np.where(in_subset, leaves[:, :1], leaves[:, 1:]), np.float32),
        np.cumsum(numbers("maxWeakCount")[1:]).astype(np.uint32),  # the first is the training's limit
        (numbers("stageThreshold")[:, 0] - 1e-5).astype(np.float32),
    )


@kernel
def _run_cascade(
    sums: np.ndarray,
    blocks: np.ndarray,
    votes: np.ndarray,
    stage_ends: np.ndarray,
    thresholds: np.ndarray,
    passed: np.ndarray,
) -> None:
    """Mark the windows that pass every stage. `sums` is the integral image.

    Each test runs on all of a row's surviving windows at once, which avoids mispredicted branches.
    """
    flat, stride = sums.ravel(), np.uint64(sums.shape[1])
    alive, totals = np.empty(passed.shape[1], np.uint64), np.empty(passed.shape[1], np.float32)
    for row in range(len(passed)):
        n_alive, first = len(alive), 0
        for column in range(n_alive):
            alive[column] = column * _STEP_PX
        for stage in range(len(thresholds)):
            for index in range(n_alive):
                totals[index] = 0
            for test in range(first, stage_ends[stage]):
                corner = np.uint64(row * _STEP_PX + blocks[test, 1]) * stride + blocks[test, 0]
                across, down = np.uint64(blocks[test, 2]), blocks[test, 3] * stride
                for index in range(n_alive):
                    totals[index] += votes[test, _pattern(flat, corner + alive[index], across, down)]
            n_passed, first = 0, stage_ends[stage]
            for index in range(n_alive):
                alive[n_passed] = alive[index]
                n_passed += totals[index] >= thresholds[stage]
            n_alive = n_passed
        for index in range(n_alive):
            passed[row, alive[index] // np.uint64(_STEP_PX)] = True


@inlined
def _pattern(sums: np.ndarray, corner: int, across: int, down: int) -> np.uint8:
    """Return a bit for each of eight blocks that is at least as bright as the one between them."""
    top_left, top, top_right = _three_blocks(sums, corner, across, down)
    left, centre, right = _three_blocks(sums, corner + down, across, down)
    bottom_left, bottom, bottom_right = _three_blocks(sums, corner + down + down, across, down)
    pattern = 0
    for block in (top_left, top, top_right, right, bottom_right, bottom, bottom_left, left):
        pattern = 2 * pattern + (block >= centre)
    return np.uint8(pattern)


@inlined
def _three_blocks(sums: np.ndarray, first: int, across: int, down: int) -> tuple[int, int, int]:
    second = first + across
    third = second + across
    fourth = third + across
    a, b = sums[first + down] - sums[first], sums[second + down] - sums[second]
    c, d = sums[third + down] - sums[third], sums[fourth + down] - sums[fourth]
    return b - a, c - b, d - c
