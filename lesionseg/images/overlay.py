"""Outlines drawn over a photo, at viewing size and with no fill."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from lesionseg.geometry import Array, Image, Mask, Size, drawn_outlines, resize, size_of
from lesionseg.region import Region
from lesionseg.scale import Scale

Colour = tuple[int, int, int]
CYAN, YELLOW, BLACK = (0, 255, 255), (255, 235, 0), (0, 0, 0)


def draw_lesions(
    image: Image, size: Size, lesions: Mapping[int, Region], scale: Scale | None
) -> Image:
    """`size` is the full photo's. Several lesions are drawn with their numbers."""
    canvas = blank_canvas(image)
    zoom = np.divide(size_of(canvas), size)
    for mark in scale.marks if scale else ():
        centre = (np.multiply(mark, zoom) * 16 - 8).astype(int).tolist()
        for radius, colour in ((4, BLACK), (3, YELLOW)):
            cv2.circle(canvas, centre, 16 * radius, colour, cv2.FILLED, cv2.LINE_AA, 4)
    for region in lesions.values():
        draw_lines(canvas, region.borders, size, CYAN)
    for number, region in lesions.items() if list(lesions) != [1] else ():
        border = region.borders[0]
        _draw_number(canvas, number, border[border.sum(1).argmin()] * zoom)
    return canvas


def draw_comparison(image: Image, mask: Mask | None, reference: Mask) -> Image:
    """The mask in cyan and the reference in yellow. They may be of any size."""
    canvas = blank_canvas(image)
    for shape, colour in ((reference, YELLOW), (mask, CYAN)):
        if shape is not None:
            draw_lines(canvas, drawn_outlines(shape), size_of(shape), colour)
    return canvas


def blank_canvas(image: Image) -> Image:
    side = max(image.shape[:2])
    zoom = np.clip(side, 640, 1280) / side
    return resize(
        image, (max(1, round(image.shape[1] * zoom)), max(1, round(image.shape[0] * zoom)))
    )


def draw_lines(canvas: Image, lines: Sequence[Array], size: Size, colour: Colour) -> None:
    """`lines` are closed, and in the pixels of a picture of `size`."""
    zoom = np.divide(size_of(canvas), size)
    curves = [(16 * (line * zoom - 0.5)).astype(np.int32) for line in lines]
    # A bright line with a dark edge shows on the palest skin and on the darkest.
    cv2.polylines(canvas, curves, True, BLACK, 4, cv2.LINE_AA, shift=4)
    cv2.polylines(canvas, curves, True, colour, 2, cv2.LINE_AA, shift=4)


def _draw_number(canvas: Image, number: int, corner: Array) -> None:
    """Above and left of `corner`, unless that is off the picture."""
    radius = max(canvas.shape) // 34
    x, y = (corner - 0.85 * radius).clip(radius).astype(int).tolist()
    cv2.circle(canvas, (x, y), radius, BLACK, cv2.FILLED, cv2.LINE_AA)
    text, size = str(number), radius / (20 if number < 10 else 28)
    (width, height), _ = cv2.getTextSize(text, 0, size, 2)
    cv2.putText(canvas, text, (x - width // 2, y + height // 2), 0, size, CYAN, 2, cv2.LINE_AA)
