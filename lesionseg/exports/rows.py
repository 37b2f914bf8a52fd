"""The rows of `results.csv` and `lesions.csv`, and what their columns mean."""

from lesionseg.exports import wording
from lesionseg.results.entry import Entry, StoredLesion
from lesionseg.states import Decision

Row = dict[str, object]

_VERDICT = {
    "status": "ok, review, no_lesion (no outline was found) or error (not outlined, or rejected).",
    "reason": "The status, explained.",
    "confidence": "The overlap (IoU) that the model expects its outline to have with an expert's.",
}
PHOTO_COLUMNS = {
    "image": "The photo's name.",
    **_VERDICT,
    "mask": "The file that holds the outlines of all its lesions.",
    "review": "accepted, corrected (and accepted), no_lesion or rejected, once it is decided.",
    "reviewed_at": "When that was decided.",
    "model": "The start of the SHA-256 of the model that outlined it.",
}
MEASUREMENT_COLUMNS = {
    "area_px": "The area in pixels.",
    "perimeter_px": "The length of the outline in pixels.",
    "diameter_px": "The longest distance between two points of the outline, in pixels.",
    "width_px": "The extent at a right angle to that diameter, in pixels.",
    "area_mm2": "The area in square millimetres. Sizes in millimetres are empty without a scale.",
    "perimeter_mm": "The length of the outline in millimetres.",
    "diameter_mm": "The longest diameter in millimetres.",
    "width_mm": "The width in millimetres.",
    "asymmetry_major": "The share of the area with no mirror image about the long axis.",
    "asymmetry_minor": "The same about the short axis.",
    "border_irregularity": "The perimeter squared over 4 pi times the area. It is 1 for a circle.",
    "lesion_colour": "The lesion's median colour as photographed, as #rrggbb.",
    "skin_colour": "That of the skin round it.",
    "cut_by_frame": "Whether the photo's edge or rim cuts the lesion, so that it is larger.",
    "regions": "How many lesions the photo has.",
    "mm_per_pixel_x": "The width of a pixel on the skin.",
    "mm_per_pixel_y": "Its height.",
    "scale_source": "Where that scale comes from.",
}
LAST_PHOTO_COLUMNS = {
    "reviewer": "Who decided it, if they gave a name.",
    "photo_missing": "Whether the photo is no longer where it was.",
}
LESION_COLUMNS = {
    "image": PHOTO_COLUMNS["image"],
    "lesion": "The lesion's number in its photo, as on the overlay.",
    **_VERDICT,
    "x0": "The left of the box round the lesion, in pixels of the upright photo.",
    "y0": "Its top.",
    "x1": "Its right.",
    "y1": "Its bottom.",
}
CENTRE_COLUMNS = {
    "centre_x": "The lesion's centre, from the left.",
    "centre_y": "The same from the top.",
}

MEANINGS = (
    PHOTO_COLUMNS | LAST_PHOTO_COLUMNS | MEASUREMENT_COLUMNS | LESION_COLUMNS | CENTRE_COLUMNS
)


def photo_columns(measured: bool) -> list[str]:
    return [*PHOTO_COLUMNS, *(MEASUREMENT_COLUMNS if measured else ()), *LAST_PHOTO_COLUMNS]


def lesion_columns(measured: bool) -> list[str]:
    return [*LESION_COLUMNS, *(CENTRE_COLUMNS | MEASUREMENT_COLUMNS if measured else ())]


def photo_row(entry: Entry) -> Row:
    """With the figures of the largest lesion."""
    status, _, reason = wording.verdict(entry)
    outlines = entry.outlines
    row: Row = {
        "image": entry.image,
        "status": status,
        "reason": " ".join([reason, *wording.warnings_of(entry)]),
        "confidence": entry.confidence,
        "mask": entry.mask_file if entry.has_mask else None,
        "model": outlines.model_hash[:12],
        "photo_missing": entry.photo.gone,
    }
    if entry.decision:
        corrected = outlines.corrected and entry.decision is Decision.ACCEPTED
        row["review"] = "corrected" if corrected else entry.decision
        row |= {"reviewed_at": outlines.reviewed_at, "reviewer": outlines.reviewer}
    return row | _figures(entry, entry.lesions[0] if entry.lesions else None)


def lesion_rows(entry: Entry) -> list[Row]:
    rows = []
    for lesion in sorted(entry.lesions, key=lambda lesion: lesion.number):
        status, _, reason = wording.lesion_verdict(entry, lesion)
        cells = entry.image, lesion.number, status, reason, lesion.confidence, *lesion.box
        rows.append(dict(zip(LESION_COLUMNS, cells, strict=True)) | _figures(entry, lesion))
    return rows


def _figures(entry: Entry, lesion: StoredLesion | None) -> Row:
    row: Row = dict(vars(lesion.measurements)) if lesion and lesion.measurements else {}
    if scale := entry.scale:
        row |= {
            "mm_per_pixel_x": scale.x_mm,
            "mm_per_pixel_y": scale.y_mm,
            "scale_source": scale.source,
        }
    return row
