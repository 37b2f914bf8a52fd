"""Photos dropped on the page."""

import hashlib
import re
from dataclasses import replace
from pathlib import PureWindowsPath

from lesionseg.errors import LesionsegError
from lesionseg.files import write_file
from lesionseg.images.finding import InMemory, is_dicom
from lesionseg.images.photos import FULL_SIZE, encode_png, read_photo
from lesionseg.images.tags import read_tags
from lesionseg.inference.segmenter import Segmenter
from lesionseg.results.entry import Entry
from lesionseg.results.folder import UPLOADS, ResultsFolder
from lesionseg.results.identifying import Input
from lesionseg.results.saving import note
from lesionseg.workflows.job import Job, Options
from lesionseg.workflows.predict import folder_products

MAX_UPLOAD_MB = 200
MAX_NAME = 1000


def add_photo(
    content: bytes, name: str, folder: ResultsFolder, segmenter: Segmenter
) -> tuple[Entry, str]:
    """Keep the photo in `uploads/` and outline it. Returns its case, and anything to tell.

    `name` may have the folders that it was dropped with. A file that is no photo leaves no trace.
    """
    if len(name) > MAX_NAME:
        raise LesionsegError(f"A photo's name may have {MAX_NAME} characters at most.")
    image = _harmless(name)
    stem = hashlib.sha256(content).hexdigest()[:16]
    if known := [
        e
        for path in folder.path.glob(f"{UPLOADS}/{stem}.*")
        for e in folder.record.at(folder.refer_to(path))
    ]:
        return known[0], f"{image} is already in the list, as {known[0].image}."
    received = InMemory(content, image)
    photo, suffix, (taken, camera) = read_photo(received, FULL_SIZE), ".dcm", read_tags(received)
    if not is_dicom(received):
        # Only the pixels are kept: a results folder is passed on, and must hold no EXIF or GPS.
        content, suffix = encode_png(photo.image), ".png"
    write_file(path := folder.path / UPLOADS / f"{stem}{suffix}", content)
    # The folder's scale is not passed on, since this photo may be from another camera.
    (outcome,) = Job(folder, segmenter, Options(folder_products(folder))).run([Input(path, image)])
    file = replace(outcome.entry.photo, taken=taken[:10], camera=camera)
    return note(folder, outcome.entry, replace(outcome.entry, photo=file)), " ".join(
        outcome.problems
    )


def _harmless(name: str) -> str:
    """A relative path that any system can hold. Windows paths split at both kinds of slash."""
    path = PureWindowsPath(name)
    parts = (
        re.sub(r'[<>:"|?*\x00-\x1f]', "_", p).strip(". ") for p in path.parts[bool(path.anchor) :]
    )
    return "/".join(filter(None, parts)) or "photo"
