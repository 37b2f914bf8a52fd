"""Finding the photos and the model of an output folder again."""

import logging
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from lesionseg.errors import LesionsegError
from lesionseg.files import file_hash, file_stamp
from lesionseg.inference.model_file import BUILTIN
from lesionseg.inference.segmenter import Segmenter
from lesionseg.outputs.folder import OutputFolder
from lesionseg.outputs.inputs import find_inputs
from lesionseg.record import holds_photo

log = logging.getLogger(__name__)


def find_segmenter(folder: OutputFolder, model: str | None) -> Segmenter:
    """The user's choice, which the folder then remembers, else the model that it was made with."""
    settings = folder.read_settings()
    if model:
        segmenter = Segmenter(model)
        folder.write_settings(None if model == BUILTIN else segmenter.path, segmenter.hash, {})
        return segmenter
    if settings.get("model", BUILTIN) == BUILTIN:
        return Segmenter()
    path = folder.path / settings["model"]
    if not path.is_file() or file_hash(path) != settings["model_hash"]:
        raise LesionsegError(f"The model is no longer at {path}. Say where it is with --model.")
    return Segmenter(path)


def find_photos(folder: OutputFolder, photos: Path | None) -> None:
    """Point the record at `photos`, by content. Without it, check that the photos are there."""
    if photos:
        _relocate(folder, photos)
    entries = [
        e for e in folder.record.entries() if e.has_mask and not e.photo.startswith("uploads/")
    ]
    lost = [entry.photo for entry in entries if not folder.photo_path(entry).is_file()]
    if lost:
        message = f"{len(lost)} photo(s) have moved, such as {lost[0]}. Say where with --photos."
        if len(lost) == len(entries):
            raise LesionsegError(message)
        log.warning("%s", message)


def _relocate(folder: OutputFolder, photos: Path) -> None:
    lost = defaultdict(list)
    for entry in folder.record.entries():
        if entry.photo_hash and not holds_photo(folder.photo_path(entry), entry):
            lost[entry.photo_hash].append(entry)
    for path, image in find_inputs([photos]):
        if lost and (entries := lost.get(file_hash(path))):
            entry = max(entries, key=lambda entry: entry.image == image)
            entries.remove(entry)
            photo = folder.refer_to(path)
            folder.add(replace(entry, photo=photo, photo_stamp=file_stamp(path)), {})
