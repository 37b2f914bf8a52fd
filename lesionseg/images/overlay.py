"""Outlines drawn over a photo."""

import cv2
import numpy as np

from lesionseg.geometry import Image, Mask, drawn_outlines, resize, size_of

CYAN, YELLOW = (0, 255, 255), (255, 235, 0)


def draw_overlay(image: Image, mask: Mask, reference: Mask | None = None) -> Image:
    """A copy of `image` at viewing size, with outlines and no fill. Masks may be of any size."""
    side = max(image.shape[:2])
    zoom = np.clip(side, 640, 1280) / side
    size = max(1, round(image.shape[1] * zoom)), max(1, round(image.shape[0] * zoom))
    canvas = resize(image, size)
    for shape, colour in ((reference, YELLOW), (mask, CYAN)):
        if shape is None:
            continue
        scale = np.divide(size, size_of(shape))
        curves = [(16 * (line * scale - 0.5)).astype(np.int32) for line in drawn_outlines(shape)]
        # A bright line with a dark edge shows on the palest skin and on the darkest.
        cv2.polylines(canvas, curves, True, (0, 0, 0), 4, cv2.LINE_AA, shift=4)
        cv2.polylines(canvas, curves, True, colour, 2, cv2.LINE_AA, shift=4)
    return canvas
