"""The cases of one review: showing them, and saving each change at once."""

import functools
from dataclasses import replace
from typing import Any

import numpy as np

from lesionseg.errors import LesionsegError
from lesionseg.geometry import Mask, drawn_outlines
from lesionseg.images.masks import decode_mask, encode_mask
from lesionseg.images.photos import Photo, encode_jpeg, read_photo
from lesionseg.inference.segmenter import Segmenter
from lesionseg.measure import measure
from lesionseg.outputs import wording
from lesionseg.outputs.folder import Outdated, OutputFolder
from lesionseg.outputs.products import make_products
from lesionseg.record import Entry, Review, now
from lesionseg.review.edits import Decide, DrawBox, Edit, Ruler, Stroke

ZOOM_SIDE = 1600
"""The page's copy of a photo is at least this long, so that it can be magnified."""


def key_of(entry: Entry) -> str:
    """A case's name as it can stand in an address."""
    return entry.name.encode(errors="surrogatepass").hex()


def queue_item(entry: Entry) -> dict[str, Any]:
    verdict = wording.verdict(entry)._asdict()
    return {"key": key_of(entry), "image": entry.image, "decision": entry.decision, **verdict}


class Desk:
    def __init__(self, folder: OutputFolder, segmenter: Segmenter) -> None:
        self.folder, self.segmenter = folder, segmenter
        self._read = functools.lru_cache(8)(lambda path, _hash: read_photo(path))

    def queue(self) -> list[dict[str, Any]]:
        return [queue_item(entry) for entry in self.folder.record.entries(urgent_first=True)]

    def find(self, key: str) -> Entry:
        try:
            entry = self.folder.record.get(bytes.fromhex(key).decode(errors="surrogatepass"))
        except ValueError:
            entry = None
        if entry is None:
            raise LesionsegError("This review has no such case.")
        return entry

    def photo_jpeg(self, entry: Entry) -> bytes:
        return encode_jpeg(
            read_photo(self.folder.unchanged_photo(entry), ZOOM_SIDE).image, quality=92
        )

    def view(self, entry: Entry) -> dict[str, Any]:
        """All that the page shows of a case. One whose photo is gone can still be rejected."""
        if entry.status == "error":
            return self._view(entry, None)
        try:
            photo, mask = self._photo(entry), decode_mask(self.folder.mask_png(entry))
        except LesionsegError as error:
            return self._view(entry, None) | {"warnings": [str(error)]}
        if entry.has_mask and not entry.measurements:  # After --masks-only.
            entry = replace(entry, measurements=measure(mask, photo.image, entry.scale))
        return self._view(entry, mask)

    def apply(self, entry: Entry, revision: int, edit: Edit) -> dict[str, Any]:
        """Save `edit`, made to the state `revision` of the case, and return the new view."""
        if revision != entry.revision:
            raise Outdated(f"{entry.image} was changed in another tab. It is now shown as saved.")
        if entry.status == "error":
            raise LesionsegError(f"There is nothing to review: {entry.reason}")
        changed, mask, action = self._edited(entry, edit)
        changed = changed.wanting([*entry.products, "overlay"])
        mask_png, files = encode_mask(mask), {}
        if changed.has_mask:
            photo = self._photo(entry)
            changed = replace(changed, measurements=measure(mask, photo.image, changed.scale))
            overlay = make_products(
                ["overlay"], changed, photo, mask, self.folder.unchanged_photo(entry)
            )
            files = {changed.mask_file: mask_png} | overlay
        else:
            changed = replace(changed, measurements=None)
        return self._view(self.folder.replace(changed, files, (now(), action, mask_png)), mask)

    def _edited(self, entry: Entry, edit: Edit) -> tuple[Entry, Mask, str]:
        """The case and its mask after `edit`, and the edit in words."""
        corrected = bool(entry.review and entry.review.corrected)
        review = Review(now(), undo_to=entry.revision, corrected=True)
        if isinstance(edit, DrawBox):
            result = self.segmenter.segment(self._photo(entry), edit.box)
            entry = replace(entry, review=review, model_hash=self.segmenter.hash)
            return entry, result.mask, f"outline redone in box {[round(x) for x in edit.box]}"
        mask = decode_mask(self.folder.mask_png(entry))
        if isinstance(edit, Stroke):
            return replace(entry, review=review), edit.applied_to(mask), f"{edit.action} stroke"
        if isinstance(edit, Ruler):
            scale = edit.scale(entry.scale)
            review = replace(review, corrected=corrected, decision=entry.decision)
            return replace(entry, review=review, scale=scale), mask, f"scale {scale.x_mm:.5g} mm/px"
        if isinstance(edit, Decide):
            decision = "no_lesion" if edit.action == "accepted" and not mask.any() else edit.action
            if decision == "no_lesion" and mask.any():
                mask, corrected = np.zeros_like(mask), True
            review = replace(review, corrected=corrected, decision=decision)
            return replace(entry, review=review), mask, decision
        if entry.review is None:
            raise LesionsegError("There is nothing to undo on this photo.")
        earlier, mask_png = self.folder.record.recall(entry.name, entry.review.undo_to)
        # The photo may have moved since, and the revision keeps counting.
        earlier = replace(earlier, photo=entry.photo, photo_stamp=entry.photo_stamp)
        return replace(earlier, revision=entry.revision), decode_mask(mask_png), "undo"

    def _photo(self, entry: Entry) -> Photo:
        return self._read(self.folder.unchanged_photo(entry), entry.photo_hash)

    def _view(self, entry: Entry, mask: Mask | None) -> dict[str, Any]:
        borders = [] if mask is None else drawn_outlines(mask)
        return queue_item(entry) | {
            "revision": entry.revision,
            "size": None if mask is None else entry.size,
            "outline": [border.ravel().tolist() for border in borders],
            "confidence": None if entry.review else entry.confidence,
            "can_undo": entry.review is not None,
            "warnings": wording.warnings_of(entry),
            "measurements": wording.measurement_rows(entry),
            "colours": wording.colour_rows(entry),
        }
