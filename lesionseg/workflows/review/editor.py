"""The cases of one review: opening them, and saving each change at once."""

import functools
from dataclasses import replace
from typing import Any

from lesionseg.errors import LesionsegError
from lesionseg.geometry import fit_within, resize, size_of
from lesionseg.images.photos import Photo, encode_jpeg
from lesionseg.inference.segmenter import Segmenter
from lesionseg.prompt import Click
from lesionseg.results.draft import Draft, Found, with_products
from lesionseg.results.entry import Entry, PhotoFile, now
from lesionseg.results.folder import ResultsFolder
from lesionseg.results.record import Outdated, Step
from lesionseg.results.refreshing import photo_of, refresh
from lesionseg.results.saving import corrected, save, save_step
from lesionseg.scale import ScaleSource, check_drawn_scale
from lesionseg.states import Decision, Product, Reason
from lesionseg.workflows.outlining import prompted
from lesionseg.workflows.review import edits
from lesionseg.workflows.review.border import STEPS, Border
from lesionseg.workflows.review.clicking import clicked
from lesionseg.workflows.review.views import case_view, flat, name_of


class Editor:
    def __init__(self, folder: ResultsFolder, segmenter: Segmenter) -> None:
        self.folder, self.segmenter = folder, segmenter
        self._photo = functools.lru_cache(8)(self._read)

    def find(self, key: str) -> Entry:
        if (entry := self.folder.record.get(name_of(key))) is None:
            raise LesionsegError("This review has no such case.")
        return entry

    def picture(self, entry: Entry, side: int) -> bytes:
        """The photo as a JPEG whose longer side is at most `side`."""
        image = photo_of(self.folder, entry, side).image
        return encode_jpeg(resize(image, fit_within(size_of(image), side)), quality=92)

    def open(self, entry: Entry) -> Draft:
        """The case as it is now, with its photo if that is still there."""
        if entry.error:
            return Draft(entry)
        entry = refresh(self.folder, entry, with_products(entry, [Product.OVERLAY]))
        photo = None if entry.photo.gone else self._photo(entry.photo)
        return Draft(entry, self.folder.record.regions(entry), photo)

    def view(self, entry: Entry) -> dict[str, Any]:
        try:
            return case_view(self.open(entry))
        except Outdated:
            return self.view(
                self.folder.record.get(entry.name) or replace(entry, error="It is removed.")
            )
        except LesionsegError as error:
            return case_view(Draft(entry, self.folder.record.regions(entry)), str(error))

    def border_steps(self, entry: Entry, lesion: int) -> list[list[list[float]]]:
        """The lesion's border at each step of the slider, from the tightest."""
        border = self._border(self.open(entry), lesion)
        return [flat(border.lines(step)) for step in range(-STEPS, STEPS + 1)]

    def apply(self, entry: Entry, revision: int, edit: edits.Edit, reviewer: str) -> Draft:
        """Save `edit`, which was made to the state `revision` of the case."""
        if entry.error:
            raise LesionsegError(f"There is nothing to review: {entry.error}")
        draft = self.open(entry)
        if revision != draft.entry.revision:
            raise Outdated(
                f"Your change was not saved, because {entry.image} had been changed elsewhere. It "
                "is now shown as it is saved."
            )
        if isinstance(edit, edits.Step):
            return self._step(draft, edit.action, reviewer)
        if draft.photo is None and edit.action != Decision.REJECTED:
            raise LesionsegError(f"{entry.image} is gone, so it can only be rejected or removed.")
        if isinstance(edit, edits.Decide):
            changed = _decided(draft, Decision(edit.action), reviewer)
            action = str(changed.entry.decision)
        elif isinstance(edit, edits.ConfirmScale):
            if not (read := draft.entry.read_scale):
                raise LesionsegError("No ruler was read in this photo.")
            changed = draft.with_outlines(drawn_scale=replace(read, source=ScaleSource.CONFIRMED))
            action = "scale confirmed"
        elif isinstance(edit, edits.Ruler):
            scale = edit.scale(draft.entry.photo.spacing.aspect)
            check_drawn_scale(scale, draft.size, [r.box.span for r in draft.regions.values()])
            changed, action = (
                draft.with_outlines(drawn_scale=scale),
                f"scale {scale.x_mm:.5g} mm/px",
            )
        else:
            changed, action = self._redrawn(draft, edit)
            if changed.has_outlines_of(draft):
                return draft
            changed = corrected(_as_corrections(changed, draft), reviewer)
        return save_step(self.folder, draft.entry, changed, action, reviewer)

    def _redrawn(self, draft: Draft, edit: edits.Edit) -> tuple[Draft, str]:
        """The case after an edit of its outlines, and the edit in words."""
        if isinstance(edit, edits.Stroke):
            return draft.with_mask(edit.applied_to(draft.mask)), f"{edit.action} stroke"
        if isinstance(edit, edits.DrawBox):
            changed = prompted(draft, edit.prompt(draft.size), self.segmenter)
            return changed, f"outline redone in box {[round(x) for x in edit.box]}"
        if isinstance(edit, edits.ClickAt):
            changed = clicked(draft, Click(*edit.point, edit.action == "click"), self.segmenter)
            done = "outlined" if edit.action == "click" else "taken out"
            return changed, f"area {done} at {[round(x) for x in edit.point]}"
        assert isinstance(edit, edits.MoveBorder | edits.RemoveLesion)
        if edit.lesion not in draft.regions:
            raise LesionsegError(f"This photo has no lesion {edit.lesion}.")
        if isinstance(edit, edits.RemoveLesion):
            return draft.with_lesions([edit.lesion], []), f"lesion {edit.lesion} removed"
        base = draft if edit.base == draft.entry.revision else self._recall(draft, edit.base)
        if (region := self._border(base, edit.lesion).at(edit.step)) is None:
            raise LesionsegError("That is so tight that nothing of the outline is left.")
        action = f"border of lesion {edit.lesion} moved by {edit.step:+d} steps"
        return draft.with_lesions([edit.lesion], [Found(region)]), action

    def _border(self, draft: Draft, lesion: int) -> Border:
        if draft.photo is None or lesion not in draft.regions:
            raise LesionsegError(f"This photo has no lesion {lesion} to show.")
        return Border(draft.regions[lesion], draft.photo, self.segmenter)

    def _step(self, draft: Draft, action: str, reviewer: str) -> Draft:
        entry = draft.entry
        if action == "undo":
            target, redo = entry.outlines.undo_to, (*entry.redo, entry.revision)
        else:
            target, redo = next(reversed(entry.redo), None), entry.redo[:-1]
        if target is None:
            raise LesionsegError(f"There is nothing to {action} on this photo.")
        earlier = self._recall(draft, target)
        last = max(entry.outlines.last_number, earlier.entry.outlines.last_number)
        # Only the outlines go back: a scale that predict has given since is no part of them.
        restored = replace(draft, regions=earlier.regions).with_entry(
            outlines=replace(earlier.entry.outlines, last_number=last), redo=redo
        )
        return save(self.folder, entry, restored, Step(now(), action, reviewer))

    def _recall(self, draft: Draft, revision: int) -> Draft:
        earlier = Draft(*self.folder.record.recall(draft.entry.name, revision), draft.photo)
        return earlier.turned(draft.entry.photo.orientation or 1)

    def _read(self, file: PhotoFile) -> Photo:
        return photo_of(self.folder, Entry("", file.path, file))


def _decided(draft: Draft, decision: Decision, reviewer: str) -> Draft:
    if decision is Decision.NO_LESION and draft.regions:
        draft = corrected(draft.with_lesions(draft.regions, []))
    elif decision is Decision.ACCEPTED and not draft.regions:
        decision = Decision.NO_LESION
    return draft.with_outlines(decision=decision, reviewed_at=now(), reviewer=reviewer)


def _as_corrections(changed: Draft, before: Draft) -> Draft:
    """What a person has steered is theirs, and the model's confidence is no longer about it."""
    lesions = (
        lesion
        if changed.regions[lesion.number] is before.regions.get(lesion.number)
        else replace(lesion, reasons=(Reason.CORRECTED,), confidence=None)
        for lesion in changed.entry.outlines.lesions
    )
    return changed.with_outlines(lesions=tuple(lesions))
