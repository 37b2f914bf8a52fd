"""What moves the pooled Dice: the size of the lesions, and the draw of the cases.

python benchmarks/pooled.py MODEL

MODEL must have been trained on ISIC 2018 with data.paper_split=true. Only the validation cases of
that split are read.
"""

import argparse

import numpy as np
from harness import heading, row

from lesionseg.datasets.checks import read_case
from lesionseg.datasets.layouts import open_data
from lesionseg.datasets.splits import with_splits
from lesionseg.evaluation.metrics import Counts, count_pixels
from lesionseg.evaluation.summary import POOLED_SIDE, pooled_as_in_paper
from lesionseg.geometry import resize_mask
from lesionseg.inference.segmenter import Segmenter
from lesionseg.states import Split

SIZES = {"Under 10%": (0, 0.1), "10 to 30%": (0.1, 0.3), "Over 30%": (0.3, np.inf)}
TEST_CASES = 518
DRAWS = 500


def validation_counts(model):
    """A row of `Counts` for each case, at the paper's size."""
    segmenter, counts = Segmenter(model), []
    for case in with_splits(open_data("isic2018"), paper_split=True).cases:
        if case.split is Split.VAL:
            photo, reference = read_case(case)
            masks = segmenter.segment(photo).mask, reference
            counts.append(count_pixels(*(resize_mask(m, (POOLED_SIDE,) * 2) for m in masks)))
    return np.array(counts)


def both_dices(counts):
    cases = [Counts(*case) for case in counts.tolist()]
    return np.mean([case.dice for case in cases]), pooled_as_in_paper(cases)["dice_pooled"]


def report(counts):
    tp, fp, fn, _ = counts.T
    lesion, wrong = tp + fn, fp + fn
    share = lesion / counts.sum(1)
    print("Dice: {:.3f} per image, {:.3f} pooled\n".format(*both_dices(counts)))
    heading("Lesion's share", "Cases", "Per-image Dice", "Of lesion pixels", "Of wrong pixels")
    for label, (low, high) in SIZES.items():
        group = (low <= share) & (share < high)
        shares = (f"{pixels[group].sum() / pixels.sum():.0%}" for pixels in (lesion, wrong))
        row(label, group.sum(), f"{both_dices(counts[group])[0]:.3f}", *shares)
    print(f"\nThe ten worst hold {np.sort(wrong)[-10:].sum() / wrong.sum():.0%} of wrong pixels.")
    rng = np.random.default_rng(0)
    gaps = np.diff([both_dices(rng.choice(counts, TEST_CASES)) for _ in range(DRAWS)])
    low, high = np.percentile(gaps, [2.5, 97.5])
    print(f"Pooled minus per image, in 95% of draws of {TEST_CASES}: {low:.3f} to {high:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", metavar="MODEL")
    report(validation_counts(parser.parse_args().model))
