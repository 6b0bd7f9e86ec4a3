"""A model's maps for some frames, as the public functions return them."""

import base64
import io
from collections.abc import Mapping

import numpy as np
from PIL import Image

from ...core.labelled import labelled
from ...core.notebook import Brief, counted

_SHOWN_FRAMES = 12
_SHOWN_WIDTH_PX = 900


class FrameMaps(Brief, dict[str, np.ndarray]):
    """A dictionary of maps by name. Each is a `LabelledArray`, [frame, y, x], with a cell for 16 x 16 pixels.

    A notebook shows the first of them, which is the model's overall map, for up to 12 evenly spaced frames.
    """

    def __init__(self, maps: Mapping[str, np.ndarray], first_frame: int = 0) -> None:
        for name, values in maps.items():
            self[name] = labelled(values, frame=range(first_frame, first_frame + len(values)), y=None, x=None)

    def _summary(self) -> str:
        n_frames, n_rows, n_columns = next(iter(self.values())).shape
        return f"{counted(n_frames, 'frame')} of {n_columns}x{n_rows} cells: {', '.join(self)}"

    def _repr_html_(self) -> str:
        overall = next(iter(self.values()))
        frames = np.unique(np.linspace(0, len(overall) - 1, _SHOWN_FRAMES).round().astype(int))
        levels = 255 * overall[frames] / (overall.max() or 1)
        strip = np.hstack([np.pad(each, ((0, 0), (0, 1)), constant_values=255) for each in levels])
        scale = max(1, min(8, _SHOWN_WIDTH_PX // strip.shape[1]))
        file = io.BytesIO()
        Image.fromarray(strip.astype(np.uint8).repeat(scale, 0).repeat(scale, 1)).save(file, "PNG")
        picture = base64.b64encode(file.getvalue()).decode()
        return f'{super()._repr_html_()}<img alt="The overall map" src="data:image/png;base64,{picture}">'
