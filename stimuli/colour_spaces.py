"""Colours that a file describes by its primaries and transfer curve, converted to sRGB.

The tags' numbers are those of ITU-T H.273, which video, HEIC, AVIF and PNG share. The curves for high dynamic
range (HDR) are those of ITU-R BT.2100.
"""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

import numpy as np

Chromaticities = tuple[float, ...]  # x and y of white, red, green and blue, in that order
Curve = Literal["sRGB", "PQ", "HLG"] | float  # a number is the exponent of a plain power curve

SRGB_PRIMARIES = (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
BT2020_PRIMARIES = (0.3127, 0.329, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046)

_DCI_P3 = (0.314, 0.351, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
_DISPLAY_P3 = (0.3127, 0.329, *_DCI_P3[2:])
_PRIMARIES_BY_TAG = {1: SRGB_PRIMARIES, 9: BT2020_PRIMARIES, 11: _DCI_P3, 12: _DISPLAY_P3}
_CURVES_BY_TAG: dict[int, Curve] = {8: 1.0, 16: "PQ", 18: "HLG"}

_WHITE_NITS = 203  # white paper in an HDR picture (ITU-R BT.2408); one nit is 1 cd/m2
_PEAK_NITS: dict[Curve, int] = {"PQ": 10_000, "HLG": 1000}
_HLG_SYSTEM_GAMMA = 1.2
_KNEE = 0.35  # HDR light up to this share of white is shown as it is
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
_STRIP_PX = 2**15  # a strip of this many pixels stays in the processor's cache


@dataclass(frozen=True)
class ColourSpace:
    """What the levels of red, green and blue stand for. The default is sRGB."""

    primaries: Chromaticities = SRGB_PRIMARIES
    curve: Curve = "sRGB"
    full_range: bool = True  # otherwise black is 16 and white is 235, of 255

    @classmethod
    def from_tags(cls, primaries: int, transfer: int, full_range: bool = True) -> "ColourSpace":
        """Read a file's tags. Those of ordinary television count as sRGB, since players show them so."""
        curve = _CURVES_BY_TAG.get(transfer, "sRGB")
        usual = BT2020_PRIMARIES if curve in _PEAK_NITS else SRGB_PRIMARIES
        return cls(_PRIMARIES_BY_TAG.get(primaries, usual), curve, full_range)

    def to_srgb(self, levels: np.ndarray) -> np.ndarray:
        """Convert uint8 or uint16 [y, x, 3] to uint8 sRGB. Colours that sRGB cannot show are clipped."""
        light_of_level = _light_table(self.curve, np.iinfo(levels.dtype).max, self.full_range)
        pixels = np.empty(levels.shape, np.uint8)
        for rows in strips(levels):
            channels = np.moveaxis(levels[rows], 2, 0)
            light = self._screen_light(light_of_level.take(channels).reshape(3, -1))
            steps = (np.clip(light, 0, 1) * 65535).astype(np.uint16)
            np.stack(list(_srgb_table().take(steps).reshape(channels.shape)), axis=2, out=pixels[rows])
        return pixels

    def _screen_light(self, light: np.ndarray) -> np.ndarray:
        """Convert [primary, pixel] to the light of sRGB's primaries, where 1 is the most that a screen gives."""
        if self.curve == "HLG":  # it stores the scene's light, and leaves it to the screen to add contrast
            luminance = _to_xyz(self.primaries)[1].astype(np.float32) @ light
            light = light * luminance ** (_HLG_SYSTEM_GAMMA - 1)
        light = _to_srgb_primaries(self.primaries).astype(np.float32) @ light
        if self.curve not in _PEAK_NITS:
            return light
        peak = _PEAK_NITS[self.curve] / _WHITE_NITS
        # All three channels shrink by the same factor as the brightest, so that highlights keep their hue.
        brightest = np.maximum(peak * light.max(axis=0), _KNEE)
        return light * (peak * _tone_mapped(brightest, peak) / brightest)


SRGB = ColourSpace()


def strips(levels: np.ndarray) -> list[slice]:
    """Divide a picture's rows into strips, which are quicker to work on and take little memory."""
    height, width = levels.shape[:2]
    step = max(1, _STRIP_PX // width)
    return [slice(top, top + step) for top in range(0, height, step)]


def _tone_mapped(light: np.ndarray, peak: float) -> np.ndarray:
    """Bend light above the knee smoothly, so that it keeps rising and reaches 1 only at `peak`."""
    excess = light - _KNEE
    return _KNEE + excess / (1 + excess * (1 / (1 - _KNEE) - 1 / (peak - _KNEE)))


@lru_cache(maxsize=16)
def _light_table(curve: Curve, top_level: int, full_range: bool) -> np.ndarray:
    """Return the light, from 0 to 1, that each level stands for."""
    signal = np.linspace(0, 1, top_level + 1)
    if not full_range:
        signal = np.clip((255 * signal - 16) / 219, 0, 1)
    match curve:
        case "sRGB":
            light = np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
        case "PQ":
            root = signal ** (1 / 78.84375)
            light = (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610)
        case "HLG":
            bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
            light = np.where(signal <= 0.5, signal**2 / 3, bright)
        case exponent:
            light = signal**exponent
    return light.astype(np.float32)


@cache
def _srgb_table() -> np.ndarray:
    """Return the sRGB level of each of 65,536 even steps of light."""
    levels = np.interp(np.linspace(0, 1, 65536), _light_table("sRGB", 255, True), np.arange(256))
    return np.rint(levels).astype(np.uint8)


@lru_cache(maxsize=16)
def _to_xyz(primaries: Chromaticities) -> np.ndarray:
    """Return the matrix from the light of the primaries to CIE XYZ, in which white has Y = 1."""
    x, y = np.reshape(primaries, (4, 2)).T
    xyz = np.array([x, y, 1 - x - y])
    white, colours = xyz[:, 0] / y[0], xyz[:, 1:]
    return colours * np.linalg.solve(colours, white)


@lru_cache(maxsize=16)
def _to_srgb_primaries(primaries: Chromaticities) -> np.ndarray:
    """Return the matrix to sRGB's primaries. White stays white, by Bradford's chromatic adaptation."""
    source, screen = _BRADFORD @ _to_xyz(primaries), _BRADFORD @ _to_xyz(SRGB_PRIMARIES)
    return np.linalg.solve(screen, source * (screen.sum(axis=1) / source.sum(axis=1))[:, None])
