"""What a reviewer can do to a case. The page sends these, in the pixels of the upright photo."""

import math
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import BaseModel, Field

from lesionseg.errors import LesionsegError
from lesionseg.geometry import Mask
from lesionseg.measure import RULER, Scale

Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
Point = tuple[Coordinate, Coordinate]


class Decide(BaseModel):
    action: Literal["accepted", "no_lesion", "rejected"]


class Undo(BaseModel):
    action: Literal["undo"]


class DrawBox(BaseModel):
    action: Literal["box"]
    box: tuple[Coordinate, Coordinate, Coordinate, Coordinate]


class Stroke(BaseModel):
    action: Literal["brush", "erase"]
    points: list[Point] = Field(min_length=1, max_length=20_000)
    radius: float = Field(gt=0, le=10_000)

    def applied_to(self, mask: Mask) -> Mask:
        painted = mask.astype(np.uint8)
        # OpenCV counts from pixel centres, and draws nothing for a line of one point.
        path = ((np.array([self.points[0], *self.points]) - 0.5) * 16).round().astype(np.int32)
        width = max(round(2 * self.radius), 1)
        cv2.polylines(painted, [path], False, int(self.action == "brush"), width, shift=4)
        return painted.view(bool)


class Ruler(BaseModel):
    action: Literal["scale"]
    start: Point
    end: Point
    length_mm: float = Field(gt=0, le=10_000)

    def scale(self, earlier: Scale | None) -> Scale:
        """One line cannot show that pixels are oblong, so an earlier scale's proportions stay."""
        aspect = earlier.y_mm / earlier.x_mm if earlier else 1
        length = math.hypot(self.end[0] - self.start[0], aspect * (self.end[1] - self.start[1]))
        if length < 5:
            raise LesionsegError("The line is too short to set a scale. Draw it along the ruler.")
        return Scale(self.length_mm / length, aspect * self.length_mm / length, RULER)


Edit = Annotated[Decide | Undo | DrawBox | Stroke | Ruler, Field(discriminator="action")]
