"""lesionseg train"""

import re
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from omegaconf import OmegaConf

from lesionseg.cli.evaluate import print_metrics
from lesionseg.errors import LesionsegError
from lesionseg.training.folds import score_out_of_fold, with_folds
from lesionseg.training.run import Request, train
from lesionseg.training.run_folder import unused_folder
from lesionseg.training.sweeps import sweep


def run(arguments: Namespace) -> int:
    words = arguments.words
    if arguments.cfg not in (None, "job"):  # A bare --cfg has taken the next word as its value.
        words = [*words, arguments.cfg]
    overrides = [word for word in words if _is_override(word)]
    data = [*filter(None, [arguments.images]), *(word for word in words if word not in overrides)]
    request = Request(
        *(data, arguments.out, overrides, arguments.resume, arguments.start, arguments.teacher),
        *(arguments.split_file, arguments.unlabelled, arguments.validate, arguments.metadata),
        arguments.masks,
    )
    if arguments.cfg:
        print(OmegaConf.to_yaml(request.config()), end="")
        return 0
    if not data:
        raise LesionsegError("train needs DATA: a folder, or a name such as isic2016.")
    if request.resume and request.out is None:
        raise LesionsegError("--resume needs --out, the folder of the run to continue.")
    if not arguments.multirun and arguments.folds is None:
        if folder := train(request):
            print(f"The model is in {folder}")
        return 0

    request = replace(request, out=request.out or unused_folder("multirun"))
    if arguments.folds is not None:
        request = with_folds(request, arguments.folds)
    for folder in (runs := sweep(request)):
        print(f"The model is in {folder}")
    for out, metrics in score_out_of_fold(request, runs) if arguments.folds else ():
        print_metrics(metrics)
        print(f"See {out / 'report.html'}")
    return 0


def _is_override(word: str) -> bool:
    """A folder may have `=` in its name, so what exists is data."""
    return bool(re.match(r"\+{0,2}(hydra/)?[\w.@]+=|~\w", word)) and not Path(word).is_dir()
