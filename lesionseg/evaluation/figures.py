"""Each case's score under one method against its score under the first, as SVG and as PDF."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from reportlab.graphics import renderPDF, renderSVG
from reportlab.graphics.shapes import Circle, Drawing, Group, Line, String
from reportlab.lib.colors import Color, HexColor

from lesionseg.evaluation.metrics import METRICS
from lesionseg.files import write_file
from lesionseg.fonts import REGULAR, font
from lesionseg.geometry import Array

SIDE, LEFT, FOOT = 220, 44, 36
INK, LINE, DOT = HexColor("#1c2630"), HexColor("#b8c1c9"), Color(0.08, 0.39, 0.56, 0.5)
LONGEST_NAME = 42


def write_figures(
    comparison: dict[str, Any], points: list[list[Array]], folder: Path
) -> list[list[str]]:
    """Returns the names of the SVG files, for each data set and each method after the first."""
    for stale in folder.glob("set*_row*.*"):
        stale.unlink()
    names: list[list[str]] = []
    for number, (data, (first, *others)) in enumerate(
        zip(comparison["sets"], points, strict=True), 1
    ):
        names.append([])
        for row, (entry, scores) in enumerate(zip(data["others"], others, strict=True), 2):
            title = f"{METRICS[comparison['metric']]} on {data['data']}"
            drawing = _scatter(first, scores, title, data["first"]["name"], entry["name"])
            path = folder / f"set{number}_row{row}.svg"
            svg = renderSVG.drawToString(drawing).replace(REGULAR, "DejaVu Sans, sans-serif")
            write_file(path, svg)
            renderPDF.drawToFile(drawing, pdf := io.BytesIO())
            write_file(path.with_suffix(".pdf"), pdf.getvalue())
            names[-1].append(path.name)
    return names


def _scatter(xs: Array, ys: Array, title: str, x_name: str, y_name: str) -> Drawing:
    font(REGULAR)
    drawing = Drawing(LEFT + SIDE + 14, FOOT + SIDE + 22, initialFontName=REGULAR)

    def text(x: float, y: float, words: str, anchor: str = "middle") -> String:
        short = words if len(words) <= LONGEST_NAME else f"…{words[1 - LONGEST_NAME :]}"
        return String(x, y, short, fontName=REGULAR, fontSize=8, fillColor=INK, textAnchor=anchor)

    top = 1 if max(xs.max(), ys.max()) <= 1 else 5 * np.ceil(max(xs.max(), ys.max()) / 5)
    drawing.add(
        Line(LEFT, FOOT, LEFT + SIDE, FOOT + SIDE, strokeColor=LINE, strokeDashArray=[3, 3])
    )
    for end in ((LEFT + SIDE, FOOT), (LEFT, FOOT + SIDE)):
        drawing.add(Line(LEFT, FOOT, *end, strokeColor=INK, strokeWidth=0.6))
    for share in np.linspace(0, 1, 6):
        drawing.add(text(LEFT + share * SIDE, FOOT - 11, f"{share * top:g}"))
        drawing.add(text(LEFT - 4, FOOT + share * SIDE - 3, f"{share * top:g}", "end"))
    for x, y in zip(xs / top * SIDE, ys / top * SIDE, strict=True):
        drawing.add(Circle(LEFT + x, FOOT + y, 1.8, fillColor=DOT, strokeColor=None))
    drawing.add(text(LEFT + SIDE / 2, FOOT + SIDE + 10, title))
    drawing.add(text(LEFT + SIDE / 2, 8, x_name))
    drawing.add(Group(text(0, 0, y_name), transform=(0, 1, -1, 0, 12, FOOT + SIDE / 2)))
    return drawing
