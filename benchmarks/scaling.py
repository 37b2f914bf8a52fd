"""Each kind of input and output at a usual size and at ten times it.

python benchmarks/scaling.py FULLSIZE REPEATS WORK [WORDS]

REPEATS has a folder of two photos for each lesion. WORDS choose the rows that hold them.
"""

import os
import shutil
import sys
from pathlib import Path

from harness import LESIONSEG, copies, heading, row, timed

from lesionseg.datasets.drawn import write_drawn_set

fullsize, repeats, work = map(Path, sys.argv[1:4])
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
ON_CLUSTER = """
import sys, distributed
from lesionseg.cli.main import main
with distributed.LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster:
    main(["predict", sys.argv[1], "--out", sys.argv[2], "--scheduler", cluster.scheduler_address])
"""
DOWNLOAD = """
import sys, pathlib, tempfile
from lesionseg import Segmenter
from lesionseg.results.folder import ResultsFolder
from lesionseg.workflows.review import downloads, editor, upkeep
with ResultsFolder(pathlib.Path(sys.argv[1])) as folder, tempfile.TemporaryFile() as file:
    helpers = editor.Editor(folder, model := Segmenter()), upkeep.Upkeep(folder, model, None)
    downloads.write_download(sys.argv[2], list(folder.record.entries()), *helpers, file)
"""
FILL_CACHE = """
import sys
from lesionseg.datasets.cache import load_cached
from lesionseg.datasets.layouts import open_data
load_cached(open_data(sys.argv[1]).cases, 320)
"""


def report(name, run, counts=(8, 80)):
    if " ".join(sys.argv[4:]) not in name:
        return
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


def evaluating(*options):
    words = *LESIONSEG, "evaluate", "--keep-seen", "--out", out, *options
    return lambda count: timed(*words, data_set(count), clear=out)


def after_predict(then):
    def run(count):
        folder = copies(photos, count, work / f"again-{count}")
        timed(*LESIONSEG, "predict", folder, "--out", out, clear=out)
        return then(folder)

    return run


def predict_moved(folder):
    shutil.rmtree(moved := work / "moved", ignore_errors=True)
    return timed(*LESIONSEG, "predict", folder.rename(moved), "--out", out)


def downloading(kind):
    return after_predict(lambda _: timed("-c", DOWNLOAD, out, kind))


def tracking(times):
    def run(count):
        folder = work / f"visits-{count}"
        for lesion in sorted(filter(Path.is_dir, repeats.iterdir()))[:count]:
            shutil.copytree(lesion, folder / lesion.name, dirs_exist_ok=True)
        timed(*LESIONSEG, "predict", folder, "--out", out, clear=out)
        return [timed(*LESIONSEG, "track", out) for _ in range(times)][-1]

    return run


def comparing(count):
    """Two methods with `count` seeds each."""
    evaluating()(80)
    methods = [work / f"seeds-{count}" / name for name in "ab"]
    for folder in (method / str(seed) for method in methods for seed in range(count)):
        shutil.copytree(out, folder, dirs_exist_ok=True)
    return timed(*LESIONSEG, "compare", *methods, "--out", out, clear=out)


def folds(count):
    write_drawn_set(data := work / f"drawn-{count}", {"": count})
    words = "train", data, "--folds", 3, "experiment=demo", "trainer.max_epochs=1"
    return timed(*LESIONSEG, *words, "--out", out / "run", clear=out)


def on_cluster(count):
    return timed("-c", ON_CLUSTER, data_set(count) / "images", out, clear=out)


work.mkdir(parents=True, exist_ok=True)
os.environ["LESIONSEG_CACHE"] = str(out)
timed("-c", CONVERT, photos[0], work, clear=work / "export")
heading("Work", "Usual", "Larger")
report("predict, JPEG", predicting(photos))
for option in ("--pdf", "--dicom", "--probabilities", "--crops", "--coco"):
    report(f"predict {option}", predicting(photos, option))
report("predict, an ensemble of three", predicting(photos, *["--model", "builtin"] * 3))
report("predict --scheduler, with the cluster's start", on_cluster)
for suffix in ("png", "heic", "dcm"):
    report(f"predict, {suffix}", predicting([work / f"one.{suffix}"]))
report("predict, small JPEGs", predicting([work / "small.jpg"]), (1000, 10_000))
report("predict again", after_predict(lambda x: timed(*LESIONSEG, "predict", x, "--out", out)))
report("predict again, after a move", after_predict(predict_moved))
for kind in ("pdf", "workbook"):
    report(f"The review's download, {kind}", downloading(kind))
report("track, lesions", tracking(1), (10, 100))
report("track again, lesions", tracking(2), (10, 100))
report("evaluate --by size", evaluating("--by", "size"))
report("evaluate --clicks 3", evaluating("--clicks", 3))
report("compare, seeds", comparing, (3, 30))
report("Filling the training cache", lambda n: timed("-c", FILL_CACHE, data_set(n), clear=out))
report("train --folds 3, one epoch of the demo", folds, (60, 600))
