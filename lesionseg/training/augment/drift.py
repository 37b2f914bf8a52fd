"""Other outlines that a person might mean, where a lesion's border can hardly be seen.

A network soon knows its training masks by heart, and then has no need of a prompt. Moving a faint
lesion's mask, and the prompt with it, teaches it to follow the prompt when the picture says little.
"""

import cv2
import numpy as np

from lesionseg.geometry import Array, size_of
from lesionseg.training.augment.crops import Labelled

PLAIN_CONTRAST = 0.3
"""A lesion whose colours differ from its skin's by this, as a log, has one outline only."""


def drifted(photo: Labelled, reach: float, resized: bool, rng: np.random.Generator) -> Array:
    """The labels, moved by about `reach` of the span at most. A click cannot tell a new size."""
    box, inside = photo.lesion, (photo.labels[..., 0] > 127).view(np.uint8)
    assert box is not None
    around = cv2.dilate(inside, np.ones((int(box.span / 3) | 1,) * 2, np.uint8)) - inside
    lesion, skin = (np.add(cv2.mean(photo.image, part)[:3], 1) for part in (inside, around))
    reach *= max(1 - np.abs(np.log(lesion / skin)).mean() / PLAIN_CONTRAST, 0)
    stretch = np.diag(
        np.exp(rng.normal(0, reach * resized) + rng.normal(0, reach * resized / 2, 2))
    )
    shift = box.centre - stretch @ box.centre + rng.normal(0, reach * box.span / 2, 2)
    labels = cv2.warpAffine(photo.labels, np.column_stack([stretch, shift]), size_of(inside))
    return labels if labels[..., 0].max() > 127 else photo.labels
