"""Reading masks in every encoding that people use, and writing them in one."""

import struct
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from isal import isal_zlib

from lesionseg.errors import LesionsegError
from lesionseg.geometry import Array, Mask
from lesionseg.images.decoding import open_picture, orientation_of, turn_upright

STRIP_ROWS = 192
"""A mask is compressed so many rows at a time, which fit in the CPU's cache."""


def read_mask(path: Path) -> Mask:
    """The lesion is whatever is over half as bright as the brightest pixel, as the file shows it.

    For 0/255 files that is the ISIC scorer's rule, "above 128".
    """
    with open_picture(path) as picture:
        orientation = orientation_of(picture)
        colours = _visible_colours(picture)
    level = colours if colours.ndim == 2 else np.maximum.reduce(cv2.split(colours))
    peak = level.max().item()
    mask = level > (peak * 128 // 255 if level.dtype.kind in "iu" else peak / 2)
    two_levels = colours.ndim == 2 and np.count_nonzero(level) == np.count_nonzero(level == peak)
    if not two_levels and len(classes := _flat_colours(colours, peak)) > 1:
        raise LesionsegError(
            f"{path.name} has several classes (values {', '.join(map(str, classes[:5]))}). "
            "Export it with the lesion in one colour on black."
        )
    return turn_upright(mask, orientation)


def encode_mask(mask: Mask) -> bytes:
    """An 8-bit grey PNG of 0 and 255, as the ISIC scorer wants."""
    # Put together here because libpng's zlib takes four times as long: a sixth of a photo's time.
    height, width = mask.shape
    rows = np.zeros((STRIP_ROWS, 1 + width), np.uint8)  # Each begins with its filter, 0 for none.
    compressor, parts = isal_zlib.compressobj(1), []
    for top in range(0, height, STRIP_ROWS):
        strip = mask[top : top + STRIP_ROWS].view(np.uint8)
        np.negative(strip, out=rows[: len(strip), 1:])
        parts.append(compressor.compress(rows[: len(strip)].data))
    chunks = (
        b"IHDR" + struct.pack(">IIB4x", width, height, 8),
        b"".join([b"IDAT", *parts, compressor.flush()]),
        b"IEND",
    )
    framed = (
        struct.pack(">I", len(c) - 4) + c + struct.pack(">I", isal_zlib.crc32(c)) for c in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def decode_mask(png: bytes) -> Mask:
    """The reverse of `encode_mask`."""
    grey = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)
    if grey is None:
        raise LesionsegError("Its stored mask is damaged. Delete the mask and run predict again.")
    return grey > 128


def _visible_colours(picture: PIL.Image.Image) -> Array:
    """(H, W) or (H, W, 3). A palette counts by its colours, since index 0 may be the white one."""
    if picture.has_transparency_data:
        rgba = np.asarray(picture.convert("RGBA"))
        colours, alpha = rgba[..., :3], rgba[..., 3]
        if alpha.min() == 255 or not alpha.any():
            return colours * (alpha[..., None] > 0)
        shown = colours * (alpha[..., None] > alpha.max() // 2)
        # A layer painted in black has its shape in the alpha channel alone.
        return shown if shown.any() else alpha
    if picture.mode == "1":
        return np.asarray(picture.convert("L"))
    if picture.mode.startswith(("L", "I", "F")) and picture.mode != "LAB":
        return np.asarray(picture)
    return np.asarray(picture.convert("RGB"))


def _flat_colours(colours: Array, peak: float) -> list[object]:
    """The colours, other than a black background, that fill an area. Soft edges fill none."""
    step = max(1, max(colours.shape[:2]) // 256)
    sample = colours[::step, ::step].astype(np.float32)
    spread = cv2.morphologyEx(sample, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
    flat = np.atleast_3d(sample)[np.atleast_3d(spread).max(2) == 0]
    rest, classes = flat, []
    while len(rest) > 16:
        colour = rest[len(rest) // 2]
        same = (rest == colour).all(1)
        # JPEG leaves small patches that are a shade off their class.
        shade = min(colour.max(), peak - colour.max()) in range(1, int(peak) // 16)
        if same.sum() > (0.02 * len(flat) if shade else 16):
            classes.append(colour.astype(int))
        rest = rest[~same]
    classes.sort(key=np.max)
    background = 1 if classes and classes[0].max() <= peak / 16 else 0
    return [colour.squeeze().tolist() for colour in classes[background:]]
