"""From the paths given to `predict` to cases with lasting names."""

import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from lesionseg.datasets.layouts import holds_masks
from lesionseg.errors import LesionsegError
from lesionseg.files import file_hash, file_stamp
from lesionseg.images.finding import find_pictures
from lesionseg.outputs.folder import SUBFOLDERS, OutputFolder
from lesionseg.record import RECORD_FILE, Entry


class Input(NamedTuple):
    path: Path
    image: str
    """Its path below the folder that was given."""


def find_inputs(paths: Sequence[Path]) -> Iterator[Input]:
    """Several folders each lend their name to their photos, so that these stay apart."""
    for path in paths:
        if not path.exists():
            raise LesionsegError(f"{path} does not exist.")
    several = sum(path.is_dir() for path in paths) > 1
    for path in paths:
        if not path.is_dir():
            yield Input(path, path.name)
            continue
        prefix = Path(path.resolve().name if several else "")
        for photo in find_pictures(path, skip=_holds_no_photos):
            yield Input(photo, (prefix / photo.relative_to(path)).as_posix())


def _holds_no_photos(folder: Path) -> bool:
    ours = folder.name in SUBFOLDERS and (folder.parent / RECORD_FILE).exists()
    return ours or (folder / "train.log").exists() or holds_masks(folder)


def identify(inputs: Iterator[Input], folder: OutputFolder) -> Iterator[Entry]:
    """Each input's case in the record, or a new one. A changed photo's has no `model_hash`."""
    photos: set[str] = set()
    names: set[str] = set()
    for path, image in inputs:
        photo = folder.refer_to(path)
        if photo in photos:
            continue
        photos.add(photo)
        earlier = folder.record.of_photo(photo)
        # An unreadable file gets no hash. Reading it as a photo will name the cause.
        stamp = file_stamp(path) if path.is_file() and os.access(path, os.R_OK) else ""
        known = next((e.photo_hash for e in earlier if e.photo_stamp == stamp), None)
        content = stamp and (known or file_hash(path))

        moved = folder.record.with_content(content, image) if content else []
        same = (e for e in earlier + moved if e.photo_hash == content)
        # A reviewed outline belongs to the picture that was reviewed, so a changed one starts anew.
        changed = (replace(e, model_hash="") for e in earlier if e.review is None)
        free = (e for e in itertools.chain(same, changed) if e.name.casefold() not in names)
        entry = next(free, None) or Entry(_new_name(image, names, folder), image, photo)
        names.add(entry.name.casefold())
        yield replace(entry, photo=photo, photo_hash=content, photo_stamp=stamp)


def _new_name(image: str, names: set[str], folder: OutputFolder) -> str:
    path = PurePosixPath(image)
    # Room for the longest ending within the 255 bytes of a file name.
    stem = path.stem
    while len(os.fsencode(stem)) > 220:
        stem = stem[:-1]
    plain = (path.parent / stem).as_posix()
    extended = f"{plain}_{path.suffix[1:9]}"
    candidates = itertools.chain([plain, extended], (f"{extended}_{n}" for n in itertools.count(2)))
    return next(
        n for n in candidates if n.casefold() not in names and not folder.record.is_taken(n)
    )
