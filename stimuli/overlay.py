"""A map drawn as heat over its frame."""

import cv2
import numpy as np

_CELL_PX = 16
_STRONGEST_OPACITY = 0.75


def heat_overlay(pixels: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Return an RGB frame with its map over it: clear at the map's lowest, yellow at its highest."""
    span = float(np.ptp(cells))
    levels = (cells - cells.min()) * (255 / span) if span > 1e-30 else np.zeros_like(cells)
    levels = cv2.resize(levels.astype(np.uint8), None, fx=_CELL_PX, fy=_CELL_PX)
    # A remainder at the right or bottom edge belongs to the last cell.
    below, beside = pixels.shape[0] - levels.shape[0], pixels.shape[1] - levels.shape[1]
    levels = cv2.copyMakeBorder(levels, 0, below, 0, beside, cv2.BORDER_REPLICATE)
    heat = cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_PLASMA), cv2.COLOR_BGR2RGB)
    opacity = _STRONGEST_OPACITY * np.sqrt(levels / np.float32(255))
    return cv2.blendLinear(heat, pixels, opacity, 1 - opacity)
