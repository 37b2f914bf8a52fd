"""The addresses at which the review page shows and aligns a lesion's visits."""

from typing import Any

from fastapi import APIRouter
from fastapi.responses import Response
from pydantic import BaseModel

from lesionseg.exports import changes
from lesionseg.exports.summaries import address_of
from lesionseg.results.series import Pair, series_of
from lesionseg.workflows.review.editor import Editor
from lesionseg.workflows.review.edits import Point
from lesionseg.workflows.review.routes import to_response
from lesionseg.workflows.review.upkeep import Upkeep
from lesionseg.workflows.review.views import key_of, name_of
from lesionseg.workflows.track import align_by_hand, follow, track


class Spots(BaseModel):
    earlier: tuple[Point, Point]
    later: tuple[Point, Point]


def visit_routes(editor: Editor, upkeep: Upkeep) -> APIRouter:
    routes, folder = APIRouter(), editor.folder

    def pair_view(pair: Pair) -> dict[str, Any]:
        entries = (folder.record.get(visit.name) for visit in (pair.earlier, pair.later))
        return {
            "heading": changes.heading(pair),
            "label": changes.label(pair),
            "reason": changes.reason(pair),
            "picture": f"files/{address_of(pair.picture_file)}",
            "photos": [{"key": key_of(e.name), "size": e.photo.size} for e in entries if e],
        }

    def view(name: str, problems: list[str]) -> Response:
        series = series_of(folder.record, name)
        upkeep.soon()
        if series is None or not series.pairs:
            return to_response({"problems": problems})
        return to_response(
            {
                "lesion": series.lesion,
                "caption": changes.CAPTION,
                "chart": f"files/{address_of(series.chart_file)}",
                "pairs": list(map(pair_view, series.pairs)),
            }
        )

    @routes.post("/cases/{key}/visits")
    def visits(key: str) -> Response:
        """Compare what has not been compared yet, and show the lesion that this photo is of."""
        if series_of(folder.record, name := name_of(key)):
            follow(folder, [name])
            return view(name, [])
        return view(name, track(folder, None)[1])

    @routes.post("/cases/{key}/alignment")
    def alignment(key: str, spots: Spots) -> Response:
        first, second = ([*start, *end] for start, end in (spots.earlier, spots.later))
        align_by_hand(folder, name_of(key), (first, second))
        return view(name_of(key), [])

    return routes
