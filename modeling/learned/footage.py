"""Recognising the same footage under another name, size, rate or caption."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

_SIDE = 11  # a fingerprint is a square of this many steps a side
_LEAST_STEP = 2  # in grey levels: anything less is flat
_LEAST_STRUCTURE = 40  # a fingerprint with fewer steps that are not flat matches nothing
_LEAST_SIMILARITY = 0.75  # the cosine between two fingerprints of the same footage
_KEPT_FRAMES = 16
_SYMBOLS = "-.+"


def fingerprint(grey: np.ndarray) -> np.ndarray:
    """Return the signs of the coarse steps in brightness across a frame's central square."""
    side = min(grey.shape)
    top, left = ((length - side) // 2 for length in grey.shape)
    square = cv2.resize(
        grey[top : top + side, left : left + side], (_SIDE + 1, _SIDE), interpolation=cv2.INTER_AREA
    )
    steps = np.diff(square.astype(int)).ravel()
    return (np.sign(steps) * (np.abs(steps) >= _LEAST_STEP)).astype(np.int8)


def few(fingerprints: np.ndarray, count: int = _KEPT_FRAMES) -> np.ndarray:
    """Return at most `count` of a video's fingerprints, evenly spread."""
    return fingerprints[np.linspace(0, len(fingerprints) - 1, min(count, len(fingerprints))).astype(int)]


def matches(known: np.ndarray, fingerprints: np.ndarray) -> np.ndarray:
    """Tell, for each known fingerprint, whether some frame of a video shows the same."""
    return (_unit_vectors(known) @ _unit_vectors(few(fingerprints, 256)).T).max(axis=1) > _LEAST_SIMILARITY


def _unit_vectors(fingerprints: np.ndarray) -> np.ndarray:
    structure = np.count_nonzero(fingerprints, axis=1, keepdims=True).astype(np.float32)
    return fingerprints * (structure >= _LEAST_STRUCTURE) / np.sqrt(np.maximum(structure, 1))


def footage_groups(fingerprints: Sequence[np.ndarray]) -> np.ndarray:
    """Give each video a group number, from 0. Videos that share footage get the same number."""
    known = [few(own) for own in fingerprints]
    all_known, owners = np.concatenate(known), np.repeat(np.arange(len(known)), [len(own) for own in known])
    groups = np.arange(len(known))
    for index, own in enumerate(fingerprints):
        groups[np.isin(groups, groups[owners[matches(all_known, own)]])] = groups[index]
    return np.unique(groups, return_inverse=True)[1]


def as_text(fingerprints: np.ndarray) -> list[str]:
    """Return fingerprints as they are stored in a model's file."""
    return ["".join(_SYMBOLS[sign + 1] for sign in row) for row in fingerprints]


def from_text(lines: Iterable[str]) -> np.ndarray:
    """Return the fingerprints that `as_text` wrote. Anything else is a ValueError."""
    signs = [[_SYMBOLS.index(symbol) - 1 for symbol in line] for line in lines]
    return np.array(signs, np.int8).reshape(len(signs), _SIDE * _SIDE)
