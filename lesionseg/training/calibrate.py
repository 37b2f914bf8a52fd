"""Fitting the thresholds of `review` and `no_lesion` on a run's validation cases."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lesionseg.inference.model_file import Thresholds
from lesionseg.inference.status import Evidence

FEWEST_CASES = 30
"""With fewer validation lesions than this, nothing is fitted."""
REVIEW_SHARE = 0.24
NOVELTY_MARGIN = 1.5
PEAK_MARGIN = 0.5
HIGHEST_BARE_PEAK = 4.0
"""The logit of probability 0.98. However plain the validation lesions are, others are fainter."""


def inherit_thresholds(start: Thresholds) -> Thresholds:
    """Fine-tuning lowers the peaks of faint lesions, and too few cases cannot show how far."""
    return replace(start, no_lesion_peak=min(start.no_lesion_peak, Thresholds.no_lesion_peak))


def fit_thresholds(lesions: Sequence[Evidence], knows_bare_skin: bool) -> Thresholds:
    """`lesions` is the evidence on validation photos that do hold a lesion.

    To a model that has never seen bare skin, a low peak means a faint lesion and nothing else.
    """
    highest_bare = HIGHEST_BARE_PEAK if knows_bare_skin else Thresholds.no_lesion_peak
    confidence, novelty, peak = np.array([(e.confidence, e.novelty, e.peak) for e in lesions]).T
    return Thresholds(
        review_confidence=float(np.quantile(confidence, REVIEW_SHARE)),
        review_novelty=float(np.quantile(novelty, 0.95) * NOVELTY_MARGIN),
        # Losing a real lesion is the worse error, so stay below even the faintest ones.
        no_lesion_peak=float(min(np.quantile(peak, 0.01) - PEAK_MARGIN, highest_bare)),
    )
