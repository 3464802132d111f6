"""An image file is read as one plane of grey, from 0 for black to 1 for white.

PNG, JPEG, TIFF, BMP, GIF, WebP, PGM and `.npy` files are read, up to 80 million pixels. Integers of 8 or 16
bits are divided by 255 or 65,535, even if a camera filled only 12 of the 16. Real numbers must already run
from about 0 to 1. Colour becomes grey, with no gamma correction, and EXIF rotation is applied. Transparent
pixels, stacks of frames, 16-bit colour, and signed or wider integers are refused.
"""

import io
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps
from PIL.ExifTags import Base as Tag

from langevin_bench.core.errors import InputError

FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
WRITTEN_ENDINGS = ("npy", "tif")
MOST_PIXELS = 80_000_000
_TOO_LARGE = f"it has over {MOST_PIXELS:,} pixels. Crop or shrink it first."
_LUMA = np.array([0.299, 0.587, 0.114])
_WHITE_IS_ZERO = 0
_BRIGHTEST = 2.0
"""Noise takes real numbers a little outside 0 to 1. Beyond this they are on another scale."""


class GreyImage(NamedTuple):
    """`pixels` is (rows, columns), and `notes` say what was done to the file."""

    pixels: np.ndarray
    notes: tuple[str, ...]


def read_image(path: Path) -> GreyImage:
    """Unsigned integers are divided by the largest value of their type, and real numbers are kept.

    A picture is turned as its EXIF tag says, and colour becomes ITU-R 601 luma. Transparent pixels and stacks
    of frames are refused.
    """
    try:
        array, notes = _from_numpy(path) if path.suffix.lower() == ".npy" else _from_picture(path)
        return _as_grey(array, notes)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise InputError(f"{path.name}: {_TOO_LARGE}") from None
    except Image.UnidentifiedImageError:
        raise InputError(
            f"{path.name} is not an image that Pillow reads as {', '.join(FORMATS)}. Save it as PNG or .npy."
        ) from None
    except (OSError, ValueError, EOFError, SyntaxError) as error:
        raise InputError(f"Cannot read {path.name} as an image: {error}") from None


def image_files(pixels: np.ndarray) -> dict[str, bytes]:
    """The content for each of `WRITTEN_ENDINGS`. The TIFF holds 32-bit reals, unscaled."""
    array, picture = io.BytesIO(), io.BytesIO()
    np.save(array, pixels)
    Image.fromarray(pixels.astype(np.float32)).save(picture, "TIFF")
    return dict(zip(WRITTEN_ENDINGS, (array.getvalue(), picture.getvalue()), strict=True))


def shrunk(pixels: np.ndarray, side: int) -> np.ndarray:
    """With at most `side` pixels along its longer side, each the mean of the area that it covers."""
    factor = side / max(pixels.shape)
    for axis, length in enumerate(pixels.shape if factor < 1 else ()):
        edges = np.linspace(0, length, max(round(length * factor), 1) + 1)
        cover = np.diff(np.clip(edges[:, None] - np.arange(length), 0, 1), axis=0) / edges[1]
        pixels = pixels @ cover.T if axis else cover @ pixels
    return pixels


def _require_size(rows: int, columns: int) -> None:
    if rows * columns > MOST_PIXELS:
        raise InputError(_TOO_LARGE)


def _require_opaque(is_clear: np.ndarray) -> None:
    if count := np.count_nonzero(is_clear):
        raise InputError(f"{count:,} of its pixels are transparent. Put it on a background first.")


def _from_numpy(path: Path) -> tuple[np.ndarray, list[str]]:
    array = np.lib.format.open_memmap(path, mode="r")
    if array.ndim not in (2, 3) or array.shape[2:] not in ((), (1,), (3,), (4,)) or not array.size:
        raise InputError(f"an image has shape (rows, columns) or (rows, columns, 3), not {array.shape}.")
    _require_size(*array.shape[:2])
    return array, []


def _from_picture(path: Path) -> tuple[np.ndarray, list[str]]:
    with (
        warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning),
        path.open("rb") as stream,  # Given a path, Pillow maps a TIFF into memory and scrambles a turned one.
        Image.open(stream, formats=FORMATS) as file,
    ):
        _require_size(*file.size)
        # A camera's JPEG may carry a preview as a second frame.
        if (frames := getattr(file, "n_frames", 1)) > 1 and file.format != "MPO":
            raise InputError(f"it holds {frames} frames. Save the one that you want.")
        tags = getattr(file, "tag_v2", {})
        is_deep = file.mode.startswith(("I", "F"))
        if not is_deep and any(";16" in str(tile[3]) for tile in file.tile):
            raise InputError(
                "Pillow would drop half of its 16 bits. Save it as grey with no alpha, or as .npy."
            )
        if is_deep and tags.get(Tag.PhotometricInterpretation) == _WHITE_IS_ZERO:
            raise InputError("it stores white as 0. Save it with black as 0.")
        notes = ["It was turned as its EXIF tag says."] * (
            file.getexif().get(Tag.Orientation, 1) in range(2, 9)
        )
        picture = ImageOps.exif_transpose(file)
        if not is_deep:
            grey = picture.mode in ("1", "L", "LA")
            mode = ("L" if grey else "RGB") + "A" * picture.has_transparency_data
            return np.asarray(picture.convert(mode)), notes
        array = np.asarray(picture)
        _require_opaque(array == file.info.get("transparency", np.nan))
        if picture.mode == "I" and file.format != "TIFF":  # Pillow may widen 16 bits to 32.
            array = array.astype(np.uint16)
        if array.dtype.kind == "u" and (bits := np.ravel(tags.get(Tag.BitsPerSample, 16))[0]) < 16:
            array = array / (2**bits - 1)
        return array, notes


def _as_grey(array: np.ndarray, notes: list[str]) -> GreyImage:
    kind, planes = array.dtype.kind, np.atleast_3d(array)
    if kind not in "bf" and not (kind == "u" and array.itemsize <= 2):
        raise InputError(
            f"its values are {array.dtype.name}, which does not say what white is. "
            "Save them as uint8, as uint16, or as real numbers from 0 to 1."
        )
    white = np.iinfo(array.dtype).max if kind == "u" else 1
    if planes.shape[2] in (2, 4):
        _require_opaque(planes[..., -1] != white)
        planes = planes[..., :-1]
    if planes.shape[2] == 3 and (planes != planes[..., :1]).any():
        notes.append("Its colour was turned to grey.")
        pixels = np.einsum("rcp,p->rc", planes, _LUMA / white)
    else:
        pixels = np.array(planes[..., 0], float) / white
    if lost := np.count_nonzero(~np.isfinite(pixels)):
        raise InputError(f"{lost:,} of its pixels are not finite numbers.")
    if np.abs(pixels).max() > _BRIGHTEST:
        raise InputError(
            f"its values run from {pixels.min():g} to {pixels.max():g}, but real numbers must run from about "
            "0 for black to 1 for white. Divide them by the value of white."
        )
    return GreyImage(pixels, tuple(notes))
