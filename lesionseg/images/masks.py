"""The one encoding in which lesionseg writes masks."""

import struct
from collections.abc import Collection

import cv2
import numpy as np
from isal import isal_zlib

from lesionseg.errors import LesionsegError
from lesionseg.geometry import Mask, Size
from lesionseg.region import Region, paint

STRIP_ROWS = 192
"""A mask is compressed so many rows at a time, which fit in the CPU's cache."""


def encode_mask(regions: Collection[Region], size: Size) -> bytes:
    """An 8-bit grey PNG of 0 and 255, as the ISIC scorer wants."""
    # Put together here because libpng's zlib takes four times as long: a sixth of a photo's time.
    width, height = size
    compressor, parts = isal_zlib.compressobj(1), []
    for top in range(0, height, STRIP_ROWS):
        # Each row begins with its filter, 0 for none.
        strip = paint(regions, (1 + width, min(STRIP_ROWS, height - top)), -1, top).view(np.uint8)
        parts.append(compressor.compress(np.negative(strip, out=strip).data))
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
