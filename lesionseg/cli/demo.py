"""lesionseg demo"""

import shlex
from argparse import Namespace

from lesionseg.cli.main import main
from lesionseg.datasets.drawn import write_drawn_set


def run(arguments: Namespace) -> int:
    out = arguments.out
    data, model = out / "drawn", out / "run"
    print(f"Drawing sample lesions in {data}. They are not photos, and their scores mean little.")
    if not (model / "run.json").exists():
        write_drawn_set(data, {"train": 128, "val": 16, "test": 12})
    for command in (
        ["train", data, "--out", model, "--resume", "experiment=demo"],
        ["evaluate", data, "--model", model, "--out", out / "evaluation"],
        ["predict", data / "test" / "images", "--model", model, "--out", out / "results", "--pdf"],
    ):
        words = [str(word) for word in command]
        print(f"\n$ lesionseg {shlex.join(words)}", flush=True)
        if status := main(words):
            return status
    return 0
