"""A map drawn as heat over its frame."""

import cv2
import numpy as np

from .pictures.reading import CELL_PX

_STEPS_PER_CELL = 4  # colours are looked up at this resolution, then interpolated to pixels

_LEVELS = np.arange(256, dtype=np.uint8)
_OPACITY = 0.75 * np.sqrt(_LEVELS / 255)[:, None]
_HEAT_COLOURS = np.rint(
    cv2.applyColorMap(_LEVELS[:, None], cv2.COLORMAP_PLASMA)[:, 0, ::-1] * _OPACITY
).astype(np.uint8)
_TRANSPARENCY = np.rint(255 * (1 - _OPACITY)).astype(np.uint8).repeat(3, axis=1)


def heat_overlay(pixels: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Return an RGB frame with its map over it: clear at the map's lowest, yellow at its highest."""
    shares = (cells - cells.min()) / (np.ptp(cells) or 1)
    levels = cv2.resize((255 * shares).astype(np.uint8), None, fx=_STEPS_PER_CELL, fy=_STEPS_PER_CELL)
    height, width = (side * CELL_PX for side in cells.shape)

    def layer(colours: np.ndarray) -> np.ndarray:
        covered = cv2.resize(colours.take(levels, axis=0), (width, height))
        below, beside = pixels.shape[0] - height, pixels.shape[1] - width  # these belong to the last cells
        return cv2.copyMakeBorder(covered, 0, below, 0, beside, cv2.BORDER_REPLICATE)

    return cv2.add(cv2.multiply(pixels, layer(_TRANSPARENCY), scale=1 / 255), layer(_HEAT_COLOURS))
