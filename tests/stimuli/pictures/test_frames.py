"""Files with several frames or pages: an animation is a video, and no page is dropped without a word."""

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image

from support.videos import number_in, numbered
from surpriselab.stimuli.pictures.reading import read_picture
from surpriselab.stimuli.stimulus import open_stimulus
from surpriselab.stimuli.video.reading import open_video
from surpriselab.study import InputError


def save_frames(path, numbers, **options):
    first, *others = (Image.fromarray(numbered(number)) for number in numbers)
    first.save(path, save_all=True, append_images=others, **options)
    return path


def shown(stimulus):
    return [(number_in(pixels), time_ms) for pixels, time_ms in stimulus.frames()]


@pytest.mark.parametrize("suffix", ["gif", "png", "webp", "avif"])
def test_an_animation_gives_every_frame_at_a_browsers_times(tmp_path, suffix):
    stimulus = open_stimulus(save_frames(tmp_path / f"a.{suffix}", [1, 2, 3, 4], duration=[40, 200, 10, 60]))
    assert shown(stimulus) == [(1, 0), (2, 40), (3, 240), (4, 340)]
    assert (stimulus.is_video, stimulus.duration_ms, stimulus.listing.notes()) == (True, 400, [])


def test_an_animated_pngs_cover_is_not_a_frame(tmp_path):
    path = save_frames(tmp_path / "a.png", [9, 1, 2], duration=50, default_image=True)
    assert shown(open_stimulus(path)) == [(1, 0), (2, 50)]


@pytest.mark.parametrize("suffix", ["tif", "mpo"])
def test_further_pages_are_reported(tmp_path, suffix):
    stimulus = open_stimulus(save_frames(tmp_path / f"a.{suffix}", [5, 6, 7]))
    assert shown(stimulus) == [(5, 0)]
    assert f"a.{suffix}: it holds 3 frames or pages" in stimulus.listing.notes()[0]


def test_a_heic_burst_gives_its_primary_picture(tmp_path):
    burst = pillow_heif.from_pillow(Image.fromarray(numbered(5)))
    burst.add_from_pillow(Image.fromarray(numbered(6)))
    burst.save(tmp_path / "burst", primary_index=1)
    stimulus = open_stimulus(tmp_path / "burst")
    assert shown(stimulus) == [(6, 0)]
    assert "it holds 2 frames or pages" in stimulus.listing.notes()[0]
    with pytest.raises(InputError, match="burst: this is a photo, not a video"):
        open_video(tmp_path / "burst")


def test_previews_are_not_pages(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif", bigtiff=True) as file:
        file.write(numbered(5))
        file.write(numbered(5)[::4, ::4], subfiletype=1)
    photo = Image.fromarray(numbered(5))
    photo.save(tmp_path / "b.jpg", "MPO", save_all=True, append_images=[photo.reduce(4)])
    data = (tmp_path / "b.jpg").read_bytes()
    (tmp_path / "c.jpg").write_bytes(data[: data.rindex(b"\xff\xd8\xff")])  # as an editor leaves it
    stimulus = open_stimulus(tmp_path)
    assert (shown(stimulus), stimulus.listing.notes()) == ([(5, 0), (5, 50), (5, 100)], [])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_undone(tmp_path, orientation):
    upright, exif = numbered(0b1011), Image.Exif()
    exif[0x0112] = orientation
    mirrored = upright[:, ::-1] if orientation in (2, 4, 5, 7) else upright
    stored = np.rot90(mirrored, {3: 2, 4: 2, 5: 1, 6: 1, 7: 3, 8: 3}.get(orientation, 0))
    Image.fromarray(stored).convert("RGBA").save(tmp_path / "a.png", exif=exif)
    np.testing.assert_array_equal(read_picture(tmp_path / "a.png"), upright)
