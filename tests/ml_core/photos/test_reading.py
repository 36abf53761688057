import io
import struct
import sys
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

from ml_core import captures
from ml_core.errors import Refusal
from ml_core.photos import reading
from tests import photos, sounds
from tests.photos import encoded

PART = photos.part(0, "stain").crop((60, 0, 380, 240))
GREY = PART.convert("L")
FORMATS = ["JPEG", "PNG", "TIFF", "BMP", "WEBP"]
pytestmark = pytest.mark.filterwarnings("ignore:::PIL.*")  # as `reading` does outside of tests


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("photos") / "photo"

    def file(content):
        path.write_bytes(content)
        return path

    return file


def difference(photo, image):
    assert (photo.size, photo.problem) == (image.size, "")
    return np.abs(photo.pixels.astype(int) - np.asarray(image.convert("RGB"))).mean()


def png(width, height, depth, rows):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBBBB", width, height, depth, 2, 0, 0, 0)
    data = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, [b"IHDR" + header, b"IDAT" + data, b"IEND"]))


@pytest.mark.parametrize(
    ("format", "mode", "most"),
    [
        *[(format, "RGB", 0) for format in ("PNG", "TIFF", "BMP")],
        *[(format, "RGB", 3) for format in ("JPEG", "WEBP")],
        *[("PNG", "RGBA", 0), ("TIFF", "CMYK", 0), ("JPEG", "CMYK", 3), ("TIFF", "YCbCr", 2)],
    ],
)
def test_every_format_and_colour_space_gives_the_same_pixels(file, format, mode, most):
    assert difference(reading.read(file(encoded(PART.convert(mode), format)), 640), PART) <= most


@pytest.mark.parametrize("image", [GREY, GREY.convert("LA"), PART.quantize(), GREY.convert("1")])
def test_grey_and_palette_photos_become_colour(file, image):
    assert difference(reading.read(file(encoded(image, "PNG")), 640), image) == 0


@pytest.mark.parametrize("bits", [8, 12, 16])
def test_deep_samples_give_the_same_pixels_however_many_bits_are_filled(file, bits):
    grey, colour = (np.rint(np.asarray(i) / 255 * (2**bits - 1)) for i in (GREY, PART))
    for format, order in (("PNG", "<u2"), ("TIFF", "<u2"), ("TIFF", ">u2")):
        content = encoded(Image.fromarray(grey.astype(order)), format)
        assert difference(reading.read(file(content), 640), GREY) == 0
    assert difference(reading.read(file(png(*PART.size, 16, colour.astype(">u2"))), 640), PART) == 0


def test_floats_from_zero_to_one_are_the_whole_range(file):
    content = encoded(Image.fromarray(np.asarray(GREY, np.float32) / 255), "TIFF")
    assert difference(reading.read(file(content), 640), GREY) == 0


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_is_turned_as_its_tag_says(file, format, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    tagged = PART.copy()
    tagged.info["exif"] = exif.tobytes()
    photo = reading.read(file(encoded(PART, format, exif=exif)), 640)
    assert difference(photo, ImageOps.exif_transpose(tagged)) < 3


def test_a_phones_second_picture_is_ignored(file):
    content = encoded(PART, "MPO", save_all=True, append_images=[GREY.resize((80, 60))])
    assert difference(reading.read(file(content), 640), PART) < 3


def test_heic_is_read_with_its_extra_and_names_the_extra_without(file, monkeypatch):
    heif, content = pytest.importorskip("pillow_heif"), io.BytesIO()
    heif.from_pillow(PART).save(content, quality=90)
    assert difference(reading.read(file(content.getvalue()), 640), PART) < 3
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(Refusal, match=r"a\.heic: .*harken\[heic\]"):
        captures.probe(file(content.getvalue()), "a.heic")


@pytest.mark.parametrize("format", ["JPEG", "BMP"])
def test_a_large_photo_shrinks_to_what_a_small_one_shows(file, format):
    photo = reading.read(file(encoded(PART.resize((3204, 2403)), format)), 320)
    assert photo.size == (3204, 2403)
    assert np.abs(photo.pixels.astype(int) - np.asarray(PART)).mean() < 2


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=15, deadline=None, derandomize=True)
@given(share=st.floats(0, 0.98))
def test_a_file_that_is_cut_short_is_refused_at_the_door(file, format, share):
    content = encoded(PART, format)
    with pytest.raises(Refusal, match=r"^a\.jpg: [^\n]*$"):
        captures.probe(file(content[: int(share * len(content))]), "a.jpg")


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=40, deadline=None, derandomize=True)
@given(at=st.integers(0, 200), byte=st.integers(0, 255))
def test_a_damaged_file_is_refused_at_the_door_or_can_be_read(file, format, at, byte):
    content = bytearray(encoded(PART.resize((64, 48)), format))
    content[at % len(content)] = byte
    try:
        reading.probe(file(content))
    except Refusal:
        return
    assert reading.read(file(content), 64).pixels.shape[2] == 3


@pytest.mark.parametrize("side", [11_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header_alone(file, side):
    with pytest.raises(reading.TooLarge, match="110 megapixels"):
        reading.probe(file(png(side, side, 8, [])))


def test_the_kind_follows_from_the_content_whatever_the_name(file):
    assert captures.probe(file(encoded(PART, "WEBP")), "a.wav") == ("photo", 0)
    assert captures.probe(file(sounds.healthy(0)), "a.jpg") == ("sound", sounds.SECONDS)
    with pytest.raises(Refusal, match="not a photo; use JPEG"):
        captures.probe(file(encoded(PART, "GIF")), "a.gif")


@pytest.mark.parametrize(
    ("level", "noise", "problem"),
    [
        (0, 0, "black"),
        (4, 3, "black"),
        (255, 2, "overexposed"),
        (128, 0, "blank"),
        (90, 1, "blank"),
    ],
)
def test_a_frame_that_shows_nothing_has_a_problem(file, level, noise, problem):
    frame = np.random.default_rng(0).normal(level, noise, (480, 640)).clip(0, 255)
    photo = reading.read(file(encoded(Image.fromarray(frame.astype(np.uint8)), "PNG")), 640)
    assert photo.problem == f"the photo is {problem}"


def test_a_dark_part_and_a_plain_one_with_one_mark_are_judged(file):
    plain = Image.new("L", (640, 480), 128)
    plain.paste(90, (300, 200, 306, 206))
    for image in (plain, GREY.point(lambda level: level // 8)):
        assert reading.read(file(encoded(image, "PNG")), 224).problem == ""


def test_one_bright_pixel_does_not_rescale_a_dim_deep_photo(file):
    dim = np.asarray(GREY).astype(np.uint16) * 3
    glinting = dim.copy()
    glinting[0, 0] = 1030
    photos = (png(*GREY.size, 16, np.dstack([each] * 3).astype(">u2")) for each in (dim, glinting))
    one, other = (reading.read(file(each), 640).pixels.mean() for each in photos)
    assert one == pytest.approx(other, abs=0.1)


@pytest.mark.parametrize("level", [64, 1000])
def test_a_covered_lens_is_not_brightened_into_a_picture(tmp_path, level):
    noise = np.random.default_rng(0).normal(level, level / 10, (480, 640))
    Image.fromarray(noise.astype(np.uint16)).save(tmp_path / "a.png")
    assert reading.read(tmp_path / "a.png", 640).problem == "the photo is black"
