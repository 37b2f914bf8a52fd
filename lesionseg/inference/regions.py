"""Tidying the network's logits into whole lesions."""

import cv2
import numpy as np

from lesionseg.geometry import Logits

SURE = 4.0
"""The logit of probability 0.98."""
SMALLEST_SHARE = 0.05
"""A second region smaller than this share of the largest is a speck, not a lesion."""


def tidy(logits: Logits, single: bool) -> tuple[Logits, int]:
    """Fill holes and drop specks, or all but the largest region. Also count what is left."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(
        (logits > 0).view(np.uint8), connectivity=4
    )
    if count == 1:
        return logits, 0
    labels = labels.astype(np.intp)
    areas = stats[:, cv2.CC_STAT_AREA]
    largest = 1 + areas[1:].argmax()
    keep = np.zeros(count, np.uint8)
    if not single and count > 2:
        keep[labels[logits > SURE]] = 1
        keep[areas < SMALLEST_SHARE * areas[largest]] = 0
    keep[largest] = 1
    lesion = keep[labels]
    borders, _ = cv2.findContours(lesion, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(lesion, borders, -1, 1, cv2.FILLED)
    return np.where(lesion, np.abs(logits), -np.abs(logits)), len(borders)


def sharpness(logits: Logits) -> float:
    """Area(p > 0.98) / area(p > 0.02): near 1 when the network knows where the border is."""
    return int(np.count_nonzero(logits > SURE)) / max(int(np.count_nonzero(logits > -SURE)), 1)
