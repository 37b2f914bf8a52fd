"""Finding the cases of one list that show a picture of another."""

from collections.abc import Iterator, Sequence

from lesionseg.datasets.cache import CachedCase
from lesionseg.datasets.signatures import find_same


def find_copies(
    cases: Sequence[CachedCase], others: Sequence[CachedCase]
) -> Iterator[tuple[int, int]]:
    """(i, j) for each `cases[i]` that shows the same picture as `others[j]`."""
    alike = find_same([case.signature for case in cases], [other.signature for other in others])
    by_mark = {mark: j for j, other in enumerate(others) for mark in other.fingerprints}
    for i, case in enumerate(cases):
        if marks := case.fingerprints & by_mark.keys():
            yield i, by_mark[min(marks)]
        elif i in alike:
            yield i, alike[i]
