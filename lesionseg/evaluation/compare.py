"""Paired comparison of evaluations on the cases that they share."""

import csv
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lesionseg.errors import LesionsegError, check_format
from lesionseg.evaluation.metrics import METRICS
from lesionseg.evaluation.report import check_report_free
from lesionseg.evaluation.run import EVALUATION_VERSION
from lesionseg.evaluation.summary import bootstrap_interval
from lesionseg.files import write_file
from lesionseg.pages import write_page

COMPARISON_VERSION = 1
DISAGREEMENTS_SHOWN = 10


def compare(folders: Sequence[Path], metric: str, out: Path) -> dict[str, Any]:
    """Write `comparison.json` and its report, and return the former's contents."""
    if metric not in METRICS:
        raise LesionsegError(f"'{metric}' is not one of {', '.join(METRICS)}.")
    check_report_free(out, "comparison.json")
    sets, scores = zip(*(_read(folder, metric) for folder in folders), strict=True)
    if len(set(sets)) > 1:
        # Two sets may well use the same ids for other photos, or for other reference masks.
        raise LesionsegError(f"These evaluations are of different data: {', '.join(sets)}.")
    ids = sorted(set.intersection(*map(set, scores)))
    if len(ids) < 2:
        raise LesionsegError(f"These evaluations share {len(ids)} cases, too few to compare.")
    values = np.array([[by_id[case] for case in ids] for by_id in scores])
    shared = os.path.commonpath([folder.resolve().parent for folder in folders])
    names = [folder.resolve().relative_to(shared).as_posix() for folder in folders]

    others = []
    for name, row in zip(names[1:], values[1:], strict=True):
        differences = row - values[0]
        low, high = interval = bootstrap_interval(differences)
        widest = np.argsort(-np.abs(differences))[:DISAGREEMENTS_SHOWN]
        others.append(
            {
                "name": name,
                "mean": row.mean(),
                "difference": differences.mean(),
                "ci95": interval,
                "verdict": "within noise" if low <= 0 <= high else "higher" if low > 0 else "lower",
                "disagreements": [[ids[i], values[0, i], row[i]] for i in widest],
            }
        )
    comparison = {
        "format_version": COMPARISON_VERSION,
        "data": sets[0],
        "metric": metric,
        "n": len(ids),
        "not_shared": len(set().union(*scores)) - len(ids),
        "first": {"name": names[0], "mean": values[0].mean()},
        "others": others,
    }
    write_file(out / "comparison.json", json.dumps(comparison, indent=2))
    top = max(values.max(), 1)
    points = (values / top).round(3).tolist()
    write_page("comparison.html", out / "report.html", c=comparison, points=points, top=top)
    return comparison


def _read(folder: Path, metric: str) -> tuple[str, dict[str, float]]:
    """The name of the data, and each case's score."""
    if not (folder / "metrics.json").is_file():
        raise LesionsegError(f"{folder} is not a folder that `lesionseg evaluate` wrote.")
    metrics = json.loads((folder / "metrics.json").read_bytes())
    check_format(metrics["format_version"], EVALUATION_VERSION, folder)
    with (folder / "cases.csv").open(encoding="utf-8-sig", newline="") as file:
        return metrics["data"], {row["id"]: float(row[metric]) for row in csv.DictReader(file)}
