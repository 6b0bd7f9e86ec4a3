"""Keeping calibration targets and videos within the angles that an EyeLink can track."""

import math
from collections.abc import Iterable

from ...study.screen import Rectangle, Screen
from ...study.settings import EyeLinkSettings
from ..rig import Finding

_USUAL_AREA = (0.88, 0.83)  # the tracker's own default, as shares of the screen's width and height


def calibration_area(screen: Screen, settings: EyeLinkSettings) -> list[float]:
    """Return the shares of the screen's width and height that the calibration targets span."""
    sides = zip(_USUAL_AREA, settings.range_deg, (screen.width_px, screen.height_px), strict=True)
    return settings.calibration_area or [
        min(usual, math.floor(100 * screen.extent_px(range_deg) / side_px) / 100)
        for usual, range_deg, side_px in sides
    ]


def geometry_findings(
    screen: Screen, settings: EyeLinkSettings, videos: Iterable[Rectangle]
) -> list[Finding]:
    """Judge the calibration area, and the places of the videos, against the tracker's range."""

    def degrees(width_px: float, height_px: float) -> list[float]:
        return [round(screen.extent_deg(width_px), 1), round(screen.extent_deg(height_px), 1)]

    def is_tracked(size_deg: list[float]) -> bool:
        return all(side <= limit for side, limit in zip(size_deg, settings.range_deg, strict=True))

    across, down = calibration_area(screen, settings)
    area_deg = degrees(across * screen.width_px, down * screen.height_px)
    tracked = f"the tracker follows gaze over {_size(settings.range_deg)}"
    given = (
        f"The screen spans {_size(degrees(screen.width_px, screen.height_px))} and the calibration targets "
        f"{_size(area_deg)}; {tracked}."
    )
    findings = [Finding("gaze range", "ok", given)]
    if not is_tracked(area_deg):
        findings = [
            Finding("gaze range", "fail", f"{given} Delete calibration_area in study.toml, or reduce it.")
        ]
    cure = "Gaze near its edges may be lost. Set a smaller video_width_deg in study.toml."
    return findings + [
        Finding("gaze range", "note", f"A video spans {_size(size_deg)}, but {tracked}. {cure}")
        for size_deg in (degrees(video.width_px, video.height_px) for video in videos)
        if not is_tracked(size_deg)
    ]


def _size(size_deg: list[float]) -> str:
    return f"{size_deg[0]:g} x {size_deg[1]:g} degrees"
