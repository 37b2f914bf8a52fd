"""From a photo's pixels to the network's square and back. Sizes are (width, height)."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

type Size = tuple[int, int]
type Array = NDArray[Any]
type Image = Array
"""(H, W, 3) uint8 RGB."""
type Mask = Array
"""(H, W) bool."""
type Logits = Array
"""(h, w) float32, above zero on the lesion."""


class Box(NamedTuple):
    """A rectangle between pixel edges: (0, 0, width, height) is a whole picture."""

    x0: float
    y0: float
    x1: float
    y1: float

    def scaled(self, source: tuple[float, float], target: tuple[float, float]) -> "Box":
        x, y = target[0] / source[0], target[1] / source[1]
        return Box(self.x0 * x, self.y0 * y, self.x1 * x, self.y1 * y)

    def grown(self, share: float) -> "Box":
        """Each side moved outwards by `share` of the box's width or height."""
        x, y = share * (self.x1 - self.x0), share * (self.y1 - self.y0)
        return Box(self.x0 - x, self.y0 - y, self.x1 + x, self.y1 + y)

    def moved(self, x: float, y: float) -> "Box":
        return Box(self.x0 + x, self.y0 + y, self.x1 + x, self.y1 + y)

    @property
    def size(self) -> tuple[float, float]:
        return self.x1 - self.x0, self.y1 - self.y0

    @property
    def centre(self) -> tuple[float, float]:
        return (self.x0 + self.x1) / 2, (self.y0 + self.y1) / 2

    @property
    def span(self) -> float:
        """The longer side."""
        return max(self.size)

    def square(self, side: float) -> "Box":
        """A square about the same centre."""
        half = side / 2
        return Box(-half, -half, half, half).moved(*self.centre)

    def clipped(self, size: Size) -> "Box":
        return Box(max(self.x0, 0), max(self.y0, 0), min(self.x1, size[0]), min(self.y1, size[1]))

    def overlap(self, other: "Box") -> "Box | None":
        both = Box(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))
        return both if min(both.size) > 0 else None

    def joined(self, other: "Box") -> "Box":
        """The smallest box that holds both."""
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def rounded(self) -> "Box":
        """On the nearest pixel edges, and at least one pixel large."""
        x1, y1 = max(round(self.x1), 1), max(round(self.y1), 1)
        return Box(min(round(self.x0), x1 - 1), min(round(self.y0), y1 - 1), x1, y1)

    def jittered(self, share: float, rng: "np.random.Generator") -> "Box":
        """As a person would draw it: each side off by up to `share` of the box."""
        reach = share * np.array([self.x1 - self.x0, self.y1 - self.y0] * 2)
        return Box(*(self + rng.uniform(-reach, reach)).tolist())

    @property
    def slices(self) -> tuple[slice, slice]:
        """The rows and columns that the box touches."""
        return (
            slice(max(math.floor(self.y0), 0), math.ceil(self.y1)),
            slice(max(math.floor(self.x0), 0), math.ceil(self.x1)),
        )


def size_of(picture: Array) -> Size:
    return picture.shape[1], picture.shape[0]


def size_text(size: Size) -> str:
    return f"{size[0]}x{size[1]}"


def fit_within(size: Size, side: int) -> Size:
    """`size`, shrunk if need be so that neither side exceeds `side`."""
    scale = min(1, side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def resize(picture: Array, size: Size) -> Array:
    """The one resize of training, evaluation and prediction."""
    width, height = size_of(picture)
    # In two steps, because INTER_AREA shifts a picture that shrinks one way and grows the other.
    shrunk = min(size[0], width), min(size[1], height)
    if shrunk != (width, height):
        picture = cv2.resize(picture, shrunk, interpolation=cv2.INTER_AREA)
    return cv2.resize(picture, size, interpolation=cv2.INTER_LINEAR)


def to_grey(mask: Mask) -> Array:
    """(H, W) uint8, 0 or 255."""
    return mask.view(np.uint8) * np.uint8(255)


def resize_mask(mask: Mask, size: Size) -> Mask:
    return mask if size_of(mask) == size else resize(to_grey(mask), size) > 127


def warp_to_box(mask: Mask, box: Box, size: Size) -> Mask:
    """A mask of `size` in which `mask` is stretched over `box`."""
    x, y = np.divide(box.size, size_of(mask))
    place = np.array([[x, 0, box.x0 + (x - 1) / 2], [0, y, box.y0 + (y - 1) / 2]])
    return cv2.warpAffine(to_grey(mask), place, size) > 127


def bounding_box(mask: Mask) -> Box | None:
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return Box(x, y, x + width, y + height) if width else None


def box_plane(box: Box | None, side: int) -> Array:
    """+1 inside `box` and -1 outside, or all 0 without one.

    A pixel that the box's edge cuts lies in between, so that small boxes stay exact.
    """
    if box is None:
        return np.zeros((side, side), np.float32)
    edges = np.arange(side + 1, dtype=np.float32)
    rows, columns = np.diff(edges.clip(box.y0, box.y1)), np.diff(edges.clip(box.x0, box.x1))
    return (2 * np.outer(rows, columns) - 1).astype(np.float32)


def outlines(mask: Mask, holes: bool = False) -> list[Array]:
    """The (N, 2) x and y of each region's border pixels, largest region first."""
    if (box := bounding_box(mask)) is None:
        return []
    mode, corner = cv2.RETR_LIST if holes else cv2.RETR_EXTERNAL, (int(box.x0), int(box.y0))
    found, _ = cv2.findContours(
        mask[box.slices].view(np.uint8), mode, cv2.CHAIN_APPROX_NONE, offset=corner
    )
    return [contour[:, 0] for contour in sorted(found, key=cv2.contourArea, reverse=True)]


def drawn_outlines(mask: Mask) -> list[Array]:
    """The borders of regions and holes with few points each, between pixel edges as a `Box` is."""
    return [
        cv2.approxPolyDP(border, 0.7, True)[:, 0] + 0.5 for border in outlines(mask, holes=True)
    ]
