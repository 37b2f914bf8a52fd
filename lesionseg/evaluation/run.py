"""One evaluation, from its command line to its folder."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lesionseg import __version__
from lesionseg.datasets.cases import SPLIT_WORDS, Case, DataSet
from lesionseg.datasets.checks import read_case
from lesionseg.datasets.layouts import open_data
from lesionseg.datasets.split_file import apply_split_file
from lesionseg.datasets.splits import with_splits
from lesionseg.errors import LesionsegError
from lesionseg.evaluation.metrics import METRICS, count_pixels, score
from lesionseg.evaluation.report import check_report_free, write_report
from lesionseg.evaluation.sources import FolderSource, ModelSource
from lesionseg.evaluation.summary import POOLED_SIDE, Scored, summarise
from lesionseg.files import write_csv, write_file
from lesionseg.geometry import Mask, resize_mask
from lesionseg.inference.model_file import BUILTIN
from lesionseg.parallel import map_on_cores, with_progress
from lesionseg.states import Split, Status

EVALUATION_VERSION = 1


@dataclass(frozen=True)
class Request:
    """The arguments of `lesionseg evaluate`."""

    data: str | Path
    out: Path
    model: str | Path = BUILTIN
    predictions: Path | None = None
    split: str | None = None
    split_file: Path | None = None
    paper_split: bool = False
    box_error: float | None = None
    clicks: int = 0
    keep_seen: bool = False


def evaluate(request: Request) -> dict[str, Any]:
    """Score the cases, write the folder, and return the contents of its `metrics.json`."""
    check_report_free(request.out, "cases.csv")
    data = open_data(request.data)
    split, cases = _select(data, request)
    source = (
        FolderSource(request.predictions, cases)
        if request.predictions
        else ModelSource(request.model, request.box_error, request.clicks)
    )

    def was_seen(case: Case) -> bool:
        return (
            bool(source.seen) and case.image.is_file() and bool(source.seen & case.fingerprints())
        )

    unseen = [c for c, seen in zip(cases, map_on_cores(was_seen, cases), strict=True) if not seen]
    if not unseen and not request.keep_seen:
        raise LesionsegError(
            f"The model has trained or validated on all {len(cases)} cases of {data.name} "
            f"({split}), so none is left to score. Choose other data."
        )
    chosen = cases if request.keep_seen else unseen
    outcomes = map_on_cores(lambda case: _score(case, source), chosen)
    done = list(with_progress(outcomes, "Scoring", len(chosen)))
    scored = [outcome for outcome in done if isinstance(outcome, Scored)]
    unusable = [*data.problems, *(outcome for outcome in done if isinstance(outcome, str))]
    if not scored:
        raise LesionsegError.listing("No case could be scored:", unusable)

    metrics = {
        "format_version": EVALUATION_VERSION,
        "lesionseg_version": __version__,
        "data": data.name,
        "split": split,
        "averaging": "per image, at the mask's native size",
        **source.description,
        **summarise(scored),
        "seen_left_out": len(cases) - len(chosen),
        "seen_kept": len(chosen) - len(unseen),
        "missing_predictions": [case.reason for case in scored if case.status is Status.ERROR],
        "unusable_cases": unusable,
    }
    rows = ({"id": case.case.id, **case.scores, **vars(case)} for case in scored)
    (request.out / "metrics.json").unlink(missing_ok=True)  # It marks a finished evaluation.
    write_csv(request.out / "cases.csv", ["id", *METRICS, "status", "confidence", "reason"], rows)
    write_report(metrics, scored, source, request.out / "report.html")
    write_file(request.out / "metrics.json", json.dumps(metrics, indent=2))
    return metrics


def _select(data: DataSet, request: Request) -> tuple[str, list[Case]]:
    """The name of the split to score, and its cases."""
    groups = None
    if request.split_file:
        (data,), groups = apply_split_file(request.split_file, [data])
    drawn = with_splits(data, paper_split=request.paper_split, groups=groups)
    # An ISIC set whose test archive is missing must not pass its training set off as a test.
    has_test = drawn.has(Split.TEST) or data.kind.startswith("isic")
    asked = (request.split or ("test" if has_test else "all")).lower()
    split = SPLIT_WORDS.get(asked, asked)
    cases = [case for case in drawn.cases if split in (case.split, "all")]
    if not cases:
        splits = sorted({str(case.split) for case in drawn.cases})
        heading = f"{data.name} has no case in the split '{split}'. It has: {', '.join(splits)}."
        raise LesionsegError.listing(heading, list(data.problems))
    is_drawn = split != "all" and not set(cases) <= set(data.cases)
    return f"{split}, drawn with seed 0" if is_drawn else split, cases


def _score(case: Case, source: ModelSource | FolderSource) -> Scored | str:
    try:
        photo, reference = read_case(case)
    except LesionsegError as error:
        return str(error)
    mask, status, reason, confidence = source.outline(case, photo, reference)

    def small(full: Mask | None) -> Mask:
        size = (POOLED_SIDE, POOLED_SIDE)
        return np.zeros(size, bool) if full is None else resize_mask(full, size)

    pooled = count_pixels(small(mask), small(reference))
    return Scored(case, score(mask, reference), pooled, status, reason, confidence)
