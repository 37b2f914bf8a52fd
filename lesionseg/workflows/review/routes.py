"""The addresses that the review page asks."""

import json
import secrets
import tempfile
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Annotated, Literal

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, PlainTextResponse, Response, StreamingResponse
from pydantic import AfterValidator, BaseModel, Field

from lesionseg.states import Product
from lesionseg.workflows.predict import folder_products
from lesionseg.workflows.review.downloads import FILE_NAMES, write_download
from lesionseg.workflows.review.editor import Editor
from lesionseg.workflows.review.edits import Edit
from lesionseg.workflows.review.sharing import photos_like, share_scale
from lesionseg.workflows.review.upkeep import Upkeep
from lesionseg.workflows.review.uploads import MAX_UPLOAD_MB, add_photo
from lesionseg.workflows.review.views import case_view, queue_item

PAGE = Path(__file__).with_name("page")
OFFERED = (
    "report.html",
    "results.csv",
    "lesions.csv",
    "changes.csv",
    "overlays",
    "pdf",
    "dicom",
    "changes",
)
# Stated here because Windows' registry, which Python would ask, often has them wrong.
MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".csv": "text/csv",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".pdf": "application/pdf",
    ".dcm": "application/dicom",
}


class Signed(BaseModel):
    reviewer: Annotated[str, AfterValidator(lambda name: " ".join(name.split()))] = Field(
        "", max_length=100
    )


class Change(Signed):
    revision: int
    edit: Edit


class Export(BaseModel):
    products: list[Literal["pdf", "dicom"]]


class Download(BaseModel):
    kind: Literal["pdf", "workbook", "dicom"]
    keys: list[str] | None = None
    """None for every case."""


def to_response(value: object) -> Response:
    # Escaped to ASCII, since a file name need not be valid Unicode.
    return Response(json.dumps(value), media_type="application/json")


def case_routes(editor: Editor, upkeep: Upkeep) -> APIRouter:
    routes, folder = APIRouter(), editor.folder

    @routes.get("/cases")
    def queue(since: int = 0) -> Response:
        """The cases that have changed since an earlier answer's `latest`."""
        latest = folder.record.latest()
        return to_response(
            {
                "cases": list(map(queue_item, folder.record.changed_since(since))),
                "latest": latest,
                "failures": upkeep.failures,
                "products": folder_products(folder),
                "max_upload_mb": MAX_UPLOAD_MB,
            }
        )

    @routes.get("/cases/{key}")
    def case(key: str) -> Response:
        entry = editor.find(key)
        view = editor.view(entry)
        if editor.find(key) != entry:
            upkeep.soon(entry.name)
        return to_response(view)

    @routes.get("/cases/{key}/photo")
    def photo(key: str, side: Annotated[int, Query(ge=16, le=8192)] = 1600) -> Response:
        return Response(editor.picture(editor.find(key), side), media_type="image/jpeg")

    @routes.get("/cases/{key}/border/{lesion}")
    def border(key: str, lesion: int) -> Response:
        return to_response(editor.border_steps(editor.find(key), lesion))

    @routes.post("/cases/{key}")
    def change(key: str, change: Change) -> Response:
        draft = editor.apply(editor.find(key), change.revision, change.edit, change.reviewer)
        upkeep.soon(draft.entry.name)
        return to_response(case_view(draft))

    @routes.get("/cases/{key}/alike")
    def alike(key: str) -> Response:
        return to_response([entry.image for entry in photos_like(folder, editor.find(key))])

    @routes.post("/cases/{key}/alike")
    def share(key: str, signed: Signed) -> Response:
        upkeep.soon(*(given := share_scale(folder, editor.find(key), signed.reviewer)))
        return to_response(len(given))

    @routes.delete("/cases/{key}")
    def remove(key: str) -> Response:
        folder.remove(entry := editor.find(key))
        upkeep.soon(entry.name)
        return to_response({})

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
        entry, remark = await run_in_threadpool(
            add_photo, bytes(content), name, folder, editor.segmenter
        )
        upkeep.soon()
        return to_response(queue_item(entry) | {"remark": remark})

    return routes


def file_routes(editor: Editor, upkeep: Upkeep) -> APIRouter:
    routes, folder = APIRouter(), editor.folder
    ready: deque[tuple[str, IO[bytes]]] = deque(maxlen=4)

    @routes.post("/export")
    def export(export: Export) -> Response:
        """Give every photo these files, and those that are added later too."""
        products = sorted({*folder_products(folder), *map(Product, export.products)})
        folder.update_settings(products=products)
        failures = upkeep.write(folder.record.names(), products)
        return to_response({"failures": failures, "folder": folder.path.resolve().name})

    @routes.post("/downloads")
    def prepare(asked: Download) -> Response:
        entries = folder.record.entries() if asked.keys is None else map(editor.find, asked.keys)
        file = tempfile.TemporaryFile(dir=folder.path)  # noqa: SIM115
        count, left_out = write_download(asked.kind, list(entries), editor, upkeep, file)
        address = f"downloads/{secrets.token_hex(8)}/{FILE_NAMES[asked.kind]}"
        ready.append((address, file))
        return to_response(
            {"address": address if count else None, "count": count, "left_out": left_out}
        )

    @routes.get("/downloads/{code}/{name}")
    def download(code: str, name: str) -> Response:
        if (file := dict(ready).get(f"downloads/{code}/{name}")) is None:
            return PlainTextResponse("This download has expired. Ask for it again.", 404)

        def pieces() -> Iterator[bytes]:
            for start in range(0, file.seek(0, 2), 2**20):
                file.seek(start)
                yield file.read(2**20)

        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return StreamingResponse(pieces(), headers=headers, media_type="application/octet-stream")

    @routes.get("/files/{name:path}")
    def result(name: str) -> Response:
        """The report, and what it links to."""
        if name.endswith((".html", ".csv")):
            upkeep.write()
        return _file(folder.path / name, [folder.path / part for part in OFFERED])

    @routes.get("/{name:path}")
    def page(name: str) -> Response:
        return _file(PAGE / (name or "index.html"), [PAGE])

    return routes


def _file(path: Path, offered: list[Path]) -> Response:
    path = path.resolve()
    if not (any(path.is_relative_to(root.resolve()) for root in offered) and path.is_file()):
        return PlainTextResponse("This review has no such file.", 404)
    return FileResponse(path, media_type=MEDIA_TYPES.get(path.suffix, "application/octet-stream"))
