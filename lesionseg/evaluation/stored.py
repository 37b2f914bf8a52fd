"""Reading evaluations back from their folders."""

import csv
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lesionseg.errors import LesionsegError, check_format
from lesionseg.evaluation.run import EVALUATION_VERSION


@dataclass(frozen=True, eq=False)
class Evaluation:
    metrics: dict[str, Any]
    cases: list[dict[str, str]]

    @property
    def has_fingerprints(self) -> bool:
        """Format version 1 knew a case by its set's name and its id alone."""
        return "fingerprint" in self.cases[0]


def read_evaluations(folder: Path) -> list[Evaluation]:
    """The one that `folder` is, or all those below it."""
    own = folder / "metrics.json"
    paths = [own] if own.is_file() else sorted(folder.rglob("metrics.json"))
    if not paths:
        raise LesionsegError(f"{folder} is not a folder that `lesionseg evaluate` wrote.")
    evaluations = []
    for path in paths:
        metrics = json.loads(path.read_bytes())
        check_format(metrics["format_version"], EVALUATION_VERSION, path.parent)
        with path.with_name("cases.csv").open(encoding="utf-8-sig", newline="") as file:
            evaluations.append(Evaluation(metrics, list(csv.DictReader(file))))
    return evaluations
