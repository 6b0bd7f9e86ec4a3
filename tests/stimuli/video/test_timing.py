"""Video that players play gives all its frames, in order and on time, whatever its stamps."""

import numpy as np
import pytest

from support.videos import number_in, numbered, restamped, write_video
from surpriselab.stimuli.video.reading import open_video

FRAMES = [numbered(number) for number in range(50)]
EVEN_MS = 40 * np.arange(50)


def assert_plays(path, numbers):
    video = open_video(path)
    frames, times_ms = zip(*video.frames(), strict=True)
    assert [number_in(pixels) for pixels in frames] == list(numbers)
    np.testing.assert_allclose(times_ms, 40 * np.arange(len(numbers)), atol=0.01)
    assert (video.n_frames, video.duration_ms) == (len(numbers), pytest.approx(40 * len(numbers)))


def encoded(path, b_frames):
    return write_video(
        path, FRAMES, 25, options={"crf": "12", "x264-params": f"bframes={b_frames}:b-adapt=0:scenecut=0"}
    )


@pytest.mark.parametrize(("suffix", "first_ms"), [("mp4", 0), ("mp4", -80), ("mkv", 0), ("ts", 0)])
@pytest.mark.parametrize("b_frames", [2, 16])
def test_stamps_in_decoding_order_are_sorted(tmp_path, suffix, first_ms, b_frames):
    source = encoded(tmp_path / "source.mp4", b_frames)
    assert_plays(restamped(source, tmp_path / f"a.{suffix}", first_ms + EVEN_MS), range(50))


@pytest.mark.parametrize(
    "wrong_ms", [{20: 840, 21: 800}, {30: 0}, {30: 20_000}], ids=["swapped", "stray behind", "stray ahead"]
)
def test_a_few_wrong_stamps_lose_no_frame(tmp_path, wrong_ms):
    stamps_ms = [wrong_ms.get(index, time_ms) for index, time_ms in enumerate(EVEN_MS)]
    assert_plays(restamped(encoded(tmp_path / "source.mp4", 0), tmp_path / "a.mkv", stamps_ms), range(50))


@pytest.mark.parametrize("second_ms", [0, 600_000])
def test_joined_recordings_follow_each_other(tmp_path, second_ms):
    source = encoded(tmp_path / "source.mp4", 0)
    parts = [restamped(source, tmp_path / f"{ms}.ts", ms + EVEN_MS).read_bytes() for ms in (0, second_ms)]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    assert_plays(tmp_path / "joined.ts", [*range(50)] * 2)


def test_frames_without_a_stamp_follow_the_frame_before(tmp_path):
    assert_plays(encoded(tmp_path / "a.mpg", 2), range(50))


@pytest.mark.parametrize("n_trimmed", [2, 10])
def test_frames_that_were_trimmed_on_purpose_stay_hidden(tmp_path, n_trimmed):
    path = write_video(tmp_path / "a.mp4", FRAMES, 25, times_ms=(EVEN_MS - 40 * n_trimmed).tolist())
    assert_plays(path, range(n_trimmed, 50))


def test_a_long_pause_in_a_screen_recording_is_kept(tmp_path):
    times_ms = EVEN_MS + 30_000 * (np.arange(50) >= 20)
    path = write_video(tmp_path / "a.mkv", FRAMES, 25, times_ms=times_ms.tolist())
    np.testing.assert_allclose(open_video(path).onsets_ms(), times_ms)


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize("first_ms", [0, 2300])
def test_the_first_stamp_is_the_files_own(tmp_path, suffix, first_ms):
    video = open_video(
        write_video(tmp_path / f"a.{suffix}", FRAMES, 25, times_ms=(first_ms + EVEN_MS).tolist())
    )
    assert (video.first_stamp_ms, video.onsets_ms()[0]) == (first_ms, 0)
