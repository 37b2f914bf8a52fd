"""Views from farther away: lesions, made small, on a wide stretch of skin."""

from collections.abc import Callable

import cv2
import numpy as np

from lesionseg.geometry import Array, Box, Image, Size, resize, size_of
from lesionseg.training.augment.crops import Labelled, skin_patch, unlabelled

SPANS = (0.03, 0.3)
"""The least and the most of the view's side that a pasted lesion spans."""
PLAIN_CONTRAST = 0.25
"""A lesion this much darker than its skin has a border that can be read from its colour."""


def wide_view(
    photo: Labelled, others: Callable[[], Labelled], side: int, rng: np.random.Generator
) -> Labelled:
    """`photo` gives the main lesion. `others` draws photos for the skin and for further lesions."""
    patch = next((p for _ in range(4) if (p := skin_patch(others(), rng)) is not None), None)
    if patch is None:
        return photo
    size = side, round(side * rng.uniform(0.7, 1))
    view = unlabelled(_stretch_of_skin(patch, size, rng))
    span = side * np.exp(rng.uniform(*np.log(SPANS)))
    if not _paste(photo, view, span, rng.normal(0.5, 0.16, 2) * size, rng):
        return photo
    for _ in range(rng.choice([0, 0, 0, 0, 0, 1, 1, 2])):
        _paste(others(), view, span * rng.uniform(0.6, 1.1), rng.uniform(0, size), rng)
    return view


def plain_spot(photo: Labelled, side: int, rng: np.random.Generator) -> Labelled:
    """Even, sharp-edged moles, as a phone's smoothing or a drawing shows them.

    Without these, all that is so plain would be ink or clothing, and such a mole would be lost.
    """
    patch, size = skin_patch(photo, rng), (side, round(side * rng.uniform(0.7, 1)))
    if patch is None or rng.random() < 0.5:
        skin = _usual_colour(rng) + rng.normal(0, rng.uniform(0, 4), (*size[::-1], 1))
    else:
        skin = _stretch_of_skin(patch, size, rng)
    cover, count = np.zeros(size[::-1], np.uint8), rng.choice([1, 1, 1, 2, 3])
    angles = np.linspace(0, 2 * np.pi, 90, endpoint=False)
    radius = side * np.exp(rng.uniform(*np.log([0.02, 0.35 / count])))
    for _ in range(count):
        waves = (
            rng.normal(0, 0.2 / k) * np.cos(k * angles + rng.uniform(0, 7)) for k in range(2, 9)
        )
        ring = radius * (1 + rng.choice([0, 0.5, 1]) * sum(waves)) * np.exp(1j * angles)
        oval = np.column_stack([ring.real, ring.imag]) * rng.uniform(0.65, 1.1, 2)
        points = 16 * (oval + rng.normal(0.5, 0.1 * count, 2).clip(0.1, 0.9) * size)
        cv2.fillPoly(cover, [points.astype(np.int32)], 255, cv2.LINE_AA, 4)
    weight = (
        cv2.GaussianBlur(cover, (0, 0), 0.2 + radius * rng.uniform(0, 0.3) ** 2)[..., None] / 255
    )
    absorbed = rng.uniform(0.3, 1.6) * np.array([rng.uniform(0.5, 1), 1, rng.uniform(0.95, 1.25)])
    cells = int(rng.integers(6, 60))
    mottle = cv2.resize(rng.normal(1, rng.uniform(0, 0.18), (cells, cells)), size)[..., None]
    image = skin * (1 + weight * (mottle * np.exp(-absorbed) - 1))
    return Labelled(image.clip(0, 255).astype(np.uint8), cv2.merge([cover, cover]))


def _usual_colour(rng: np.random.Generator) -> Array:
    """Of light skin. Darker skin is made from it later."""
    colour = rng.uniform(160, 235) * np.exp(-rng.uniform(0.15, 0.55) * np.array([0, 0.68, 1]))
    return colour * rng.normal(1, 0.025, 3)


