"""The page of an evaluation: its table, its distribution and its worst cases."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lesionseg.datasets.checks import read_case
from lesionseg.errors import LesionsegError
from lesionseg.evaluation.caveats import caveats_of, size_agreement_text
from lesionseg.evaluation.metrics import METRICS
from lesionseg.evaluation.sources import MaskSource
from lesionseg.evaluation.summary import Scored
from lesionseg.images.overlay import draw_comparison
from lesionseg.images.photos import encode_jpeg
from lesionseg.pages import write_page
from lesionseg.parallel import map_on_cores

WORST_SHOWN = 12


def check_report_free(out: Path, companion: str) -> None:
    """Refuse to replace a report of another kind: one without our `companion` file beside it."""
    if (out / "report.html").exists() and not (out / companion).exists():
        raise LesionsegError(f"{out} holds another kind of report. Choose another --out.")


def write_report(
    metrics: dict[str, Any], cases: Sequence[Scored], source: MaskSource, pooled: bool, path: Path
) -> None:
    def overlay(scored: Scored) -> str:
        # Outlined again, because keeping every full-size mask until now would fill the memory.
        photo, reference = read_case(scored.case)
        mask = source.outline(scored.case, photo, reference).mask
        drawn = draw_comparison(photo.image, mask, reference)
        return base64.b64encode(encode_jpeg(drawn, quality=80)).decode()

    worst = sorted(cases, key=lambda case: case.scores["dice"])[:WORST_SHOWN]
    histogram, _ = np.histogram([case.scores["dice"] for case in cases], bins=25, range=(0, 1))
    write_page(
        "evaluation.html",
        path,
        m=metrics,
        names=METRICS,
        caveats=caveats_of(metrics),
        size=metrics["size"] and size_agreement_text(metrics["size"]),
        pooled=pooled,
        shown=len(worst),
        histogram=histogram.tolist(),
        worst=zip(worst, map_on_cores(overlay, worst), strict=True),
    )
