"""Having trained models label the training photos, once, before the first step."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from lesionseg.datasets.cache import CachedCase, remembered
from lesionseg.geometry import Array
from lesionseg.inference.segmenter import Segmenter
from lesionseg.parallel import map_on_cores, with_progress


def teach(cases: Sequence[CachedCase], teachers: Sequence[Segmenter]) -> list[CachedCase]:
    """Give each case the teachers' mean probability. It is also the mask of a case without one."""

    def label(case: CachedCase) -> CachedCase:
        taught = np.mean([_probability(case, t) for t in teachers], 0).round().astype(np.uint8)
        if case.case.mask:
            return replace(case, taught=taught)
        coverage = cv2.threshold(taught, 127, 255, cv2.THRESH_BINARY)[1]
        return replace(case, coverage=coverage, taught=taught)

    return list(with_progress(map_on_cores(label, cases), "Teachers' labels", len(cases)))


def _probability(case: CachedCase, teacher: Segmenter) -> Array:
    """(H, W) uint8."""

    def predict() -> dict[str, Array]:
        return {"taught": cv2.convertScaleAbs(teacher.segment(case.image).probability, alpha=255)}

    return remembered(case.case, (teacher.hash, case.image.shape), predict)["taught"]
