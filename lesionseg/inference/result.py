"""What `Segmenter.segment` returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from lesionseg.geometry import Array, Mask
from lesionseg.images.photos import Photo
from lesionseg.measure import Measurements, measure
from lesionseg.parallel import load_module
from lesionseg.reasons import explain
from lesionseg.region import Region, paint
from lesionseg.scale import Scale, best_scale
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
    _sizing: "_Sizing" = field(repr=False)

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
        return paint([self.region], self._sizing.photo.size)

    @cached_property
    def measurements(self) -> Measurements:
        """Its size, shape and colour."""
        return measure(self.region, self._sizing.regions, self._sizing.photo, self._sizing.scale)


class Result:
    """The lesions of one photo. Masks, scale and measurements are made when first used."""

    def __init__(
        self,
        found: list[tuple[Region, float, tuple[Reason, ...]]],
        photo: Photo,
        given: Scale | None,
        probability: Callable[[], Array],
    ) -> None:
        """`found` has each lesion's region, confidence and doubts."""
        self.photo, self._probability = photo, probability
        found = sorted(found, key=lambda lesion: -lesion[0].area)
        self._sizing = _Sizing(photo, [region for region, _, _ in found], given)
        self.lesions = tuple(
            Lesion(number, confidence, reasons, region, self._sizing)
            for number, (region, confidence, reasons) in enumerate(found, 1)
        )
        """The largest first. Empty for `no_lesion`."""
        self.reasons = photo_reasons([lesion.reasons for lesion in self.lesions])
        """The doubts about the largest lesion, and whether there are others."""

    def __repr__(self) -> str:
        return f"Result(status='{self.status}', lesions={self.lesions})"

    @property
    def scale(self) -> Scale | None:
        """The one that was given, else a DICOM file's, else that of a ruler in the photo."""
        return self._sizing.scale

    @property
    def status(self) -> Status:
        """`ok`, `review` or `no_lesion`. Several lesions make it `review`."""
        return status_of(self.reasons)

    @property
    def reason(self) -> str:
        """The status, explained in a sentence or two."""
        doubt = self.photo.spacing.doubt
        return explain(self.reasons, doubt if doubt and not self.scale else None)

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


@dataclass(frozen=True, eq=False)
class _Sizing:
    """What the lesions of one photo are measured with."""

    photo: Photo
    regions: list[Region]
    given: Scale | None

    @cached_property
    def scale(self) -> Scale | None:
        known = best_scale(self.photo.spacing.scale, self.given)
        return known or load_module("lesionseg.ruler").read_ruler(
            self.photo, self.regions[0].box if self.regions else None
        )
