"""Prints the mean seconds of one warm call of the baseline and of ours, on 768x576 arrays.

python warm.py WEIGHTS PHOTOS
"""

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
for segment in (
    partial(unet.segment, unet.load(sys.argv[1])),
    lambda image: ours.segment(image).mask,
):
    rounds = []
    for _ in range(4):
        started = time.perf_counter()
        for image in images:
            segment(image)
        rounds.append((time.perf_counter() - started) / len(images))
    print(sorted(rounds[1:])[1])
