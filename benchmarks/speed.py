"""lesionseg against a plain U-Net script, in turn and as whole processes.

python benchmarks/speed.py ISIC2016 FULLSIZE WORK [training] [prediction] [scoring]

FULLSIZE holds images/ and masks/ at full size. `training` leaves the baseline's weights in WORK,
where `prediction` needs them.
"""

import json
import os
import re
import shutil
import sys
from pathlib import Path

from harness import LESIONSEG, copies, heading, in_turn, row, timed

RECIPES = {
    "the default recipe": ([], (15, 20, 30, 40)),
    "experiment=fast": (["experiment=fast"], (4, 6, 10, 20)),
}
"""The overrides of each, and the epochs that are tried until one reaches the baseline's Dice."""
PRECISION = "import lesionseg.training.fit.machine as m; print(m.fastest_precision('cpu'))"
SEGMENT_ALL = """
import sys, pathlib, lesionseg
for result in lesionseg.Segmenter().segment_all(sorted(pathlib.Path(sys.argv[1]).iterdir())):
    result.mask
"""
BASELINE = Path(__file__).with_name("baseline")
isic2016, fullsize, work = map(Path, sys.argv[1:4])
weights, out = work / "unet.pt", work / "out"


def compare(name, theirs, ours):
    seconds = (f"{timing.seconds:.2f} s" for timing in (theirs, ours))
    memory = f"{theirs.peak_mb:.0f} / {ours.peak_mb:.0f} MB"
    row(name, *seconds, f"{theirs.seconds / ours.seconds:.1f}x", memory)


def training():
    from lesionseg.datasets.layouts import open_data
    from lesionseg.datasets.splits import with_splits

    cases = with_splits(open_data(isic2016)).cases
    lists = {
        s: [(str(c.image), str(c.mask)) for c in cases if c.split == s] for s in ("train", "val")
    }
    (work / "cases.json").write_text(json.dumps(lists))
    script = (BASELINE / "unet.py", "train", weights, work / "cases.json")
    # Ours picks the same precision for itself.
    precision = "autocast" if timed("-c", PRECISION).output.startswith("bf16") else "float32"
    theirs = timed(*script, precision)
    target = float(re.search(r'"dice": ([\d.]+)', theirs.output)[1])
    row(f"(baseline in {precision}: Dice {target:.4f})", f"{theirs.seconds:.0f} s", "", "", "")

    os.environ["LESIONSEG_CACHE"] = str(out / ".cache")  # Cleared with it, so that it starts cold.
    for recipe, (overrides, schedules) in RECIPES.items():
        for epochs in schedules:
            words = "train", isic2016, "--out", out, *overrides, f"trainer.max_epochs={epochs}"
            ours = timed(*LESIONSEG, *words, clear=out)
            dice = float(re.search(r"validation cases: ([\d.]+)", ours.output)[1])
            row(
                f"({recipe}, {epochs} epochs: Dice {dice:.4f})", "", f"{ours.seconds:.0f} s", "", ""
            )
            if dice >= target:
                compare(f"Training to that Dice, {recipe}", theirs, ours)
                break


def prediction():
    photos = sorted((fullsize / "images").iterdir())
    typical = sorted(photos, key=lambda path: path.stat().st_size)[len(photos) // 2]
    many, one = copies(photos, 96, work / "many"), copies([typical], 1, work / "one")

    for name, folder in (("96 photos", many), ("One photo, cold", one)):
        predict = *LESIONSEG, "predict", folder, "--out", out
        ours = {
            "masks only": (*predict, "--masks-only"),
            "with overlays and report": predict,
            "segment_all": ("-c", SEGMENT_ALL, folder),
        }
        script = BASELINE / "unet.py", "predict", weights, folder, out
        theirs, *timings = in_turn(script, *ours.values(), clear=out)
        for way, timing in zip(ours, timings, strict=True):
            compare(f"{name}, {way}", theirs, timing)
    theirs, ours = map(
        float, timed(BASELINE / "warm.py", weights, fullsize / "images").output.split()[-2:]
    )
    row(
        "One 768x576 array, warm",
        f"{theirs * 1e3:.1f} ms",
        f"{ours * 1e3:.1f} ms",
        f"{theirs / ours:.1f}x",
        "",
    )
    row("--help", "", f"{in_turn((*LESIONSEG, '--help'))[0].seconds:.2f} s", "", "")


def scoring():
    masks = work / "predicted"
    timed(*LESIONSEG, "predict", fullsize / "images", "--masks-only", "--out", masks, clear=masks)
    theirs, ours = in_turn(
        (BASELINE / "monai_scores.py", fullsize / "masks", masks / "masks"),
        (*LESIONSEG, "evaluate", fullsize, "--keep-seen", "--predictions", masks, "--out", out),
        clear=out,
    )
    compare("Scoring full-size masks, against MONAI", theirs, ours)


work.mkdir(parents=True, exist_ok=True)
heading("Work", "Baseline", "lesionseg", "Ratio", "Peak memory")
parts = {part.__name__: part for part in (training, prediction, scoring)}
for name in sys.argv[4:] or parts:
    parts[name]()
shutil.rmtree(out, ignore_errors=True)
