"""Colour profiles and PNG chunks built by hand from their standards, with the colours that they stand for."""

import struct
import zlib

import cv2
import numpy as np

# Red, green and blue in XYZ under D50, as the usual profiles give them.
SRGB_COLORANTS = [(0.4361, 0.2225, 0.0139), (0.3851, 0.7169, 0.0971), (0.1431, 0.0606, 0.7141)]
P3_COLORANTS = [(0.5151, 0.2412, -0.0011), (0.2920, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841)]
ORANGE, ORANGE_IN_P3 = (203, 82, 48), (189, 90, 59)
BT709_TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])

_D50 = (0.9642, 1, 0.8249)


def srgb_light(signal):
    signal = np.asarray(signal, float)
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def srgb_signal(light):
    light = np.asarray(light, float)
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def pq_signal(nits):
    power = (np.asarray(nits) / 10_000) ** (2610 / 16384)
    return ((3424 + 32 * 2413 * power) / (4096 + 32 * 2392 * power)) ** (2523 / 32)


def rgb_profile(name, colorants=SRGB_COLORANTS, *, linear=False):
    tags = {f"{channel}XYZ": _xyz(xyz) for channel, xyz in zip("rgb", colorants, strict=True)}
    return _profile(name, b"mntrRGB XYZ ", tags | {f"{channel}TRC": _curve(linear) for channel in "rgb"})


def grey_profile(name, *, linear=False):
    return _profile(name, b"mntrGRAYXYZ ", {"kTRC": _curve(linear)})


def grey_ink_profile():
    """A printer whose cyan, magenta and yellow do nothing, and whose black lowers L* evenly from 100 to 0."""
    same = bytes(range(256))
    corners = bytes([255, 128, 128, 0, 128, 128] * 8)
    table = (
        b"mft1" + bytes([0, 0, 0, 0, 4, 3, 2, 0]) + _fixed(np.eye(3).ravel()) + same * 4 + corners + same * 3
    )
    return _profile("Grey ink", b"prtrCMYKLab ", {"A2B0": table})


def _fixed(numbers):
    return np.rint(65536 * np.array(numbers)).astype(">i4").tobytes()


def _xyz(numbers):
    return b"XYZ " + bytes(4) + _fixed(numbers)


def _curve(linear):
    points = np.array([0, 1]) if linear else srgb_light(np.linspace(0, 1, 1024))
    return b"curv" + struct.pack(">4xI", len(points)) + np.rint(65535 * points).astype(">u2").tobytes()


def _profile(name, kind, tags):
    description = b"desc" + struct.pack(">4xI", len(name) + 1) + name.encode() + bytes(79)
    tags = {"desc": description, "wtpt": _xyz(_D50), **tags}
    index, body, start = struct.pack(">I", len(tags)), b"", 132 + 12 * len(tags)
    for tag, content in tags.items():
        index += struct.pack(">4sII", tag.encode(), start + len(body), len(content))
        body += content + bytes(-len(content) % 4)
    header = struct.pack(">I4xI12s12x4s28x12s48x", start + len(body), 2 << 24, kind, b"acsp", _fixed(_D50))
    return header + index + body


def write_png(path, levels, **chunks):
    """Write uint8 or uint16 grey or RGB levels, with these chunks after the header."""
    data = cv2.imencode(".png", levels[..., ::-1] if levels.ndim == 3 else levels)[1].tobytes()
    added = b""
    for name, content in chunks.items():
        chunk = name.encode() + (b"a\0\0" + zlib.compress(content) if name == "iCCP" else content)
        added += struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    path.write_bytes(data[:33] + added + data[33:])
    return path


def png_numbers(*numbers):
    return np.rint(100_000 * np.array(numbers)).astype(">u4").tobytes()


def plain(colour, dtype=np.uint8):
    return np.full((64, 96, *np.shape(colour)), colour, dtype)
