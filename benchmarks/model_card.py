"""The figures of the model card that `lesionseg evaluate` does not give.

python benchmarks/model_card.py [--bare SET] [--scenes DIR] [--lesions DIR]... [--camera SET]

A SET holds images/ and masks/. --scenes has pictures of no skin, and each of --lesions has photos
that all show a lesion.
"""

import argparse
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from lesionseg import Segmenter
from lesionseg.datasets.checks import read_case
from lesionseg.datasets.layouts import open_data
from lesionseg.geometry import Box, bounding_box, resize
from lesionseg.images.finding import find_pictures, is_dicom
from lesionseg.images.photos import FULL_SIZE
from lesionseg.measure import measure
from lesionseg.region import split_regions

SMALL_SHARE = 1 / 20


def bare_crops(folder):
    """Up to five 4:3 crops a photo, 12 to 35% of its width, clear of the reference mask."""
    rng = np.random.default_rng(0)
    for case in open_data(folder).cases:
        photo, mask = read_case(case, FULL_SIZE)
        found = 0
        for _ in range(200):
            width = int(mask.shape[1] * rng.uniform(0.12, 0.35))
            height = width * 3 // 4
            x, y = rng.integers(mask.shape[1] - width), rng.integers(mask.shape[0] - height)
            box = Box(x, y, x + width, y + height)
            if not mask[box.grown(0.1).slices].any():
                yield photo.image[box.slices]
                if (found := found + 1) == 5:
                    break


def in_wide_skin(image, mask):
    """The photo off-centre, fading into skin of its own colour. Also returns the zoom of areas."""
    width = round(bounding_box(mask).span / SMALL_SHARE)
    zoom = min(2400 / width, 1)
    image = resize(image, (round(image.shape[1] * zoom), round(image.shape[0] * zoom)))
    skin = np.median(image[resize(mask.astype(np.uint8), image.shape[1::-1]) == 0], 0)
    canvas = np.full((round(width * zoom * 0.75), round(width * zoom), 3), skin, np.uint8)
    part = canvas[len(canvas) // 4 :, canvas.shape[1] // 3 :][: len(image), : image.shape[1]]
    y, x = (np.minimum(np.arange(n), np.arange(n)[::-1]) / (0.06 * n) for n in image.shape[:2])
    weight = np.minimum(y[:, None], x).clip(0, 1)[..., None]
    part[:] = (weight * image + (1 - weight) * skin)[: len(part), : part.shape[1]]
    return canvas, zoom**2


def with_white_border(image, mask):
    rows, columns = (n // 5 for n in image.shape[:2])
    white = cv2.BORDER_CONSTANT, None, (255, 255, 255)
    return cv2.copyMakeBorder(image, rows, rows, columns, columns, *white), 1


def steadiness(folder, segmenter):
    cases = [read_case(case, FULL_SIZE) for case in open_data(folder).cases]
    results = list(segmenter.segment_all(photo for photo, _ in cases))
    sure = [(p.image, m, r) for (p, m), r in zip(cases, results, strict=True) if r.status == "ok"]
    for change in (in_wide_skin, with_white_border):
        kept = 0
        for image, mask, result in sure:
            changed, zoom = change(image, mask)
            kept += (
                abs(segmenter.segment(changed).mask.sum() / zoom / result.mask.sum() - 1) <= 0.15
            )
        print(f"{change.__name__}: {kept} of {len(sure)} ok outlines keep their area within 15%")
    ours = [result.measurements.border_irregularity for result in results if result.lesions]
    theirs = [measure(split_regions(m)[0], [], p, None).border_irregularity for p, m in cases]
    print(f"Median border irregularity: {np.median(ours):.2f}, references {np.median(theirs):.2f}")


def main():
    parser = argparse.ArgumentParser()
    for name in ("bare", "scenes", "camera"):
        parser.add_argument(f"--{name}", type=Path)
    parser.add_argument("--lesions", type=Path, action="append", default=[])
    parser.add_argument("--model", default="builtin")
    arguments = parser.parse_args()
    segmenter = Segmenter(arguments.model)

    def count(name, photos):
        statuses = Counter(str(result.status) for result in segmenter.segment_all(photos))
        print(f"{name}: {dict(statuses)}")

    if arguments.bare:
        count("Bare skin", bare_crops(arguments.bare))
    if arguments.scenes:
        count("Scenes", (path for path in find_pictures(arguments.scenes) if not is_dicom(path)))
    for folder in arguments.lesions:
        count(folder.name, find_pictures(folder))
    if arguments.camera:
        steadiness(arguments.camera, segmenter)


if __name__ == "__main__":
    main()
