"""Telling what a ruler's ticks are worth. Where that is in doubt, there is no scale.

A reticle of 10 mm in tenths looks just like 10 cm of a paper ruler. They are told apart by what
they lie on, and by whether the long ticks are numbered.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from lesionseg.geometry import Array, Box, Image, fit_within, resize, size_of
from lesionseg.images.photos import Photo
from lesionseg.ruler.rows import find_rows
from lesionseg.ruler.ticks import Strip, Ticks, find_ticks
from lesionseg.scale import Scale, ScaleSource

FIELDS_MM = (8, 50)
"""The least and the most that a dermatoscope shows across its photo."""
PAPER_DIFFERENCE = 9
"""Paper differs from skin by at least this in CIELAB's a and b, or by twice this in lightness."""
READ_OVER_MM = 20
"""A paper ruler bends, so only so much of it is read, nearest the lesion."""
AGREEMENT = 0.12
MM_PER_INCH = 25.4
DETAIL_SIDE = 1800


class _Reading(NamedTuple):
    pixels_per_mm: float
    marks: Array
    """The counted ticks, a millimetre apart, as x + iy."""
    distance: float
    """From the lesion."""


def read_ruler(photo: Photo, lesion: Box | None) -> Scale | None:
    """The scale of the ruler in the photo, if there is one and its ticks' worth is sure."""
    if photo.spacing.aspect != 1:
        return None
    lesion = lesion or Box(0, 0, *photo.size).grown(-0.4)
    image = photo.image
    readings = list(_readings(image, lesion.scaled(photo.size, size_of(image))))
    if not readings and max(size_of(image)) > 500:  # Ticks seen from close by are broad.
        image = cv2.pyrDown(image)
        readings = list(_readings(image, lesion.scaled(photo.size, size_of(image))))
    elif not any(readings) and size_of(image) != photo.size:
        image = photo.detailed(DETAIL_SIDE)
        image = resize(image, fit_within(size_of(image), 2 * DETAIL_SIDE))
        readings = list(_readings(image, lesion.scaled(photo.size, size_of(image))))
    if (reading := _agreed(list(filter(None, readings)))) is None:
        return None
    zoom = np.divide(photo.size, size_of(image))
    marks = (np.column_stack([reading.marks.real, reading.marks.imag]) + 0.5) * zoom
    mm = float(1 / (zoom.mean() * reading.pixels_per_mm))
    return Scale(mm, mm, ScaleSource.READ, tuple(map(tuple, marks.round(1).tolist())))


def _agreed(readings: list[_Reading]) -> _Reading | None:
    if not readings:
        return None
    finest = min(reading.pixels_per_mm for reading in readings)
    # The other side of a ruler may be in tenths of an inch.
    metric = [
        r for r in readings if abs(r.pixels_per_mm / finest * 10 / MM_PER_INCH - 1) > AGREEMENT
    ]
    if any(reading.pixels_per_mm > finest * (1 + AGREEMENT) for reading in metric):
        return None
    return min(metric, key=lambda r: r.distance / r.pixels_per_mm - len(r.marks))


def _readings(image: Image, lesion: Box) -> Iterator[_Reading | None]:
    """None stands for a paper ruler whose millimetres are too fine to count in this picture."""
    for row in find_rows(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)):
        for ticks in find_ticks(Strip(image, row)):
            on_paper = _is_on_paper(ticks, image, lesion)
            if (millimetres := _millimetres(ticks, on_paper)) is None:
                if on_paper and ticks.longer(2, np.ones(len(ticks.x), bool)) is not None:
                    yield None
                continue
            reading = _read(ticks, *millimetres, complex(*lesion.centre))
            if on_paper:
                yield reading
                break
            if FIELDS_MM[0] < max(image.shape) / reading.pixels_per_mm < FIELDS_MM[1]:
                yield reading
                return


def _millimetres(ticks: Ticks, on_paper: bool) -> tuple[int, Array] | None:
    """How many ticks make a millimetre, and which ticks are whole millimetres."""
    every = np.ones(len(ticks.x), bool)
    halves, fifths = ticks.longer(2, every), ticks.longer(5, every)
    if on_paper:
        return _millimetres_on_paper(ticks, halves, fifths)
    if halves is not None:  # A reticle whose tenths are too fine to see.
        whole = 14 <= ticks.count <= 20 and ticks.longer(2, halves) is None
        return (2, halves) if whole and _is_reticle(ticks, halves) else None
    if fifths is None:
        return None
    if (tenths := ticks.longer(2, fifths)) is not None and ticks.count >= 50:
        return (10, tenths) if ticks.count <= 102 and _is_reticle(ticks, tenths) else None
    # With more ticks, or with a baseline, it could be part of a reticle with finer ones. The
    # letters of "mm" may have been counted as one more.
    first, last = ticks.numbers[fifths][[0, -1]]
    counted = (ticks.numbers >= first) & (ticks.numbers <= last) if last - first == 10 else every
    stubby = ticks.length(~fifths) <= 1.2 * ticks.pitch
    return (1, counted) if ticks.count <= 12 and stubby and not _has_baseline(ticks) else None


