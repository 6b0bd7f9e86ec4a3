"""Telling the units of gaze from its numbers, where the file does not state them."""

from pathlib import Path

import numpy as np

from ...core.arguments import argument
from ...core.errors import InputError
from .excerpt import Excerpt
from .recording import Size

LARGEST_FRACTION = 1.5

_LARGEST_DEG = 90  # or centimetres. Pixels go beyond this, unless gaze never leaves the centre
_FEWEST_STEPS = 30
_NOISIEST_HEIGHTS = 0.02  # more is likely degrees, from an eye that kept near the centre


def centred_units(path: Path, excerpt: Excerpt, screen_px: Size) -> str:
    """Return which of PsychoPy's units gaze is in, or refuse if its numbers leave a doubt.

    `height` and `norm` have much the same range. But `norm` stretches y more than x, by the screen's aspect
    ratio, and so stretches the tracker's noise too; and only in `norm` does the screen go beyond y = 0.5.
    """
    if not len(excerpt.positions) or excerpt.extent() > _LARGEST_DEG:
        return "pix"
    if excerpt.extent() > LARGEST_FRACTION:
        raise _unclear(
            path,
            "degrees, centimetres or pixels",
            f"{argument('units', 'deg')} with {argument('px_per_deg')}, or {argument('units', 'pix')}",
        )
    sizes = np.abs(excerpt.known_steps())
    aspect = screen_px[0] / screen_px[1]
    if len(sizes) >= _FEWEST_STEPS and aspect >= 1.5:
        # The largest steps are saccades, not noise.
        x_noise, y_noise = (axis[axis <= np.quantile(axis, 0.8)].mean() for axis in sizes.T)
        heights = np.abs(excerpt.positions[:, 1])
        if 0 < x_noise < _NOISIEST_HEIGHTS and _looked_around(excerpt):
            if y_noise < 1.2 * x_noise and (heights > 0.5).mean() < 0.02:
                return "height"
            is_stretched = 0.85 < y_noise / x_noise / aspect < 1.25
            if is_stretched and (heights > 0.5).mean() > 0.25 and (heights > 1).mean() < 0.02:
                return "norm"
    raise _unclear(
        path, "PsychoPy's height or norm", f"{argument('units', 'height')} or {argument('units', 'norm')}"
    )


def _looked_around(excerpt: Excerpt) -> bool:
    """Tell whether gaze ranged widely, to both sides of the centre. Only then can its units be guessed.

    Gaze that stays near the centre fits any units, and gaze on one side of it fits other origins.
    """
    low, high = np.quantile(excerpt.positions[:, 0], [0.05, 0.95])
    return bool(low < 0 < high and high - low > 0.5)


def _unclear(path: Path, candidates: str, options: str) -> InputError:
    return InputError(
        f"{path}: gaze is counted from the screen's centre, but its units cannot be told: they could be "
        f"{candidates}. Give the units of the experiment's window, as in {options}."
    )
