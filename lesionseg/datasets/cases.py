"""A case is a photo with, as a rule, its reference mask."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from lesionseg.files import file_hash
from lesionseg.states import Split

SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), Split.TRAIN),
    **dict.fromkeys(("val", "valid", "validation"), Split.VAL),
    **dict.fromkeys(("test", "testing"), Split.TEST),
}


@dataclass(frozen=True)
class Case:
    id: str
    image: Path
    mask: Path | None
    """None for a photo that teachers are to label."""
    split: Split | None = None
    """None until it has been given one."""
    follows_exif: bool | None = None
    """Whether the mask is of the photo as its EXIF turns it. None leaves that to the usual rule."""

    channels: tuple[Path, ...] = ()
    """The files of green and blue, if `image` holds red alone."""
    drawing: str = ""
    """Its shapes as JSON, if `mask` is an annotation tool's file."""

    @property
    def isic_id(self) -> str | None:
        found = re.search(r"ISIC_\d{7}", self.image.stem.upper())
        return found[0] if found else None

    def fingerprints(self, by_id: bool = True) -> frozenset[str]:
        """One-way marks of the photo's content and its ISIC id. File names may name patients."""
        marks = filter(None, [file_hash(self.image), self.isic_id if by_id else None])
        return frozenset(hashlib.sha256(mark.encode()).hexdigest()[:16] for mark in marks)


@dataclass(frozen=True)
class DataSet:
    kind: str
    """`isic2016`, `isic2017`, `isic2018`, `ph2` or `folder`: the entry of `conf/data`."""
    name: str
    cases: tuple[Case, ...]
    problems: tuple[str, ...] = ()
    """Files that could not be paired."""
    has_bare_test: bool = False
    """Whether it has test photos, but no masks for them."""

    def has(self, split: Split) -> bool:
        return any(case.split == split for case in self.cases)
