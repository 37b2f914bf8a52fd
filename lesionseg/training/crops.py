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
    side = max(lesion.span * rng.uniform(1.1, 3), 0.2 * max(size_of(image)))
    window = lesion.square(side).moved(*rng.uniform(-0.075, 0.075, 2) * side).slices
    return image[window], coverage[window]
