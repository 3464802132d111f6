import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from langevin_bench.core.errors import InputError
from langevin_bench.io.images import read_image, shrunk

GREY = np.random.default_rng(0).integers(256, size=(4, 6), dtype=np.uint8)
PICTURE, DEEP = Image.fromarray(GREY), GREY.astype(np.uint16) * 257


def saved(folder, name, content, **options):
    path = folder / name
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif isinstance(content, np.ndarray):
        np.save(path, content)
    else:
        content.save(path, **options)
    return path


def png(columns, rows, bits, colour_type, lines=b""):
    header = struct.pack(">IIBBBBB", columns, rows, bits, colour_type, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(lines), b"IEND")
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def with_reversed_palette():
    picture = Image.frombytes("P", (6, 4), (255 - GREY).tobytes())
    picture.putpalette(np.arange(255, -1, -1, dtype=np.uint8).repeat(3).tobytes())
    return picture


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("grey.png", PICTURE),
        ("Größe 1.PNG", PICTURE.convert("RGB")),
        ("opaque.png", PICTURE.convert("RGBA")),
        ("opaque_grey.png", PICTURE.convert("LA")),
        ("palette.png", with_reversed_palette()),
        ("deep.png", Image.fromarray(DEEP)),
        ("deep.tif", Image.fromarray(DEEP)),
        ("deep.pgm", Image.fromarray(DEEP)),
        ("big_endian.tiff", Image.fromarray(DEEP.astype(">u2"))),
        ("real.tif", Image.fromarray(np.float32(GREY / 255))),
        ("cmyk.tif", PICTURE.convert("CMYK")),
        ("grey.bmp", PICTURE),
        ("bytes.npy", GREY),
        ("deep.npy", DEEP.astype(">u2")),
        ("real.npy", np.asfortranarray(GREY / 255)),
        ("colour.npy", np.dstack([GREY] * 3)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_way_to_save_a_picture_gives_its_pixels(tmp_path, name, content):
    assert read_image(saved(tmp_path, name, content)).pixels == pytest.approx(GREY / 255, abs=1e-7)


def test_colour_becomes_luma_and_sixteen_bits_are_all_kept(tmp_path):
    colours = read_image(saved(tmp_path, "a.png", Image.fromarray(255 * np.eye(3, dtype=np.uint8)[None])))
    assert colours.pixels[0] == pytest.approx([0.299, 0.587, 0.114])
    assert "colour" in colours.notes[0]
    fine = read_image(saved(tmp_path, "b.png", Image.fromarray(np.uint16([[1, 2]]))))
    assert (65535 * fine.pixels).tolist() == [[1, 2]]


@pytest.mark.parametrize(("name", "error"), [("a.jpg", 0.02), ("a.png", 0), ("a.tif", 0)])
def test_a_picture_is_turned_as_its_exif_tag_says(tmp_path, name, error):
    (exif := Image.Exif())[0x0112] = 6
    found = read_image(saved(tmp_path, name, PICTURE, exif=exif, **({"quality": 100} if error else {})))
    assert found.pixels == pytest.approx(np.rot90(GREY, -1) / 255, abs=error)


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("a.png", Image.fromarray(np.dstack([GREY] * 4)), {}, "transparent"),
        ("a.png", PICTURE, {"transparency": int(GREY[0, 0])}, "transparent"),
        ("a.png", Image.fromarray(DEEP), {"transparency": int(DEEP[0, 0])}, "transparent"),
        ("a.tif", PICTURE, {"save_all": True, "append_images": [PICTURE]}, "2 frames"),
        ("a.tif", Image.fromarray(GREY.astype(np.int32)), {}, "what white is"),
        ("a.png", png(1, 1, 16, 2, bytes(7)), {}, "16 bits"),
        ("a.png", png(9_000, 9_000, 8, 0), {}, "over 80,000,000 pixels"),
        ("a.png", png(90_000, 90_000, 8, 0), {}, "over 80,000,000 pixels"),
        ("a.png", png(9, 9, 8, 0, bytes(90))[:45], {}, "truncated"),
        ("a.csv", b"x,y\n1,2\n", {}, "not an image"),
        ("a.npy", b"", {}, "Cannot read"),
        ("a.npy", GREY.astype(float), {}, "Divide them"),
        ("a.npy", GREY.astype(int), {}, "what white is"),
        ("a.npy", np.where(GREY[0, 0] == GREY, np.nan, 0), {}, "not finite"),
        ("a.npy", np.zeros((3, 8, 8)), {}, r"not \(3, 8, 8\)"),
        ("a.npy", np.array([[None]]), {}, "Cannot read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_ambiguous_or_broken_is_refused_with_the_cause(tmp_path, name, content, options, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read_image(saved(tmp_path, name, content, **options))
    assert name in str(refusal.value)


def test_shrinking_averages_areas_and_keeps_the_proportions():
    expected = GREY.repeat(3, axis=0).repeat(2, axis=1).reshape(3, 4, 4, 3).mean(axis=(1, 3))
    assert shrunk(GREY.astype(float), 4) == pytest.approx(expected)
    assert shrunk(GREY, 9).shape == (4, 6)
