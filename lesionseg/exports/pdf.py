"""One A4 page about one lesion."""

import io
import math
import threading

from reportlab.lib.colors import HexColor
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph

from lesionseg import __version__
from lesionseg.outputs import wording
from lesionseg.outputs.pdf_fonts import BOLD, REGULAR, as_markup
from lesionseg.pages import NOTICE
from lesionseg.record import Entry

MARGIN = 18 * mm
WIDTH = A4[0] - 2 * MARGIN
INK, SOFT, LINE, WARN = map(HexColor, ("#1c2630", "#56636f", "#d9dfe5", "#8a4b00"))

_one_at_a_time = threading.Lock()  # ReportLab's fonts are shared, and not safe between threads.


def make_pdf(entry: Entry, photo_jpeg: bytes, overlay_jpeg: bytes) -> bytes:
    with _one_at_a_time:
        page = _Page()
        verdict = wording.verdict(entry)
        page.text("Lesion outline", 18, BOLD)
        page.text(entry.image, 11)
        page.text(NOTICE, 9, colour=SOFT, gap=5 * mm)
        page.pictures(entry, photo_jpeg, overlay_jpeg)
        colour = INK if verdict.status == "ok" else WARN
        page.text(verdict.label, 12, BOLD, colour)
        page.text(verdict.reason, 10, colour=colour)
        for warning in wording.warnings_of(entry):
            page.text(warning, 10, colour=WARN)
        page.y -= 3 * mm
        for label, value in wording.measurement_rows(entry):
            page.row(label, value)
        for label, value in wording.colour_rows(entry):
            page.row(label, value, swatch=True)
        if entry.measurements and not entry.decision:
            page.row("Confidence in the outline", f"{entry.confidence:.2f}")
        page.y = MARGIN + 18 * mm
        page.text(wording.LEGEND, 8, colour=SOFT)
        identity = f"Model {entry.model_hash[:12]}, photo {entry.photo_hash[:12]} (SHA-256)."
        page.text(f"{identity} lesionseg {__version__}.", 8, colour=SOFT)
        return page.canvas.getpdfdata()


class _Page:
    """Writes downwards from `y`."""

    def __init__(self) -> None:
        self.canvas = Canvas(None, A4, initialFontName=REGULAR)
        self.canvas.setTitle("Lesion outline")
        self.canvas.setAuthor("lesionseg")
        self.y = A4[1] - MARGIN

    def text(
        self, text: str, size: float, font: str = REGULAR, colour: object = INK, gap: float = 2 * mm
    ) -> None:
        style = ParagraphStyle(
            "", fontName=font, fontSize=size, leading=1.3 * size, textColor=colour
        )
        paragraph = Paragraph(as_markup(text), style)
        self.y -= paragraph.wrap(WIDTH, A4[1])[1]
        paragraph.drawOn(self.canvas, MARGIN, self.y)
        self.y -= gap

    def row(self, label: str, value: str, swatch: bool = False) -> None:
        canvas, x = self.canvas, MARGIN + 68 * mm
        canvas.setStrokeColor(LINE)
        canvas.setLineWidth(0.5)
        canvas.line(MARGIN, self.y, MARGIN + WIDTH, self.y)
        baseline = self.y - 4.8 * mm
        if swatch:
            canvas.setFillColor(HexColor(value))
            canvas.rect(x, baseline - 0.8 * mm, 9 * mm, 4.2 * mm, fill=1)
            x += 11 * mm
        self._label(MARGIN, baseline, label, 10, SOFT)
        self._label(x, baseline, value, 10, INK)
        self.y -= 7.2 * mm

    def pictures(self, entry: Entry, photo_jpeg: bytes, overlay_jpeg: bytes) -> None:
        """The photo and its outline side by side, with a scale bar below."""
        assert entry.size is not None
        column = (WIDTH - 4 * mm) / 2
        # Drawn in the proportions of the skin, so that the bar holds in every direction.
        x_step, y_step = (entry.scale.x_mm, entry.scale.y_mm) if entry.scale else (1, 1)
        across, down = entry.size[0] * x_step, entry.size[1] * y_step
        zoom = min(column / across, 90 * mm / down)
        self.y -= down * zoom
        for x, jpeg in ((MARGIN, photo_jpeg), (MARGIN + WIDTH - column, overlay_jpeg)):
            self.canvas.drawImage(
                ImageReader(io.BytesIO(jpeg)), x, self.y, across * zoom, down * zoom
            )
        power = 10 ** math.floor(math.log10(across / 3))
        length = max(step * power for step in (1, 2, 5) if step * power <= across / 3 * 1.001)
        self.y -= 5 * mm
        self.canvas.setFillColor(INK)
        self.canvas.rect(MARGIN, self.y, length * zoom, 1.2 * mm, stroke=0, fill=1)
        unit = "mm" if entry.scale else "px"
        self._label(
            MARGIN + length * zoom + 2 * mm, self.y - 0.5 * mm, f"{length:g} {unit}", 9, INK
        )
        self.y -= 7 * mm

    def _label(self, x: float, y: float, text: str, size: float, colour: object) -> None:
        self.canvas.setFont(REGULAR, size)
        self.canvas.setFillColor(colour)
        self.canvas.drawString(x, y, text)
