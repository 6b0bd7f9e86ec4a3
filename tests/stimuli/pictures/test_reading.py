import numpy as np
import pytest
from PIL import Image

from surpriselab.stimuli.pictures.reading import find_pictures, picture_size, read_picture
from surpriselab.study import InputError

RAMP = np.linspace(0, 255, 48 * 30).reshape(48, 30).round().astype(np.uint8)
GREY = np.dstack([RAMP] * 3)


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("grey.png", Image.fromarray(RAMP)),
        ("deep.png", Image.fromarray(RAMP.astype(np.uint16) * 257)),
        ("deep.tif", Image.fromarray(RAMP.astype(np.uint16) * 257)),
        ("float.tif", Image.fromarray(RAMP / np.float32(255))),
        ("print.tif", Image.fromarray(GREY).convert("CMYK")),
        ("print.jpg", Image.fromarray(GREY).convert("CMYK")),
        ("palette.gif", Image.fromarray(RAMP).convert("P")),
        ("opaque.png", Image.fromarray(RAMP).convert("LA")),
    ],
)
def test_every_mode_gives_the_same_pixels(tmp_path, name, image):
    image.save(tmp_path / name)
    np.testing.assert_allclose(
        read_picture(tmp_path / name).astype(int), GREY, atol=3 if "jpg" in name else 0
    )


def test_transparency_shows_the_screens_grey(tmp_path):
    pixels = np.zeros((2, 1, 4), np.uint8)
    pixels[0] = (255, 0, 0, 255)
    Image.fromarray(pixels).save(tmp_path / "cut_out.png")
    assert read_picture(tmp_path / "cut_out.png").tolist() == [[[255, 0, 0]], [[128, 128, 128]]]


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_a_turned_camera_gives_an_upright_picture(tmp_path, suffix):
    exif, path = Image.Exif(), tmp_path / f"turned.{suffix}"
    exif[0x0112] = 6
    Image.fromarray(np.rot90(GREY)).save(path, exif=exif, quality=95)
    assert picture_size(path) == (30, 48)
    np.testing.assert_allclose(read_picture(path).astype(int), GREY, atol=6)


def test_fitting_crops_the_centre_and_never_stretches(tmp_path):
    wide = np.zeros((100, 400, 3), np.uint8)
    wide[:, 140:260] = 200
    Image.fromarray(wide).save(tmp_path / "wide.png")
    assert (read_picture(tmp_path / "wide.png", (50, 50)) == 200).all()


@pytest.mark.parametrize("kept_bytes", [0, 20, 700])
def test_a_damaged_picture_is_named(tmp_path, kept_bytes):
    path = tmp_path / "cut.jpg"
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (64, 64), np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[:kept_bytes])
    with pytest.raises(InputError, match=r"cut\.jpg: damaged, or not a picture"):
        read_picture(path)


def test_an_enormous_picture_is_refused_before_it_is_decoded(tmp_path):
    (tmp_path / "huge.ppm").write_bytes(b"P6 50000 50000 255 ")
    with pytest.raises(InputError, match="limit of 160 megapixels"):
        read_picture(tmp_path / "huge.ppm")


def test_pictures_are_found_in_natural_order_among_stray_files(tmp_path):
    for name in ("f10.PNG", "F2.jpg", "f1.jpeg", "._f1.jpeg", "Thumbs.db", "notes.txt"):
        (tmp_path / name).touch()
    assert [path.name for path in find_pictures(tmp_path)] == ["f1.jpeg", "F2.jpg", "f10.PNG"]
