"""What a person can tell the model about one lesion: a box round it, and clicks."""

import math
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple

import cv2
import numpy as np

from lesionseg.errors import LesionsegError
from lesionseg.geometry import Array, Box, Mask, Size, box_plane, size_text

HINT_PLANES = 3
"""The network's inputs after the colours: the box, the clicks on the lesion, and those off it."""
CLICK_PEAK = 4.0
CLICK_REACH = 0.02
"""The share of the picture's side at which a click's plane has fallen to half."""
MOST_CLICKS = 100


class Click(NamedTuple):
    """A point between pixel edges, as a `Box` is, and whether the lesion is there."""

    x: float
    y: float
    inside: bool = True


class Prompt(NamedTuple):
    box: Box | None = None
    clicks: tuple[Click, ...] = ()

    def __bool__(self) -> bool:
        return self.box is not None or bool(self.clicks)

    @property
    def points_at_lesion(self) -> bool:
        """Whether it says where a lesion is, and not only where there is none."""
        return self.box is not None or any(click.inside for click in self.clicks)

    @property
    def extent(self) -> Box:
        """The smallest box that holds all that it calls lesion."""
        spots = [Box(x, y, x, y) for x, y, inside in self.clicks if inside]
        return reduce(Box.joined, [self.box, *spots] if self.box else spots)

    def seen_in(self, window: Box, size: Size) -> "Prompt":
        """In the pixels of a picture of `size` that shows `window`."""
        x, y = size[0] / (window.x1 - window.x0), size[1] / (window.y1 - window.y0)
        return Prompt(
            self.box and self.box.moved(-window.x0, -window.y0).scaled((1, 1), (x, y)),
            tuple(Click((a - window.x0) * x, (b - window.y0) * y, c) for a, b, c in self.clicks),
        )

    def planes(self, side: int) -> Array:
        """(HINT_PLANES, side, side) float32, all 0 without a prompt."""
        planes = np.zeros((HINT_PLANES, side, side), np.float32)
        planes[0] = box_plane(self.box, side)
        for click in self.clicks:
            plane = planes[1 if click.inside else 2]
            # The cusp marks the spot, and the long tail tells distant pixels where it is.
            nearness = CLICK_PEAK / (1 + distances(click, side) / (CLICK_REACH * side))
            np.maximum(plane, nearness, out=plane)
        return planes


def distances(click: Click, side: int) -> Array:
    """(side, side) float32: how far each pixel's centre is from the click."""
    centres = np.arange(side, dtype=np.float32) + 0.5
    return np.hypot(centres[:, None] - np.float32(click.y), centres - np.float32(click.x))


def checked_prompt(
    box: Sequence[float] | None, clicks: Iterable[Sequence[float]], size: Size
) -> Prompt:
    """A user's box and clicks on an upright photo of `size`."""
    prompt = Prompt(
        None if box is None else _checked_box(box, size),
        tuple(_checked_click(click, size) for click in clicks),
    )
    if len(prompt.clicks) > MOST_CLICKS:
        raise LesionsegError(f"{len(prompt.clicks)} clicks are over the limit of {MOST_CLICKS}.")
    return prompt


def _checked_box(corners: Sequence[float], size: Size) -> Box:
    if len(corners) == 4 and all(map(math.isfinite, corners)):
        box = Box(*map(float, corners)).clipped(size)
        if box.x1 - box.x0 >= 1 and box.y1 - box.y0 >= 1:
            return box
    raise LesionsegError(
        f"The box {_numbers(corners)} is not X0,Y0,X1,Y1 with X0 < X1 and Y0 < Y1 inside the "
        f"{size_text(size)} upright photo."
    )


def _checked_click(click: Sequence[float], size: Size) -> Click:
    if np.shape(click) not in ((2,), (3,)):
        raise LesionsegError(f"Clicks are a list of (x, y) or (x, y, False), but one is {click}.")
    if not (0 <= click[0] < size[0] and 0 <= click[1] < size[1]):
        raise LesionsegError(
            f"The click {_numbers(click[:2])} is outside the {size_text(size)} upright photo."
        )
    return Click(float(click[0]), float(click[1]), all(click[2:]))


def _numbers(values: Sequence[float]) -> str:
    return ",".join(f"{value:.6g}" for value in values)


def depths(mask: Mask) -> Array:
    """(H, W) float32: how far each pixel of the mask is from its border or the picture's."""
    return cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]


def next_click(mask: Mask, reference: Mask) -> Click | None:
    """Where a person would click to bring `mask` nearer to `reference`: deepest in the error."""
    depth = np.maximum(depths(reference & ~mask), depths(mask & ~reference))
    y, x = divmod(int(depth.argmax()), depth.shape[1])
    return Click(x + 0.5, y + 0.5, bool(reference[y, x])) if depth[y, x] else None
