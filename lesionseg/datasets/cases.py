"""A case is a photo with its reference mask."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from lesionseg.files import file_hash

SPLIT_WORDS = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "testing": "test",
}


@dataclass(frozen=True)
class Case:
    id: str
    image: Path
    mask: Path
    split: str | None = None
    """`train`, `val` or `test`, or None until it has been given one."""

    @property
    def isic_id(self) -> str | None:
        found = re.search(r"ISIC_\d{7}", self.image.stem.upper())
        return found[0] if found else None

    def fingerprints(self) -> frozenset[str]:
        """One-way marks of the photo's content and its ISIC id. File names may name patients."""
        marks = filter(None, [file_hash(self.image), self.isic_id])
        return frozenset(hashlib.sha256(mark.encode()).hexdigest()[:16] for mark in marks)


@dataclass(frozen=True)
class DataSet:
    kind: str
    """`isic2016`, `isic2017`, `isic2018`, `ph2` or `folder`: the entry of `conf/data`."""
    name: str
    cases: tuple[Case, ...]
    problems: tuple[str, ...] = ()
    """Files that could not be paired."""

    def has(self, split: str) -> bool:
        return any(case.split == split for case in self.cases)
