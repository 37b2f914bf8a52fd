"""Small copies of the cases, so that training decodes each photo once."""

import hashlib
import os
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from lesionseg.datasets.cases import Case
from lesionseg.datasets.checks import read_case
from lesionseg.errors import LesionsegError
from lesionseg.files import file_stamp, replacing
from lesionseg.geometry import Array, Image, fit_within, resize, to_grey
from lesionseg.parallel import map_on_cores, with_progress

CACHE_VERSION = 1


@dataclass(frozen=True)
class Reduced:
    case: Case
    image: Image
    coverage: Array
    """(H, W) uint8: how much of each pixel is lesion, which keeps the border's exact place."""
    fingerprints: frozenset[str]


def cache_folder() -> Path:
    return Path(os.environ.get("LESIONSEG_CACHE") or user_cache_path("lesionseg"))


def load_reduced(cases: Sequence[Case], side: int) -> tuple[list[Reduced], list[str]]:
    """The usable cases, at most `side` pixels long, and what is wrong with the others."""
    cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)

    def load(case: Case) -> Reduced | str:
        try:
            return _load(case, side)
        except LesionsegError as error:
            return str(error)

    loaded = list(with_progress(map_on_cores(load, cases), "Checking data", len(cases)))
    return [x for x in loaded if isinstance(x, Reduced)], [x for x in loaded if isinstance(x, str)]


def _load(case: Case, side: int) -> Reduced:
    key = ascii((case.image.absolute(), case.mask.absolute(), side))
    path = cache_folder() / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.npz"
    stamp = str([CACHE_VERSION, *(f.exists() and file_stamp(f) for f in (case.image, case.mask))])
    try:
        with np.load(path) as stored:
            if stored["stamp"] == stamp:
                fingerprints = frozenset(stored["fingerprints"].tolist())
                return Reduced(case, stored["image"], stored["coverage"], fingerprints)
    except (OSError, EOFError, ValueError, zipfile.BadZipFile):
        pass  # Not cached yet, or damaged.
    photo, mask = read_case(case)
    size = fit_within(photo.size, side)
    image, coverage = resize(photo.image, size), resize(to_grey(mask), size)
    fingerprints = case.fingerprints()
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez_compressed(
            file, stamp=stamp, image=image, coverage=coverage, fingerprints=sorted(fingerprints)
        )
    return Reduced(case, image, coverage, fingerprints)
