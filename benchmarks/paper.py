"""The paper's experiments under one protocol: its three benchmarks, and its ablation.

python benchmarks/paper.py WORK [benchmarks] [ablation]

The data sets are found by name under $LESIONSEG_DATA. Whatever WORK already holds is skipped, and
an interrupted run is resumed, so the command can be repeated until it prints its tables.
"""

import argparse
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from cost import cost_of
from harness import LESIONSEG, heading, row

from lesionseg.datasets.layouts import open_data
from lesionseg.evaluation.compare import compare
from lesionseg.inference.model_file import MODEL_FILE
from lesionseg.parallel import usable_cores

UNET = "model=unet model.size=192 quantise=false trainer.max_epochs=19"
"""The default recipe, at RMMLP's size and exported in float32 as RMMLP is. On a CPU its epochs
take as long as RMMLP's 40 in bfloat16, and longer in float32."""
ENSEMBLE_SEEDS = (1, 2)
SHORT = "experiment=fast quantise=false"
"""The ablation's recipe."""

# The set to train on, the set to score, the score that is published, and the one that is paired.
BENCHMARKS = {
    "ISIC 2016 → PH2, per-image Dice": ("isic2016", "ph2", "dice", "dice"),
    "ISIC 2017 test, per-image IoU": ("isic2017", "isic2017", "iou", "iou"),
    "ISIC 2018 split, pooled Dice": ("isic2018", "isic2018", "dice_pooled", "dice"),
}
# The folder of each row, its label and its overrides. The rest are compared with the first.
ABLATION = {
    "rmmlp": ("RMMLP", ""),
    "seed": ("RMMLP, another seed", "seed=1"),
    "meemlp": ("Without MEEMLP and its edge loss", "model.meemlp=false"),
    "dmmlp": ("Without DMMLP", "model.dmmlp=false"),
    "mixer": ("MLP-Mixer in place of DMMLP", "+model.static_mixer=true"),
    "decoder": ("Without DSFF and Burger", "model.dsff=false model.burger=false"),
    "edge": ("Without the edge loss", "loss.edge=0"),
    "detail": ("Without the head at stride 2", "model.detail=false"),
    "plain": (
        "Without any of the four",
        "model.meemlp=false model.dmmlp=false model.dsff=false model.burger=false",
    ),
    "vgg16": ("RMMLP on VGG-16", "model=vgg16 optimiser.encoder_lr_share=0.03"),
    "mobilenet": ("RMMLP on MobileNetV3", "model=mobilenet"),
    "resnet": ("RMMLP on ResNet-18", "model=resnet"),
    "vit": ("DINOv2-S, light decoder", "model=vit"),
    "unet": ("U-Net, ResNet-34", "model=unet"),
    "perceptron": ("Per-pixel perceptron", "model=perceptron"),
}


class Run(NamedTuple):
    folder: Path
    train: str
    test: str
    overrides: str

    @property
    def model(self):
        return self.folder / "run"

    @property
    def evaluation(self):
        return self.folder / "evaluation"

    def beside(self, name, overrides=""):
        """Another run on the same data."""
        return self._replace(folder=self.folder.with_name(name), overrides=overrides)

    def complete(self):
        """Train on the training split, then score the test set, once."""
        if not (self.model / MODEL_FILE).exists():
            lesionseg(
                *("train", self.train, "--out", self.model, "--resume", *self.overrides.split()),
                *["data.paper_split=true"] * (self.train == "isic2018"),
            )
        self.evaluate([self.model])

    def evaluate(self, models):
        if not (self.evaluation / "metrics.json").exists():
            lesionseg(
                *("evaluate", self.test, "--paper-split", "--out", self.evaluation),
                *(word for model in models for word in ("--model", model)),
            )
            print(f"Finished {self.folder}", file=sys.stderr, flush=True)

    def scores(self):
        return json.loads((self.evaluation / "metrics.json").read_bytes())


