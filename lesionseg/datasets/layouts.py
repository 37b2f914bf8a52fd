"""Opening a folder as a data set, however it is laid out."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from lesionseg.datasets.annotations import annotated_set
from lesionseg.datasets.cases import SPLIT_WORDS, Case, DataSet
from lesionseg.datasets.official import CHALLENGES, PH2_PAGE, PUBLIC_SETS, STAGING
from lesionseg.datasets.pairing import File, files_below, pair, tell_apart
from lesionseg.datasets.reviewed import reviewed_cases
from lesionseg.errors import LesionsegError
from lesionseg.images.finding import find_files, find_pictures, is_picture
from lesionseg.parallel import load_module
from lesionseg.results.record import RECORD_FILE, find_results
from lesionseg.states import Split
from lesionseg.words import counted


def open_data(data: str | Path, may_download: bool = False, masks: Path | None = None) -> DataSet:
    """`data` is a folder, or the name of a public set under `$LESIONSEG_DATA`.

    With `masks`, a folder or a COCO file, `data` holds the photos alone.
    """
    folder = _folder_of(data, may_download)
    if masks:
        return _from_two_places(folder, masks)
    results = find_results(folder)
    if results == folder:
        return reviewed_cases(folder)
    recognised = recognise(folder)
    if recognised.cases or not results:
        return _unless_empty(recognised, folder)
    return reviewed_cases(results)


def open_unlabelled(folder: Path) -> DataSet:
    """Every photo below `folder`, as training cases without masks."""
    if not (
        photos := tell_apart(files_below(folder, _files(folder)))[0] if folder.is_dir() else []
    ):
        raise LesionsegError(f"{folder} is not a folder with photos in it.")
    cases = (Case("/".join([*p.folders, p.stem]), p.path, None, Split.TRAIN) for p in photos)
    return DataSet("folder", folder.resolve().name, tuple(cases))


def recognise(folder: Path) -> DataSet:
    """It has no cases if nothing pairs."""
    name, paths = folder.resolve().name, list(_files(folder, ".npy", ".json"))
    files = files_below(folder, (path for path in paths if path.suffix.lower() != ".json"))
    public = {kind: _isic_files(kind, files) for kind in CHALLENGES} | {"ph2": _ph2_files(files)}
    kinds = [kind for kind, sides in public.items() if any(sides)]
    if len(kinds) > 1:
        raise LesionsegError(f"{folder} holds {' and '.join(kinds)}. Give each its own folder.")
    if kinds:
        data = pair(kinds[0], kinds[0], *public[kinds[0]])
        return replace(
            data, cases=tuple(replace(c, id=c.id.rpartition("/")[2]) for c in data.cases)
        )
    photos, masks = tell_apart(files)
    if (data := pair("folder", name, photos, masks)).cases:
        return _with_listed_splits(data, folder)
    documents = [path for path in paths if path.suffix.lower() == ".json"]
    return annotated_set(name, folder, documents, files) or data


def _folder_of(data: str | Path, may_download: bool) -> Path:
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
            # It brings a whole HTTP stack, which no other command should load.
            load_module("lesionseg.datasets.download").download(CHALLENGES[name], folder)
    if not folder.is_dir():
        raise LesionsegError(f"{data} is not a folder, nor one of {', '.join(PUBLIC_SETS)}.")
    if (folder / STAGING).exists():
        raise LesionsegError(f"The download into {folder} is unfinished. Train on the set by name.")
    return folder


def _files(folder: Path, *suffixes: str) -> Iterator[Path]:
    """The pictures, and the files with one of `suffixes`, outside any results folder."""
    found = find_files(folder, skip=lambda child: (child / RECORD_FILE).exists())
    return (path for path in found if path.suffix.lower() in suffixes or is_picture(path))


def _from_two_places(folder: Path, masks: Path) -> DataSet:
    if not masks.exists():
        raise LesionsegError(f"{masks} does not exist.")
    labels = list(_files(masks, ".npy", ".json")) if masks.is_dir() else [masks]
    documents = [path for path in labels if path.suffix.lower() == ".json"]
    taken = {path.resolve() for path in labels} if masks.resolve() != folder.resolve() else set()
    photos = files_below(folder, (path for path in _files(folder) if path.resolve() not in taken))
    name, pictures = (
        folder.resolve().parent.name,
        [path for path in labels if path not in documents],
    )
    data = annotated_set(name, folder, documents, photos)
    return _unless_empty(
        data or pair("folder", name, photos, files_below(masks, pictures)), folder, masks
    )


def _unless_empty(data: DataSet, *folders: Path) -> DataSet:
    if data.cases:
        return data
    found = []
    for folder in filter(Path.is_dir, folders):
        paths = list(_files(folder, ".npy"))
        examples = {path.parent: path.name for path in reversed(paths)}
        counts = Counter(path.parent for path in paths).most_common(8)
        found += [
            f"{place} has {counted(n, 'picture')}, such as {examples[place]}."
            for place, n in counts
        ]
    advice = (
        "A mask needs its photo's name, with or without an ending such as _mask. Name the two "
        "folders with --images and --masks if they cannot be told apart."
    )
    heading = f"{folders[0]} is not a data set: no photo pairs with a mask."
    raise LesionsegError.listing(
        heading, [*(found or ["It has no pictures."]), *data.problems[:3], advice]
    )


def _isic_files(kind: str, files: list[File]) -> tuple[list[File], list[File]]:
    def within(folders: dict[str, Split]) -> list[File]:
        found = ((file, folders.get(file.path.parent.name)) for file in files)
        return [replace(file, split=split) for file, split in found if split]

    parts = CHALLENGES[kind].parts
    return within({p.images: p.split for p in parts}), within({p.masks: p.split for p in parts})


def _ph2_files(files: list[File]) -> tuple[list[File], list[File]]:
    def within(ending: str) -> list[File]:
        own = (file for file in files if re.fullmatch(rf"IMD\d+_{ending}", file.path.parent.name))
        return [replace(file, split=None) for file in own]

    return within("Dermoscopic_Image"), within("lesion")


def _with_listed_splits(data: DataSet, folder: Path) -> DataSet:
    """Pascal VOC and CVAT list each split's names in a text file."""
    splits: dict[str, Split] = {}
    for depth in ("", "*/", "*/*/"):
        for path in folder.glob(f"{depth}ImageSets/Segmentation/*.txt"):
            if split := SPLIT_WORDS.get(path.stem.lower()):
                lines = path.read_text("utf-8-sig", "replace").splitlines()
                splits |= dict.fromkeys(map(str.strip, lines), split)
    cases = (replace(case, split=splits.get(case.id, case.split)) for case in data.cases)
    return replace(data, cases=tuple(cases))
