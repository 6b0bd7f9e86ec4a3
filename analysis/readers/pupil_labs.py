"""Pupil Labs exports. The tracker is worn, so only gaze mapped to a surface is a screen position."""

import numpy as np

from ...study.tables import Table
from .columns import column_like
from .recording import Recording, Size, need_screen, refuse_coordinates, sample_table

SIGNATURE = r"normpos[xy]|gazetimestamp|onsurf|gazepositiononsurface[xy]normalized|recordingid"
COLUMNS = rf"{SIGNATURE}|[xy]norm|confidence|timestampns"

_LEAST_CONFIDENCE = 0.6  # what Pupil Labs advises


def read_pupil_labs(table: Table, screen_px: Size | None) -> Recording:
    """Read Pupil Core's gaze_positions_on_surface, or Neon's and Invisible's Marker Mapper gaze."""
    cloud_x, cloud_y = (column_like(table, f"gazepositiononsurface{axis}normalized") for axis in "xy")
    if "x_norm" not in table and not (cloud_x and cloud_y):
        refuse_coordinates(
            table.path,
            "Pupil Labs' scene-camera",
            "Define the screen as a surface (Surface Tracker or Marker Mapper), and export the gaze on it.",
        )
    width, height = need_screen(table.path, screen_px, "A Pupil Labs surface")
    if cloud_x and cloud_y:
        time_ms = table.numbers("timestamp [ns]", required=True) / 1e6
        x, y = table.numbers(cloud_x), table.numbers(cloud_y)
    else:
        time_ms = table.numbers("gaze_timestamp", required=True) * 1000
        x = table.numbers("x_norm").where(table.numbers("confidence") >= _LEAST_CONFIDENCE)
        y = 1 - table.numbers("y_norm")  # Core counts from the bottom
    samples = sample_table([(time_ms, {"cyclopean": (x * width, y * height, np.nan)})])
    return Recording("Pupil Labs", samples, screen_px=(width, height))
