"""Video comes out in the colours that a player shows."""

from fractions import Fraction

import numpy as np
import pytest

from support.pictures import BT709_TO_BT2020, ORANGE, ORANGE_IN_P3, plain, pq_signal, srgb_light, srgb_signal
from support.videos import BLUE, GREEN, GREY, RED, corner_colours, quadrants, write_video
from surpriselab.stimuli.video.reading import open_video
from surpriselab.stimuli.video.writing import writing_video

CORNERS = [RED, GREEN, BLUE, GREY]
PQ, HLG = 16, 18


def first_frame(path, size_px=(96, 64)):
    video = open_video(path)
    return video.converter(size_px, accurate=True)(next(video.decode())[0])


def ten_bit_colours(tmp_path, signals, primaries, transfer):
    """Return what comes out for each of these RGB signals, from 0 to 1."""
    frames = [plain(np.multiply(signal, 65280), np.uint16) for signal in signals]  # FFmpeg's 16-bit white
    tags = {"colorspace": 9, "color_primaries": primaries, "color_trc": transfer}
    path = write_video(tmp_path / "a.mkv", frames, codec="ffv1", pix_fmt="yuv420p10le", tags=tags)
    return np.array([pixels[32, 48] for pixels, _ in open_video(path).frames()], int)


@pytest.mark.parametrize(
    ("size_px", "matrix"),
    [((1280, 720), "ITU709"), ((1280, 536), "ITU709"), ((720, 1280), "ITU709"), ((1024, 576), "ITU601")],
)
def test_without_tags_the_stored_size_decides_the_matrix(tmp_path, size_px, matrix):
    path = write_video(tmp_path / "a.mp4", [quadrants(*size_px)], matrix=matrix)
    assert next(open_video(path).decode())[0].colorspace == 2
    np.testing.assert_allclose(corner_colours(first_frame(path)), CORNERS, atol=2)


def test_enlarged_sd_stays_bt601(tmp_path):
    path = write_video(tmp_path / "a.mp4", [quadrants(720, 576)])
    np.testing.assert_allclose(corner_colours(first_frame(path, (1280, 1024))), CORNERS, atol=2)


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param({"matrix": "ITU709", "tags": {"color_range": 2}}, id="full range"),
        pytest.param({"tags": {"colorspace": 6}}, id="tagged BT.601"),
        pytest.param({"pix_fmt": "yuvj420p", "codec": "mjpeg", "options": {"qmax": "2"}}, id="MJPEG"),
    ],
)
def test_hd_follows_the_tags_that_it_has(tmp_path, saved):
    path = write_video(tmp_path / "a.mov", [quadrants(1280, 720)], **saved)
    np.testing.assert_allclose(corner_colours(first_frame(path)), CORNERS, atol=2)


def test_our_own_hd_clips_read_back_right(tmp_path):
    with writing_video(tmp_path / "a.mp4", (1280, 720), Fraction(30), crf=10) as write:
        write(quadrants(1280, 720), 0)
    np.testing.assert_allclose(corner_colours(first_frame(tmp_path / "a.mp4")), CORNERS, atol=2)


def test_wide_gamut_is_converted(tmp_path):
    in_bt2020 = srgb_signal(BT709_TO_BT2020 @ srgb_light(np.divide(ORANGE, 255)))
    np.testing.assert_allclose(ten_bit_colours(tmp_path, [in_bt2020], 9, 14), [ORANGE], atol=2)
    np.testing.assert_allclose(
        ten_bit_colours(tmp_path, [np.divide(ORANGE_IN_P3, 255)], 12, 1), [ORANGE], atol=2
    )


def test_pq_keeps_dim_light_as_it_is_and_highlights_apart(tmp_path):
    nits = np.array([0, 5, 20, 60, 203, 400, 1000, 2000, 4000, 10_000])
    colours = ten_bit_colours(tmp_path, [[signal] * 3 for signal in pq_signal(nits)], 9, PQ)
    assert np.ptp(colours, axis=1).max() <= 1
    np.testing.assert_allclose(colours[:4, 1], 255 * srgb_signal(nits[:4] / 203), atol=1.5)
    assert (np.diff(colours[:, 1]) > 0).all()
    assert colours[[4, -1], 1] == pytest.approx([214, 255], abs=1)


def test_hlg_keeps_dim_colours_as_they_are(tmp_path):
    shown = 203 / 1000 * BT709_TO_BT2020 @ srgb_light(np.divide((120, 70, 30), 255))
    scene = shown * (shown @ [0.2627, 0.678, 0.0593]) ** (-0.2 / 1.2)
    np.testing.assert_allclose(
        ten_bit_colours(tmp_path, [np.sqrt(3 * scene)], 9, HLG), [(120, 70, 30)], atol=2
    )


def test_a_highlight_keeps_its_hue(tmp_path):
    original = srgb_light(np.divide(ORANGE, 255))
    (colour,) = ten_bit_colours(tmp_path, [pq_signal(1000 * BT709_TO_BT2020 @ original)], 9, PQ)
    light = srgb_light(colour / 255)
    np.testing.assert_allclose(light / light[0], original / original[0], atol=0.005)