def _millimetres_on_paper(
    ticks: Ticks, halves: Array | None, fifths: Array | None
) -> tuple[int, Array] | None:
    """Inches go in halves and quarters, or in tenths that are too far apart to look slim."""
    per_mm, whole = (1, np.ones(len(ticks.x), bool)) if halves is None else (2, halves)
    fives = fifths if halves is None else ticks.longer(5, halves)
    if fives is None or ticks.count < 14 * per_mm:
        return None
    slim = ticks.length(whole & ~fives) >= 1.3 * per_mm * ticks.pitch
    tens = ticks.longer(2, fives)
    # Pale skin under a reticle can pass for paper.
    doubtful = _has_baseline(ticks) and (tens is None or not _is_numbered(ticks, tens))
    return (per_mm, whole) if slim and not doubtful else None


def _is_reticle(ticks: Ticks, long: Array) -> bool:
    return _has_baseline(ticks) and not _is_numbered(ticks, long)


def _read(ticks: Ticks, per_mm: int, whole: Array, lesion: complex) -> _Reading:
    points = ticks.strip.in_picture(ticks.x, ticks.y)
    half = READ_OVER_MM * per_mm // 2
    nearest = ticks.numbers[np.abs(points - lesion).argmin()]
    near = np.abs(ticks.numbers - np.clip(nearest, half // 2, ticks.count - half // 2)) <= half
    near &= whole | (per_mm > 1)
    pitch = np.polyfit(ticks.numbers[near], ticks.x[near], 1)[0]
    return _Reading(pitch * per_mm, points[near & whole], np.abs(points - lesion).min())


def _is_on_paper(ticks: Ticks, image: Image, lesion: Box) -> bool:
    between = np.rint((ticks.x[1:] + ticks.x[:-1]) / 2).astype(int)
    around = resize(image[lesion.square(2 * lesion.span + 8).slices], (12, 12))
    skin = np.concatenate([around[1], around[-2], around[:, 1], around[:, -2]])
    colours = np.array([[np.median(ticks.strip.image[ticks.y, between], 0), np.median(skin, 0)]])
    ground, skin = cv2.cvtColor(colours.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)[0]
    # Skin varies across a photo too, but it stays reddish or yellowish.
    skin_like = ground[1] > 4.5 and np.hypot(*ground[1:]) > min(0.45 * np.hypot(*skin[1:]), 12)
    difference = max(np.hypot(*(ground - skin)[1:]), (ground[0] - skin[0]) / 2)
    return bool(difference > PAPER_DIFFERENCE and not skin_like)


def _span(ticks: Ticks) -> slice:
    return slice(int(ticks.x[0]), int(ticks.x[-1]) + 1)


def _has_baseline(ticks: Ticks) -> bool:
    """Whether a dark line joins the ticks."""
    lying = cv2.morphologyEx(
        ticks.strip.grey[:, _span(ticks)], cv2.MORPH_BLACKHAT, np.ones((9, 1), np.uint8)
    )
    top, bottom = ticks.extent(np.ones(len(ticks.x), bool))
    reach = bottom - top + 4
    along = np.percentile(lying[max(top - reach, 0) : bottom + reach].max(0), 25)
    line = np.median(cv2.dilate(lying, np.ones((3, 1), np.uint8)), 1)[
        max(top - reach, 0) : bottom + reach
    ].max()
    return bool(
        min(along, line)
        > 0.4 * np.median(ticks.strip.upright[ticks.y, np.rint(ticks.x).astype(int)])
    )


def _is_numbered(ticks: Ticks, long: Array) -> bool:
    """Whether most of the long ticks have print at one of their ends."""
    top, bottom = ticks.extent(long)
    step = float(np.median(np.diff(ticks.x[long])))
    height, width = max(int(0.6 * step), 4), max(int(0.22 * step), 2)
    dark = cv2.morphologyEx(ticks.strip.grey, cv2.MORPH_BLACKHAT, np.ones((7, 7), np.uint8))
    ink = dark > 0.6 * np.median(ticks.strip.upright[ticks.y, np.rint(ticks.x[long]).astype(int)])
    for zone in (
        ink[max(top - 3 - height, 0) : max(top - 3, 1)],
        ink[bottom + 3 : bottom + 3 + height],
    ):
        amounts = cv2.blur(zone.sum(0, dtype=np.float32)[None], (2 * width + 1, 1))[0]
        at, between = (
            np.median(amounts.take((ticks.x[long] + shift).astype(int), mode="clip"))
            for shift in (0, step / 2)
        )
        if at > 2 * between + 0.06 * height:
            return True
    return False
