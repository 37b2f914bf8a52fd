"""Pairing photos with masks by their names, whatever their folders and endings are called."""

import filecmp
import operator
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from lesionseg.datasets.cases import SPLIT_WORDS, Case, DataSet
from lesionseg.images.mask_reading import looks_like_mask
from lesionseg.states import Split

MASK_ENDING = re.compile(r"[_ .-](segmentation|seg|mask|lesion|label|gt)$", re.IGNORECASE)
MASK_WORDS = re.compile(
    r"masks?|labels?|seg(s|mentations?|maps?)?|gts?|(ground)?truths?|annotations?"
)
PHOTO_WORDS = re.compile(r"(jpeg)?images?|imgs?|photos?|pictures?|inputs?")
_NNUNET_FOLDER = re.compile(r"(?:images?|imgs?|masks?|labels?)(tr|ts)?")
_CHANNEL = re.compile(r"(.*)_000([0-2])")


@dataclass(frozen=True)
class File:
    path: Path
    folders: tuple[str, ...]
    """From the data set's own folder."""
    stem: str
    split: Split | None = None
    channels: tuple[Path, ...] = ()
    """The files of its green and blue, if this one holds red alone."""


def words_of(name: str) -> list[str]:
    """`TestImages`, `test_images` and `test images` all have two."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def names_masks(name: str) -> bool | None:
    """Whether a folder's name says masks or photos, if it says either."""
    words = words_of(re.sub(r"(?i)(?<=s)t[rs]$", "", name))
    if any(map(MASK_WORDS.fullmatch, words)):
        return True
    return False if any(map(PHOTO_WORDS.fullmatch, words)) else None


def split_of(folders: Sequence[str]) -> Split | None:
    for name in reversed(folders):
        if (found := _NNUNET_FOLDER.fullmatch(name.lower())) and found[1]:
            return Split.TRAIN if found[1] == "tr" else Split.TEST
        splits = {SPLIT_WORDS[word] for word in words_of(name) if word in SPLIT_WORDS}
        if len(splits) == 1:
            return splits.pop()
    return None


def files_below(root: Path, paths: Iterable[Path]) -> list[File]:
    files = ((path, path.relative_to(root).parts[:-1]) for path in paths)
    return [File(path, folders, path.stem, split_of(folders)) for path, folders in files]


def tell_apart(files: list[File]) -> tuple[list[File], list[File]]:
    """The photos and the masks: by their folders' names, their endings, or else their content."""
    if not files:
        return [], []
    # A folder that holds everything, such as `lesion segmentation`, says nothing.
    shared = len(_common_start([file.folders for file in files]))
    stems = {(file.folders, file.stem.casefold()) for file in files}
    photos, masks, unsaid = [], [], defaultdict(list)
    for file in files:
        said = [role for role in map(names_masks, file.folders[shared:]) if role is not None]
        plain = MASK_ENDING.sub("", file.stem).casefold()
        if "SegmentationObject" in file.folders:  # Pascal VOC's second copy, a colour an object.
            continue
        if said[-1:] == [True] or (
            plain != file.stem.casefold() and (file.folders, plain) in stems
        ):
            masks.append(file)
        elif said:
            photos.append(file)
        else:
            unsaid[file.folders, file.path.suffix.lower()].append(file)
    named = {file.split for file in photos}, {file.split for file in masks}
    for group in unsaid.values():
        # Beside folders that are named for both, any other holds previews or overlays.
        split = group[0].split
        if not all(side and (split in side or split is None) for side in named):
            is_masks = sum(looks_like_mask(file.path) for file in group[:3]) > len(group[:3]) / 2
            if split not in named[is_masks] or not named[is_masks]:
                (masks if is_masks else photos).extend(group)
    return photos, masks


def pair(kind: str, name: str, photos: list[File], masks: list[File]) -> DataSet:
    photos = list(_with_channels(photos))
    by_key: dict[str, list[File]] = defaultdict(list)
    for photo, keys in _keys(photos):
        for key in keys:
            by_key[key].append(photo)
    found: dict[File, list[File]] = defaultdict(list)
    problems, doubled = [], set()
    for mask, keys in _keys(masks):
        options = next(filter(None, (_fitting(by_key.get(key, []), mask) for key in keys)), [])
        # Some downloads hold the same folder twice.
        doubled.update(options[1:])
        if any(not filecmp.cmp(options[0].path, other.path, False) for other in options[1:]):
            problems.append(_ambiguous([*options, mask]))
            doubled.add(options[0])
        elif options:
            found[options[0]].append(mask)
        else:
            problems.append(f"{_shown(mask)} has no image.")

    cases = []
    for photo, own in found.items():
        if len(own) > 1:
            problems.append(_ambiguous([photo, *own]))
        else:
            split = photo.split or own[0].split
            cases.append(
                Case(_id(photo, own[0]), photo.path, own[0].path, split, channels=photo.channels)
            )
    # Challenge test photos often come without any masks. They are then no part of the set.
    labelled = {case.split for case in cases} | {mask.split for mask in masks} | {Split.TRAIN, None}
    alone = [photo for photo in photos if photo not in found and photo not in doubled]
    problems += [f"{_shown(photo)} has no mask." for photo in alone if photo.split in labelled]
    bare_test = Split.TEST in {photo.split for photo in alone} - labelled
    return DataSet(kind, name, with_plain_ids(cases), tuple(sorted(problems)), bare_test)


