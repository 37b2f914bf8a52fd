"""The one way in which a case is measured and saved."""

from dataclasses import replace

from isal import isal_zlib

from lesionseg.measure import measure
from lesionseg.parallel import load_module
from lesionseg.results.draft import Draft
from lesionseg.results.entry import Entry, now
from lesionseg.results.folder import ResultsFolder
from lesionseg.results.record import Step, pack
from lesionseg.states import Product


def save(
    folder: ResultsFolder,
    before: Entry | None,
    draft: Draft,
    step: Step | None = None,
    mask_png: bytes | None = None,
) -> Draft:
    """Store `draft` in place of `before`, and delete the files that it outdates.

    `step` is for a person's change, which the history keeps together with the state before it.
    `mask_png` is for a draft that has been through `measured` elsewhere.
    """
    record, files = folder.record, {}
    earlier = Draft(before, record.regions(before)) if before else None
    # Without its photo it cannot be measured again, so it keeps its figures while they hold.
    unchanged = draft.photo is None and before is not None and before.scale == draft.entry.scale
    entry = (draft if mask_png or unchanged else measured(draft)).entry
    packed = pack(entry, draft.regions)
    packed_before = pack(earlier.entry, earlier.regions) if earlier else b""
    same_mask = (
        before is not None
        and (packed, *_mask_facts(entry)) == (packed_before, *_mask_facts(before))
        and (folder.path / entry.mask_file).exists()
    )
    if entry.has_mask and not same_mask:
        png = files[entry.mask_file] = mask_png or draft.encode_mask()
        entry = replace(entry, mask_checksum=isal_zlib.crc32(png))
    if earlier and step and not earlier.entry.outlines.corrected and not same_mask:
        files[entry.original_file] = earlier.encode_mask()
    entry = replace(entry, revision=before.revision + 1 if before else 1)

    def store() -> None:
        if before and step:
            first = "" if before.is_reviewed else "outlined by the model"
            record.remember(before, packed_before, Step(step.time, first))
            record.remember(entry, packed, step)
        record.put(entry, packed)

    stale = []
    if before:
        # The probabilities are the model's, whatever a person then makes of the outline.
        kept = step and entry.has_mask and entry.photo.orientation == before.photo.orientation
        outdated = set(Product) - {Product.PROBABILITY} if kept else Product
        stale += [file for product in outdated for file in before.files_of(product)]
        stale += [entry.mask_file] * (not same_mask)
    folder.commit(before, store, stale, files, entry.name)
    return replace(draft, entry=entry)


def note(folder: ResultsFolder, before: Entry, entry: Entry) -> Entry:
    """Store a change that leaves the outlines and their figures alone, such as a move."""
    if entry != before:
        # Its PDF has the old name, but cannot be made again while the photo is gone.
        returned = before.photo.gone and not entry.photo.gone
        renamed = entry.image != before.image and not entry.photo.gone
        stale = entry.files_of(Product.PDF) if renamed or returned else []
        folder.commit(before, lambda: folder.record.put(entry), stale)
    return entry


def corrected(draft: Draft, reviewer: str = "") -> Draft:
    """Mark outlines that a person has changed. Any decision was about the earlier ones."""
    return draft.with_outlines(corrected=True, decision=None, reviewed_at=now(), reviewer=reviewer)


def save_step(
    folder: ResultsFolder, before: Entry, draft: Draft, action: str, reviewer: str = ""
) -> Draft:
    """Save a person's change, so that it can be undone."""
    draft = draft.with_outlines(undo_to=before.revision).with_entry(redo=())
    return save(folder, before, draft, Step(now(), action, reviewer))


def _mask_facts(entry: Entry) -> tuple[object, ...]:
    return entry.has_mask, entry.photo.size, [lesion.box for lesion in entry.outlines.lesions]


def measured(draft: Draft) -> Draft:
    """With its ruler read, if it has no better scale, and each lesion's figures."""
    entry, photo, regions = draft.entry, draft.photo, list(draft.regions.values())
    if photo and entry.wants_measuring and not (entry.scale or entry.ruler_sought):
        largest = max(regions, key=lambda region: region.area, default=None)
        ruler = load_module("lesionseg.ruler").read_ruler(photo, largest.box if largest else None)
        entry = replace(entry, read_scale=ruler, ruler_sought=True)
    lesions = (
        replace(
            lesion,
            measurements=measure(draft.regions[lesion.number], regions, photo, entry.scale)
            if photo and entry.wants_measuring
            else None,
        )
        for lesion in entry.outlines.lesions
    )
    return replace(draft, entry=entry).with_outlines(lesions=tuple(lesions))
