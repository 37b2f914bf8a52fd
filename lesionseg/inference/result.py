"""What `Segmenter.segment` returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

from lesionseg.geometry import Array, Mask
from lesionseg.images.photos import Photo
from lesionseg.measure import Measurements, measure
from lesionseg.reasons import explain
from lesionseg.region import Region, paint
from lesionseg.scale import Scale
from lesionseg.states import Reason, Status, photo_reasons, status_of


@dataclass(frozen=True, eq=False)
class Lesion:
    """One outlined lesion of a photo."""

    number: int
    """From 1, the largest first."""
    confidence: float
    """The IoU that the outline is expected to have with an expert's. It is no risk score."""
    reasons: tuple[Reason, ...]
    """The doubts about the outline."""
    region: Region = field(repr=False)
    _measure: Callable[[], Measurements] = field(repr=False)
    _size: tuple[int, int] = field(repr=False)

    @property
    def status(self) -> Status:
        """`ok` or `review`."""
        return status_of(self.reasons)

    @property
    def reason(self) -> str:
        """The status, explained in a sentence or two."""
        return explain(self.reasons)

    @cached_property
    def mask(self) -> Mask:
        """(H, W) bool, the size of the upright photo, with this lesion alone."""
        return paint([self.region], self._size)

    @cached_property
    def measurements(self) -> Measurements:
        """Its size, shape and colour."""
        return self._measure()


@dataclass(frozen=True, eq=False)
class Result:
    """The lesions of one photo. Masks and measurements are made when they are first used."""

    lesions: tuple[Lesion, ...]
    """The largest first. Empty for `no_lesion`."""
    reasons: tuple[Reason, ...]
    """The doubts about the largest lesion, and whether there are others."""
    scale: Scale | None
    photo: Photo = field(repr=False)
    _probability: Callable[[], Array] = field(repr=False)

    @classmethod
    def of(
        cls,
        found: list[tuple[Region, float, tuple[Reason, ...]]],
        photo: Photo,
        scale: Scale | None,
        probability: Callable[[], Array],
    ) -> "Result":
        """`found` has each lesion's region, confidence and doubts."""
        found = sorted(found, key=lambda lesion: -lesion[0].area)
        regions = [region for region, _, _ in found]
        lesions = tuple(
            Lesion(
                n,
                confidence,
                reasons,
                region,
                partial(measure, region, regions, photo, scale),
                photo.size,
            )
            for n, (region, confidence, reasons) in enumerate(found, 1)
        )
        return cls(lesions, photo_reasons([x.reasons for x in lesions]), scale, photo, probability)

    @property
    def status(self) -> Status:
        """`ok`, `review` or `no_lesion`. Several lesions make it `review`."""
        return status_of(self.reasons)

    @property
    def reason(self) -> str:
        """The status, explained in a sentence or two."""
        return explain(self.reasons, None if self.scale else self.photo.spacing.doubt)

    @property
    def confidence(self) -> float:
        """That of the largest lesion, or 0 without one."""
        return self.lesions[0].confidence if self.lesions else 0.0

    @property
    def measurements(self) -> Measurements | None:
        """Those of the largest lesion, or None without one."""
        return self.lesions[0].measurements if self.lesions else None

    @cached_property
    def mask(self) -> Mask:
        """(H, W) bool, the size of the upright photo, with every lesion."""
        return paint((lesion.region for lesion in self.lesions), self.photo.size)

    @cached_property
    def probability(self) -> Array:
        """(H, W) float32. It is over 0.5 on the mask, unless the outline is a guess."""
        return self._probability()
