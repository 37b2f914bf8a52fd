"""Paired comparison of evaluations on the cases that they share.

Each folder that is given is one row. Its evaluations are sorted into data sets by their cases, and
several of one data set are that row's seeds.
"""

import json
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lesionseg.errors import LesionsegError
from lesionseg.evaluation.caveats import caveats_of
from lesionseg.evaluation.figures import write_figures
from lesionseg.evaluation.metrics import METRICS
from lesionseg.evaluation.report import check_report_free
from lesionseg.evaluation.stored import Evaluation, read_evaluations
from lesionseg.evaluation.summary import bootstrap_interval
from lesionseg.evaluation.tables import as_latex, as_markdown
from lesionseg.files import write_file
from lesionseg.geometry import Array
from lesionseg.pages import write_page
from lesionseg.words import counted

COMPARISON_VERSION = 2
CASES_SHOWN = 5
LOWER_IS_BETTER = ("hd95_px",)


def compare(folders: Sequence[Path], metric: str, out: Path) -> dict[str, Any]:
    """Write `comparison.json`, its report, tables and figures, and return the first's contents."""
    if metric not in METRICS:
        raise LesionsegError(f"'{metric}' is not one of {', '.join(METRICS)}.")
    check_report_free(out, "comparison.json")
    rows = [read_evaluations(folder) for folder in folders]
    shared = os.path.commonpath([folder.resolve().parent for folder in folders])
    names = [folder.resolve().relative_to(shared).as_posix() for folder in folders]
    by_content = all(evaluation.has_fingerprints for row in rows for evaluation in row)
    scores = {e: _scores(e, metric, by_content) for row in rows for e in row}

    groups: list[list[Evaluation]] = []
    for evaluation, own in scores.items():
        # By far the most, since two public sets may well have some cases in common.
        alike = (
            g
            for g in groups
            if len(own.keys() & scores[g[0]].keys()) > 0.8 * min(len(own), len(scores[g[0]]))
        )
        if group := next(alike, None):
            group.append(evaluation)
        else:
            groups.append([evaluation])
    sets, labels = [], Counter[str]()
    for group in groups:
        seeds = [[e for e in row if e in group] for row in rows]
        if all(seeds):
            labels[data := group[0].metrics["data"]] += 1
            label = data if labels[data] == 1 else f"{data} ({labels[data]})"
            sets.append(_compare_on(label, names, seeds, scores, metric))
    if not sets:
        data = ", ".join(group[0].metrics["data"] for group in groups)
        raise LesionsegError(f"These evaluations are of different data, or of other masks: {data}.")
    left_out = [g[0].metrics["data"] for g in groups if not all(set(g) & set(row) for row in rows)]

    points = [entry.pop("points") for entry in sets]
    # The first set's keys stand at the top as well, where a comparison of one set has them.
    comparison = {"format_version": COMPARISON_VERSION, "metric": metric, **sets[0], "sets": sets}
    comparison["sets_left_out"] = left_out
    write_file(out / "comparison.json", json.dumps(comparison, indent=2))
    write_file(out / "table.md", as_markdown(comparison))
    write_file(out / "table.tex", as_latex(comparison))
    figures = write_figures(comparison, points, out / "figures")
    write_page("comparison.html", out / "report.html", c=comparison, figures=figures, names=METRICS)
    return comparison


def _scores(
    evaluation: Evaluation, metric: str, by_content: bool
) -> dict[object, tuple[str, float]]:
    """The id and the score of each case, by what it is known by in other evaluations."""
    scores, times = {}, Counter[object]()
    for row in evaluation.cases:
        key = row["fingerprint"] if by_content else (evaluation.metrics["data"], row["id"])
        times[key] += 1
        scores[key, times[key]] = row["id"], float(row[metric])
    return scores  # type: ignore[return-value]


def _compare_on(
    data: str,
    names: list[str],
    seeds: list[list[Evaluation]],
    scores: dict[Evaluation, dict[object, tuple[str, float]]],
    metric: str,
) -> dict[str, Any]:
    every = [scores[evaluation] for row in seeds for evaluation in row]
    keys = sorted(
        (key for key in every[0] if all(key in other for other in every)), key=every[0].__getitem__
    )
    if len(keys) < 2:
        raise LesionsegError(
            f"These evaluations share {counted(len(keys), 'case')}, too few to compare."
        )
    ids = [every[0][key][0] for key in keys]
    values = [np.array([[scores[e][key][1] for key in keys] for e in row]) for row in seeds]
    entries: list[dict[str, Any]] = []
    for name, row, runs in zip(names, seeds, values, strict=True):
        entry = {
            "name": name,
            "runs": len(runs),
            "mean": runs.mean(),
            "sd": runs.mean(1).std(ddof=1) if len(runs) > 1 else None,
            "caveats": list(dict.fromkeys(text for e in row for text in caveats_of(e.metrics))),
        }
        entries.append(
            entry | (_against(values[0].mean(0), runs.mean(0), ids, metric) if entries else {})
        )
    return {
        "data": data,
        "split": seeds[0][0].metrics.get("split", "all"),
        "n": len(keys),
        "not_shared": len(set().union(*every)) - len(keys),
        "first": entries[0],
        "others": entries[1:],
        "points": [runs.mean(0) for runs in values],
    }


def _against(first: Array, other: Array, ids: list[str], metric: str) -> dict[str, Any]:
    differences = other - first
    gains = -differences if metric in LOWER_IS_BETTER else differences
    low, high = interval = bootstrap_interval(differences)
    order = gains.argsort(kind="stable")
    return {
        "difference": differences.mean(),
        "ci95": interval,
        "verdict": "within noise"
        if low <= 0 <= high
        else "better"
        if gains.mean() > 0
        else "worse",
        "worse_cases": [[ids[i], first[i], other[i]] for i in order[:CASES_SHOWN] if gains[i] < 0],
        "better_cases": [
            [ids[i], first[i], other[i]] for i in order[::-1][:CASES_SHOWN] if gains[i] > 0
        ],
    }
