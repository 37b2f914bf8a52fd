"""Crops of bare skin, and crops round the lesion that are zoomed and blurred just as much."""

import cv2
import numpy as np

from lesionseg.geometry import Array, Box, Image, bounding_box, size_of

Pair = tuple[Image, Array]


def bare_skin(image: Image, coverage: Array, rng: np.random.Generator) -> Pair | None:
    """A crop well clear of the lesion, if the photo has room for one."""
    size = np.array(size_of(image))
    for _ in range(12):
        extent = size * rng.uniform(0.2, 0.5)
        corner = rng.uniform(0, size - extent)
        box = Box(*corner, *(corner + extent))
        crop = image[box.slices]
        if not coverage[box.grown(0.08).slices].any() and crop.mean() > 60:
            # Mirrored outwards, it needs less zoom: bare skin must also be seen in sharp focus.
            rows, columns = (int(n * max(rng.uniform(-0.7, 1), 0)) for n in crop.shape[:2])
            crop = cv2.copyMakeBorder(crop, rows, rows, columns, columns, cv2.BORDER_REFLECT_101)
            return crop, np.zeros(crop.shape[:2], np.uint8)
    return None


def close_up(image: Image, coverage: Array, rng: np.random.Generator) -> Pair | None:
    lesion = bounding_box(coverage > 127)
    if lesion is None:
        return None
    size = size_of(image)
    span = max(lesion.x1 - lesion.x0, lesion.y1 - lesion.y0)
    half = max(span * rng.uniform(0.55, 1.5), 0.1 * max(size))
    x, y = np.add(lesion[:2], lesion[2:]) / 2 + rng.uniform(-0.15, 0.15, 2) * half
    window = Box(x - half, y - half, x + half, y + half).slices
    return image[window], coverage[window]
