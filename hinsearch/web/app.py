"""The application: the API, the page's files, and its error responses."""

import mimetypes
from collections.abc import Collection, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from hinsearch.errors import HinsearchError, StoreError, TooLargeError
from hinsearch.graph import Graph
from hinsearch.web.guard import DropAbandoned, Guard, refusal
from hinsearch.web.routes import api_routes

STATIC = Path(__file__).parent / "static"
STATUSES: dict[type[Exception], int] = {TooLargeError: 422, StoreError: 503}


def create_app(graph: Graph, hosts: Collection[str] = ()) -> FastAPI:
    """`hosts` are the names to which the server answers, besides the local ones."""
    # FastAPI's own documentation pages load their scripts from another host, so static/api.html stands in.
    app = FastAPI(
        title="hinsearch",
        version=version("hinsearch"),
        summary="Similarity search in one store. Answers are the JSON of the command line.",
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={HinsearchError: _refused, ValidationError: _invalid, HTTPException: _unrouted},
    )

    @app.get("/api/ping", status_code=204)
    async def ping() -> Response:
        """An empty answer, to tell that the server is up."""
        return Response(status_code=204)

    app.include_router(api_routes(graph))
    # Windows may call scripts plain text, which browsers refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    app.add_middleware(DropAbandoned)
    app.add_middleware(Guard, hosts=hosts)
    return app


async def _refused(request: Request, error: HinsearchError) -> Response:
    return refusal(STATUSES.get(type(error), 400), str(error))


async def _invalid(request: Request, error: ValidationError) -> Response:
    return refusal(422, " ".join(map(_describe, error.errors())) + " /api.html lists the parameters.")


def _describe(fault: Mapping[str, Any]) -> str:
    name = fault["loc"][0]
    return f"Unknown parameter {name!r}." if fault["type"] == "extra_forbidden" else f"{name}: {fault['msg']}."


async def _unrouted(request: Request, error: HTTPException) -> Response:
    return refusal(error.status_code, f"{error.detail}. This server answers the GET requests that /api.html lists.")
