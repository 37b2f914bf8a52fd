import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from helpers import editing, rows, run, table

from lesionseg.images.mask_reading import read_mask

KEPT = ["status", "confidence", "mask", "review", "reviewed_at", "model", "area_px", "area_mm2"]
KILLED = """
import os, sys
from lesionseg.results.record import Record
from lesionseg.cli.main import main
put, calls = Record.put, []
Record.put = lambda *given: calls.append(put(*given)) or (len(calls) == 5 and os._exit(9))
main(sys.argv[1:])
"""


def masks(results):
    return {path.name: read_mask(path).tobytes() for path in (results / "masks").iterdir()}


@pytest.mark.parametrize("killed", [False, True])
def test_a_folder_of_version_1_opens_whole(version_1, killed):
    results = version_1 / "results"
    words = ["predict", version_1 / "photos", "--out", results]
    before, masks_before, log = table(results), masks(results), rows(results / "review_log.csv")
    if killed:
        assert subprocess.run([sys.executable, "-c", KILLED, *words]).returncode == 9
    assert run(*words) == 1  # One of its photos is broken.
    before["corrected.jpg"]["confidence"] = before["rejected.jpg"]["confidence"] = ""
    for image, row in table(results).items():
        old = before.pop(image)
        assert [row[key] for key in KEPT] == [old[key] for key in KEPT]
    assert not before
    assert masks(results) == masks_before
    assert [{k: row[k] for k in log[0]} for row in rows(results / "review_log.csv")] == log
    assert [r["lesion"] for r in rows(results / "lesions.csv") if r["image"] == "two.jpg"] == [
        "1",
        "2",
    ]


def test_undo_reaches_the_first_outline_of_version_1(version_1):
    results = version_1 / "results"
    first = read_mask(results / "originals" / "corrected_segmentation.png")
    with editing(results) as edit:
        steps = [edit("corrected.jpg", "undo") for _ in range(3)]
        assert edit("ruled.jpg", "undo").entry.scale.x_mm == 0.05
    assert [np.array_equal(draft.mask, first) for draft in steps] == [False, False, True]
    assert not steps[-1].entry.is_reviewed


def test_a_folder_of_version_1_opens_without_its_photos(version_1):
    results = version_1 / "results"
    before = table(results)
    shutil.rmtree(version_1 / "photos")
    with editing(results):
        pass
    for image, row in table(results).items():
        assert (row["area_mm2"], row["review"]) == (
            before[image]["area_mm2"],
            before[image]["review"],
        )
        assert row["photo_missing"] == str(image != "dropped.jpg")


def test_a_folder_of_version_2_opens_whole(photos, out):
    run("predict", photos, "--out", out)
    with editing(out) as edit:
        edit("a.jpg", "accepted")
    before = table(out)
    with closing(sqlite3.connect(out / "record.sqlite", isolation_level=None)) as database:
        database.execute("PRAGMA user_version = 2")
        assert run("predict", photos, "--out", out) == 0
        assert database.execute("PRAGMA user_version").fetchone() == (3,)
    assert table(out) == before
