"""Gathering the data sets of a run into checked training and validation cases."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from omegaconf import DictConfig

from lesionseg.datasets.cache import Reduced, load_reduced
from lesionseg.datasets.cases import DataSet
from lesionseg.datasets.copies import find_copies
from lesionseg.datasets.split_file import apply_split_file
from lesionseg.datasets.splits import with_splits
from lesionseg.errors import LesionsegError

log = logging.getLogger(__name__)

CACHE_ZOOM = 2
"""Cases are cached at this multiple of the network's size, which leaves room to zoom in."""


@dataclass(frozen=True)
class TrainingData:
    train: list[Reduced]
    val: list[Reduced]
    splits: list[dict[str, object]]
    """Every case with its split, as the rows that `--split-file` reads."""


def gather(sets: Sequence[DataSet], config: DictConfig, split_file: Path | None) -> TrainingData:
    """A case that is in several sets takes its mask and its split from the first of them."""
    groups = None
    if split_file:
        sets, groups = apply_split_file(split_file, sets)
    val_share = 0 if any(data.has("val") for data in sets) else config.data.val_share
    paper_split = config.data.get("paper_split", False)

    problems: list[str] = []
    kept: list[Reduced] = []
    known: set[str] = set()
    for data in sets:
        data = with_splits(data, config.data.split_seed, val_share, paper_split, groups)
        cases, unusable = load_reduced(data.cases, CACHE_ZOOM * config.model.size)
        problems += [*data.problems, *unusable]
        new = [case for case in cases if known.isdisjoint(case.fingerprints)]
        if len(new) < len(cases):
            log.info("%s: %d cases are in an earlier set too.", data.name, len(cases) - len(new))
        kept += new
        known.update(*(case.fingerprints for case in new))
    if problems:
        raise LesionsegError.listing(f"The data has {len(problems)} problem(s):", problems)

    kept = _without_leaks(kept)
    train, val = ([case for case in kept if case.case.split == split] for split in ("train", "val"))
    if not train or not val:
        raise LesionsegError(
            f"Training needs a case to train on and one to validate on, but has {len(train)} and "
            f"{len(val)}. Add cases, or change the split."
        )
    if not any(case.coverage.any() for case in train):
        raise LesionsegError("Every training mask is empty, so a model would outline nothing.")
    rows: list[dict[str, object]] = [{"image": c.case.id, "split": c.case.split} for c in kept]
    return TrainingData(train, val, rows)


def _without_leaks(cases: list[Reduced]) -> list[Reduced]:
    """Mark as unused each training picture that is also held out, under whatever name."""
    train = [case for case in cases if case.case.split == "train"]
    held_out = [case for case in cases if case.case.split != "train"]
    for i, j in find_copies(train, held_out):
        case, twin = train[i].case, held_out[j].case
        log.warning(
            "%s is left out of training: it is the same picture as %s in %s.",
            *(case.id, twin.id, twin.split),
        )
        train[i] = replace(train[i], case=replace(case, split="unused"))
    return train + held_out
