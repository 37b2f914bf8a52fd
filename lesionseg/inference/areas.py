"""Taking the network's logits apart into whole areas."""

import cv2
import numpy as np

from lesionseg.geometry import Logits, Mask
from lesionseg.prompt import Click, distances

SURE = 4.0
"""The logit of probability 0.98."""
CERTAIN = 30.0
"""A logit beyond any that a network gives."""
BARELY = 0.01
"""The logit of a pixel whose side of the border has been changed for it."""
MOST_AREAS = 24


def areas_of(logits: Logits, open_at: tuple[Click, ...] = ()) -> list[Mask]:
    """The areas above zero, largest first. Holes are filled, but for those that hold a click."""
    lesion = (logits > 0).view(np.uint8)
    borders, _ = cv2.findContours(lesion, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    holes = np.zeros(logits.shape, bool)
    if open_at:
        _, gaps = cv2.connectedComponents(1 - lesion, connectivity=4)
        holes = np.isin(gaps, [gaps[pixel_of(click, logits)] for click in open_at]) & (gaps > 0)
    return [
        cv2.drawContours(np.zeros_like(lesion), [border], 0, 1, cv2.FILLED).view(bool) & ~holes
        for border in sorted(borders, key=cv2.contourArea, reverse=True)[:MOST_AREAS]
    ]


def only(logits: Logits, area: Mask) -> Logits:
    """`logits`, changed as little as it takes to be above zero on `area` and nowhere else."""
    return np.where(area, np.maximum(logits, BARELY), np.minimum(logits, -BARELY))


def pixel_of(click: Click, logits: Logits) -> tuple[int, int]:
    last = len(logits) - 1
    return min(max(int(click.y), 0), last), min(max(int(click.x), 0), last)


def obeying(logits: Logits, clicks: tuple[Click, ...]) -> Logits:
    """Raise or lower the logits round each click until it lies on the side that it asks for."""
    side = len(logits)
    for click in clicks:
        if not (0 <= click.x <= side and 0 <= click.y <= side):
            continue
        sign = 1 if click.inside else -1
        if (short := 1 - sign * float(logits[pixel_of(click, logits)])) > 0:
            # It reaches no click of the other kind, which it would undo.
            others = (
                np.hypot(c.x - click.x, c.y - click.y) for c in clicks if c.inside != click.inside
            )
            reach = max(min([side / 10, *(distance / 2.5 for distance in others)]), 1)
            logits = logits + sign * short * np.exp(-((distances(click, side) / reach) ** 2))
    return logits.astype(np.float32, copy=False)


def sharpness(logits: Logits, level: float = SURE) -> float:
    """Area(logit > level) / area(logit > -level): near 1 when the border is well known."""
    return int(np.count_nonzero(logits > level)) / max(int(np.count_nonzero(logits > -level)), 1)
