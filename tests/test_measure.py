import math

import cv2
import numpy as np
import pytest

from lesionseg.geometry import resize_mask
from lesionseg.images.mask_reading import read_mask
from lesionseg.images.photos import Photo
from lesionseg.measure import measure as measure_region
from lesionseg.region import split_regions
from lesionseg.scale import Scale


def measure(mask, image, scale):
    regions = split_regions(mask)
    return measure_region(regions[0], regions, Photo(image, mask.shape[::-1]), scale)


GREY = np.full((60, 60, 3), 128, np.uint8)


def ellipse(a, b, degrees, y_step=1):
    side = int(2.4 * a)
    y, x = np.mgrid[: int(side / y_step), :side]
    z = (x - side / 2 + 0.3 + 1j * (y * y_step - side / 2 + 0.2)) * np.exp(
        1j * math.radians(degrees)
    )
    return (z.real / a) ** 2 + (z.imag / b) ** 2 <= 1


def exact(a, b):
    h = ((a - b) / (a + b)) ** 2
    perimeter = math.pi * (a + b) * (1 + 3 * h / (10 + math.sqrt(4 - 3 * h)))
    return [math.pi * a * b, perimeter, 2 * a, 2 * b]


@pytest.mark.parametrize("degrees", [0, 17, 45, 90, 120])
@pytest.mark.parametrize(("a", "b"), [(45, 35), (100, 100), (150, 50), (700, 400)])
def test_ellipses_measure_within_one_percent(a, b, degrees):
    m = measure(ellipse(a, b, degrees), GREY, None)
    area, perimeter, *_ = exact(a, b)
    assert [m.area_px, m.perimeter_px, m.diameter_px, m.width_px] == pytest.approx(
        exact(a, b), rel=0.01
    )
    assert m.border_irregularity == pytest.approx(perimeter**2 / (4 * math.pi * area), rel=0.01)
    assert max(m.asymmetry_major, m.asymmetry_minor) < 0.01
    assert (m.area_mm2, m.diameter_mm, m.cut_by_frame) == (None, None, False)


def test_oblong_pixels_are_measured_on_the_skin():
    m = measure(ellipse(200, 120, 30, y_step=2), GREY, Scale(0.01, 0.02, "test"))
    assert [m.area_mm2, m.perimeter_mm, m.diameter_mm, m.width_mm] == pytest.approx(
        exact(2, 1.2), rel=0.01
    )


def test_a_triangle_is_symmetric_about_one_axis_only():
    corners = np.array([[20, 200], [20, 400], [820, 300]])
    m = measure(cv2.fillPoly(np.zeros((600, 900), np.uint8), [corners], 1) > 0, GREY, None)
    assert m.asymmetry_major < 0.005
    assert m.asymmetry_minor == pytest.approx(1 / 3, abs=0.01)


def test_the_largest_region_is_measured_with_its_colours():
    mask = np.zeros((100, 100), bool)
    mask[:40, 30:70] = mask[80:90, 80:90] = True
    mask[10:12, 40:45] = False
    m = measure(
        mask, np.where(mask[..., None], (80, 40, 16), (224, 192, 160)).astype(np.uint8), None
    )
    assert (m.area_px, m.regions, m.cut_by_frame) == (1590, 2, True)
    assert (m.lesion_colour, m.skin_colour) == ("#502810", "#e0c0a0")


@pytest.mark.parametrize("window", [np.s_[5, 5], np.s_[5, 2:30], np.s_[4:7, 4:7], np.s_[:, :]])
def test_odd_shapes_give_finite_figures(window):
    mask = np.zeros((40, 40), bool)
    mask[window] = True
    m = measure(mask, GREY, None)
    assert m.area_px == mask.sum()
    assert np.isfinite([m.perimeter_px, m.width_px, m.asymmetry_major, m.border_irregularity]).all()


def test_a_real_outline_measures_the_same_at_half_the_resolution(real):
    mask = read_mask(real("fullsize/masks/ISIC_0012383_segmentation.png"))
    half = resize_mask(mask, (mask.shape[1] // 2, mask.shape[0] // 2))
    large, small = (vars(measure(m, GREY, Scale(s, s, ""))) for m, s in ((mask, 1), (half, 2)))
    for key in large:
        if key.endswith(("mm", "mm2", "major", "minor", "irregularity")):
            assert small[key] == pytest.approx(large[key], rel=0.02), key


@pytest.mark.parametrize("rim", [(8, 6, 7), (255, 255, 255)])
@pytest.mark.parametrize(("x", "cut"), [(400, False), (570, False), (680, True)])
def test_a_dermatoscopes_rim_cuts_a_lesion(x, cut, rim):
    field = cv2.circle(np.zeros((600, 800), np.uint8), (400, 300), 320, 1, -1) > 0
    mask = (cv2.circle(np.zeros((600, 800), np.uint8), (x, 300), 90, 1, -1) > 0) & field
    image = np.where(field[..., None], (220, 180, 160), rim).astype(np.uint8)
    image[mask] = (40, 25, 20)
    assert measure(mask, cv2.blur(image, (7, 7)), None).cut_by_frame is cut
