"""The size, shape and colour of an outlined lesion."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from lesionseg.field import field_of_view
from lesionseg.geometry import Array, fit_within, outlines, resize, size_of
from lesionseg.images.photos import Photo
from lesionseg.region import Region
from lesionseg.scale import Scale

POINTS = 512
"""An outline is measured as a polygon of this many points."""
SMOOTHING = 0.012
"""As a share of the root of the area. Tied to the lesion, so that resolution does not matter."""
PASSES = 8
RIM_REACH = 0.02
"""An outline this near a rim, as a share of the photo's side, is cut by it."""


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
    """By the photo's edge or a dermatoscope's rim. If so, the sizes are lower bounds."""
    regions: int
    """How many lesions the photo has."""
    centre_x: float
    centre_y: float


def measure(
    region: Region, regions: list[Region], photo: Photo, scale: Scale | None
) -> Measurements:
    """`regions` are all the lesions of the photo, this one among them."""
    border = outlines(region.pixels)[0]
    filled = cv2.drawContours(np.zeros(region.pixels.shape, np.uint8), [border], 0, 1, cv2.FILLED)
    polygon = _smooth(border, cv2.countNonZero(filled))

    in_pixels = _lengths(polygon)
    # Pixels need not be square, so shape is measured on the skin.
    polygon = polygon * ((scale.x_mm, scale.y_mm) if scale else (1, photo.spacing.aspect))
    in_mm: tuple[float | None, float | None, float | None] = (None, None, None)
    if scale:
        in_mm = _lengths(polygon)
    return Measurements(
        region.area,
        *in_pixels,
        region.area * scale.x_mm * scale.y_mm if scale else None,
        *in_mm,
        *_asymmetry(polygon),
        _perimeter(polygon) ** 2 / (4 * math.pi * abs(_signed_area(polygon))),
        *_colours(photo, region, regions),
        _is_cut(np.add(border, (region.x, region.y)), photo),
        len(regions),
        *region.centre,
    )


def _is_cut(border: Array, photo: Photo) -> bool:
    """Whether the border touches the photo's edge, a margin or a dermatoscope's rim."""
    if (border == 0).any() or (border + 1 == photo.size).any():
        return True
    field = field_of_view(photo.image)
    reach = 2 * round(RIM_REACH * max(field.shape)) + 1
    clear = cv2.erode(
        field.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (reach,) * 2)
    )
    x, y = ((border + 0.5) * np.divide(size_of(field), photo.size)).astype(int).T
    return not clear[y, x].all()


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


def _colours(photo: Photo, region: Region, regions: list[Region]) -> tuple[str, str | None]:
    """Of the lesion, and of a band of skin round it that is clear of every lesion."""
    window = region.box.square(2 * region.box.span + 16).clipped(photo.size)
    shown = size_of(photo.image)
    cut = window.scaled(photo.size, shown).rounded().clipped(shown)
    small = resize(photo.image[cut.slices], fit_within((int(cut.size[0]), int(cut.size[1])), 192))
    window = cut.scaled(shown, photo.size)
    zoom = np.divide(size_of(small), window.size)
    polygons = [((r.borders[0] - window[:2]) * zoom).astype(np.int32) for r in (region, *regions)]
    polygons[0] = polygons[0].clip(0, np.subtract(size_of(small), 1)).astype(np.int32)
    lesion = cv2.fillPoly(np.zeros(small.shape[:2], np.uint8), polygons[:1], 1)
    distance = cv2.distanceTransform(1 - lesion, cv2.DIST_L2, 3)
    reach = max(math.sqrt(lesion.sum()), 20)
    band = ((distance > 0.05 * reach) & (distance < 0.3 * reach)).view(np.uint8)
    cv2.fillPoly(band, polygons[1:], 0)
    skin = small[band > 0]
    skin = skin[skin.max(1) > 24]  # Not the black beyond a dermatoscope's rim.
    return _median_hex(small[lesion > 0]), _median_hex(skin) if len(skin) else None


def _median_hex(pixels: Array) -> str:
    return "#" + bytes(np.median(pixels, axis=0).astype(np.uint8)).hex()
