import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lesionseg.datasets.checks import read_case
from lesionseg.datasets.drawn import draw_lesion
from lesionseg.datasets.layouts import open_data
from lesionseg.evaluation.metrics import METRICS, Counts, score
from lesionseg.evaluation.summary import bootstrap_interval, pooled_as_in_paper
from lesionseg.nets.baselines import import_monai

monai = import_monai().metrics


def strip(text):
    return np.array([[character == "#" for character in text]] * 3)


@pytest.mark.parametrize(
    ("mask", "reference", "expected"),
    [
        ("##..", "##..", [1, 1, 1, 1, 1, 1, 0]),
        ("##..", ".##.", [1 / 2, 1 / 3, 0, 1 / 2, 1 / 2, 1 / 2, 1]),
        ("##..", "###.", [4 / 5, 2 / 3, 2 / 3, 2 / 3, 1, 3 / 4, 1]),
        ("....", "....", [1, 1, 1, 1, 1, 1, 0]),
        ("....", "#...", [0, 0, 0, 0, 1, 3 / 4, 5]),
        ("#...", "....", [0, 0, 0, 1, 3 / 4, 3 / 4, 5]),
        (None, "....", [0, 0, 0, 0, 0, 0, 5]),
    ],
)
def test_scores_on_tiny_masks(mask, reference, expected):
    scores = score(mask and strip(mask), strip(reference))
    assert scores == pytest.approx(dict(zip(METRICS, expected, strict=True)))


def assert_equal_to_monai(mask, reference):
    pair = [torch.from_numpy(m.copy())[None, None].float() for m in (mask, reference)]
    matrix = monai.get_confusion_matrix(*pair)
    theirs = {
        "dice": monai.compute_dice(*pair),
        "iou": monai.compute_iou(*pair),
        "hd95_px": monai.compute_hausdorff_distance(*pair, include_background=True, percentile=95),
    }
    for name in ("sensitivity", "specificity", "accuracy"):
        theirs[name] = monai.compute_confusion_matrix_metric(name, matrix)
    ours = score(mask, reference)
    for name, value in theirs.items():
        assert ours[name] == pytest.approx(value.item(), rel=1e-5), name


@pytest.mark.filterwarnings("ignore::FutureWarning")
@given(st.integers(0, 10**6), st.integers(0, 60))
def test_scores_equal_monais_on_drawn_masks(seed, shift):
    mask, reference = (draw_lesion(seed + n, (90, 64))[1] for n in (0, 1))
    assert_equal_to_monai(np.roll(mask, shift, axis=1), reference)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_scores_equal_monais_on_real_masks(real, segmenter):
    for case in open_data(real("ham10000")).cases[:40]:
        photo, reference = read_case(case)
        if (mask := segmenter.segment(photo).mask).any():
            assert_equal_to_monai(mask, reference)


def test_pooling_sums_each_batch_of_eight_before_dividing():
    batch = [Counts(90, 0, 0, 0), Counts(0, 0, 10, 0)] + [Counts(0, 0, 0, 1)] * 6
    assert pooled_as_in_paper(batch) == pytest.approx({"iou_pooled": 0.9, "dice_pooled": 1.8 / 1.9})


def test_pooled_batches_are_random_mixes_whatever_the_order_of_the_cases():
    found, missed = Counts(10**6, 0, 0, 0), Counts(0, 0, 1, 0)
    pooled = pooled_as_in_paper([found] * 8 + [missed] * 8)
    assert pooled == pooled_as_in_paper([found, missed] * 8)
    assert pooled["iou_pooled"] > 0.99  # In the first order, one batch of the two would score 0.
    # One time in nine the large lesion is alone in the last batch, and else a missed one is.
    expected = 8 / 9 * 8 / 9 + 1 / 9 * 1 / 9
    assert pooled_as_in_paper([found] + [missed] * 8)["iou_pooled"] == pytest.approx(
        expected, abs=0.04
    )


def test_the_interval_is_about_two_standard_errors_each_way():
    assert bootstrap_interval(np.array([0, 1] * 200)) == pytest.approx([0.451, 0.549], abs=0.005)
