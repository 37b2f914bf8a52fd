"""Gathering the data sets of a run into checked training and validation cases."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from omegaconf import DictConfig

from lesionseg.datasets.cache import CachedCase, forget_vanished, load_cached
from lesionseg.datasets.cases import DataSet
from lesionseg.datasets.copies import find_copies
from lesionseg.datasets.split_file import SET_COLUMN, apply_split_file, read_groups
from lesionseg.datasets.splits import with_fold, with_splits
from lesionseg.errors import LesionsegError
from lesionseg.inference.segmenter import Segmenter
from lesionseg.states import Split
from lesionseg.training.teachers import teach
from lesionseg.words import counted

log = logging.getLogger(__name__)

CACHE_ZOOM = 2
"""Cases are cached at this multiple of the network's size, which leaves room to zoom in."""


@dataclass(frozen=True)
class TrainingData:
    names: list[str]
    """Of the sets that it trains on."""
    train: list[CachedCase]
    weights: list[float]
    """How often each case of `train` is shown, relative to the others."""
    val: list[CachedCase]
    splits: list[dict[str, object]]
    """Every case with its split, as the rows that `--split-file` reads."""


@dataclass(frozen=True)
class Sources:
    sets: Sequence[DataSet]
    split_file: Path | None = None
    metadata: Path | None = None
    unlabelled: Sequence[DataSet] = ()
    validation: Sequence[DataSet] = ()
    teachers: Sequence[Segmenter] = ()


def split_sets(sources: Sources, config: DictConfig) -> list[DataSet]:
    """The labelled sets, with a split for every case."""
    sets, groups, settings = sources.sets, None, config.data
    if sources.split_file:
        sets, groups = apply_split_file(sources.split_file, sets)
    if sources.metadata:
        groups = read_groups(sources.metadata, sets, check_splits=not settings.folds) | (
            groups or {}
        )
    given = sources.validation or any(data.has(Split.VAL) for data in sets)
    shares = 0 if given else settings.val_share, settings.get("paper_split", False)
    split = [with_splits(data, settings.split_seed, *shares, groups) for data in sets]
    if settings.folds:
        return with_fold(split, settings.fold, settings.folds, settings.split_seed, groups)
    return split


def gather(sources: Sources, config: DictConfig) -> TrainingData:
    """A case that is in several sets takes its mask and its split from the first of them."""
    sets, shares = split_sets(sources, config), config.data.weights
    names = [data.name for data in (*sets, *sources.unlabelled)]
    if shares is not None and len(shares) != len(names):
        raise LesionsegError(
            f"data.weights is {shares}, but needs {counted(len(names), 'number')}: one for each "
            "DATA, then one for each --unlabelled."
        )
    problems: list[str] = []
    kept: list[CachedCase] = []
    known: set[str] = set()
    set_of: dict[Path, int] = {}
    for number, data in enumerate(
        [*sets, *sources.unlabelled, *map(_held_out, sources.validation)]
    ):
        cases, unusable = load_cached(data.cases, CACHE_ZOOM * config.model.size)
        problems += [*data.problems, *unusable]
        new = [c for c in cases if number >= len(names) or known.isdisjoint(c.fingerprints)]
        if len(new) < len(cases):
            shared = counted(len(cases) - len(new), "case")
            log.info("%s shares %s with an earlier set.", data.name, shared)
        kept += new
        set_of |= {case.case.image: number for case in new}
        known.update(*(case.fingerprints for case in new))
    forget_vanished()
    if problems:
        raise LesionsegError.listing(f"The data has {counted(len(problems), 'problem')}:", problems)

    kept = _without_leaks(kept)
    train, val = (
        [case for case in kept if case.case.split == split] for split in (Split.TRAIN, Split.VAL)
    )
    if not train or not val:
        raise LesionsegError(
            f"Training needs a case to train on and one to validate on, but has {len(train)} and "
            f"{len(val)}. Add cases, or change the split."
        )
    if teachers := sources.teachers:
        # Where the teachers find nothing, it is likelier that they failed than that skin is bare.
        train = [case for case in teach(train, teachers) if case.case.mask or case.coverage.any()]
    if not any(case.coverage.any() for case in train):
        raise LesionsegError("Every training mask is empty, so a model would outline nothing.")
    used = {case.case.image: case.case.split for case in kept}
    rows: list[dict[str, object]] = [
        {
            "image": case.id,
            "split": used.get(case.image, Split.UNUSED),
            SET_COLUMN: f"{place} {data.name}",
        }
        for place, data in enumerate(sources.sets, 1)
        for case in data.cases
    ]
    weights = _weights([set_of[case.case.image] for case in train], shares)
    return TrainingData(names, train, weights, val, rows)


def _held_out(data: DataSet) -> DataSet:
    """The validation cases of a set, or all of a set that has no splits."""
    cases = [
        replace(case, split=Split.VAL) for case in data.cases if case.split in (Split.VAL, None)
    ]
    if not cases:
        raise LesionsegError(f"{data.name} has splits, but no validation cases for --validate.")
    return replace(data, cases=tuple(cases))


def _weights(sets: list[int], shares: Sequence[float] | None) -> list[float]:
    """Spread each set's share over its cases. `sets` has the number of each case's set."""
    sizes = Counter(sets)
    return [shares[number] / sizes[number] if shares else 1 for number in sets]


def _without_leaks(cases: list[CachedCase]) -> list[CachedCase]:
    """Mark as unused each training picture that is also held out, under whatever name."""
    train = [case for case in cases if case.case.split is Split.TRAIN]
    held_out = [case for case in cases if case.case.split is not Split.TRAIN]
    for i, j in find_copies(train, held_out):
        case, twin = train[i].case, held_out[j].case
        log.warning(
            "%s is left out of training: it is the same picture as %s in %s.",
            *(case.id, twin.id, twin.split),
        )
        train[i] = replace(train[i], case=replace(case, split=Split.UNUSED))
    return train + held_out
