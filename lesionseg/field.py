"""Which part of a picture shows the subject: not a plain border, nor a dermatoscope's rim."""

import cv2
import numpy as np

from lesionseg.geometry import Array, Box, Image, Mask, fit_within, resize, size_of

WHITE, BLACK = 236, 20
FIELD_SIDE = 160
RIM_LEVEL = 0.3
"""The rim is where the picture is under this share of its skin's brightness."""


def without_border(image: Image) -> Box:
    """The picture inside any straight white or black margins."""
    height, width = image.shape[:2]
    rows, columns = image[:, :: max(width // 48, 1)], image[:: max(height // 48, 1)].swapaxes(0, 1)
    x0, y0, right, bottom = map(_margin, (columns, rows, columns[::-1], rows[::-1]))
    box = Box(x0, y0, width - right, height - bottom)
    if box == (0, 0, width, height) or min(box.x1 - x0, box.y1 - y0) < 0.1 * min(height, width):
        return Box(0, 0, width, height)
    # A photo fills its box to the corners. A lesion on skin that is white with glare does not.
    inner = resize(image[box.slices], (24, 24))
    return box if (inner.min(2) >= WHITE).mean() < 0.1 else Box(0, 0, width, height)


def _margin(lines: Array) -> int:
    """How many of the (N, M, 3) lines, from the first, are plain."""
    if not _plain(lines[:1])[0]:
        return 0
    count = int(_plain(lines).argmin())
    return count + 1  # The next line is often a blend of the two.


def _plain(lines: Array) -> Array:
    return (lines.min((1, 2)) >= WHITE) | (lines.max((1, 2)) <= BLACK)


def field_of_view(image: Image) -> Mask:
    """A small mask of what the lens shows."""
    small = resize(image, fit_within(size_of(image), FIELD_SIDE))
    red, green, blue = cv2.split(small)
    brightness = cv2.max(red, cv2.max(green, blue))
    lit = brightness > RIM_LEVEL * np.percentile(brightness[::4, ::4], 80)
    shown = (lit & (cv2.min(red, cv2.min(green, blue)) < 250)).view(np.uint8)
    # Without the specks of a date or a scale that is printed on the rim.
    shown = cv2.morphologyEx(shown, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    parts, _ = cv2.findContours(shown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    field = np.zeros_like(shown)
    if parts:
        cv2.fillConvexPoly(field, cv2.convexHull(np.concatenate(parts)), 1)
    return field.view(bool) if field.mean() > 0.25 else np.ones_like(field, bool)
