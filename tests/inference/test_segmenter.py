import itertools
import json
import pickle
import subprocess
import sys

import cv2
import numpy as np
import onnx
import pytest
from helpers import dice, draw_moles, save
from PIL import Image

from lesionseg import LesionsegError, Segmenter
from lesionseg.datasets.drawn import draw_lesion
from lesionseg.geometry import Box, bounding_box
from lesionseg.images.photos import from_array
from lesionseg.inference.areas import areas_of
from lesionseg.inference.model_file import ModelInfo, Thresholds
from lesionseg.inference.models import Model
from lesionseg.inference.search import Outline
from lesionseg.inference.status import judge
from lesionseg.inference.views import Look
from lesionseg.prompt import Click, Prompt

IMAGE, MASK = draw_lesion(2, (640, 480))


def test_a_path_a_pillow_image_and_an_array_give_one_result(segmenter, tmp_path):
    path = save(tmp_path / "a.png", IMAGE, orientation=6)
    result = segmenter.segment(IMAGE, mm_per_pixel=0.1)
    assert (result.mask.dtype, result.mask.shape) == (bool, (480, 640))
    assert dice(result.mask, MASK) > 0.85
    assert result.measurements.area_mm2 == pytest.approx(result.mask.sum() / 100)
    with Image.open(path) as picture:
        for photo in (path, str(path), picture):
            assert np.array_equal(segmenter.segment(photo).mask, result.mask)


def test_a_box_picks_one_of_two_lesions(segmenter):
    twins = np.hstack([IMAGE, IMAGE[:, ::-1]])
    y, x = np.nonzero(MASK)
    mask = segmenter.segment(twins, box=(x.min(), y.min(), x.max(), y.max())).mask
    assert dice(mask, np.hstack([MASK, np.zeros_like(MASK)])) > 0.9


def test_a_box_does_not_make_a_photo_unfamiliar(segmenter):
    photo = from_array(IMAGE)
    boxed = segmenter.examine(photo, Prompt(bounding_box(MASK)))
    assert boxed.novelties == [segmenter.look(photo, boxed.widest.window).novelty]


def test_plain_skin_has_no_outline_unless_a_box_insists(segmenter):
    skin = np.full((300, 400, 3), (225, 185, 165), np.uint8)
    result = segmenter.segment(skin)
    assert (result.status, result.mask.any(), result.measurements) == ("no_lesion", False, None)
    boxed = segmenter.segment(skin, box=(100, 100, 200, 200))
    assert boxed.mask[100:200, 100:200].any()


@pytest.mark.parametrize(
    "box", [(5, 5, 5, 9), (9, 9, 1, 1), (700, 0, 800, 50), (0, 0, np.nan, 9), (1, 2)]
)
def test_a_bad_box_is_refused(segmenter, box):
    with pytest.raises(LesionsegError, match="640x480 upright photo"):
        segmenter.segment(IMAGE, box)


def test_a_float_array_is_refused(segmenter):
    with pytest.raises(LesionsegError, match="uint8 RGB"):
        segmenter.segment(IMAGE / 255)


def test_wrong_damaged_and_newer_models_are_explained(segmenter, tmp_path):
    with pytest.raises(LesionsegError, match="no model at"):
        Segmenter(tmp_path)
    path = tmp_path / "model.onnx"
    path.write_bytes(segmenter.path.read_bytes()[:5000])
    with pytest.raises(LesionsegError, match="damaged"):
        Segmenter(path)
    graph = onnx.load(segmenter.path)
    onnx.helper.set_model_props(graph, {"lesionseg": json.dumps({"format_version": 3})})
    onnx.save(graph, path)
    with pytest.raises(LesionsegError, match="Upgrade lesionseg"):
        Segmenter(path)


def test_the_builtin_model_stays_within_its_size(segmenter):
    assert sum(path.stat().st_size for path in segmenter.path.parent.iterdir()) <= 40e6


