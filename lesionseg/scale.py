"""The one rule for millimetres: they are right, or they are absent."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum

from lesionseg.errors import LesionsegError
from lesionseg.geometry import Size, size_text
from lesionseg.states import Reason

PLACEHOLDERS_MM = (1, 25.4 / 72, 25.4 / 96, 25.4 / 300)
"""What software writes when it has no scale: 1, or the dots of a screen or printer."""
PHOTO_WIDTHS_MM = (1, 2500)
"""No photo of skin shows less or more than this across."""
LARGEST_LESION_MM = 400
SAME_SIZE = 0.03
"""Photos whose sides differ by at most this share may be from one camera at one setting."""


class ScaleSource(StrEnum):
    """From the least trusted to the most."""

    SHARED = "copied from another photo of the same camera"
    READ = "read from the ticks of a ruler"
    DICOM = "from DICOM PixelSpacing"
    GIVEN = "given by the user"
    CONFIRMED = "read from the ticks of a ruler, and confirmed"
    DRAWN = "from a ruler in the photo"


@dataclass(frozen=True)
class Scale:
    """The width and height of one pixel on the skin, and where that knowledge comes from."""

    x_mm: float
    y_mm: float
    source: ScaleSource
    marks: tuple[tuple[float, float], ...] = ()
    """Where it was read: the ends of a drawn line, or the ticks that were counted."""


@dataclass(frozen=True)
class Spacing:
    """What a photo's file says about its pixels."""

    aspect: float = 1.0
    """A pixel's height over its width."""
    scale: Scale | None = None
    doubt: Reason | None = None
    """Why a spacing that the file states is not a scale."""

    def scale_of(self, mm_per_pixel: float | None, source: ScaleSource) -> Scale | None:
        """`mm_per_pixel` is a pixel's width."""
        if mm_per_pixel is None:
            return None
        return Scale(checked_scale(mm_per_pixel), self.aspect * mm_per_pixel, source)


def best_scale(*scales: Scale | None) -> Scale | None:
    return max(filter(None, scales), key=lambda s: list(ScaleSource).index(s.source), default=None)


def checked_scale(mm_per_pixel: float) -> float:
    if not 0 < mm_per_pixel < math.inf:
        raise LesionsegError(f"The millimetres per pixel must be above 0, not {mm_per_pixel}.")
    return mm_per_pixel


def is_plausible(mm_per_pixel: float, size: Size) -> bool:
    return PHOTO_WIDTHS_MM[0] <= mm_per_pixel * max(size) <= PHOTO_WIDTHS_MM[1]


def check_drawn_scale(scale: Scale, size: Size, spans: Iterable[float]) -> None:
    """Refuse a mistyped length. `spans` are those of the photo's lesions, in pixels."""
    advice = "Check the length, which is in millimetres."
    if (longest := scale.x_mm * max(spans, default=0)) > LARGEST_LESION_MM:
        raise LesionsegError(f"That would make the lesion {longest:,.0f} mm across. {advice}")
    if not is_plausible(scale.x_mm, size):
        across = scale.x_mm * max(size)
        raise LesionsegError(f"That would make the photo {across:,.1f} mm across. {advice}")


def stated_spacing(
    mm: tuple[float, float] | None,
    of_sensor: Iterable[tuple[float, float] | None],
    calibrated: bool,
    aspect: float,
    size: Size,
) -> Spacing:
    """Judge a DICOM file's PixelSpacing, `mm`, as (width, height). See PS3.3 section 10.7.1.1."""
    if mm is None:
        return Spacing(aspect)
    if not calibrated and mm in of_sensor:
        return Spacing(mm[1] / mm[0], doubt=Reason.SENSOR_SPACING)
    usual = any(all(math.isclose(x, p, rel_tol=2e-3) for x in mm) for p in PLACEHOLDERS_MM)
    if (usual and not calibrated) or not is_plausible(mm[0], size):
        return Spacing(aspect, doubt=Reason.PLACEHOLDER_SPACING)
    return Spacing(mm[1] / mm[0], Scale(*mm, ScaleSource.DICOM))


def is_same_size(a: Size, b: Size) -> bool:
    """Whether one is the other, perhaps turned or slightly trimmed."""
    return all(
        math.isclose(x, y, rel_tol=SAME_SIZE) for x, y in zip(sorted(a), sorted(b), strict=True)
    )


def check_one_scale_fits(names: Mapping[Size, str]) -> None:
    """Refuse one scale for photos of different sizes. `names` has a photo of each size."""
    if names and (odd := [size for size in names if not is_same_size(size, min(names))]):
        first, other = min(names), odd[0]
        raise LesionsegError(
            f"One --mm-per-pixel cannot suit both {names[first]} ({size_text(first)}) and "
            f"{names[other]} ({size_text(other)}). Predict each size by itself, or give each "
            "photo's scale in the mm_per_pixel column of --metadata."
        )
