"""Moving a lesion's border in or out, farthest where the model is least sure of it."""

import cv2
import numpy as np

from lesionseg.geometry import Array, Box, drawn_outlines, resize, size_of, warp_to_box
from lesionseg.images.photos import Photo
from lesionseg.inference.search import SMALL
from lesionseg.inference.segmenter import Segmenter
from lesionseg.region import Region

STEPS = 10
"""In each direction."""
LOGITS_PER_STEP = 0.7
SIDE = 384
FARTHEST = 0.3
"""However flat the logits are, the last step moves the border at most this share of its span."""


class Border:
    """A height for each point round the lesion, whose zero line is the present border."""

    def __init__(self, region: Region, photo: Photo, segmenter: Segmenter) -> None:
        self.region = region
        box, whole = region.box, Box(0, 0, *photo.size)
        small = box.span < SMALL * whole.span
        look = segmenter.look(
            photo, box.square(2.5 * box.span + 8).clipped(photo.size) if small else whole
        )
        self.window = look.window
        place = box.moved(-self.window.x0, -self.window.y0).scaled(self.window.size, (SIDE, SIDE))
        self.inside = warp_to_box(region.pixels, place, (SIDE, SIDE))
        logits = resize(look.logits, (SIDE, SIDE))

        edge = cv2.morphologyEx(
            self.inside.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)
        )
        away, nearest = cv2.distanceTransformWithLabels(
            1 - edge, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
        )
        # Measured from the border as it is, so that a person's corrections move along with it.
        at_border = np.append(np.float32(0), logits[edge > 0]).take(nearest.astype(np.intp))
        rise = logits - cv2.blur(at_border, (9, 9))
        least = (away + 0.5) * STEPS * LOGITS_PER_STEP / (FARTHEST * max(place.span, 4))
        height = np.where(self.inside, np.maximum(rise, least), np.minimum(rise, -least))
        self.height = cv2.GaussianBlur(height.astype(np.float32), (0, 0), 1)

    def _level(self, step: int) -> Array:
        """Above zero on the lesion at that step. Islands elsewhere stay under."""
        level = self.height + np.float32(step * LOGITS_PER_STEP)
        _, parts = cv2.connectedComponents((level > 0).view(np.uint8))
        own = np.isin(parts, np.unique(parts[self.inside & (level > 0)]))
        return np.where(own, level, -np.abs(level))

    def lines(self, step: int) -> list[Array]:
        """For drawing, in the photo's pixels."""
        if not step:
            return self.region.borders
        zoom = np.divide(self.window.size, size_of(self.height))
        return [line * zoom + self.window[:2] for line in drawn_outlines(self._level(step) > 0)]

    def at(self, step: int) -> Region | None:
        return Region.of_logits(self._level(step), self.window) if step else self.region