def test_prediction_does_not_import_torch(photos, tmp_path):
    script = "import sys, lesionseg.cli.main as m; sys.exit(m.main() or 'torch' in sys.modules)"
    words = ["predict", photos, "--pdf", "--dicom", "--out", tmp_path / "out"]
    subprocess.run([sys.executable, "-c", script, *words], check=True)


def test_holes_are_filled_unless_a_click_is_in_them():
    logits = np.full((40, 40), -5, np.float32)
    logits[2:22, 2:22] = logits[28:38, 28:38] = 5
    logits[10, 10] = -5
    assert [area.sum() for area in areas_of(logits)] == [400, 100]
    assert areas_of(logits, (Click(10.5, 10.5, False),))[0].sum() == 399


@pytest.mark.parametrize(
    ("sharpness", "peak", "novelty", "reasons"),
    [
        (0.9, 9, 1, ()),
        (0.3, 9, 1, ("unsure",)),
        (0.9, 9, 9, ("unfamiliar",)),
        (0, -0.5, 1, ("faint",)),
    ],
)
def test_each_doubt_has_its_reason(sharpness, peak, novelty, reasons):
    logits = np.full((4, 4), peak, np.float32)
    outline = Outline(Look(Box(0, 0, 4, 4), logits, novelty), np.ones((4, 4), bool))
    assert judge(outline, [1, sharpness], novelty, Thresholds())[1] == reasons


