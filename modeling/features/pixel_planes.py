"""What is computed pixel by pixel, before any pyramid. Each kernel takes flat arrays."""

import numpy as np
from numpy import float32 as f32

from .compiled import inlined, kernel


@inlined
def _rgb(pixels: np.ndarray, index: int) -> tuple[f32, f32, f32]:
    return f32(pixels[3 * index]), f32(pixels[3 * index + 1]), f32(pixels[3 * index + 2])


@inlined
def _intensity(red: f32, green: f32, blue: f32) -> f32:
    return (red + green + blue) * f32(1 / 3)


@kernel
def intensity_plane(pixels: np.ndarray, intensity: np.ndarray) -> None:
    """Fill in the mean of red, green and blue."""
    for index in range(len(intensity)):
        intensity[index] = _intensity(*_rgb(pixels, index))


@kernel
def opponent_planes(
    pixels: np.ndarray, intensity: np.ndarray, red_green: np.ndarray, blue_yellow: np.ndarray
) -> None:
    """Fill in intensity and the two colour opponencies, which are zero where it is too dark to tell hue."""
    for index in range(len(red_green)):
        red, green, blue = _rgb(pixels, index)
        intensity[index] = _intensity(red, green, blue)
        total = red + green + blue
        scale = f32(255) / max(total, f32(1)) if total > f32(76.5) else f32(0)
        pure_red = scale * (red - f32(0.5) * (green + blue))
        pure_green = scale * (green - f32(0.5) * (red + blue))
        pure_blue = scale * (blue - f32(0.5) * (red + green))
        yellow = f32(-2) * (pure_blue + scale * abs(red - green))
        red_green[index] = max(pure_red, f32(0)) - max(pure_green, f32(0))  # none can exceed 255
        blue_yellow[index] = max(pure_blue, f32(0)) - max(yellow, f32(0))


@kernel
def h2sv2_planes(
    pixels: np.ndarray,
    intensity: np.ndarray,
    red_green: np.ndarray,
    blue_yellow: np.ndarray,
    saturation: np.ndarray,
    value: np.ndarray,
) -> None:
    """Fill in intensity and H2SV2 colour: hue as two opponent axes (0-85), saturation (0-1) and value (0-85)."""
    for index in range(len(value)):
        red, green, blue = _rgb(pixels, index)
        intensity[index] = _intensity(red, green, blue)
        brightest = max(red, max(green, blue))
        chroma = brightest - min(red, min(green, blue))
        if red == brightest:
            sector, lean = f32(6) if green < blue else f32(0), green - blue
        elif green == brightest:
            sector, lean = f32(2), blue - red
        else:
            sector, lean = f32(4), red - green
        hue = sector + lean / max(chroma, f32(1))  # in sixths of the circle
        redness = max(f32(85) - f32(85 / 2) * hue, f32(85 / 4) * (hue - f32(2)))
        yellowness = f32(85 / 3) * min(hue + f32(2), abs(hue - f32(4)))
        red_green[index] = redness if chroma > f32(0) else f32(42.5)
        blue_yellow[index] = yellowness if chroma > f32(0) else f32(42.5)
        saturation[index] = chroma / max(brightest, f32(1))
        value[index] = brightest * f32(85 / 255)


@kernel
def flicker_plane(intensity: np.ndarray, previous: np.ndarray, reference: np.ndarray, fraction: f32) -> None:
    """Move `reference` toward the previous intensity by `fraction`, then overwrite `previous` with flicker."""
    for index in range(len(intensity)):
        moved = previous[index] + (f32(1) - fraction) * (reference[index] - previous[index])
        reference[index] = moved
        previous[index] = abs(intensity[index] - moved)


@kernel
def tile_variance(intensity: np.ndarray, out: np.ndarray) -> None:
    """Fill in the sum of squared deviations of each 16 x 16 tile of a [y, x] image."""
    width = 16 * out.shape[1]
    means, squares = np.empty(width, f32), np.empty(width, f32)
    for tile_y in range(out.shape[0]):
        # Column by column first, which vectorises; then the spread between a tile's columns is added.
        top = intensity[16 * tile_y]
        for x in range(width):
            means[x] = squares[x] = 0
        for y in range(16 * tile_y + 1, 16 * tile_y + 16):
            row = intensity[y]
            for x in range(width):
                step = row[x] - top[x]
                means[x] += step
                squares[x] += step * step
        for x in range(width):
            squares[x] -= means[x] * means[x] * f32(1 / 16)
            means[x] = top[x] + means[x] * f32(1 / 16)
        for tile_x in range(out.shape[1]):
            within = total = between = 0.0
            for x in range(16 * tile_x, 16 * tile_x + 16):
                offset = float(means[x] - means[16 * tile_x])
                within += squares[x]
                total += offset
                between += offset * offset
            out[tile_y, tile_x] = max(0.0, within + 16 * between - total * total)