def lesionseg(*words):
    # One thread for each run: more runs at once are faster than more threads, and the result
    # then does not depend on the number of cores.
    done = subprocess.run(
        [sys.executable, *LESIONSEG, *map(str, words)],
        capture_output=True,
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
    )
    if done.returncode:
        sys.exit(f"lesionseg {' '.join(map(str, words))} failed:\n{done.stderr}")


def difference(paired):
    low, high = paired["ci95"]
    return f"{paired['difference']:+.4f} ({low:+.4f} to {high:+.4f}), {paired['verdict']}"


def benchmark_runs(work):
    runs = [
        Run(work / train / name, train, test, overrides)
        for train, test, *_ in BENCHMARKS.values()
        for name, overrides in {"rmmlp": "", "unet-19": UNET}.items()
    ]
    return runs + [runs[0].beside(f"seed-{seed}", f"seed={seed}") for seed in ENSEMBLE_SEEDS]


def benchmark_table(runs):
    def line(label, published, metric, ours):
        unet = ours.beside("unet-19")
        paired = compare([unet.evaluation, ours.evaluation], metric, ours.folder / "compare")
        scores = (f"{run.scores()[published]:.4f}" for run in (ours, unet))
        row(label, paired["n"], *scores, difference(paired["others"][0]))

    heading("Test", "Cases", "RMMLP", "U-Net", "RMMLP minus U-Net, per image")
    firsts = [run for run in runs if run.folder.name == "rmmlp"]
    for (label, (*_, published, metric)), ours in zip(BENCHMARKS.items(), firsts, strict=True):
        line(label, published, metric, ours)
    seeds = [firsts[0], *runs[-len(ENSEMBLE_SEEDS) :]]
    ensemble = firsts[0].beside("ensemble")
    ensemble.evaluate([run.model for run in seeds])
    line(f"ISIC 2016 → PH2, ensemble of {len(seeds)} seeds", "dice", "dice", ensemble)
    print("\nEach seed on PH2:", ", ".join(f"{run.scores()['dice']:.4f}" for run in seeds))


def ablation_runs(work):
    return [
        Run(work / name, "isic2016", "isic2016", f"{SHORT} {overrides} model.size=128")
        for name, (_, overrides) in ABLATION.items()
    ]


def ablation_table(runs):
    paired = compare([run.evaluation for run in runs], "dice", runs[0].folder.parent / "compare")
    differences = ["", *map(difference, paired["others"])]
    heading("Model", "Dice", "Against RMMLP", "Parameters", "Multiply-adds", "Latency")
    costs = cost_of([run.model for run in runs])
    for (label, _), run, text, cost in zip(
        ABLATION.values(), runs, differences, costs, strict=True
    ):
        row(label, f"{run.scores()['dice']:.4f}", text, *cost)


TABLES = {
    "benchmarks": (benchmark_runs, benchmark_table),
    "ablation": (ablation_runs, ablation_table),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("tables", nargs="*", help=f"{' or '.join(TABLES)}; default: both")
    parser.add_argument("--size", type=int, help="of the input, in place of each table's own")
    parser.add_argument("--epochs", type=int, help="of each run, in place of each row's own")
    parser.add_argument("--jobs", type=int, default=usable_cores(), help="runs at once")
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - TABLES.keys():
        parser.error(f"there is no table '{min(unknown)}'")

    changes = {"model.size": arguments.size, "trainer.max_epochs": arguments.epochs}
    extra = [f"{key}={value}" for key, value in changes.items() if value]
    planned = []
    for name in arguments.tables or TABLES:
        (plan, table), folder = TABLES[name], arguments.work / " ".join([name, *extra])
        runs = [run._replace(overrides=" ".join([run.overrides, *extra])) for run in plan(folder)]
        planned.append((folder, runs, table))
    runs = [run for _, runs, _ in planned for run in runs]
    for name in sorted({name for run in runs for name in (run.train, run.test)}, reverse=True):
        open_data(name, may_download=True)  # PH2 first: its absence should not cost a download.
    with ThreadPoolExecutor(arguments.jobs) as pool:
        list(pool.map(Run.complete, runs))
    for folder, runs, table in planned:
        print(f"\n{folder}\n")
        table(runs)


if __name__ == "__main__":
    main()
