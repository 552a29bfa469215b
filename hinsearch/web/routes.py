"""The routes under /api. Each calls the method of Graph that has its name."""

from inspect import getdoc
from io import StringIO
from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse, Response

from hinsearch.graph import Graph
from hinsearch.results import Table
from hinsearch.web import queries
from hinsearch.web.answers import Refusal, answer_of, model_of
from hinsearch.web.overview import overview_of

Routes = dict[str, type[queries.Parameters]]

BROWSING: Routes = {
    "find": queries.Find,
    "nodes": queries.Nodes,
    "show": queries.Show,
    "paths": queries.PathsBetween,
}
SEARCHES: Routes = {
    "similar": queries.Similar,
    "recommend": queries.Recommend,
    "explain": queries.Explain,
    "choices": queries.Choices,
    "map": queries.Map,
    "lookup": queries.Lookup,
}
# Further searches wait their turn. That bounds the memory, and leaves threads for suggestions.
SEARCHES_AT_ONCE = 4


def api_routes(graph: Graph) -> APIRouter:
    router = APIRouter(prefix="/api", responses={"4XX": {"model": model_of(Refusal), "description": "Refused"}})

    @router.get("/info", response_model=answer_of(Graph.info))
    def info() -> Response:
        """The types and relations, with their sizes."""
        return JSONResponse(graph.info())

    @router.get("/overview", include_in_schema=False)
    def overview() -> Response:
        """The facts that only the page needs."""
        return JSONResponse(overview_of(graph))

    turns = CapacityLimiter(SEARCHES_AT_ONCE)
    for name, asked in (BROWSING | SEARCHES).items():
        _add_route(router, getattr(graph, name), asked, turns if name in SEARCHES else None)
    return router


def _add_route(router: APIRouter, method: Any, asked: type[queries.Parameters], turns: CapacityLimiter | None) -> None:
    """Serve a method on a thread. FastAPI's own reading of parameters takes longer than a search."""

    async def endpoint(request: Request) -> Response:
        query = asked.read(request.query_params)
        return await to_thread.run_sync(lambda: _respond(method(**query.options()), query), limiter=turns)

    router.add_api_route(
        f"/{method.__name__}",
        endpoint,
        name=method.__name__,
        description=(getdoc(method) or "").partition("\n")[0],
        response_model=answer_of(method),
        openapi_extra={"parameters": asked.parameters()},
    )


def _respond(table: Table[Any], query: queries.Parameters) -> Response:
    if query.format == "json":
        return JSONResponse(table.to_dict())
    text = StringIO()
    table.write_csv(text)
    if query.format == "excel":
        # Without a name here, a page's link can give the file its own.
        return Response(text.getvalue().encode("utf-8-sig"), media_type="text/csv")
    download = {"Content-Disposition": f'attachment; filename="{type(query).__name__.lower()}.csv"'}
    return Response(text.getvalue(), media_type="text/csv", headers=download)