def _stretch_of_skin(patch: Image, size: Size, rng: np.random.Generator) -> Image:
    """The patch's grain repeated, with the folds and freckles of a larger area."""
    side = size[0]
    tile = max(round(side * rng.uniform(0.2, 0.7)), 8)
    patch = resize(patch, (tile, tile)).astype(np.float32) + 1
    grain = (patch / cv2.blur(patch, (tile // 4, tile // 4))).clip(0.7, 1.3)
    turn = cv2.getRotationMatrix2D(rng.uniform(0, side, 2).tolist(), rng.uniform(0, 360), 1)
    grain = cv2.warpAffine(grain, turn, size, borderMode=cv2.BORDER_REFLECT_101)

    folds = np.zeros(size[::-1], np.uint8)
    for _ in range(rng.integers(4)):
        centre, axes = rng.integers(side, size=2), rng.integers(side // 8, side, 2)
        arc = rng.uniform(0, 360), 0, rng.uniform(20, 120)
        depth, width = int(rng.integers(30, 130)), int(rng.integers(1, 2 + side // 25))
        cv2.ellipse(folds, centre.tolist(), axes.tolist(), *arc, depth, width)
    shade = cv2.GaussianBlur(folds, (0, 0), side * rng.uniform(0.004, 0.025))
    for _ in range(rng.choice([0, 0, 3, 10, 40])):
        centre, radius = rng.integers(16 * side, size=2), int(side * rng.uniform(0.03, 0.13))
        cv2.circle(shade, centre.tolist(), radius, int(rng.integers(15, 75)), -1, cv2.LINE_AA, 4)
    blotches = rng.normal(0, [0.015, 0.025, 0.025], (7, 7, 3)) + rng.normal(1, 0.04, (7, 7, 1))
    # Under a dermatoscope skin is often mauve or grey, which it seldom is to a camera.
    colour = _usual_colour(rng) if rng.random() < 0.7 else np.median(patch[::4, ::4], (0, 1))
    tone = (blotches * colour).astype(np.float32)
    skin = grain * cv2.resize(tone, size, interpolation=cv2.INTER_CUBIC)
    return cv2.convertScaleAbs(
        skin * (1 - shade[..., None] / np.array([300, 255, 245], np.float32))
    )


def _paste(
    photo: Labelled, view: Labelled, span: float, centre: Array, rng: np.random.Generator
) -> bool:
    """Stain the view's skin as the lesion stains its own, which leaves no seam to learn."""
    lesion = photo.lesion
    if lesion is None or lesion.grown(0.03) != lesion.grown(0.03).clipped(size_of(photo.image)):
        return False
    cut = photo.cut(lesion.grown(0.3))
    zoom = span / lesion.span
    width, height = (max(round(n * zoom), 3) for n in size_of(cut.image))
    x, y = (centre - (width / 2, height / 2)).clip(
        0, np.subtract(size_of(view.image), (width, height))
    )
    target = view.cut(Box(int(x), int(y), int(x) + width, int(y) + height))
    if target.labels.shape[:2] != (height, width) or target.labels.any():
        return False

    image, labels = (resize(picture, (64, 64)) for picture in cut)
    inside = labels[..., 0] > 127
    if inside.all() or not inside.any():
        return False
    stain = (image + np.float32(8)) / (np.median(image[~inside], 0) + 8).astype(np.float32)
    cover, reach = labels[..., 0], int(rng.integers(3, 12))
    if (tight := _tight(stain, inside)) is not None:
        cover, reach = tight, int(rng.integers(1, 4))
        labels = cv2.merge([cover, cover])
    weight = cv2.blur(cv2.dilate(cover, np.ones((reach, reach), np.uint8)), (reach | 1,) * 2)
    # A faint lesion is deepened, or at a few pixels across nothing would be left to find.
    strength = rng.uniform(0.75, 1.1) * np.clip(
        0.2 / (np.abs(stain[inside] - 1).mean() + 1e-3), 1, 2.5
    )
    stain = 1 + (stain - 1) * (weight[..., None] * np.float32(strength / 255))
    target.image[:] = (target.image * resize(stain, (width, height))).clip(0, 255)
    target.labels[:] = resize(labels, (width, height))
    return True


def _tight(stain: Array, inside: Array) -> Array | None:
    """A dark lesion without the rim of skin that masks of dermoscopy often include."""
    darkness = 1 - cv2.GaussianBlur(stain.mean(2), (0, 0), 0.7)
    if (core := np.percentile(darkness[inside], 70)) < PLAIN_CONTRAST:
        return None
    dark = (inside & (darkness > 0.35 * core)).view(np.uint8)
    borders, _ = cv2.findContours(dark, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.fillPoly(np.zeros_like(dark), [max(borders, key=cv2.contourArea)], 255)
