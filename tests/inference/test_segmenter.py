import json
import subprocess
import sys

import numpy as np
import onnx
import pytest
from helpers import dice, save
from PIL import Image

from lesionseg import LesionsegError, Segmenter
from lesionseg.datasets.drawn import draw_lesion
from lesionseg.geometry import bounding_box
from lesionseg.images.photos import from_array
from lesionseg.inference.model_file import Thresholds
from lesionseg.inference.regions import tidy
from lesionseg.inference.status import Evidence, judge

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
    assert segmenter.examine(photo, bounding_box(MASK)).novelty == segmenter.examine(photo).novelty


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
    onnx.helper.set_model_props(graph, {"lesionseg": json.dumps({"format_version": 2})})
    onnx.save(graph, path)
    with pytest.raises(LesionsegError, match="Upgrade lesionseg"):
        Segmenter(path)


def test_the_builtin_model_stays_within_its_size(segmenter):
    assert sum(path.stat().st_size for path in segmenter.path.parent.iterdir()) <= 40e6


def test_prediction_does_not_import_torch(photos, tmp_path):
    script = "import sys, lesionseg.cli.main as m; sys.exit(m.main() or 'torch' in sys.modules)"
    words = ["predict", photos, "--pdf", "--dicom", "--out", tmp_path / "out"]
    subprocess.run([sys.executable, "-c", script, *words], check=True)


def test_tidying_fills_holes_drops_specks_and_keeps_a_second_lesion():
    logits = np.full((40, 40), -5, np.float32)
    logits[2:22, 2:22] = logits[28:38, 28:38] = logits[30, 5] = 5
    logits[10, 10] = -5
    both, count = tidy(logits, single=False)
    assert (count, (both > 0).sum()) == (2, 500)
    assert (tidy(logits, single=True)[0] > 0).sum() == 400


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ({}, "ok", "clear border"),
        ({"confidence": 0.5}, "review", "unsure"),
        ({"novelty": 9}, "review", "does not look like"),
        ({"lesions": 2}, "review", "2 separate areas"),
        ({"peak": -0.5}, "review", "faint"),
        ({"peak": -4}, "no_lesion", "may still be there"),
        ({"peak": -4, "boxed": True}, "review", "faint"),
    ],
)
def test_each_doubt_has_its_reason(change, status, words):
    sure = {
        "logits": None,
        "lesions": 1,
        "peak": 9,
        "confidence": 0.9,
        "novelty": 1,
        "boxed": False,
    }
    found, reason = judge(Evidence(**sure | change), Thresholds())
    assert found == status
    assert words in reason
