"""From a picture's own bits and colour space to 8-bit sRGB."""

import io
from contextlib import suppress
from typing import Any

import cv2
import numpy as np
import PIL.Image

from lesionseg.geometry import Array

HDR_TRANSFERS = (16, 18)
"""The codes of PQ and HLG in ITU-T H.273."""
TO_SRGB = {
    12: [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]],
    9: [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
}
"""In linear light, by the codes of Display P3's and BT.2020's primaries in the same standard."""


def from_levels(levels: Array) -> PIL.Image.Image:
    """Cameras put 10, 12 or 14 bits in a 16-bit file, and floats run to 1."""
    peak = levels.max()
    full_scale = next((top for top in (1, 255, 1023, 4095, 16383) if peak <= top), 65535)
    return PIL.Image.fromarray(cv2.convertScaleAbs(levels, alpha=255 / full_scale))


def to_8_bits(picture: PIL.Image.Image) -> PIL.Image.Image:
    """Mode RGB, CMYK or L. Transparent parts become black, like a dermatoscope's vignette."""
    if picture.mode.startswith(("I", "F")):
        return from_levels(np.asarray(picture, np.float32))
    if picture.has_transparency_data:
        black = PIL.Image.new("RGBA", picture.size, "black")
        return PIL.Image.alpha_composite(black, picture.convert("RGBA")).convert("RGB")
    return picture if picture.mode in ("RGB", "CMYK", "L") else picture.convert("RGB")


def to_srgb(picture: PIL.Image.Image, info: dict[Any, Any]) -> PIL.Image.Image:
    """`info` is that of the picture as it was opened."""
    profile, codes = info.get("icc_profile"), info.get("nclx_profile") or {}
    # Bytes 16 to 19 name the profile's colour space. Editors leave stale profiles of another one.
    if profile and profile[16:20].strip() == picture.mode.encode():
        from PIL import ImageCms

        with suppress(OSError, ImageCms.PyCMSError):  # A broken one leaves the pixels sound.
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            if not (source.profile.profile_description or "").startswith("sRGB"):
                srgb = ImageCms.createProfile("sRGB")
                return ImageCms.buildTransform(source, srgb, picture.mode, "RGB").apply(picture)
    picture = picture if picture.mode == "RGB" else picture.convert("RGB")
    if codes.get("transfer_characteristics") in HDR_TRANSFERS:
        raise ValueError("it is an HDR picture. Export it in standard range")
    if not profile and (matrix := TO_SRGB.get(codes.get("color_primaries", 0))):
        return _with_primaries(picture, np.array(matrix))
    return picture


def _with_primaries(picture: PIL.Image.Image, matrix: Array) -> PIL.Image.Image:
    levels = np.arange(256, dtype=np.float32) / 255
    light = np.where(levels > 0.04045, ((levels + 0.055) / 1.055) ** 2.4, levels / 12.92)
    mixed = cv2.transform(cv2.LUT(np.asarray(picture), light), matrix)
    return PIL.Image.fromarray(((light[1:] + light[:-1]) / 2).searchsorted(mixed).astype(np.uint8))
