"""Small copies of the cases, so that training decodes each photo once."""

import hashlib
import os
import zipfile
from collections.abc import Callable, Sequence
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
class CachedCase:
    case: Case
    image: Image
    coverage: Array
    """(H, W) uint8: how much of each pixel is lesion, which keeps the border's exact place."""
    fingerprints: frozenset[str]
    taught: Array | None = None
    """(H, W) uint8: the teachers' probability."""


def cache_folder() -> Path:
    return Path(os.environ.get("LESIONSEG_CACHE") or user_cache_path("lesionseg"))


def load_cached(cases: Sequence[Case], side: int) -> tuple[list[CachedCase], list[str]]:
    """The usable cases, at most `side` pixels long, and what is wrong with the others."""
    cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)

    def load(case: Case) -> CachedCase | str:
        try:
            return _load(case, side)
        except LesionsegError as error:
            return str(error)

    loaded = list(with_progress(map_on_cores(load, cases), "Checking data", len(cases)))
    return [x for x in loaded if isinstance(x, CachedCase)], [
        x for x in loaded if isinstance(x, str)
    ]


def _load(case: Case, side: int) -> CachedCase:
    def reduce() -> dict[str, Array]:
        photo, mask = read_case(case)
        size = fit_within(photo.size, side)
        return {
            "image": resize(photo.image, size),
            "coverage": resize(to_grey(mask), size),
            "fingerprints": np.array(sorted(case.fingerprints())),
        }

    files = [file.absolute() for file in (case.image, case.mask) if file]
    stamp = str([CACHE_VERSION, *(file.exists() and file_stamp(file) for file in files)])
    stored = remembered((*files, side), stamp, reduce)
    fingerprints = frozenset(stored["fingerprints"].tolist())
    return CachedCase(case, stored["image"], stored["coverage"], fingerprints)


def remembered(key: object, stamp: str, make: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    """The arrays cached under `key`. They are made again whenever `stamp` has changed."""
    path = cache_folder() / f"{hashlib.sha256(ascii(key).encode()).hexdigest()[:32]}.npz"
    try:
        with np.load(path) as stored:
            if stored["stamp"] == stamp:
                return dict(stored)
    except (OSError, EOFError, ValueError, zipfile.BadZipFile):
        pass  # Not cached yet, or damaged.
    arrays = make()
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, stamp=stamp, **arrays)
    return arrays
