"""Fit the interval of `track` on one half of some repeat photos, and test it on the other.

python benchmarks/change.py REPEATS [--test] [--model M]

REPEATS has a folder of two photos for each lesion, taken with no real change between them.
"""

import argparse
import math
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from lesionseg import Segmenter
from lesionseg.change import verdict
from lesionseg.images.photos import read_photo

GROWTH = 1.4


def visit(segmenter, photo):
    result = segmenter.segment(photo)
    regions = {lesion.number: lesion.region for lesion in result.lesions}
    confidences = {lesion.number: lesion.confidence for lesion in result.lesions}
    return verdict.Visit(
        result.photo, regions, confidences, np.array(result.scale.marks if result.scale else [])
    )


def grown(seen):
    """The photo with its lesion enlarged about its centre, and blended over unchanged skin."""
    image, region = seen.photo.image, seen.lesions[1]
    size = image.shape[1::-1]
    mask = cv2.resize(region.within((0, 0, *seen.photo.size)).astype(np.float32), size)
    centre = np.multiply(region.centre, size[0] / seen.photo.size[0]).tolist()
    zoom = cv2.getRotationMatrix2D(centre, 0, math.sqrt(GROWTH))
    rim = 0.03 * math.sqrt(mask.sum())
    cover = cv2.dilate(cv2.warpAffine(mask, zoom, size), np.ones((int(3 * rim) | 1,) * 2))
    cover = cv2.GaussianBlur(cover, (0, 0), rim + 0.5)[..., None]
    larger = cv2.warpAffine(image, zoom, size, borderMode=cv2.BORDER_REFLECT)
    return (cover * larger + (1 - cover) * image).astype(np.uint8)


def report(name, changes):
    compared = [change for change in changes if change.ratio]
    print(f"{name}: {len(compared)} of {len(changes)} compared.", end=" ")
    print(dict(Counter(str(change.obstacle or change.verdict) for change in changes)))
    if compared:
        ratios, spreads = np.array([(change.ratio, change.spread) for change in compared]).T
        off, reach = np.median(np.abs(ratios - 1)), np.expm1(np.median(spreads))
        print(f"  Medians: ratio {np.median(ratios):.3f}, {off:.1%} from 1, interval +{reach:.0%}")


def fit(pairs, changes):
    """The narrowest intervals, on average, that hold all of these unchanged pairs.

    With some 60 pairs, it takes all of them to be fairly sure of holding 95% of other pairs.
    """
    kept = [(pair, change) for pair, change in zip(pairs, changes, strict=True) if change.ratio]
    errors = np.abs(np.log([change.ratio for _, change in kept]))
    doubts = np.array(
        [
            math.hypot(*(1 - v.confidences[n] for v, n in zip(pair, change.numbers, strict=True)))
            for pair, change in kept
        ]
    )
    slopes = np.linspace(0.3, 2, 35)
    floors = [max(*(errors - slope * doubts), 0) for slope in slopes]
    best = np.argmin(floors + slopes * doubts.mean())
    print(f"Fitted: LEAST_SPREAD = {floors[best]:.3f}, SPREAD_PER_DOUBT = {slopes[best]:.2f}")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("repeats", type=Path)
    parser.add_argument("--test", action="store_true", help="the half that is not for fitting")
    parser.add_argument("--model", default="builtin")
    arguments = parser.parse_args()
    cv2.setNumThreads(0)
    segmenter = Segmenter(arguments.model, threads=1)
    folders = sorted(filter(Path.is_dir, arguments.repeats.iterdir()))[arguments.test :: 2]
    pairs = [[visit(segmenter, read_photo(path)) for path in sorted(f.iterdir())] for f in folders]

    started = time.process_time()
    changes = [verdict.compare_visits(*pair) for pair in pairs]
    print(f"{(time.process_time() - started) / len(pairs):.2f} s a pair")
    report("Unchanged", changes)
    if not arguments.test:
        fit(pairs, changes)
    enlarged = [(a, visit(segmenter, grown(b))) for a, b in pairs if b.lesions]
    report(f"{GROWTH} times the area", [verdict.compare_visits(*pair) for pair in enlarged])
    others = [(a, pairs[n - 1][1]) for n, (a, _) in enumerate(pairs)]
    report("Different lesions", [verdict.compare_visits(*pair) for pair in others])


if __name__ == "__main__":
    main()
