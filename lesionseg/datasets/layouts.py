"""Recognising a folder's layout, and pairing its photos with their masks by id."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from lesionseg.datasets.cases import SPLIT_WORDS, Case, DataSet
from lesionseg.datasets.download import STAGING, download
from lesionseg.datasets.official import CHALLENGES, PH2_PAGE, PUBLIC_SETS
from lesionseg.datasets.reviewed import reviewed_cases
from lesionseg.errors import LesionsegError
from lesionseg.images.finding import find_pictures
from lesionseg.results.record import RECORD_FILE, find_results
from lesionseg.states import Split

_MASK_SUFFIX = re.compile(r"[_-](segmentation|seg|mask|lesion|label|gt)$", re.IGNORECASE)
_ROLE_FOLDER = re.compile(r"(?:(images?|imgs?)|masks?|labels?)(tr|ts)?")


class _File(NamedTuple):
    path: Path
    is_image: bool
    id: str
    split: Split | None = None


def open_data(data: str | Path, may_download: bool = False) -> DataSet:
    """`data` is a folder, or the name of a public set under `$LESIONSEG_DATA`."""
    name, folder = str(data), Path(data)
    if name in PUBLIC_SETS and not folder.is_dir():
        folder = Path(os.environ.get("LESIONSEG_DATA", "data")) / name
        if not folder.is_dir() or (folder / STAGING).exists() or not any(find_pictures(folder)):
            if name == "ph2":
                raise LesionsegError(
                    f"PH2 is not in {folder}. Its terms forbid redistribution: get it from "
                    f"{PH2_PAGE} and unpack it there."
                )
            if not may_download:
                raise LesionsegError(
                    f"{name} is not in {folder}. `lesionseg train {name}` fetches it."
                )
            download(CHALLENGES[name], folder)
    if not folder.is_dir():
        raise LesionsegError(f"{data} is not a folder, nor one of {', '.join(PUBLIC_SETS)}.")
    if (folder / STAGING).exists():
        raise LesionsegError(f"The download into {folder} is unfinished. Train on the set by name.")
    results = find_results(folder)
    if results != folder and (recognised := _recognise(folder)):
        return recognised
    if results is None:
        raise LesionsegError(
            f"{folder} is not a data set. It should hold the unzipped ISIC or PH2 folders, "
            "images/ beside masks/, or reviewed results."
        )
    return reviewed_cases(results)


def open_unlabelled(folder: Path) -> DataSet:
    """Every photo below `folder`, as training cases without masks."""
    paths = list(find_pictures(folder, skip=holds_masks)) if folder.is_dir() else []
    if not paths:
        raise LesionsegError(f"{folder} is not a folder with photos in it.")
    ids = (path.relative_to(folder).with_suffix("").as_posix() for path in paths)
    cases = (Case(name, path, None, Split.TRAIN) for name, path in zip(ids, paths, strict=True))
    return DataSet("folder", folder.resolve().name, tuple(cases))


def mask_id(mask: Path) -> str:
    """A mask's path as its photo's: without extension, and without a suffix such as `_mask`."""
    return _MASK_SUFFIX.sub("", mask.with_suffix("").as_posix())


def holds_masks(folder: Path) -> bool:
    """Whether this is the folder of masks in some layout, so that it holds no photos."""
    if re.fullmatch(r"IMD\d+_(lesion|roi)|IS.*_GroundTruth.*", folder.name):
        return True
    return _role(folder.name) == "masks" and any(
        _role(sibling.name) == "images" for sibling in folder.parent.iterdir()
    )


def _role(name: str) -> str | None:
    found = _ROLE_FOLDER.fullmatch(name.lower())
    return found and ("images" if found[1] else "masks")


def _recognise(folder: Path) -> DataSet | None:
    paths = list(find_pictures(folder, skip=lambda child: (child / RECORD_FILE).exists()))
    public = {kind: list(_isic_files(kind, paths)) for kind in CHALLENGES}
    public["ph2"] = list(_ph2_files(paths))
    kinds = [kind for kind, files in public.items() if files]
    if len(kinds) > 1:
        raise LesionsegError(f"{folder} holds {' and '.join(kinds)}. Give each its own folder.")
    if kinds:
        return _pair(kinds[0], kinds[0], public[kinds[0]], folder)
    files = list(_own_files(folder, paths))
    if not any(file.is_image for file in files):
        return None
    return _pair("folder", folder.resolve().name, files, folder)


def _isic_files(kind: str, paths: list[Path]) -> Iterator[_File]:
    for part in CHALLENGES[kind].parts:
        for path in paths:
            if path.parent.name == part.images:
                yield _File(path, True, path.stem, part.split)
            elif path.parent.name == part.masks:
                yield _File(path, False, mask_id(Path(path.name)), part.split)


def _ph2_files(paths: list[Path]) -> Iterator[_File]:
    for path in paths:
        if found := re.fullmatch(r"(IMD\d+)_(Dermoscopic_Image|lesion)", path.parent.name):
            yield _File(path, found[2] != "lesion", found[1])


def _own_files(folder: Path, paths: list[Path]) -> Iterator[_File]:
    """`images/` and `masks/` at any depth, with split folders above or below them, or nnU-Net's."""
    for path in paths:
        *folders, name = path.relative_to(folder).parts
        roles = [found for part in folders if (found := _ROLE_FOLDER.fullmatch(part.lower()))]
        if not roles:
            continue
        is_image, nnunet = bool(roles[-1][1]), roles[-1][2]
        splits = [SPLIT_WORDS[part.lower()] for part in folders if part.lower() in SPLIT_WORDS]
        split = splits[-1] if splits else {"tr": Split.TRAIN, "ts": Split.TEST}.get(nnunet)
        rest = [part for part in folders if not _ROLE_FOLDER.fullmatch(part.lower())]
        key = Path(*rest, name)
        if is_image:
            stem = key.with_suffix("").as_posix()
            yield _File(path, True, stem.removesuffix("_0000") if nnunet else stem, split)
        else:
            yield _File(path, False, key.with_suffix("").as_posix(), split)


