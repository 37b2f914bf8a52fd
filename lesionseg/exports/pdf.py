"""Photos with their lesions as a PDF. Each photo starts a page."""

import math
import threading
from collections.abc import Iterable
from pathlib import Path

from reportlab.lib.units import mm

from lesionseg import __version__
from lesionseg.exports import changes, wording
from lesionseg.exports.pdf_pages import INK, MARGIN, SOFT, WARN, Pages
from lesionseg.fonts import BOLD
from lesionseg.images.overlay import draw_lesions
from lesionseg.pages import NOTICE
from lesionseg.results.draft import Draft
from lesionseg.results.series import Series
from lesionseg.states import Status

one_at_a_time = threading.Lock()  # ReportLab's fonts are shared, and not safe between threads.


def make_pdf(drafts: Iterable[Draft], series: Iterable[Series] = (), root: Path = Path()) -> bytes:
    """`root` is the results folder, which has the pictures of the `series`."""
    with one_at_a_time:
        pages = Pages("Lesion outlines")
        for draft in drafts:
            _photo(pages, draft)
            pages.end_page()
        for lesion in series:
            _visits(pages, lesion, root)
            pages.end_page()
        return pages.canvas.getpdfdata()


def _photo(pages: Pages, draft: Draft) -> None:
    entry = draft.entry
    identity = (
        f"Model {entry.outlines.model_hash[:12]}, photo {entry.photo.file_hash[:12]} (SHA-256)."
    )
    pages.footer = wording.LEGEND, f"{entry.image}. {identity} lesionseg {__version__}."
    pages.text(entry.image, 14, BOLD)
    pages.text(NOTICE, 9, colour=SOFT, gap=4 * mm)
    _pictures(pages, draft)
    _verdict(pages, wording.verdict(entry), "")
    for warning in wording.warnings_of(entry):
        pages.text(warning, 10, colour=WARN)
    pages.text(f"Scale: {wording.scale_text(entry)}.", 10, colour=SOFT, gap=4 * mm)
    for lesion in wording.describe(entry):
        pages.make_room(48 * mm)
        if lesion.title:
            _verdict(pages, lesion.verdict, f"{lesion.title}: ")
        if lesion.warning:
            pages.text(lesion.warning, 10, colour=WARN)
        pages.figures(lesion.figures, lesion.colours)
        pages.y -= 3 * mm


def _visits(pages: Pages, series: Series, root: Path) -> None:
    pages.footer = changes.CAPTION, f"{series.lesion}. lesionseg {__version__}."
    pages.text(f"Visits of {series.lesion}", 14, BOLD)
    pages.text(NOTICE, 9, colour=SOFT, gap=4 * mm)
    pages.picture_file(root / series.chart_file)
    for pair in series.pairs:
        pages.make_room(88 * mm)
        pages.text(changes.label(pair), 12, BOLD, gap=1 * mm)
        pages.text(changes.heading(pair), 10, colour=SOFT, gap=1 * mm)
        pages.text(changes.reason(pair), 10)
        pages.picture_file(root / pair.picture_file)


def _verdict(pages: Pages, verdict: wording.Verdict, title: str) -> None:
    colour = INK if verdict.status is Status.OK else WARN
    pages.text(title + verdict.label, 12, BOLD, colour, 1 * mm)
    pages.text(verdict.reason, 10, colour=colour)


def _pictures(pages: Pages, draft: Draft) -> None:
    """The photo and its outlines side by side, with a scale bar below."""
    assert draft.photo is not None
    image, scale = draft.photo.image, draft.entry.scale
    # Drawn in the proportions of the skin, so that the bar holds in every direction.
    x_step, y_step = (scale.x_mm, scale.y_mm) if scale else (1, draft.photo.spacing.aspect)
    across, down = draft.size[0] * x_step, draft.size[1] * y_step
    zoom = pages.pictures(
        [image, draw_lesions(image, draft.size, draft.regions, scale)], (across, down)
    )
    power = 10 ** math.floor(math.log10(across / 3))
    length = max(step * power for step in (1, 2, 5) if step * power <= across / 3 * 1.001)
    pages.y -= 5 * mm
    pages.canvas.setFillColor(INK)
    pages.canvas.rect(MARGIN, pages.y, length * zoom, 1.2 * mm, stroke=0, fill=1)
    text = f"{length:g} {'mm' if scale else 'px'}"
    pages.label(MARGIN + length * zoom + 2 * mm, pages.y - 0.5 * mm, text, 9, INK)
    pages.y -= 6 * mm
