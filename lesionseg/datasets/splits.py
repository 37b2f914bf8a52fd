"""Giving every case a split: the official one, the user's, or a seeded one."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from lesionseg.datasets.cases import Case, DataSet
from lesionseg.errors import LesionsegError
from lesionseg.states import Split

PAPER_SHARES = {Split.TEST: 518 / 2594, Split.VAL: 260 / 2594}
"""Of ISIC 2018's training images, in the RMMLP paper: 1816 train, 260 val, 518 test."""


def with_splits(
    data: DataSet,
    seed: int = 0,
    val_share: float = 0.1,
    paper_split: bool = False,
    groups: Mapping[Path, str] | None = None,
) -> DataSet:
    """Draw the splits that `data` lacks from its training cases, or from those with no split.

    `groups` maps a case's photo to its patient or lesion, whose cases stay together.
    """
    if data.kind == "isic2018" and (paper_split or not data.has(Split.TEST)):
        data = replace(data, cases=tuple(case for case in data.cases if case.split == Split.TRAIN))
        shares = PAPER_SHARES
    else:
        shares = {} if data.has(Split.VAL) else {Split.VAL: val_share}
    group_of = {case.id: (groups or {}).get(case.image, case.id) for case in data.cases}
    sizes = Counter(group_of[case.id] for case in data.cases if case.split in (Split.TRAIN, None))
    drawn = _draw(sizes, shares, seed)
    cases = (
        replace(case, split=drawn[group_of[case.id]]) if case.split in (Split.TRAIN, None) else case
        for case in data.cases
    )
    return replace(data, cases=tuple(cases))


def with_fold(
    sets: Sequence[DataSet], fold: int, folds: int, seed: int, groups: Mapping[Path, str] | None
) -> list[DataSet]:
    """Share out every case but the test cases between the folds, and validate on `fold`."""
    pool = [case for data in sets for case in data.cases if case.split is not Split.TEST]
    group_of = {case: (groups or {}).get(case.image, case.id) for case in pool}
    sizes, filled, place = Counter(group_of.values()), [0] * folds, {}
    if len(sizes) < folds:
        raise LesionsegError(f"{folds} folds need as many patients or cases, not {len(sizes)}.")
    for group in sorted(_shuffled(sizes, seed), key=lambda group: -sizes[group]):
        place[group] = filled.index(min(filled))
        filled[place[group]] += sizes[group]

    def split(case: Case) -> Case:
        if case not in group_of:
            return case
        return replace(case, split=Split.VAL if place[group_of[case]] == fold else Split.TRAIN)

    return [replace(data, cases=tuple(map(split, data.cases))) for data in sets]


def _shuffled(groups: Iterable[str], seed: int) -> list[str]:
    """By a seeded hash, which no listing order or library version can change."""
    return sorted(groups, key=lambda group: hashlib.sha256(ascii((seed, group)).encode()).digest())


def _draw(sizes: Counter[str], shares: Mapping[Split, float], seed: int) -> dict[str, Split]:
    queue = _shuffled(sizes, seed)
    drawn = {}
    for split, share in shares.items():
        wanted = max(round(share * sizes.total()), 1) if share else 0
        while wanted > 0 and len(queue) > 1:
            group = queue.pop()
            drawn[group] = split
            wanted -= sizes[group]
    return drawn | dict.fromkeys(queue, Split.TRAIN)
