"""What a reviewer can do to a case. The page sends these, in the pixels of the upright photo."""

import math
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import BaseModel, Field

from lesionseg.errors import LesionsegError
from lesionseg.geometry import Array, Mask, Size
from lesionseg.prompt import Prompt, checked_prompt
from lesionseg.scale import Scale, ScaleSource
from lesionseg.workflows.review.border import STEPS

Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
Point = tuple[Coordinate, Coordinate]

THINNEST_BOX = 8
"""A box more than this many times as long as it is wide is a swipe."""
CLOSING_GAP = 0.2
"""A stroke that ends within this share of its span from its start goes round something."""


class Decide(BaseModel):
    action: Literal["accepted", "no_lesion", "rejected"]


class Step(BaseModel):
    action: Literal["undo", "redo"]


class ConfirmScale(BaseModel):
    action: Literal["confirm_scale"]


class DrawBox(BaseModel):
    action: Literal["box"]
    box: tuple[Coordinate, Coordinate, Coordinate, Coordinate]

    def prompt(self, size: Size) -> Prompt:
        x0, y0, x1, y1 = self.box
        if x1 <= 1 or y1 <= 1 or x0 >= size[0] - 1 or y0 >= size[1] - 1:
            raise LesionsegError("The box is outside the photo. Drag it round the lesion.")
        width, height = min(x1, size[0]) - max(x0, 0), min(y1, size[1]) - max(y0, 0)
        if min(width, height) < max(2, width / THINNEST_BOX, height / THINNEST_BOX):
            raise LesionsegError(
                "The box is too thin to hold a lesion. Drag from corner to corner."
            )
        return checked_prompt(self.box, (), size)


class ClickAt(BaseModel):
    action: Literal["click", "take_out"]
    point: Point


class MoveBorder(BaseModel):
    action: Literal["border"]
    lesion: int
    step: int = Field(ge=-STEPS, le=STEPS)
    base: int
    """The revision whose border is step 0."""


class RemoveLesion(BaseModel):
    action: Literal["remove_lesion"]
    lesion: int


class Stroke(BaseModel):
    action: Literal["brush", "erase"]
    points: list[Point] = Field(min_length=1, max_length=20_000)
    radius: float = Field(gt=0, le=10_000)

    def applied_to(self, mask: Mask) -> Mask:
        """A brush also fills what it closes in, by itself or together with the mask."""
        painted, brush = mask.astype(np.uint8), self.action == "brush"
        # OpenCV counts from pixel centres, and draws nothing for a line of one point.
        path = ((np.array([self.points[0], *self.points]) - 0.5) * 16).round().astype(np.int32)
        width = max(round(2 * self.radius), 1)
        gap = math.dist(self.points[0], self.points[-1])
        closed = brush and gap < CLOSING_GAP * np.ptp(self.points, axis=0).max()
        cv2.polylines(painted, [path], closed, int(brush), width, shift=4)
        for hole in _holes(painted) if brush else ():
            if not any(_encloses(old, hole) for old in _holes(mask.view(np.uint8))):
                cv2.fillPoly(painted, [hole], 1)
        return painted.view(bool)


def _holes(mask: Array) -> list[Array]:
    borders, tree = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    return [border for index, border in enumerate(borders) if tree[0, index, 3] >= 0]


def _encloses(outer: Array, inner: Array) -> bool:
    return all(cv2.pointPolygonTest(outer, p.tolist(), False) >= 0 for p in inner[::16, 0])


class Ruler(BaseModel):
    action: Literal["scale"]
    start: Point
    end: Point
    length_mm: float

    def scale(self, aspect: float) -> Scale:
        """One line cannot show that pixels are oblong, so `aspect` is the file's."""
        length = math.hypot(self.end[0] - self.start[0], aspect * (self.end[1] - self.start[1]))
        if length < 5:
            raise LesionsegError("The line is too short to set a scale. Draw it along the ruler.")
        step = self.length_mm / length
        return Scale(step, aspect * step, ScaleSource.DRAWN, (self.start, self.end))


Edit = Annotated[
    Decide | Step | ConfirmScale | DrawBox | ClickAt | MoveBorder | RemoveLesion | Stroke | Ruler,
    Field(discriminator="action"),
]
