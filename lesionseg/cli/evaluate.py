"""lesionseg evaluate"""

import sys
from argparse import Namespace
from dataclasses import fields

from lesionseg.errors import LesionsegError
from lesionseg.evaluation.metrics import METRICS
from lesionseg.evaluation.run import Request, evaluate
from lesionseg.prompt import MOST_CLICKS


def run(arguments: Namespace) -> int:
    if arguments.box_error is not None and (
        arguments.predictions or not 0 <= arguments.box_error < 0.5
    ):
        raise LesionsegError("--box-error takes a share from 0 to below 0.5, and needs a model.")
    if arguments.clicks and (arguments.predictions or not 0 < arguments.clicks <= MOST_CLICKS):
        raise LesionsegError(f"--clicks takes a number from 1 to {MOST_CLICKS}, and needs a model.")
    m = evaluate(
        Request(**{field.name: getattr(arguments, field.name) for field in fields(Request)})
    )
    problems = m["unusable_cases"] + m["missing_predictions"]
    for problem in problems:
        print(problem, file=sys.stderr)

    print(f"{m['data']} ({m['split']}): {m['n']} cases, {m['averaging']}, with 95% intervals")
    if m["seen_left_out"]:
        print(f"Left out: {m['seen_left_out']} cases that the model has trained or validated on.")
    if m["seen_kept"]:
        print(f"No test score: the model has trained or validated on {m['seen_kept']} of these.")
    for key, name in METRICS.items():
        print(f"  {name:<20} {m[key]:8.4f}  ({m['ci95'][key][0]:.4f} to {m['ci95'][key][1]:.4f})")
    print(
        f"Pooled by batch, as in the paper: Dice {m['dice_pooled']:.4f}, IoU {m['iou_pooled']:.4f}"
    )
    if (flag := m.get("flag")) and m["failures"]:
        print(
            f"Flagged {flag['share_flagged']:.0%} of cases, and with them "
            f"{flag['failures_caught']:.0%} of the {m['failures']} with IoU under 0.65."
        )
    print(f"See {arguments.out / 'report.html'}")
    return int(bool(problems))
