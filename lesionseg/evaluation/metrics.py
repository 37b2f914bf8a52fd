"""The scores of one mask against its reference. A ratio of 0 to 0 is 1, as for ISIC's scorer."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from lesionseg.geometry import Array, Mask, bounding_box

FAILURE_IOU = 0.65
"""Below this the ISIC challenge counts an outline as failed."""

EXACT_TREE: dict[str, bool | int | float | str] = {"algorithm": 4}
"""FLANN's single k-d tree."""
EXACT_SEARCH: dict[str, bool | int | float | str] = {"checks": -1, "eps": 0.0}

METRICS = {
    "dice": "Dice",
    "iou": "IoU (Jaccard)",
    "thresholded_jaccard": "Thresholded Jaccard",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "accuracy": "Accuracy",
    "hd95_px": "HD95 (pixels)",
}


class Counts(NamedTuple):
    tp: int
    fp: int
    fn: int
    tn: int

    @property
    def dice(self) -> float:
        return _ratio(2 * self.tp, 2 * self.tp + self.fp + self.fn)

    @property
    def iou(self) -> float:
        return _ratio(self.tp, self.tp + self.fp + self.fn)


def count_pixels(mask: Mask, reference: Mask) -> Counts:
    tp, drawn, true = (int(np.count_nonzero(m)) for m in (mask & reference, mask, reference))
    return Counts(tp, drawn - tp, true - tp, mask.size - drawn - true + tp)


def score(mask: Mask | None, reference: Mask) -> dict[str, float]:
    """Every one of `METRICS`. A missing mask gets the worst value of each."""
    if mask is None:
        return dict.fromkeys(METRICS, 0.0) | {"hd95_px": math.hypot(*reference.shape)}
    tp, fp, fn, tn = counts = count_pixels(mask, reference)
    return {
        "dice": counts.dice,
        "iou": counts.iou,
        "thresholded_jaccard": counts.iou if counts.iou >= FAILURE_IOU else 0.0,
        "sensitivity": _ratio(tp, tp + fn),
        "specificity": _ratio(tn, tn + fp),
        "accuracy": (tp + tn) / mask.size,
        "hd95_px": hd95(mask, reference),
    }


def hd95(mask: Mask, reference: Mask) -> float:
    """The larger of the two directed 95th percentiles of border distance, as in MONAI.

    With one empty mask it is the picture's diagonal, where MONAI's would make the mean undefined.
    """
    ours, theirs = _border(mask), _border(reference)
    if ours is None or theirs is None:
        return 0.0 if ours is theirs else math.hypot(*mask.shape)
    return max(_directed(ours, theirs), _directed(theirs, ours))


def _directed(points: Array, targets: Array) -> float:
    tree = cv2.flann.Index(targets.astype(np.float32), EXACT_TREE)
    nearest, _ = tree.knnSearch(points.astype(np.float32), 1, params=EXACT_SEARCH)
    return float(np.percentile(np.hypot(*(points - targets[nearest[:, 0].astype(int)]).T), 95))


def _border(mask: Mask) -> Array | None:
    if (box := bounding_box(mask)) is None:
        return None
    part = mask[box.slices].view(np.uint8)
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    inner = cv2.erode(part, cross, borderType=cv2.BORDER_CONSTANT, borderValue=0)
    return cv2.findNonZero(part - inner).reshape(-1, 2) + np.array(box[:2])


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else 1.0
