"""What the record holds about one photo."""

import functools
import json
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from lesionseg.geometry import Size
from lesionseg.images.photos import Photo
from lesionseg.measure import Measurements
from lesionseg.parallel import load_module
from lesionseg.prompt import Prompt
from lesionseg.scale import Scale, Spacing, best_scale
from lesionseg.states import Decision, Product, Reason, Status, photo_reasons, status_of


@dataclass(frozen=True)
class PhotoFile:
    """Where the photo is, how it is known again, and how it was read."""

    path: str
    """From the results folder."""
    stamp: str = ""
    file_hash: str = ""
    picture_hash: str = ""
    size: Size | None = None
    follows_exif: bool = True
    orientation: int | None = None
    """The one that its outlines are drawn in. Format version 1 did not note it."""
    spacing: Spacing = field(default_factory=Spacing)
    gone: bool = False
    taken: str = ""
    camera: str = ""
    """These two are noted for an upload alone, whose own file is not kept."""

    def as_read(self, photo: Photo) -> "PhotoFile":
        return replace(
            self,
            picture_hash=photo.picture_hash,
            size=photo.size,
            orientation=photo.orientation,
            spacing=photo.spacing,
        )


@dataclass(frozen=True)
class StoredLesion:
    number: int
    """It stays with the lesion through every change, and is not given out again."""
    box: tuple[int, int, int, int]
    reasons: tuple[Reason, ...] = ()
    confidence: float | None = None
    """None once a person has changed the outline."""
    measurements: Measurements | None = None


@dataclass(frozen=True)
class Outlines:
    """The model's outlines and a reviewer's work on them: all that undoing takes back."""

    model_hash: str = ""
    lesions: tuple[StoredLesion, ...] = ()
    """The largest first."""
    last_number: int = 0
    searched: bool = False
    """Whether the model has looked for lesions by itself, before any of the prompts."""
    prompts: tuple[Prompt, ...] = ()
    corrected: bool = False
    decision: Decision | None = None
    reviewed_at: str = ""
    reviewer: str = ""
    drawn_scale: Scale | None = None
    """Drawn, confirmed or copied in review."""
    undo_to: int | None = None
    """The revision that undoing returns to. None until a person has done something."""


@dataclass(frozen=True)
class Entry:
    """One case of a results folder."""

    name: str
    """The path of its files within each subfolder, without their endings. It never changes."""
    image: str
    """What people know the photo by: its path below the input folder. No two are alike."""
    photo: PhotoFile
    outlines: Outlines = field(default_factory=Outlines)
    given_scale: Scale | None = None
    read_scale: Scale | None = None
    ruler_sought: bool = False
    products: tuple[Product, ...] = ()
    """What it is meant to have beside its mask."""
    error: str = ""
    """Why the photo could not be outlined."""
    mask_checksum: int | None = None
    """Of its mask's file, by which an edit in another program is noticed."""
    revision: int = 0
    """Counts the changes of outline, review and scale."""
    redo: tuple[int, ...] = ()
    """The revisions that have been undone, the latest last."""

    @property
    def lesions(self) -> tuple[StoredLesion, ...]:
        return self.outlines.lesions if self.has_mask else ()

    @property
    def decision(self) -> Decision | None:
        return self.outlines.decision

    @property
    def is_reviewed(self) -> bool:
        """Whether a person has worked on it, so that no model may outline it again."""
        return self.outlines.undo_to is not None

    @property
    def holds_work(self) -> bool:
        """Whether it has anything that a person gave, which belongs to this very picture."""
        return bool(self.is_reviewed or self.redo or self.outlines.prompts or self.given_scale)

    @property
    def has_mask(self) -> bool:
        return not self.error and self.decision is not Decision.REJECTED

    @property
    def scale(self) -> Scale | None:
        scales = self.read_scale, self.photo.spacing.scale, self.given_scale
        return best_scale(*scales, self.outlines.drawn_scale)

    @property
    def wants_measuring(self) -> bool:
        """Only `--masks-only` goes without."""
        return Product.OVERLAY in self.products

    @property
    def reasons(self) -> tuple[Reason, ...]:
        if self.outlines.corrected:
            return (Reason.CORRECTED if self.is_reviewed else Reason.IMPORTED,)
        return photo_reasons([lesion.reasons for lesion in self.lesions])

    @property
    def status(self) -> Status:
        if not self.has_mask:
            return Status.ERROR
        if self.decision:
            return Status.OK if self.decision is Decision.ACCEPTED else Status.NO_LESION
        return status_of(self.reasons)

    def status_of(self, lesion: StoredLesion) -> Status:
        return Status.OK if self.decision else status_of(lesion.reasons)

    @property
    def confidence(self) -> float | None:
        if self.outlines.corrected or not self.has_mask:
            return None
        return self.lesions[0].confidence if self.lesions else 0.0

    @property
    def mask_file(self) -> str:
        return f"masks/{self.name}_segmentation.png"

    @property
    def original_file(self) -> str:
        """The model's own mask, kept from the first correction on."""
        return f"originals/{self.name}_segmentation.png"

    def files_of(self, product: Product) -> list[str]:
        """The last of them is written last, so it stands for them all."""
        return {
            Product.OVERLAY: [f"overlays/{self.name}.jpg"],
            Product.PDF: [f"pdf/{self.name}.pdf"],
            Product.DICOM: [f"dicom/{self.name}_{kind}.dcm" for kind in ("image", "seg", "sr")],
            Product.PROBABILITY: [f"probabilities/{self.name}_probability.png"],
            Product.CROPS: [f"crops/{self.name}_{lesion.number}.png" for lesion in self.lesions],
        }[product]


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def to_json(stored: object) -> str:
    """Escaped to ASCII, since a file name need not be valid Unicode."""
    return json.dumps(stored, default=vars)


def from_json(kind: Any, text: str | bytes) -> Any:
    return _adapter(kind).validate_python(json.loads(text))


@functools.cache
def _adapter(kind: type) -> Any:
    return load_module("pydantic").TypeAdapter(kind)
