"""Each kind of input and output at a usual size and at ten times it.

python benchmarks/scaling.py FULLSIZE WORK
"""

import os
import sys
from pathlib import Path

from harness import LESIONSEG, copies, heading, row, timed

fullsize, work = map(Path, sys.argv[1:3])
out = work / "out"
photos, masks = (sorted((fullsize / part).iterdir())[:8] for part in ("images", "masks"))

# In processes of their own, since a child's peak memory counts its parent's.
CONVERT = """
import sys, pathlib, pillow_heif, PIL.Image
from lesionseg.cli.main import main
pillow_heif.register_heif_opener()
source, folder = map(pathlib.Path, sys.argv[1:])
with PIL.Image.open(source) as picture:
    picture.save(folder / "one.png", compress_level=1)
    picture.save(folder / "one.heic", enc_params={"preset": "ultrafast"})
    picture.resize((320, 240)).save(folder / "small.jpg")
main(["predict", str(source), "--dicom", "--out", str(folder / "export")])
(folder / "export" / "dicom" / f"{source.stem}_image.dcm").replace(folder / "one.dcm")
"""
FILL_CACHE = """
import sys
from lesionseg.datasets.cache import load_cached
from lesionseg.datasets.layouts import open_data
load_cached(open_data(sys.argv[1]).cases, 320)
"""


def report(name, run, counts=(8, 80)):
    timings = [run(count) for count in counts]
    row(
        name,
        *(
            f"{n}: {t.seconds:.1f} s, {t.peak_mb:.0f} MB"
            for n, t in zip(counts, timings, strict=True)
        ),
    )


def predicting(files, *options):
    def run(count):
        folder = copies(files, count, work / f"{files[0].name}-{count}")
        return timed(*LESIONSEG, "predict", folder, "--out", out, *options, clear=out)

    return run


def data_set(count):
    copies(masks, count, work / f"set-{count}" / "masks")
    return copies(photos, count, work / f"set-{count}" / "images").parent


work.mkdir(parents=True, exist_ok=True)
os.environ["LESIONSEG_CACHE"] = str(out)
timed("-c", CONVERT, photos[0], work)
heading("Work", "Usual", "Larger")
report("predict, JPEG", predicting(photos))
for option in ("--pdf", "--dicom"):
    report(f"predict {option}", predicting(photos, option))
for suffix in ("png", "heic", "dcm"):
    report(f"predict, {suffix}", predicting([work / f"one.{suffix}"]))
report("Filling the training cache", lambda n: timed("-c", FILL_CACHE, data_set(n), clear=out))
report(
    "evaluate, with its report",
    lambda n: timed(*LESIONSEG, "evaluate", data_set(n), "--keep-seen", "--out", out, clear=out),
)
report("predict, small JPEGs", predicting([work / "small.jpg"]), (100, 10_000))
