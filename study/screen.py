"""Screen geometry. Pixels count from the top left, and are square."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.errors import InputError


class Rectangle(NamedTuple):
    """Where something is drawn, in whole pixels of the screen."""

    left_px: int
    top_px: int
    width_px: int
    height_px: int


@dataclass(frozen=True)
class Screen:
    """The area that is drawn on. Its physical size and distance are None until someone has measured them."""

    width_px: int
    height_px: int
    width_cm: float | None = None
    distance_cm: float | None = None

    @property
    def measured(self) -> bool:
        """Whether degrees can be worked out."""
        return self.width_cm is not None and self.distance_cm is not None

    @property
    def distance_px(self) -> float:
        """The distance from the eyes to the screen, in pixel widths."""
        if self.width_cm is None or self.distance_cm is None:
            raise InputError(
                "study.toml: degrees need the screen's geometry. Set width_cm and distance_cm under [screen]."
            )
        return self.distance_cm * self.width_px / self.width_cm

    @property
    def px_per_deg(self) -> float:
        """Pixels to a degree, at the centre of the screen."""
        return self.extent_px(1)

    def extent_px(self, extent_deg: float) -> float:
        """Return the size of a centred object that subtends `extent_deg`."""
        return 2 * self.distance_px * math.tan(math.radians(extent_deg / 2))

    def extent_deg(self, extent_px: float) -> float:
        """Return the angle that a centred object subtends."""
        return 2 * math.degrees(math.atan(extent_px / 2 / self.distance_px))

    def centred(self, size_px: tuple[int, int], width_px: float | None = None) -> Rectangle:
        """Centre a picture of `size_px` (width, height), scaled to `width_px` if given; it must fit."""
        width = size_px[0] if width_px is None else max(1, round(width_px))
        height = max(1, round(size_px[1] * width / size_px[0]))
        if width > self.width_px or height > self.height_px:
            raise InputError(
                f"study.toml: a stimulus of {width}x{height} px does not fit the screen's "
                f"{self.width_px}x{self.height_px} px. Set a smaller width, or sit closer."
            )
        return Rectangle((self.width_px - width) // 2, (self.height_px - height) // 2, width, height)


def to_picture_px(
    x_px: np.ndarray, y_px: np.ndarray, rectangle: Rectangle, size_px: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Convert screen pixels to those of a picture of `size_px` that was drawn in `rectangle`."""
    return (
        (x_px - rectangle.left_px) * size_px[0] / rectangle.width_px,
        (y_px - rectangle.top_px) * size_px[1] / rectangle.height_px,
    )
