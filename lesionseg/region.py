"""One lesion's pixels, kept no larger than the lesion."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from lesionseg.geometry import (
    Array,
    Box,
    Logits,
    Mask,
    Size,
    bounding_box,
    drawn_outlines,
    outlines,
    resize,
    size_of,
)


@dataclass(frozen=True, eq=False)
class Region:
    """`pixels` is the part of a mask inside the lesion's box, whose top left is at `x` and `y`."""

    x: int
    y: int
    pixels: Mask

    @classmethod
    def of(cls, mask: Mask, x: int = 0, y: int = 0) -> "Region | None":
        """All that `mask` holds, if anything. Its top left is at `x` and `y` of the photo."""
        box = bounding_box(mask)
        return box and cls(x + int(box.x0), y + int(box.y0), mask[box.slices])

    @classmethod
    def of_logits(cls, logits: Logits, window: Box) -> "Region | None":
        """What is above zero in logits that show `window`, a box of whole pixels.

        Thresholding after the resize keeps the border smooth at any magnification.
        """
        x, y, x1, y1 = map(int, window)
        size = x1 - x, y1 - y
        if min(size) < 2 * max(logits.shape) or size[0] * size[1] < 10**6:
            return cls.of(resize(logits, size) > 0, x, y)
        if (box := bounding_box(logits > 0)) is None:
            return None
        margin = Box(box.x0 - 1, box.y0 - 1, box.x1 + 1, box.y1 + 1)
        rows, columns = margin.scaled(size_of(logits), size).clipped(size).slices
        part = _enlarged_part(logits, size, rows, columns)
        return cls.of(part, x + columns.start, y + rows.start)

    @property
    def box(self) -> Box:
        height, width = self.pixels.shape
        return Box(self.x, self.y, self.x + width, self.y + height)

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.pixels))

    @property
    def centre(self) -> tuple[float, float]:
        ones = self.pixels.view(np.uint8)
        columns, rows = (
            cv2.reduce(ones, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel() for axis in (0, 1)
        )
        x, y = (float(sums @ (np.arange(len(sums)) + 0.5)) / self.area for sums in (columns, rows))
        return self.x + x, self.y + y

    @cached_property
    def borders(self) -> list[Array]:
        """The (N, 2) points that draw it and its holes, in the photo."""
        return [np.add(line, (self.x, self.y)) for line in drawn_outlines(self.pixels)]

    def within(self, box: Box) -> Mask:
        """The mask of a box of whole pixels."""
        x0, y0, x1, y1 = map(int, box)
        return paint([self], (x1 - x0, y1 - y0), x0, y0)

    def overlap(self, other: "Region") -> int:
        both = self.box.overlap(other.box)
        return int(np.count_nonzero(self.within(both) & other.within(both))) if both else 0

    def holds(self, x: float, y: float) -> bool:
        return bool(self.within(Box(int(x), int(y), int(x) + 1, int(y) + 1))[0, 0])

    def without(self, others: Iterable["Region"]) -> "Region | None":
        pixels = self.pixels
        for other in others:
            if self.box.overlap(other.box):
                pixels = pixels & ~other.within(self.box)
        return self if pixels is self.pixels else Region.of(pixels, self.x, self.y)


def _enlarged_part(logits: Logits, size: Size, rows: slice, columns: slice) -> Mask:
    """`resize(logits, size)[rows, columns] > 0`, a strip at a time: far less work and memory."""
    wide = resize(logits, (size[0], len(logits)))[:, columns]
    source = ((np.arange(size[1])[rows] + 0.5) * len(logits) / size[1] - 0.5).clip(0, len(wide) - 1)
    mask = np.empty((len(source), wide.shape[1]), bool)
    for row in range(int(source[0]), int(source[-1]) + 1):
        strip = slice(*source.searchsorted([row, row + 1]))
        rise = wide[min(row + 1, len(wide) - 1)] - wide[row]
        shares = (source[strip, None] - row).astype(np.float32)
        np.greater(shares * rise, -wide[row], out=mask[strip])
    return mask


def paint(regions: Iterable[Region], size: Size, left: int = 0, top: int = 0) -> Mask:
    """A mask of `size`, whose top left is at `left` and `top` of the photo."""
    mask = np.zeros(size[::-1], bool)
    for region in regions:
        if shown := region.box.overlap(Box(0, 0, *size).moved(left, top)):
            own = region.pixels[shown.moved(-region.x, -region.y).slices]
            mask[shown.moved(-left, -top).slices] |= own
    return mask


def split_regions(mask: Mask, left: int = 0, top: int = 0) -> list[Region]:
    """The separate areas of `mask`, largest first. One inside another's hole belongs to it."""
    regions = []
    for border in outlines(mask):
        x, y, width, height = cv2.boundingRect(border)
        filled = np.zeros((height, width), np.uint8)
        cv2.drawContours(filled, [border], 0, 1, cv2.FILLED, offset=(-x, -y))
        regions.append(
            Region(left + x, top + y, filled.view(bool) & mask[y : y + height, x : x + width])
        )
    return sorted(regions, key=lambda region: -region.area)
