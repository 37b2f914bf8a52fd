"""Small things that several test modules need."""

import csv
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import cache

import numpy as np
import pydicom
import pytest
from PIL import Image
from pydantic import TypeAdapter

from lesionseg import Segmenter
from lesionseg.cli.main import main
from lesionseg.datasets.drawn import draw_lesion
from lesionseg.evaluation.metrics import count_pixels
from lesionseg.results.folder import ResultsFolder
from lesionseg.workflows.review.editor import Editor
from lesionseg.workflows.review.edits import Edit
from lesionseg.workflows.review.upkeep import Upkeep

shared_segmenter = cache(Segmenter)

QUICK = ["experiment=demo", "model.size=64", "trainer.max_epochs=3", "trainer.accelerator=cpu"]
"""Only a CPU repeats a run bit for bit. The runs of other tests use a GPU if there is one."""
TO_STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def run(*words):
    return main([str(word) for word in words])


def command(*words):
    return [sys.executable, "-m", "lesionseg", *map(str, words)]


def kill_when(condition, *words):
    with subprocess.Popen(command(*words)) as process:
        while not condition():
            assert process.poll() is None, "It ended before it could be killed."
            time.sleep(0.01)
        process.kill()


def program(name):
    path = shutil.which(name)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def dice(mask, reference):
    return count_pixels(mask, reference).dice


def save(path, pixels, orientation=1, **options):
    """Save upright pixels as a camera held in that EXIF orientation would."""
    path.parent.mkdir(parents=True, exist_ok=True)
    picture = Image.fromarray(pixels)
    if orientation > 1:
        picture = picture.transpose(TO_STORED[orientation])
        options["exif"] = Image.Exif()
        options["exif"][0x0112] = orientation
    picture.save(path, **options)
    return path


def save_lesion(path, seed=0, size=(320, 240), **options):
    image, mask = draw_lesion(seed, size)
    save(path, image, **options)
    return mask


def draw_moles(*seeds, side=240):
    """Lesions in a row on one skin, and the mask of each."""
    skin = np.array([225, 185, 165])
    parts = [draw_lesion(seed, (side, side)) for seed in seeds]
    image = np.hstack([np.where(m[..., None], x * skin / x[0, 0], skin) for x, m in parts])
    masks = [np.hstack([m & (i == j) for j, (_, m) in enumerate(parts)]) for i in range(len(parts))]
    padding = ((side, side), (0, 0))
    image = np.pad(image.clip(0, 255).astype(np.uint8), (*padding, (0, 0)), "edge")
    return image, [np.pad(mask, padding) for mask in masks]


@contextmanager
def editing(results):
    """A function that makes the review page's edits, to a photo that is given by its name."""
    with ResultsFolder(results) as folder:
        editor = Editor(folder, shared_segmenter())

        def edit(image, action, **details):
            entry = editor.open(folder.record.known_as(image)).entry
            parsed = TypeAdapter(Edit).validate_python({"action": action, **details})
            return editor.apply(entry, entry.revision, parsed, "")

        yield edit
        Upkeep(folder, editor.segmenter, None).write(folder.record.names())


def table(results):
    return {row["image"]: row for row in rows(results / "results.csv")}


def save_case(image_path, mask_path, seed=0, size=(96, 72)):
    save(mask_path, save_lesion(image_path, seed, size).astype(np.uint8) * 255)


def save_dicom(path, image, **attributes):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = pydicom.uid.VLPhotographicImageStorage
    for keyword in ("SOPInstanceUID", "SeriesInstanceUID", "StudyInstanceUID"):
        setattr(dataset, keyword, pydicom.uid.generate_uid())
    dataset.update({"Modality": "XC", "SpecificCharacterSet": "ISO_IR 100"} | attributes)
    dataset.set_pixel_data(image, "RGB", 8)
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return path
