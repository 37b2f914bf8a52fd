"""The names of a case: the one that people read, and the one of its files."""

import itertools
import os
from collections.abc import Iterator
from pathlib import PurePosixPath

from lesionseg.files import OTHER_DRIVE

LONGEST_STEM = 220
"""In bytes, which leaves room for the longest ending within the 255 of a file name."""


def image_names(image: str, path: str) -> Iterator[str]:
    """`image`, then with ever more of the folders above it, then numbered. `path` is the file's."""
    yield image
    parts = PurePosixPath(path).parts
    if path.endswith(f"/{image}") and not path.startswith(OTHER_DRIVE):
        for count in range(image.count("/") + 2, len(parts) + 1):
            if parts[-count] != "..":
                yield "/".join(parts[-count:])
    yield from (f"{image} ({number})" for number in itertools.count(2))


def file_names(image: str) -> Iterator[str]:
    """The stem, then with the extension, then numbered."""
    path = PurePosixPath(image)
    yield (plain := "/".join(map(_shortened, (*path.parent.parts, path.stem))))
    yield (extended := f"{plain}_{path.suffix[1:9].partition(' ')[0]}")
    yield from (f"{extended}_{number}" for number in itertools.count(2))


def _shortened(part: str) -> str:
    while len(os.fsencode(part)) > LONGEST_STEM:
        part = part[:-1]
    return part
