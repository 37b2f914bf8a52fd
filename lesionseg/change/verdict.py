"""From two aligned outlines to the ratio of their areas, its interval, and a verdict."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import cv2
import numpy as np

from lesionseg.change.alignment import Alignment, Scene, Similarity, align
from lesionseg.field import field_of_view
from lesionseg.geometry import Array, size_of
from lesionseg.images.photos import Photo
from lesionseg.region import Region

METHOD = 3
"""Raised when the alignment or the interval changes, so that stored pairs are compared again."""
LEAST_SPREAD, SPREAD_PER_DOUBT = 0.01, 1.05
"""The half-width of the log ratio's 95% interval, and what it gains for each unit of the outlines'
doubt. `benchmarks/change.py` fits them on repeat photos."""
REVIEWED_CONFIDENCE = 0.9
"""What an accepted outline counts as, unless the model was surer still."""
WIDEST_SPREAD = 0.55
MOST_CUT = 0.2
"""The share of an outline that may run along the edge of what both photos show."""
LEAST_OVERLAP = 0.5


class Verdict(StrEnum):
    LARGER = "larger"
    SMALLER = "smaller"
    NO_CLEAR_CHANGE = "no_clear_change"
    NOT_COMPARABLE = "not_comparable"


class Obstacle(StrEnum):
    """Why two photos are not comparable."""

    NO_OUTLINE = "no_outline"
    GONE = "gone"
    OBLONG_PIXELS = "oblong_pixels"
    NOT_ALIGNED = "not_aligned"
    ELSEWHERE = "elsewhere"
    CUT = "cut"
    UNSURE = "unsure"


class Visit(NamedTuple):
    photo: Photo
    lesions: dict[int, Region]
    confidences: dict[int, float]
    ticks: Array
    """(N, 2): those of its ruler, if one was read."""


@dataclass(frozen=True)
class Change:
    obstacle: Obstacle | None = None
    numbers: tuple[int, int] | None = None
    """Of the lesion in the earlier photo and in the later."""
    placing: tuple[float, float, float, float] | None = None
    """The factor and the shift of the `Similarity` from the later photo to the earlier."""
    ratio: float | None = None
    """The later area over the earlier."""
    spread: float = 0.0

    @property
    def to_earlier(self) -> Similarity | None:
        return self.placing and Similarity(complex(*self.placing[:2]), complex(*self.placing[2:]))

    @property
    def interval(self) -> tuple[float, float]:
        assert self.ratio is not None
        return self.ratio * math.exp(-self.spread), self.ratio * math.exp(self.spread)

    @property
    def verdict(self) -> Verdict:
        if self.ratio is None:
            return Verdict.NOT_COMPARABLE
        low, high = self.interval
        return (
            Verdict.LARGER if low > 1 else Verdict.SMALLER if high < 1 else Verdict.NO_CLEAR_CHANGE
        )


def compare_visits(
    earlier: Visit, later: Visit, number: int | None = None, by_hand: Alignment | None = None
) -> Change:
    """Follow lesion `number` of the earlier photo, or else its largest, into the later photo."""
    if not (earlier.lesions and later.lesions):
        return Change(Obstacle.NO_OUTLINE)
    if earlier.photo.spacing.aspect != 1 or later.photo.spacing.aspect != 1:
        return Change(Obstacle.OBLONG_PIXELS)
    first = number if number in earlier.lesions else _largest(earlier)
    alignment = by_hand or align(_scene(earlier, first), _scene(later, _largest(later)))
    if alignment is None:
        return Change(Obstacle.NOT_ALIGNED, (first, _largest(later)))
    move = alignment.to_earlier
    placing = move.factor.real, move.factor.imag, move.shift.real, move.shift.imag
    views = {n: _Overlaid(earlier, first, later, n, move) for n in later.lesions}
    second = max(views, key=lambda n: views[n].overlap)
    both, numbers = views[second], (first, second)
    doubt = math.hypot(1 - earlier.confidences[first], 1 - later.confidences[second])
    spread = math.hypot(LEAST_SPREAD + SPREAD_PER_DOUBT * doubt, 4 * alignment.doubt)
    for obstacle, holds in (
        (Obstacle.ELSEWHERE, both.overlap < LEAST_OVERLAP),
        (Obstacle.CUT, both.cut > MOST_CUT),
        (Obstacle.UNSURE, spread > WIDEST_SPREAD),
    ):
        if holds:
            return Change(obstacle, numbers, placing)
    return Change(None, numbers, placing, both.areas[1] / both.areas[0], spread)


def _largest(visit: Visit) -> int:
    return max(visit.lesions, key=lambda number: visit.lesions[number].area)


def _scene(visit: Visit, number: int) -> Scene:
    others = [region for other, region in visit.lesions.items() if other != number]
    return Scene(visit.photo, visit.lesions[number], others, visit.ticks)


class _Overlaid:
    """Two outlines on one grid, within what both photos show."""

    SIDE = 400

    def __init__(
        self, earlier: Visit, first: int, later: Visit, second: int, move: Similarity
    ) -> None:
        regions, size = (earlier.lesions[first], later.lesions[second]), (self.SIDE,) * 2
        span = 1.6 * max(regions[0].box.span, abs(move.factor) * regions[1].box.span)
        zoom = self.SIDE / span
        to_grid = Similarity(
            zoom, self.SIDE * (0.5 + 0.5j) - zoom * complex(*regions[0].box.centre)
        )
        masks, shown = [], np.ones(size, bool)
        for visit, region, place in zip(
            (earlier, later), regions, (to_grid, to_grid.after(move)), strict=True
        ):
            corner = Similarity(1, complex(region.x - 2, region.y - 2))
            masks.append(
                place.after(corner).warp(np.pad(region.pixels, 2) * np.uint8(255), size) > 127
            )
            field = field_of_view(visit.photo.image)
            stretch = Similarity(max(visit.photo.size) / max(size_of(field)), 0)
            shown &= place.after(stretch).warp(field * np.uint8(255), size) > 127
        masks = [mask & shown for mask in masks]
        self.areas = [int(mask.sum()) for mask in masks]
        self.overlap = int((masks[0] & masks[1]).sum()) / max(min(self.areas), 1)
        rim = cv2.dilate((~shown).view(np.uint8), np.ones((7, 7), np.uint8)) > 0
        borders = [
            m & ~cv2.erode(m.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool) for m in masks
        ]
        self.cut = max(float((border & rim).sum() / (border.sum() + 1)) for border in borders)
