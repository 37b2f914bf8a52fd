"""Finding pictures in folders as people really keep them."""

import io
import logging
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

log = logging.getLogger(__name__)

PICTURE_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp"}
PICTURE_SUFFIXES |= {".heic", ".heif", ".hif", ".avif", ".gif", ".jp2", ".mpo", ".dcm", ".dicom"}
# Built like a TIFF, but what a plain reader finds in them is only a preview.
RAW_SUFFIXES = {".arw", ".cr2", ".dng", ".nef", ".nrw", ".orf", ".pef", ".rw2", ".srw", ".3fr"}
LITTER = {"__MACOSX", "@eaDir", "Thumbs.db", "desktop.ini", "DICOMDIR"}

_PICTURE_START = re.compile(
    rb"\xff\xd8\xff|\x89PNG|II\*\0|MM\0\*|RIFF....WEBP|BM....\0\0\0\0|GIF8[79]a|P[56]\s+[\d#]"
    rb"|\0\0\0\x0cjP  |....ftyp(hei[cx]|mif1|avif)",
    re.DOTALL,
)
# After a preamble, or else a first element of group 2 or 8 with a type or a short length.
_DICOM_START = re.compile(rb".{128}DICM|[\x02\x08]\0.\0(UL|UI|CS|OB|DA|.\0\0\0)", re.DOTALL)


class InMemory(NamedTuple):
    """A file's content, which can be read wherever a path can."""

    content: bytes
    name: str = "The photo"

    def open(self, mode: Literal["rb"]) -> BinaryIO:
        return io.BytesIO(self.content)

    def read_bytes(self) -> bytes:
        return self.content


Source = Path | InMemory


def _start_of(path: Source) -> bytes:
    if isinstance(path, Path) and not (path.is_file() and os.access(path, os.R_OK)):
        return b""
    with path.open("rb") as file:
        return file.read(132)


def is_dicom(path: Source) -> bool:
    return bool(_DICOM_START.match(_start_of(path)))


def is_picture(path: Path) -> bool:
    """By its extension, and with any other by its content."""
    if (suffix := path.suffix.lower()) in PICTURE_SUFFIXES:
        return not path.stem.endswith("_superpixels")
    start = b"" if suffix in RAW_SUFFIXES else _start_of(path)
    return bool(_PICTURE_START.match(start) or _DICOM_START.match(start))


def find_pictures(root: Path, skip: Callable[[Path], bool] = lambda _: False) -> Iterator[Path]:
    return filter(is_picture, find_files(root, skip))


def find_files(root: Path, skip: Callable[[Path], bool] = lambda _: False) -> Iterator[Path]:
    """Every file below `root` in a fixed order, leaving out the folders that `skip` names."""

    def below(folder: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
        entries = sorted(
            (entry.name, entry.is_dir())
            for entry in os.scandir(folder)
            if not (entry.name.startswith(".") or entry.name in LITTER)
        )
        yield from (folder / name for name, is_dir in entries if not is_dir)
        for child in (folder / name for name, is_dir in entries if is_dir):
            if not os.access(child, os.R_OK | os.X_OK):  # As on most memory cards and drives.
                log.warning("The folder %s may not be read, and is passed over.", child.name)
            elif (real := child.resolve()) not in ancestors and not skip(child):
                yield from below(child, ancestors | {real})

    return below(root, frozenset({root.resolve()}))
