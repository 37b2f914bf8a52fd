"""A case in plain words, the same in the table, the report, the PDF, DICOM and the review page."""

from typing import NamedTuple

from lesionseg.reasons import SENTENCES, explain
from lesionseg.results.entry import Entry, StoredLesion
from lesionseg.states import Decision, Status

STATUS_LABELS = {
    Status.REVIEW: "Needs review",
    Status.NO_LESION: "No outline found",
    Status.ERROR: "Not outlined",
    Status.OK: "Outlined",
}
GONE = "The photo is no longer where it was. Its outline and its figures are kept."
CUT = "The frame cuts the lesion: its sizes are lower bounds, and its shape is incomplete."
LEGEND = (
    "Asymmetry is the share of the area that has no mirror image about the lesion's long or short "
    "axis, whichever is more. Border irregularity is 1 for a circle. Confidence, from 0 to 1, is "
    "the overlap that the outline is expected to have with an expert's, and says nothing about the "
    "lesion. Colours are as photographed, not calibrated."
)


class Verdict(NamedTuple):
    status: Status
    label: str
    reason: str


class Description(NamedTuple):
    """One lesion."""

    number: int
    title: str
    """Empty for the only lesion of a photo, which needs none."""
    verdict: Verdict
    warning: str
    figures: list[tuple[str, str]]
    colours: list[tuple[str, str]]


def verdict(entry: Entry) -> Verdict:
    """The model's status, unless a person's decision or correction has replaced it."""
    outlines, status = entry.outlines, entry.status
    if not entry.decision:
        return Verdict(status, STATUS_LABELS[status], entry.error or explain(entry.reasons))
    done = "corrected and accepted" if outlines.corrected else "accepted"
    label, outcome = {
        Decision.ACCEPTED: ("Reviewed", f"the outline was {done}"),
        Decision.NO_LESION: ("Reviewed: no outline", "nothing to outline"),
        Decision.REJECTED: ("Rejected", "the photo was rejected"),
    }[entry.decision]
    by = f" by {outlines.reviewer}" * bool(outlines.reviewer)
    return Verdict(status, label, f"Reviewed on {outlines.reviewed_at[:10]}{by}: {outcome}.")


def lesion_verdict(entry: Entry, lesion: StoredLesion) -> Verdict:
    if entry.decision:
        return verdict(entry)
    status = entry.status_of(lesion)
    return Verdict(status, STATUS_LABELS[status], explain(lesion.reasons))


def warnings_of(entry: Entry) -> list[str]:
    """What else a reader should know of the photo."""
    doubt = None if entry.scale else entry.photo.spacing.doubt
    return [GONE] * entry.photo.gone + ([SENTENCES[doubt]] if doubt else [])


def scale_text(entry: Entry) -> str:
    if not (scale := entry.scale):
        return "none, so no millimetres"
    steps = dict.fromkeys(f"{mm:.4g}" for mm in (scale.x_mm, scale.y_mm))
    return f"{' by '.join(steps)} mm/px, {scale.source}"


def describe(entry: Entry) -> list[Description]:
    """Its lesions, by number."""
    lesions = sorted(entry.lesions, key=lambda lesion: lesion.number)
    return [_describe(entry, lesion, [x.number for x in lesions] != [1]) for lesion in lesions]


def _describe(entry: Entry, lesion: StoredLesion, titled: bool) -> Description:
    heading = lesion.number, f"Lesion {lesion.number}" * titled, lesion_verdict(entry, lesion)
    if not (m := lesion.measurements):
        return Description(*heading, "", [], [])

    def size(mm: float | None, px: float, power: str = "") -> str:
        if mm is None:
            return f"{'≥ ' * m.cut_by_frame}{px:,.0f} px{power}"
        return f"{'≥ ' * m.cut_by_frame}{mm:,.{1 + (mm < 1)}f} mm{power}"

    figures = [
        ("Longest diameter", size(m.diameter_mm, m.diameter_px)),
        ("Width across it", size(m.width_mm, m.width_px)),
        ("Area", size(m.area_mm2, m.area_px, "²")),
        ("Perimeter", size(m.perimeter_mm, m.perimeter_px)),
        ("Asymmetry", f"{max(m.asymmetry_major, m.asymmetry_minor):.0%}"),
        ("Border irregularity", f"{m.border_irregularity:.2f}"),
    ]
    if lesion.confidence is not None and not entry.decision:
        figures.append(("Confidence in the outline", f"{lesion.confidence:.2f}"))
    colours = {"Lesion colour": m.lesion_colour, "Surrounding skin": m.skin_colour}
    shown = [(label, colour) for label, colour in colours.items() if colour]
    return Description(*heading, CUT * m.cut_by_frame, figures, shown)
