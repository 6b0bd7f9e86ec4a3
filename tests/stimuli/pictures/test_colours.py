"""Pictures come out in the colours that their profiles and tags stand for, at any depth."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import numpy as np
import pillow_heif
import pytest
import skimage
import tifffile
from PIL import Image

from support.pictures import (
    BT709_TO_BT2020,
    ORANGE,
    ORANGE_IN_P3,
    P3_COLORANTS,
    grey_ink_profile,
    grey_profile,
    plain,
    png_numbers,
    pq_signal,
    rgb_profile,
    srgb_light,
    srgb_signal,
    write_png,
)
from surpriselab.stimuli.pictures.reading import picture_size, read_picture
from surpriselab.study import InputError

P3 = rgb_profile("sRGB curve with P3 primaries", P3_COLORANTS)
LINEAR, LINEAR_GREY = rgb_profile("Linear sRGB", linear=True), grey_profile("Linear sRGB grey", linear=True)
NOISE = np.random.default_rng(0).integers(0, 256, (64, 96, 3), np.uint8)
NOISE_LIGHT = srgb_light(NOISE / 255)
DEEP_LIGHT = np.rint(65535 * NOISE_LIGHT).astype(np.uint16)
BROWN = (120, 70, 30)  # dark enough to need no tone mapping
BROWN_IN_PQ = pq_signal(203 * BT709_TO_BT2020 @ srgb_light(np.divide(BROWN, 255)))


def assert_shows(path, expected, atol=1):
    pixels = read_picture(path).astype(int)
    np.testing.assert_allclose(pixels, np.broadcast_to(expected, pixels.shape), atol=atol)


@pytest.mark.parametrize(
    ("suffix", "mode"),
    [
        ("png", "RGB"),
        ("png", "RGBA"),
        ("png", "P"),
        ("jpg", "RGB"),
        ("tif", "RGB"),
        ("webp", "RGB"),
        ("avif", "RGB"),
    ],
)
def test_a_profile_is_applied_whatever_its_name(tmp_path, suffix, mode):
    image = Image.fromarray(plain(ORANGE_IN_P3)).convert(mode, palette=Image.Palette.ADAPTIVE)
    image.save(tmp_path / f"a.{suffix}", icc_profile=P3, quality=100, lossless=True)
    assert_shows(tmp_path / f"a.{suffix}", ORANGE, atol=2)


def test_srgb_keeps_its_pixels_exactly_however_it_is_stated(tmp_path):
    with Image.open(Path(skimage.data_dir) / "chelsea.png") as photo:
        usual_profile = photo.info["icc_profile"]
    gamma, primaries = png_numbers(0.45455), png_numbers(0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
    for chunks in (
        {"iCCP": usual_profile},
        {"iCCP": rgb_profile("c2")},
        {"gAMA": gamma, "cHRM": primaries},
        {"sRGB": b"\0", "gAMA": png_numbers(1)},
        {"cICP": bytes([1, 13, 0, 1]), "iCCP": P3},
    ):
        assert_shows(write_png(tmp_path / "a.png", NOISE, **chunks), NOISE, atol=0)


@pytest.mark.parametrize(
    "chunks",
    [
        {"iCCP": P3[:200]},
        {"iCCP": LINEAR_GREY},
        {"iCCP": grey_ink_profile()},
        {"cHRM": bytes(32), "gAMA": bytes(4)},
    ],
    ids=["cut short", "for grey", "for print", "zeros"],
)
def test_a_description_that_cannot_apply_is_ignored(tmp_path, chunks):
    assert_shows(write_png(tmp_path / "a.png", NOISE, **chunks), NOISE, atol=0)


@pytest.mark.parametrize(("suffix", "mode"), [("png", "L"), ("png", "LA"), ("png", "P"), ("tif", "L")])
def test_a_grey_profile_is_applied(tmp_path, suffix, mode):
    Image.fromarray(NOISE[..., 0]).convert(mode).save(tmp_path / f"a.{suffix}", icc_profile=LINEAR_GREY)
    assert_shows(tmp_path / f"a.{suffix}", 255 * srgb_signal(NOISE[..., :1] / 255))


def test_print_and_lab_pictures_are_converted(tmp_path):
    Image.new("CMYK", (8, 8), (255, 0, 0, 128)).save(tmp_path / "print.tif", icc_profile=grey_ink_profile())
    assert_shows(tmp_path / "print.tif", 118)  # L* = 50
    tifffile.imwrite(tmp_path / "lab.tif", plain((133, 48, 44)), photometric="cielab", iccprofile=P3)
    assert_shows(tmp_path / "lab.tif", ORANGE, atol=3)


def test_transparency_is_laid_on_grey_after_the_conversion(tmp_path):
    Image.fromarray(plain((*ORANGE_IN_P3, 128))).save(tmp_path / "a.png", icc_profile=P3)
    assert_shows(tmp_path / "a.png", np.add(ORANGE, 128) / 2)
    assert_shows(write_png(tmp_path / "b.png", plain(1000, np.uint16), tRNS=(1000).to_bytes(2)), 128, atol=0)


@pytest.mark.parametrize(
    "chunks", [{"iCCP": LINEAR}, {"gAMA": png_numbers(1)}, {"cICP": bytes([1, 8, 0, 1])}]
)
def test_a_linear_16_bit_png_keeps_its_shadows(tmp_path, chunks):
    assert_shows(write_png(tmp_path / "a.png", DEEP_LIGHT, **chunks), NOISE)


@pytest.mark.parametrize("light", [DEEP_LIGHT, NOISE_LIGHT.astype(np.float32)], ids=["16 bits", "float"])
def test_a_linear_deep_tiff_keeps_its_shadows_and_is_turned_upright(tmp_path, light):
    path, turned = tmp_path / "a.tif", [(274, "H", 1, 6)]
    tifffile.imwrite(path, np.rot90(light), photometric="rgb", iccprofile=LINEAR, extratags=turned)
    assert picture_size(path) == (96, 64)
    assert_shows(path, NOISE)
    tifffile.imwrite(path, light[..., 0], iccprofile=LINEAR_GREY)
    assert_shows(path, NOISE[..., :1])


def test_deep_tiffs_without_a_profile_span_black_to_white(tmp_path):
    path, grey = tmp_path / "a.tif", NOISE[..., :1]
    tifffile.imwrite(path, grey[..., 0] * np.uint32(0x01010101))
    assert_shows(path, grey, atol=0)
    tifffile.imwrite(path, ~grey[..., 0] * np.uint16(257), photometric="miniswhite")
    assert_shows(path, grey, atol=0)
    with_highlight = np.where(NOISE == 255, 6, NOISE / 255).astype(np.float32)
    tifffile.imwrite(path, with_highlight, photometric="rgb")
    assert_shows(path, NOISE, atol=0)


def test_a_tiff_that_would_be_misread_is_refused(tmp_path):
    tifffile.imwrite(
        tmp_path / "a.tif", np.ones((3, 8, 8), np.float32), photometric="rgb", planarconfig="separate"
    )
    with pytest.raises(InputError, match=r"a\.tif: this kind of TIFF cannot be read"):
        read_picture(tmp_path / "a.tif")


@pytest.mark.parametrize(
    ("levels", "chunks", "expected"),
    [
        (plain(ORANGE_IN_P3), {"cICP": bytes([12, 13, 0, 1])}, ORANGE),
        (
            plain(ORANGE_IN_P3),
            {"cHRM": png_numbers(0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06)},
            ORANGE,
        ),
        (plain(128), {"gAMA": png_numbers(1 / 1.8)}, 146),
        (plain((16, 235, 126)), {"cICP": bytes([1, 13, 0, 0])}, (0, 255, 128)),
        (plain(65535 * BROWN_IN_PQ, np.uint16), {"cICP": bytes([9, 16, 0, 1])}, BROWN),
    ],
    ids=["P3", "primaries", "gamma", "narrow range", "PQ"],
)
def test_png_chunks_are_applied(tmp_path, levels, chunks, expected):
    assert_shows(write_png(tmp_path / "a.png", levels, **chunks), expected)


TAGGED = [
    pytest.param(np.divide(ORANGE, 255), 1, 13, ORANGE, id="sRGB"),
    pytest.param(np.divide(ORANGE_IN_P3, 255), 12, 13, ORANGE, id="P3"),
    pytest.param(BROWN_IN_PQ, 9, 16, BROWN, id="PQ"),
    pytest.param((0.5, 0.5, 0.5), 9, 18, 137, id="HLG"),  # 50.7 nits
]


@pytest.mark.parametrize(("signal", "primaries", "transfer", "expected"), TAGGED)
def test_a_10_bit_heic_follows_its_tags(tmp_path, signal, primaries, transfer, expected):
    levels = plain(np.multiply(signal, 65535), np.uint16)
    tags = {"color_primaries": primaries, "transfer_characteristics": transfer, "matrix_coefficients": 6}
    pillow_heif.from_bytes("RGB;16", (96, 64), levels.tobytes()).save(tmp_path / "a.heic", quality=-1, **tags)
    assert_shows(tmp_path / "a.heic", expected)


@pytest.mark.parametrize(("signal", "primaries", "transfer", "expected"), TAGGED)
def test_a_10_bit_avif_follows_its_tags(tmp_path, monkeypatch, signal, primaries, transfer, expected):
    monkeypatch.setenv("SVT_LOG", "0")

    def encode():
        with av.open(str(tmp_path / "a.avif"), "w") as file:
            stream = file.add_stream("libsvtav1", 1, {"qp": "1", "preset": "12"}, width=96, height=64)
            codec = stream.codec_context
            codec.pix_fmt, codec.colorspace, codec.color_range = "yuv420p10le", 6, 1
            codec.color_primaries, codec.color_trc = primaries, transfer
            frame = av.VideoFrame.from_ndarray(plain(np.multiply(signal, 65280), np.uint16), "rgb48le")
            file.mux([*stream.encode(frame), *stream.encode()])

    # Run as root, this encoder makes its thread real-time for good, and later tests' processes would inherit that.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(encode).result()
    assert_shows(tmp_path / "a.avif", expected, atol=3)  # Pillow rounds to 8 bits before the conversion


@pytest.mark.parametrize("name", ["a.HEIC", "renamed.jpg"])
def test_a_phones_photo_is_whole_upright_and_in_its_colours(tmp_path, name):
    upright = np.zeros((192, 128, 3), np.uint8)
    upright[:64, :64] = ORANGE_IN_P3
    exif = Image.Exif()
    exif[0x0112] = 6
    stored = pillow_heif.from_bytes("RGB", (192, 128), np.rot90(upright).tobytes())
    stored.save(tmp_path / name, quality=-1, chroma=444, tile_size=64, exif=exif.tobytes(), icc_profile=P3)
    assert picture_size(tmp_path / name) == (128, 192)
    assert_shows(tmp_path / name, np.where(upright, ORANGE, 0), atol=2)
