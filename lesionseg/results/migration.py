"""From a record of format version 1, which knew one outline for each photo, to today's."""

import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from lesionseg.geometry import Box, Mask, size_of
from lesionseg.images.masks import decode_mask
from lesionseg.measure import Measurements
from lesionseg.parallel import with_progress
from lesionseg.prompt import Prompt
from lesionseg.region import split_regions
from lesionseg.results.draft import Draft, Found
from lesionseg.results.entry import Entry, Outlines, PhotoFile, from_json
from lesionseg.results.naming import image_names
from lesionseg.results.record import Record, Step, pack
from lesionseg.scale import Scale, ScaleSource, Spacing
from lesionseg.states import Decision, Product, Reason

log = logging.getLogger(__name__)

UNTURNED_FOLDERS = (
    "ISBI2016_ISIC_Part",
    "ISIC-2017_Tr",
    "ISIC-2017_Va",
    "ISIC-2017_Te",
    "ISIC2018_Task",
)
PHRASES = {
    "does not look like": Reason.UNFAMILIAR,
    "too faint": Reason.FAINT,
    "unsure": Reason.UNSURE,
}


def from_version_1(record: Record, folder: Path) -> None:
    """To be called inside one transaction. It changes no other file, so a kill loses nothing."""
    log.info("Bringing %s up to this release's format.", folder)
    for table in ("cases", "history"):
        record.query(f"ALTER TABLE {table} RENAME TO old_{table}")
    record.create_tables()
    for (row,) in record.query("SELECT rowid FROM old_history ORDER BY rowid"):
        sql = "SELECT time, action, state, mask FROM old_history WHERE rowid = ?"
        ((time, action, state, png),) = record.query(sql, row)
        draft = _draft(json.loads(state), decode_mask(png))
        record.remember(draft.entry, pack(draft.entry, draft.regions), Step(time, action))
    rows = record.query("SELECT name, state FROM old_cases ORDER BY rowid")
    for name, state in with_progress(rows, "Upgrading", len(rows)):
        old = json.loads(state)
        steps = record.query("SELECT revision, mask FROM old_history WHERE name = ?", name)
        png = dict(steps).get(old["revision"])
        draft = _draft(old, _stored_mask(old, folder) if png is None else decode_mask(png))
        names = image_names(old["image"], old["photo"])
        entry = replace(draft.entry, image=next(n for n in names if not record.known_as(n)))
        if not entry.given_scale and entry.outlines.drawn_scale:  # For when the line is undone.
            sql = "SELECT state FROM history WHERE name = ? ORDER BY revision DESC"
            earlier = (from_json(Entry, text).given_scale for (text,) in record.query(sql, name))
            entry = replace(entry, given_scale=next(filter(None, earlier), None))
        record.put(entry, pack(entry, draft.regions))
    for table in ("cases", "history"):
        record.query(f"DROP TABLE old_{table}")


def _stored_mask(old: dict[str, Any], folder: Path) -> Mask | None:
    """Of a case that nobody has reviewed, whose file is the only copy."""
    path = folder / "masks" / f"{old['name']}_segmentation.png"
    if old["status"] == "error" or not (path.is_file() and path.stat().st_size):
        return None
    grey = cv2.imdecode(np.frombuffer(path.read_bytes(), np.uint8), cv2.IMREAD_GRAYSCALE)
    return grey > 128 if grey is not None and list(size_of(grey)) == old["size"] else None


def _draft(old: dict[str, Any], mask: Mask | None) -> Draft:
    review = old["review"] or {}
    scale = old["scale"] and Scale(**old["scale"] | {"source": ScaleSource(old["scale"]["source"])})
    scales = {scale.source: scale} if scale else {}
    photo = PhotoFile(
        *(old["photo"], old["photo_stamp"], old["photo_hash"]),
        size=old["size"] and tuple(old["size"]),
        follows_exif=not Path(old["photo"]).parent.name.startswith(UNTURNED_FOLDERS),
        spacing=Spacing(scale=scales.get(ScaleSource.DICOM)),
    )
    outlines = Outlines(
        "" if mask is None else old["model_hash"],  # Without a mask, predict outlines it again.
        searched=not old["box"],
        prompts=(Prompt(Box(*old["box"]).clipped(old["size"])),) if old["box"] else (),
        corrected=review.get("corrected", False),
        decision=review.get("decision") and Decision(review["decision"]),
        reviewed_at=review.get("time", ""),
        drawn_scale=scales.get(ScaleSource.DRAWN),
        undo_to=review.get("undo_to"),
    )
    entry = Entry(
        *(old["name"], old["image"], photo, outlines, scales.get(ScaleSource.GIVEN)),
        products=tuple(map(Product, old["products"])),
        error=old["reason"] if old["status"] == "error" else "",
        revision=old["revision"],
    )
    return _with_lesions(Draft(entry), old, mask) if mask is not None else Draft(entry)


def _with_lesions(draft: Draft, old: dict[str, Any], mask: Mask) -> Draft:
    regions, figures = split_regions(mask), old["measurements"]
    areas = [region.area for region in regions]
    if figures and (figures["regions"] != len(areas) or figures["area_px"] not in areas):
        # Edited in another program. The model's own outline was kept nowhere else.
        draft, figures = draft.with_outlines(corrected=True), None
    if draft.entry.outlines.corrected:
        found = [Found(region) for region in regions]
    else:
        reasons = tuple(reason for words, reason in PHRASES.items() if words in old["reason"])
        found = [Found(region, reasons, old["confidence"]) for region in regions]
    draft = draft.with_lesions((), found)
    if figures and regions:
        largest, *others = draft.entry.outlines.lesions
        x, y = regions[0].centre
        largest = replace(largest, measurements=Measurements(**figures, centre_x=x, centre_y=y))
        draft = draft.with_outlines(lesions=(largest, *others))
    return draft
