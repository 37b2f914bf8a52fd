"""The figures of the model card that `lesionseg evaluate` does not give.

python benchmarks/model_card.py FULLSIZE [--scenes DIR] [--ph2 DIR] [--model M]
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
import openpyxl
from scipy.stats import spearmanr

from lesionseg import Segmenter
from lesionseg.datasets.checks import read_case
from lesionseg.datasets.layouts import open_data
from lesionseg.geometry import Box
from lesionseg.images.finding import find_pictures, is_dicom
from lesionseg.images.mask_reading import read_mask
from lesionseg.images.photos import FULL_SIZE, read_photo
from lesionseg.measure import measure


def bare_crops(folder):
    """Up to five 4:3 crops a photo, 12 to 35% of its width, clear of the reference mask."""
    rng = np.random.default_rng(0)
    for case in open_data(folder).cases:
        image, mask = read_photo(case.image, FULL_SIZE).image, read_mask(case.mask)
        found = 0
        for _ in range(200):
            width = int(mask.shape[1] * rng.uniform(0.12, 0.35))
            height = width * 3 // 4
            x, y = rng.integers(mask.shape[1] - width), rng.integers(mask.shape[0] - height)
            box = Box(x, y, x + width, y + height)
            if not mask[box.grown(0.1).slices].any():
                yield image[box.slices]
                if (found := found + 1) == 5:
                    break


def asymmetry_against_experts(folder, segmenter):
    sheet = openpyxl.load_workbook(next(folder.rglob("PH2_dataset.xlsx"))).active
    table = list(sheet.iter_rows(values_only=True))
    column = next(
        i for cells in table for i, c in enumerate(cells) if str(c).startswith("Asymmetry\n")
    )
    grades = {cells[0]: cells[column] for cells in table}
    pairs = {"reference": [], "model": []}
    for case in open_data(folder).cases:
        photo, reference = read_case(case)
        for source, mask in zip(pairs, (reference, segmenter.segment(photo).mask), strict=True):
            if m := measure(mask, photo.image, None):
                pairs[source].append((m.asymmetry_major + m.asymmetry_minor, grades[case.id]))
    for source, values in pairs.items():
        print(f"Asymmetry of {len(values)} {source} outlines: Spearman {spearmanr(values)[0]:.2f}")


parser = argparse.ArgumentParser()
parser.add_argument("fullsize", type=Path)
parser.add_argument("--scenes", type=Path, help="pictures that show no skin; DICOM is passed over")
parser.add_argument("--ph2", type=Path)
parser.add_argument("--model", default="builtin")
arguments = parser.parse_args()
segmenter = Segmenter(arguments.model)
print(
    "Bare skin:", Counter(segmenter.segment(crop).status for crop in bare_crops(arguments.fullsize))
)
if arguments.scenes:
    scenes = (path for path in find_pictures(arguments.scenes) if not is_dicom(path))
    print("Scenes:", Counter(segmenter.segment(path).status for path in scenes))
if arguments.ph2:
    asymmetry_against_experts(arguments.ph2, segmenter)
