"""Labels as annotation tools save them: COCO JSON, and labelme's JSON beside each photo."""

import base64
import json
import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from lesionseg.coco import decode_runs
from lesionseg.datasets.cases import Case, DataSet
from lesionseg.datasets.pairing import File, split_of, with_plain_ids, words_of
from lesionseg.errors import LesionsegError
from lesionseg.geometry import Mask, Size
from lesionseg.images.decoding import check_pixel_limit, explaining
from lesionseg.images.finding import InMemory
from lesionseg.images.mask_reading import read_mask
from lesionseg.region import Region, paint
from lesionseg.tables import Names

NOT_LESION = {"background", "skin", "ruler", "scale", "hair", "ink", "marker", "pen", "sticker"}
NOT_LESION |= {"artefact", "artifact", "bubble", "ignore"}
"""A label made of these words alone is passed over. Every other label is a lesion."""


def annotated_set(name: str, root: Path, files: list[Path], photos: list[File]) -> DataSet | None:
    """None if no file is COCO's or labelme's."""
    names = Names(
        (photo, "/".join([*photo.folders, photo.path.name]), photo.path) for photo in photos
    )
    cases, problems = dict[File, Case](), []
    for path in files:
        folders = path.relative_to(root).parts[:-1] if path.is_relative_to(root) else ()
        with explaining(path, "is not valid JSON of its kind"):
            for image, drawing in _drawings(json.loads(path.read_bytes())):
                ways = "/".join([*folders, image]), image, PureWindowsPath(image).name
                if len(found := next(filter(None, map(names.find, ways)), set())) != 1:
                    problems.append(f"{image} in {path.name} names {len(found)} images, not one.")
                    continue
                (photo,) = found
                split = photo.split or split_of([*folders, path.stem] if "coco" in drawing else [])
                case = Case(
                    "/".join([*photo.folders, photo.stem]),
                    photo.path,
                    path,
                    split,
                    drawing=json.dumps(drawing),
                )
                if cases.setdefault(photo, case).drawing != case.drawing:
                    problems.append(f"{image} is labelled in another way too.")
    if not (cases or problems):
        return None
    return DataSet("folder", name, with_plain_ids(list(cases.values())), tuple(problems))


def _is_lesion(label: object) -> bool:
    words = words_of(str(label))
    return not (words and NOT_LESION.issuperset(words))


def _drawings(document: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    keys = document.keys() if isinstance(document, dict) else set()
    if {"shapes", "imagePath"} <= keys:
        shapes = [shape for shape in document["shapes"] if _is_lesion(shape["label"])]
        yield (
            document["imagePath"],
            {"size": [document["imageWidth"], document["imageHeight"]], "labelme": shapes},
        )
    elif {"images", "annotations"} <= keys and not any(
        "caption" in a for a in document["annotations"][:1]
    ):
        labels = {category["id"]: category["name"] for category in document.get("categories", ())}
        outlines = defaultdict(list)
        for annotation in document["annotations"]:
            if _is_lesion(labels.get(annotation.get("category_id"), "")):
                outlines[annotation["image_id"]].append(annotation.get("segmentation"))
        for image in document["images"]:
            yield (
                image["file_name"],
                {"size": [image["width"], image["height"]], "coco": outlines[image["id"]]},
            )


def draw_mask(case: Case) -> Mask:
    """The mask of a case whose labels are a drawing."""
    drawing = json.loads(case.drawing)
    size: Size = int(drawing["size"][0]), int(drawing["size"][1])
    check_pixel_limit(size, case.image.name)
    mask = np.zeros(size[::-1], bool)
    with explaining(case.image, "has a label that cannot be used"):
        for outline in drawing.get("coco", ()):
            if not outline:
                raise ValueError("it is a box with no outline")
            if isinstance(outline, dict):
                mask |= decode_runs(outline["counts"], size)
            for polygon in outline if isinstance(outline, list) else ():
                mask |= _filled(np.reshape(polygon, (-1, 2)), size)
        for shape in drawing.get("labelme", ()):
            mask |= _labelme_shape(shape, size)
    return mask


def _filled(points: Any, size: Size) -> Mask:
    """The pixels whose centres lie inside. Points are between pixel edges."""
    x, y = np.asarray(points, float).T
    next_x, next_y = np.roll(x, -1), np.roll(y, -1)
    crossings = np.zeros((size[1], size[0] + 1), np.uint8)
    for x0, y0, x1, y1 in zip(x, y, next_x, next_y, strict=True):
        first, last = (min(max(math.ceil(end - 0.5), 0), size[1]) for end in sorted((y0, y1)))
        if first < last:
            rows = np.arange(first, last)
            columns = np.ceil(x0 + (rows + 0.5 - y0) * (x1 - x0) / (y1 - y0) - 0.5)
            crossings[rows, columns.clip(0, size[0]).astype(int)] ^= 1
    return np.bitwise_xor.accumulate(crossings, axis=1)[:, :-1].view(bool)


def _labelme_shape(shape: dict[str, Any], size: Size) -> Mask:
    kind, points = shape.get("shape_type") or "polygon", np.array(shape["points"], float)
    if kind == "circle":
        ring = math.dist(*points) * np.exp(2j * np.pi * np.arange(360) / 360)
        return _filled(points[0] + np.column_stack([ring.real, ring.imag]), size)
    if kind == "mask":
        patch = read_mask(InMemory(base64.b64decode(shape["mask"]), "Its mask"))
        return paint([Region(int(points[0, 0]), int(points[0, 1]), patch)], size)
    if kind != "polygon":
        raise LesionsegError(f"A {kind} labelled '{shape['label']}' is no outline. Draw a polygon.")
    return _filled(points, size)
