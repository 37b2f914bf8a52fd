"""What lies round a lesion in a clinic's photo: ink, a ruler, clothes, a room, a screen's frame.

Each is painted over the picture and spares the lesions, so the mask stays as it is.
"""

import string
from typing import Any

import albumentations as A
import cv2
import numpy as np

from lesionseg.geometry import Array, Box, Image, bounding_box, size_of

INKS = [
    (100, 20, 100),
    (70, 30, 130),
    (110, 50, 160),
    (30, 50, 140),
    (25, 25, 40),
    (45, 30, 75),
    (20, 90, 90),
]
PAPERS = [(245, 245, 240)] * 4 + [(200, 215, 235), (235, 220, 120), (60, 110, 190), (30, 30, 30)]


class Prop(A.ImageOnlyTransform):
    """Subclasses draw a layer and its opacity. The picture is square."""

    def get_params_dependent_on_data(self, params: Any, data: Any) -> dict[str, Any]:
        return {"lesions": data["mask"][..., 0] > 64}

    def apply(self, img: Image, **params: Any) -> Image:
        lesions = params["lesions"]
        layer, opacity = self.draw(img, lesions, self.random_generator)
        weight = np.where(lesions, 0, opacity.astype(np.float32) / 255)
        return cv2.blendLinear(layer, img, weight, 1 - weight)

    def draw(self, image: Image, lesions: Array, rng: np.random.Generator) -> tuple[Image, Array]:
        raise NotImplementedError


class Ink(Prop):
    """A surgeon's dots, ring or arrow."""

    def draw(self, image: Image, lesions: Array, rng: np.random.Generator) -> tuple[Image, Array]:
        centre, radius = _one_lesion(lesions, rng)
        radius = radius * rng.uniform(1.3, 2.6) + 3
        width = max(radius * rng.uniform(0.06, 0.36), 1.3)
        marks, kind = np.zeros(lesions.shape, np.uint8), rng.random()
        count = int(rng.integers(2, 11)) if kind < 0.6 else 24
        turns = np.linspace(0, 1, count, endpoint=False) + rng.normal(0, 0.12 / count, count)
        ring = np.exp(2j * np.pi * (turns + rng.random())) * rng.normal(1, 0.05, count)
        points = centre + radius * (ring.real * rng.uniform(1, 1.35) + 1j * ring.imag)
        if kind < 0.6:
            strokes = [p + width * rng.normal(0, 0.45, (4, 2)) @ (1, 1j) for p in points]
            width *= rng.uniform(0.5, 1)
        elif kind < 0.88:
            strokes = [np.append(points, points[0])[: rng.integers(18, 28)]]
        else:
            tip, out = points[0], points[0] - centre
            strokes = [np.array([tip, tip + out * turn]) for turn in (1.3, 0.4 + 0.3j, 0.4 - 0.3j)]
        cv2.polylines(
            marks, [_pixels(s) for s in strokes], False, 255, max(round(width), 1), cv2.LINE_AA
        )
        ink = (rng.choice(INKS) * rng.uniform(0.6, 1.3, 3)).clip(0, 255)
        uneven = _noise(len(image), 24, rng) * 0.15 + rng.uniform(0.6, 1)
        stained = cv2.transform(image, np.diag(ink / np.maximum(cv2.mean(image)[:3], ink + 1)))
        return stained, cv2.GaussianBlur(marks, (0, 0), 0.3 + width / 8) * uneven.clip(0, 1)


