"""Drawn lesions on drawn skin, for the demo and the tests. They show no real person."""

from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np

from lesionseg.files import write_file
from lesionseg.geometry import Array, Image, Mask, Size, to_grey
from lesionseg.images.photos import encode_jpeg, encode_png


def draw_lesion(seed: int, size: Size = (320, 240)) -> tuple[Image, Mask]:
    rng = np.random.default_rng(seed)
    side = min(size)

    def mottle(cells: int) -> Array:
        noise = rng.standard_normal((cells, cells * size[0] // size[1]), np.float32)
        return cv2.resize(noise, size, interpolation=cv2.INTER_CUBIC)[..., None]

    angles = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    lobes = sum(
        rng.normal(0, 0.16 / k) * np.cos(k * angles + rng.uniform(0, 7)) for k in range(2, 9)
    )
    centre = rng.uniform(0.4, 0.6, 2) * size @ (1, 1j)
    border = centre + side * rng.uniform(0.15, 0.3) * (1 + lobes) * np.exp(1j * angles)
    polygon = np.column_stack([border.real, border.imag]).astype(np.int32)
    shape = cv2.fillPoly(np.zeros(size[::-1], np.uint8), [polygon], 1)

    tone = np.array([228, 186, 166]) * rng.uniform(0.7, 1.05) + rng.normal(0, 5, 3)
    skin = tone.astype(np.float32) * (1 + 0.02 * mottle(5) + 0.015 * mottle(120))
    pigment = (np.array([0.62, 0.48, 0.42]) * rng.uniform(0.6, 1.1)).astype(np.float32)
    lesion = skin * pigment * (1 + 0.12 * mottle(10) + 0.08 * mottle(70))
    cover = cv2.stackBlur(shape.astype(np.float32), (side // 30 | 1,) * 2)[..., None]
    image = (skin + cover * (lesion - skin)).clip(0, 255).astype(np.uint8)
    cv2.putText(image, "DRAWN", (side // 40, size[1] - side // 40), 0, side / 700, (255, 255, 255))
    return image, shape > 0


def write_drawn_set(folder: Path, counts: Mapping[str, int]) -> None:
    """`counts` gives the cases of each split's subfolder. The split "" has none."""
    splits = [split for split, count in counts.items() for _ in range(count)]
    for seed, split in enumerate(splits):
        image, mask = draw_lesion(seed)
        name = f"drawn_{seed:03}"
        write_file(folder / split / "images" / f"{name}.jpg", encode_jpeg(image, quality=95))
        write_file(folder / split / "masks" / f"{name}_segmentation.png", encode_png(to_grey(mask)))
