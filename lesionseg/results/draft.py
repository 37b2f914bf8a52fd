"""A case in hand, with its pixels, and the changes that can be made to its outlines."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, NamedTuple

import cv2
import numpy as np

from lesionseg.geometry import Box, Mask, Size
from lesionseg.images.decoding import turn_box, turn_upright
from lesionseg.images.masks import encode_mask
from lesionseg.images.photos import Photo
from lesionseg.prompt import Click, Prompt
from lesionseg.region import Region, paint, split_regions
from lesionseg.results.entry import Entry, StoredLesion
from lesionseg.results.record import Regions
from lesionseg.scale import Scale
from lesionseg.states import Product, Reason


class Found(NamedTuple):
    """An outline that has no number yet."""

    region: Region
    reasons: tuple[Reason, ...] = (Reason.CORRECTED,)
    confidence: float | None = None


@dataclass(frozen=True, eq=False)
class Draft:
    entry: Entry
    regions: Regions = field(default_factory=dict)
    photo: Photo | None = None
    """None if it is gone."""

    @property
    def size(self) -> Size:
        assert self.entry.photo.size is not None
        return self.entry.photo.size

    @property
    def mask(self) -> Mask:
        return paint(self.regions.values(), self.size)

    def encode_mask(self) -> bytes:
        return encode_mask(self.regions.values(), self.size)

    def with_entry(self, **changes: Any) -> "Draft":
        return replace(self, entry=replace(self.entry, **changes))

    def with_outlines(self, **changes: Any) -> "Draft":
        return self.with_entry(outlines=replace(self.entry.outlines, **changes))

    def with_lesions(self, replaced: Iterable[int], found: Iterable[Found]) -> "Draft":
        """Put `found` in place of some lesions. Each takes the number of one that it overlaps."""
        old = {number: self.regions[number] for number in replaced}
        regions = {n: region for n, region in self.regions.items() if n not in old}
        lesions = [lesion for lesion in self.entry.outlines.lesions if lesion.number in regions]
        last, others = self.entry.outlines.last_number, list(regions.values())
        for outline in sorted(found, key=lambda outline: -outline.region.area):
            if (region := outline.region.without(others)) is None:
                continue
            shared = {number: region.overlap(earlier) for number, earlier in old.items()}
            if any(shared.values()):
                del old[number := max(shared, key=lambda n: shared[n])]
            else:
                number = last = last + 1
            regions[number] = region
            others.append(region)
            lesions.append(StoredLesion(number, _corners(region), *outline[1:]))
        lesions.sort(key=lambda lesion: (-regions[lesion.number].area, lesion.number))
        changed = self.with_outlines(lesions=tuple(lesions), last_number=last)
        return replace(changed, regions=dict(sorted(regions.items())))

    def with_mask(self, mask: Mask) -> "Draft":
        """A person's mask of the whole photo. Lesions that it leaves alone stay as they are."""
        if (changes := Region.of(mask ^ self.mask)) is None:
            return self
        grown = cv2.dilate(np.pad(changes.pixels, 1).view(np.uint8), np.ones((3, 3), np.uint8))
        reach = Region(changes.x - 1, changes.y - 1, grown.view(bool))
        touched = [number for number, region in self.regions.items() if region.overlap(reach)]
        rest = paint((r for n, r in self.regions.items() if n not in touched), self.size)
        return self.with_lesions(touched, map(Found, split_regions(mask & ~rest)))

    def with_added(self, region: Region) -> "Draft":
        """A person's further area, which joins the lesions that it overlaps."""
        joined = {n: other for n, other in self.regions.items() if region.overlap(other)}
        x0, y0, x1, y1 = map(int, reduce(Box.joined, (r.box for r in joined.values()), region.box))
        pixels = paint((region, *joined.values()), (x1 - x0, y1 - y0), x0, y0)
        return self.with_lesions(joined, [Found(Region(x0, y0, pixels))])

    def has_outlines_of(self, other: "Draft") -> bool:
        return self.regions.keys() == other.regions.keys() and all(
            region.box == other.regions[n].box
            and np.array_equal(region.pixels, other.regions[n].pixels)
            for n, region in self.regions.items()
        )

    def turned(self, orientation: int) -> "Draft":
        """The same outlines on the photo as it stands in another EXIF orientation."""
        draft, photo = self, self.entry.photo
        if photo.orientation not in (None, orientation):
            undo = {6: 8, 8: 6}.get(photo.orientation, photo.orientation)
            draft = self._turned_by(undo)._turned_by(orientation)
        return draft.with_entry(photo=replace(draft.entry.photo, orientation=orientation))

    def _turned_by(self, turn: int) -> "Draft":
        def moved(box: Box) -> Box:
            return turn_box(box, self.size, turn)

        def swapped(scale: Scale | None) -> Scale | None:
            if scale is None:
                return None
            x_mm, y_mm = (scale.y_mm, scale.x_mm) if turn >= 5 else (scale.x_mm, scale.y_mm)
            return Scale(
                x_mm, y_mm, scale.source, tuple(moved(Box(*m, *m))[:2] for m in scale.marks)
            )

        entry, regions = self.entry, {}
        for number, region in self.regions.items():
            x, y, _, _ = map(int, moved(region.box))
            regions[number] = Region(x, y, turn_upright(region.pixels, turn))
        lesions = (replace(x, box=_corners(regions[x.number])) for x in entry.outlines.lesions)
        prompts = (
            Prompt(
                box and moved(box),
                tuple(Click(*moved(Box(x, y, x, y))[:2], i) for x, y, i in clicks),
            )
            for box, clicks in entry.outlines.prompts
        )
        size = self.size[::-1] if turn >= 5 else self.size
        return (
            replace(self, regions=regions)
            .with_entry(
                photo=replace(entry.photo, size=size),
                given_scale=swapped(entry.given_scale),
                read_scale=swapped(entry.read_scale),
            )
            .with_outlines(
                lesions=tuple(lesions),
                prompts=tuple(prompts),
                drawn_scale=swapped(entry.outlines.drawn_scale),
            )
        )


def with_products(entry: Entry, products: Iterable[Product]) -> Entry:
    """Products only add up, so that none is left behind when the outline changes."""
    return replace(entry, products=tuple(sorted({*entry.products, *products})))


def _corners(region: Region) -> tuple[int, int, int, int]:
    x0, y0, x1, y1 = map(int, region.box)
    return x0, y0, x1, y1
