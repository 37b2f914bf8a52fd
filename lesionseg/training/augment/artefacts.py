"""Augmentations for what real skin photos hold besides the lesion."""

from typing import Any

import albumentations as A
import cv2
import numpy as np

from lesionseg.geometry import Image, size_of


class Hair(A.ImageOnlyTransform):
    """Thin curves, mostly dark."""

    def apply(self, img: Image, **params: Any) -> Image:
        rng, side = self.random_generator, img.shape[0]
        t = np.linspace(0, 1, 12)[:, None]
        colour = rng.uniform(0.8, 1, 3) * (230 if rng.random() < 0.15 else rng.uniform(10, 90))
        curves = []
        for _ in range(rng.integers(2, 25)):
            start = rng.uniform(0, side, 2)
            reach, bend = rng.normal(0, side * 0.4, 2), rng.normal(0, side * 0.2, 2)
            curves.append((start + reach * t + bend * t**2).astype(np.int32))
        hairy = cv2.polylines(img.copy(), curves, False, colour.tolist(), 1, cv2.LINE_AA)
        opacity = rng.uniform(0.3, 0.9)
        return cv2.addWeighted(hairy, opacity, img, 1 - opacity, 0)


class Glints(A.ImageOnlyTransform):
    """The grain and sparkle of dry skin under a flash, which a dermatoscope hides."""

    def apply(self, img: Image, **params: Any) -> Image:
        rng = self.random_generator
        cells = int(img.shape[0] / rng.uniform(1, 2.5))
        grain = cv2.resize(rng.standard_normal((cells, cells), np.float32), size_of(img))
        light = grain * rng.uniform(3, 14) + (grain - 1.2).clip(0) * rng.uniform(0, 90)
        return cv2.add(img, cv2.merge([light] * 3), dtype=cv2.CV_8U)


class Shading(A.ImageOnlyTransform):
    """Light that falls unevenly on a curved body."""

    def apply(self, img: Image, **params: Any) -> Image:
        coarse = self.random_generator.uniform(0.65, 1.2, (3, 3)).astype(np.float32)
        gain = cv2.resize(coarse, size_of(img), interpolation=cv2.INTER_CUBIC)
        return cv2.multiply(img, cv2.merge([gain] * 3), dtype=cv2.CV_8U)


class Camera(A.ImageOnlyTransform):
    """Another camera's saturation, contrast, exposure and white balance, as one colour matrix."""

    def apply(self, img: Image, **params: Any) -> Image:
        rng = self.random_generator
        saturation, contrast = np.exp(rng.uniform([-0.4, -0.3], [0.4, 0.45]))
        gains = np.exp(rng.uniform(-0.25, 0.15) + rng.uniform(-0.12, 0.12, 3))
        mixing = saturation * np.eye(3) + (1 - saturation) / 3
        offset = (1 - contrast) * mixing @ cv2.mean(img)[:3]
        return cv2.transform(img, gains[:, None] * np.column_stack([contrast * mixing, offset]))


class DarkSkin(A.ImageOnlyTransform):
    """More melanin, which absorbs blue most. The surface's sheen stays, so contrast falls."""

    def apply(self, img: Image, **params: Any) -> Image:
        rng = self.random_generator
        depth = rng.uniform(0.3, 1.2)
        absorbed = depth * (np.array([0.75, 0.95, 1.1]) + rng.normal(0, 0.05, 3))
        exposure, sheen = np.exp(rng.uniform(0, 0.4) * depth), rng.uniform(0, 22) * depth
        matrix = np.column_stack([np.diag(exposure * np.exp(-absorbed)), np.full(3, sheen)])
        return cv2.transform(img, matrix)


class Vignette(A.ImageOnlyTransform):
    """The dark rim of a dermatoscope, soft or hard."""

    def apply(self, img: Image, **params: Any) -> Image:
        rng = self.random_generator
        axis = np.linspace(-1, 1, img.shape[0], dtype=np.float32)
        radius = np.hypot(axis[:, None] * np.float32(rng.uniform(0.7, 1)), axis)
        rim = ((radius - rng.uniform(0.9, 1.15)) / rng.uniform(0.03, 0.4)).clip(0, 1)
        gain = (1 - rng.uniform(0.6, 1) * rim).astype(np.float32)
        return cv2.multiply(img, cv2.merge([gain] * 3), dtype=cv2.CV_8U)
