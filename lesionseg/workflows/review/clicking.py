"""What a click on the review page does to the outlines."""

import numpy as np

from lesionseg.errors import LesionsegError
from lesionseg.geometry import fit_within, resize_mask, size_of
from lesionseg.inference.segmenter import Segmenter
from lesionseg.prompt import Click, Prompt, depths
from lesionseg.region import Region, split_regions
from lesionseg.results.draft import Draft, Found
from lesionseg.workflows.outlining import prompted

MIDDLE = 0.75
"""Taking out a spot this deep in a lesion, as a share of its deepest, removes all of it."""


def clicked(draft: Draft, click: Click, segmenter: Segmenter) -> Draft:
    """Each changes only the area that it is in, so corrections made elsewhere stay."""
    assert draft.photo is not None
    if not (0 <= click.x < draft.size[0] and 0 <= click.y < draft.size[1]):
        return draft
    under = next((n for n, r in draft.regions.items() if r.holds(click.x, click.y)), None)
    if click.inside and under is None:
        added = segmenter.segment(draft.photo, clicks=[click]).lesions[0].region
        return draft.with_added(added)
    if click.inside:
        return prompted(draft, Prompt(clicks=(click,)), segmenter)
    if under is None:
        raise LesionsegError("There is no outline there. Click inside the part to take out.")
    return draft.with_lesions(
        [under], map(Found, _without(draft, draft.regions[under], click, segmenter))
    )


def _without(draft: Draft, region: Region, click: Click, segmenter: Segmenter) -> list[Region]:
    assert draft.photo is not None
    size = size_of(region.pixels)
    depth = depths(resize_mask(np.ascontiguousarray(region.pixels), fit_within(size, 128)))
    zoom = np.divide(size_of(depth), size)
    x, y = (np.subtract(click[:2], (region.x, region.y)) * zoom).astype(int)
    if depth[y, x] >= MIDDLE * depth.max():
        return []
    middle = (np.add(divmod(int(depth.argmax()), depth.shape[1])[::-1], 0.5) / zoom).tolist()
    anchor = Click(region.x + middle[0], region.y + middle[1])
    kept = [x.region for x in segmenter.segment(draft.photo, clicks=[anchor, click]).lesions]
    lost = region.without(kept)
    parts = split_regions(lost.pixels, lost.x, lost.y) if lost else []
    rest = region.without(part for part in parts if part.holds(click.x, click.y))
    return split_regions(rest.pixels, rest.x, rest.y) if rest else []
