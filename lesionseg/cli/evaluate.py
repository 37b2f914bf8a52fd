"""lesionseg evaluate"""

import sys
from argparse import Namespace
from dataclasses import fields
from typing import Any

from lesionseg.errors import LesionsegError
from lesionseg.evaluation.caveats import caveats_of, size_agreement_text
from lesionseg.evaluation.metrics import METRICS
from lesionseg.evaluation.run import Request, evaluate
from lesionseg.prompt import MOST_CLICKS
from lesionseg.words import counted


def run(arguments: Namespace) -> int:
    if bool(arguments.data) == bool(arguments.images):
        raise LesionsegError("evaluate needs either DATA, or --images with --masks.")
    if arguments.box_error is not None and (
        arguments.predictions or not 0 <= arguments.box_error < 0.5
    ):
        raise LesionsegError("--box-error takes a share from 0 to below 0.5, and needs a model.")
    if arguments.clicks and (arguments.predictions or not 0 < arguments.clicks <= MOST_CLICKS):
        raise LesionsegError(f"--clicks takes a number from 1 to {MOST_CLICKS}, and needs a model.")
    if arguments.predictions and (arguments.each or arguments.normalise):
        raise LesionsegError("--each and --normalise need a model.")
    arguments.data = arguments.data or arguments.images
    asked = Request(**{field.name: getattr(arguments, field.name) for field in fields(Request)})
    failed = False
    for request in asked.for_each_member() if arguments.each else [asked]:
        metrics = evaluate(request)
        for problem in metrics["unusable_cases"] + metrics["missing_predictions"]:
            failed = True
            print(problem, file=sys.stderr)
        print_metrics(metrics, request.pooled)
        print(f"See {request.out / 'report.html'}")
    return int(failed)


def print_metrics(m: dict[str, Any], pooled: bool = False) -> None:
    cases = counted(m["n"], "case")
    print(f"{m['data']} ({m['split']}): {cases}, {m['averaging']}, with 95% intervals")
    for caveat in caveats_of(m):
        print(caveat)
    for key, name in METRICS.items():
        print(f"  {name:<20} {m[key]:8.4f}  ({m['ci95'][key][0]:.4f} to {m['ci95'][key][1]:.4f})")
    for column, groups in m["by"].items():
        print(f"Dice by {column}:")
        for group in groups:
            interval = "({:.4f} to {:.4f})".format(*group["ci95"]["dice"]) if group["ci95"] else ""
            print(f"  {group['group']:<22} {group['dice']:.4f}  {interval:<18}  n = {group['n']}")
    if m["size"]:
        print(size_agreement_text(m["size"]))
    if pooled:
        print(f"Pooled, as in the paper: Dice {m['dice_pooled']:.4f}, IoU {m['iou_pooled']:.4f}")
    if (flag := m.get("flag")) and m["failures"]:
        print(
            f"Flagged {flag['share_flagged']:.0%} of cases, and with them "
            f"{flag['failures_caught']:.0%} of the {m['failures']} with IoU under 0.65."
        )
