"""Crops of bare skin, crops round the lesion, and two photos side by side."""

from typing import NamedTuple

import cv2
import numpy as np

from lesionseg.geometry import Array, Box, Image, bounding_box, resize, size_of


class Labelled(NamedTuple):
    image: Image
    labels: Array
    """(H, W, 2) uint8: how much of each pixel is lesion to the mask, and to the teachers."""

    @property
    def lesion(self) -> Box | None:
        return bounding_box(self.labels[..., 0] > 127)

    def cut(self, box: Box) -> "Labelled":
        return Labelled(self.image[box.slices], self.labels[box.slices])


def unlabelled(image: Image) -> Labelled:
    return Labelled(image, np.zeros((*image.shape[:2], 2), np.uint8))


def skin_patch(photo: Labelled, rng: np.random.Generator) -> Image | None:
    """A crop well clear of the lesion and of a dark rim, if the photo has room for one."""
    size = np.array(size_of(photo.image))
    for _ in range(12):
        extent = size * rng.uniform(0.2, 0.5)
        corner = rng.uniform(0, size - extent)
        box = Box(*corner, *(corner + extent))
        crop = photo.image[box.slices]
        if not photo.labels[box.grown(0.08).slices][..., 0].any() and crop[..., 0].mean() > 70:
            return crop
    return None


def bare_skin(photo: Labelled, rng: np.random.Generator) -> Labelled:
    if (crop := skin_patch(photo, rng)) is None:
        return photo
    # Mirrored outwards, it needs less zoom: bare skin must also be seen in sharp focus.
    rows, columns = (int(n * max(rng.uniform(-0.7, 1), 0)) for n in crop.shape[:2])
    return unlabelled(
        cv2.copyMakeBorder(crop, rows, rows, columns, columns, cv2.BORDER_REFLECT_101)
    )


def close_up(photo: Labelled, rng: np.random.Generator) -> Labelled:
    if (lesion := photo.lesion) is None:
        return photo
    side = max(lesion.span * rng.uniform(1.3, 3.5), 0.2 * max(size_of(photo.image)))
    return photo.cut(lesion.square(side).moved(*rng.uniform(-0.075, 0.075, 2) * side))


def side_by_side(left: Labelled, right: Labelled) -> Labelled:
    size = size_of(left.image)
    return Labelled(*(np.hstack([a, resize(b, size)]) for a, b in zip(left, right, strict=True)))
