"""Deciding whether an outline can be trusted."""

import math
from typing import NamedTuple

from lesionseg.geometry import Box
from lesionseg.inference.areas import sharpness
from lesionseg.inference.model_file import Thresholds
from lesionseg.inference.search import Outline
from lesionseg.prompt import Prompt
from lesionseg.states import Reason


class Signs(NamedTuple):
    """What tells of an outline's IoU. A model's `confidence_weights` follow this order."""

    constant: float
    sharpness: float
    band: float
    """The log of the share of the area whose probability is from 0.12 to 0.88."""
    disagreement: float
    """1 less the IoU with an earlier look."""
    elsewhere: float
    """The share of what the look calls lesion that is not in the outline."""
    span: float
    """The log of its share of the photo's side."""
    novelty: float
    """Its log."""
    boxed: float
    clicked: float


def signs_of(outline: Outline, frame: Box, prompt: Prompt) -> Signs:
    above = outline.look.logits > 0
    return Signs(
        1,
        outline.sharpness,
        math.log(1.01 - sharpness(outline.nearby, 2)),
        0 if outline.agreement is None else 1 - outline.agreement,
        float((above & ~outline.area).sum() / (above.sum() + 1)),
        math.log(outline.box.span / frame.span),
        math.log(outline.look.novelty + 0.01),
        prompt.box is not None,
        bool(prompt.clicks),
    )


def judge(
    outline: Outline, signs: Signs, novelty: float, thresholds: Thresholds
) -> tuple[float, tuple[Reason, ...]]:
    """The confidence, and the doubts."""
    confidence = thresholds.confidence(signs)
    unsure = outline.from_tiles or confidence <= thresholds.review_confidence
    doubts = {
        Reason.UNFAMILIAR: novelty > thresholds.review_novelty,
        Reason.FAINT: outline.peak < 0,
        Reason.UNSURE: outline.peak >= 0 and unsure,
        Reason.OTHER_AREA: outline.has_rival,
    }
    return confidence, tuple(reason for reason, holds in doubts.items() if holds)
