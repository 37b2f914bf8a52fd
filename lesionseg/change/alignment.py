"""Laying one photo of a lesion over another, at the scale that the skin round it gives.

Points inside a lesion grow with it and would hide its growth. So the whole picture gives only a
first guess, and the magnification is then found again from the skin alone.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from lesionseg.field import field_of_view
from lesionseg.geometry import Array, Box, Size, fit_within, resize, size_of, warp_to_box
from lesionseg.images.photos import Photo
from lesionseg.region import Region

SIDE = 560
CONTEXT = 7
"""At most this many times the lesion's span is looked at, since skin farther off curves away."""
FEWEST_POINTS = 7
ZOOMS = np.exp(np.linspace(-0.42, 0.42, 43))
"""The corrections to the first guess's magnification that are tried."""
SEARCH_SIDE = 200
CLEAR_PEAK = 6.0
"""The skin's best match must stand this many standard deviations above its other placings."""
PATCH, PATCH_REACH = 32, 7
FEWEST_PATCHES = 5
AGREEING_SHARE = 0.11
"""Of the patches. On different skin, about half as many agree by chance."""
EXTENDED = cv2.BORDER_REPLICATE
CLICK_ERROR = 0.004
"""How far a click is taken to be off, as a share of the photo's side."""


class Similarity(NamedTuple):
    """Takes the point p, as x + iy, to `factor` * p + `shift`."""

    factor: complex
    shift: complex

    def __call__(self, points: Array | complex) -> Array:
        return np.asarray(self.factor * points + self.shift)

    def after(self, first: "Similarity") -> "Similarity":
        return Similarity(self.factor * first.factor, self.factor * first.shift + self.shift)

    @property
    def inverse(self) -> "Similarity":
        return Similarity(1 / self.factor, -self.shift / self.factor)

    def warp(self, picture: Array, size: Size, border: int = cv2.BORDER_CONSTANT) -> Array:
        """Points are between pixel edges, as a `Box`'s are."""
        a, b = self.factor, self.shift + (self.factor - 1) * (0.5 + 0.5j)
        if abs(a) < 0.7:
            picture = cv2.GaussianBlur(picture, (0, 0), 0.4 / abs(a))
        matrix = np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag]])
        return cv2.warpAffine(picture, matrix, size, borderMode=border)


class Alignment(NamedTuple):
    to_earlier: Similarity
    """From the later photo's pixels to the earlier one's."""
    doubt: float
    """The standard error of the log of its magnification."""


class Scene:
    """The surroundings of one lesion, made ready for matching."""

    def __init__(self, photo: Photo, lesion: Region, others: list[Region], ticks: Array) -> None:
        """`ticks` are a ruler's, which lies alike in every photo of one dermatoscope."""
        window = lesion.box.square(CONTEXT * lesion.box.span).clipped(photo.size)
        image = photo.image
        if window.scaled(photo.size, size_of(image)).span < SIDE / 2:
            image = photo.detailed(round(SIDE * max(photo.size) / window.span))
        zoom = image.shape[1] / photo.size[0]
        cut = window.scaled((1, 1), (zoom, zoom)).rounded().clipped(size_of(image))
        green = image[cut.slices][..., 1]
        size = fit_within(size_of(green), SIDE)
        factor = zoom * size[0] / green.shape[1]
        self.from_photo = Similarity(factor, -complex(*cut[:2]) * factor / zoom)
        self.grey = resize(green, size)

        def placed(mask: Array, box: Box) -> Array:
            corners = self.from_photo(np.array([complex(*box[:2]), complex(*box[2:])]))
            return warp_to_box(mask, Box(*corners.view(float)), size).view(np.uint8)

        field = placed(field_of_view(photo.image), Box(0, 0, *photo.size))
        self.shown = _shrunk(np.pad(field, 1), 6)[1:-1, 1:-1].copy()
        if len(ticks):
            line = self.from_photo(ticks @ (1, 1j))
            ends = np.array([line[0] - 2 * (step := line[1] - line[0]), line[-1] + 2 * step])
            start, end = ends.view(float).reshape(2, 2).astype(int).tolist()
            cv2.line(self.shown, start, end, 0, int(3 * abs(step)) + 1)
        self.centre = complex(self.from_photo(complex(*lesion.centre)))
        covered = np.max([placed(r.pixels, r.box) for r in (lesion, *others)], axis=0)
        self.skin = self.shown & _shrunk(1 - covered, 0.06 * factor * lesion.box.span + 2)


