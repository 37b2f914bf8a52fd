"""Finding pictures in folders as people really keep them."""

import logging
import os
from collections.abc import Callable, Iterator
from pathlib import Path

log = logging.getLogger(__name__)

PICTURE_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp"}
PICTURE_SUFFIXES |= {".heic", ".heif", ".dcm", ".dicom"}


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "@eaDir")


def _is_picture(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix in PICTURE_SUFFIXES:
        return not path.stem.endswith("_superpixels")
    # Hospital systems export DICOM with no extension, or named by a UID that ends in digits.
    return (not suffix or suffix[1:].isdigit()) and path.name != "DICOMDIR" and is_dicom(path)


def is_dicom(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return file.read(132)[128:] == b"DICM"


def find_pictures(root: Path, skip: Callable[[Path], bool] = lambda _: False) -> Iterator[Path]:
    """Every picture below `root` in a fixed order, leaving out the folders that `skip` names."""

    def below(folder: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
        entries = sorted(
            (entry.name, entry.is_dir())
            for entry in os.scandir(folder)
            if not _is_litter(entry.name)
        )
        files = (folder / name for name, is_dir in entries if not is_dir)
        yield from filter(_is_picture, files)
        for child in (folder / name for name, is_dir in entries if is_dir):
            if not os.access(child, os.R_OK | os.X_OK):  # As on most memory cards and drives.
                log.warning("The folder %s may not be read, and is passed over.", child.name)
            elif (real := child.resolve()) not in ancestors and not skip(child):
                yield from below(child, ancestors | {real})

    return below(root, frozenset({root.resolve()}))
