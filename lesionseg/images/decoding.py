"""Opening a picture file with Pillow, within limits, and explaining failures."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from lesionseg.errors import LesionsegError
from lesionseg.geometry import Array, Box, Size, size_text
from lesionseg.images.finding import Source

START_OF_SCAN = 0xDA
MAX_PIXELS = 150_000_000
FORMATS = ["JPEG", "PNG", "BMP", "TIFF", "WEBP", "GIF", "JPEG2000", "PPM"]


def check_pixel_limit(size: Size, name: str) -> None:
    if size[0] * size[1] > MAX_PIXELS:
        raise LesionsegError(
            f"{name} is {size_text(size)}, over the limit of {MAX_PIXELS // 10**6} megapixels. "
            "Reduce it first."
        )


@contextmanager
def explaining(path: Source, failure: str = "cannot be read") -> Iterator[None]:
    """Turn whatever a decoder raises into a message that names the file but not its folder."""
    try:
        yield
    except LesionsegError:
        raise
    except Image.DecompressionBombError as error:
        # Pillow has a limit of its own, which the program that runs lesionseg may have lowered.
        limit = min(MAX_PIXELS, 2 * (Image.MAX_IMAGE_PIXELS or MAX_PIXELS)) / 10**6
        raise LesionsegError(
            f"{path.name} is over the limit of {limit:g} megapixels. Reduce it first."
        ) from error
    except UnidentifiedImageError as error:
        raise LesionsegError(
            f"{path.name} is not a JPEG, PNG, TIFF, BMP, WebP, HEIC, AVIF or DICOM picture, or "
            "its header is damaged."
        ) from error
    except Exception as error:  # Decoders raise nearly every type on damaged input.
        cause = getattr(error, "strerror", None) or str(error).strip().rstrip(".")
        raise LesionsegError(f"{path.name} {failure}: {cause}.") from error


@contextmanager
def open_picture(path: Source) -> Iterator[Image.Image]:
    """Open by content, whatever the extension. Errors inside the block are explained too."""
    with explaining(path), path.open("rb") as file:
        formats = FORMATS
        if (brands := file.read(32)[4:]).startswith(b"ftyp") and b"avi" in brands:
            formats = ["AVIF"]
        elif brands.startswith(b"ftyp"):
            from pillow_heif import register_heif_opener  # Slow to import, and rarely needed.

            register_heif_opener()
            formats = ["HEIF"]
        with Image.open(file, formats=formats) as picture:
            check_pixel_limit(picture.size, path.name)
            if picture.format in ("JPEG", "MPO") and not _reaches_end_marker(file):
                raise LesionsegError(f"{path.name} is truncated. Copy it again from its source.")
            # Between pieces, 64 kB by default, the decoder waits for the other threads' Python.
            picture.decodermaxblock = 2**20
            yield picture


def _reaches_end_marker(file: BinaryIO) -> bool:
    """A copy that broke off is often filled up with zeros, which libjpeg would decode."""
    file.seek(-2, os.SEEK_END)
    if file.read() != b"\0\0":
        return True  # The decoder notices if the data simply stops.
    file.seek(0)
    content, place = file.read(), 2
    while content[place : place + 1] == b"\xff" and content[place + 1] != START_OF_SCAN:
        place += 2 + int.from_bytes(content[place + 2 : place + 4])  # Past any thumbnail's end.
    return b"\xff\xd9" in content[place:]


def orientation_of(picture: Image.Image) -> int:
    """The EXIF orientation, 1 to 8, that the loaded pixels still need."""
    if picture.format == "TIFF":
        picture.load()  # Pillow turns a TIFF itself, and then drops the tag.
    orientation = picture.getexif().get(ExifTags.Base.Orientation, 1)
    return int(orientation) if orientation in range(1, 9) else 1


def turn_upright(pixels: Array, orientation: int) -> Array:
    if orientation >= 5:
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return np.ascontiguousarray(pixels)


def turn_box(box: Box, size: Size, orientation: int) -> Box:
    """Where `turn_upright` takes a box of a picture of `size`."""
    (x0, y0, x1, y1), (width, height) = box, size
    if orientation >= 5:
        x0, y0, x1, y1, width, height = y0, x0, y1, x1, height, width
    if orientation in (2, 3, 6, 7):
        x0, x1 = width - x1, width - x0
    if orientation in (3, 4, 7, 8):
        y0, y1 = height - y1, height - y0
    return Box(x0, y0, x1, y1)
