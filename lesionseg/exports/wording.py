"""A case in plain words, the same in the table, the report, the PDF, DICOM and the review page."""

from typing import NamedTuple

from lesionseg.record import Entry

STATUS_LABELS = {
    "review": "Needs review",
    "no_lesion": "No outline found",
    "error": "Not outlined",
    "ok": "Outlined",
}


class Verdict(NamedTuple):
    status: str
    label: str
    reason: str


def verdict(entry: Entry) -> Verdict:
    """The model's status, unless a person's decision or correction has replaced it."""
    review = entry.review
    if review is None or not (review.decision or review.corrected):
        return Verdict(entry.status, STATUS_LABELS[entry.status], entry.reason)
    when = f"on {review.time[:10]}"
    if review.decision == "accepted":
        done = "corrected and accepted" if review.corrected else "accepted"
        return Verdict("ok", "Reviewed", f"Reviewed {when}: the outline was {done}.")
    if review.decision == "no_lesion":
        return Verdict("no_lesion", "Reviewed: no outline", f"Reviewed {when}: nothing to outline.")
    if review.decision == "rejected":
        return Verdict("error", "Rejected", f"Reviewed {when}: the photo was rejected.")
    return Verdict("review", STATUS_LABELS["review"], f"Corrected {when}, but not yet accepted.")


def warnings_of(entry: Entry) -> list[str]:
    """What limits the measurements."""
    if not entry.measurements:
        return []
    cut = ["The frame cuts the lesion: its sizes are lower bounds, and its shape is incomplete."]
    several = [f"{entry.measurements.regions} areas are outlined, and the largest is measured."]
    # The model's own reason already says so.
    stated = entry.measurements.regions == 1 or "largest is measured" in verdict(entry).reason
    return cut * entry.measurements.cut_by_frame + several * (not stated)


def measurement_rows(entry: Entry) -> list[tuple[str, str]]:
    """A label and a value for each size and shape figure, then the scale."""
    if not (m := entry.measurements):
        return []

    def size(mm: float | None, px: float, power: str = "") -> str:
        if mm is None:
            return f"{'≥ ' * m.cut_by_frame}{px:,.0f} px{power}"
        return f"{'≥ ' * m.cut_by_frame}{mm:,.{1 + (mm < 1)}f} mm{power}"

    scale = "none, so no millimetres"
    if entry.scale:
        steps = dict.fromkeys(f"{mm:.4g}" for mm in (entry.scale.x_mm, entry.scale.y_mm))
        scale = f"{' by '.join(steps)} mm/px, {entry.scale.source}"
    return [
        ("Longest diameter", size(m.diameter_mm, m.diameter_px)),
        ("Width across it", size(m.width_mm, m.width_px)),
        ("Area", size(m.area_mm2, m.area_px, "²")),
        ("Perimeter", size(m.perimeter_mm, m.perimeter_px)),
        ("Asymmetry, long / short axis", f"{m.asymmetry_major:.0%} / {m.asymmetry_minor:.0%}"),
        ("Border irregularity", f"{m.border_irregularity:.2f}"),
        ("Scale", scale),
    ]


def colour_rows(entry: Entry) -> list[tuple[str, str]]:
    if not (m := entry.measurements):
        return []
    colours = {"Lesion colour": m.lesion_colour, "Surrounding skin": m.skin_colour}
    return [(label, colour) for label, colour in colours.items() if colour]


LEGEND = (
    "Asymmetry is the share of the area that has no mirror image about an axis. Border "
    "irregularity is 1 for a circle. Confidence, from 0 to 1, is about the outline alone. Colours "
    "are as photographed, not calibrated."
)
