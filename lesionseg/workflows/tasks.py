"""The work on one photo. It touches no record, so any process that can read the photo can do it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from lesionseg.datasets.cases import Case
from lesionseg.errors import LesionsegError
from lesionseg.exports.products import make_products
from lesionseg.images.photos import read_photo
from lesionseg.inference.segmenter import Segmenter
from lesionseg.parallel import load_module
from lesionseg.prompt import Prompt
from lesionseg.region import split_regions
from lesionseg.results.draft import Draft, Found
from lesionseg.results.saving import measured
from lesionseg.states import Product, Reason
from lesionseg.workflows.outlining import outlined, prompted


class Done(NamedTuple):
    draft: Draft
    """Measured, and without its photo."""
    mask_png: bytes | None
    files: dict[str, bytes]
    failures: list[str]


@dataclass(frozen=True)
class Task:
    draft: Draft
    path: Path
    segmenter: Segmenter
    products: tuple[Product, ...]
    changes: bool = True
    """Whether the case is to be saved again, and does not only lack files."""
    outline: bool = False
    prompt: Prompt = field(default_factory=Prompt)
    labels: Case | None = None
    """Its mask takes the place of the model's outlines."""

    def __call__(self) -> Done:
        draft, failures = self.draft, []
        if draft.photo is None:
            draft = replace(draft, photo=read_photo(self.path, turn=draft.entry.photo.follows_exif))
        if self.labels:
            try:
                mask = load_module("lesionseg.datasets.checks").read_case(self.labels)[1]
                found = (Found(region, (Reason.IMPORTED,)) for region in split_regions(mask))
                draft = draft.with_lesions((), found).with_outlines(corrected=True)
            except LesionsegError as error:
                failures.append(f"{error} The model has outlined {draft.entry.image} instead.")
        if self.outline and not draft.entry.outlines.corrected:
            draft = outlined(draft, self.segmenter)
        if self.prompt:
            draft = prompted(draft, self.prompt, self.segmenter).with_entry(redo=())
            draft = draft.with_outlines(prompts=(*draft.entry.outlines.prompts, self.prompt))
        png = None
        if self.changes:
            draft, png = measured(draft), draft.encode_mask()
        products = self.products if draft.entry.has_mask else ()
        files, unmade = make_products(draft, products, self.path, self.segmenter)
        return Done(replace(draft, photo=None), png, files, failures + unmade)
