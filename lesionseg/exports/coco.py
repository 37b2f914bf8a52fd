"""A results folder as one COCO file, with an annotation for each lesion."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from lesionseg import __version__
from lesionseg.coco import encode_runs
from lesionseg.files import write_file
from lesionseg.pages import NOTICE
from lesionseg.results.entry import Entry
from lesionseg.results.record import Regions

Part = tuple[dict[str, Any], list[dict[str, Any]]]
"""An image and its annotations, without their ids."""


def coco_part(entry: Entry, regions: Regions) -> Part:
    assert entry.photo.size is not None
    width, height = size = entry.photo.size
    annotations = [
        {
            "category_id": 1,
            "segmentation": {"size": [height, width], "counts": encode_runs(region, size)},
            "area": region.area,
            "bbox": [region.x, region.y, *region.box.size],
            "iscrowd": 0,
            "score": 1.0 if entry.decision or lesion.confidence is None else lesion.confidence,
            "attributes": {"lesion": lesion.number, "status": entry.status_of(lesion)},
        }
        for lesion in entry.lesions
        for region in [regions[lesion.number]]
    ]
    return {"file_name": entry.image, "width": width, "height": height}, annotations


def write_coco(parts: Iterable[Part], path: Path) -> None:
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for number, (image, own) in enumerate(parts, 1):
        images.append({"id": number, **image})
        for annotation in own:
            annotations.append({"id": len(annotations) + 1, "image_id": number, **annotation})
    document = {
        "info": {"description": f"Outlined by lesionseg {__version__}. {NOTICE}"},
        "licenses": [],
        "categories": [{"id": 1, "name": "lesion", "supercategory": "lesion"}],
        "images": images,
        "annotations": annotations,
    }
    write_file(path, json.dumps(document))
