"""The size, shape and colour of an outlined lesion."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from lesionseg.errors import LesionsegError
from lesionseg.geometry import Array, Box, Image, Mask, fit_within, outlines, resize, size_of

GIVEN, RULER, DICOM = "given by the user", "from a ruler in the photo", "from DICOM PixelSpacing"
"""Where a scale can come from."""

POINTS = 512
"""An outline is measured as a polygon of this many points."""
SMOOTHING = 0.012
"""As a share of the root of the area. Tied to the lesion, so that resolution does not matter."""
PASSES = 8


@dataclass(frozen=True)
class Scale:
    """The width and height of one pixel on the skin, and where that knowledge comes from."""

    x_mm: float
    y_mm: float
    source: str


@dataclass(frozen=True)
class Measurements:
    """Sizes in millimetres are None without a scale."""

    area_px: int
    perimeter_px: float
    diameter_px: float
    """The longest distance between two points of the outline."""
    width_px: float
    """The extent at a right angle to the diameter."""
    area_mm2: float | None
    perimeter_mm: float | None
    diameter_mm: float | None
    width_mm: float | None
    asymmetry_major: float
    """The share of the area with no mirror image about the long principal axis. 0 is symmetric."""
    asymmetry_minor: float
    border_irregularity: float
    """Perimeter squared over 4 pi area: 1 for a circle, more for any other shape."""
    lesion_colour: str
    """The median sRGB colour, as #rrggbb."""
    skin_colour: str | None
    cut_by_frame: bool
    """If so, the sizes are lower bounds."""
    regions: int
    """How many separate areas are outlined. The figures above are of the largest."""


def scale_for(spacing_mm: tuple[float, float] | None, mm_per_pixel: float | None) -> Scale | None:
    """The user's scale, else the file's."""
    if mm_per_pixel is None:
        return Scale(*spacing_mm, DICOM) if spacing_mm else None
    if not 0 < mm_per_pixel < math.inf:
        raise LesionsegError(f"The millimetres per pixel must be above 0, not {mm_per_pixel}.")
    return Scale(mm_per_pixel, mm_per_pixel, GIVEN)


def measure(mask: Mask, image: Image, scale: Scale | None) -> Measurements | None:
    """Measure the largest region of `mask`. `image` is the same photo at any size."""
    borders = outlines(mask)
    if not borders:
        return None
    x, y, width, height = cv2.boundingRect(borders[0])
    box = Box(x, y, x + width, y + height)
    filled = np.zeros((height, width), np.uint8)
    cv2.drawContours(filled, borders[:1], 0, 1, cv2.FILLED, offset=(-x, -y))
    area = int(np.count_nonzero(filled & mask[box.slices].view(np.uint8)))
    polygon = _smooth(borders[0], int(np.count_nonzero(filled)))

    in_pixels = _lengths(polygon)
    in_mm: tuple[float | None, float | None, float | None] = (None, None, None)
    if scale:  # Pixels need not be square, so shape too is measured on the skin.
        polygon = polygon * (scale.x_mm, scale.y_mm)
        in_mm = _lengths(polygon)
    return Measurements(
        area,
        *in_pixels,
        area * scale.x_mm * scale.y_mm if scale else None,
        *in_mm,
        *_asymmetry(polygon),
        _perimeter(polygon) ** 2 / (4 * math.pi * abs(_signed_area(polygon))),
        *_colours(image, borders, size_of(mask)),
        x == 0 or y == 0 or box.x1 == mask.shape[1] or box.y1 == mask.shape[0],
        len(borders),
    )


def _steps(polygon: Array) -> Array:
    return np.roll(polygon, -1, 0) - polygon


def _perimeter(polygon: Array) -> float:
    return float(np.hypot(*_steps(polygon).T).sum())


def _signed_area(polygon: Array) -> float:
    steps = _steps(polygon)
    return float(polygon[:, 0] @ steps[:, 1] - polygon[:, 1] @ steps[:, 0]) / 2


