"""The files about all cases: the table, the report and the log of reviews."""

from collections import Counter
from dataclasses import fields
from urllib.parse import quote

from lesionseg.files import write_csv
from lesionseg.measure import Measurements
from lesionseg.outputs import wording
from lesionseg.outputs.folder import OutputFolder, product_file
from lesionseg.pages import write_page
from lesionseg.record import Entry

COLUMNS = ["image", "status", "reason", "confidence", "mask", "review", "reviewed_at", "model"]
SCALE_COLUMNS = ["mm_per_pixel_x", "mm_per_pixel_y", "scale_source"]
MEASUREMENT_COLUMNS = [field.name for field in fields(Measurements)] + SCALE_COLUMNS
PAGE_SIZE = 100


def write_summaries(folder: OutputFolder, with_report: bool = True) -> None:
    """A report that exists is always rewritten, so that it cannot go stale."""
    with_report = with_report or (folder.path / "report.html").exists()
    columns = COLUMNS + MEASUREMENT_COLUMNS * with_report
    with folder.summary_lock:
        write_csv(folder.path / "results.csv", columns, map(_row, folder.record.entries()))
        if history := folder.record.history():
            steps = (
                {"image": e.image, "time": time, "action": action} for e, time, action in history
            )
            write_csv(folder.path / "review_log.csv", ["image", "time", "action"], steps)
        if with_report:
            _write_report(folder)


def _row(entry: Entry) -> dict[str, object]:
    status, _, reason = wording.verdict(entry)
    row: dict[str, object] = {
        "image": entry.image,
        "status": status,
        "reason": reason,
        "confidence": entry.confidence,
        "mask": entry.mask_file if entry.has_mask else None,
        "model": entry.model_hash[:12],
    }
    if (review := entry.review) and review.decision:
        corrected = review.corrected and review.decision == "accepted"
        row |= {"review": "corrected" if corrected else review.decision, "reviewed_at": review.time}
    if entry.measurements:
        row |= vars(entry.measurements)
    if entry.scale:
        row |= zip(SCALE_COLUMNS, vars(entry.scale).values(), strict=True)
    return row


def _write_report(folder: OutputFolder) -> None:
    labels: Counter[str] = Counter()
    models = set()
    for entry in folder.record.entries(urgent_first=True):
        labels[wording.verdict(entry).label] += 1
        models.add(entry.model_hash[:12])

    def link(entry: Entry, product: str) -> str | None:
        if not (entry.has_mask and product in entry.products):
            return None
        return quote(product_file(entry, product), errors="surrogateescape")

    write_page(
        "results.html",
        folder.path / "report.html",
        entries=folder.record.entries(urgent_first=True),
        labels=labels,
        models=sorted(models - {""}),
        page_size=PAGE_SIZE,
        wording=wording,
        link=link,
    )
