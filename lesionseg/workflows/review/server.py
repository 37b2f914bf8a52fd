"""The web server of one review. Every address lies below its token."""

import json
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

from lesionseg.errors import LesionsegError
from lesionseg.outputs.folder import Outdated
from lesionseg.review.desk import Desk, queue_item
from lesionseg.review.edits import Edit
from lesionseg.review.exports import Exports
from lesionseg.review.uploads import MAX_UPLOAD_MB, add_photo

HOSTS = ("127.0.0.1", "localhost")
HEADERS = {
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # Patients' photos stay out of the browser's disk cache.
}


class Change(BaseModel):
    revision: int
    edit: Edit


class Export(BaseModel):
    products: list[Literal["pdf", "dicom"]]


def create_app(desk: Desk, token: str) -> FastAPI:
    exports = Exports(desk.folder)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        exports.soon()  # Makes up for a review that was killed.
        yield
        exports.finish()

    app = FastAPI(openapi_url=None, lifespan=lifespan)

    @app.middleware("http")
    async def guard(request: Request, go_on: Callable[[Request], Awaitable[Response]]) -> Response:
        # Under any other name, the request comes from a web page that has rebound its DNS to us.
        host = request.headers.get("host", "").partition(":")[0]
        offered = request.scope["path"][1:].partition("/")[0].encode(errors="replace")
        if host not in HOSTS or not secrets.compare_digest(offered, token.encode()):
            return PlainTextResponse("Open the address that lesionseg review printed.", 403)
        response = await go_on(request)
        response.headers.update(HEADERS)
        return response

    @app.exception_handler(OSError)
    @app.exception_handler(LesionsegError)
    def explain(_: Request, error: Exception) -> Response:
        message = getattr(error, "strerror", None) or str(error)
        return PlainTextResponse(
            message.encode(errors="replace"), 409 if isinstance(error, Outdated) else 400
        )

    app.include_router(_routes(desk, exports), prefix=f"/{token}")
    app.mount(f"/{token}", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


def _json(value: object) -> Response:
    # Escaped to ASCII, since a file name need not be valid Unicode.
    return Response(json.dumps(value), media_type="application/json")


def _routes(desk: Desk, exports: Exports) -> APIRouter:
    routes = APIRouter()

    @routes.get("/cases")
    def queue() -> Response:
        return _json({"cases": desk.queue(), "max_upload_mb": MAX_UPLOAD_MB})

    @routes.get("/cases/{key}")
    def case(key: str) -> Response:
        return _json(desk.view(desk.find(key)))

    @routes.get("/cases/{key}/photo")
    def photo(key: str) -> Response:
        return Response(desk.photo_jpeg(desk.find(key)), media_type="image/jpeg")

    @routes.post("/cases/{key}")
    def change(key: str, change: Change) -> Response:
        view = desk.apply(desk.find(key), change.revision, change.edit)
        exports.soon()
        return _json(view)

    @routes.post("/uploads")
    async def upload(name: str, request: Request) -> Response:
        limit, content = MAX_UPLOAD_MB * 10**6, bytearray()
        refusal = PlainTextResponse(f"{name} is over the limit of {MAX_UPLOAD_MB} MB.", 413)
        if int(request.headers.get("content-length", 0)) > limit:
            return refusal
        async for chunk in request.stream():
            content += chunk
            if len(content) > limit:
                return refusal
        entry = await run_in_threadpool(
            add_photo, bytes(content), name, desk.folder, desk.segmenter
        )
        exports.soon()
        return _json(queue_item(entry))

    @routes.post("/export")
    def export(export: Export) -> Response:
        failures = exports.write({"overlay", *export.products})
        return _json({"failures": failures, "folder": desk.folder.path.resolve().name})

    @routes.get("/files/{name:path}")
    def file(name: str) -> Response:
        """The report, and what it links to."""
        root = desk.folder.path.resolve()
        path = (root / name).resolve()
        offered = ("report.html", "results.csv", "overlays", "pdf")
        if not (any(path.is_relative_to(root / part) for part in offered) and path.is_file()):
            return PlainTextResponse("This review has no such file.", 404)
        return FileResponse(path)

    return routes