@pytest.mark.parametrize("share", [0.03, 0.06])
def test_a_small_mole_in_a_wide_photo_keeps_its_size(segmenter, share):
    image, (mask,) = draw_moles(2, side=160)
    width = round(bounding_box(mask).span / share)
    rows, columns = width * 3 // 4 - 480, width - 160
    padding = ((rows // 3, rows - rows // 3), (columns // 4, columns - columns // 4))
    result = segmenter.segment(np.pad(image, (*padding, (0, 0)), "edge"))
    assert dice(result.mask, np.pad(mask, padding)) > 0.9


@pytest.mark.parametrize("level", [255, 0])
def test_a_plain_border_changes_nothing(segmenter, level):
    padding = ((60, 200), (150, 90))
    framed = segmenter.segment(np.pad(IMAGE, (*padding, (0, 0)), constant_values=level))
    assert dice(framed.mask, np.pad(segmenter.segment(IMAGE).mask, padding)) > 0.98


def test_an_ordinary_photo_costs_one_pass(segmenter, monkeypatch):
    passes, run = [], Model.run
    monkeypatch.setattr(Model, "run", lambda *given: passes.append(1) or run(*given))
    segmenter.segment(draw_lesion(2, (480, 400))[0])
    assert passes == [1]


def test_every_lesion_is_numbered_and_measured(segmenter):
    image, masks = draw_moles(1, 2, 4)
    result = segmenter.segment(image)
    assert (result.status, [lesion.number for lesion in result.lesions]) == ("review", [1, 2, 3])
    assert result.measurements is result.lesions[0].measurements
    for lesion in result.lesions:
        assert max(dice(lesion.mask, mask) for mask in masks) > 0.85
        assert lesion.measurements.area_px == lesion.mask.sum()
    assert (result.probability.dtype, result.probability.shape) == (np.float32, image.shape[:2])
    assert dice(result.probability > 0.5, result.mask) > 0.999


@pytest.mark.parametrize("old", [False, True])
def test_a_click_picks_a_lesion_and_further_clicks_are_obeyed(segmenter, version_1, old):
    model = Segmenter(version_1 / "run") if old else segmenter
    image, masks = draw_moles(1, 2)
    y, x = np.argwhere(masks[1]).mean(0).astype(int)
    picked = model.segment(image, clicks=[(x, y)]).mask
    assert dice(picked, masks[1]) > 0.8
    left, right = np.flatnonzero(picked[y])[[0, -1]]
    mask = model.segment(image, clicks=[(x, y), (left + 6, y, False), (right + 8, y)]).mask
    assert (mask[y, x], mask[y, left + 6], mask[y, right + 8]) == (True, False, True)


@pytest.mark.parametrize("clicks", [[(640, 5)], [(5, np.nan)], (5, 5), [(1, 1)] * 101])
def test_bad_clicks_are_refused(segmenter, clicks):
    with pytest.raises(LesionsegError, match="lick"):
        segmenter.segment(IMAGE, clicks=clicks)


@pytest.mark.parametrize("size", [(1, 1), (2, 900), (900, 3)])
def test_a_photo_of_any_shape_gets_a_result(segmenter, size):
    image = np.random.default_rng(0).integers(256, size=(*size, 3), dtype=np.uint8)
    for result in (segmenter.segment(image), segmenter.segment(image, clicks=[(0, 0)])):
        assert result.mask.shape == result.probability.shape == size
        assert (result.measurements is None) == (result.status == "no_lesion")


def test_segment_all_streams_any_kind_of_photo_in_order(segmenter, tmp_path):
    path = save(tmp_path / "a.png", IMAGE)
    with path.open("rb") as file:
        photos = itertools.chain(
            [path.read_bytes(), b"no", file, IMAGE[:200]], itertools.repeat(path)
        )
        results = list(itertools.islice(segmenter.segment_all(photos, return_errors=True), 6))
    assert isinstance(results.pop(1), LesionsegError)
    assert results.pop(2).mask.shape == (200, 640)
    assert all(dice(result.mask, segmenter.segment(path).mask) > 0.999 for result in results)
    with pytest.raises(LesionsegError, match="is not a JPEG"):
        list(segmenter.segment_all([b"no"]))


def test_a_segmenter_can_be_pickled(segmenter):
    assert len(pickled := pickle.dumps(segmenter)) < 1000
    assert np.array_equal(pickle.loads(pickled).segment(IMAGE).mask, segmenter.segment(IMAGE).mask)


def test_importing_leaves_pillows_limit_alone():
    script = "import PIL.Image as I; I.MAX_IMAGE_PIXELS = 7; from lesionseg import Segmenter"
    subprocess.run([sys.executable, "-c", f"{script}; assert I.MAX_IMAGE_PIXELS == 7"], check=True)


def test_a_small_mole_beside_a_large_lesion_is_not_dropped(real, segmenter):
    (path,) = (real("clinical") / "images").glob("*SSM34.*")
    result = segmenter.segment(path)
    assert result.status == "review"
    x, y = np.divide(result.lesions[1].region.centre, result.photo.size)
    assert (x, y) == pytest.approx((0.9, 0.75), abs=0.04)


def test_a_clear_mole_counts_however_large_its_neighbour_is(segmenter):
    image, _ = draw_lesion(2, (640, 480))
    image = cv2.resize(image[40:440, 90:550], (640, 480))
    cv2.circle(image, (590, 60), 26, (90, 55, 45), cv2.FILLED)
    lesions = segmenter.segment(cv2.blur(image, (3, 3))).lesions
    assert lesions[1].mask[60, 590]
    assert lesions[1].region.area < 0.04 * lesions[0].region.area


@pytest.mark.parametrize(
    ("level", "count", "status"), [(12, 2, "review"), (5, 1, "review"), (2, 1, "ok")]
)
def test_a_vague_second_area_is_outlined_or_puts_the_photo_in_doubt(level, count, status):
    class Literal:
        """Takes the picture for its logits."""

        info = ModelInfo("literal", 96, [], thresholds=Thresholds(review_confidence=0.5))

        def run(self, image, hints):
            return (image[..., 0].astype(np.float32) - 160) / 5, 1.0

    y, x = np.ogrid[:96, :96]
    main, vague = 20 * (20 - np.hypot(x - 24, y - 48)), level * (1 - np.hypot(x - 74, y - 48) / 14)
    grey = (160 + 5 * np.maximum(main, vague).clip(-12, 12)).astype(np.uint8)
    segmenter = Segmenter()
    segmenter._model = Literal()
    result = segmenter.segment(np.dstack([grey] * 3))
    assert (len(result.lesions), result.status) == (count, status)
    assert ("Another area" in result.reason) == (level == 5)
