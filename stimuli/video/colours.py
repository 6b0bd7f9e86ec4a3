"""From a decoded video frame to the sRGB pixels that a player shows."""

from collections.abc import Callable

import av
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter

from ..colour_spaces import BT2020_PRIMARIES, SRGB, ColourSpace
from ..pictures.reading import Size

_ACCURATE = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_BT709, _UNSPECIFIED, _BT2020 = 1, 2, 9  # FFmpeg's numbers for the matrix from YUV to RGB
_HD_WIDTH_PX, _SD_HEIGHT_PX = 1280, 576


def rgb_converter(size_px: Size, *, accurate: bool) -> Callable[[av.VideoFrame], np.ndarray]:
    """Return a function from a frame to uint8 sRGB pixels of `size_px`, for one thread."""
    scaler, colourer = VideoReformatter(), VideoReformatter()
    method = _ACCURATE if accurate else Interpolation.BILINEAR

    def convert(frame: av.VideoFrame) -> np.ndarray:
        space = ColourSpace.from_tags(frame.color_primaries, frame.color_trc)
        if frame.colorspace == _UNSPECIFIED and not frame.format.is_rgb:
            frame.colorspace = _assumed_matrix(frame, space)
        if frame.format.is_planar:  # scaling the planes first takes a third of the time
            frame = scaler.reformat(frame, *size_px, interpolation=method, threads=1)
        if space == SRGB:
            return colourer.reformat(frame, *size_px, "rgb24", interpolation=method, threads=1).to_ndarray()
        deep = colourer.reformat(frame, *size_px, "rgb48le", interpolation=_ACCURATE, threads=1)
        return space.to_srgb(deep.to_ndarray())

    return convert


def _assumed_matrix(frame: av.VideoFrame, space: ColourSpace) -> int:
    """Return the matrix that players assume where a file names none. FFmpeg takes BT.601 at any size."""
    if space.primaries == BT2020_PRIMARIES:
        return _BT2020
    return _BT709 if frame.width >= _HD_WIDTH_PX or frame.height > _SD_HEIGHT_PX else _UNSPECIFIED
