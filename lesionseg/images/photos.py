"""The one reader of photos: upright, sRGB, and decoded no larger than needed."""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from lesionseg.errors import LesionsegError
from lesionseg.geometry import Array, Image, Size, resize, size_of, size_text
from lesionseg.images.colour import from_levels, to_8_bits, to_srgb
from lesionseg.images.decoding import (
    check_pixel_limit,
    explaining,
    open_picture,
    orientation_of,
    turn_upright,
)
from lesionseg.images.finding import Source, is_dicom
from lesionseg.parallel import load_module
from lesionseg.scale import Spacing

VIEW_SIDE = 640
"""A photo is halved, up to three times, for as long as its longer side stays at least this."""
FULL_SIZE = 2**31
"""As `side`, it leaves a photo unreduced."""

_ISIC_NAME = re.compile(r"ISIC_\d{7}")
_ISIC_FOLDER = re.compile(
    r"ISBI2016_ISIC_Part\w+_Data|ISIC-2017_(Training|Validation|Test_v2)_Data"
    r"|ISIC2018_Task[-123]+_(Training|Validation|Test)_Input"
)


@dataclass(frozen=True)
class Photo:
    image: Image
    """Upright, and reduced to viewing size."""
    size: Size
    """Of the upright photo at full size, which masks and boxes refer to."""
    orientation: int = 1
    """The EXIF orientation that was applied."""
    spacing: Spacing = field(default_factory=Spacing)
    picture_hash: str = ""
    """Of the pixels as the file stores them, so no tag changes it. Only if it was asked for."""
    source: Callable[[int], "Photo"] | None = None
    """Makes the photo again, with a longer side of at least so many pixels."""

    def detailed(self, side: int) -> Image:
        return self.source(side).image if self.source else self.image


def read_photo(
    path: Source, side: int = VIEW_SIDE, turn: bool | None = None, identify: bool = False
) -> Photo:
    """`turn` says whether to follow the EXIF orientation. `identify` fills in `picture_hash`."""
    turn = follows_exif(path) if turn is None else turn
    with _opened(path) as (picture, spacing):
        deep = _in_16_bit_colour(picture, path)
        orientation = orientation_of(picture) if turn else 1
        picture = deep or picture
        size = picture.size
        if (factor := _reduction(size, side)) > 1 and picture.format in ("JPEG", "MPO"):
            picture.draft(None, (max(size[0] // factor, 1), max(size[1] // factor, 1)))
        photo = _to_photo(picture, size, orientation, side, identify)
    return replace(photo, spacing=spacing, source=partial(read_photo, path, turn=turn))


def _in_16_bit_colour(picture: PIL.Image.Image, path: Source) -> PIL.Image.Image | None:
    """Pillow would keep only the upper 8 bits, of which a 12-bit camera fills 4."""
    if not any("RGB;16" in str(tile.args) for tile in getattr(picture, "tile", ())):
        return None
    levels = cv2.imdecode(np.frombuffer(path.read_bytes(), np.uint8), cv2.IMREAD_UNCHANGED)
    if levels is None:
        raise ValueError("it is damaged")
    deep = from_levels(cv2.cvtColor(levels, cv2.COLOR_BGR2RGB))
    deep.info = picture.info
    return deep


def follows_exif(path: Source) -> bool:
    """All do but the ISIC challenges' own, whose masks and scorer follow the stored pixels."""
    if not isinstance(path, Path):
        return True
    folder = path.absolute().parent.name
    return not (_ISIC_NAME.fullmatch(path.stem) and _ISIC_FOLDER.fullmatch(folder))


def stored_size(path: Path) -> Size:
    """Before any turn."""
    with _opened(path) as (picture, _):
        return picture.size


@contextmanager
def _opened(path: Source) -> Iterator[tuple[PIL.Image.Image, Spacing]]:
    if is_dicom(path):
        with explaining(path):
            yield load_module("lesionseg.images.dicom").read_dicom(path)
    else:
        with open_picture(path) as picture:
            yield picture, Spacing()


def from_pillow(picture: PIL.Image.Image, side: int = VIEW_SIDE) -> Photo:
    """Leaves `picture` as it is, and so decodes it in full."""
    check_pixel_limit(picture.size, "The image")
    orientation = orientation_of(picture)
    photo = _to_photo(picture, picture.size, orientation, side)
    return replace(photo, source=partial(from_pillow, picture))


def from_array(image: Image, side: int = VIEW_SIDE) -> Photo:
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise LesionsegError(
            f"An image array must be (H, W, 3) uint8 RGB, but is {image.shape} {image.dtype}."
        )
    size = size_of(image)
    check_pixel_limit(size, "The image")
    factor = _reduction(size, side)
    reduced = resize(image, (-(-size[0] // factor), -(-size[1] // factor)))
    return Photo(reduced, size, source=partial(from_array, image))


def encode_jpeg(image: Image, quality: int = 88) -> bytes:
    """Made from pixels alone, so it carries no EXIF or GPS."""
    bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def encode_png(picture: Array) -> bytes:
    """Of an RGB or a grey picture."""
    ordered = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR) if picture.ndim == 3 else picture
    return cv2.imencode(".png", ordered)[1].tobytes()


def _reduction(size: Size, side: int) -> int:
    return next((factor for factor in (8, 4, 2) if max(size) // factor >= side), 1)


def _to_photo(
    picture: PIL.Image.Image, size: Size, orientation: int, side: int, identify: bool = False
) -> Photo:
    info = picture.info
    picture = to_8_bits(picture)
    if picture.size == size and (factor := _reduction(size, side)) > 1:
        picture = picture.reduce(factor)
    converted = to_srgb(picture, info)
    image = np.asarray(converted)
    digest = ""
    if identify:  # Before the colour profile is applied, since that is a tag too.
        stored = image if converted is picture else np.asarray(picture)
        digest = f"{size_text(size)}-{hashlib.sha256(stored[::4].tobytes()).hexdigest()[:32]}"
    upright = (size[1], size[0]) if orientation >= 5 else size
    return Photo(turn_upright(image, orientation), upright, orientation, picture_hash=digest)