class PaperRuler(Prop):
    """A strip with ticks and print, laid beside the lesion."""

    def draw(self, image: Image, lesions: Array, rng: np.random.Generator) -> tuple[Image, Array]:
        centre, radius = _one_lesion(lesions, rng)
        step = max(radius * rng.uniform(0.15, 0.5), 1.0)
        paper = rng.choice(PAPERS) * rng.uniform(0.7, 1.03)
        print_ = (20, 20, 30) if paper.mean() > 100 else (235, 235, 235)
        strip: Image = np.full(
            (int(rng.integers(50, 130)), int(rng.integers(200, 640)), 3), paper, np.uint8
        )
        for tick, x in enumerate(range(8, strip.shape[1], 4)):
            cv2.line(strip, (x, 0), (x, 9 + 5 * (tick % 5 == 0) + 5 * (tick % 10 == 0)), print_)
            if tick % 10 == 0:
                cv2.putText(strip, str(tick // 10), (x - 5, 35), 0, 0.5, print_, 2)
        cv2.putText(strip, _words(rng), (10, 65), 0, rng.uniform(0.5, 1.1), _colour(rng), 2)
        along = np.exp(2j * np.pi * (rng.integers(4) / 4 + rng.normal(0, 0.05)))
        gap = radius * rng.uniform(1.3, 3) + 2
        origin = centre + along * (1j * gap - step / 4 * strip.shape[1] * rng.uniform(0.2, 0.8))
        a = along * step / 4
        place = np.array([[a.real, -a.imag, origin.real], [a.imag, a.real, origin.imag]])
        strip = cv2.GaussianBlur(strip, (0, 0), max(1.6 / step, 0.3))
        return (
            cv2.warpAffine(strip, place, size_of(image), borderMode=cv2.BORDER_REPLICATE),
            cv2.warpAffine(np.full(strip.shape[:2], 255, np.uint8), place, size_of(image)),
        )


class Surroundings(Prop):
    """Clothes and a room beyond the edge of a limb or trunk. Only small lesions leave room."""

    def draw(self, image: Image, lesions: Array, rng: np.random.Generator) -> tuple[Image, Array]:
        side, box = len(image), bounding_box(lesions)
        if box and box.span > 0.4 * side and lesions.mean() > 0.05:
            return image, np.zeros(lesions.shape, np.uint8)
        if box is None and rng.random() < 0.5:
            return _clutter(side, rng), np.full(lesions.shape, 255, np.uint8)
        centre, _ = _one_lesion(lesions, rng)
        body = np.zeros(lesions.shape, np.uint8)
        axes = side * rng.uniform([0.3, 0.12], [1.6, 0.5])
        middle = _pixels([centre + complex(*rng.normal(0, 0.4 * axes[1], 2))])[0].tolist()
        cv2.ellipse(body, middle, axes.astype(int).tolist(), rng.uniform(0, 180), 0, 360, 255, -1)
        margin = cv2.blur(lesions.astype(np.float32), (side // 8, side // 8)) > 0
        smooth = cv2.blur(np.maximum(body / np.float32(255), margin), (side // 6, side // 6))
        bulk = np.maximum(smooth + 0.08 * _noise(side, 6, rng), 0.55 * margin)
        outside = cv2.GaussianBlur((bulk < 0.5).astype(np.float32), (0, 0), rng.uniform(0.4, 1.5))
        # The skin darkens where it curves away.
        shadow = (1 - smooth).clip(0, 0.5) * rng.uniform(0, 1.2) * ~margin
        opacity = np.maximum(outside, cv2.blur(shadow, (side // 16, side // 16)))
        return (_clutter(side, rng) * outside[..., None]).astype(np.uint8), 255 * opacity


class Frame(Prop):
    """A white or black border, or the bars and text of a screenshot."""

    def draw(self, image: Image, lesions: Array, rng: np.random.Generator) -> tuple[Image, Array]:
        side = len(image)
        lesion = bounding_box(lesions) or Box(side / 2, side / 2, side / 2, side / 2)
        room = np.array([lesion.x0, lesion.y0, side - lesion.x1, side - lesion.y1])
        widths = np.minimum(room * 0.85, side * rng.uniform(0.03, 0.3)) * (rng.random(4) < 0.8)
        opacity = np.full(lesions.shape, 255, np.uint8)
        opacity[Box(*widths[:2], *(side - widths[2:])).slices] = 0
        layer = np.full_like(image, rng.choice([255, 255, 255, 240, 30, 0]))
        if rng.random() < 0.4:
            for y in rng.integers(side, size=3).tolist():
                layer[y : y + side // 14] = _colour(rng)
            for corner in rng.integers(side, size=(14, 2)).tolist():
                cv2.putText(layer, _words(rng), corner, 0, side / 800, _colour(rng), 1, cv2.LINE_AA)
                cv2.circle(layer, corner[::-1], side // 50, _colour(rng), -1, cv2.LINE_AA)
        return layer, opacity


class Caption(Prop):
    """A date, a name or a round logo, printed on the photo."""

    def draw(self, image: Image, lesions: Array, rng: np.random.Generator) -> tuple[Image, Array]:
        side, marks = len(image), np.zeros(lesions.shape, np.uint8)
        x, y = (side * np.abs(rng.integers(2, size=2) - rng.uniform(0.05, 0.2, 2))).astype(int)
        size = side * rng.uniform(0.001, 0.0025)
        cv2.putText(marks, _words(rng), (x - side // 8, y), 0, size, 255, 1, cv2.LINE_AA)
        if rng.random() < 0.4:
            radius, thickness = side * rng.uniform(0.04, 0.09), rng.choice([-1, 2])
            cv2.circle(marks, (x, y), int(radius), 220, int(thickness))
        grey = rng.choice([255, 255, 200, 0])
        return np.full_like(image, grey), marks * rng.uniform(0.5, 1)


def _one_lesion(lesions: Array, rng: np.random.Generator) -> tuple[complex, float]:
    """The centre and radius of the largest lesion, or of a spot of bare skin."""
    borders, _ = cv2.findContours(
        lesions.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    if not borders:
        return complex(*rng.uniform(0, len(lesions), 2)), len(lesions) * rng.uniform(0.02, 0.15)
    centre, radius = cv2.minEnclosingCircle(max(borders, key=cv2.contourArea))
    return complex(*centre), radius + 0.5


def _clutter(side: int, rng: np.random.Generator) -> Image:
    """Overlapping shapes of every size, with the weave and folds of cloth."""
    picture: Image = np.full((side, side, 3), _colour(rng), np.uint8)
    sizes = side * 0.015 / rng.uniform(0.015, 1, rng.choice([3, 10, 40]))
    for size in np.sort(sizes * rng.uniform(1, 4))[::-1]:
        centre, axes = rng.uniform(0, side, 2).tolist(), (size * rng.uniform(0.3, 3, 2)).tolist()
        shape = centre, axes, rng.uniform(0, 180)
        if rng.random() < 0.15:
            cv2.ellipse(picture, shape, _colour(rng), -1)
        else:
            cv2.fillConvexPoly(picture, cv2.boxPoints(shape).astype(np.int32), _colour(rng))
    axis = np.arange(side, dtype=np.float32)
    x, y = rng.normal(0, 0.5, 2).tolist()
    folds = _noise(side, int(rng.integers(3, 12)), rng)
    stripes = np.sin(x * axis + y * axis[:, None] + 2 * folds) * float(rng.choice([0, 0, 0.1, 0.4]))
    weave = _noise(side, int(rng.integers(20, side)), rng) * rng.uniform(0, 0.4) ** 2
    gain = (1 + 0.15 * folds + stripes + weave).clip(0)
    picture = cv2.multiply(picture, cv2.merge([gain] * 3), dtype=cv2.CV_8U)
    return cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, 2))


def _noise(side: int, cells: int, rng: np.random.Generator) -> Array:
    coarse = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC)


def _colour(rng: np.random.Generator) -> list[float]:
    """Mostly dull, as rooms are, and often the brown of wood and hair."""
    tint = (
        (1.2, 0.9, 0.65) if rng.random() < 0.25 else 1 + rng.normal(0, rng.choice([0.04, 0.4]), 3)
    )
    return np.multiply(tint, rng.uniform(10, 245)).clip(0, 255).tolist()


def _words(rng: np.random.Generator) -> str:
    return "".join(rng.choice(list(string.ascii_letters + string.digits * 3 + " " * 12), 14))


def _pixels(points: Any) -> Array:
    return np.column_stack([np.real(points), np.imag(points)]).round().astype(np.int32)
