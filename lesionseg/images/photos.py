"""The one reader of photos: upright, sRGB, and decoded no larger than needed."""

import io
import re
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from lesionseg.errors import LesionsegError
from lesionseg.geometry import Image, Size, resize, size_of
from lesionseg.images.decoding import (
    check_pixel_limit,
    explaining,
    open_picture,
    orientation_of,
    turn_upright,
)
from lesionseg.images.finding import is_dicom

VIEW_SIDE = 640
"""A photo is halved, up to three times, for as long as its longer side stays at least this."""
FULL_SIZE = 2**31
"""As `side`, it leaves a photo unreduced."""

_OFFICIAL_ISIC_FOLDER = re.compile(r"ISBI2016_ISIC_Part|ISIC-2017_(Tr|Va|Te)|ISIC2018_Task")


@dataclass(frozen=True)
class Photo:
    image: Image
    """Upright, and reduced to viewing size."""
    size: Size
    """Of the upright photo at full size, which masks and boxes refer to."""
    orientation: int = 1
    """The EXIF orientation that was applied."""
    spacing_mm: tuple[float, float] | None = None
    """The (width, height) of a full-size pixel on the skin, where the file states it."""


def read_photo(path: Path, side: int = VIEW_SIDE) -> Photo:
    if is_dicom(path):
        from lesionseg.images.dicom import read_dicom  # pydicom is slow to import.

        with explaining(path):
            picture, spacing_mm = read_dicom(path)
            return replace(_decode_reduced(picture, 1, side), spacing_mm=spacing_mm)
    with open_picture(path) as picture:
        # ISIC's EXIF is unreliable: its masks, and its scorer, follow the stored pixels.
        official = _OFFICIAL_ISIC_FOLDER.match(path.absolute().parent.name)
        return _decode_reduced(picture, 1 if official else orientation_of(picture), side)


def from_pillow(picture: PIL.Image.Image) -> Photo:
    """Leaves `picture` as it is, and so decodes it in full."""
    check_pixel_limit(picture.size, "The image")
    orientation = orientation_of(picture)
    return _to_photo(picture, picture.size, orientation, VIEW_SIDE)


def from_array(image: Image) -> Photo:
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise LesionsegError(
            f"An image array must be (H, W, 3) uint8 RGB, but is {image.shape} {image.dtype}."
        )
    size = size_of(image)
    check_pixel_limit(size, "The image")
    factor = _reduction(size, VIEW_SIDE)
    return Photo(resize(image, (-(-size[0] // factor), -(-size[1] // factor))), size)


def encode_jpeg(image: Image, quality: int = 88) -> bytes:
    """Made from pixels alone, so it carries no EXIF or GPS."""
    bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def _reduction(size: Size, side: int) -> int:
    return next((factor for factor in (8, 4, 2) if max(size) // factor >= side), 1)


def _decode_reduced(picture: PIL.Image.Image, orientation: int, side: int) -> Photo:
    size = picture.size
    if (factor := _reduction(size, side)) > 1 and picture.format in ("JPEG", "MPO"):
        picture.draft(None, (max(size[0] // factor, 1), max(size[1] // factor, 1)))
    return _to_photo(picture, size, orientation, side)


def _to_photo(picture: PIL.Image.Image, size: Size, orientation: int, side: int) -> Photo:
    profile = picture.info.get("icc_profile")
    picture = _to_8_bits(picture)
    if picture.size == size and (factor := _reduction(size, side)) > 1:
        picture = picture.reduce(factor)
    image = turn_upright(np.asarray(_to_srgb(picture, profile)), orientation)
    return Photo(image, (size[1], size[0]) if orientation >= 5 else size, orientation)


def _to_8_bits(picture: PIL.Image.Image) -> PIL.Image.Image:
    """Mode RGB, CMYK or L. Transparent parts become black, like a dermatoscope's vignette."""
    if picture.mode.startswith(("I", "F")):
        levels = np.asarray(picture, np.float32)
        # Cameras put 10, 12 or 14 bits in a 16-bit file, and floats run to 1.
        full_scale = next(
            (top for top in (1, 255, 1023, 4095, 16383) if levels.max() <= top), 65535
        )
        return PIL.Image.fromarray(cv2.convertScaleAbs(levels, alpha=255 / full_scale))
    if picture.has_transparency_data:
        black = PIL.Image.new("RGBA", picture.size, "black")
        return PIL.Image.alpha_composite(black, picture.convert("RGBA")).convert("RGB")
    return picture if picture.mode in ("RGB", "CMYK", "L") else picture.convert("RGB")


def _to_srgb(picture: PIL.Image.Image, profile: bytes | None) -> PIL.Image.Image:
    # Bytes 16 to 19 name the profile's colour space. Editors leave stale profiles of another one.
    if profile and profile[16:20].strip() == picture.mode.encode():
        from PIL import ImageCms

        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if not (source.profile.profile_description or "").startswith("sRGB"):
            srgb = ImageCms.createProfile("sRGB")
            return ImageCms.buildTransform(source, srgb, picture.mode, "RGB").apply(picture)
    return picture if picture.mode == "RGB" else picture.convert("RGB")
