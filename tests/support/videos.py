"""Small videos written as cameras and phones write them, without the product's own writer."""

from fractions import Fraction

import av
import cv2
import numpy as np

_BITS = 12
RED, GREEN, BLUE, GREY = (200, 40, 40), (40, 200, 40), (40, 40, 200), (128, 128, 128)


def write_video(
    path,
    frames,
    rate=30,
    *,
    times_ms=None,
    codec="libx264",
    pix_fmt="yuv420p",
    rotation=0,
    mirrored=False,
    aspect=None,
    tags=None,
    matrix=None,
    options=None,
    container_options=None,
    sound_s=0,
):
    """Write RGB frames. `tags` holds FFmpeg's numbers for colorspace, color_range and the like.

    Frames can be uint16. `matrix` is the one really used, for a file whose tags do not name it.
    """
    with av.open(str(path), "w", container_options=container_options) as file:
        x264 = {"crf": "12", "preset": "superfast"} if codec.startswith("libx26") else {}
        stream = file.add_stream(codec, rate, options or x264 | {"bf": "2"})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.pix_fmt = pix_fmt
        stream.codec_context.thread_count = 1
        if times_ms is not None:
            stream.codec_context.time_base = Fraction(1, 1000)
        if aspect:
            stream.codec_context.sample_aspect_ratio = aspect
        if rotation or mirrored:
            stream.set_display_rotation(rotation, hflip=mirrored)
        for name, value in (tags or {}).items():
            setattr(stream.codec_context, name, value)
        if sound_s:
            add_silence(file, sound_s)
        scaler = av.video.reformatter.VideoReformatter()
        for index, pixels in enumerate(frames):
            frame = scaler.reformat(
                av.VideoFrame.from_ndarray(
                    np.ascontiguousarray(pixels), "rgb24" if pixels.itemsize == 1 else "rgb48le"
                ),
                format=pix_fmt,
                dst_colorspace=matrix or {1: "ITU709", 9: "BT2020"}.get((tags or {}).get("colorspace")),
                dst_color_range=(tags or {}).get("color_range"),
                threads=1,
            )
            frame.pts = index if times_ms is None else times_ms[index]
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def restamped(source, path, stamps_ms):
    """Copy a video's packets, and give them these stamps in the order of the file, as careless tools do."""
    with av.open(str(source)) as original, av.open(str(path), "w") as file:
        stream = file.add_stream_from_template(original.streams.video[0])
        packets = [packet for packet in original.demux(video=0) if packet.size]
        for index, (packet, stamp_ms) in enumerate(zip(packets, stamps_ms, strict=True)):
            packet.stream, packet.time_base, packet.duration = stream, Fraction(1, 1000), 40
            packet.pts, packet.dts = int(stamp_ms), int(min(stamps_ms[index:]))
            file.mux(packet)
    return path


def add_silence(file, seconds):
    stream = file.add_stream("aac", 8000, layout="mono")
    frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * seconds), np.float32), "fltp", "mono")
    frame.sample_rate, frame.pts = 8000, 0
    file.mux([*stream.encode(frame), *stream.encode()])


def quadrants(width=96, height=64):
    """Red at the top left, green at the top right, blue at the bottom left, grey at the bottom right."""
    colours = np.uint8([[RED, GREEN], [BLUE, GREY]])
    return cv2.resize(colours, (width, height), interpolation=cv2.INTER_NEAREST)


def corner_colours(pixels):
    height, width = pixels.shape[:2]
    return pixels[height // 4 :: height // 2 + 1, width // 4 :: width // 2 + 1].reshape(4, 3).astype(int)


def numbered(number, width=64, height=48):
    """Draw a number as a 3 x 4 grid of black and white blocks, which survives scaling and compression."""
    bits = np.uint8((number >> np.arange(_BITS)) & 1).reshape(3, 4, 1).repeat(3, axis=2)
    return cv2.resize(255 * bits, (width, height), interpolation=cv2.INTER_NEAREST)


def number_in(pixels):
    bits = cv2.resize(pixels, (4, 3), interpolation=cv2.INTER_AREA)[..., 1].ravel() > 127
    return int(bits @ 2 ** np.arange(_BITS))


def scenery(seed, width=128, height=96):
    """A smooth random picture, different for each seed."""
    coarse = np.random.default_rng(seed).integers(30, 226, (height // 8, width // 8, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def panning(seed, n_frames, step_px=1, **size):
    picture = scenery(seed, **size)
    return [np.roll(picture, index * step_px, axis=1) for index in range(n_frames)]
