import numpy as np
import pytest
from helpers import rows, run, save
from rulers import lay, paper_ruler, reticle

from lesionseg.geometry import Box
from lesionseg.images.photos import from_array, read_photo
from lesionseg.ruler import read_ruler


def pixels_per_mm(image, lesion=Box(500, 350, 700, 550)):  # noqa: B008
    scale = read_ruler(from_array(image), lesion)
    return scale and 1 / scale.x_mm


@pytest.mark.parametrize("degrees", [0, 23, 90, 200])
@pytest.mark.parametrize(
    ("ruler", "truth"),
    [
        (reticle(), 55),
        (reticle(tenths=False), 48),
        (paper_ruler(100), 8),
        (paper_ruler(halves=True), 14),
        (paper_ruler(inches=16), 11),
    ],
)
def test_a_ruler_is_read_at_any_angle(ruler, truth, degrees):
    assert pixels_per_mm(lay(ruler, truth, degrees, gap=0.25)) == pytest.approx(truth, rel=0.01)


def test_a_bent_ruler_is_read_nearest_the_lesion():
    image = lay(paper_ruler(100), 10, bend=0.08)
    left, right = (pixels_per_mm(image, Box(x, 400, x + 80, 480)) for x in (200, 920))
    assert (left, right) == pytest.approx((9.73, 10.27), rel=0.012)


@pytest.mark.parametrize(
    ("ruler", "zoom"),
    [
        (reticle(tenths=False, even=True), 48),
        (reticle(even=True), 55),
        (reticle(tenths=False, mm=4), 48),
        (paper_ruler(100, inches=16, metric=False), 10),
        (paper_ruler(100, inches=10, metric=False), 10),
    ],
)
def test_stripes_a_few_ticks_and_inches_give_no_scale(ruler, zoom):
    assert pixels_per_mm(lay(ruler, zoom)) is None


def test_a_ruler_serves_unless_a_scale_is_given_or_masks_alone_are_wanted(tmp_path, out, segmenter):
    photo = save(tmp_path / "a.png", lay(reticle(), 50))
    result = segmenter.segment(photo)
    assert result.measurements.diameter_mm == pytest.approx(
        result.measurements.diameter_px / 50, 0.01
    )
    assert len(result.scale.marks) == 11
    run("predict", photo, "--out", out, "--masks-only")
    assert "scale_source" not in rows(out / "results.csv")[0]
    for options, source in (((), "ticks of a ruler"), (("--mm-per-pixel", 0.5), "given")):
        run("predict", photo, "--out", out, *options)
        assert source in rows(out / "results.csv")[0]["scale_source"]


def test_real_reticles_are_read_rightly_or_not_at_all(real):
    read = []
    for row in rows(real("rulers/scales.csv")):
        scale = read_ruler(read_photo(real("rulers/images") / row["image"]), None)
        if row["kind"] == "sure":
            read.append(scale is not None)
            assert not scale or 1 / scale.x_mm == pytest.approx(float(row["px_per_mm"]), rel=0.03)
        else:
            assert scale is None
    assert np.mean(read) >= 0.85
