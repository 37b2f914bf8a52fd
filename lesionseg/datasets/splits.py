"""Giving every case a split: the official one, the user's, or a seeded one."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from lesionseg.datasets.cases import DataSet
from lesionseg.states import Split

PAPER_SHARES = {Split.TEST: 518 / 2594, Split.VAL: 260 / 2594}
"""Of ISIC 2018's training images, in the RMMLP paper: 1816 train, 260 val, 518 test."""


def with_splits(
    data: DataSet,
    seed: int = 0,
    val_share: float = 0.1,
    paper_split: bool = False,
    groups: Mapping[str, str] | None = None,
) -> DataSet:
    """Draw the splits that `data` lacks from its training cases, or from those with no split.

    `groups` maps a case's id to its patient or lesion, whose cases stay together.
    """
    if data.kind == "isic2018" and (paper_split or not data.has(Split.TEST)):
        data = replace(data, cases=tuple(case for case in data.cases if case.split == Split.TRAIN))
        shares = PAPER_SHARES
    else:
        shares = {} if data.has(Split.VAL) else {Split.VAL: val_share}
    group_of = {case.id: (groups or {}).get(case.id, case.id) for case in data.cases}
    sizes = Counter(group_of[case.id] for case in data.cases if case.split in (Split.TRAIN, None))
    drawn = _draw(sizes, shares, seed)
    cases = (
        replace(case, split=drawn[group_of[case.id]]) if case.split in (Split.TRAIN, None) else case
        for case in data.cases
    )
    return replace(data, cases=tuple(cases))


def _draw(sizes: Counter[str], shares: Mapping[Split, float], seed: int) -> dict[str, Split]:
    """Order the groups by a seeded hash, which no listing order or library version can change."""
    queue = sorted(sizes, key=lambda group: hashlib.sha256(ascii((seed, group)).encode()).digest())
    drawn = {}
    for split, share in shares.items():
        wanted = max(round(share * sizes.total()), 1) if share else 0
        while wanted > 0 and len(queue) > 1:
            group = queue.pop()
            drawn[group] = split
            wanted -= sizes[group]
    return drawn | dict.fromkeys(queue, Split.TRAIN)