def align(earlier: Scene, later: Scene) -> Alignment | None:
    """None unless the skin round the lesion is clearly the same in both."""
    guess = _from_points(earlier, later)
    if guess is None or (zoomed := _best_zoom(earlier, later, guess)) is None:
        return None
    if (fitted := _from_patches(earlier, later, zoomed)) is None:
        return None
    whole = earlier.from_photo.inverse.after(fitted.to_earlier).after(later.from_photo)
    return fitted._replace(to_earlier=whole)


def from_two_points(
    earlier: Sequence[float], later: Sequence[float], earlier_size: Size, later_size: Size
) -> Alignment:
    """Each has the x and y of one spot and then of another, as a person clicked them."""
    (a, b), (c, d) = (np.array(spots, float).view(complex).tolist() for spots in (earlier, later))
    factor = (b - a) / (d - c)
    misses = (
        CLICK_ERROR * max(size) / abs(line)
        for size, line in ((earlier_size, b - a), (later_size, d - c))
    )
    return Alignment(Similarity(factor, a - factor * c), math.sqrt(2) * math.hypot(*misses))


def _shrunk(mask: Array, by: float) -> Array:
    return (cv2.distanceTransform(mask, cv2.DIST_L2, 3) > by).view(np.uint8)


def _fit(source: Array, target: Array, tolerance: float) -> tuple[Similarity, Array] | None:
    """From and to complex points. Also returns which of them agree."""
    pairs = (
        np.ascontiguousarray(points, complex).view(float).reshape(-1, 2)
        for points in (source, target)
    )
    matrix, agreeing = cv2.estimateAffinePartial2D(
        *pairs, ransacReprojThreshold=tolerance, maxIters=4000
    )  # type: ignore[call-overload]
    if matrix is None:
        return None
    return Similarity(complex(*matrix[:, 0]), complex(*matrix[:, 2])), agreeing.ravel() > 0


def _from_points(earlier: Scene, later: Scene) -> Similarity | None:
    sift, equaliser = cv2.SIFT.create(1200, contrastThreshold=0.015), cv2.createCLAHE(3, (6, 6))
    (targets, known), (sources, asked) = (
        sift.detectAndCompute(equaliser.apply(scene.grey), scene.shown)
        for scene in (earlier, later)
    )
    if min(len(targets), len(sources)) < FEWEST_POINTS:
        return None
    # As roots, on which distance is a better guide and a product of matrices gives it.
    known, asked = (np.sqrt(d / (d.sum(1, keepdims=True) + 1)) for d in (known, asked))
    likeness = asked @ known.T
    best = likeness.argmax(1)
    second, first = np.partition(likeness, -2, axis=1)[:, -2:].T
    good = (1 - first < 0.72 * (1 - second)) & (likeness.argmax(0)[best] == np.arange(len(best)))
    source, target = (
        np.array([complex(*p.pt) for p in found]) + 0.5 + 0.5j for found in (sources, targets)
    )
    if good.sum() < FEWEST_POINTS or not (fit := _fit(source[good], target[best][good], 6)):
        return None
    distinct = len(np.unique(source[good][fit[1]].round()))
    return fit[0] if distinct >= FEWEST_POINTS - 2 and 0.15 < abs(fit[0].factor) < 6.5 else None


def _grain(grey: Array, skin: Array, blur: float) -> Array:
    """The skin's detail at an even strength, so that one hair or speck cannot outweigh it."""
    weight, level = skin.astype(np.float32), cv2.GaussianBlur(grey.astype(np.float32), (0, 0), blur)

    def local_mean(values: Array, reach: int) -> Array:
        return cv2.blur(values * weight, (reach, reach)) / (cv2.blur(weight, (reach, reach)) + 1e-3)

    # A mean of the skin alone would draw a line round the lesion wherever the skin darkens towards
    # it, and those lines would match each other at the lesion's own magnification.
    reach = int(10 * blur) | 1
    detail = level - cv2.blur(level, (reach, reach))
    detail -= local_mean(detail, reach)
    return weight * np.tanh(detail / (local_mean(np.abs(detail), 25) + 0.2))


