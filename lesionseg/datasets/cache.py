"""Small copies of the cases, so that training decodes each photo once."""

import hashlib
import logging
import os
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from lesionseg.datasets.cases import Case
from lesionseg.datasets.checks import check_polarity, read_case
from lesionseg.datasets.signatures import signature_of
from lesionseg.errors import LesionsegError
from lesionseg.files import file_stamp, replacing, write_file
from lesionseg.geometry import Array, Image, fit_within, resize, to_grey
from lesionseg.images.mask_reading import Unfilled
from lesionseg.parallel import map_on_cores, with_progress

log = logging.getLogger(__name__)

CACHE_VERSION = 2
MOST_SLIPS = 0.01


@dataclass(frozen=True)
class CachedCase:
    case: Case
    image: Image
    coverage: Array
    """(H, W) uint8: how much of each pixel is lesion, which keeps the border's exact place."""
    fingerprints: frozenset[str]
    taught: Array | None = None
    """(H, W) uint8: the teachers' probability."""

    @cached_property
    def signature(self) -> bytes:
        return signature_of(self.image)


def cache_folder() -> Path:
    return Path(os.environ.get("LESIONSEG_CACHE") or user_cache_path("lesionseg"))


def load_cached(cases: Sequence[Case], side: int) -> tuple[list[CachedCase], list[str]]:
    """The usable cases, at most `side` pixels long, and what is wrong with the others."""
    cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)

    def load(case: Case) -> CachedCase | LesionsegError:
        try:
            return _load(case, side)
        except LesionsegError as error:
            return error

    loaded = list(with_progress(map_on_cores(load, cases), "Checking data", len(cases)))
    errors = [x for x in loaded if isinstance(x, LesionsegError)]
    check_polarity(errors, len(cases))
    # Public sets have such slips, and users cannot be asked to mend those before they train.
    if len(slips := [e for e in errors if isinstance(e, Unfilled)]) <= MOST_SLIPS * len(cases):
        for slip in slips:
            log.warning("%s Its case is left out.", slip)
            errors.remove(slip)
    return [x for x in loaded if isinstance(x, CachedCase)], list(map(str, errors))


def _load(case: Case, side: int) -> CachedCase:
    def reduce() -> dict[str, Array]:
        photo, mask = read_case(case)
        size = fit_within(photo.size, side)
        return {
            "image": resize(photo.image, size),
            "coverage": resize(to_grey(mask), size),
            "fingerprints": np.array(sorted(case.fingerprints())),
        }

    stored = remembered(case, side, reduce)
    fingerprints = frozenset(stored["fingerprints"].tolist())
    return CachedCase(case, stored["image"], stored["coverage"], fingerprints)


def remembered(
    case: Case, purpose: object, make: Callable[[], dict[str, Array]]
) -> dict[str, Array]:
    """The arrays made from a case for `purpose`. They are made again when its files change."""
    files = [file for file in (case.image, *case.channels, case.mask) if file]
    if not all(map(Path.is_file, files)):
        return make()  # Which names the file that is missing.
    # Without the folders' names, so that renaming one changes nothing.
    key = (
        CACHE_VERSION,
        case.image.name,
        file_stamp(case.image),
        case.mask and case.mask.name,
        purpose,
    )
    path = cache_folder() / f"{hashlib.sha256(ascii(key).encode()).hexdigest()[:32]}.npz"
    origin, place = path.with_suffix(".origin"), os.fsencode(case.image.absolute())
    if not origin.is_file() or origin.read_bytes() != _origin(place):
        write_file(origin, _origin(place))
    stamp = ascii([*map(file_stamp, files), case.follows_exif])
    # It may not be there yet, or be damaged.
    with suppress(OSError, EOFError, ValueError, zipfile.BadZipFile), np.load(path) as stored:
        if stored["stamp"] == stamp:
            return dict(stored)
    arrays = make()
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, stamp=stamp, **arrays)
    return arrays


def forget_vanished() -> None:
    """Delete the copies of photos that have been deleted, changed or moved out of sight."""
    for path in cache_folder().glob("[0-9a-f]" * 32 + ".npz"):
        origin = path.with_suffix(".origin")
        with suppress(FileNotFoundError):  # Another run may be doing the same.
            noted = origin.read_bytes() if origin.exists() else b""
            if not noted or noted != _origin(noted.partition(b" ")[2]):
                path.unlink()
                origin.unlink()


def _origin(place: bytes) -> bytes:
    photo = Path(os.fsdecode(place))
    return (file_stamp(photo) if photo.is_file() else "").encode() + b" " + place
