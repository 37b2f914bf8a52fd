"""Finding rows of short, parallel, dark strokes: the places where a ruler may lie."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from lesionseg.geometry import Array

FAINTEST = 7
"""A stroke is at least this many grey levels darker than what lies beside it."""
MOST_STROKES = 700
FEWEST_STROKES = 6
MOST_ROWS = 4
ANGLES = 360
"""The directions that a row may take, over half a turn."""
SLANT = 14
"""A stroke may be so many of those off square to its row."""
BAND = 4
"""The width in pixels of the lines along which strokes are counted."""


class Row(NamedTuple):
    """Points are complex numbers, x + iy."""

    start: complex
    direction: complex
    """Of length 1."""
    length: float
    tick: float
    """The length of its longer strokes."""


class _Strokes(NamedTuple):
    centres: Array
    normals: Array
    """The angle of the row that each could belong to."""
    lengths: Array
    weights: Array


def find_rows(grey: Array) -> Iterator[Row]:
    """The likeliest first."""
    strokes = _strokes(grey)
    if len(strokes.centres) < FEWEST_STROKES:
        return
    # Each stroke votes for the lines that would cross it squarely, near its middle or its ends.
    steps = np.rint(strokes.normals * ANGLES / np.pi).astype(int)[:, None] + np.arange(
        -SLANT, SLANT + 1
    )
    angles = steps % ANGLES
    reach = int(np.hypot(*grey.shape)) // BAND + 16
    across = (strokes.centres[:, None] * np.exp(-1j * np.pi * angles / ANGLES)).imag
    spread = np.minimum(strokes.lengths / 3, 3 * BAND)[:, None, None] * (-1, 0, 1)
    cells = angles[..., None] * 2 * reach + ((across[..., None] + spread) / BAND + reach).astype(
        int
    )
    counted = np.diff(cells, prepend=-1) != 0
    free = np.ones(len(cells), bool)
    for _ in range(MOST_ROWS):
        votes = (counted * (free * strokes.weights)[:, None, None]).ravel()
        best = np.bincount(cells.ravel(), votes).argmax()
        members = free & (cells == best).any((1, 2))
        if members.sum() < FEWEST_STROKES:
            return
        direction = np.exp(1j * np.pi * (best // (2 * reach)) / ANGLES)
        row = _row(strokes.centres[members], strokes.lengths[members], direction)
        yield row
        aside = np.abs(((strokes.centres - row.start) / row.direction).imag)
        free &= ~members & (aside > row.tick / 2)


def _row(centres: Array, lengths: Array, direction: complex) -> Row:
    along, across = (centres / direction).real, (centres / direction).imag
    # The ends of a ruler's ticks lie on one line, on one side or the other.
    first, second = np.triu_indices(min(len(along), 40), 1)
    order = along.argsort()[np.linspace(0, len(along) - 1, min(len(along), 40)).astype(int)]
    run = along[order][second] - along[order][first]
    far = run > np.median(run) * 0.7
    fits = []
    for side in (-0.5, 0, 0.5):
        ends = across + side * lengths
        slope = (
            np.median((ends[order][second] - ends[order][first])[far] / run[far])
            if far.any()
            else 0
        )
        rest = ends - slope * along
        fits.append((np.median(np.abs(rest - np.median(rest))), slope))
    direction *= np.exp(1j * np.arctan(min(fits)[1]))
    along, across = (centres / direction).real, (centres / direction).imag
    start = complex(along.min(), np.median(across)) * direction
    return Row(start, direction, float(np.ptp(along)), float(np.percentile(lengths, 85)))


def _strokes(grey: Array) -> _Strokes:
    dark = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((7, 7), np.uint8))
    level = max(FAINTEST, 2.5 * float(np.median(dark[::8, ::8])) + 3)
    nearby = cv2.dilate(dark, np.ones((3, 3), np.uint8))
    marked = cv2.compare(dark, cv2.max(nearby // 2, level), cv2.CMP_GT)
    places = np.flatnonzero(marked != 0)
    # Where a tick meets its baseline the picture has no one direction, and there they are parted.
    doubled = _directions(dark, places)
    straight = np.abs(doubled) > 0.6
    marked.ravel()[places[~straight]] = 0
    places, doubled = places[straight], doubled[straight]
    count, labels = cv2.connectedComponents(marked, connectivity=8)
    own: Array = labels.ravel()[places]

    def total(values: Array) -> Array:
        return np.bincount(own, values.real, count) + 1j * np.bincount(own, values.imag, count)

    sizes = np.bincount(own, minlength=count).clip(1)
    points = places % grey.shape[1] + 1j * (places // grey.shape[1])
    centres, turn = total(points) / sizes, total(doubled) / sizes
    offsets = points - centres[own]
    stretch = total(offsets**2) / sizes
    lengths = np.sqrt(12 * np.abs(stretch) + 1)
    darkness = np.bincount(own, dark.ravel()[places], count) / sizes
    # Long in the direction that its edges run, and too short for a hair.
    usable = (lengths >= 3.3) & (lengths < max(grey.shape) / 7) & (np.abs(turn) > 0.7)
    usable &= (stretch * turn.conj()).real < -0.8 * np.abs(stretch * turn)
    weights = np.sqrt(darkness * np.minimum(lengths, 12)) * usable
    kept = np.argsort(-weights)[: min(int(usable.sum()), MOST_STROKES)]
    return _Strokes(
        centres[kept],
        np.angle(turn - 0.5 * stretch / (np.abs(stretch) + 1e-6))[kept] / 2,
        lengths[kept],
        weights[kept],
    )


def _directions(grey: Array, places: Array) -> Array:
    """The gradient round each place, with its angle doubled. Of length 1 where all of it agrees."""
    slopes, width = cv2.spatialGradient(grey), grey.shape[1]
    xx, yy, xy = np.zeros((3, len(places)), np.float32)
    for step in (row + column for row in (-width, 0, width) for column in (-1, 0, 1)):
        dx, dy = (slope.take(places + step, mode="clip").astype(np.float32) for slope in slopes)
        xx += dx * dx
        yy += dy * dy
        xy += dx * dy
    return (xx - yy + 2j * xy) / (xx + yy + 9)
