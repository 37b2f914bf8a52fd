"""The scores of `lesionseg evaluate --predictions`, computed with MONAI.

python monai_scores.py REFERENCES PREDICTIONS
"""

import sys
from pathlib import Path

import cv2
import torch

torch.jit.interface = lambda kind: kind  # MONAI 1.6 asks for it, and torch no longer has it.
from monai import metrics  # noqa: E402

scores = []
for path in sorted(Path(sys.argv[1]).iterdir()):
    files = (Path(sys.argv[2], path.name), path)
    pair = [
        torch.from_numpy(cv2.imread(str(f), cv2.IMREAD_GRAYSCALE) > 128)[None, None] for f in files
    ]
    matrix = metrics.get_confusion_matrix(*(mask.byte() for mask in pair))  # It adds the two.
    rates = ("sensitivity", "specificity", "accuracy")
    values = [
        metrics.compute_dice(*pair),
        metrics.compute_iou(*pair),
        *(metrics.compute_confusion_matrix_metric(name, matrix) for name in rates),
        metrics.compute_hausdorff_distance(*pair, include_background=True, percentile=95),
    ]
    scores.append([value.item() for value in values])
print(torch.tensor(scores).nanmean(0))