def _smooth(border: Array, area: int) -> Array:
    """The border without its pixel staircase, as a centred polygon that encloses `area`."""
    if cv2.contourArea(border) < 4:  # A dot or a line has no inside: take its pixels' corners.
        corners = border[:, None] + [(-0.5, -0.5), (-0.5, 0.5), (0.5, 0.5), (0.5, -0.5)]
        return cv2.convexHull(corners.reshape(-1, 2).astype(np.float32))[:, 0].astype(float)
    curve, extent = border @ (1, 1j), math.sqrt(area)
    # Many light passes, each on evenly spaced points: one strong pass would reach less far along
    # a jagged stretch, and so depend on how much of the jaggedness the resolution shows.
    sigma = max(SMOOTHING * extent, min(1.5, 0.1 * extent)) / math.sqrt(PASSES)
    for remaining in reversed(range(PASSES)):
        points = cv2.getOptimalDFTSize(max(len(border) // 2, POINTS)) if remaining else POINTS
        along = np.concatenate([[0], np.abs(_steps(curve)).cumsum()])
        curve = np.interp(np.arange(points) * along[-1] / points, along, np.append(curve, curve[0]))
        waves = 2 * np.pi * np.fft.fftfreq(points, along[-1] / points)
        curve = np.fft.ifft(np.fft.fft(curve) * np.exp(-((waves * sigma) ** 2) / 2))
    polygon = np.column_stack([curve.real, curve.imag])
    polygon -= polygon.mean(0)
    # Border pixels' centres lie half a pixel inside the edge, and smoothing shrinks a curve.
    enclosed = _signed_area(polygon)
    tangents = np.roll(polygon, -1, 0) - np.roll(polygon, 1, 0)
    outwards = np.sign(enclosed) * tangents[:, ::-1] * (1, -1)
    outwards /= np.hypot(*outwards.T)[:, None] + 1e-12
    return polygon + outwards * (area - abs(enclosed)) / _perimeter(polygon)


def _lengths(polygon: Array) -> tuple[float, float, float]:
    """Perimeter, longest diameter, and the width across it."""
    hull = cv2.convexHull(polygon.astype(np.float32))[:, 0] @ (1, 1j)
    spans = (hull[:, None] - hull).ravel()
    longest = spans[(spans.real**2 + spans.imag**2).argmax()]
    across = (hull * abs(longest) / longest).imag
    return _perimeter(polygon), float(abs(longest)), float(np.ptp(across))


def _asymmetry(polygon: Array) -> tuple[float, float]:
    polygon = polygon / np.abs(polygon).max()
    m = cv2.moments(polygon.astype(np.float32))
    angle = math.atan2(2 * m["mu11"], m["mu20"] - m["mu02"]) / 2
    centred = polygon - (m["m10"] / m["m00"], m["m01"] / m["m00"])
    cos, sin = math.cos(angle), math.sin(angle)
    level = centred @ [[cos, -sin], [sin, cos]]
    # Each axis is stretched to fill the canvas, which changes no ratio of areas.
    side, fraction_bits = 1024, 4
    points = (level / np.abs(level).max(0) * (side / 2 - 2) + (side - 1) / 2) * 2**fraction_bits
    shape = np.zeros((side, side), np.uint8)
    cv2.fillPoly(shape, [points.round().astype(np.int32)], 1, shift=fraction_bits)
    area = cv2.countNonZero(shape)
    mirrored = (cv2.bitwise_and(shape, cv2.flip(shape, axis)) for axis in (0, 1))
    major, minor = (1 - cv2.countNonZero(both) / area for both in mirrored)
    return major, minor


def _colours(image: Image, borders: list[Array], size: tuple[int, int]) -> tuple[str, str | None]:
    """Of the first region, and of a band of skin round it that is clear of every region."""
    small = resize(image, fit_within(size_of(image), 256))
    zoom = np.divide(size_of(small), size)
    polygons = [((border + 0.5) * zoom).astype(np.int32) for border in borders]
    lesion = cv2.fillPoly(np.zeros(small.shape[:2], np.uint8), polygons[:1], 1)
    distance = cv2.distanceTransform(1 - lesion, cv2.DIST_L2, 3)
    reach = max(math.sqrt(lesion.sum()), 20)
    band = ((distance > 0.05 * reach) & (distance < 0.3 * reach)).view(np.uint8)
    cv2.fillPoly(band, polygons, 0)
    skin = small[band > 0]
    skin = skin[skin.max(1) > 24]  # Not the black beyond a dermatoscope's rim.
    return _median_hex(small[lesion > 0]), _median_hex(skin) if len(skin) else None


def _median_hex(pixels: Array) -> str:
    return "#" + bytes(np.median(pixels, axis=0).astype(np.uint8)).hex()
