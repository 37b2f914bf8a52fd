"""COCO's run-length encoding of a mask: column by column, starting with a run of skin."""

import numpy as np

from lesionseg.geometry import Mask, Size
from lesionseg.region import Region


def encode_runs(region: Region, size: Size) -> str:
    """In COCO's compressed text."""
    padded = np.pad(region.pixels.T, ((0, 0), (1, 1)))
    columns, rows = np.nonzero(padded[:, 1:] != padded[:, :-1])
    places, times = np.unique((columns + region.x) * size[1] + rows + region.y, return_counts=True)
    # A run that ends at the foot of one column and goes on at the head of the next is one run.
    runs = np.diff(places[times == 1], prepend=0, append=size[0] * size[1]).tolist()
    letters = []
    for index, run in enumerate(runs if runs[-1] else runs[:-1]):
        value, more = run - (runs[index - 2] if index > 2 else 0), True
        while more:
            bits, value = value & 31, value >> 5
            more = value != (-1 if bits & 16 else 0)
            letters.append(chr(48 + bits + 32 * more))
    return "".join(letters)


def decode_runs(counts: str | list[int], size: Size) -> Mask:
    runs = counts if isinstance(counts, list) else _numbers(counts)
    if sum(runs) != size[0] * size[1] or min(runs) < 0:
        raise ValueError("its runs do not add up to the picture")
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(size).T


def _numbers(text: str) -> list[int]:
    runs: list[int] = []
    value = shift = 0
    for letter in text:
        bits = ord(letter) - 48
        value, shift = value | (bits & 31) << shift, shift + 5
        if not bits & 32:
            value -= (1 << shift) * bool(bits & 16)
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs
