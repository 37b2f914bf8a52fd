"""Finding the lesions of one photo: the whole view first, and closer looks only where they pay."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lesionseg.geometry import Box, Logits, Mask, bounding_box, size_of, warp_to_box
from lesionseg.inference.areas import SURE, areas_of, only, pixel_of, sharpness
from lesionseg.inference.views import Look, Viewer
from lesionseg.prompt import Prompt
from lesionseg.region import Region

SMALL = 0.15
"""An outline that spans less of its view than this gets a closer look."""
CLOSER = 2.2
"""That look is at a square of this many times its span..."""
CLOSE_ENOUGH = 0.4
"""...and closer ones follow until the outline spans this much of its view."""
BOX_VIEW = 3
"""With a box, the network sees at most this many times the box's longer side."""
SECOND_OPINION = 0.2
"""An outline with less sharpness than this is averaged with that of the turned picture."""
SECOND_LESION = 0.04
"""A further area under this share of the main lesion's is a speck, not a lesion..."""
NO_SPECK = 0.005
"""...unless it fills this share of the photo."""
WORTH_A_LOOK = 0.0005
"""Of a further lesion, the whole view may outline as little as this share of the photo."""
GLIMPSE = 2.0
"""A spot whose logits come this near to 0 gets a closer look too."""
CLEAR_SHARPNESS = 0.3
RIVAL_SIZE = 0.25
"""A sure area of this share of the main lesion's is its rival. It is outlined with half the clear
sharpness, and with less it still puts the photo in doubt."""
MOST_LESIONS = 12
TILE_CANDIDATES = 3


@dataclass(frozen=True, eq=False)
class Outline:
    """One lesion, as the closest look at it shows it."""

    look: Look
    area: Mask
    """At the size of the look's logits."""
    lift: float = 0.0
    """What was added to the logits, so that even the faintest lesion has an outline to review."""
    agreement: float | None = None
    """The IoU with the outline of the look before, if there was one."""
    from_tiles: bool = False
    """Whether the whole view missed it. Such a find is as often a freckle as the lesion."""
    has_rival: bool = False
    """Whether another area, too vague to outline, may be a lesion as well."""

    @cached_property
    def _box_in_look(self) -> Box:
        return bounding_box(self.area) or Box(0, 0, 1, 1)

    @cached_property
    def box(self) -> Box:
        """In the photo."""
        return self.look.to_photo(self._box_in_look)

    @cached_property
    def size(self) -> float:
        """Its area in the photo's pixels."""
        return float(np.prod(self.look.window.size) * self.area.mean())

    @cached_property
    def peak(self) -> float:
        return float(self.look.logits[self.area].max())

    @cached_property
    def nearby(self) -> Logits:
        """The logits on and round it."""
        return self.look.logits[self._box_in_look.grown(0.5).slices]

    @cached_property
    def sharpness(self) -> float:
        return sharpness(self.nearby)

    @property
    def is_clear(self) -> bool:
        return self.peak > SURE and self.sharpness > CLEAR_SHARPNESS

    @property
    def weight(self) -> float:
        """How much lesion the network sees in it."""
        return self.size * max(sharpness(self.nearby, 2), 0.01) * (1 if self.peak > 0 else 0.01)

    def region(self) -> Region:
        """At the photo's full size."""
        region = Region.of_logits(only(self.look.logits + self.lift, self.area), self.look.window)
        column, row = map(int, self.box.centre)
        return region or Region(column, row, np.ones((1, 1), bool))

    def seen_in(self, look: Look) -> Mask:
        """Its area in the pixels of another look."""
        place = Prompt(self.look.window).seen_in(look.window, size_of(look.logits)).box
        assert place is not None
        return warp_to_box(self.area, place, size_of(look.logits))


def search(viewer: Viewer, prompt: Prompt) -> tuple[list[Outline], Look]:
    """At least one outline, the largest first, and the widest look that was taken."""
    if prompt.points_at_lesion:
        return _prompted(viewer, prompt)
    whole = viewer.look(viewer.frame, prompt)
    first = _outlines(whole, prompt)
    pixels = float(np.prod(viewer.frame.size))
    floor = min(SECOND_LESION * first[0].size, WORTH_A_LOOK * pixels)
    further = [*first[1:], *_glimpses(whole, first)]
    seeds = [first[0], *(o for o in further[: MOST_LESIONS - 1] if o.size > floor)]
    found = [_refined(viewer, seed, prompt) for seed in seeds]
    if not any(o.is_clear or (o.peak > 0 and not _is_small(o.box, viewer.frame)) for o in found):
        found += _from_tiles(viewer, prompt)
    main, *others = sorted(found, key=lambda outline: -outline.weight)
    kept = [main]
    for other in others:
        if any((outline.seen_in(other.look) & other.area).any() for outline in kept):
            continue
        rival = other.peak > SURE and other.size > RIVAL_SIZE * main.size
        speck = other.size <= min(SECOND_LESION * main.size, NO_SPECK * pixels)
        if (other.is_clear and not speck) or (rival and other.sharpness > CLEAR_SHARPNESS / 2):
            kept.append(other)
        elif rival:
            kept[0] = replace(main, has_rival=True)
    return sorted(kept[:MOST_LESIONS], key=lambda outline: -outline.size), whole


def _prompted(viewer: Viewer, prompt: Prompt) -> tuple[list[Outline], Look]:
    extent = prompt.extent.clipped(viewer.photo.size)
    window = viewer.round(extent, BOX_VIEW) if prompt.box else viewer.frame.joined(extent)
    look = viewer.look(window, prompt)
    return [_refined(viewer, _outlines(look, prompt)[0], prompt)], look


def _outlines(look: Look, prompt: Prompt) -> list[Outline]:
    """All of them with the weightiest first, or as one all that the prompt points at."""
    lift = max(1 - float(look.logits.max()), 0)
    clicks = prompt.seen_in(look.window, size_of(look.logits)).clicks
    areas = areas_of(look.logits + lift, tuple(click for click in clicks if not click.inside))
    outlines = sorted((Outline(look, area, lift) for area in areas), key=lambda o: -o.weight)
    if not prompt.points_at_lesion:
        return outlines
    spots = [pixel_of(click, look.logits) for click in clicks if click.inside]
    clicked = [o for o in outlines if any(o.area[spot] for spot in spots)]
    chosen = outlines[:1] + clicked if prompt.box or not clicked else clicked
    return [Outline(look, np.any([outline.area for outline in chosen], axis=0), lift)]


def _glimpses(look: Look, outlines: list[Outline]) -> list[Outline]:
    """Spots that only just fall short of an outline, as a mole beside a large lesion may."""
    areas = areas_of(look.logits + GLIMPSE)
    apart = (area for area in areas if not any((area & o.area).any() for o in outlines))
    return [Outline(look, area, GLIMPSE) for area in apart]


def _is_small(box: Box, view: Box, share: float = SMALL) -> bool:
    return box.span < share * view.span


def _refined(viewer: Viewer, outline: Outline, prompt: Prompt) -> Outline:
    for share in (SMALL, CLOSE_ENOUGH, CLOSE_ENOUGH, CLOSE_ENOUGH):
        cut = _is_cut(outline, viewer)
        if prompt.box or not (cut or _is_small(outline.box, outline.look.window, share)):
            break
        window = viewer.round(outline.box, CLOSER)
        if abs(window.span / outline.look.window.span - 1) < 0.1 and not cut:
            break
        closer = _successor(outline, viewer.look(window, prompt), prompt)
        if closer.peak < min(outline.peak, 0):
            return replace(outline, agreement=0.0)  # Seen closely, it is less of a lesion.
        outline = closer
    if outline.sharpness >= SECOND_OPINION or outline.peak < -SURE:
        return outline
    look = outline.look
    turned = viewer.look(look.window, prompt, turned=True)
    both = _successor(outline, replace(look, logits=(look.logits + turned.logits) / 2), prompt)
    agreement = _successor(outline, turned, prompt).agreement
    return replace(both, agreement=agreement) if both.agreement else outline


def _is_cut(outline: Outline, viewer: Viewer) -> bool:
    """Whether it reaches a side of its window beyond which the photo goes on."""
    window, slack = outline.look.window, 0.01 * viewer.frame.span
    sides = zip(outline.box, window, viewer.frame, strict=True)
    return any(abs(own - side) < 1 and abs(side - last) > slack for own, side, last in sides)


def _successor(outline: Outline, look: Look, prompt: Prompt) -> Outline:
    """The outline in `look` that is the same lesion."""
    before = outline.seen_in(look)
    options = _outlines(look, prompt)
    shared = [int(np.count_nonzero(o.area & before)) for o in options]
    if not max(shared):
        return Outline(replace(look, logits=np.minimum(look.logits, -SURE * 5)), options[0].area)
    best = options[int(np.argmax(shared))]
    return replace(best, agreement=max(shared) / int(np.count_nonzero(best.area | before)))


def _from_tiles(viewer: Viewer, prompt: Prompt) -> list[Outline]:
    looks = (viewer.look(tile, prompt) for tile in viewer.tiles())
    seeds = [o for look in looks for o in _outlines(look, prompt)[:2] if o.peak > 0]
    chosen: list[Outline] = []
    for seed in sorted(seeds, key=lambda outline: -outline.peak):
        if not any(seed.box.overlap(other.box) for other in chosen):
            chosen.append(seed)
    return [
        replace(_refined(viewer, seed, prompt), from_tiles=True)
        for seed in chosen[:TILE_CANDIDATES]
    ]
