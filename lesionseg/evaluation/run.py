"""One evaluation, from its command line to its folder."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from lesionseg import __version__
from lesionseg.datasets.cases import SPLIT_WORDS, Case, DataSet
from lesionseg.datasets.checks import check_polarity, read_case
from lesionseg.datasets.layouts import open_data
from lesionseg.datasets.signatures import find_same, from_text, signature_of
from lesionseg.datasets.split_file import apply_split_file
from lesionseg.datasets.splits import with_splits
from lesionseg.errors import LesionsegError
from lesionseg.evaluation.groups import Columns, read_columns, score_groups
from lesionseg.evaluation.metrics import METRICS, count_pixels, score
from lesionseg.evaluation.report import check_report_free, write_report
from lesionseg.evaluation.sources import FolderSource, MaskSource, ModelSource
from lesionseg.evaluation.summary import POOLED_SIDE, Scored, summarise
from lesionseg.files import write_csv, write_file
from lesionseg.geometry import resize_mask
from lesionseg.inference.model_file import BUILTIN, find_models
from lesionseg.inference.segmenter import Segmenter
from lesionseg.parallel import map_on_cores, with_progress
from lesionseg.states import Split, Status
from lesionseg.words import counted

EVALUATION_VERSION = 2
CASE_COLUMNS = ["id", *METRICS, "status", "confidence", "reason", "area_ratio", "fingerprint"]


@dataclass(frozen=True)
class Request:
    """The arguments of `lesionseg evaluate`."""

    data: str | Path
    out: Path
    model: Sequence[str | Path] = ()
    masks: Path | None = None
    predictions: Path | None = None
    split: str | None = None
    split_file: Path | None = None
    paper_split: bool = False
    box_error: float | None = None
    clicks: int = 0
    keep_seen: bool = False
    metadata: Path | None = None
    by: Sequence[str] = ()
    pooled: bool = False
    normalise: tuple[Sequence[float], Sequence[float]] | None = None

    def for_each_member(self) -> list["Request"]:
        paths = [path for model in self.model or [BUILTIN] for path in find_models(model)]
        return [replace(self, model=[p], out=self.out / str(n)) for n, p in enumerate(paths)]


def evaluate(request: Request) -> dict[str, Any]:
    """Score the cases, write the folder, and return the contents of its `metrics.json`."""
    check_report_free(request.out, "cases.csv")
    data = open_data(request.data, masks=request.masks)
    split, cases = _select(data, request)
    columns = read_columns(request.metadata, request.by, cases)
    source: MaskSource
    if request.predictions:
        source = FolderSource(request.predictions, cases)
    else:
        segmenter = Segmenter(request.model or BUILTIN, 1, request.normalise)
        source = ModelSource(segmenter, request.box_error, request.clicks)
    return score_cases(replace(data, cases=tuple(cases)), split, source, request, columns)


def score_cases(
    data: DataSet, split: str, source: MaskSource, request: Request, columns: Columns
) -> dict[str, Any]:
    marks = frozenset(source.model.seen if source.model else ())

    def is_marked(case: Case) -> bool:
        return bool(marks) and case.image.is_file() and bool(marks & case.fingerprints())

    cases = data.cases
    seen = {c for c, marked in zip(cases, map_on_cores(is_marked, cases), strict=True) if marked}
    chosen = [case for case in cases if request.keep_seen or case not in seen]
    done = list(
        with_progress(map_on_cores(lambda c: _score(c, source), chosen), "Scoring", len(chosen))
    )
    scored = [outcome for outcome in done if isinstance(outcome, Scored)]
    errors = [outcome for outcome in done if isinstance(outcome, LesionsegError)]
    check_polarity(errors, len(chosen))
    check_polarity([case.error for case in scored if case.error], len(scored))
    known = from_text(source.model.signatures if source.model else "")
    seen.update(scored[index].case for index in find_same([s.signature for s in scored], known))
    scored = [case for case in scored if request.keep_seen or case.case not in seen]
    unusable = [*data.problems, *map(str, errors)]
    if not scored and len(seen) == len(cases):
        raise LesionsegError(
            f"The model has trained or validated on all {len(cases)} cases of {data.name} "
            f"({split}), so none is left to score. Choose other data, or add --keep-seen."
        )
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
        "by": score_groups(scored, columns),
        "seen_left_out": len(seen) * (not request.keep_seen),
        "seen_kept": len(seen) * request.keep_seen,
        "missing_predictions": [case.reason for case in scored if case.status is Status.ERROR],
        "unusable_cases": unusable,
        "warnings": source.warnings + _emptiness(scored),
    }
    rows = ({"id": c.case.id, **c.scores, **vars(c), "area_ratio": c.area_ratio} for c in scored)
    (request.out / "metrics.json").unlink(missing_ok=True)  # It marks a finished evaluation.
    write_csv(request.out / "cases.csv", CASE_COLUMNS, rows)
    write_report(metrics, scored, source, request.pooled, request.out / "report.html")
    write_file(request.out / "metrics.json", json.dumps(metrics, indent=2))
    return metrics


def _emptiness(scored: Sequence[Scored]) -> list[str]:
    empty = sum(case.status is None and case.area_ratio == 0 for case in scored)
    text = "The predicted mask is empty for {}. In a grey file, lesion is above 128."
    return [text.format(counted(empty, "case"))] if empty else []


def _select(data: DataSet, request: Request) -> tuple[str, list[Case]]:
    """The name of the split to score, and its cases."""
    groups = None
    if request.split_file:
        (data,), groups = apply_split_file(request.split_file, [data])
    drawn = with_splits(data, paper_split=request.paper_split, groups=groups)
    # A set whose test masks are missing must not pass its training set off as a test.
    has_test = drawn.has(Split.TEST) or data.has_bare_test or data.kind.startswith("isic")
    asked = (request.split or ("test" if has_test else "all")).lower()
    split = SPLIT_WORDS.get(asked, asked)
    cases = [case for case in drawn.cases if split in (case.split, "all")]
    if not cases:
        splits = ", ".join(sorted({str(case.split) for case in drawn.cases})) or "none"
        heading = f"{data.name} has no case with a mask in the split '{split}'. It has: {splits}."
        raise LesionsegError.listing(heading, list(data.problems))
    is_drawn = split != "all" and not set(cases) <= set(data.cases)
    return f"{split}, drawn with seed 0" if is_drawn else split, cases


def _score(case: Case, source: MaskSource) -> Scored | LesionsegError:
    try:
        photo, reference = read_case(case)
    except LesionsegError as error:
        return error
    mask, status, reason, confidence, fault = source.outline(case, photo, reference)
    drawn = np.zeros_like(reference) if mask is None else mask
    small = [resize_mask(full, (POOLED_SIDE, POOLED_SIDE)) for full in (drawn, reference)]
    # Of the photo's file and of the reference, whatever they and their folders are called.
    content = "".join(case.fingerprints(by_id=False)).encode() + np.packbits(reference).tobytes()
    return Scored(
        case,
        score(mask, reference),
        count_pixels(drawn, reference),
        count_pixels(*small),
        status,
        reason,
        confidence,
        fault,
        signature_of(photo.image),
        hashlib.sha256(content).hexdigest()[:16],
    )
