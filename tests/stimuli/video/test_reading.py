from fractions import Fraction

import av
import numpy as np
import pytest

from support.videos import (
    BLUE,
    GREEN,
    GREY,
    RED,
    add_silence,
    corner_colours,
    number_in,
    numbered,
    panning,
    quadrants,
    write_video,
)
from surpriselab.core.errors import InputError
from surpriselab.stimuli.video.reading import list_videos, open_video

UPRIGHT = [RED, GREEN, BLUE, GREY]
X265 = {"codec": "libx265", "options": {"x265-params": "log-level=none:pools=none", "preset": "ultrafast"}}


def first_frame(path, max_width_px=None):
    return next(open_video(path).frames(max_width_px))[0]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarter_turns", [0, 1, 2, 3])
def test_phone_video_comes_out_upright(tmp_path, quarter_turns, mirrored):
    stored = np.rot90(quadrants()[:, ::-1] if mirrored else quadrants(), -quarter_turns)
    path = write_video(tmp_path / "a.mov", [stored] * 3, rotation=90 * quarter_turns, mirrored=mirrored)
    assert open_video(path).size_px == (96, 64)
    assert first_frame(path, 48).shape == (32, 48, 3)
    np.testing.assert_allclose(corner_colours(first_frame(path)), UPRIGHT, atol=5)


@pytest.mark.parametrize("max_width_px", [None, 48])
@pytest.mark.parametrize(
    "saved",
    [
        pytest.param({}, id="untagged"),
        pytest.param({"tags": {"colorspace": 1, "color_range": 1}}, id="BT.709"),
        pytest.param({"tags": {"colorspace": 1, "color_range": 2}}, id="full range"),
        pytest.param({"pix_fmt": "yuv420p10le", "tags": {"colorspace": 9}} | X265, id="10-bit HEVC"),
        pytest.param({"pix_fmt": "yuv422p10le", "codec": "prores"}, id="ProRes"),
        pytest.param({"pix_fmt": "yuvj420p", "codec": "mjpeg", "options": {"qmax": "2"}}, id="MJPEG"),
        pytest.param({"pix_fmt": "rgba", "codec": "png"}, id="RGBA"),
    ],
)
def test_colours_follow_the_file_s_matrix_and_range(tmp_path, saved, max_width_px):
    path = write_video(tmp_path / "a.mov", [quadrants()] * 3, **saved)
    np.testing.assert_allclose(corner_colours(first_frame(path, max_width_px)), UPRIGHT, atol=5)


def test_grey_video_becomes_rgb(tmp_path):
    path = write_video(tmp_path / "a.mkv", [numbered(5)] * 3, codec="ffv1", pix_fmt="gray")
    np.testing.assert_allclose(first_frame(path), numbered(5), atol=1)


def test_odd_sizes_are_kept(tmp_path):
    path = write_video(tmp_path / "a.mp4", [quadrants(97, 65)] * 3, pix_fmt="yuv444p")
    assert first_frame(path).shape == (65, 97, 3)


@pytest.mark.parametrize(("rotation", "size_px"), [(0, (128, 64)), (90, (64, 128))])
def test_wide_pixels_are_made_square(tmp_path, rotation, size_px):
    path = write_video(tmp_path / "a.mp4", [quadrants()] * 3, aspect=Fraction(4, 3), rotation=rotation)
    assert first_frame(path).shape[1::-1] == open_video(path).size_px == size_px


def test_4k_is_scaled_down(tmp_path):
    pixels = first_frame(write_video(tmp_path / "a.mp4", [quadrants(3840, 2160)], matrix="ITU709"), 640)
    assert pixels.shape == (360, 640, 3)
    np.testing.assert_allclose(corner_colours(pixels), UPRIGHT, atol=5)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_each_frame_has_its_own_time_counted_from_the_first(tmp_path, suffix):
    times_ms = 500 + np.cumsum(np.random.default_rng(0).integers(10, 90, 40))
    path = write_video(tmp_path / f"a.{suffix}", [numbered(n) for n in range(40)], times_ms=times_ms.tolist())
    frames, read_ms = zip(*open_video(path).frames(), strict=True)
    assert [number_in(pixels) for pixels in frames] == list(range(40))
    np.testing.assert_allclose(read_ms, times_ms - times_ms[0], atol=0.01)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "ts", "flv", "h264"])
def test_b_frames_come_in_order_and_on_time(tmp_path, suffix):
    video = open_video(write_video(tmp_path / f"a.{suffix}", [numbered(n) for n in range(50)], 25))
    frames, times_ms = zip(*video.frames(), strict=True)
    assert [number_in(pixels) for pixels in frames] == list(range(50))
    np.testing.assert_allclose(times_ms, 40 * np.arange(50), atol=0.01)
    assert (video.n_frames, video.duration_ms) == (50, pytest.approx(2000))


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_sound_that_outlasts_the_pictures_is_no_truncation(tmp_path, suffix):
    path = write_video(tmp_path / f"a.{suffix}", panning(0, 25), 25, sound_s=3)
    assert open_video(path).duration_ms == pytest.approx(1000)


@pytest.mark.parametrize("kept_share", [0, 0.3, 0.7])
@pytest.mark.parametrize(
    ("suffix", "layout"), [("mp4", {}), ("mp4", {"movflags": "faststart"}), ("mkv", {}), ("avi", {})]
)
def test_truncated_file_is_refused_before_decoding(tmp_path, suffix, layout, kept_share):
    path = write_video(tmp_path / f"a.{suffix}", panning(0, 90, 5), container_options=layout)
    path.write_bytes(path.read_bytes()[: int(kept_share * path.stat().st_size)])
    with pytest.raises(InputError, match=f"a.{suffix}: .*truncated.* again"):
        open_video(path)


def test_sound_only_file_is_refused(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as file:
        add_silence(file, 1)
    with pytest.raises(InputError, match="a.mp4: holds no video, only sound"):
        open_video(tmp_path / "a.mp4")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.mp4", "ffconcat version 1.0\nfile real.ts\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.ts\n#EXT-X-ENDLIST\n"),
    ],
)
def test_playlists_are_not_followed(tmp_path, name, text):
    write_video(tmp_path / "real.ts", panning(0, 30))
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match="not a video"):
        open_video(tmp_path / name)


def test_names_are_only_names(tmp_path):
    path = write_video(tmp_path / "a.mp4", [quadrants()]).rename(tmp_path / "clip %03d #1 é.MP4")
    for stray in ("._clip.mp4", "notes.txt"):
        (tmp_path / stray).write_text("not a video")
    assert list_videos(tmp_path).files == [path]
    assert open_video(path).n_frames == 1


def test_tags_that_are_not_utf8_do_not_matter(tmp_path):
    path = write_video(tmp_path / "a.avi", [quadrants()] * 3)
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", "Café".encode("latin-1")))
    np.testing.assert_allclose(corner_colours(first_frame(path)), UPRIGHT, atol=5)
