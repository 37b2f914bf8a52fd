"""lesionseg predict"""

import sys
from argparse import Namespace

from lesionseg.errors import LesionsegError
from lesionseg.outputs.predict import Options, Tally, predict
from lesionseg.outputs.wording import STATUS_LABELS


def run(arguments: Namespace) -> int:
    products = ("pdf",) * arguments.pdf + ("dicom",) * arguments.dicom
    if not arguments.masks_only:
        products += ("overlay",)
    elif products:
        raise LesionsegError(
            "--masks-only measures nothing, so it cannot go with --pdf or --dicom."
        )
    options = Options(products, arguments.box, arguments.mm_per_pixel)
    tally = predict(arguments.photos, arguments.out, arguments.model, options)
    print_tally(tally)
    print(f"See {arguments.out / ('report.html' if products else 'results.csv')}")
    return 2 if len(tally.errors) == tally.statuses.total() else int(bool(tally.errors))


def print_tally(tally: Tally) -> None:
    for error in tally.errors:
        print(error, file=sys.stderr)
    print(" ".join(f"{STATUS_LABELS[status]}: {n}." for status, n in tally.statuses.most_common()))
