"""From the scores of single cases to the figures of a data set."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lesionseg.datasets.cases import Case
from lesionseg.errors import LesionsegError
from lesionseg.evaluation.metrics import FAILURE_IOU, METRICS, Counts
from lesionseg.geometry import Array
from lesionseg.states import Status

POOLED_SIDE = 256
POOLED_BATCH = 8
POOLED_DRAWS = 200


@dataclass(frozen=True)
class Scored:
    case: Case
    scores: dict[str, float]
    counts: Counts
    pooled: Counts
    """At the paper's 256 pixels."""
    status: Status | None
    """The model's, or `error` for a missing prediction, or None for someone else's mask."""
    reason: str
    confidence: float | None
    error: LesionsegError | None
    signature: bytes
    fingerprint: str
    """By which `compare` knows the case in another evaluation."""

    @property
    def area_ratio(self) -> float | None:
        tp, fp, fn, _ = self.counts
        return (tp + fp) / (tp + fn) if tp + fn else None

    @property
    def failed(self) -> bool:
        return self.scores["iou"] < FAILURE_IOU


def bootstrap_interval(values: Array) -> list[float]:
    """The 95% percentile interval of the mean, from 2000 seeded resamples of the cases."""
    # SciPy's does the same, but would make a plain install 150 MB larger.
    rng = np.random.default_rng(0)
    means = [rng.choice(values, (100, len(values))).mean(1) for _ in range(20)]
    return np.percentile(means, [2.5, 97.5]).tolist()


def summarise(cases: Sequence[Scored]) -> dict[str, Any]:
    columns = {name: np.array([case.scores[name] for case in cases]) for name in METRICS}
    summary = {
        "n": len(cases),
        **{name: float(values.mean()) for name, values in columns.items()},
        "ci95": {name: bootstrap_interval(values) for name, values in columns.items()},
        **pooled_as_in_paper([case.pooled for case in cases]),
        "size": size_agreement([case.area_ratio for case in cases if case.area_ratio]),
        "failures": sum(case.failed for case in cases),
    }
    if all(case.confidence is not None for case in cases):
        summary["flag"] = _flag_quality(cases)
    return summary


def size_agreement(ratios: Sequence[float]) -> dict[str, Any] | None:
    """Bland and Altman's bias and limits for the log of the area, each as a ratio."""
    if len(ratios) < 2:
        return None
    logs = np.log(ratios)
    return {
        "n": len(ratios),
        "median": float(np.median(ratios)),
        "bias": float(np.exp(logs.mean())),
        "bias_ci95": np.exp(bootstrap_interval(logs)).tolist(),
        "limits": np.exp(logs.mean() + 1.96 * logs.std(ddof=1) * np.array([-1, 1])).tolist(),
    }


def pooled_as_in_paper(counts: Sequence[Counts]) -> dict[str, float]:
    """IoU over all the pixels of each batch, Dice from that IoU, then the mean over batches.

    The paper's split is in random order, so the batches are drawn, many times over. In the order
    of ISIC's ids, small lesions would share batches and the figure would read a point lower.
    """
    rng, cases = np.random.default_rng(0), np.array(sorted(counts))
    starts = np.arange(0, len(cases), POOLED_BATCH)
    batches = [np.add.reduceat(rng.permutation(cases), starts) for _ in range(POOLED_DRAWS)]
    ious = np.array([Counts(*batch).iou for batch in np.concatenate(batches).tolist()])
    sizes = np.tile(np.diff(starts, append=len(cases)), POOLED_DRAWS)
    return {
        "dice_pooled": float(np.average(2 * ious / (1 + ious), weights=sizes)),
        "iou_pooled": float(np.average(ious, weights=sizes)),
    }


def _flag_quality(cases: Sequence[Scored]) -> dict[str, Any]:
    """How many failures the status catches, and how many any cut on confidence would."""
    ranked = sorted(cases, key=lambda case: case.confidence or 0)
    failed = np.array([case.failed for case in ranked])
    flagged = np.array([case.status is not Status.OK for case in ranked])
    caught = np.concatenate([[0], failed.cumsum()]) / max(failed.sum(), 1)
    return {
        "share_flagged": float(flagged.mean()),
        "share_no_lesion": float(np.mean([case.status is Status.NO_LESION for case in cases])),
        "failures_caught": float(flagged[failed].mean()) if failed.any() else None,
        "failures_among_ok": float(failed[~flagged].mean()) if not flagged.all() else None,
        "curve": [
            {"share_flagged": step / 20, "failures_caught": float(caught[step * len(cases) // 20])}
            for step in range(21)
            if failed.any()
        ],
    }
