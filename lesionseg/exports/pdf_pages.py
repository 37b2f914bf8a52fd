"""Laying text, rows and pictures down A4 pages."""

import io
from collections.abc import Sequence
from pathlib import Path

from reportlab.lib.colors import HexColor
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph

from lesionseg.fonts import BOLD, REGULAR, as_markup, font
from lesionseg.geometry import Image
from lesionseg.images.photos import encode_jpeg

MARGIN = 18 * mm
WIDTH = A4[0] - 2 * MARGIN
FOOT = MARGIN + 20 * mm
INK, SOFT, LINE, WARN = map(HexColor, ("#1c2630", "#56636f", "#d9dfe5", "#8a4b00"))


class Pages:
    """Writes downwards from `y`, and goes on to a new page when this one is full."""

    def __init__(self, title: str) -> None:
        font(REGULAR), font(BOLD)
        self.canvas = Canvas(None, A4, initialFontName=REGULAR)
        self.canvas.setTitle(title)
        self.canvas.setAuthor("lesionseg")
        self.y = A4[1] - MARGIN
        self.footer: Sequence[str] = ()

    def end_page(self) -> None:
        self.y = FOOT - 2 * mm
        for line in self.footer:
            self._paragraph(line, 8, REGULAR, SOFT, 1 * mm)
        self.canvas.showPage()
        self.y = A4[1] - MARGIN

    def make_room(self, height: float) -> None:
        if self.y - height < FOOT:
            self.end_page()

    def text(
        self, text: str, size: float, face: str = REGULAR, colour: object = INK, gap: float = 2 * mm
    ) -> None:
        self.make_room(3 * size)
        self._paragraph(text, size, face, colour, gap)

    def _paragraph(self, text: str, size: float, face: str, colour: object, gap: float) -> None:
        style = ParagraphStyle(
            "", fontName=face, fontSize=size, leading=1.3 * size, textColor=colour
        )
        paragraph = Paragraph(as_markup(text), style)
        self.y -= paragraph.wrap(WIDTH, A4[1])[1]
        paragraph.drawOn(self.canvas, MARGIN, self.y)
        self.y -= gap

    def figures(
        self, figures: Sequence[tuple[str, str]], colours: Sequence[tuple[str, str]]
    ) -> None:
        """Labelled values, then labelled swatches, three to a row."""
        cells = [(*figure, False) for figure in figures] + [(*colour, True) for colour in colours]
        for start in range(0, len(cells), 3):
            self.make_room(11 * mm)
            self.canvas.setStrokeColor(LINE)
            self.canvas.setLineWidth(0.5)
            self.canvas.line(MARGIN, self.y, MARGIN + WIDTH, self.y)
            for place, (label, value, swatch) in enumerate(cells[start : start + 3]):
                x = MARGIN + place * WIDTH / 3
                self.label(x, self.y - 4 * mm, label, 8, SOFT)
                if swatch:
                    self.canvas.setFillColor(HexColor(value))
                    self.canvas.rect(x, self.y - 9.5 * mm, 12 * mm, 4.2 * mm, fill=1)
                else:
                    self.label(x, self.y - 9 * mm, value, 11, INK)
            self.y -= 11 * mm

    def pictures(self, images: Sequence[Image], shape: tuple[float, float]) -> float:
        """Side by side, in the proportions of `shape`. Returns the points to one of its units."""
        column = (WIDTH - 4 * mm * (len(images) - 1)) / len(images)
        zoom = min(column / shape[0], 90 * mm / shape[1])
        self.make_room(shape[1] * zoom + 10 * mm)
        self.y -= shape[1] * zoom
        for place, image in enumerate(images):
            picture, x = (
                ImageReader(io.BytesIO(encode_jpeg(image))),
                MARGIN + place * (column + 4 * mm),
            )
            self.canvas.drawImage(picture, x, self.y, shape[0] * zoom, shape[1] * zoom)
        return zoom

    def picture_file(self, path: Path) -> None:
        """At the page's width, if it is there."""
        if path.exists():
            picture = ImageReader(io.BytesIO(path.read_bytes()))
            width, height = picture.getSize()
            self.y -= WIDTH * height / width
            self.canvas.drawImage(picture, MARGIN, self.y, WIDTH, WIDTH * height / width)
            self.y -= 5 * mm

    def label(self, x: float, y: float, text: str, size: float, colour: object) -> None:
        self.canvas.setFont(REGULAR, size)
        self.canvas.setFillColor(colour)
        self.canvas.drawString(x, y, text)
