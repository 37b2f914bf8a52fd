"""lesionseg predict"""

import sys
from argparse import Namespace

from lesionseg.errors import LesionsegError
from lesionseg.exports.wording import STATUS_LABELS
from lesionseg.states import Product, Status
from lesionseg.words import counted
from lesionseg.workflows.predict import Request, Tally, predict

NAMED = 30


def run(arguments: Namespace) -> int:
    if arguments.masks_only and (arguments.pdf or arguments.dicom):
        raise LesionsegError(
            "--masks-only measures nothing, so it cannot go with --pdf or --dicom."
        )
    asked = {
        Product.OVERLAY: not arguments.masks_only,
        Product.PDF: arguments.pdf,
        Product.DICOM: arguments.dicom,
        Product.PROBABILITY: arguments.probabilities,
        Product.CROPS: arguments.crops,
    }
    request = Request(
        arguments.photos,
        arguments.out,
        tuple(product for product in asked if asked[product]),
        arguments.model,
        arguments.box,
        arguments.click,
        arguments.mm_per_pixel,
        arguments.metadata,
        arguments.coco,
        arguments.scheduler,
    )
    tally = predict(request)
    print_tally(tally)
    print(f"See {arguments.out / ('results.csv' if arguments.masks_only else 'report.html')}")
    if tally.problems and set(tally.statuses) == {Status.ERROR}:
        return 2
    return int(bool(tally.problems))


def print_tally(tally: Tally) -> None:
    if others := tally.passed_over:
        more = f", and {len(others) - NAMED} more" * (len(others) > NAMED)
        print(f"Passed over, as no photos: {', '.join(others[:NAMED])}{more}.", file=sys.stderr)
    for problem in tally.problems:
        print(problem, file=sys.stderr)
    print(" ".join(f"{STATUS_LABELS[status]}: {n}." for status, n in tally.statuses.most_common()))
    for count, text in (
        (tally.changed_outlines, "This run changed the stored outlines of {}."),
        (tally.changed_scales, "This run changed the stored scale of {}."),
        (tally.gone, "No longer where they were, and marked so: {}."),
    ):
        if count:
            print(text.format(counted(count, "photo")))
