"""The web server of one review. Every address lies below its token."""

import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse, Response

from lesionseg.errors import LesionsegError
from lesionseg.results.record import Outdated
from lesionseg.workflows.review.editor import Editor
from lesionseg.workflows.review.routes import case_routes, file_routes
from lesionseg.workflows.review.upkeep import Upkeep
from lesionseg.workflows.review.visit_routes import visit_routes

HOSTS = ("127.0.0.1", "localhost")
HEADERS = {
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # Patients' photos stay out of the browser's disk cache.
}


def create_app(editor: Editor, upkeep: Upkeep, token: str) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        upkeep.start()
        yield
        upkeep.finish()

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

    @app.exception_handler(RequestValidationError)
    def refuse(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return PlainTextResponse(f"Not saved. {first['msg']} ({first['loc'][-1]}).", 422)

    for routes in (case_routes, visit_routes, file_routes):
        app.include_router(routes(editor, upkeep), prefix=f"/{token}")
    return app
