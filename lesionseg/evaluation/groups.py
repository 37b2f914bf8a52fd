"""Scores within groups of cases: by a column of a table, or by the lesion's size."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lesionseg.datasets.cases import Case
from lesionseg.errors import LesionsegError
from lesionseg.evaluation.summary import Scored, bootstrap_interval
from lesionseg.tables import Names, column_key, read_table, rows_by_photo

SIZE = "size"
SIZES = {0.02: "under 2% of the photo", 0.1: "2 to 10%", 0.3: "10 to 30%", np.inf: "over 30%"}
MOST_NUMBERS = 10
"""A column with more different numbers than this is cut at its quartiles."""
BLANK = "(not given)"

Columns = dict[str, dict[Case, str] | None]
"""Each case's cell in each column. None stands for the reference's size."""


def read_columns(metadata: Path | None, by: Sequence[str], cases: Sequence[Case]) -> Columns:
    named = [column for column in by if column_key(column) != SIZE]
    if bool(metadata) != bool(named) and not (metadata and by):
        raise LesionsegError(
            "--metadata and --by COLUMN go together. Only --by size needs no table."
        )
    columns: Columns = dict.fromkeys(by)
    for column in named:
        assert metadata is not None
        table = read_table(metadata, [key := column_key(column)], f"a '{column}' column")
        rows = rows_by_photo(metadata, table, Names((case, case.id, case.image) for case in cases))
        columns[column] = {case: row.get([key]) for case, row in rows.items()}
    return columns


def score_groups(cases: Sequence[Scored], columns: Columns) -> dict[str, list[dict[str, Any]]]:
    scores = {}
    for column, cells in columns.items():
        labels = _sizes(cases) if cells is None else _labels([cells.get(c.case, "") for c in cases])
        groups = defaultdict(list)
        for case, label in zip(cases, labels, strict=True):
            groups[label].append(case)
        scores[column] = [_scores(label, groups[order, label]) for order, label in sorted(groups)]
    return scores


def _scores(label: str, cases: list[Scored]) -> dict[str, Any]:
    values = {name: np.array([case.scores[name] for case in cases]) for name in ("dice", "iou")}
    return {
        "group": label,
        "n": len(cases),
        **{name: float(column.mean()) for name, column in values.items()},
        "ci95": {name: bootstrap_interval(v) for name, v in values.items()}
        if len(cases) > 1
        else None,
    }


def _sizes(cases: Sequence[Scored]) -> list[tuple[float, str]]:
    shares = ((case.counts.tp + case.counts.fn) / sum(case.counts) for case in cases)
    return [next(size for size in SIZES.items() if share < size[0]) for share in shares]


def _labels(cells: list[str]) -> list[tuple[float, str]]:
    """The place and the name of each cell's group."""
    blank = np.inf, BLANK
    try:
        numbers = {cell: float(cell.replace(",", ".")) for cell in cells if cell}
    except ValueError:
        spellings = {cell.casefold(): cell for cell in reversed(cells)}
        return [(0, spellings[cell.casefold()]) if cell else blank for cell in cells]
    numbers = {cell: number for cell, number in numbers.items() if np.isfinite(number)}
    if len(set(numbers.values())) <= MOST_NUMBERS:
        return [
            (numbers[cell], f"{numbers[cell]:g}") if cell in numbers else blank for cell in cells
        ]
    given = np.array([numbers[cell] for cell in cells if cell in numbers])
    cuts = np.quantile(given, [0.25, 0.5, 0.75])

    def quartile(number: float) -> tuple[float, str]:
        own = given[cuts.searchsorted(given) == cuts.searchsorted(number)]
        return own.min(), f"{own.min():g} to {own.max():g}"

    return [quartile(numbers[cell]) if cell in numbers else blank for cell in cells]