def with_plain_ids(cases: list[Case]) -> tuple[Case, ...]:
    """The folders that wrap the whole set are no part of an id, or they would change the split."""
    shared = posixpath.commonpath([posixpath.dirname(case.id) for case in cases] or [""])
    cases = [replace(case, id=case.id[len(shared) + bool(shared) :]) for case in cases]
    if len({case.id for case in cases}) < len(cases):
        cases = [replace(case, id=f"{case.split}/{case.id}") for case in cases]
    return tuple(sorted(cases, key=lambda case: (case.id.casefold(), case.split or "")))


def _with_channels(photos: list[File]) -> Iterator[File]:
    """nnU-Net numbers each photo's files, of which there is one or one for each colour."""
    paths = {(photo.folders, photo.stem): photo.path for photo in photos}
    for photo in photos:
        nnunet = any(name.lower() in ("imagestr", "imagests") for name in photo.folders)
        if not (nnunet and (found := _CHANNEL.fullmatch(photo.stem))):
            yield photo
        elif found[2] == "0":
            others = (paths.get((photo.folders, f"{found[1]}_000{n}")) for n in (1, 2))
            yield replace(photo, stem=found[1], channels=tuple(filter(None, others)))


def _keys(files: list[File]) -> Iterator[tuple[File, list[str]]]:
    """What each may be known by: its stem, or that less an ending or start that all have."""
    groups = defaultdict(list)
    for file in files:
        groups[file.folders].append(file)
    for group in groups.values():
        stems = [file.stem.casefold() for file in group]
        ending = re.sub(r"^[^_ .-]*", "", _common_start([stem[::-1] for stem in stems])[::-1])
        start = re.sub(r"[^_ .-]*$", "", _common_start(stems))
        if len(group) == 1:
            ending, start = re.sub(r"^.*(?=[_ .-][^\W\d])|^.*", "", stems[0], count=1), ""
        start = start if names_masks(start) is not None else ""
        for file, stem in zip(group, stems, strict=True):
            bare = stem.removeprefix(start)
            keys = (
                stem,
                MASK_ENDING.sub("", stem),
                stem.removesuffix(ending),
                bare.removesuffix(ending),
                bare,
            )
            yield file, [key for key in dict.fromkeys(keys) if key]


def _fitting(photos: list[File], mask: File) -> list[File]:
    """Those of its split that share the most folders with the mask, and differ in the fewest."""
    photos = [p for p in photos if p.split == mask.split or None in (p.split, mask.split)]

    def own(file: File) -> set[str]:
        return {name.casefold() for name in file.folders if names_masks(name) is None}

    # Two patients' folders may each hold a `1.jpg`, and a mask is never the other patient's.
    photos = [
        p for p in photos if not (own(p) - own(mask) and own(mask) - own(p) and _nested(p, mask))
    ]
    likeness = [len(own(photo) & own(mask)) for photo in photos]
    return [photo for photo, n in zip(photos, likeness, strict=True) if n == max(likeness)]


def _nested(*files: File) -> bool:
    """Whether each has a folder that says what it is, so its others must name something else."""
    return all(any(names_masks(name) is not None for name in file.folders) for file in files)


def _id(photo: File, mask: File) -> str:
    theirs = {name.casefold() for name in mask.folders}
    folders = [name for name in photo.folders if name.casefold() in theirs]
    return "/".join(
        [*(name for name in folders if not _NNUNET_FOLDER.fullmatch(name.lower())), photo.stem]
    )


def _shown(file: File) -> str:
    return "/".join([*file.folders, file.path.name])


def _ambiguous(files: list[File]) -> str:
    return f"{' and '.join(map(_shown, files))} share one id. Keep one image and one mask."


def _common_start[Text: (str, tuple[str, ...])](items: list[Text]) -> Text:
    first, last = min(items), max(items)
    return first[: sum(1 for _ in takewhile(bool, map(operator.eq, first, last)))]
