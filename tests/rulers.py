"""Drawn rulers beside a drawn lesion."""

import cv2
import numpy as np

from lesionseg.datasets.drawn import draw_lesion

FINE = 40
"""A ruler is drawn with so many pixels to the millimetre, and then laid on the photo."""


def paper_ruler(mm=60, colour=(240, 240, 235), halves=False, inches=0, metric=True):
    """RGBA. `inches` is the number of ticks to the inch on the far side."""
    strip = np.full((22 * FINE, (mm + 8) * FINE, 4), (*colour, 255), np.uint8)
    ink = (25, 25, 30, 255)
    for step in range(0, 2 * mm + 1, 1 if halves else 2) if metric else ():
        length = next(
            n for every, n in ((20, 5.5), (10, 4.2), (2, 3), (1, 1.8)) if step % every == 0
        )
        x = 4 * FINE + step * FINE // 2
        cv2.rectangle(strip, (x - 3, 0), (x + 3, int(length * FINE)), ink, -1)
        if step % 20 == 0:
            cv2.putText(strip, str(step // 20), (x - FINE, 9 * FINE), 0, 4, ink, 12)
    for step in range(int(mm / 25.4 * inches)):
        length = 2 + sum(step % (inches // part) == 0 for part in (1, 2, 4) if inches % part == 0)
        x = 4 * FINE + round(step * 25.4 * FINE / inches)
        cv2.rectangle(strip, (x - 3, (22 - length) * FINE), (x + 3, 22 * FINE), ink, -1)
    return strip


def reticle(tenths=True, mm=10, even=False):
    """RGBA, clear but for its lines. `even` makes stripes of it."""
    strip, ink = np.zeros((2 * FINE, (mm + 2) * FINE, 4), np.uint8), (20, 15, 15, 255)
    for step in range(0, 10 * mm + 1, 1 if tenths else 10):
        kinds = ((10, 20), (5, 14), (1, 8)) if tenths else ((50, 40), (10, 22))
        length = 22 if even else next(n for every, n in kinds if step % every == 0)
        cv2.line(strip, (FINE + 4 * step, 10), (FINE + 4 * step, 10 + length), ink)
    if tenths:
        cv2.line(strip, (FINE, 10), (FINE * (mm + 1), 10), ink, 2)
    return strip


def lay(ruler, pixels_per_mm, degrees=0, bend=0, image=None, gap=0.3):
    """A photo with the ruler below its middle. `bend` is how much larger its far end appears."""
    image = draw_lesion(3, (1200, 900))[0] if image is None else image
    zoom = pixels_per_mm / FINE
    ruler = cv2.resize(ruler, None, fx=2 * zoom, fy=2 * zoom, interpolation=cv2.INTER_AREA)
    (height, width), length = image.shape[:2], ruler.shape[1] / 2
    rows, columns = np.indices((height, width), np.float32)
    turned = (columns - width / 2 + 1j * (rows - height / 2)) * np.exp(-1j * np.radians(degrees))
    x, y = turned.real * (1 - bend * turned.real / length / 2), turned.imag - gap * height
    maps = (np.float32(2 * x + length), np.float32(2 * y))
    layer = cv2.remap(cv2.blur(ruler, (2, 2)), *maps, cv2.INTER_LINEAR).astype(np.float32)
    cover = layer[..., 3:] / 255
    return (image * (1 - cover) + layer[..., :3]).clip(0, 255).astype(np.uint8)