def _pair(kind: str, name: str, files: Iterable[_File], folder: Path) -> DataSet:
    images: dict[tuple[Split | None, str], list[_File]] = defaultdict(list)
    masks: dict[tuple[Split | None, str], list[_File]] = defaultdict(list)
    for file in sorted(files, key=lambda file: not file.is_image):
        key = file.split, file.id.casefold()
        if not file.is_image and key not in images:
            key = file.split, _MASK_SUFFIX.sub("", key[1])
        (images if file.is_image else masks)[key].append(file)

    def shown(files: list[_File]) -> str:
        return " and ".join(file.path.relative_to(folder).as_posix() for file in files)

    # Challenge test photos often come without any masks. They are then no part of the set.
    labelled = {split for split, _ in masks} | {Split.TRAIN, None}
    cases, problems = [], []
    for key in sorted(images.keys() | masks.keys(), key=lambda key: (key[1], key[0] or "")):
        image, mask = images[key], masks[key]
        if len(image) > 1 or len(mask) > 1:
            problems.append(f"{shown(image + mask)} share one id. Keep one image and one mask.")
        elif image and mask:
            cases.append(Case(image[0].id, image[0].path, mask[0].path, key[0]))
        elif mask:
            problems.append(f"{shown(mask)} has no image.")
        elif key[0] in labelled:
            problems.append(f"{shown(image)} has no mask.")
    # The folders that wrap the whole set are no part of an id, or they would change the split.
    shared = posixpath.commonpath([posixpath.dirname(case.id) for case in cases] or [""])
    wrapper = len(shared) + bool(shared)
    cases = [Case(case.id[wrapper:], case.image, case.mask, case.split) for case in cases]
    return DataSet(kind, name, tuple(cases), tuple(problems))
