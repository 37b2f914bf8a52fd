"""The files of one case beside its mask."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import cv2

from lesionseg.errors import LesionsegError
from lesionseg.images.decoding import explaining
from lesionseg.images.overlay import draw_lesions
from lesionseg.images.photos import FULL_SIZE, Photo, encode_jpeg, encode_png
from lesionseg.inference.segmenter import Segmenter
from lesionseg.parallel import load_module
from lesionseg.prompt import Prompt
from lesionseg.results.draft import Draft
from lesionseg.states import Product

CROP_MARGIN = 0.15
"""The skin on each side of a lesion that is cut out, as a share of its longer side."""


class Materials(NamedTuple):
    draft: Draft
    photo: Photo
    path: Path
    """The photo's."""
    segmenter: Segmenter


def _overlay(m: Materials) -> list[bytes]:
    return [
        encode_jpeg(draw_lesions(m.photo.image, m.draft.size, m.draft.regions, m.draft.entry.scale))
    ]


def _pdf(m: Materials) -> list[bytes]:
    return [load_module("lesionseg.exports.pdf").make_pdf([m.draft])]


def _dicom(m: Materials) -> list[bytes]:
    return load_module("lesionseg.exports.dicom").make_dicom(m.draft, m.path)


def _probability(m: Materials) -> list[bytes]:
    outlines = m.draft.entry.outlines
    if outlines.model_hash != m.segmenter.hash:
        raise LesionsegError(
            f"{m.draft.entry.image} was outlined by another model. Name that one with --model to "
            "get its probabilities."
        )
    prompts = [Prompt()] * outlines.searched + list(outlines.prompts)
    first, *others = (m.segmenter.segment(m.photo, p.box, clicks=p.clicks) for p in prompts)
    probability = first.probability
    for prompt, result in zip(prompts[1:], others, strict=True):
        window = result.lesions[0].region.box.grown(0.5) if prompt.points_at_lesion else None
        part = window.slices if window else ...
        probability[part] = result.probability[part]
    return [encode_png(cv2.convertScaleAbs(probability, alpha=255))]


def _crops(m: Materials) -> list[bytes]:
    image = m.photo.detailed(FULL_SIZE)
    boxes = (m.draft.regions[lesion.number].box for lesion in m.draft.entry.lesions)
    return [encode_png(image[box.square((1 + 2 * CROP_MARGIN) * box.span).slices]) for box in boxes]


MAKERS: dict[Product, Callable[[Materials], list[bytes]]] = {
    Product.OVERLAY: _overlay,
    Product.PDF: _pdf,
    Product.DICOM: _dicom,
    Product.PROBABILITY: _probability,
    Product.CROPS: _crops,
}
"""Each gives the content of `Entry.files_of` its product. An empty one is not written."""


def make_products(
    draft: Draft, products: Iterable[Product], path: Path, segmenter: Segmenter
) -> tuple[dict[str, bytes], list[str]]:
    """The files by their paths in the results folder, and the failures. None costs another."""
    assert draft.photo is not None
    entry, materials, failures = draft.entry, Materials(draft, draft.photo, path, segmenter), []
    files: dict[str, bytes] = {}
    for product in products:
        try:
            with explaining(Path(entry.image), f"has no {product} file"):
                made = zip(entry.files_of(product), MAKERS[product](materials), strict=True)
                files |= {name: content for name, content in made if content}
        except LesionsegError as error:
            failures.append(str(error))
    return files, failures
