"""The pictures of a lesion's visits, the same in the report, the PDF and the review page."""

import io
from datetime import date
from pathlib import Path

import numpy as np
from PIL import Image as PillowImage
from PIL import ImageDraw, ImageFont

from lesionseg.change.alignment import Similarity
from lesionseg.change.verdict import Change, Visit
from lesionseg.geometry import Box, Image
from lesionseg.images.overlay import CYAN, YELLOW, Colour, draw_lines
from lesionseg.images.photos import encode_jpeg
from lesionseg.results.series import Series

PANEL = 420
CHART = (1260, 330)
FONT = Path(__file__).parents[1] / "fonts" / "DejaVuSans.ttf"
INK, SOFT, LINE, ACCENT = "#1c2630", "#56636f", "#d9dfe5", "#14638f"


def pair_picture(earlier: Visit, later: Visit, change: Change) -> bytes:
    """A JPEG of the earlier photo, the later one aligned with it, and both outlines together."""
    first, second = change.numbers or (None, None)
    if (move := change.to_earlier) and first and second:
        box = earlier.lesions[first].box
        place = _framing(
            box.square(1.7 * max(box.span, abs(move.factor) * later.lesions[second].box.span))
        )
        places = place, place.after(move)
    else:
        places = _framing(Box(0, 0, *earlier.photo.size)), _framing(Box(0, 0, *later.photo.size))
    layers = [(earlier, first, places[0], YELLOW), (later, second, places[1], CYAN)]
    panels = [_panel(*layers[0][::2], layers[:1]), _panel(*layers[1][::2], layers[1:])]
    panels.append(_panel(later, places[1], layers) if move else np.full_like(panels[0], 235))
    gap = np.full((PANEL, 6, 3), 255, np.uint8)
    return encode_jpeg(np.hstack([panels[0], gap, panels[1], gap, panels[2]]))


def _framing(box: Box) -> Similarity:
    zoom = PANEL / box.span
    return Similarity(zoom, PANEL * (0.5 + 0.5j) - zoom * complex(*box.centre))


def _panel(
    shown: Visit, place: Similarity, layers: list[tuple[Visit, int | None, Similarity, Colour]]
) -> Image:
    photo = shown.photo
    image = photo.image
    if abs(place.factor) * photo.size[0] > 2 * image.shape[1] < 2 * photo.size[0]:
        image = photo.detailed(round(abs(place.factor) * max(photo.size)))
    panel = place.after(Similarity(photo.size[0] / image.shape[1], 0)).warp(image, (PANEL, PANEL))
    for visit, number, own, colour in layers:
        for line in visit.lesions[number].borders if number else ():
            draw_lines(
                panel, [own(line @ (1, 1j)).view(float).reshape(-1, 2)], (PANEL, PANEL), colour
            )
    return panel


def size_chart(series: Series) -> bytes:
    """A PNG of the area at each visit, as a share of the first that it is comparable with."""
    visits = [series.pairs[0].earlier, *(pair.later for pair in series.pairs)]
    areas, ranges = [100.0], [(100.0, 100.0)]
    for change in (pair.change for pair in series.pairs):
        ends = (areas[-1] * end for end in change.interval) if change.ratio else (100.0, 100.0)
        ranges.append(tuple(ends))  # type: ignore[arg-type]
        areas.append(areas[-1] * change.ratio if change.ratio else 100.0)
    days = [date.fromisoformat(visit.day).toordinal() for visit in visits if visit.day]
    times = np.array(days if len(set(days)) == len(visits) else range(len(visits)))
    xs = 190 + (times - times[0]) / np.ptp(times) * (CHART[0] - 330)
    low, high = min(np.min(ranges), 80), max(np.max(ranges), 120)

    def height(area: float) -> float:
        return float(np.interp(area, (low, high), (CHART[1] - 85, 70)))

    picture = PillowImage.new("RGB", CHART, "white")
    draw, font = ImageDraw.Draw(picture), ImageFont.truetype(FONT, 20)
    draw.text(
        (8, 8), "Area over time. Each bar is the 95% interval against the visit before.", SOFT, font
    )
    draw.line([90, height(100), CHART[0] - 20, height(100)], LINE, 2)
    draw.text((80, height(100)), "100%", SOFT, font, "rm")
    labelled = -np.inf
    for index, (visit, x, area) in enumerate(zip(visits, xs, areas, strict=True)):
        y, linked = height(area), index and series.pairs[index - 1].change.ratio
        if linked:
            draw.line([xs[index - 1], height(areas[index - 1]), x, y], ACCENT, 3)
            draw.line([x, height(ranges[index][0]), x, height(ranges[index][1])], ACCENT, 3)
        draw.ellipse(
            [x - 7, y - 7, x + 7, y + 7], ACCENT if linked or not index else "white", ACCENT, 2
        )
        if x - labelled > 170:
            labelled = x
            value = f"{area:.0f}%" if linked or not index else "not compared"
            value += f", {visit.area_mm2:.1f} mm²" if visit.area_mm2 else ""
            draw.text((x, CHART[1] - 62), value, INK, font, "ma")
            draw.text((x, CHART[1] - 34), visit.day or f"Visit {index + 1}", SOFT, font, "ma")
    picture.save(encoded := io.BytesIO(), "PNG", compress_level=1)
    return encoded.getvalue()
