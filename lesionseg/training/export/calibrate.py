"""Fitting a model's confidence and thresholds on its run's validation lesions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from lesionseg.inference.model_file import Thresholds
from lesionseg.inference.status import Signs

FEWEST_CASES = 30
"""With fewer validation lesions than this, nothing is fitted."""
NOVELTY_MARGIN = 1.5
PEAK_MARGIN = 2.0
PRIOR = 0.3
"""The pull of the starting weights, which keeps a fit on few cases sensible."""


class Trial(NamedTuple):
    """One outline of a validation lesion, with or without a prompt."""

    signs: Signs
    iou: float
    peak: float
    novelty: float


def fit_thresholds(trials: Sequence[Trial], start: Thresholds) -> Thresholds:
    signs, ious = np.array([t.signs for t in trials], float), np.array([t.iou for t in trials])
    prior = np.pad(start.confidence_weights, (0, signs.shape[1] - len(start.confidence_weights)))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, pull = signs @ weights, weights - prior
        value = (np.logaddexp(0, logits) - ious * logits).sum() + PRIOR * pull @ pull / 2
        return value, signs.T @ (expit(logits) - ious) + PRIOR * pull

    plain = [t for t in trials if not (t.signs.boxed or t.signs.clicked)]
    return replace(
        Thresholds(),
        confidence_weights=minimize(loss, prior, jac=True).x.tolist(),
        review_novelty=float(np.quantile([t.novelty for t in plain], 0.95) * NOVELTY_MARGIN),
        # Losing a real lesion is the worst error, so stay below even the faintest one.
        no_lesion_peak=min(Thresholds.no_lesion_peak, *(t.peak - PEAK_MARGIN for t in plain)),
    )
