"""Prints the mean seconds of one warm call of the baseline and of ours, on 768x576 arrays.

python warm.py WEIGHTS PHOTOS
"""

import statistics
import sys
import time
from functools import partial
from pathlib import Path

import cv2
import unet

from lesionseg import Segmenter

images = [
    cv2.resize(unet.read(path), (768, 576), interpolation=cv2.INTER_AREA)
    for path in Path(sys.argv[2]).iterdir()
]
ours = Segmenter()
ways = partial(unet.segment, unet.load(sys.argv[1])), lambda image: ours.segment(image).mask


def seconds(segment):
    started = time.perf_counter()
    for image in images:
        segment(image)
    return (time.perf_counter() - started) / len(images)


rounds = [[seconds(segment) for segment in ways] for _ in range(8)]
print(*map(statistics.median, zip(*rounds[1:], strict=True)))  # The first round warms them up.
