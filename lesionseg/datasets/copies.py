"""Finding the same picture twice, even renamed, saved again, resized or turned."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from lesionseg.datasets.cache import CachedCase
from lesionseg.geometry import Array, resize
from lesionseg.images.decoding import turn_upright

SAME_PICTURE = 0.95
"""The correlation of fine detail above which two pictures are one."""


def find_copies(
    cases: Sequence[CachedCase], others: Sequence[CachedCase]
) -> Iterator[tuple[int, int]]:
    """(i, j) for each `cases[i]` that shows the same picture as `others[j]`."""
    if not others:
        return
    turned = np.stack(
        [turn_upright(d, turn).ravel() for d in map(_detail, others) for turn in range(1, 9)]
    )
    by_mark = {mark: j for j, other in enumerate(others) for mark in other.fingerprints}
    for start in range(0, len(cases), 256):
        chunk = cases[start : start + 256]
        correlations = np.stack([_detail(case).ravel() for case in chunk]) @ turned.T
        for i, (case, row) in enumerate(zip(chunk, correlations, strict=True), start):
            if marks := case.fingerprints & by_mark.keys():
                yield i, by_mark[min(marks)]
            elif row.max() > SAME_PICTURE:
                yield i, int(row.argmax()) // 8


def _detail(case: CachedCase) -> Array:
    grey = resize(cv2.cvtColor(case.image, cv2.COLOR_RGB2GRAY).astype(np.float32), (48, 48))
    # Squashed, or the strong rim that all photos of one dermatoscope share would outweigh the skin.
    detail = np.tanh(grey - cv2.blur(grey, (3, 3)))
    return detail / (np.linalg.norm(detail) + 1e-6)
