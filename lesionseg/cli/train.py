"""lesionseg train"""

import re
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from omegaconf import OmegaConf

from lesionseg.errors import LesionsegError
from lesionseg.training.config import sweep
from lesionseg.training.run import Request, preview, train
from lesionseg.training.run_folder import unused_folder


def run(arguments: Namespace) -> int:
    words = arguments.words
    if arguments.cfg not in (None, "job"):  # A bare --cfg has taken the next word as its value.
        words = [*words, arguments.cfg]
    overrides = [word for word in words if _is_override(word)]
    data = [word for word in words if word not in overrides]
    request = Request(
        data,
        arguments.out,
        overrides,
        arguments.resume,
        arguments.start,
        arguments.teacher,
        arguments.split_file,
        arguments.unlabelled,
        arguments.validate,
    )
    if arguments.cfg:
        print(OmegaConf.to_yaml(preview(request)), end="")
        return 0
    if not data:
        raise LesionsegError("train needs DATA: a folder, or a name such as isic2016.")
    requests = [request]
    if arguments.multirun:
        out = arguments.out or unused_folder("multirun")
        choices = enumerate(sweep(overrides))
        requests = [replace(request, overrides=choice, out=out / str(n)) for n, choice in choices]
    for request in requests:
        if folder := train(request):
            print(f"The model is in {folder}")
    return 0


def _is_override(word: str) -> bool:
    """A folder may have `=` in its name, so what exists is data."""
    return bool(re.match(r"\+{0,2}[\w.@]+=|~\w", word)) and not Path(word).is_dir()
