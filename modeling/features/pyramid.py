"""What is computed on pyramid levels: orientation, motion and the centre-surround difference."""

import numpy as np
from numpy import float32 as f32

from .compiled import kernel
from .filters import Filter, Shape, filter_image, scratch_for

_RADIANS_PER_PIXEL = 2.6
_MOTION_THRESHOLD = 3

# Right, up, left, down: the step to the source pixel as (y, x), then how many of the last rows and columns
# have no source. The 2s are a rounding accident of the original, kept so that the maps match it.
_DIRECTIONS = np.array([(0, -1, 0, 0), (1, 0, 1, 0), (0, 1, 2, 1), (-1, 0, 0, 2)])


def carrier_waves(shape: Shape) -> np.ndarray:
    """Return the gratings that demodulate 0, 45, 90 and 135 degrees: [orientation, cosine or sine, pixel]."""
    y, x = np.indices(shape).reshape(2, -1)
    normals = np.radians([[90], [135], [180], [225]])
    phases = _RADIANS_PER_PIXEL * (x * np.cos(normals) + y * np.sin(normals))
    return np.stack([np.cos(phases), np.sin(phases)], axis=1).astype(f32)


@kernel
def orientation_energy(
    levels: np.ndarray, waves: np.ndarray, blur: Filter, envelope: Filter, out: np.ndarray
) -> None:
    """Fill `out`, [frame, orientation, y, x], with the oriented energy in each frame's Laplacian."""
    scratch = scratch_for(blur)
    smooth, real, imaginary = np.empty_like(levels[0]), np.empty_like(levels[0]), np.empty_like(levels[0])
    laplacian, real_flat, imaginary_flat = smooth.ravel(), real.ravel(), imaginary.ravel()
    for frame in range(len(levels)):
        filter_image(levels[frame], blur, scratch, smooth)
        level = levels[frame].ravel()
        for index in range(len(level)):
            laplacian[index] = level[index] - laplacian[index]
        for orientation in range(len(waves)):
            cosine, sine = waves[orientation, 0], waves[orientation, 1]
            for index in range(len(level)):
                real_flat[index] = laplacian[index] * cosine[index]
                imaginary_flat[index] = laplacian[index] * sine[index]
            filter_image(real, envelope, scratch, real)
            filter_image(imaginary, envelope, scratch, imaginary)
            energy = out[frame, orientation].ravel()
            for index in range(len(level)):
                a, b = real_flat[index], imaginary_flat[index]
                energy[index] = np.sqrt(a * a + b * b)


@kernel
def motion_energy(levels: np.ndarray, take_root: bool, out: np.ndarray) -> None:
    """Fill `out`, [frame, direction, y, x], with Reichardt responses. `levels` starts one frame earlier."""
    height, width = levels.shape[1:]
    for frame in range(len(out)):
        before, now = levels[frame].ravel(), levels[frame + 1].ravel()
        for direction in range(len(_DIRECTIONS)):
            step_y, step_x, lost_rows, lost_columns = _DIRECTIONS[direction]
            step = step_y * width + step_x
            first, stop = max(0, -step), max(0, (height - lost_rows) * width - max(0, step_x))
            flat = out[frame, direction].ravel()
            response, here_now, here_before = flat[first:stop], now[first:stop], before[first:stop]
            there_now, there_before = now[first + step :], before[first + step :]
            for index in range(len(response)):
                value = here_now[index] * there_before[index] - here_before[index] * there_now[index]
                value = value if value >= f32(_MOTION_THRESHOLD) else f32(0)
                response[index] = np.sqrt(value) if take_root else value
            flat[:first] = 0
            flat[stop:] = 0
            # The flat pass above ran from each row into the next.
            out[frame, direction, :, : max(0, -step_x)] = 0
            out[frame, direction, :, max(0, width - lost_columns) :] = 0


@kernel
def centre_surround(
    centres: np.ndarray,
    surrounds: np.ndarray,
    rectify: bool,
    shrink: Filter,
    out: np.ndarray,
    first_leaf: int,
    pair: int,
) -> None:
    """Write one centre-surround pair of [frame, leaf, y, x] levels into `out`, [frame, leaf, pair, y, x]."""
    height, width = centres.shape[2:]
    last_y, last_x = surrounds.shape[2] - 1, surrounds.shape[3] - 1
    rows_each, columns_each = height // (last_y + 1), width // (last_x + 1)
    source_x = np.empty(width, np.uint32)
    for x in range(width):
        source_x[x] = min(x // columns_each, last_x)
    scratch, difference, enlarged = scratch_for(shrink), np.empty((height, width), f32), np.empty(width, f32)
    below_gain = f32(0) if rectify else f32(-1)
    for frame in range(centres.shape[0]):
        for leaf in range(centres.shape[1]):
            centre, surround = centres[frame, leaf], surrounds[frame, leaf]
            for source_y in range(last_y + 1):
                for x in range(width):
                    enlarged[x] = surround[source_y, source_x[x]]
                stop = height if source_y == last_y else (source_y + 1) * rows_each
                for y in range(np.uint64(source_y * rows_each), np.uint64(stop)):
                    for x in range(width):
                        value = centre[y, x] - enlarged[x]
                        difference[y, x] = max(value, below_gain * value)
            filter_image(difference, shrink, scratch, out[frame, first_leaf + leaf, pair])
