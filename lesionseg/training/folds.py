"""Scoring every case with the model of the fold that held it out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lesionseg.errors import LesionsegError
from lesionseg.evaluation import run as evaluation
from lesionseg.evaluation.sources import FoldSource
from lesionseg.inference.segmenter import Segmenter, hash_of
from lesionseg.states import Split
from lesionseg.training.data import split_sets
from lesionseg.training.run import Request
from lesionseg.training.run_folder import RunFolder

OUT_OF_FOLD = "out-of-fold"


def with_folds(request: Request, folds: int) -> Request:
    if folds < 2:
        raise LesionsegError(f"--folds takes a number from 2 up, not {folds}.")
    if request.validation:
        raise LesionsegError("Each fold validates on its own cases, so leave out --validate.")
    return replace(
        request, overrides=[*request.overrides, f"data.folds={folds}", f"data.fold=range({folds})"]
    )


def score_out_of_fold(request: Request, runs: Sequence[Path]) -> list[tuple[Path, dict[str, Any]]]:
    """One evaluation for each set of folds: there are several if other settings were swept too."""
    assert request.out is not None
    sources, families = request.sources(), dict[str, list[RunFolder]]()
    for run in (RunFolder(path) for path in runs if RunFolder(path).finished):
        config = run.saved_config()
        if config.data.folds:
            config.data.fold = 0
            families.setdefault(str(config), []).append(run)
    scored = []
    for number, family in enumerate(families.values()):
        held_out, models = {}, {}
        for run in family:
            segmenter, sets = (
                Segmenter(run.path, threads=1),
                split_sets(sources, run.saved_config()),
            )
            for case in (case for data in sets for case in data.cases if case.split is Split.VAL):
                held_out[case.image], models[case.image] = case, segmenter
        out = request.out / OUT_OF_FOLD / (str(number) if len(families) > 1 else "")
        data = replace(
            sources.sets[0],
            name="+".join(s.name for s in sources.sets),
            cases=tuple(held_out.values()),
        )
        source = FoldSource(models, hash_of(sorted({model.path for model in models.values()})))
        split = f"out of {len(family)} folds"
        scored.append(
            (
                out,
                evaluation.score_cases(data, split, source, evaluation.Request(data.name, out), {}),
            )
        )
    return scored