def _best_zoom(earlier: Scene, later: Scene, guess: Similarity) -> Similarity | None:
    """Try each magnification about the lesion, and every small shift, on the skin alone."""
    # Over the part of the earlier scene that the later one shows too.
    corners = guess(
        np.array([0, 1, 1j, 1 + 1j]).view(float).reshape(4, 2) * size_of(later.grey) @ (1, 1j)
    )
    box = Box(corners.real.min(), corners.imag.min(), corners.real.max(), corners.imag.max())
    if (shared := box.grown(0.1).overlap(Box(0, 0, *size_of(earlier.grey)))) is None:
        return None
    zoom = SEARCH_SIDE / shared.span
    small, size = Similarity(zoom, -zoom * complex(*shared[:2])), (SEARCH_SIDE + 40,) * 2
    fixed = _grain(small.warp(earlier.grey, size, EXTENDED), small.warp(earlier.skin, size), 0.8)
    own = Similarity(abs(zoom * guess.factor), 0)
    extent = tuple(int(n * own.factor.real) + 1 for n in size_of(later.grey))
    moving = _grain(own.warp(later.grey, extent, EXTENDED), own.warp(later.skin, extent), 0.8)  # type: ignore[arg-type]
    spectrum, centre, reach = cv2.dft(fixed), complex(guess(later.centre)), 20
    options, surfaces = [], []
    for factor in ZOOMS:
        options.append(Similarity(factor, centre * (1 - factor)).after(guess))
        place = small.after(options[-1]).after(own.inverse)
        turned = Similarity(place.factor, place.shift - reach * (1 + 1j)).warp(moving, size)
        match = cv2.idft(cv2.mulSpectrums(spectrum, cv2.dft(turned), 0, conjB=True))
        surface = match[: 2 * reach + 1, : 2 * reach + 1]
        surfaces.append(surface / (match[::4, ::4].std() + 1e-6))
    index, y, x = np.unravel_index(np.argmax(surfaces), np.shape(surfaces))
    if surfaces[index][y, x] < CLEAR_PEAK:
        return None
    return Similarity(1, complex(x - reach, y - reach) / zoom).after(options[index])


def _from_patches(earlier: Scene, later: Scene, guess: Similarity) -> Alignment | None:
    """Match small patches of skin one by one. How well they agree tells how sure the scale is."""
    # In the coarser of the two pictures, whose detail both have.
    if abs(guess.factor) > 1.05:
        back = _from_patches(later, earlier, guess.inverse)
        return back and back._replace(to_earlier=back.to_earlier.inverse)
    size = size_of(earlier.grey)
    skin = earlier.skin & guess.warp(later.skin, size)
    fixed, moving = (
        _grain(grey, skin, 1.2) for grey in (earlier.grey, guess.warp(later.grey, size, EXTENDED))
    )
    fixed = np.pad(fixed, PATCH_REACH)
    step = max(int(np.sqrt(skin.sum() / 150)), PATCH // 2)
    sources, targets, tried = [], [], 0
    for y in range(0, size[1] - PATCH, step):
        for x in range(0, size[0] - PATCH, step):
            if skin[y : y + PATCH, x : x + PATCH].mean() < 0.5:
                continue
            tried += 1
            field = fixed[y : y + PATCH + 2 * PATCH_REACH, x : x + PATCH + 2 * PATCH_REACH]
            match = cv2.matchTemplate(
                field, moving[y : y + PATCH, x : x + PATCH], cv2.TM_CCORR_NORMED
            )
            _, best, _, place = cv2.minMaxLoc(match)
            if best > 0.35 and min(place) > 0 and max(place) < 2 * PATCH_REACH:
                sources.append(complex(x + PATCH / 2, y + PATCH / 2))
                targets.append(sources[-1] + complex(*place) - PATCH_REACH * (1 + 1j))
    if len(sources) < FEWEST_PATCHES or not (fit := _fit(np.array(sources), np.array(targets), 3)):
        return None
    source, target = np.array(sources)[fit[1]], np.array(targets)[fit[1]]
    if len(source) < max(FEWEST_PATCHES, AGREEING_SHARE * tried):
        return None
    # Neighbouring patches err alike, since skin stretches, so at most a few count as independent.
    scatter = np.sqrt(np.mean(np.abs(fit[0](source) - target) ** 2) + 0.5)
    doubt = scatter / (np.std(source) * np.sqrt(min(len(source) / 3, 6)))
    return Alignment(fit[0].after(guess), float(doubt))
